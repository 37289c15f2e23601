"""What a model said about rows that it had not seen."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Out-of-fold probabilities beside the actual classes; rows that are alike form one group.

    Attributes
    ----------
    proba : (groups, classes), under the training rows' class shares.
    counts : (groups, classes), the weight of the group's rows of each actual class.
    amounts : for each column that the costs name, its value in each group.
    row_costs : (groups, classes, decisions), if the costs came as an array of rows.
    trained : the same summary of what the final model says about its own training rows. A model
        with few distinct probabilities needs it: one of its leaves can lie just across a cut-off
        that the folds' leaves straddle, so constraints are made to hold on both.
    evidence : (classes,), how many independent, equal cases would say as much as each class's
        rows, given their weights, groups and copies. None if the counts are such cases.
    """

    proba: Floats
    counts: Floats
    amounts: dict[str, Floats]
    row_costs: Floats | None = None
    trained: "HeldOut | None" = None
    evidence: Floats | None = None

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
    ) -> Self:
        """Group rows, given each one's probabilities, class index and weight."""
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
        )
