"""What ARFF, KEEL and C5.0 share: columns whose types are declared before the rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from costhull._errors import InputError, listing, quote
from costhull.data.cells import (
    MAX_CATEGORIES,
    Cells,
    Span,
    check_columns,
    check_names,
    first_true,
    text_frame,
)
from costhull.data.typing import DatePattern, as_integers, java_moments


@dataclass(frozen=True)
class Attribute:
    """A column: a "number", a "category" (any text if it has no `values`), or a "date".

    A date has a `pattern`.
    """

    name: str
    kind: str
    values: Sequence[str] | None = None
    pattern: DatePattern | None = None
    ordered: bool = False


def check_attributes(attributes: Sequence[Attribute]) -> None:
    """Refuse declarations that are absent, too many or repeated."""
    check_columns(len(attributes))
    if not attributes or not all(attribute.name for attribute in attributes):
        raise InputError("it declares no attributes, or one without a name. Declare each column.")
    check_names(attribute.name for attribute in attributes)
    _refuse_repeats([attribute.name for attribute in attributes], "it declares the attribute")
    for attribute in attributes:
        if len(attribute.values or ()) > MAX_CATEGORIES:
            raise InputError(
                f"{quote(attribute.name)} declares over {MAX_CATEGORIES:,} values, which is the "
                "limit. Declare it as text."
            )
        _refuse_repeats(attribute.values or (), f"{quote(attribute.name)} declares the value")


def _refuse_repeats(items: Sequence[str], subject: str) -> None:
    for item, count in Counter(items).most_common(1):
        if count > 1:
            raise InputError(f"{subject} {quote(item)} twice. Keep one.")


def wrong_width(line: int, count: int, width: int) -> InputError:
    """Return the error for a row that does not fit the declarations."""
    return InputError(
        f"line {line} has {count:,} {'value' if count == 1 else 'values'}, but {width:,} "
        "attributes are declared. Give each a value, with ? for a missing one."
    )


def trimmed_cells(rows: list[list[str]], lines: list[int], names: list[str]) -> Cells:
    """Make cells of rows that were split at commas."""
    for line, row in zip(lines, rows, strict=True):
        if len(row) != len(names):
            raise wrong_width(line, len(row), len(names))
    frame = pl.DataFrame([column.str.strip_chars() for column in text_frame(rows, names)])
    return Cells(frame, np.array(lines, np.int64))


def as_declared(
    text: pl.Series, attribute: Attribute, cells: Cells, years: Span | None = None
) -> pl.Series:
    """Give a column its declared type. Missing cells are null already.

    `years` are those that a column of dates is said to span.
    """
    if attribute.kind == "number":
        values, expected = exact_numbers(text), "a number"
        bad = values.is_null()
        bad = bad & (text.str.to_lowercase() != "nan") if values.dtype.is_integer() else bad
    elif (pattern := attribute.pattern) is not None:
        values, expected = java_moments(text, pattern, years), f"a date like {quote(pattern.spelt)}"
        bad = values.is_null()
    elif attribute.values is None:
        return text
    else:
        values, expected = text, f"one of its declared values ({listing(attribute.values)})"
        bad = ~text.is_in(pl.Series(attribute.values, dtype=pl.String).implode())
    if (bad := bad & text.is_not_null()).any():
        row = first_true(bad)
        raise InputError(
            f"column {quote(attribute.name)} has {quote(text[row])} in {cells.where(row)}, which "
            f"is not {expected}. Correct the cell or the declaration."
        )
    return values.cast(pl.Enum(attribute.values or ())) if attribute.ordered else values


def exact_numbers(text: pl.Series) -> pl.Series:
    """Return floats, or integers if floats would lose digits of them; null for all else."""
    values = text.cast(pl.Float64, strict=False)
    if (values.abs() >= 2**53).any():
        whole = as_integers(text.str.replace(r"\.0*$", ""), values.fill_nan(None).count())
        return values if whole is None else whole
    return values


def declared_values(attributes: Sequence[Attribute]) -> dict[str, Sequence[str]]:
    """Return the values of each attribute that lists them."""
    return {item.name: item.values for item in attributes if item.values is not None}
