"""The input as `predict` writes it back: its types, its header, its empty rows and remarks."""

import numpy as np
import polars as pl

from costhull._errors import listing, warn
from costhull._types import Ints
from costhull.data.formats import Table


def with_types(table: Table) -> pl.DataFrame:
    """Return the written columns, in the file's own types or else those that they were read as."""
    columns = []
    for written, read in zip(table.written(), table.frame, strict=False):
        own = table.own_types.get(written.name)
        if own is None:
            column = written if read.dtype == pl.String else read
        elif own == written.dtype:
            column = written
        else:
            column = written == "true" if own == pl.Boolean else written.cast(own, strict=False)
        columns.append(_with_every_digit(column, written).alias(written.name))
    return pl.DataFrame(columns)


def _with_every_digit(numbers: pl.Series, written: pl.Series) -> pl.Series:
    """Return the numbers; or the text, if it has integers that their type cannot hold."""
    if written.dtype != pl.String or numbers.dtype not in (pl.Int64, pl.Float64):
        return numbers
    long = written.str.contains(r"^[^0-9.]*[0-9](?:[,' ]?[0-9]){15,}(?:\.0*)?[^0-9.eE]*$")
    held = numbers.is_not_null() if numbers.dtype == pl.Int64 else numbers.abs() < 2**53
    if not (long & ~held).any():
        return numbers
    for dtype in (pl.Int64, pl.UInt64):
        if (whole := written.cast(dtype, strict=False)).null_count() == written.null_count():
            return whole
    return written


def empty_headers(table: Table, typed: bool) -> list[str]:
    """Return the columns that the table's header, if it has one, left without a name."""
    names = [name for name in table.unnamed if name in table.frame.columns]
    if len(names) == table.frame.width:
        return []
    if names and typed:
        warn(f"{table.name}: a column with an empty header is written as {listing(names)}.")
    return names


class Blanks:
    """Puts back, batch by batch, the lines of one file that are no rows to decide.

    Those are empty rows (but for those at its end), remarks, and the header again.
    """

    def __init__(self) -> None:
        self.waiting: Ints = np.empty(0, np.int64)
        self.count, self.name, self.first = 0, "", ""

    def restore(self, table: Table, frame: pl.DataFrame) -> pl.DataFrame:
        """Return `frame`, which has the table's rows, with a row of nulls for each such line.

        A remark stands in the first column, if that holds text.
        """
        lines = np.concatenate([self.waiting, table.blank_lines])
        within = lines <= max([0, *table.lines[-1:], *table.remarks])
        lines, self.waiting = lines[within], lines[~within]
        if not len(lines):
            return frame
        self.count += len(lines)
        self.name, self.first = table.name, self.first or f"{table.line_unit} {lines.min()}"
        blanks = frame.clear(len(lines))
        if table.remarks and frame.dtypes[0] == pl.String:
            remarks = [table.remarks.get(line) for line in lines]
            blanks = blanks.with_columns(pl.Series(frame.columns[0], remarks, pl.String))
        return pl.concat([frame, blanks])[np.concatenate([table.lines, lines]).argsort()]

    def report(self) -> None:
        """Warn of the rows that were put back."""
        if self.count:
            warn(
                f"{self.name}: empty rows and remarks keep their place, and get no decision. It "
                f"has {self.count:,}, and the first is {self.first}."
            )
