"""One column of text on its way to a type, and what a file has shown of its habits."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from costhull._errors import InputError, quote
from costhull.files._cells import GUARDED, Cells, Options, first_true
from costhull.files._source import Source


class UndecidedError(InputError):
    """The column can be read in two ways. The file's other columns may yet settle it."""


@dataclass
class Habits:
    """The decimal marks and date orders that a file's columns have proved so far."""

    decimals: set[str] = field(default_factory=set)
    date_orders: set[str] = field(default_factory=set)
    # What each column proved in an earlier batch.
    settled: dict[str, str] = field(default_factory=dict)
    # The currency or % of each column that has one in this batch.
    units: dict[str, str] = field(default_factory=dict)
    # Whether every column has had its turn, so that no more proof will come.
    complete: bool = False


@dataclass(eq=False)
class Column:
    """A column as written. Parsers work on its `distinct` values, and `spread` the results."""

    written: pl.Series
    cells: Cells
    source: Source
    options: Options
    habits: Habits

    @cached_property
    def _spellings(self) -> pl.Series:
        return self.written.unique().drop_nulls()

    @cached_property
    def counts(self) -> pl.Series:
        """How many rows hold each of `distinct`."""
        counted = self.written.alias("text").value_counts(name="count")
        return self._spellings.replace_strict(*counted.drop_nulls(), return_dtype=pl.Int64)

    @cached_property
    def distinct(self) -> pl.Series:
        """Each different cell, made `tidy`."""
        return self.tidy(self._spellings)

    def tidy(self, text: pl.Series) -> pl.Series:
        """Return cells without padding or a spreadsheet's guards, and null where they are empty.

        Formats that declare their columns have rules of their own, so their cells are exact.
        """
        if self.written.name in self.cells.typed:
            return blank_out(text, text.is_in(list(self.options.missing)))
        text = text.str.strip_chars()
        if text.str.starts_with("'").any() or text.str.starts_with("=").any():
            text = text.str.replace(GUARDED, "${1}${2}")
        marks = self.options.missing
        return blank_out(text, text.is_in(["", *marks]) if marks else text == "")

    def spread(self, values: pl.Series) -> pl.Series:
        """Return the column with each of `distinct` replaced by its value."""
        old = self._spellings
        if values.dtype == pl.String and values.equals(old):
            return self.written
        if values.null_count() == len(values):
            return pl.Series(self.written.name, dtype=values.dtype).clear(len(self.written))
        return self.written.replace_strict(old, values, default=None, return_dtype=values.dtype)

    def cite(self, among: pl.Series) -> str:
        """Name the first cell that holds one of the `distinct` values marked in `among`."""
        return self.cite_row(first_true(self.spread(among.fill_null(False))))

    def cite_row(self, row: int) -> str:
        """Name one cell, and its column if that has a name."""
        holder = f"column {quote(self.written.name)}" if self.written.name else "a cell"
        return f"{holder} has {quote(self.written[row])} in {self.cells.where(row)}"

    def rows_with(self, among: pl.Series) -> int:
        """Count the rows that hold one of the `distinct` values marked in `among`."""
        return int(self.counts.filter(among).sum()) if among.any() else 0

    def note(self, message: str, topic: str) -> None:
        """Warn about this column, once for each topic."""
        self.source.note(message, f"{topic} {self.written.name}")


def blank_out(values: pl.Series, where: pl.Series) -> pl.Series:
    """Return `values` with nulls `where` it is true."""
    return values.set(where.fill_null(False), None) if where.any() else values
