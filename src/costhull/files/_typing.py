"""Giving each column its type: the one asked for, the one declared, or the one it seems to have."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from costhull._errors import InputError, listing, quote
from costhull.files._categories import Known, to_categories
from costhull.files._cells import Cells, Options, first_true
from costhull.files._column import Column, Habits, UndecidedError, blank_out
from costhull.files._dates import MAYBE_DATE, Moments, iso_moments, to_dates
from costhull.files._numbers import Amounts, infinite, is_missing_mark, to_numbers
from costhull.files._plain import is_code, plain_columns, plain_numbers
from costhull.files._source import Source

# One of KINDS, or known categories, or None to infer.
Kind = str | Sequence[str] | None

_WIDE = 100
_SAMPLE = 10_000
# The most values that a scale, such as 1, 2, 3 and "more", is taken to have.
_SCALE = 10
_TRUTHS = {"true": True, "false": False}
_LOOSE_TRUTHS = _TRUTHS | {"yes": True, "no": False, "t": True, "f": False, "y": True, "n": False}
_LOOSE_TRUTHS |= {"1": True, "0": False, "1.0": True, "0.0": False}


class Typist:
    """Types the batches of one file, and remembers its habits from one to the next."""

    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.options, self.habits = source, options, Habits()
        self._known: dict[str, Known] = {}

    def type_all(self, cells: Cells, kinds: dict[str, Kind]) -> pl.DataFrame:
        """Return the typed frame. Columns that can be read in two ways wait for the others."""
        self.habits.units = {}
        typed = self._plain(cells, kinds) if cells.frame.width >= _WIDE else {}
        rest = (column for column in cells.frame if column.name not in typed)
        waiting = [Column(x, cells, self.source, self.options, self.habits) for x in rest]
        for self.habits.complete in (False, True):
            columns, waiting = waiting, []
            for column in columns:
                name = column.written.name
                try:
                    typed[name] = self._type(column, kinds[name]).alias(name)
                except UndecidedError:
                    if self.habits.complete:
                        raise
                    waiting.append(column)
        if cells.delimiter == "," and "," in self.habits.decimals:
            name = next(name for name, mark in self.habits.settled.items() if mark == ",")
            message = f"read the commas within column {quote(name)} as decimal marks."
            self.source.note(f"{message} If they are not, give --type {quote(name)} category.")
        return pl.DataFrame([typed[name] for name in cells.frame.columns])

    def _plain(self, cells: Cells, kinds: dict[str, Kind]) -> dict[str, pl.Series]:
        """Parse a wide table's plain numbers together, which is far quicker than one by one."""
        usual = not self.options.missing and "," not in (
            self.options.decimal,
            *self.habits.decimals,
        )
        names = [
            x.name
            for x in cells.frame
            if x.dtype == pl.String and kinds[x.name] in (None, "number")
        ]
        if not usual or not names or cells.typed or cells.has_types:
            return {}
        plain = plain_columns(cells.frame[names])
        if any(column.dtype == pl.Float64 for column in plain.values()):
            self.habits.decimals.add(".")
        return plain

    def _type(self, column: Column, kind: Kind) -> pl.Series:
        name = column.written.name
        values = column.cells.typed.get(name, column.written)
        if kind == "ignored":
            return column.written
        known = None
        if kind is not None and not isinstance(kind, str):
            if name not in self._known:
                self._known[name] = Known(kind)
            known, kind = self._known[name], "category"
        declared = name in column.cells.typed or values.dtype != pl.String
        if declared:
            own = _kind_of(values)
            kind = kind or own
            if own != "category" and (own == kind or {own, kind} == {"date", "datetime"}):
                return _checked(column, values)
            column = replace(column, written=_labels_or_text(column, values))
        if kind is None:
            return _infer(column)
        if kind == "category":
            return to_categories(column, known, merge=not declared)
        if kind == "number":
            return _numbers(column)
        return _booleans(column) if kind == "boolean" else _dates(column, kind)


def _labels_or_text(column: Column, values: pl.Series) -> pl.Series:
    """Return a typed column as text: as the file spells it if it does, with 1.0 as "1" if not."""
    if values.dtype == pl.String:
        return values.alias(column.written.name)
    if column.written.dtype == pl.String:
        return blank_out(column.written, values.is_null())
    return _as_text(values)


def _as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    _kind_of(values)
    return values.cast(pl.String)


def _kind_of(values: pl.Series) -> str:
    dtype = values.dtype
    if dtype.is_numeric() or dtype in (pl.Null, pl.Duration, pl.Time):
        return "number"
    kinds: dict[Any, str] = {pl.Boolean: "boolean", pl.Date: "date", pl.Datetime: "datetime"}
    kinds |= dict.fromkeys((pl.String, pl.Categorical, pl.Enum), "category")
    if dtype.base_type() not in kinds:
        raise InputError(
            f"column {quote(values.name)} holds {dtype.base_type()} values, and not one plain "
            f"value a row. Split it into columns, or give --ignore {quote(values.name)}."
        )
    return kinds[dtype.base_type()]


def _checked(column: Column, values: pl.Series) -> pl.Series:
    """Bring a typed column to the types that models take. Spans and times of day are seconds."""
    if values.dtype == pl.Duration:
        values = values.dt.total_microseconds() / 1e6
    elif values.dtype == pl.Time:
        values = values.cast(pl.Int64) / 1e9
    elif values.dtype in (pl.Decimal, pl.Null):
        values = values.cast(pl.Float64)
    if values.dtype.is_numeric() and column.options.missing:
        marks = pl.Series(column.options.missing).cast(pl.Float64, strict=False).drop_nulls()
        values = blank_out(values, values.cast(pl.Float64).is_in(marks.to_list()))
    if values.dtype.is_float() and not math.isfinite(values.sum()):
        if (endless := values.is_infinite()).any():
            raise infinite(column.cite_row(first_true(endless)))
        values = values.fill_nan(None)
    return values


def _numbers(column: Column) -> pl.Series:
    numbers = plain_numbers(column)
    if numbers is None:
        numbers = to_numbers(column, Amounts(column.distinct))
    return _checked(column, numbers)


def _booleans(column: Column) -> pl.Series:
    text = column.distinct
    values = text.str.to_lowercase().replace_strict(
        _LOOSE_TRUTHS, default=None, return_dtype=pl.Boolean
    )
    if (strays := values.is_null() & ~is_missing_mark(text)).any():
        raise InputError(f"{column.cite(strays)}, which is neither true nor false. Correct it.")
    return column.spread(values)


def _dates(column: Column, kind: str) -> pl.Series:
    values = None if column.options.missing else iso_moments(column.written)
    if values is None:
        values = to_dates(column, Moments(column.distinct, compact=True))
    return values if kind == "datetime" else _days_if_whole(values)


def _days_if_whole(moments: pl.Series) -> pl.Series:
    days = moments.cast(pl.Date)
    return days if (days.cast(moments.dtype) == moments).all() else moments


def _is_free_text(column: Column) -> bool:
    """Tell from a sample that a long column holds keys or prose, and needs no closer look."""
    if len(column.written) < 10 * _SAMPLE or column.options.missing:
        return False
    if column.written.head(100).n_unique() < min(50, _SAMPLE / 2):
        return False
    sample = column.written.sample(_SAMPLE, seed=0).drop_nulls().str.strip_chars()
    if sample.n_unique() < 0.9 * _SAMPLE:
        return False
    return bool((Amounts(sample).valid | sample.str.contains(MAYBE_DATE)).sum() < _SAMPLE / 4)


def _infer(column: Column) -> pl.Series:
    if (numbers := plain_numbers(column)) is not None and numbers.is_not_null().any():
        whole = numbers.dtype == pl.Int64
        # A file with types of its own says by text that digits are a code.
        if whole and (column.cells.has_types or is_code(column.written)):
            return to_categories(column)
        return _checked(column, numbers)
    if not column.options.missing and (dates := iso_moments(column.written)) is not None:
        return _days_if_whole(dates)
    if _is_free_text(column):
        return column.tidy(column.written)
    text = column.distinct
    present = ~is_missing_mark(text)
    if not present.any():
        return to_categories(column) if text.drop_nulls().n_unique() > 1 else _numbers(column)
    if text.filter(present).str.to_lowercase().is_in(list(_TRUTHS)).all():
        return _booleans(column)
    with_digits = column.rows_with(text.str.contains(r"\d"))
    if not with_digits:
        return to_categories(column)
    if with_digits < (rows := column.rows_with(present)) / 2:
        _note_hidden_values(column, present)
        return to_categories(column)
    if column.rows_with(text.str.contains(MAYBE_DATE)) >= rows / 2:
        moments = Moments(text)
        if _is_mostly(column, moments.possible(), present, "date"):
            return _days_if_whole(to_dates(column, moments))
    if not (is_code(text) and not text.str.contains(r"[0-9][.,][0-9]").any()):
        amounts = Amounts(text)
        if _is_mostly(column, amounts.valid | amounts.infinite, present, "number"):
            return _checked(column, to_numbers(column, amounts))
    _note_hidden_values(column, present)
    return to_categories(column)


def _note_hidden_values(column: Column, present: pl.Series) -> None:
    """Warn of categories that are many numbers or dates, and a few words in most of the rows."""
    if len(text := column.distinct) <= _SCALE:
        return
    words = present & ~text.str.contains(r"\d").fill_null(False)
    values = text.filter(present & ~words)
    if not 0 < words.sum() <= _SCALE < len(values) or is_code(values):
        return
    if Amounts(values).valid.all():
        kind = "numbers"
    elif values.str.contains(MAYBE_DATE).all() and Moments(values).possible().all():
        kind = "dates"
    else:
        return
    name = quote(column.written.name)
    commonest = [
        x for _, x in sorted(zip(-column.counts.filter(words), text.filter(words), strict=True))
    ]
    flags = " ".join(f"--missing {shlex.quote(word[:60])}" for word in commonest)
    column.note(
        f"column {name} has {len(values):,} different {kind}, but {listing(commonest, 3)} in "
        f"{column.rows_with(words):,} rows, so it was read as categories. If that stands for a "
        f"missing value, give {flags}; if not, give --type {name} category.",
        "mixed",
    )


def _is_mostly(column: Column, fits: pl.Series, present: pl.Series, kind: str) -> bool:
    """Tell a column of this kind, with perhaps some stray words, from one of categories."""
    words = present & ~fits
    n_fitting, n_words = column.rows_with(fits), column.rows_with(words)
    if n_words == 0 or n_fitting < n_words:
        return n_words == 0
    share = n_words / (n_words + n_fitting)
    if fits.sum() > _SCALE:
        stray = share <= 0.1 or words.sum() <= 3
    else:
        # A few values and a word that recurs are a scale, such as 1, 2, 3 and "more".
        stray = n_words == 1 < n_fitting or (n_words < 5 and share <= 0.1) or share < 0.01
    if not stray and (fits.sum() > _SCALE or share <= 0.2):
        name = quote(column.written.name)
        column.note(
            f"{column.cite(words)}, so it was read as categories, though most of its cells are "
            f"{kind}s. To settle it, give --type {name} category, or --missing with that text.",
            "mixed",
        )
    return stray
