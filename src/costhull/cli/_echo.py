"""The input as `predict` writes it back: its types, its header and its empty rows."""

import numpy as np
import polars as pl

from costhull._errors import listing, warn
from costhull._types import Ints
from costhull.files import Table


def with_types(table: Table) -> pl.DataFrame:
    """Return the written columns, in the file's own types or else those that they were read as."""
    columns = []
    for written, read in zip(table.written(), table.frame, strict=False):
        own = table._own_types.get(written.name)
        if own is None:
            column = written if read.dtype == pl.String else read
        elif own == written.dtype:
            column = written
        else:
            column = written == "true" if own == pl.Boolean else written.cast(own, strict=False)
        columns.append(column.alias(written.name))
    return pl.DataFrame(columns)


def empty_headers(table: Table, typed: bool) -> list[str]:
    """Return the columns that the table's header, if it has one, left without a name."""
    names = [name for name in table._unnamed if name in table.frame.columns]
    if len(names) == table.frame.width:
        return []
    if names and typed:
        warn(f"{table.name}: a column with an empty header is written as {listing(names)}.")
    return names


class Blanks:
    """Puts back the empty rows of one file, batch by batch, but for those at its end."""

    def __init__(self) -> None:
        self.waiting: Ints = np.empty(0, np.int64)
        self.count, self.name, self.first = 0, "", ""

    def restore(self, table: Table, frame: pl.DataFrame) -> pl.DataFrame:
        """Return `frame`, which has the table's rows, with a row of nulls for each empty one."""
        lines = np.concatenate([self.waiting, table._blank_lines])
        within = lines < (table.lines[-1] if len(table.lines) else 0)
        lines, self.waiting = lines[within], lines[~within]
        if not len(lines):
            return frame
        self.count += len(lines)
        self.name, self.first = table.name, self.first or f"{table._unit} {lines.min()}"
        order = np.concatenate([table.lines, lines]).argsort()
        return pl.concat([frame, frame.clear(len(lines))])[order]

    def report(self) -> None:
        """Warn of the rows that were put back."""
        if self.count:
            warn(
                f"{self.name}: empty rows keep their place, and get no decision. It has "
                f"{self.count:,}, and the first is {self.first}."
            )
