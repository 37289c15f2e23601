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
class Clause:
    """Conditions that lead to one decision, and the rules whose rows all meet them."""

    box: Box
    rules: list[Rule]

    @property
    def saving(self) -> float:
        """What its rules save over the commonest decision."""
        return sum(rule.saving for rule in self.rules)

    @property
    def name(self) -> str:
        """Its rules' numbers, or how many they are."""
        if len(self.rules) > _MOST_NUMBERS:
            return plural(len(self.rules), "rule")
        numbers = ", ".join(map(str, sorted(x.number for x in self.rules)))
        return f"rule{'s' * (len(self.rules) > 1)} {numbers}"

    @property
    def whole(self) -> Rule:
        """Its first rule, with the rows and the expected cost of them all."""
        rules = self.rules
        rows, cost = sum(x.rows for x in rules), rules[0].expected_cost
        if cost is not None and len(rules) > 1 and rows:
            cost = sum(x.rows * (x.expected_cost or 0) for x in rules) / rows
        return replace(rules[0], rows=rows, expected_cost=cost, few=all(x.few for x in rules))

    def __str__(self) -> str:
        return f"{self.name}: {self.whole.figures}"


@dataclass(frozen=True)
class Listing:
    """Rules by decision.

    Attributes
    ----------
    groups : each decision's entries, the most valuable first. All rules that decide by an amount
        are one group.
    hidden, hidden_share : how many rules were left out, and their share of the rows.
    otherwise : the rules with the commonest decision, which need no conditions.
    """

    groups: list[list[Clause]]
    hidden: int
    hidden_share: float
    otherwise: Clause | None

    @classmethod
    def of(cls, rules: Sequence[Rule], most: int | None) -> Listing:
        """Group the `most` valuable rules."""
        rows = Counter[str]()
        for rule in rules:
            rows[rule.then] += rule.rows * (not rule.by_amount)  # type: ignore[assignment]
        usual = rows.most_common(1)[0][0] if rows.total() or len(rules) == 1 else None
        ranked = sorted((x for x in rules if x.then != usual), key=lambda x: -x.saving)
        groups: dict[str | None, list[Clause]] = {}
        for entry in _entries(rules, ranked[:most]):
            first = entry.rules[0]
            groups.setdefault(None if first.by_amount else first.then, []).append(entry)
        hidden = [] if most is None else ranked[most:]
        return cls(
            sorted(groups.values(), key=lambda entries: -sum(x.saving for x in entries)),
            len(hidden),
            sum(x.rows for x in hidden) / (sum(x.rows for x in rules) or 1),
            None if usual is None else Clause((), [x for x in rules if x.then == usual]),
        )

    def lines(self, width: int) -> Iterator[str]:
        """Write the groups, and then what is decided otherwise."""
        for entries in self.groups:
            first = entries[0].rules[0]
            yield f"Decide {'by the amount' if first.by_amount else first.then}"
            for entry in entries:
                yield from _wrapped(entry.box, width)
                choice = f"-> {entry.rules[0].then}  " * first.by_amount
                yield f"       {choice}({entry})"
        if self.hidden:
            share = percent(self.hidden_share)
            yield f"Not shown: {plural(self.hidden, 'more rule')}, for {share} of the rows"
        if self.otherwise is not None:
            word = "Otherwise" if self.groups or self.hidden else "Always"
            yield f"{word} decide {self.otherwise.rules[0].then}"
            yield f"       ({self.otherwise})"


def _entries(rules: Sequence[Rule], shown: Sequence[Rule]) -> list[Clause]:
    boxes, entries = Boxes([x.conditions for x in rules]), list[Clause]()
    kinds: dict[object, int] = {}
    decided = np.array([kinds.setdefault(x.decision, len(kinds)) for x in rules])
    for rule in shown:
        alike = [x for x in entries if x.rules[0].decision == rule.decision]
        if host := next((x for x in alike if covers(x.box, rule.conditions)), None):
            host.rules.append(rule)
            continue
        entry = Clause(boxes.widened(rule.conditions, decided != kinds[rule.decision]), [rule])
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


def nested_lines(rules: Sequence[Rule]) -> Iterator[str]:
    """Write each test once, with those that follow it indented beneath."""
    last: tuple[Condition, ...] = ()
    for rule in rules:
        shared = next((at for at, x in enumerate(last) if x is not rule.steps[at]), 0)
        lines = ["  " * at + f"if {x}" for at, x in enumerate(rule.steps)][shared:] or ["always"]
        lines[-1] += f"  -> {rule.then}  ({Clause((), [rule])})"
        yield from lines
        last = rule.steps
