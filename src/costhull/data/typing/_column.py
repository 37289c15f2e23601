"""One column of text on its way to a type, and what a file has shown of its habits."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, quote
from costhull._types import Array, Bools, Ints
from costhull.data.cells import ABSENT, GUARDED, Cells, InputFile, Options, Span, all_unquoted
from costhull.data.typing._spellings import Parsed, Spellings

Typed = TypeVar("Typed", bound=Parsed | Array)


class UndecidedError(InputError):
    """The column can be read in two ways. The file's other columns may yet settle it."""


_WAYS = {".": "decimal points", ",": "decimal commas"}


@dataclass(frozen=True)
class Doubt:
    """A `cell` that has one value in the `usual` way, that of training, and another in `rivals`."""

    cell: str
    usual: str
    rivals: Collection[str]

    def error(self, shown: str, where: str) -> InputError:
        """Return the error for a file that has `shown` one of the rivals."""
        ways = shown, self.usual
        new, old = (_WAYS.get(way, f"dates in the order {way}") for way in ways)
        marks = {".": Keyword("decimal", "point"), ",": Keyword("decimal", "comma")}
        one, other = (marks.get(way, Keyword("date_order", way)) for way in ways)
        return InputError(
            f"{self.cell}, which can be read in two ways: the model's training table had {old}, "
            f"but {where} points to {new}. Give ",
            one,
            " or ",
            other,
            ".",
        )


@dataclass
class Habits:
    """The decimal marks and date orders that a file's columns have proved so far."""

    decimals: set[str] = field(default_factory=set)
    date_orders: set[str] = field(default_factory=set)
    # What each column proved in an earlier batch.
    settled: dict[str, str] = field(default_factory=dict)
    # The years that each column of dates has spanned so far.
    years: dict[str, Span] = field(default_factory=dict)
    # The currency or % of each column that has one in this batch.
    units: dict[str, str] = field(default_factory=dict)
    # The columns in which points have separated thousands.
    grouped: set[str] = field(default_factory=set)
    # What was read as in training, with no proof in its own column.
    doubts: list[Doubt] = field(default_factory=list)
    # Whether every column has had its turn, so that no more proof will come.
    complete: bool = False


@dataclass(eq=False)
class TextColumn:
    """A column as written. Parsers work on its `distinct` values, and `spread` the results."""

    written: pl.Series
    cells: Cells
    source: InputFile | None
    options: Options
    habits: Habits

    def __len__(self) -> int:
        """The number of `distinct` values."""
        return len(self._places)

    @cached_property
    def spellings(self) -> Spellings:
        """The cells that this column's are parsed with: its own, unless it joins a `pool_cells`."""
        return Spellings([self.written], self.tidy)

    @cached_property
    def _places(self) -> Ints:
        """Where each of `distinct` is among the spellings."""
        if not self.spellings.shared:
            return np.arange(len(self.spellings.written))
        return np.unique(self.spellings.codes(self.written.name))

    @cached_property
    def _codes(self) -> Ints:
        """Where each row's cell is in `distinct`."""
        codes = self.spellings.codes(self.written.name)
        return np.searchsorted(self._places, codes) if self.spellings.shared else codes

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each of `distinct`."""
        return np.bincount(self._codes, minlength=len(self._places))

    @cached_property
    def distinct(self) -> pl.Series:
        """Each different cell, made `tidy`."""
        text = self.spellings.text
        return text.gather(self._places) if self.spellings.shared else text

    @cached_property
    def labels(self) -> Array:
        """`distinct`, as Python's strings and None."""
        return self.ask(_objects)

    def ask(self, question: Callable[..., Typed], *arguments: str) -> Typed:
        """Return `question(distinct, *arguments)`, which must treat each cell on its own."""
        answer: Any = self.spellings.ask(question, *arguments)
        share: Typed = answer[self._places] if self.spellings.shared else answer
        return share

    def matches(self, pattern: str) -> Bools:
        """Mark the `distinct` values in which a pattern is found."""
        return self.ask(contains, pattern)

    def usual_way(self, among: Collection[str]) -> str | None:
        """Return its decimal mark or date order in training, if that is one of these."""
        way = self.options.notation.way(self.written.name)
        return way if way in among else None

    @property
    def saved_as_usual(self) -> bool:
        """A file with another delimiter than in training may differ in more."""
        return self.cells.delimiter == self.options.notation.delimiter

    def assume(self, usual: str, two_ways: Bools, rivals: Collection[str]) -> str:
        """Read as in training, until another column shows one of the `rivals`."""
        self.habits.doubts.append(Doubt(self.cite(two_ways), usual, rivals))
        return self.habits.settled.setdefault(self.written.name, usual)

    def refuse_change(self, way: str, usual: str, two_ways: Bools) -> None:
        """Refuse to give a cell another value than the way of training, and so an export, does."""
        if way != usual and two_ways.any():
            raise Doubt(self.cite(two_ways), usual, [way]).error(way, "this file")

    def tidy(self, text: pl.Series) -> pl.Series:
        """Return cells without padding or a spreadsheet's guards, and null where they are empty.

        Formats that declare their columns have rules of their own, so their cells are exact.
        """
        if self.written.name in self.cells.typed:
            return blank_out(text, text.is_in(list(self.options.missing)))
        text = text.str.strip_chars()
        if text.str.starts_with("'").any() or text.str.starts_with("=").any():
            text = text if self.cells.delimiter is None else all_unquoted(text)
            text = text.str.replace(GUARDED, "${1}${2}")
        marks = self.options.missing
        text = blank_out(text, text.str.ends_with(ABSENT)) if self.cells.has_absent else text
        return blank_out(text, text.is_in(["", *marks]) if marks else text == "")

    def tidied(self) -> pl.Series:
        """Return the column with each cell made `tidy`."""
        if not self.spellings.untidy[self._places].any():
            return self.written
        return self.spellings.text.gather(self.spellings.codes(self.written.name))

    def spread(self, values: Array, missing: Bools | None = None) -> pl.Series:
        """Return the column with each of `distinct` replaced by its value. NaN and NaT are null."""
        column = pl.Series(self.written.name, self.by_row(values), nan_to_null=True)
        if missing is not None and missing.any():
            column.scatter(np.flatnonzero(self.by_row(missing)), None)
        return column

    def by_row(self, values: Array) -> Array:
        """Return, for each row, the item of `values` that stands for its cell."""
        return values[self._codes]

    def cite(self, among: Bools) -> str:
        """Name the first cell that holds one of the `distinct` values marked in `among`."""
        return self.cite_row(int(self.by_row(among).argmax()))

    def cite_row(self, row: int) -> str:
        """Name one cell, and its column if that has a name."""
        holder = f"column {quote(self.written.name)}" if self.written.name else "a cell"
        return f"{holder} has {quote(self.written[row])} in {self.cells.where(row)}"

    def rows_with(self, among: Bools) -> int:
        """Count the rows that hold one of the `distinct` values marked in `among`."""
        return int(self.counts[among].sum()) if among.any() else 0

    def best_fitting(self, fits: Mapping[str, Bools], filled: Bools) -> list[str]:
        """Return the ways that read the most rows, if that is most of those that are `filled`."""
        rows = {way: self.rows_with(x) for way, x in fits.items()}
        return [way for way in rows if rows[way] == max(rows.values()) > self.rows_with(filled) / 2]

    def note(self, *parts: str, topic: str) -> None:
        """Warn about this column, once for each topic."""
        if self.source is not None:
            self.source.note(*parts, once=f"{topic} {self.written.name}")


def pool_cells(columns: Sequence[TextColumn]) -> None:
    """Have columns of text, of one table and all declared or none, parsed together."""
    spellings = Spellings([column.written for column in columns], columns[0].tidy)
    for column in columns:
        column.spellings = spellings


def contains(text: pl.Series, pattern: str) -> Bools:
    """Mark the cells in which a pattern is found."""
    return text.str.contains(pattern).fill_null(False).to_numpy()


def _objects(text: pl.Series) -> Array:
    return text.to_numpy()


def blank_out(values: pl.Series, where: pl.Series) -> pl.Series:
    """Return `values` with nulls `where` it is true."""
    return values.set(where.fill_null(False), None) if where.any() else values
