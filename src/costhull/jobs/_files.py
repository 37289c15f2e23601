"""A table's file as a row source."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from costhull._errors import InputError, advice, listing, unwarned
from costhull.data.formats import Table, check_pairing, list_slices, read_batches, read_table
from costhull.data.rows import InMemory, RowSource, Streamed
from costhull.output import printable


@dataclass(frozen=True, eq=False)
class TableFile:
    """Where a table is, and how it was saved.

    Attributes
    ----------
    types, options : the user's own, as `read_table` takes them.
    on_cluster : whether Dask's workers read it. It is then Parquet: a file, or a folder of them.
    beside : more columns, from a file of their own that has the same rows.
    """

    path: str
    types: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    on_cluster: bool = False
    beside: Table | None = None

    @property
    def name(self) -> str:
        """Its name, for messages."""
        return "standard input" if self.path == "-" else printable(self.path)

    @property
    def pipe(self) -> bool:
        """Whether it can be read only once."""
        return self.path == "-" or not (Path(self.path).is_file() or Path(self.path).is_dir())

    def has(self, column: str) -> bool:
        """Tell whether it is known to have a column. A pipe cannot be looked into."""
        with unwarned():
            return not self.pipe and column in next(self.open({}, whole=False).map(_columns))

    def read(
        self, known: Mapping[str, Any], target: str | None = None, infer: bool = False
    ) -> Table:
        """Read it whole. Unless it is to `infer` their types, other columns are left as written."""
        types = self._types(known)
        table = read_table(self.path, target=target, types=types, infer=infer, **self.options)
        (table,) = self._paired([table])
        return table

    def open(
        self,
        known: Mapping[str, Any],
        target: str | None = None,
        *,
        infer: bool = False,
        whole: bool,
    ) -> RowSource[Table]:
        """Return what `read` would, in batches: on the cluster, or else `whole` or streamed."""
        types = self._types(known)
        if self.on_cluster:
            from costhull.cluster import Part, Parts

            parts = [
                Part(
                    piece.name,
                    partial(piece.read, target, types, infer, **self.options),
                    within=f", in the rows from row {piece.start + 1} on" if piece.start else "",
                )
                for piece in list_slices(self.path)
            ]
            return Parts(parts, self.name)
        if self.path != "-" and Path(self.path).is_dir():
            raise InputError(
                f"{self.name} is a folder. Name a file in it, or add ",
                advice("{scheduler=local} to read all its Parquet files as one table."),
            )
        if whole:
            return InMemory(self.read(known, target, infer), self.name)

        def batches() -> Iterator[tuple[str, Table]]:
            tables = read_batches(self.path, types=types, target=target, **self.options)
            for number, table in enumerate(self._paired(tables)):
                later = number and len(table.frame)
                yield f", in the rows from {table.where(0)} on" if later else "", table

        return Streamed(batches, self.name, self.pipe)

    def _types(self, known: Mapping[str, Any]) -> dict[str, Any]:
        """The types that a model or a role has give way only to the user's span of years."""
        spans = {name: kind for name, kind in self.types.items() if ":" in kind}
        return {**self.types, **known, **spans}

    def _paired(self, tables: Iterable[Table]) -> Iterator[Table]:
        if self.beside is None:
            yield from tables
            return
        done, n_rows = 0, len(self.beside.frame)
        for table in tables:
            start, done = done, done + len(table.frame)
            if done > n_rows:
                break
            columns = self.beside.frame[start:done]
            if twice := [name for name in columns.columns if name in table.frame.columns]:
                raise InputError(
                    f"{self.beside.name} and {table.name} both have the column {listing(twice)}. "
                    "Rename one, or give only the file that holds everything."
                )
            check_pairing(table, self.beside, start)
            yield replace(table, frame=table.frame.hstack(columns))
        if done != n_rows:
            raise InputError(
                f"{self.beside.name} has probabilities for {n_rows:,} rows, but {self.name} has "
                f"{'more' if done > n_rows else f'{done:,}'}. They must be the same rows, in the "
                "same order."
            )


def _columns(table: Table) -> list[str]:
    return table.frame.columns


def without_cells(table: Table) -> Table:
    """Return all that a table says but its cells, which is small enough to keep or send."""
    # Clearing a frame would keep its buffers.
    return replace(table, frame=pl.DataFrame(schema=table.frame.schema), _written=pl.DataFrame)
