"""Checks of the arrays that users pass from Python: labels, weights and tables."""

from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Array, ColumnLike, Floats, Ints, Label, TableLike

EXACT_BELOW = np.float64(2**53)
PLAIN_NUMBERS = frozenset({int, float, np.int64, np.float64})


class Encoded(dict[str, Floats]):
    """Rows that are checked already: the `block` of numbers that trees see, and amounts by name."""

    __slots__ = ("block",)

    def __init__(self, block: Floats, amounts: dict[str, Floats]) -> None:
        self.update(amounts)
        self.block = block


def as_frame(table: TableLike) -> nw.DataFrame[Any] | None:
    """Wrap a pandas, polars or Arrow frame, or return None for anything else."""
    if isinstance(table, np.ndarray | list | tuple | dict):
        return None
    try:
        frame = nw.from_native(table, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"The table repeats a column's name. Rename one. {error}") from None
    return frame if isinstance(frame, nw.DataFrame) else None


def exact_array(values: Any) -> Array:
    """Return an array, of Python's own numbers if NumPy's floats could round a list's integers."""
    array = np.asarray(values)
    if isinstance(values, list | tuple) and array.dtype.kind == "f" and may_be_rounded(array):
        cells = np.array(values, dtype=object)
        if any(isinstance(cell, Integral) for cell in cells[np.abs(array) >= EXACT_BELOW]):
            return cells
    return array


def may_be_rounded(values: Array) -> bool:
    """Tell whether any number is so large that a float cannot hold all the integers near it."""
    return bool(((values >= EXACT_BELOW) | (values <= -EXACT_BELOW)).any())


def as_vector(values: ColumnLike, name: str) -> Array:
    """Return one column as a 1-D array, without turning a mix of types into text."""
    if str(getattr(values, "dtype", None)) in ("Int128", "UInt128"):
        values = list(values)
    if isinstance(values, list | tuple) and len({type(value) for value in values}) > 1:
        array = np.array(values, dtype=object)
    else:
        array = exact_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must be one column, but its shape is {array.shape}.")
    return array


def is_missing(value: object) -> bool:
    """Tell whether one Python value is None, NaN, NaT or pandas' NA."""
    same = value == value
    return value is None or not isinstance(same, bool | np.bool_) or not same


def factorize(array: Array) -> tuple[list[Any], Ints]:
    """Return the distinct values, in no set order, and each row's index among them."""
    if array.dtype.kind in "iubf" and len(array) and array.min() >= 0 and array.max() < 4096:
        whole = array.astype(np.intp, copy=False)
        if array.dtype.kind != "f" or (whole == array).all():
            present = np.bincount(whole) > 0
            codes = (np.cumsum(present) - 1).astype(np.int32).take(whole)
            return np.flatnonzero(present).astype(array.dtype).tolist(), codes
    if array.dtype.kind != "O":
        distinct, inverse = np.unique(array, return_inverse=True)
        return distinct.tolist(), inverse.astype(np.int32)
    items = array.tolist()
    index = {value: code for code, value in enumerate(dict.fromkeys(items))}
    codes = np.fromiter(map(index.__getitem__, items), np.int32, len(items))
    return [value.item() if isinstance(value, np.generic) else value for value in index], codes


def sort_labels(labels: list[Label]) -> list[Label]:
    """Sort labels as NumPy does, with numbers before text when they are mixed."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def label_array(labels: Any) -> Array:
    """Hold labels in an array in which each keeps its own type."""
    items = list(labels)
    if len({type(item) for item in items}) == 1 and not isinstance(items[0], str):
        return exact_array(items)
    return np.array(items, dtype=object)


def encode_labels(values: ColumnLike, name: str = "y") -> tuple[list[Label], Ints]:
    """Return the sorted distinct labels and each row's index among them; refuse missing ones."""
    distinct, codes = factorize(as_vector(values, name))
    absent = [code for code, label in enumerate(distinct) if is_missing(label)]
    if absent:
        rows = np.flatnonzero(np.isin(codes, absent))
        raise InputError(
            f"{name} is missing (None or NaN) in {len(rows):,} of {len(codes):,} rows, first at "
            f"position {rows[0]}. Drop those rows, or give them a label."
        )
    try:
        labels = sort_labels(distinct)
    except TypeError:
        raise InputError(f"{name} must hold text or numbers, not {listing(distinct)}.") from None
    rank = {label: position for position, label in enumerate(labels)}
    return labels, np.array([rank[label] for label in distinct], dtype=np.int32)[codes]


def check_weights(sample_weight: ColumnLike | None, n_rows: int) -> Floats:
    """Return one finite, non-negative weight a row; ones if none are given."""
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold numbers.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(
            f"sample_weight has shape {weights.shape}, but there are {n_rows:,} rows. "
            "Give one weight a row."
        )
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise InputError(
            f"sample_weight is {weights[bad[0]]} at position {bad[0]}. "
            "Weights must be finite and not negative."
        )
    if n_rows and not weights.any():
        raise InputError(
            "sample_weight is zero in every row. At least one weight must be positive."
        )
    return weights


def all_whole(values: Array) -> bool:
    """Tell whether every value is a whole number."""
    return bool((values == np.floor(values)).all())


def count_rows(table: TableLike) -> int:
    """Return the number of rows of any table in memory."""
    if hasattr(type(table), "npartitions"):
        raise InputError(
            "This needs its rows in memory, but they are a Dask collection. On one, you can fit a "
            "CostTreeClassifier, predict and evaluate. For anything else, compute a sample."
        )
    return int(table.shape[0]) if hasattr(table, "shape") else len(table)


def take_rows(table: TableLike, rows: Ints) -> TableLike:
    """Return some rows of any table or column, in its own type."""
    if table is None:
        return None
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    if hasattr(table, "tocsr"):
        return table.tocsr()[rows]
    if isinstance(table, list | tuple):
        return [table[row] for row in rows]
    wrapped = nw.from_native(table, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame | nw.Series):
        return wrapped[rows].to_native()
    return np.asarray(table)[rows]


def as_floats(series: nw.Series[Any]) -> Floats:
    """Return the nearest floats to a series of numbers or booleans, with NaN for missing ones."""
    native = series.to_native()
    if series.dtype == nw.Decimal:
        # Arrow's cast can miss the nearest float.
        values: Any = [np.nan if is_missing(value) else value for value in series.to_list()]
    elif hasattr(native, "iloc"):
        values = native.to_numpy(dtype=np.float64, na_value=np.nan)
    elif series.implementation.is_pyarrow():
        values = native.cast("float64", safe=False).to_numpy()
    else:
        values = series.cast(nw.Float64).to_numpy()
    return np.asarray(values, dtype=np.float64)


def numeric_column(frame: nw.DataFrame[Any], name: str) -> Floats:
    """Return a frame's column as floats, with NaN where it is missing."""
    series = frame.get_column(name)
    if series.dtype.is_numeric() or series.dtype == nw.Boolean:
        return as_floats(series)
    values = series.to_list()
    for row, value in enumerate(values):
        if not is_missing(value) and not isinstance(value, Real | Decimal | np.bool_):
            raise InputError(
                f"Column {quote(name)} must hold numbers, but position {row} is {quote(value)}. "
                "Convert the column to numbers."
            )
    return np.array([np.nan if is_missing(value) else value for value in values], dtype=np.float64)
