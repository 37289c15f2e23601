"""Giving each column its type: the one asked for, the one declared, or the one it seems to have."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import InputError, advice, listing, quote
from costhull._types import Bools
from costhull.costs import loose_form
from costhull.data.cells import Cells, InputFile, Notation, Options, as_written, first_true
from costhull.data.typing._categories import Known, to_categories
from costhull.data.typing._column import (
    Habits,
    TextColumn,
    UndecidedError,
    blank_out,
    contains,
    pool_cells,
)
from costhull.data.typing._dates import (
    COMPACT,
    MAYBE_DATE,
    Moments,
    fitting_orders,
    iso_moments,
    to_dates,
)
from costhull.data.typing._marks import marks_of
from costhull.data.typing._numbers import Amounts, fitting_marks, infinite, present, to_numbers
from costhull.data.typing._plain import CODE, as_integers, is_code, plain_columns, plain_numbers

# One of KINDS, or known categories, or None to infer.
Kind = str | Sequence[str] | None

_WIDE = 100
# A wide table's columns are parsed together, this many cells at a time, unless they are long.
_POOL_CELLS, _LONG = 50_000, 1000
_SAMPLE = 10_000
# The most values that a scale, such as 1, 2, 3 and "more", is taken to have.
_SCALE = 10
TRUE = ("true", "t", "yes", "y", "1", "1.0")
FALSE = ("false", "f", "no", "n", "0", "0.0")


class Typist:
    """Types the batches of one file, and remembers its habits from one to the next."""

    def __init__(self, source: InputFile, options: Options) -> None:
        self.source, self.options, self.habits = source, options, Habits()
        self._known: dict[str, Known] = {}

    def type_all(self, cells: Cells, kinds: dict[str, Kind]) -> pl.DataFrame:
        """Return the typed frame. Columns that can be read in two ways wait for the others."""
        self.habits.units = {}
        typed = self._plain(cells, kinds) if cells.frame.width >= _WIDE else {}
        if ignored := [name for name, kind in kinds.items() if kind == "ignored"]:
            frame = cells.frame[ignored]
            typed |= (as_written(frame) if cells.has_absent else frame).to_dict()
        waiting = [x for x in cells.frame if x.name not in typed]
        for self.habits.complete in (False, True):
            columns, waiting = self._columns(waiting, cells), []
            for column in columns:
                name = column.written.name
                try:
                    typed[name] = self._type(column, kinds[name]).alias(name)
                except UndecidedError:
                    if self.habits.complete:
                        raise
                    waiting.append(column.written)
        if self.habits.doubts:
            self._check_doubts(cells, ignored)
        if cells.delimiter == "," and "," in self.habits.decimals:
            name = next(name for name, mark in self.habits.settled.items() if mark == ",")
            self.source.note(
                f"read the commas within column {quote(name)} as decimal marks. ",
                advice("If they are not, give {types=}.", types={name: "category"}),
            )
        return pl.DataFrame([typed[name] for name in cells.frame.columns])

    def _check_doubts(self, cells: Cells, ignored: list[str]) -> None:
        """Refuse what was read as in training, if any column, read or not, has changed its way."""
        shown = {name: [way] for name, way in self.habits.settled.items()}
        unread = [cells.frame[name].head(_SAMPLE) for name in ignored]
        for column in self._columns([x for x in unread if x.dtype == pl.String], cells):
            shown[column.written.name] = fitting_orders(column) or fitting_marks(column)
        doubts = {(x.usual, *x.rivals): x for x in reversed(self.habits.doubts)}
        for (name, ways), doubt in product(shown.items(), doubts.values()):
            if not {doubt.usual, self.options.notation.way(name)}.intersection(ways):
                for way in (way for way in ways if way in doubt.rivals):
                    raise doubt.error(way, f"column {quote(name)}")

    def notation(self, cells: Cells, frame: pl.DataFrame) -> Notation:
        """Return how the cells were read into `frame`, by the options and by what they showed."""
        options, habits, ways = self.options, self.habits, {}
        only = next(iter(habits.decimals)) if len(habits.decimals) == 1 else None
        for name, dtype in frame.schema.items():
            own = habits.settled.get(name) or options.notation.way(name)
            if dtype.is_numeric():
                ways[name] = options.decimal or own or only
            elif dtype.is_temporal():
                ways[name] = options.date_order or own
        encoding = options.encoding or options.notation.encoding
        return Notation(
            tuple(options.missing),
            {loose_form(name): way for name, way in ways.items() if way},
            tuple(sorted(map(loose_form, habits.grouped))),
            cells.delimiter,
            None if encoding is None or encoding.startswith(("utf", "ascii")) else encoding,
            options.exact_labels,
        )

    def _columns(self, written: list[pl.Series], cells: Cells) -> Iterator[TextColumn]:
        rows = len(cells.frame)
        step = _POOL_CELLS // rows if cells.frame.width >= _WIDE and 0 < rows <= _LONG else 1
        for start in range(0, len(written), step):
            columns = [
                TextColumn(x, cells, self.source, self.options, self.habits)
                for x in written[start : start + step]
            ]
            texts = [x for x in columns if x.written.dtype == pl.String]
            if len(texts) > 1 and not cells.typed:
                pool_cells(texts)
            yield from columns

    def _plain(self, cells: Cells, kinds: dict[str, Kind]) -> dict[str, pl.Series]:
        """Parse a wide table's plain numbers together, which is far quicker than one by one."""
        usual = self.options.notation.ways.values()
        commas = "," in (self.options.decimal, *self.habits.decimals, *usual)
        texts = [x.name for x in cells.frame if x.dtype == pl.String]
        names = [name for name in texts if kinds[name] in (None, "number")]
        if self.options.missing or commas or not names or cells.typed or cells.has_types:
            return {}
        plain = plain_columns(cells.frame[names])
        if any(column.dtype == pl.Float64 for column in plain.values()):
            self.habits.decimals.add(".")
        return plain

    def _type(self, column: TextColumn, kind: Kind) -> pl.Series:
        name = column.written.name
        values = column.cells.typed.get(name, column.written)
        known = None
        if kind is not None and not isinstance(kind, str):
            if name not in self._known:
                self._known[name] = Known(kind)
            known, kind = self._known[name], "category"
        declared = name in column.cells.typed or values.dtype != pl.String
        if values.dtype == pl.Enum and kind in (None, "category") and known is None:
            # These categories have an order, which text would lose.
            return blank_out(values, values.cast(pl.String).is_in(list(self.options.missing)))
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
        return _values(column, kind)


def from_text(text: pl.Series, kind: str, notation: Notation) -> pl.Series:
    """Read a frame's text as numbers, booleans or dates, which are written as in training."""
    rows = np.arange(1, len(text) + 1)
    cells = Cells(text.to_frame(), rows, "data row", delimiter=notation.delimiter)
    options, habits = Options(notation=notation), Habits(complete=True)
    return _values(TextColumn(text, cells, None, options, habits), kind)


def _values(column: TextColumn, kind: str) -> pl.Series:
    if kind == "number":
        return _numbers(column)
    return _booleans(column) if kind == "boolean" else _dates(column, kind)


def _labels_or_text(column: TextColumn, values: pl.Series) -> pl.Series:
    """Return a typed column as text: as the file spells it if it does, with 1.0 as "1" if not."""
    if values.dtype in (pl.String, pl.Enum):
        return values.cast(pl.String).alias(column.written.name)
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
            "value a row. ",
            advice("Split it into columns, or give {types=}.", types={values.name: "ignored"}),
        )
    return kinds[dtype.base_type()]


def _checked(column: TextColumn, values: pl.Series) -> pl.Series:
    """Bring a typed column to the types that models take. Spans and times of day are seconds."""
    if values.dtype == pl.Duration:
        values = values.dt.total_microseconds() / 1e6
    elif values.dtype == pl.Time:
        values = values.cast(pl.Int64) / 1e9
    elif (
        values.dtype == pl.Decimal
        and (whole := as_integers(values.cast(pl.String), values.count())) is not None
    ):
        values = whole
    elif values.dtype in (pl.Decimal, pl.Null):
        values = values.cast(pl.Float64)
    if (options := column.options).missing and values.dtype != pl.Boolean:
        given = options.date_order if values.dtype.is_temporal() else options.decimal
        way = given or column.habits.settled.get(values.name) or options.notation.way(values.name)
        notation = Notation(tuple(options.missing), {values.name: way or ""})
        values = blank_out(values, marks_of(notation).among(values))
    if values.dtype.is_float() and not math.isfinite(values.sum()):
        if (endless := values.is_infinite()).any():
            raise infinite(column.cite_row(first_true(endless)))
        values = values.fill_nan(None)
    return values


def _quickly(column: TextColumn) -> bool:
    """Tell whether the quick ways are worth a try. In a pool they are the slower ones."""
    return not column.spellings.shared and not column.options.missing


def _numbers(column: TextColumn) -> pl.Series:
    numbers = plain_numbers(column) if _quickly(column) else None
    if numbers is None:
        numbers = to_numbers(column, column.ask(Amounts))
    return _checked(column, numbers)


def _booleans(column: TextColumn) -> pl.Series:
    true, false = (column.matches(f"(?i)^({'|'.join(map(re.escape, x))})$") for x in (TRUE, FALSE))
    if (strays := ~(true | false) & column.ask(present)).any():
        raise InputError(f"{column.cite(strays)}, which is neither true nor false. Correct it.")
    return column.spread(true, ~(true | false))


def _dates(column: TextColumn, kind: str) -> pl.Series:
    if (values := iso_moments(column.written) if _quickly(column) else None) is None:
        return _checked(column, to_dates(column, column.ask(Moments, COMPACT), days=kind == "date"))
    return values if kind == "datetime" else _days_if_whole(values)


def _days_if_whole(moments: pl.Series) -> pl.Series:
    days = moments.cast(pl.Date)
    return days if (days.cast(moments.dtype) == moments).all() else moments


def _is_free_text(column: TextColumn) -> bool:
    """Tell from a sample that a long column holds keys or prose, and needs no closer look."""
    if len(column.written) < 10 * _SAMPLE:
        return False
    if column.written.head(100).n_unique() < min(50, _SAMPLE / 2):
        return False
    sample = column.written.sample(_SAMPLE, seed=0).drop_nulls().str.strip_chars()
    if sample.n_unique() < 0.9 * _SAMPLE:
        return False
    return bool((Amounts(sample).valid | contains(sample, MAYBE_DATE)).sum() < _SAMPLE / 4)


def _infer_quickly(column: TextColumn) -> pl.Series | None:
    if (numbers := plain_numbers(column)) is not None and numbers.is_not_null().any():
        whole = numbers.dtype == pl.Int64
        # A file with types of its own says by text that digits are a code.
        if whole and (column.cells.has_types or is_code(column.written)):
            return to_categories(column)
        return _checked(column, numbers)
    if (dates := iso_moments(column.written)) is not None:
        return _days_if_whole(dates)
    return column.tidy(column.written) if _is_free_text(column) else None


def _infer(column: TextColumn) -> pl.Series:
    if _quickly(column) and (values := _infer_quickly(column)) is not None:
        return values
    if not (filled := column.ask(present)).any():
        return to_categories(column) if len({*column.labels} - {None}) > 1 else _numbers(column)
    if column.matches("(?i)^(true|false)$")[filled].all():
        return _booleans(column)
    if not column.matches(r"\d").any():
        return to_categories(column)
    if _may_be(column, column.matches(MAYBE_DATE), filled):
        moments = column.ask(Moments)
        if _is_mostly(column, moments.possible(), filled, "date"):
            return _checked(column, to_dates(column, moments, days=True))
    coded = column.matches(CODE).any() and not column.matches(r"[0-9][.,][0-9]").any()
    coded |= column.cells.has_types and column.matches(r"^[-+]?[0-9]+$")[filled].all()
    if not coded and _may_be(column, column.matches(r"(?i)\d|inf|∞"), filled):
        amounts = column.ask(Amounts)
        if _is_mostly(column, amounts.valid | amounts.infinite, filled, "number"):
            return _checked(column, to_numbers(column, amounts))
    return to_categories(column)


def _may_be(column: TextColumn, likely: Bools, filled: Bools) -> bool:
    """Tell from a quick test of the cells whether `_is_mostly` is worth asking."""
    if (filled & ~likely).sum() <= _SCALE < likely.sum():
        return True
    return column.rows_with(likely) >= column.rows_with(filled) / 2


def _is_mostly(column: TextColumn, fits: Bools, filled: Bools, kind: str) -> bool:
    """Tell a column of this kind, with perhaps some stray words, from one of categories."""
    words = filled & ~fits
    n_fitting, n_words = column.rows_with(fits), column.rows_with(words)
    if n_words == 0:
        return True
    share = n_words / (n_words + n_fitting)
    if fits.sum() <= _SCALE:
        # A few values and a word that recurs are a scale, such as 1, 2, 3 and "more".
        return n_words == 1 < n_fitting or (n_words < 5 and share <= 0.1) or share < 0.01
    if share <= 0.1:
        return True
    if words.sum() > _SCALE and (share > 0.5 or _are_codes(column, fits, words)):
        return False
    raise _values_or_categories(column, fits, words, kind)


def _are_codes(column: TextColumn, fits: Bools, words: Bools) -> bool:
    """Tell codes such as 21171 and PC 17599, of which only some have letters."""
    digits = column.matches(r"^[0-9]+$")
    return bool(digits[fits].all() and column.matches("[0-9]")[words].mean() > 0.5)


def _values_or_categories(column: TextColumn, fits: Bools, words: Bools, kind: str) -> InputError:
    """Return the error for many numbers or dates beside words that are common."""
    counted = sorted(zip(-column.counts[words], column.labels[words], strict=True))
    commonest = [word for _, word in counted]
    remedy = advice(
        "If that stands for a missing value, give {missing=}; if the column holds categories, "
        "give {types=}.",
        missing=[word[:60] for word in commonest[:_SCALE]],
        types={column.written.name: "category"},
    )
    return InputError(
        f"{column.cite(words)}, which is not a {kind}. It has {fits.sum():,} different {kind}s, "
        f"but {listing(commonest, 3)} in {column.rows_with(words):,} rows. ",
        remedy,
    )
