"""Costs that are given row by row."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from costhull._errors import InputError, listing, quote
from costhull._types import Floats, Label
from costhull.costs._labels import match_labels, name_cell

_FORM = "RowCosts({actual: {decision: a number, or one for each row}})"


class RowCosts:
    """Each row's own costs, by label, to pass as `row_costs=`.

    They serve where a formula cannot, and are split with the rows in cross-validation.
    `row_costs=` also takes a bare array (rows, classes, decisions), with the classes sorted, and
    the decisions as those classes and then any others.

    Parameters
    ----------
    costs : `{actual: {decision: cost}}`, where a cost is a column with a number for each row, or
        one number for all. A right decision that is left out costs 0.

    Examples
    --------
    >>> from costhull import total_cost
    >>> row_costs = RowCosts({"ok": {"fraud": 30}, "fraud": {"ok": [20, 500]}})
    >>> total_cost(["ok", "fraud"], ["fraud", "ok"], None, row_costs=row_costs)
    530.0
    """

    def __init__(self, costs: Mapping[Label, Mapping[Label, ArrayLike]]) -> None:
        rows = costs.values() if isinstance(costs, Mapping) else [None]
        if not all(isinstance(row, Mapping) for row in rows):
            raise InputError(f"RowCosts takes a dict of dicts: {_FORM}.")
        self._cells = {
            actual: {decision: _column(actual, decision, x) for decision, x in row.items()}
            for actual, row in costs.items()
        }
        lengths = {len(x) for row in self._cells.values() for x in row.values() if x.ndim}
        if not lengths:
            raise InputError("No cell of these RowCosts differs by row. Pass them as costs=.")
        if len(lengths) > 1:
            raise InputError(
                f"The cells of these RowCosts have {listing(sorted(lengths))} rows. Give each one "
                "number, or one for every row."
            )
        self._n_rows = lengths.pop()

    @property
    def shape(self) -> tuple[int]:
        """The number of rows, as scikit-learn asks for it."""
        return (self._n_rows,)

    def __len__(self) -> int:
        return self._n_rows

    def __getitem__(self, rows: Any) -> Self:
        """Return the costs of some rows: a slice, positions or a mask."""
        taken = np.atleast_1d(np.arange(self._n_rows)[rows])
        return type(self)(
            {
                actual: {decision: x[taken] if x.ndim else x for decision, x in row.items()}
                for actual, row in self._cells.items()
            }
        )

    def __repr__(self) -> str:
        return f"<RowCosts of {self._n_rows:,} rows, for the classes {listing(self._cells)}>"

    def _in_order(self, classes: Sequence[Label], decisions: Sequence[Label]) -> Floats:
        cells, named = np.zeros((self._n_rows, len(classes), len(decisions))), list(self._cells)
        for a, at in enumerate(match_labels(classes, named)):
            actual = classes[a]
            if at is None:
                raise InputError(
                    f"row_costs has nothing for the class {quote(actual)}; its classes are "
                    f"{listing(named)}. Add it, or correct the spelling."
                )
            row = self._cells[named[at]]
            given, columns = list(row), list(row.values())
            # A fold may lack a class, and so its decision.
            if None in (known := match_labels(given, [*dict.fromkeys([*decisions, *named])])):
                raise InputError(
                    f"row_costs names the decision {quote(given[known.index(None)])}, but the "
                    f"decisions are {listing(decisions)}. Correct the spelling, or add it "
                    "to costs=."
                )
            for d, found in enumerate(match_labels(decisions, given)):
                if found is not None:
                    cells[:, a, d] = columns[found]
                elif decisions[d] != actual:
                    raise InputError(
                        f"{name_cell(actual, decisions[d])} is missing from row_costs. Only "
                        "a right decision may be left out, and costs 0."
                    )
        return cells


RowCostsLike: TypeAlias = ArrayLike | RowCosts | None


def _column(actual: Label, decision: Label, values: ArrayLike) -> Floats:
    try:
        column = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        column = None
    if column is None or column.ndim > 1:
        raise InputError(f"{name_cell(actual, decision)} must be a number or a column of numbers.")
    if not np.isfinite(column).all():
        where = f" at position {np.argmin(np.isfinite(column))}" if column.ndim else ""
        raise InputError(
            f"{name_cell(actual, decision)} is missing or infinite{where}. Fill it in."
        )
    return column


def check_form(row_costs: RowCostsLike) -> None:
    """Refuse a plain dict, which cross-validation could not split."""
    if isinstance(row_costs, Mapping):
        raise InputError(f"row_costs is a dict. Wrap it: costhull.{_FORM}.")
