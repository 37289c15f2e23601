"""Pricing candidates on held-out rows, and telling a saving from noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from costhull._errors import InputError, listing
from costhull._types import Floats, Ints
from costhull.costs import costs_for_rows, regrets_of
from costhull.decisions import (
    Policy,
    expected_costs,
    group_means,
    least_cost,
    neighbours,
    positions,
    prior_weights,
)
from costhull.estimators.search._learner import OwnAnswers
from costhull.estimators.search._plan import Candidate


@dataclass(frozen=True, eq=False)
class HeldOutRows:
    """The tested rows of every fold, end to end, and each fit's answers for them.

    Attributes
    ----------
    codes, weights : each row's class and weight.
    units : rows with the same number are one piece of evidence: a group, or a row tested twice.
    cases : the independent cases in each unit; above 1 where weights are counts.
    amounts, row_costs : what the rows' costs depend on.
    """

    codes: Ints
    weights: Floats
    units: Ints
    cases: Floats
    amounts: dict[str, Floats]
    row_costs: Floats | None
    answers: list[OwnAnswers]

    def cells(self, policy: Policy) -> Floats:
        """Return the rows' true costs, as `CostMatrix.for_rows` does."""
        if self.row_costs is not None:
            return self.row_costs
        if unknown := [name for name in policy.costs.columns if name not in self.amounts]:
            raise InputError(
                f"These costs depend on {listing(unknown)}, which the search did not keep. Fit it "
                "again with these costs."
            )
        return costs_for_rows(policy.true_costs, self.amounts)

    def pooled(self, policy: Policy) -> Self:
        """Give each row the mean probabilities and costs of its neighbours, and lose the order."""
        used = np.flatnonzero(self.weights)
        weights, units = self.weights[used], self.units[used]
        probas = [x.proba[used] for x in self.answers if x.proba is not None]
        cells = self.cells(policy)
        cells = cells if cells.ndim == 2 else cells[used]
        kinds = [x.decided[used] for x in self.answers if x.decided is not None]
        kinds += [expected_costs(policy.shift(x), cells).argmin(axis=1) for x in probas]
        amounts = [x[used] for x in self.amounts.values()]
        if self.row_costs is not None:
            amounts += [*cells.reshape(len(used), -1).T]
        # A row that is tested twice is still one row, and so is a group.
        rows = (self.cases / np.bincount(units, minlength=len(self.cases)).clip(1))[units]
        group = neighbours(positions(probas, amounts, weights), rows, *kinds)
        order = np.lexsort((self.codes[used], group))
        kept, (names, first, unit) = used[order], np.unique(units[order], True, True)

        def means(values: Floats) -> Floats:
            return group_means(values[used], group, weights)[group[order]]

        return type(self)(
            self.codes[kept],
            self.weights[kept],
            first.argsort().argsort()[unit],
            self.cases[names[first.argsort()]],
            {name: means(values) for name, values in self.amounts.items()},
            None if self.row_costs is None else means(self.row_costs),
            [
                OwnAnswers(
                    None if x.decided is None else x.decided[kept],
                    None if x.proba is None else means(x.proba),
                )
                for x in self.answers
            ],
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """The held-out rows under some true costs and class shares."""

    rows: HeldOutRows
    policy: Policy

    @cached_property
    def cells(self) -> Floats:
        """The rows' true costs."""
        return self.rows.cells(self.policy)

    @cached_property
    def weights(self) -> Floats:
        """The rows' weights under the class shares in use."""
        codes, weights = self.rows.codes, self.rows.weights
        if self.policy.priors is None:
            return weights
        counts = np.bincount(codes, weights, len(self.policy.classes)).astype(np.float64)
        return weights * prior_weights(counts, self.policy.priors)[codes]

    def decide(self, candidate: Candidate) -> Ints:
        """Return a candidate's decisions."""
        answers, policy = self.rows.answers[candidate.lesson], self.policy
        if candidate.own:
            assert answers.decided is not None
            return answers.decided
        assert answers.proba is not None
        scale = candidate.scale
        cells = candidate.costs.values if scale is None else self.cells * scale[:, None]
        return least_cost(policy.shift(answers.proba), cells, policy.class_of, policy.class_counts)

    def spent(self, decided: Ints) -> Floats:
        """Return what each row's decision costs."""
        if self.cells.ndim == 2:
            return self.cells[self.rows.codes, decided]
        return self.cells[np.arange(len(decided)), self.rows.codes, decided]

    def confusion(self, decided: Ints) -> Floats:
        """Count the decisions (classes, decisions)."""
        c, d = self.cells.shape[-2:]
        counts = np.bincount(self.rows.codes * d + decided, self.weights, c * d)
        return counts.reshape(c, d).astype(np.float64)

    def mean(self, values: Floats) -> float:
        """Average over the rows."""
        return float(self.weights @ values / self.weights.sum())

    def standard_error(self, saved: Floats) -> float:
        """Return the standard error of a mean saving, row against row.

        One more of the dearest mistakes is counted in. Without it, a candidate that risks a rare
        dear class looks safe whenever no such row happened to fall in its way.
        """
        rows = self.rows
        sums = np.bincount(rows.units, self.weights * (saved - self.mean(saved)), len(rows.cases))
        return float(np.sqrt((sums**2 / rows.cases).sum() + self._unseen**2) / self.weights.sum())

    @cached_property
    def _unseen(self) -> float:
        rows, c = self.rows, len(self.policy.classes)
        worst = regrets_of(self.cells).max(axis=-1)
        worst = worst[rows.codes] if worst.ndim == 1 else worst[np.arange(len(worst)), rows.codes]
        times = np.bincount(rows.units, minlength=len(rows.cases))[rows.units]
        cases = np.bincount(rows.codes, np.maximum(rows.cases[rows.units] / times, 1), c)
        return float((np.bincount(rows.codes, self.weights * worst, c) / cases.clip(1)).max())
