"""Emptying the cells of any table that hold what meant missing in a model's training table.

A word among numbers or dates makes a library keep their column as text, so that is read here too.
"""

from collections.abc import Collection, Mapping
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from costhull._inputs import Encoded, as_floats, as_frame, is_missing, may_be_rounded
from costhull._types import Bools, TableLike
from costhull.costs import spelling
from costhull.data.cells import Notation
from costhull.data.typing import Marks, from_text, marks_of

_TEXTS = (nw.String, nw.Categorical, nw.Enum, nw.Object)
_VALUES = ("number", "boolean", "date", "datetime")


def without_marks(
    X: TableLike, notation: Notation, columns: Collection[str] | None, kinds: Mapping[str, str]
) -> TableLike:
    """Return X with gaps in place of the marks: in these `columns` of a frame, or else in all.

    Text becomes values in the columns whose `kinds` in training were not categories.
    """
    if isinstance(X, Encoded):
        return X
    marks = marks_of(notation)

    def read(cells: Any, name: str) -> Any:
        return _read_text(cells, name, kinds.get(name), notation)

    if (frame := as_frame(X)) is None:
        if isinstance(X, Mapping) and not hasattr(X, "tocsr"):
            return {k: read(_in_array(cells, marks), spelling(k)) for k, cells in X.items()}
        X = _in_array(X, marks)
        if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.shape[1:] == (len(kinds),):
            return np.array([*map(read, X.T.astype(object), kinds)], object).T
        return X
    for name in frame.columns:
        if columns is not None and spelling(name) not in columns:
            continue
        series = given = frame.get_column(name)
        if (found := _in_series(series, marks)).any():
            series = _emptied(series, found)
        if series.dtype in _TEXTS and kinds.get(spelling(name)) in _VALUES:
            cells = series.to_list()
            if (values := read(cells, spelling(name))) is not cells:
                series = _like(series, values)
        frame = frame if series is given else frame.with_columns(series)
    return frame.to_native()


def _read_text(cells: Any, name: str, kind: str | None, notation: Notation) -> Any:
    """Return a list with values in place of text; or the same cells, if there is none to read."""
    if kind not in _VALUES or (isinstance(cells, np.ndarray) and cells.dtype.kind not in "OU"):
        return cells
    text = pl.Series(name, [x if isinstance(x, str) else None for x in cells], pl.String)
    if not text.count():
        return cells
    pairs = zip(cells, from_text(text, kind, notation).to_list(), strict=True)
    return [value if isinstance(x, str) else None if is_missing(x) else x for x, value in pairs]


def _like(series: nw.Series[Any], values: list[Any]) -> Any:
    """Return values as a series of the same library, name and index."""
    native = series.to_native()
    if series.implementation.is_pandas_like():
        native = type(native)(values, index=native.index)
    elif series.dtype == nw.Object:
        native = pl.Series(values, dtype=pl.Object)
    else:
        return nw.new_series(series.name, values, backend=series.implementation)
    return nw.from_native(native, series_only=True).alias(series.name)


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
