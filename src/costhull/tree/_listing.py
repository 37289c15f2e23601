"""Rules as a person would write them: by decision, or as nested tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from costhull.output import percent, plural
from costhull.tree._conditions import Condition
from costhull.tree._shortening import Box, Boxes, covers

if TYPE_CHECKING:
    from costhull.tree._rules import Rule

_MOST_NUMBERS = 4


@dataclass
class _Entry:
    """Conditions that lead to one decision, and the rules whose rows all meet them."""

    box: Box
    rules: list[Rule]

    @property
    def saving(self) -> float:
        return sum(rule.saving for rule in self.rules)


def listing_lines(rules: Sequence[Rule], most: int | None, width: int) -> Iterator[str]:
    """Write the `most` valuable rules, by decision, and then what is decided otherwise."""
    rows = Counter[str]()
    for rule in rules:
        rows[rule.then] += rule.rows * (not rule.by_amount)  # type: ignore[assignment]
    usual = rows.most_common(1)[0][0] if rows.total() or len(rules) == 1 else None
    ranked = sorted((x for x in rules if x.then != usual), key=lambda x: -x.saving)
    groups: dict[str | None, list[_Entry]] = {}
    for entry in _entries(rules, ranked[:most]):
        first = entry.rules[0]
        groups.setdefault(None if first.by_amount else first.then, []).append(entry)
    for then, entries in sorted(groups.items(), key=lambda x: -sum(y.saving for y in x[1])):
        yield f"Decide {then or 'by the amount'}"
        for entry in entries:
            yield from _wrapped(entry.box, width)
            choice = "" if then else f"-> {entry.rules[0].then}  "
            yield f"       {choice}({_figures(entry.rules)})"
    if hidden := ranked[most:] if most is not None else []:
        share = sum(x.rows for x in hidden) / sum(x.rows for x in rules)
        yield f"Not shown: {plural(len(hidden), 'more rule')}, for {percent(share)} of the rows"
    if usual is not None:
        yield f"{'Otherwise' if ranked else 'Always'} decide {usual}"
        yield f"       ({_figures([x for x in rules if x.then == usual])})"


def _entries(rules: Sequence[Rule], shown: Sequence[Rule]) -> list[_Entry]:
    boxes, entries = Boxes([x.conditions for x in rules]), list[_Entry]()
    kinds: dict[object, int] = {}
    decided = np.array([kinds.setdefault(x.decision, len(kinds)) for x in rules])
    for rule in shown:
        alike = [x for x in entries if x.rules[0].decision == rule.decision]
        if host := next((x for x in alike if covers(x.box, rule.conditions)), None):
            host.rules.append(rule)
            continue
        entry = _Entry(boxes.widened(rule.conditions, decided != kinds[rule.decision]), [rule])
        for other in alike:
            if all(covers(entry.box, x.conditions) for x in other.rules):
                entry.rules += other.rules
                other.rules = []
        entries = [x for x in (*entries, entry) if x.rules]
    return sorted(entries, key=lambda x: -x.saving)


def _wrapped(box: Box, width: int) -> list[str]:
    """Write conditions on as few lines as fit, breaking only between them."""
    lines: list[str] = []
    for text in map(str, box):
        if lines and len(f"{lines[-1]} and {text}") <= width:
            lines[-1] += f" and {text}"
        else:
            lines.append(f"     and {text}" if lines else f"  if {text}")
    return lines


def _figures(rules: Sequence[Rule]) -> str:
    numbers = ", ".join(map(str, sorted(x.number for x in rules)))
    name = f"rule{'s' * (len(rules) > 1)} {numbers}"
    name = name if len(rules) <= _MOST_NUMBERS else plural(len(rules), "rule")
    rows, cost = sum(x.rows for x in rules), rules[0].expected_cost
    if cost is not None and len(rules) > 1 and rows:
        cost = sum(x.rows * (x.expected_cost or 0) for x in rules) / rows
    whole = replace(rules[0], rows=rows, expected_cost=cost, few=all(x.few for x in rules))
    return f"{name}: {whole.figures}"


def nested_lines(rules: Sequence[Rule]) -> Iterator[str]:
    """Write each test once, with those that follow it indented beneath."""
    last: tuple[Condition, ...] = ()
    for rule in rules:
        shared = next((at for at, x in enumerate(last) if x is not rule.steps[at]), 0)
        lines = ["  " * at + f"if {x}" for at, x in enumerate(rule.steps)][shared:] or ["always"]
        lines[-1] += f"  -> {rule.then}  ({_figures([rule])})"
        yield from lines
        last = rule.steps
