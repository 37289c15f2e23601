"""Which rows are one piece of evidence: copies and groups are, and a count is many."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata

from costhull._errors import InputError
from costhull._inputs import encode_labels
from costhull._types import Bools, ColumnLike, Floats, Ints, TableLike
from costhull.data.rows._copies import find_copies


@dataclass(frozen=True, eq=False)
class Units:
    """How a table's rows depend on each other.

    Attributes
    ----------
    case_weights : for each row, the weight of one independent case like it: 1 if it counts cases,
        that of all its copies if it has any, and otherwise its own.
    counted : whether the weights count cases.
    first : each copied row's first copy, and -1 for the others. None if there are no copies.
    group : each row's group, which for a copy is that of the first. None if none were given.
    """

    case_weights: Floats
    counted: bool = False
    first: Ints | None = None
    group: Ints | None = None

    @classmethod
    def of(
        cls, X: TableLike, codes: Ints, weights: Floats, counted: bool, groups: ColumnLike | None
    ) -> Self:
        """Look for copies among X's rows, given their classes and weights."""
        if groups is not None and len(groups) != len(codes):
            raise InputError(
                f"groups has {len(groups):,} values, but there are {len(codes):,} rows."
            )
        group = None if groups is None else encode_labels(groups, "The group")[1]
        first = find_copies(X, codes, weights if counted else np.sign(weights))
        case_weights = np.broadcast_to(1.0, len(codes)) if counted else weights
        if first is not None:
            kind = np.unique(first * (codes.max() + 1) + codes, return_inverse=True)[1]
            case_weights = np.where(first >= 0, np.bincount(kind, weights)[kind], case_weights)
            group = None if group is None else group[_leaders(first)]
        return cls(case_weights, counted, first, group)

    @cached_property
    def leaders(self) -> Ints | None:
        """The row that each row goes with: its first copy, or itself. None without copies."""
        return None if self.first is None else _leaders(self.first)

    @cached_property
    def numbers(self) -> Ints | None:
        """A number for each group, or else each set of copies; None if every row stands alone."""
        together = self.leaders if self.group is None else self.group
        return None if together is None else np.unique(together, return_inverse=True)[1]

    @property
    def divisible(self) -> Bools | None:
        """Which rows count separate cases, that folds may share out; None if none does."""
        if not self.counted or self.group is not None:
            return None
        return np.ones(len(self.case_weights), dtype=bool) if self.first is None else self.first < 0

    def evidence(self, rows: Ints, codes: Ints, weights: Floats, proba: Floats) -> Floats:
        """Return how many independent, equal cases of each class these tested rows are worth.

        A group counts as fewer, the more alike the model's probabilities for its rows are.
        """
        c = proba.shape[1]
        totals = np.bincount(codes, weights, c)
        spread: Any = np.bincount(codes, weights * self.case_weights[rows], c)
        for at in np.flatnonzero(totals) if self.group is not None else ():
            assert self.group is not None
            own = codes == at
            ranks, group = rankdata(proba[own, at]), self.group[rows[own]]
            ranks -= np.average(ranks, weights=weights[own])
            # If the model tells none of them apart, they all fare alike.
            ranks = ranks if ranks.any() else ranks + 1
            variance = np.average(ranks**2, weights=weights[own])
            spread[at] = max(
                spread[at], (np.bincount(group, weights[own] * ranks) ** 2).sum() / variance
            )
        return np.asarray(totals**2 / np.where(spread > 0, spread, 1))


def _leaders(first: Ints) -> Ints:
    return np.where(first >= 0, first, np.arange(len(first)))
