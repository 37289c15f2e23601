"""Reading and checking another model's probabilities."""

from collections.abc import Mapping, Sequence

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._inputs import as_frame, numeric_column
from costhull._types import Array, Floats, Label, TableLike
from costhull.costs import match_labels

# How costhull, H2O, tidymodels and others name a class's column. The first that fits is used.
_SPELLINGS = (
    ("p_", ""),
    ("prob_", ""),
    ("proba_", ""),
    ("probability_", ""),
    (".pred_", ""),
    ("p(", ")"),
    ("p", ""),
    ("", ""),
)


def probability_columns(names: Sequence[Label], classes: Sequence[Label]) -> list[Label | None]:
    """Return each class's column among `names`. Of two classes, one may have None."""
    partial = []
    for prefix, suffix in _SPELLINGS:
        inner = {
            name[len(prefix) : len(name) - len(suffix)] if prefix else name: name
            for name in names
            if not prefix
            or (isinstance(name, str) and name.lower().startswith(prefix) and name.endswith(suffix))
        }
        columns = [*inner.values()]
        found = [None if at is None else columns[at] for at in match_labels(classes, [*inner])]
        if None not in found:
            return found
        if len(classes) == 2 and found != [None, None]:
            partial.append(found)
    if partial:
        return partial[0]
    raise InputError(
        f"The probabilities need a column for each of the classes {listing(classes)}, named like "
        f"{quote(f'p_{classes[-1]}')} or {quote(str(classes[-1]))}, but the columns are "
        f"{listing(names)}. Rename them. Of two classes, one column is enough."
    )


def named_class(column: TableLike, classes: Sequence[Label]) -> int | None:
    """Return which of two classes a lone column is named for, as by `p_bad`, if it is."""
    frame = as_frame(column)
    names = [getattr(column, "name", None)] if frame is None else frame.columns
    if len(classes) != 2 or len(names) != 1 or not isinstance(names[0], str):
        return None
    try:
        return probability_columns(names, classes).index(names[0])
    except InputError:
        return None


def has_columns_for(table: TableLike, classes: Sequence[Label]) -> bool:
    """Tell whether a table of probabilities has a place for each of `classes`."""
    frame = as_frame(table)
    if frame is None and not isinstance(table, Mapping):
        return np.shape(table)[1:] == (len(classes),)
    try:
        probability_columns([*table] if frame is None else frame.columns, classes)
    except InputError:
        return False
    return True


def check_column_order(table: TableLike, classes: Sequence[Label]) -> None:
    """Refuse unnamed columns for classes such as "2" and "10", which sort otherwise as numbers."""
    if as_frame(table) is not None or isinstance(table, Mapping):
        return
    try:
        numbers = [float(label) for label in classes]
    except ValueError:
        return
    if numbers != sorted(numbers):
        raise InputError(
            f"The costs' classes {listing(classes)} are in another order as text than as numbers. "
            "Say which the probabilities' columns follow, with classes=model.classes_."
        )


def read_probabilities(table: TableLike, classes: Sequence[Label]) -> Floats:
    """Return probabilities (rows, classes) from an array in that order, or from named columns."""
    frame = as_frame(table)
    if frame is None and not isinstance(table, Mapping):
        return check_probabilities(_numbers(table), classes)
    names = [*table] if frame is None else frame.columns
    if names == list(range(len(classes))) and None in match_labels(classes, names):
        return check_probabilities(_numbers(table), classes)
    columns = [
        None
        if name is None
        else _numbers(table[name])
        if frame is None
        else numeric_column(frame, name)
        for name in probability_columns(names, classes)
    ]
    given = [column for column in columns if column is not None]
    if any(column.ndim != 1 or len(column) != len(given[0]) for column in given):
        raise InputError("Each class's probabilities must be one column, all of the same length.")
    if len(given) == 1:
        named = [x for x, c in zip(classes, columns, strict=True) if c is not None]
        _check_range(given[0][:, None], named, _slack(len(classes)))
    filled = [1 - given[0] if column is None else column for column in columns]
    return check_probabilities(np.column_stack(filled), classes)


def check_probabilities(proba: Floats, classes: Sequence[Label]) -> Floats:
    """Return `proba` with rows that sum to 1, allowing for values that were rounded."""
    if proba.ndim != 2 or proba.shape[1] != len(classes):
        raise InputError(
            f"The probabilities have shape {proba.shape}, but need a column for each of the "
            f"classes {listing(classes)}. With two classes, name the one that they are of: "
            f"{{{quote(classes[-1])}: p}}."
        )
    slack = _slack(len(classes))
    _check_range(proba, classes, slack)
    total = proba.sum(axis=1, keepdims=True)
    off = np.flatnonzero(abs(total - 1) > slack)
    if len(off):
        raise InputError(
            f"The probabilities of {listing(classes)} sum to {total[off[0], 0]:.4g} in data row "
            f"{off[0] + 1}, and not to 1. Give every class its column, and probabilities rather "
            "than scores."
        )
    proba = np.maximum(proba, 0.0)
    return np.asarray(proba / proba.sum(axis=1, keepdims=True))


def are_probabilities(values: Floats) -> bool:
    """Tell the probabilities of one of two classes, perhaps rounded, from other scores."""
    return bool(_in_range(values, _slack(2)).all())


def _slack(n_classes: int) -> float:
    """Return how far rounding to two decimals can move a row's sum, or any part of it."""
    return min(0.005 * n_classes, 0.05) + 1e-9


def _in_range(proba: Floats, slack: float) -> Array:
    return (proba >= -slack) & (proba <= 1 + slack)


def _check_range(proba: Floats, classes: Sequence[Label], slack: float) -> None:
    if not (valid := _in_range(proba, slack)).all():
        row, column = np.argwhere(~valid)[0]
        value = proba[row, column]
        raise InputError(
            f"The probability of {quote(classes[column])} is "
            f"{'missing' if np.isnan(value) else f'{value:g}'} in data row {row + 1}. "
            "Probabilities lie from 0 to 1: convert scores or percentages, and fill in gaps."
        )


def _numbers(values: TableLike) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("The probabilities must be a table of numbers.") from None
