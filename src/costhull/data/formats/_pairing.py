"""Checking that two files, paired row by row, agree in the columns that both have."""

import polars as pl

from costhull._errors import InputError, quote
from costhull.costs import loose_form
from costhull.data.cells import first_true
from costhull.data.formats._parquet import is_index
from costhull.data.formats._table import Table
from costhull.data.typing import Amounts, Moments, is_missing_mark


def check_pairing(table: Table, beside: Table, start: int) -> None:
    """Refuse a table whose rows differ from those of `beside` from `start` on.

    Columns without a name, such as the index that pandas writes, say nothing about each other.
    """
    theirs = {loose_form(x.name): x for x in _named(beside.written(), beside)}
    for ours in _named(table.written(), table):
        if (other := theirs.get(loose_form(ours.name))) is None:
            continue
        other = other.slice(start, len(ours))
        if (row := _first_difference(_text(ours), _text(other))) is not None:
            raise InputError(
                f"{table.name} and {beside.name} both have the column {quote(ours.name)}, but it "
                f"is {quote(ours[row])} in {table.where(row)} of the first and {quote(other[row])} "
                f"in {beside.where(start + row)} of the second. Rows are paired by position, so "
                "put them in the same order; or rename the column if it means something else."
            )


def _named(frame: pl.DataFrame, table: Table) -> list[pl.Series]:
    unspelt = (pl.Binary, pl.Duration, pl.Extension)
    plain = (x for x in frame if not x.dtype.is_nested() and not isinstance(x.dtype, unspelt))
    return [x for x in plain if x.name not in table.unnamed and not is_index(x.name)]


def _text(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().fill_null("")


def _first_difference(one: pl.Series, other: pl.Series) -> int | None:
    """Find the first pair of cells that cannot be one value spelt in two ways."""
    rows = (one != other).arg_true()
    if rows.is_empty():
        return None
    one, other = _truths_as_digits(one[rows]), _truths_as_digits(other[rows])
    same = one.str.to_lowercase() == other.str.to_lowercase()
    same |= is_missing_mark(one) & is_missing_mark(other)
    for readings in (_numbers, _moments):
        if not same.all():
            theirs = readings(other)
            for ours in readings(one):
                for values in theirs:
                    same |= (ours == values).fill_null(False)
    same &= ~(_has_more_digits(one) & _has_more_digits(other) & (one != other))
    return None if same.all() else int(rows[first_true(~same)])


def _truths_as_digits(text: pl.Series) -> pl.Series:
    return text.str.replace(r"(?i)^true$", "1").str.replace(r"(?i)^false$", "0")


def _has_more_digits(text: pl.Series) -> pl.Series:
    """Mark the integers that no spreadsheet has rounded to 15 digits."""
    return text.str.contains(r"^-?[1-9][0-9]{14}0*[1-9][0-9]*$")


def _numbers(text: pl.Series) -> list[pl.Series]:
    # Spreadsheets and R keep 15 digits.
    amounts = Amounts(text)
    return [amounts.values(mark).round_sig_figs(15) for mark in ".,"]


def _moments(text: pl.Series) -> list[pl.Series]:
    moments = Moments(text)
    return [moments.values(order, century) for order in ("dmy", "mdy") for century in (1900, 2000)]
