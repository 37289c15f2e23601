"""The smallest change that takes a row to another decision in a single tree. It is exact.

Rows go down both sides of every split, and count the columns in which they do not belong there.
They are allowed one such column, then two, and so on, so that few parts of a large tree are seen.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from costhull._types import Bools, Floats, Ints
from costhull.explanations._axes import Axis
from costhull.explanations._changes import COLUMN, MOST_COLUMNS, Changes
from costhull.model import OneTree, RuleModel
from costhull.tree import LEAF, MISSING, OTHER, Condition, Tree

# Changes that only the model can judge are put to it this many cells at a time.
_ASKED_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class Gate:
    """What a path requires of one axis."""

    axis: Axis
    condition: Condition

    @cached_property
    def _codes(self) -> Bools:
        passing, codes = set(self.condition.categories), np.zeros(MISSING + 1, bool)
        labels = self.axis.feature.categories
        codes[: len(labels)] = [label in passing for label in labels]
        codes[OTHER], codes[MISSING] = self.condition.other, self.condition.missing
        return codes

    def passes(self, values: Floats) -> Bools:
        """Tell which values meet it."""
        if self.axis.is_category:
            return np.asarray(self._codes[np.fmin(values, MISSING).astype(np.intp)])
        own = self.condition
        return np.asarray(
            (values > own.low) & (values <= own.high) | np.isnan(values) & own.missing
        )

    @cached_property
    def _inside(self) -> Floats:
        """The values to suggest: for each code, or else the least and the greatest. Or none."""
        axis, low, high = self.axis, self.condition.low, self.condition.high
        if axis.is_category:
            named = np.flatnonzero(self._codes & (axis.popularity > 0))
            named = named[np.argsort(-axis.popularity[named], kind="stable")]
            apart = np.abs(np.arange(MISSING + 1)[:, None] - named) * axis.feature.ordered
            apart[OTHER:] = 0
            return named[apart.argmin(axis=1)].astype(np.float64) if len(named) else np.empty(0)
        for more in range(12 if axis.feature.kind in ("number", "datetime") else 1):
            digits = axis.digits + more
            first = axis.above(np.array(low), digits) if math.isfinite(low) else low
            last = axis.at_most(np.array(high), digits) if math.isfinite(high) else high
            if low < high and first <= last:
                return np.array([first, last])
        return np.empty(0)

    @property
    def is_open(self) -> bool:
        """Whether a value can be suggested that meets it."""
        return len(self._inside) > 0

    def nearest(self, values: Floats) -> Floats:
        """Return the values that meet it, and for the others the nearest round ones that do."""
        if not self.is_open:
            return values
        if self.axis.is_category:
            moved = self._inside[np.fmin(values, MISSING).astype(np.intp)]
        else:
            moved = np.where(np.isnan(values), self.axis.middle, values).clip(*self._inside)
        return np.where(self.passes(values), values, moved)


class Paths:
    """A tree's paths, as they are needed."""

    def __init__(self, grown: OneTree, axes: Sequence[Axis]) -> None:
        self.tree: Tree = grown.tree
        self._axes, self._parent = axes, grown.tree.parent
        self.axis_of = {axis.place: at for at, axis in enumerate(axes)}
        self._gates: dict[int, dict[int, Gate]] = {0: {}}

    def gates(self, node: int) -> dict[int, Gate]:
        """Return, by axis, what it takes to reach a node."""
        tree, path = self.tree, [node]
        while path[-1] not in self._gates:
            path.append(int(self._parent[path[-1]]))
        for above, child in zip(path[:0:-1], path[-2::-1], strict=True):
            gates, at = self._gates[above], self.axis_of[int(tree.feature[above])]
            axis = self._axes[at]
            before = gates[at].condition if at in gates else Condition.anything(axis.feature)
            condition = before.narrowed(tree, above, bool(child == tree.left[above]))
            self._gates[child] = gates | {at: Gate(axis, condition)}
        return self._gates[node]

    def moved(self, node: int, values: Floats) -> Floats:
        """Move rows, in place, by as little as takes them to a node."""
        for at, gate in self.gates(node).items():
            values[:, at] = gate.nearest(values[:, at])
        return values


def find_nearest(changes: Changes, paths: Paths, rules: RuleModel | None) -> None:
    """Find each row's smallest change. `rules` are given if they alone make the decisions."""
    tree = paths.tree
    ends, decisions = tree.feature == LEAF, np.full(tree.n_nodes, -1)
    if rules is not None:
        nodes = rules.labelling.rule_nodes
        ends[nodes], decisions[nodes] = True, rules.labelling.decision[nodes]
    probe, which = changes.probe, changes.open
    # Without amounts, all rows at an end get one decision, so one of them can ask for all.
    alike = probe.row_costs is None and not probe.fitted.policy.columns
    known = decisions >= 0
    for limit in range(MOST_COLUMNS + 1):
        which = which[changes.size[which] >= limit * COLUMN]
        turned_back = np.zeros(len(changes.rows), bool)
        waiting: list[tuple[Ints, Floats]] = []
        for node, rows in _reach(changes, paths, ends, which, limit, turned_back):
            if alike and len(rows) and not known[node]:
                values = paths.moved(node, changes.own[rows[:1]])
                known[node], (decisions[node],) = True, probe.ask(rows[:1], values).made
            if known[node]:
                rows = rows[changes.suits(rows, decisions[node])]
            if not len(rows):
                continue
            values = paths.moved(node, changes.own.take(rows, axis=0))
            if known[node]:
                made = np.full(len(rows), decisions[node])
                changes.keep(rows, values, made, changes.measure(rows, values))
                continue
            waiting.append((rows, values))
            if len(waiting) > 1000 or sum(x.size for _, x in waiting) > _ASKED_CELLS:
                _ask(changes, waiting, rules)
        _ask(changes, waiting, rules)
        which = which[turned_back[which]]


def _reach(
    changes: Changes, paths: Paths, ends: Bools, which: Ints, limit: int, turned_back: Bools
) -> Iterator[tuple[int, Ints]]:
    """Yield the ends, each with the rows that reach it by changing just `limit` columns.

    Rows that more changes would take further are marked as `turned_back`.
    """
    tree = paths.tree
    pending = [(0, which, np.zeros(len(which), np.int8))] if len(which) else []
    while pending:
        node, rows, counts = pending.pop()
        if ends[node]:
            yield node, rows[counts == limit]
            continue
        at = paths.axis_of[int(tree.feature[node])]
        values, before = changes.own[rows, at], paths.gates(node).get(at)
        others = counts if before is None else counts - ~before.passes(values)
        for child in (int(tree.left[node]) + 1, int(tree.left[node])):
            gate = paths.gates(child)[at]
            going = gate.passes(values)
            now = others + ~going
            if changes.movable[at] and gate.is_open:
                going = now <= limit
                turned_back[rows[~going]] = True
            if going.any():
                pending.append((child, rows[going], now[going]))


def _ask(changes: Changes, waiting: list[tuple[Ints, Floats]], rules: RuleModel | None) -> None:
    """Put the changes that are `waiting` to the model, as they are and with other amounts."""
    if not waiting:
        return
    rows, values = (np.concatenate(x) for x in zip(*waiting, strict=True))
    waiting.clear()
    answer, probe = changes.attempt(rows, values), changes.probe
    if rules is not None:
        leaves = rules.grown.apply(probe.table(rows, values))
        answer = replace(answer, proba=rules.labelling.proba[leaves])
    failed = np.flatnonzero(~changes.suits(rows, answer.made))
    changes.move_amounts(rows[failed], values[failed], answer[failed])
