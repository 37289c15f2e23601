"""Leaving out of a rule the conditions that change no decision."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from costhull._types import Bools
from costhull.tree._conditions import Condition

Box = tuple[Condition, ...]


class Boxes:
    """Rules' conditions, by which to tell whether any row could meet one and some others too."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._size = len(boxes)
        self._tests: dict[str, dict[Condition, list[int]]] = {}
        self._apart: dict[Condition, Bools] = {}
        for at, box in enumerate(boxes):
            for test in box:
                self._tests.setdefault(test.column, {}).setdefault(test, []).append(at)

    def widened(self, box: Box, others: Bools) -> Box:
        """Return a rule with as little asked as still keeps it clear of the `others`."""
        kept = {test.column: test for test in box}
        for test in box:
            rest = others.copy()
            for other in kept.values():
                rest &= other is test or ~self._apart_from(other)
            if not rest.any():
                del kept[test.column]
                continue
            fitting = (x for x in _wider(test) if self._apart_from(x)[rest].all())
            kept[test.column] = next(fitting, test)
        return tuple(kept.values())

    def _apart_from(self, test: Condition) -> Bools:
        if test not in self._apart:
            apart = self._apart[test] = np.zeros(self._size, dtype=bool)
            for other, rules in self._tests[test.column].items():
                apart[rules] = not _overlap(test, other)
        return self._apart[test]


def covers(box: Box, inner: Box) -> bool:
    """Tell whether every row that meets `inner` meets `box`."""
    tests = {test.column: test for test in inner}
    return all(test.column in tests and _holds(test, tests[test.column]) for test in box)


def _wider(test: Condition) -> Iterator[Condition]:
    if -math.inf < test.low < test.high < math.inf:
        yield replace(test, high=math.inf)
        yield replace(test, low=-math.inf)


def _overlap(one: Condition, other: Condition) -> bool:
    if one.missing and other.missing:
        return True
    if one.feature.kind != "category":
        return max(one.low, other.low) < min(one.high, other.high)
    return (one.other and other.other) or not set(one.categories).isdisjoint(other.categories)


def _holds(test: Condition, inner: Condition) -> bool:
    if inner.missing > test.missing:
        return False
    if test.feature.kind != "category":
        return inner.low >= inner.high or (test.low <= inner.low and inner.high <= test.high)
    return inner.other <= test.other and set(inner.categories) <= set(test.categories)
