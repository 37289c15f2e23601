"""Emptying the cells of any table that hold what meant missing in a model's training table."""

from collections.abc import Collection, Mapping
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from costhull._inputs import Encoded, as_floats, as_frame, may_be_rounded
from costhull._types import Bools, TableLike
from costhull.costs import spelling
from costhull.data.typing import Marks


def without_marks(X: TableLike, marks: Marks, columns: Collection[str] | None) -> TableLike:
    """Return X with gaps in place of `marks`: in these `columns` of a frame, or else in all."""
    if isinstance(X, Encoded):
        return X
    if (frame := as_frame(X)) is None:
        if isinstance(X, Mapping) and not hasattr(X, "tocsr"):
            return {name: _in_array(cells, marks) for name, cells in X.items()}
        return _in_array(X, marks)
    for name in frame.columns:
        if columns is None or spelling(name) in columns:
            series = frame.get_column(name)
            if (found := _in_series(series, marks)).any():
                frame = frame.with_columns(_emptied(series, found))
    return frame.to_native()


def _in_series(series: nw.Series[Any], marks: Marks) -> Bools:
    dtype = series.dtype
    if dtype.is_numeric():
        own = np.array(marks.numbers, np.float32 if dtype == nw.Float32 else np.float64)
        found = np.isin(values := as_floats(series), own)
        if not (dtype.is_integer() and may_be_rounded(values[found])):
            return found
    elif dtype != nw.Object:
        dated = bool(marks.moments) and dtype in (nw.Date, nw.Datetime)
        worded = dtype in (nw.String, nw.Categorical, nw.Enum)
        if not (dated or worded) or not any(x in marks for x in series.unique().to_list()):
            return np.zeros(len(series), bool)
    return np.array([cell in marks for cell in series.to_list()], bool)


def _emptied(series: nw.Series[Any], found: Bools) -> Any:
    native = series.to_native()
    if series.implementation.is_pandas_like():
        native = native.mask(found)
    elif series.dtype == nw.Object:
        cells = [None if gap else cell for cell, gap in zip(native, found, strict=True)]
        native = pl.Series(cells, dtype=pl.Object)
    else:
        rows = pl.Series(np.arange(len(found))).set(pl.Series(found), None)
        is_arrow = series.implementation.is_pyarrow()
        native = native.take(rows.to_arrow()) if is_arrow else native.gather(rows)
    return nw.from_native(native, series_only=True).alias(series.name)


def _in_array(given: Any, marks: Marks) -> Any:
    cells = given.toarray() if hasattr(given, "toarray") else given
    cells = cells if isinstance(cells, np.ndarray) else np.array(cells, object)
    if cells.dtype.kind == "f":
        found = np.isin(cells, np.array(marks.numbers, cells.dtype))
    else:
        cells = cells.astype(object)
        found = np.vectorize(marks.__contains__, [bool])(cells)
    return np.where(found, np.nan, cells) if found.any() else given
