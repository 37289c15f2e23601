"""A folder of Parquet files, as slices that separate processes can read."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack
from urllib.parse import unquote

import numpy as np
import polars as pl

from costhull._errors import InputError
from costhull.estimators._lazy import differing_columns
from costhull.files._cells import Cells, Options, ReadOptions, Types, check_names, foreign_errors
from costhull.files._limits import check_columns
from costhull.files._output import printable
from costhull.files._read import TableReading
from costhull.files._table import Table

SLICE_CELLS = 8_000_000

_SUFFIXES = (".parquet", ".pq", ".parq")
_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Slice:
    """Some rows of one file. `keys` are the columns that its folders give, as in year=2024/."""

    path: Path
    name: str
    start: int
    n_rows: int
    columns: tuple[str, ...]
    keys: tuple[tuple[str, Any, Any], ...]

    def read(
        self, target: str | None, types: Types, infer: bool, **options: Unpack[ReadOptions]
    ) -> Table:
        """Read as `read_table` does, but for text, which no slice can judge for the others.

        Unless `types` says otherwise, text is categories, spelt exactly.
        """
        if not self.path.is_file():
            raise InputError(
                f"a worker cannot find it. Each must see it as {printable(self.path)}."
            )
        with foreign_errors("Parquet file", "Get a whole copy."):
            frame = _scan(self.path).slice(self.start, self.n_rows).collect()
        keys = [
            pl.repeat(x, len(frame), dtype=kind, eager=True).alias(k) for k, x, kind in self.keys
        ]
        frame = frame.hstack(keys)[list(self.columns)]
        ignored = [name for name in frame.columns if _is_index(name)]
        if infer:
            texts = [x.name for x in frame if x.dtype == pl.String and x.name not in ignored]
            types = dict.fromkeys(texts, "category") | dict(types)
            options["exact_labels"] = True
        reading = TableReading(self.path, Options(**options), target, types, infer)
        reading.source.name = self.name
        lines = np.arange(len(frame)) + self.start + 1
        with reading.source.naming():
            return reading.table(Cells(frame, lines, "row", ignored=ignored, has_types=True))


def list_slices(folder: str) -> list[Slice]:
    """Cut a Parquet file, or all that are under a folder, into slices. It reads no rows."""
    root, slices = Path(folder), []
    for path in _files(root):
        name = printable(path)
        try:
            with foreign_errors("Parquet file", "With --scheduler, tables must be Parquet."):
                columns = _scan(path).collect_schema().names()
                n_rows = _scan(path).select(pl.len()).collect().item()
            check_columns(len(columns))
            check_names(columns)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        pairs = (part.partition("=") for part in path.relative_to(root).parent.parts)
        given = {unquote(key): unquote(value) for key, sign, value in pairs if sign}
        keys = tuple((k, v, pl.String) for k, v in given.items() if k not in columns)
        columns += [key[0] for key in keys]
        step = max(1, SLICE_CELLS // max(1, len(columns)))
        for start in range(0, n_rows, step):
            slices.append(Slice(path.absolute(), name, start, step, tuple(columns), keys))
    if not slices:
        raise InputError(f"{printable(folder)} has no rows.")
    return _alike(slices)


def _files(root: Path) -> list[Path]:
    root.stat()
    if not root.is_dir():
        return [root]
    # Writers keep their notes and unfinished parts under names that start with _ or a dot.
    paths = [
        path
        for path in root.rglob("*")
        if path.is_file() and not any(x[0] in "_." for x in path.relative_to(root).parts)
    ]
    # Some writers give their files no ending.
    found = [x for x in paths if x.suffix.lower() in _SUFFIXES or _starts_like_parquet(x)]
    if not found:
        raise InputError(f"{printable(root)} holds no Parquet files. Save the table as Parquet.")
    return sorted(found, key=lambda path: _in_counting_order(str(path)))


def _starts_like_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _in_counting_order(name: str) -> list[Any]:
    return [int(x) if at % 2 else x for at, x in enumerate(re.split(r"([0-9]+)", name))]


def _alike(slices: list[Slice]) -> list[Slice]:
    """Check that all have the first one's columns, and give each key one type."""
    first, texts = slices[0], set()
    expected = [name for name in first.columns if not _is_index(name)]
    for piece in slices:
        if problem := differing_columns([x for x in piece.columns if not _is_index(x)], expected):
            raise InputError(
                f"{piece.name} {problem}, unlike {first.name}. Give all files the same columns."
            )
        texts |= {
            k for k, v, _ in piece.keys if not re.fullmatch(rf"0|-?[1-9]\d{{0,17}}|{_NULL}", v)
        }

    def typed(key: str, value: str, _: Any) -> tuple[str, Any, Any]:
        convert, kind = (str, pl.String) if key in texts else (int, pl.Int64)
        return key, None if value == _NULL else convert(value), kind

    shared = set(first.columns).intersection(*(piece.columns for piece in slices))
    columns = tuple(name for name in first.columns if name in shared)
    return [replace(x, columns=columns, keys=tuple(typed(*key) for key in x.keys)) for x in slices]


def _is_index(name: str) -> bool:
    """Tell the names under which pandas and Dask save an index that has none."""
    return name.startswith(("__index_level_", "__null_dask_index__"))


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
