"""Each row's costs: from the columns that a matrix's formulas name, or as they are given."""

from collections.abc import Mapping

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._inputs import as_frame, numeric_column
from costhull._types import Floats, Ints, TableLike
from costhull.costs._labels import name_cell
from costhull.costs._matrix import CostMatrix
from costhull.costs._row_costs import RowCosts, RowCostsLike, check_form


def read_amounts(costs: CostMatrix, table: TableLike) -> Floats:
    """Return the costs' `columns` of a table, as an array (rows, columns)."""
    frame = None if isinstance(table, Mapping) else as_frame(table)
    names = [*table] if isinstance(table, Mapping) else [] if frame is None else frame.columns
    columns = []
    for name, slope in costs.slopes.items():
        row, column = np.unravel_index(np.abs(slope).argmax(), slope.shape)
        labels = costs.classes[row], costs.decisions[column]
        cell = f"{name_cell(*labels)} is {quote(costs[labels])}"
        if not names:
            raise InputError(
                f"{cell}, which is not a number, so it needs a column {quote(name)}. Pass X as a "
                "DataFrame with that column, or write a number. After a step that drops the "
                "column, wrap the whole pipeline in MinimumCostClassifier."
            )
        if name not in names:
            raise InputError(
                f"{cell}, but {quote(name)} is neither a number nor a column of the table "
                f"({listing(names)}). Correct the cost, or add the column."
            )
        values = np.asarray(table[name], float) if frame is None else numeric_column(frame, name)
        bad = np.flatnonzero(~np.isfinite(values))
        if len(bad):
            raise InputError(
                f"{cell}, but {quote(name)} is missing or infinite in {len(bad):,} of "
                f"{len(values):,} rows, first in data row {bad[0] + 1}. Fill it in, or drop "
                "those rows."
            )
        columns.append(values)
    return np.column_stack(columns)


def costs_at(costs: CostMatrix, amounts: Floats) -> Floats:
    """Return the costs (rows, classes, decisions) for an array (rows, columns) of amounts."""
    cells = np.repeat(costs.values[None], len(amounts), axis=0)
    for amount, slope in zip(amounts.T, costs.slopes.values(), strict=True):
        cells += amount[:, None, None] * slope
    return cells


def costs_for_rows(
    costs: CostMatrix, X: TableLike = None, row_costs: RowCostsLike = None
) -> Floats:
    """Return the costs of X's rows: (classes, decisions), or with a first axis if they differ.

    `row_costs` replaces them. An array (rows, classes, decisions) is in the order of `costs`.
    """
    if row_costs is None:
        return costs_at(costs, read_amounts(costs, X)) if costs.slopes else costs.values
    if isinstance(row_costs, RowCosts):
        return row_costs._in_order(costs.classes, costs.decisions)  # noqa: SLF001
    check_form(row_costs)
    cells = np.asarray(row_costs, dtype=np.float64)
    if cells.shape[1:] != costs.values.shape:
        raise InputError(
            f"row_costs has shape {cells.shape}. It must be (rows, {len(costs.classes)}, "
            f"{len(costs.decisions)}): classes {listing(costs.classes)} by decisions "
            f"{listing(costs.decisions)}. Or give the cells by label, with RowCosts."
        )
    if not np.isfinite(cells).all():
        position = np.argwhere(~np.isfinite(cells))[0, 0]
        raise InputError(f"row_costs is missing or infinite at position {position}. Fill it in.")
    return cells


def typical_costs(cells: Floats, codes: Ints, weights: Floats) -> Floats:
    """Return the costs of each class's average row."""
    if cells.ndim == 2:
        return cells
    typical = np.average(cells, axis=0, weights=weights)
    for at in np.unique(codes[weights > 0]):
        typical[at] = np.average(cells[codes == at, at], axis=0, weights=weights[codes == at])
    return np.asarray(typical)


def regrets_of(cells: Floats) -> Floats:
    """Return costs less that of the cheapest decision for the same class."""
    return np.asarray(cells - cells.min(axis=-1, keepdims=True))


def options_of(cells: Floats, actual: Ints) -> Floats:
    """Return what each decision costs (rows, decisions), given each row's actual class."""
    return np.asarray(cells[actual] if cells.ndim == 2 else cells[np.arange(len(actual)), actual])
