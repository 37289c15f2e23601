"""What ARFF, KEEL and C5.0 share: columns whose types are declared before the rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from costhull._errors import InputError, listing, quote
from costhull.files._cells import Cells, check_names, first_true, text_frame
from costhull.files._limits import MAX_CATEGORIES, check_columns

_EPOCH = {"%Y": "1970", "%m": "01", "%d": "01", "%H": "00", "%M": "00"}
# Parts of a pattern that do the work of one of those above.
_STAND_INS = {"%y": ["%Y"], "%b": ["%m"], "%B": ["%m"], "%j": ["%m", "%d"], "%I": ["%H"]}


@dataclass(frozen=True)
class Attribute:
    """A column: a "number", a "category" (any text if it has no `values`), or a "date".

    A date has a strftime `pattern`, and `spelt` shows that pattern as its file would.
    """

    name: str
    kind: str
    values: Sequence[str] | None = None
    pattern: str = ""
    spelt: str = ""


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


def convert(text: pl.Series, attribute: Attribute, cells: Cells) -> pl.Series:
    """Give a column its declared type. Missing cells are null already."""
    if attribute.kind == "number":
        values, expected = text.cast(pl.Float64, strict=False), "a number"
        bad = values.is_null()
    elif attribute.kind == "date":
        values, expected = _dates(text, attribute), f"a date like {quote(attribute.spelt)}"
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
    return values


def _dates(text: pl.Series, attribute: Attribute) -> pl.Series:
    # polars needs every part of a date, and Java starts the absent ones from 1970.
    given = [part for part in (*_EPOCH, *_STAND_INS) if part in attribute.pattern]
    covered = {other for part in given for other in _STAND_INS.get(part, [part])}
    absent = [part for part in _EPOCH if part not in covered]
    filled = text + "".join(f"|{_EPOCH[part]}" for part in absent)
    pattern = attribute.pattern + "".join(f"|{part}" for part in absent)
    try:
        moments = filled.str.to_datetime(pattern, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"the date pattern {quote(attribute.spelt)} of {quote(attribute.name)} is not "
            "supported. Use one such as yyyy-MM-dd HH:mm:ss."
        ) from None
    moments = moments.dt.replace_time_zone(None)
    return moments if "%H" in covered or "%M" in covered else moments.cast(pl.Date)


def declared_values(attributes: Sequence[Attribute]) -> dict[str, Sequence[str]]:
    """Return the values of each attribute that lists them."""
    return {item.name: item.values for item in attributes if item.values is not None}
