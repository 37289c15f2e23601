"""Reading the columns that a matrix's formulas name."""

from collections.abc import Mapping

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._inputs import as_frame, numeric_column
from costhull._types import Floats, TableLike


def read_amounts(table: TableLike, used_by: Mapping[str, str]) -> Floats:
    """Return the columns that key `used_by`, whose values say which cell uses each."""
    frame = None if isinstance(table, Mapping) else as_frame(table)
    names = [*table] if isinstance(table, Mapping) else [] if frame is None else frame.columns
    columns = []
    for name, cell in used_by.items():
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
