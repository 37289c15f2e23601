"""Parquet, through polars, and through pyarrow for what polars cannot read."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import InputError, quote
from costhull.data.cells import (
    Cells,
    InputFile,
    Options,
    check_columns,
    check_names,
    check_packed_cells,
    foreign_errors,
)
from costhull.data.formats._declared import exact_numbers

BATCH_CELLS = 2_000_000

_REMEDY = "Get a whole copy."
_MOST_DIGITS = 38


def is_index(name: str) -> bool:
    """Tell the names under which pandas and Dask save an index that has none."""
    return name.startswith(("__index_level_", "__null_dask_index__"))


@dataclass(frozen=True)
class ParquetFile:
    """A file's outline. Its columns are decoded as `stored`, and given out as `dtypes`.

    `long` columns are decimals of more digits than polars holds. They are given out as text.
    """

    path: Path
    n_rows: int
    stored: Mapping[str, pl.DataType]
    dtypes: Mapping[str, pl.DataType]
    long: tuple[str, ...]

    def cells(self, start: int, n_rows: int) -> Cells:
        """Read some of the rows."""
        n_rows = min(n_rows, self.n_rows - start)
        with foreign_errors("Parquet file", _REMEDY):
            scan = _scan(self.path, self.stored)
            columns = {x.name: x for x in scan.slice(start, n_rows).collect()}
            if self.long:
                columns |= self._long_decimals(start, n_rows)
            frame = pl.DataFrame([_as(columns[name], kind) for name, kind in self.dtypes.items()])
        return Cells(
            frame,
            np.arange(len(frame)) + start + 1,
            "row",
            typed={name: exact_numbers(frame[name]) for name in self.long},
            ignored=[*filter(is_index, frame.columns)],
            has_types=True,
        )

    def _long_decimals(self, start: int, n_rows: int) -> dict[str, pl.Series]:
        with _arrow(self.path) as file:
            groups = range(file.num_row_groups)
            ends = np.cumsum([0, *(file.metadata.row_group(at).num_rows for at in groups)])
            needed = [at for at in groups if ends[at] < start + n_rows and ends[at + 1] > start]
            table = file.read_row_groups(needed, self.long)
        table = table.slice(start - ends[min(needed, default=0)], n_rows)
        return {name: pl.Series(name, table[name].cast("string")) for name in self.long}


def open_parquet(path: Path, remedy: str = _REMEDY) -> ParquetFile:
    """Read a file's outline. `remedy` is for one that cannot be read."""
    with foreign_errors("Parquet file", remedy):
        scan = _scan(path)
        stored = dict(scan.collect_schema())
        check_columns(len(stored))
        check_names(stored)
        long = tuple(
            name
            for name, kind in stored.items()
            if isinstance(kind, pl.Decimal) and (kind.precision or 0) > _MOST_DIGITS
        )
        if long and not find_spec("pyarrow"):
            raise InputError(
                f"column {quote(long[0])} holds decimals of over {_MOST_DIGITS} digits. To read "
                "them: pip install pyarrow. Or save the column as floats."
            )
        stored |= _int96(path, stored)
        dtypes = {x: pl.String() if x in long else _usable(kind) for x, kind in stored.items()}
        return ParquetFile(
            path.absolute(),
            scan.select(pl.len()).collect().item(),
            {name: kind for name, kind in stored.items() if name not in long},
            dtypes | _ordered(path, stored),
            long,
        )


def fits(source: InputFile, options: Options) -> bool:
    """Tell Parquet from a header that starts with PAR1."""
    start, after = source.head[:4], source.head[4:5]
    return start == b"PAR1" and not after.isalnum() and after not in b",;\t|_ "


def read(source: InputFile, options: Options) -> Iterator[Cells]:
    """Yield the columns in their own types, whole or in batches; always at least once."""
    file = open_parquet(source.unpacked())
    # A model knows the order already.
    unordered = not options.every_row and not find_spec("pyarrow")
    if unordered and '"ordered": true' in pl.read_parquet_metadata(file.path).get("pandas", ""):
        raise InputError(
            "it holds pandas' ordered categories. To read their order: pip install pyarrow. Or "
            "save those columns as text."
        )
    if not options.batches:
        check_packed_cells(file.n_rows * len(file.dtypes), file.path.stat().st_size)
    step = max(1, BATCH_CELLS // max(1, len(file.dtypes)) if options.batches else file.n_rows)
    for start in range(0, max(1, file.n_rows), step):
        yield file.cells(start, step)


def _scan(path: Path, schema: Mapping[str, pl.DataType] | None = None) -> pl.LazyFrame:
    # polars has no argument for this, and without it fails on a zone such as +05:30.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    return pl.scan_parquet(
        path.absolute(), glob=False, hive_partitioning=False, schema=schema, extra_columns="ignore"
    )


def _arrow(path: Path) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(path)


def _int96(path: Path, stored: dict[str, pl.DataType]) -> dict[str, pl.DataType]:
    """Return microseconds for the moments that Spark and Hive save: nanoseconds end in 2262."""
    coarser: dict[str, pl.DataType] = {
        name: pl.Datetime("us", kind.time_zone)
        for name, kind in stored.items()
        if isinstance(kind, pl.Datetime) and kind.time_unit == "ns"
    }
    # polars does not say which moments are INT96, but decodes only those in a unit of our choice.
    with suppress(pl.exceptions.SchemaError):
        if coarser:
            _scan(path, coarser).head(1).collect()
        return coarser
    return {}


def _usable(kind: pl.DataType) -> pl.DataType:
    """Give UTC for a zone that is only an offset, as polars cannot calculate with one."""
    if isinstance(kind, pl.Datetime) and (kind.time_zone or "").startswith(("+", "-")):
        return pl.Datetime(kind.time_unit, "UTC")
    return kind


def _as(column: pl.Series, kind: pl.DataType) -> pl.Series:
    return column if column.dtype == kind else column.cast(kind)


def _ordered(path: Path, stored: dict[str, pl.DataType]) -> dict[str, pl.DataType]:
    """Return the levels of the ordered categoricals of pandas and R, which polars passes over."""
    names = [name for name, kind in stored.items() if kind == pl.Categorical]
    if not names or not find_spec("pyarrow"):
        return {}
    with _arrow(path) as arrow:
        fields = map(arrow.schema_arrow.field, names)
        levels: dict[str, list[str]] = {x.name: [] for x in fields if x.type.ordered}
        for group in range(arrow.num_row_groups if levels else 0):
            for first in islice(arrow.iter_batches(1, [group], list(levels)), 1):
                for name, found in levels.items():
                    found += first[name].dictionary.to_pylist()
    return {name: pl.Enum(list(dict.fromkeys(found))) for name, found in levels.items() if found}
