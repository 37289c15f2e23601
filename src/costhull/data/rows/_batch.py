"""Labelled rows, checked and matched with the costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from costhull._errors import InputError
from costhull._inputs import check_weights, count_rows, encode_labels, take_rows
from costhull._types import ColumnLike, Floats, Ints, TableLike
from costhull.costs import CostMatrix, RowCosts, RowCostsLike, check_form
from costhull.metrics import find_classes, find_decisions


@dataclass(frozen=True, eq=False)
class Batch:
    """Some labelled rows, with the arguments of `evaluate` that go with each row.

    `units` are those that a file wrote its columns with, if the rows are a file's. `time` and
    `by` split the results into periods and groups.
    """

    X: TableLike
    y: ColumnLike
    sample_weight: ColumnLike | None = None
    groups: ColumnLike | None = None
    baseline: ColumnLike | None = None
    row_costs: Any = None
    units: Mapping[str, str] | None = None
    time: ColumnLike | None = None
    by: ColumnLike | None = None

    def __post_init__(self) -> None:
        n_rows = count_rows(self.X)
        if self.y is None:
            raise InputError("y is None. Give each row's actual class.")
        if isinstance(self.baseline, str):
            raise InputError("baseline must hold a decision for each row: pass the column itself.")
        check_form(self.row_costs)
        for name in ("y", "groups", "baseline", "row_costs", "time", "by"):
            values = getattr(self, name)
            if values is not None and count_rows(values) != n_rows:
                raise InputError(
                    f"X has {n_rows:,} rows but {name} has {count_rows(values):,}. "
                    "They must be equal."
                )

    def take(self, rows: Ints, weights: Floats) -> "Batch":
        """Return some rows, with other weights."""
        plain = self.sample_weight is None
        return Batch(
            take_rows(self.X, rows),
            take_rows(self.y, rows),
            None if plain else weights,
            take_rows(self.groups, rows),
            take_rows(self.baseline, rows),
            take_costs(self.row_costs, rows),
            time=take_rows(self.time, rows),
            by=take_rows(self.by, rows),
        )

    def weights(self) -> Floats:
        """Return each row's weight. One batch of many may weigh nothing."""
        given = self.sample_weight
        values = np.asarray(given)
        if values.shape == (len(self.y),) and values.dtype.kind in "fiub" and not values.any():
            return np.zeros(len(values))
        return check_weights(given, count_rows(self.X))

    def actual(self, costs: CostMatrix) -> Ints:
        """Return each row's position among the costs' classes."""
        labels, codes = encode_labels(self.y)
        return find_classes(labels, costs.classes)[codes]

    def current(self, costs: CostMatrix) -> Ints | None:
        """Return the position of each row's baseline among the costs' decisions."""
        if self.baseline is None:
            return None
        labels, codes = encode_labels(self.baseline, "The baseline")
        try:
            return find_decisions(labels, costs.decisions)[codes]
        except InputError as error:
            raise InputError("The baseline cannot be priced. ", error.notice) from None


def take_costs(row_costs: RowCostsLike, rows: Ints) -> RowCostsLike:
    """Return the costs of some rows, if the rows have their own."""
    if row_costs is None:
        return None
    return (row_costs if isinstance(row_costs, RowCosts) else np.asarray(row_costs))[rows]
