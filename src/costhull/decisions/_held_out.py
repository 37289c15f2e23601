"""What a model said about rows that it had not seen."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from costhull._types import Floats, Ints
from costhull.decisions._pooling import are_few, group_means, neighbours, positions

if TYPE_CHECKING:
    from costhull.decisions._policy import Policy


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Out-of-fold probabilities beside the actual classes; rows that are alike form one group.

    Attributes
    ----------
    proba : (groups, classes), under the training rows' class shares.
    counts : (groups, classes), the weight of the group's rows of each actual class.
    amounts : for each column that the costs or a total name, its value in each group.
    row_costs : (groups, classes, decisions), if the costs came as an array of rows.
    trained : the same summary of what the final model says about its own training rows. A model
        with few distinct probabilities needs it: one of its leaves can lie just across a cut-off
        that the folds' leaves straddle, so constraints are made to hold on both.
    evidence : (classes,), how many independent, equal cases would say as much as each class's
        rows, given their weights, groups and copies. None if the counts are such cases.
    rows : (groups,), the rows in each group, whatever they weigh. None if the counts say that.
    """

    proba: Floats
    counts: Floats
    amounts: dict[str, Floats]
    row_costs: Floats | None = None
    trained: "HeldOut | None" = None
    evidence: Floats | None = None
    rows: Floats | None = None

    @property
    def cases(self) -> Floats:
        """How many independent, equal cases each class's rows are worth."""
        return self.counts.sum(axis=0) if self.evidence is None else self.evidence

    def lacks(self, columns: Iterable[str]) -> list[str]:
        """List those of the costs' `columns` without which these rows cannot be priced."""
        return [x for x in columns if x not in self.amounts and self.row_costs is None]

    @classmethod
    def from_rows(
        cls,
        proba: Floats,
        codes: Ints,
        weights: Floats,
        amounts: dict[str, Floats] | None = None,
        row_costs: Floats | None = None,
        rows: Floats | None = None,
    ) -> Self:
        """Group rows, given each one's probabilities, class index and weight.

        `rows` is what each stands for, if not 1: a declared count, or part of a row tested twice.
        """
        amounts = amounts or {}
        flat = [] if row_costs is None else [row_costs.reshape(len(proba), -1)]
        keys = np.ascontiguousarray(np.column_stack([proba, *amounts.values(), *flat]))
        packed = keys.view(np.dtype((np.void, keys.shape[1] * keys.itemsize)))[:, 0]
        _, first, group = np.unique(packed, return_index=True, return_inverse=True)
        c = proba.shape[1]
        counts = np.bincount(group * c + codes, weights, len(first) * c).reshape(-1, c)
        return cls(
            proba[first],
            counts.astype(np.float64),
            {name: values[first] for name, values in amounts.items()},
            None if row_costs is None else row_costs[first],
            rows=np.bincount(group, weights > 0 if rows is None else rows).astype(np.float64),
        )

    def pooled(self, policy: "Policy | None") -> Self:
        """Merge neighbours until no group is of a few rows, as a model must before it keeps them.

        A group's numbers are means. Rows that `policy` decides differently stay apart if they can.
        """
        whole = replace(self, trained=self.trained and self.trained.pooled(policy))
        weights = self.counts.sum(axis=1)
        rows = weights if self.rows is None else self.rows
        if len(rows) == 1 or not are_few(rows).any():
            return whole
        used = np.flatnonzero(weights)
        proba, weights, rows = self.proba[used], weights[used], rows[used]
        shares = (weights @ proba / weights.sum()).clip(1e-12)
        kinds = [proba.argmax(axis=1), (proba / shares).argmax(axis=1)]
        amounts = [values[used] for values in self.amounts.values()]
        if self.row_costs is not None:
            amounts += [*self.row_costs[used].reshape(len(used), -1).T]
        # Along one line, neighbours serve all costs alike, and `with_costs` then equals a refit.
        in_line = len(shares) == 2 and not amounts
        if policy is not None and not in_line and not self.lacks(policy.costs.columns):
            shifted, _, cells = policy.weigh(self)
            kinds.insert(0, policy.decide(shifted, cells, self.amounts)[used])
        group = neighbours(positions([proba], amounts, weights), rows, *kinds)

        def means(values: Floats) -> Floats:
            return group_means(values[used], group, weights)

        return replace(
            whole,
            proba=means(self.proba),
            counts=np.column_stack([np.bincount(group, x) for x in self.counts[used].T]),
            amounts={name: means(values) for name, values in self.amounts.items()},
            row_costs=None if self.row_costs is None else means(self.row_costs),
            rows=np.bincount(group, rows).astype(np.float64),
        )
