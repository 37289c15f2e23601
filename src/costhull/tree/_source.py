"""One view of users' tables: NumPy, sparse, pandas, polars and Arrow."""

import datetime
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np
from sklearn.utils import check_array

from costhull._errors import InputError, quote
from costhull._inputs import (
    Encoded,
    as_floats,
    as_frame,
    exact_array,
    factorize,
    is_missing,
    may_be_rounded,
)
from costhull._types import Array, Floats, Ints, TableLike
from costhull.costs import spelling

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
    `levels` are those that an ordered categorical declares, from the lowest. `exact` is what
    `coded` returns for integers that `values` may have rounded.
    """

    kind: str
    values: Array
    labels: list[Any] | None = None
    levels: tuple[Any, ...] = ()
    exact: tuple[list[Any], Ints] | None = None

    def coded(self) -> tuple[list[Any], Ints]:
        """Return the distinct values, and each row's index among them or -1."""
        if self.labels is not None:
            return self.labels, self.values
        if self.exact is not None:
            return self.exact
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
    keys : a frame's column names as text, or None for an array.
    names : the same, unless they are only 0, 1, ..., as pandas numbers an array's columns.
    matrix : the table itself if it is an array of floats, which kernels read in place.
    sparse : the table itself if it is sparse.
    encoded : the numbers that trees see, if the table is `Encoded`. It then has no columns to read.
    """

    def __init__(self, X: TableLike) -> None:
        self.keys: list[str] | None = None
        self.names: list[str] | None = None
        self.matrix: Array | None = None
        self.sparse: Any = None
        self.encoded = X.block if isinstance(X, Encoded) else None
        if self.encoded is not None:
            self.n_rows, self.n_columns = self.encoded.shape
            return
        self._cells: Array | None = None
        self._integers: Array | None = None
        self._coded: dict[int, Column] = {}
        self._frame = as_frame(X)
        if self._frame is not None:
            self.n_rows, self.n_columns = self._frame.shape
            self._given = self._frame.columns
            self.keys = _as_keys(self._given)
            if not all(map(operator.eq, self._given, range(self.n_columns))):
                self.names = self.keys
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
            self._integers = None if array.dtype.kind == "f" else array
        else:
            self._cells = array

    def name(self, index: int) -> str:
        """Return a column's name, or x0, x1, ... if it has none."""
        return f"x{index}" if self.names is None else self.names[index]

    @property
    def numbered(self) -> bool:
        """Whether the table is a frame whose columns are named 0, 1, ..."""
        return self.keys is not None and self.names is None

    @cached_property
    def holds_floats(self) -> bool:
        """Whether the table is an array whose `matrix` has lost no digit."""
        exact = self.matrix is not None
        return exact and (self._integers is None or not may_be_rounded(self._integers))

    def column(self, index: int) -> Column:
        """Return one column. Those with labels are kept, as finding the labels is slow."""
        if index in self._coded:
            return self._coded[index]
        if self.matrix is not None:
            values = self.matrix[:, index]
            if self._integers is not None and may_be_rounded(values):
                return _from_cells(self._integers[:, index])
            return Column("number", values)
        if self.sparse is not None:
            self.sparse = self.sparse.tocsc()
            start, stop = self.sparse.indptr[index : index + 2]
            rows, values = self.sparse.indices[start:stop], self.sparse.data[start:stop]
            if values.dtype.kind in "iu" and may_be_rounded(values):
                return _from_cells(self.sparse[:, [index]].toarray()[:, 0])
            return Column("number", np.bincount(rows, values, self.n_rows).astype(np.float64))
        try:
            if self._frame is None:
                assert self._cells is not None
                column = _from_cells(self._cells[:, index])
            else:
                column = _from_series(self._frame.get_column(self._given[index]))
        except TypeError as error:
            raise CellTypeError(
                f"Column {quote(self.name(index))} cannot be used: each argument must be a "
                f"string, a number, a boolean or a date ({error}). Convert it, or drop it."
            ) from None
        if column.labels is not None or column.exact is not None:
            self._coded[index] = column
        return column


def _as_keys(names: list[Any]) -> list[str]:
    keys = [spelling(name) for name in names]
    if len(set(keys)) < len(keys):
        twice = next(key for key in keys if keys.count(key) > 1)
        raise InputError(f"Two of the table's columns are named {quote(twice)}. Rename one.")
    return keys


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
        array = exact_array(X)
        X = array if array.dtype.kind in "fiuc" else np.asarray(X, dtype=object)
    try:
        return check_array(
            X, ["csr", "csc"], dtype=None, ensure_all_finite=False, ensure_min_samples=0
        )
    except ValueError as error:
        raise InputError(str(error)) from None


def _from_series(series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        values = as_floats(series)
        if not dtype.is_float() and may_be_rounded(values):
            return _from_cells(np.array(series.to_list(), dtype=object))
        return Column("boolean" if dtype == nw.Boolean else "number", values)
    if dtype == nw.Datetime or dtype == nw.Date:
        return Column("datetime", as_floats(series.dt.timestamp("us")) / 1e6)
    levels = _levels(series)
    return replace(_from_objects(series, levels), levels=levels)


def _levels(series: nw.Series[Any]) -> tuple[Any, ...]:
    """Return the levels of an ordered categorical of pandas or Arrow, or of a polars Enum."""
    dtype, native = series.dtype, series.to_native()
    if isinstance(dtype, nw.Enum):
        return tuple(_plain(dtype.categories))
    if dtype != nw.Categorical:
        return ()
    if hasattr(native.dtype if hasattr(native, "iloc") else None, "pyarrow_dtype"):
        native = native.array.__arrow_array__()
    if not (hasattr(native, "chunks") and native.type.ordered):
        return ()
    each = [tuple(_plain(chunk.dictionary.drop_null().to_pylist())) for chunk in native.chunks]
    return shared_levels(str(series.name), each)


def shared_levels(name: str, each: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    """Return the order that a column's parts declare: the longest, in which the others must lie."""
    longest = max(each, key=len, default=())
    for levels in set(each):
        remaining = iter(longest)
        if not all(level in remaining for level in levels):
            raise InputError(
                f"Column {quote(name)} is ordered, but its parts declare different levels or "
                "orders. Give them all the same."
            )
    return longest


def _from_objects(series: nw.Series[Any], levels: tuple[Any, ...]) -> Column:
    dtype, native = series.dtype, series.to_native()
    if hasattr(native, "iloc"):
        if native.dtype.kind == "c":
            raise TypeError("Complex data not supported")
        codes, labels = native.factorize()
        return _from_labels(labels.tolist(), codes, declared=dtype in (nw.Categorical, nw.Enum))
    # Only pandas and Arrow have levels that are not text.
    textual = dtype in (nw.String, nw.Enum) or (dtype == nw.Categorical and not levels)
    if not textual or len(series) < _FEW_ROWS:
        cells = np.fromiter(series.to_list(), object, len(series))
        return _from_cells(cells, declared=bool(levels))
    import polars as pl

    text = series.to_polars().cast(pl.String)
    distinct = text.unique().drop_nulls()
    coded = text.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1)
    return _from_labels(distinct.to_list(), coded.to_numpy(), declared=False)


def _from_cells(cells: Array, *, declared: bool = False) -> Column:
    if cells.dtype.kind == "b":
        return Column("boolean", cells.astype(np.float64))
    if cells.dtype.kind == "M":
        stamps = cells.astype("datetime64[us]")
        return Column("datetime", np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64) / 1e6))
    distinct, codes = factorize(cells)
    present = np.array([not is_missing(value) for value in distinct], dtype=bool)
    recode = np.where(present, np.cumsum(present) - 1, -1)
    labels = [value for value, keep in zip(distinct, present, strict=True) if keep]
    return _from_labels(labels, recode[codes], declared=declared)


def _from_labels(labels: list[Any], codes: Ints, *, declared: bool) -> Column:
    kinds = {_kind_of(label, declared) for label in labels}
    if kinds == {"category"}:
        return Column("category", codes, _plain(labels))
    if len(kinds) > 1:
        return Column("mixed", codes, labels)
    kind = kinds.pop() if kinds else "number"
    numbers: Floats = np.array([*map(seconds_of if kind == "datetime" else float, labels), np.nan])
    exact = None
    if kind == "number" and may_be_rounded(numbers):
        whole = [_is_integer(label) for label in labels]
        kept = [int(x) if keep else float(x) for x, keep in zip(labels, whole, strict=True)]
        exact = (kept, codes) if any(whole) else None
    return Column(kind, numbers[codes], exact=exact)


def _plain(labels: Iterable[Any]) -> list[Any]:
    return [label if isinstance(label, str | Real) else str(label) for label in labels]


def _is_integer(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_finite() and value == value.to_integral_value()
    return isinstance(value, Integral)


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


def seconds_of(value: datetime.date) -> float:
    """Return the seconds since 1970, taking a time without a zone for UTC."""
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime(value.year, value.month, value.day)
    return (value.replace(tzinfo=value.tzinfo or datetime.UTC) - _EPOCH).total_seconds()
