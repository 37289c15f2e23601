"""The internals behind a decision: its rule or figures, any price, and the runner-up."""

from typing import Any

import numpy as np
import polars as pl

from costhull._types import Bools, Floats, Ints, TableLike
from costhull.costs import RowCostsLike, format_number, match_labels, read_amounts
from costhull.decisions import Decisions, expected_costs
from costhull.explanations._frames import NamedColumns, label_column
from costhull.explanations._rules import figures, rule_reasons, texts
from costhull.model import Fitted
from costhull.tree import plain

# Of many classes or decisions, a model without rules names the likeliest and the cheapest few.
_MOST_NAMED = 4
_TIE = 1e-9


class Notes:
    """Writes the columns that are not for a letter."""

    def __init__(self, fitted: Fitted, row_costs: RowCostsLike) -> None:
        self.fitted, self.policy, self.row_costs = fitted, fitted.policy, row_costs
        self.ruleset = fitted.rules if row_costs is None else None
        self.names = texts([plain(label) for label in self.policy.costs.decisions])

    def __call__(
        self, X: TableLike, decisions: Decisions, free: Ints, capacity: Any
    ) -> NamedColumns:
        """Return `why`, `runner_up` and `runner_up_cost`, given the decisions `free` of capacity.

        The runner-up is the cheapest of the other decisions, and its cost is the expected one.
        """
        chosen, rows = decisions.index, np.arange(len(decisions.index))
        X = self.fitted.prepare(X)
        others = decisions.expected_costs.copy()
        others[rows, chosen] = np.inf
        runner_up = others.argmin(axis=1)
        if self.ruleset is None:
            why = self._probabilities(X, decisions)
        else:
            why = rule_reasons(self.ruleset, X)
        remarks = self._capacity(free, chosen, capacity)
        remarks = remarks.fill_null(self._override(X, decisions, free == chosen))
        if remarks.null_count() < len(remarks):
            why = why + (" " + remarks).fill_null("")
        return {
            "why": why,
            "runner_up": label_column(self.fitted.decisions, runner_up),
            "runner_up_cost": others[rows, runner_up],
        }

    def _probabilities(self, X: TableLike, decisions: Decisions) -> pl.Series:
        classes, costs = texts([plain(label) for label in self.policy.classes]), self.policy.costs
        likeliest = _ranked(classes, decisions.proba, -decisions.proba)
        say, expected = costs.wording, decisions.expected_costs
        cheapest = _ranked(self.names, say(expected, -expected), expected)
        priced = costs.columns if self.row_costs is None else ()
        amounts = zip(priced, read_amounts(costs, X).T if priced else (), strict=True)
        at = [f"{plain(name)} " + figures(values) for name, values in amounts]
        where = [pl.lit(" at "), pl.concat_str(at, separator=" and ")] if at else []
        parts = [pl.lit("Probabilities: "), *likeliest, pl.lit(f". Expected {say.noun}s"), *where]
        return pl.select(pl.concat_str(*parts, pl.lit(": "), *cheapest, pl.lit("."))).to_series()

    def _capacity(self, free: Ints, chosen: Ints, capacity: Any) -> pl.Series:
        """Say what a capacity changed; null where it changed nothing."""
        capped = match_labels(list(capacity or ()), self.policy.costs.decisions)
        remarks = [
            f"It would be {name}, but its capacity is filled by rows that gain at least as much."
            if at in capped
            else f"It would be {name}, but a capacity takes over from a constraint's price."
            for at, name in enumerate(self.names)
        ]
        return texts([*remarks, None]).gather(np.where(free != chosen, free, len(remarks)))

    def _override(self, X: TableLike, decisions: Decisions, among: Bools) -> pl.Series:
        """Say what kept a row from its cheapest decision; null where nothing did."""
        policy, expected = self.policy, decisions.expected_costs
        rows = np.flatnonzero(among & (expected.argmin(axis=1) != decisions.index))
        rows = rows[~_is_least(expected[rows], decisions.index[rows])]
        which = np.zeros(len(expected), dtype=np.intp)
        if not len(rows):
            return texts([None]).gather(which)
        proba, chosen = decisions.proba[rows], decisions.index[rows]
        cells = policy.cells(X, self.row_costs)
        cells, priced = (x if x.ndim == 2 else x[rows] for x in (cells, policy.adjusted(cells, X)))
        tuned = proba if policy.scale is None else proba * policy.scale
        by_tuning = _is_least(expected_costs(tuned, cells), chosen)
        by_price = _is_least(expected_costs(proba, priced), chosen)
        cause = np.select([by_tuning, by_price], [0, 1], 2)
        shape = (3, len(self.names), len(self.names))
        keys = np.ravel_multi_index((cause, expected[rows].argmin(axis=1), chosen), shape)
        distinct, inverse = np.unique(keys, return_inverse=True)
        which[rows] = inverse + 1
        cases = np.column_stack(np.unravel_index(distinct, shape)).tolist()
        return texts([None, *(self._remark(*case) for case in cases)]).gather(which)

    def _remark(self, cause: int, cheapest: int, chosen: int) -> str:
        say = self.policy.costs.wording
        start = f"Deciding {self.names[cheapest]} looks {say.better}, but"
        if cause == 0:
            return f"{start} the decisions were tuned on held-out rows."
        if cause == 1:
            return f"{start} {self._prices(cheapest, chosen)}."
        if self.ruleset is None:
            return f"{start} the model decides by its training {say.cells}."
        limits = [k for k, v in vars(self.ruleset.limits).items() if v]
        return f"{start} {' or '.join(limits) or 'the tree'} merged this row into a simpler rule."

    def _prices(self, cheapest: int, chosen: int) -> str:
        """Name the constraints whose prices count against one decision, or for the other."""
        policy, found = self.policy, []
        for result in policy.constraints:
            constraint = result.constraint
            decision = constraint.cells(policy.classes, policy.costs.decisions)[1]
            # A precision charges the rows that are likely wrong, and credits the others.
            sides = [cheapest if constraint.is_cap else chosen]
            if result.surcharge and decision in (
                [cheapest, chosen] if constraint.precision else sides
            ):
                price = format_number(abs(result.surcharge))
                unit = "exception" if constraint.precision else "case that it counts"
                unit = f"unit of {plain(constraint.total)}" if constraint.total else unit
                found.append(f"{constraint} puts a price of {price} on each {unit}")
        return ", and ".join(found) or "the constraints' prices outweigh that"


def _is_least(costs: Floats, chosen: Ints) -> Bools:
    own = costs[np.arange(len(costs)), chosen]
    return np.asarray(own <= costs.min(axis=1) + _TIE * np.abs(costs).max(axis=1))


def _ranked(names: pl.Series, values: Floats, by: Floats) -> list[pl.Series | pl.Expr]:
    """Return the pieces that list each row's first few names and values, in order of `by`."""
    if by.shape[1] == 2:
        order = np.column_stack([swapped := by[:, 1] < by[:, 0], ~swapped]).astype(np.intp)
    else:
        order = np.argsort(by, axis=1, kind="stable")[:, :_MOST_NAMED]
    shown = np.take_along_axis(values, order, axis=1)
    pieces: list[pl.Series | pl.Expr] = []
    for at, x in zip(order.T, shown.T, strict=True):
        pieces += [texts([f"{', ' * bool(pieces)}{name} " for name in names])[at], figures(x, 4)]
    return pieces + [pl.lit(", ...")] * (len(names) > _MOST_NAMED)
