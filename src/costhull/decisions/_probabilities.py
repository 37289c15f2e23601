"""Reading and checking another model's probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from costhull._errors import InputError, Keyword, listing, quote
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


# Each class's column of probabilities. Of two classes, one may have None.
Columns = Sequence[str | None]


def probability_columns(
    names: Sequence[Label], classes: Sequence[Label], known: Columns | None = None
) -> list[Label | None]:
    """Return each class's column among `names`. Of two classes, one may have None.

    Columns that are `known` come first, and only usual names stand in for others that are usual.
    """
    if known is not None:
        wanted = [name for name in known if name is not None]
        if not (absent := [name for name in wanted if name not in names]):
            return list(known)
        if not has_columns_for(dict.fromkeys(wanted), classes):
            raise InputError(
                f"The scores are read from the column {listing(absent)}, but the columns are "
                f"{listing(names)}. Correct the name, or add it."
            )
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


def score_columns(table: TableLike, classes: Sequence[Label], named: Any) -> Columns | None:
    """Return the columns that `{class: column}` names, or else a table's own, if they are text."""
    if named is None:
        frame = as_frame(table)
        names = [*table] if isinstance(table, Mapping) else [] if frame is None else frame.columns
        is_text = names and all(isinstance(name, str) for name in names)
        return tuple(probability_columns(names, classes)) if is_text else None
    columns = list(named.values()) if isinstance(named, Mapping) else [None]
    if not all(isinstance(x, str) and x for x in columns) or len(set(columns)) < len(columns):
        raise InputError(Keyword("scores"), " must give each class its own column's name.")
    found = match_labels(list(named), classes)
    if unknown := [label for label, at in zip(named, found, strict=True) if at is None]:
        raise InputError(
            Keyword("scores"), f" names {listing(unknown)}, but the classes are {listing(classes)}."
        )
    if len(set(found)) < (len(classes) if len(classes) > 2 else 1):
        raise InputError(
            Keyword("scores"),
            f" must give a column for each class: {listing(classes)}. Of two, one is enough.",
        )
    return tuple(dict(zip(found, columns, strict=True)).get(at) for at in range(len(classes)))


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


def read_probabilities(
    table: TableLike, classes: Sequence[Label], known: Columns | None = None
) -> Floats:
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
        for name in probability_columns(names, classes, known)
    ]
    given = [column for column in columns if column is not None]
    if any(column.ndim != 1 or len(column) != len(given[0]) for column in given):
        raise InputError("Each class's probabilities must be one column, all of the same length.")
    if len(given) == 1:
        named = [x for x, c in zip(classes, columns, strict=True) if c is not None]
        _check_range(given[0][:, None], named, rounding_slack(len(classes)))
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
    slack = rounding_slack(len(classes))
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
    return bool(_in_range(values, rounding_slack(2)).all())


def rounding_slack(n_classes: int) -> float:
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
