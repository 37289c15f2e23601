"""The held-out rows of all the folds, priced."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._errors import InputError, unwarned
from costhull._inputs import take_rows
from costhull._types import Floats, Ints, TableLike
from costhull.costs import options_of
from costhull.data.rows import Batch
from costhull.evaluation._models import ask
from costhull.evaluation._summary import FoldResult, Summary
from costhull.model import find_fitted, find_rules

_CHECKED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A summary's measured rows, fold after fold.

    Attributes
    ----------
    rows, actual, decided, current, sizes : as in `FoldResult`.
    cases : each row's weight, scaled so that they sum to the rows of the summary's confusion.
    shares : each row's share of the population, under the assumed class shares. They sum to 1.
    class_shares : those shares, by the costs' classes; 0 for one that has no measured rows.
    options : (rows, decisions), what each decision would have cost.
    """

    summary: Summary
    rows: Ints
    actual: Ints
    decided: Ints
    current: Ints | None
    cases: Floats
    sizes: Floats
    shares: Floats
    class_shares: Floats
    options: Floats

    @classmethod
    def of(cls, summary: Summary) -> Self:
        """Gather the folds, of which there must be some."""
        parts = ((x.rows, x.actual, x.decided, x.sizes, x.weights) for x in summary.folds)
        rows, actual, decided, sizes, weights = map(np.concatenate, zip(*parts, strict=True))
        measured = {result.label: result.share for result in summary.class_results}
        assumed = np.array([measured.get(label, 0.0) for label in summary.costs.classes])
        totals = np.bincount(actual, weights, len(assumed))
        shares = weights * (assumed / np.where(totals > 0, totals, 1))[actual]
        cases = weights * (summary.confusion.total / weights.sum())
        options = np.concatenate([_options(fold, summary) for fold in summary.folds])
        theirs = [fold.current for fold in summary.folds if fold.current is not None]
        current = np.concatenate(theirs) if theirs else None
        return cls(summary, rows, actual, decided, current, cases, sizes, shares, assumed, options)

    @property
    def by_row(self) -> bool:
        """Whether the costs differ from row to row."""
        return bool(self.summary.costs.columns) or self.summary.folds[0].row_costs is not None

    @property
    def dearer(self) -> int:
        """The measured class whose rows have most to lose; of equals, the rarest."""
        stakes = self.at_stake()
        stakes = np.asarray(np.round(stakes / (stakes.max() or 1), 9), dtype=np.float64)
        measured = np.flatnonzero(self.summary.confusion.class_counts).tolist()
        return int(max(measured, key=lambda at: (stakes[at], -self.class_shares[at])))

    def by_fold(self) -> Iterator[tuple[FoldResult, Ints]]:
        """Yield each fold with the positions of its rows here."""
        start = 0
        for fold in self.summary.folds:
            yield fold, start + np.arange(len(fold.rows))
            start += len(fold.rows)

    def price(self, decided: Ints) -> Floats:
        """Return what each row costs with these decisions."""
        return np.asarray(self.options[np.arange(len(decided)), decided])

    def avoidable(self) -> Floats:
        """Return (classes, decisions): each outcome's part of the avoidable cost per row."""
        c, d = self.summary.costs.values.shape
        regret = self.price(self.decided) - self.options.min(axis=1)
        cells = np.bincount(self.actual * d + self.decided, self.shares * regret, c * d)
        return cells.reshape(c, d).astype(np.float64)

    def at_stake(self) -> Floats:
        """Return, for each class, the most that one of its rows can lose, on average."""
        size = len(self.summary.costs.classes)
        lost = np.bincount(self.actual, self.shares * np.ptp(self.options, axis=1), size)
        return np.asarray(lost / np.bincount(self.actual, self.shares, size).clip(1e-300))

    def proba(self, *, of_rules: bool = False) -> Floats | None:
        """Return the models' probabilities (rows, classes), if they had any.

        Those `of_rules` are what a tree decides by: coarser, if it was given few rules.
        """
        parts = []
        for fold in self.summary.folds:
            if fold.proba is None:
                return None
            if (fitted := find_fitted(fold.model)) is None or fold.class_counts is None:
                parts.append(fold.proba)
                continue
            policy = fitted.policy
            columns = [self.summary.costs.classes.index(x) for x in policy.classes]
            proba = np.zeros_like(fold.proba)
            if of_rules and fold.leaves is not None and (tree := find_rules(fold.model)):
                proba[:, columns] = tree.labelling.proba[fold.leaves]
            else:
                proba[:, columns] = policy.shift(fold.proba[:, columns])
            parts.append(proba)
        return np.concatenate(parts)

    def check_table(self, X: TableLike) -> None:
        """Refuse an X on which the models do not make the decisions that were measured."""
        self.summary.check_length(X, "X")
        for fold in [fold for fold in self.summary.folds if fold.model is not None][:1]:
            chosen = np.arange(min(len(fold.rows), _CHECKED_ROWS))
            decided = decide_again(self.summary, fold, take_rows(X, fold.rows[chosen]), chosen)
            # Rounding in another's model may settle a near tie otherwise in a smaller batch.
            if (decided != fold.first_choice[chosen]).mean() > 0.002:
                raise InputError(
                    "The model decides the rows of X otherwise than those that were measured. "
                    "Give the rows that were passed to evaluate, in the same order."
                )


def _options(fold: FoldResult, summary: Summary) -> Floats:
    if fold.row_costs is not None:
        return options_of(fold.row_costs, fold.actual)
    options = summary.costs.values[fold.actual]
    for name, slope in summary.costs.slopes.items():
        options = options + fold.amounts[name][:, None] * slope[fold.actual]
    return np.asarray(options)


def decide_again(summary: Summary, fold: FoldResult, X: TableLike, chosen: Ints) -> Ints:
    """Return a fold's decisions for X, which stands in for its `chosen` rows."""
    assert fold.model is not None
    row_costs = None if fold.row_costs is None else fold.row_costs[chosen]
    with unwarned():
        rows = Batch(X, fold.actual[chosen], row_costs=row_costs)
        return ask(fold.model, rows, summary.costs).decided
