"""One view of users' tables: NumPy, sparse, pandas, polars and Arrow."""

import datetime
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from sklearn.utils import check_array

from costhull._errors import InputError, quote
from costhull._inputs import as_frame, factorize, is_missing
from costhull._types import Array, Floats, Ints, TableLike

SECONDS_A_DAY = 86_400
# Below this, a Python dict finds the categories before polars has planned how to.
_FEW_ROWS = 4_000
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class CellTypeError(InputError, TypeError):
    """A cell that is no number, text, boolean or date."""


@dataclass(frozen=True, eq=False)
class Column:
    """A column as it came.

    `kind` is "number", "boolean", "datetime" (in seconds since 1970), "category", or "mixed" for
    text among other values. The last two have `labels`, which `values` index; -1 is missing.
    """

    kind: str
    values: Array
    labels: list[Any] | None = None

    def coded(self) -> tuple[list[Any], Ints]:
        """Return the distinct values, and each row's index among them or -1."""
        if self.labels is not None:
            return self.labels, self.values
        values = np.ascontiguousarray(self.values)
        present = ~np.isnan(values)
        codes = np.full(len(values), -1, dtype=np.int32)
        distinct, codes[present] = factorize(values[present])
        if self.kind == "boolean":
            return [bool(value) for value in distinct], codes
        return [int(value) if value % 1 == 0 else value for value in distinct], codes


class Source:
    """A table's columns, converted on demand.

    Attributes
    ----------
    names : the columns' names, or None if they have none that are text.
    matrix : the table itself if it is an array of floats, which kernels read in place.
    sparse : the table itself if it is sparse.
    """

    def __init__(self, X: TableLike) -> None:
        self.names: list[str] | None = None
        self.matrix: Array | None = None
        self.sparse: Any = None
        self._cells: Array | None = None
        self._coded: dict[int, Column] = {}
        self._frame = as_frame(X)
        if self._frame is not None:
            self.n_rows, self.n_columns = self._frame.shape
            self._keys = self._frame.columns
            if all(isinstance(name, str) for name in self._keys):
                self.names = [str(name) for name in self._keys]
            if self.n_columns == 0:
                raise InputError("The table has no columns to decide by.")
            return
        array = _check_array(X)
        self.n_rows, self.n_columns = array.shape
        if hasattr(array, "tocsc"):
            self.sparse = array
        elif array.dtype.kind in "fiu":
            plain = array.dtype in (np.float32, np.float64) and array.flags.aligned
            self.matrix = array if plain else array.astype(np.float64)
        else:
            self._cells = array

    def name(self, index: int) -> str:
        """Return a column's name, or x0, x1, ... if it has none."""
        return f"x{index}" if self.names is None else self.names[index]

    def column(self, index: int) -> Column:
        """Return one column. Those with labels are kept, as finding the labels is slow."""
        if index in self._coded:
            return self._coded[index]
        if self.matrix is not None:
            return Column("number", self.matrix[:, index])
        if self.sparse is not None:
            self.sparse = self.sparse.tocsc()
            start, stop = self.sparse.indptr[index : index + 2]
            rows, values = self.sparse.indices[start:stop], self.sparse.data[start:stop]
            return Column("number", np.bincount(rows, values, self.n_rows).astype(np.float64))
        try:
            if self._frame is None:
                assert self._cells is not None
                column = _from_cells(self._cells[:, index])
            else:
                column = _from_series(self._frame.get_column(self._keys[index]))
        except TypeError as error:
            raise CellTypeError(
                f"Column {quote(self.name(index))} cannot be used: each argument must be a "
                f"string, a number, a boolean or a date ({error}). Convert it, or drop it."
            ) from None
        if column.labels is not None:
            self._coded[index] = column
        return column


def _check_array(X: TableLike) -> Any:
    if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] and X.dtype.kind in "fiubOUMT":
        return X
    first = X[0] if isinstance(X, list | tuple) and len(X) else X
    if type(first) is dict or hasattr(X, "collect") or hasattr(X, "frame"):
        raise InputError(
            f"X is a {type(X).__name__}, not a table in memory. Pass polars.DataFrame(X) for "
            "dicts, X.collect() for a lazy frame, or the .features of what read_table gave."
        )
    if isinstance(X, list | tuple) and np.asarray(X, dtype=object).ndim == 2:
        X = np.asarray(X, dtype=None if np.asarray(X).dtype.kind in "fiuc" else object)
    try:
        return check_array(
            X, ["csr", "csc"], dtype=None, ensure_all_finite=False, ensure_min_samples=0
        )
    except ValueError as error:
        raise InputError(str(error)) from None


def _from_series(series: nw.Series[Any]) -> Column:
    dtype, native = series.dtype, series.to_native()
    if dtype.is_numeric() or dtype == nw.Boolean:
        if hasattr(native, "iloc"):
            values = native.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            values = series.cast(nw.Float64).to_numpy()
        return Column("boolean" if dtype == nw.Boolean else "number", values)
    if dtype == nw.Datetime or dtype == nw.Date:
        return Column("datetime", series.dt.timestamp("us").cast(nw.Float64).to_numpy() / 1e6)
    if hasattr(native, "iloc"):
        if native.dtype.kind == "c":
            raise TypeError("Complex data not supported")
        codes, labels = native.factorize()
        return _from_labels(labels.tolist(), codes, declared=dtype in (nw.Categorical, nw.Enum))
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        return _from_cells(np.fromiter(series.to_list(), object, len(series)))
    import polars as pl

    if len(series) < _FEW_ROWS:
        return _from_cells(np.array(series.to_list(), dtype=object))
    text = series.to_polars().cast(pl.String)
    distinct = text.unique().drop_nulls()
    coded = text.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1)
    return _from_labels(distinct.to_list(), coded.to_numpy(), declared=False)


def _from_cells(cells: Array) -> Column:
    if cells.dtype.kind == "b":
        return Column("boolean", cells.astype(np.float64))
    if cells.dtype.kind == "M":
        stamps = cells.astype("datetime64[us]")
        return Column("datetime", np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64) / 1e6))
    distinct, codes = factorize(cells)
    present = np.array([not is_missing(value) for value in distinct], dtype=bool)
    recode = np.where(present, np.cumsum(present) - 1, -1)
    labels = [value for value, keep in zip(distinct, present, strict=True) if keep]
    return _from_labels(labels, recode[codes], declared=False)


def _from_labels(labels: list[Any], codes: Ints, *, declared: bool) -> Column:
    kinds = {_kind_of(label, declared) for label in labels}
    if kinds == {"category"}:
        plain = [label if isinstance(label, str | Real) else str(label) for label in labels]
        return Column("category", codes, plain)
    if len(kinds) > 1:
        return Column("mixed", codes, labels)
    kind = kinds.pop() if kinds else "number"
    numbers: Floats = np.array([*map(_seconds if kind == "datetime" else float, labels), np.nan])
    return Column(kind, numbers[codes])


def _kind_of(value: object, declared: bool) -> str:
    if declared or isinstance(value, str):
        return "category"
    if isinstance(value, bool | np.bool_):
        return "boolean"
    if isinstance(value, Real | Decimal):
        return "number"
    if isinstance(value, datetime.date):
        return "datetime"
    raise TypeError(f"it holds {quote(value)}")


def _seconds(value: datetime.date) -> float:
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime(value.year, value.month, value.day)
    return (value.replace(tzinfo=value.tzinfo or datetime.UTC) - _EPOCH).total_seconds()
