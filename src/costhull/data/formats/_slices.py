"""A folder of Parquet files, as slices that separate processes can read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from costhull._errors import InputError, about, listing, quote, warn
from costhull.data.cells import Options, Types
from costhull.data.formats._parquet import ParquetFile, is_index, open_parquet
from costhull.data.formats._read import TableReading
from costhull.data.formats._table import Table
from costhull.output import printable

SLICE_CELLS = 8_000_000

_SUFFIXES = (".parquet", ".pq", ".parq")
_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Slice:
    """Some rows of one file. `keys` are the columns that its folders give, as in year=2024/."""

    file: ParquetFile
    name: str
    start: int
    n_rows: int
    columns: tuple[str, ...]
    keys: tuple[tuple[str, Any, Any], ...]

    def read(self, target: str | None, types: Types, infer: bool, **options: Any) -> Table:
        """Read as `read_table` does, but for text, which no slice can judge for the others.

        Unless `types` says otherwise, text is categories, spelt exactly.
        """
        if not self.file.path.is_file():
            raise InputError(
                f"a worker cannot find it. Each must see it as {printable(self.file.path)}."
            )
        cells = self.file.cells(self.start, self.n_rows)
        frame = cells.frame
        keys = [
            pl.repeat(x, len(frame), dtype=kind, eager=True).alias(k) for k, x, kind in self.keys
        ]
        frame = frame.hstack(keys)[list(self.columns)]
        asked = Options(**options)
        if infer:
            settled = {*cells.ignored, *cells.typed}
            texts = [x.name for x in frame if x.dtype == pl.String and x.name not in settled]
            types = dict.fromkeys(texts, "category") | dict(types)
            options["exact_labels"] = True
        reading = TableReading(self.file.path, Options(**options), target, types, infer)
        reading.source.name = self.name
        with reading.source.naming():
            table = reading.table(replace(cells, frame=frame))
        return replace(table, notation=replace(table.notation, exact_labels=asked.exact_labels))


def list_slices(folder: str) -> list[Slice]:
    """Cut a Parquet file, or all that are under a folder, into slices. It reads no rows."""
    root, slices = Path(folder), []
    for path in _files(root):
        name = printable(path)
        with about(name):
            cut_short = path.is_file() and _starts_like_parquet(path)
            remedy = "Get a whole copy." if cut_short else "On a cluster, tables must be Parquet."
            file = open_parquet(path, remedy)
        columns = list(file.dtypes)
        pairs = (part.partition("=") for part in path.relative_to(root).parent.parts)
        given = {unquote(key): unquote(value) for key, sign, value in pairs if sign}
        keys = tuple((k, v, pl.String) for k, v in given.items() if k not in columns)
        columns += [key[0] for key in keys]
        step = max(1, SLICE_CELLS // max(1, len(columns)))
        for start in range(0, file.n_rows, step):
            slices.append(Slice(file, name, start, step, tuple(columns), keys))
    if not slices:
        raise InputError(f"{printable(folder)} has no rows.")
    return _with_common_types(_alike(slices))


def check_same_types(slices: list[Slice]) -> None:
    """Refuse files whose rows could not be written as one typed table."""
    first = slices[0]
    for piece in slices:
        for name in (x for x in first.columns if x in first.file.dtypes and x in piece.file.dtypes):
            if piece.file.dtypes[name] != first.file.dtypes[name]:
                raise InputError(
                    f"Column {quote(name)} is {first.file.dtypes[name]} in {first.name}, but "
                    f"{piece.file.dtypes[name]} in {piece.name}. Give it one type, or write CSV."
                )


def _with_common_types(slices: list[Slice]) -> list[Slice]:
    """Give a column one type where files differ only in how they store the same kind of value."""
    common = {}
    for name in slices[0].columns:
        found = {x.file.dtypes[name] for x in slices if name in x.file.dtypes} - {pl.Null()}
        if len(found) > 1 and all(x in (pl.String, pl.Categorical, pl.Enum) for x in found):
            found = {pl.String()}
        zones = {x.time_zone if isinstance(x, pl.Datetime) else x for x in found}
        if len(zones) == 1 or (found and all(x.is_numeric() for x in found)):
            empty = [pl.DataFrame(schema={name: x}) for x in sorted(found, key=str)]
            common[name] = pl.concat(empty, how="vertical_relaxed").schema[name]

    def retyped(file: ParquetFile) -> ParquetFile:
        return replace(file, dtypes={k: common.get(k, v) for k, v in file.dtypes.items()})

    return [replace(x, file=retyped(x.file)) for x in slices]


def _files(root: Path) -> list[Path]:
    root.stat()
    if not root.is_dir():
        return [root]
    paths = list(_walk(root, frozenset()))
    # Some writers give their files no ending.
    found = [x for x in paths if x.suffix.lower() in _SUFFIXES or _starts_like_parquet(x)]
    if not found:
        raise InputError(f"{printable(root)} holds no Parquet files. Save the table as Parquet.")
    if others := sorted(set(paths) - set(found)):
        names = listing(str(path.relative_to(root)) for path in others)
        warn(f"{printable(root)}: left out {names}, as only Parquet files are read.")
    return sorted(found, key=lambda path: _in_counting_order(str(path)))


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Yield the files under a folder, through links too."""
    if folder.resolve() in above:
        raise InputError(f"{printable(folder)} links to a folder above it. Remove the link.")
    # Writers keep their notes and unfinished parts under names that start with _ or a dot.
    for path in (x for x in folder.iterdir() if x.name[0] not in "_."):
        if path.is_dir():
            yield from _walk(path, above | {folder.resolve()})
        elif path.is_file():
            yield path
        elif not path.exists():
            raise InputError(f"{printable(path)} is a link to nothing. Restore it, or remove it.")


def _starts_like_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _in_counting_order(name: str) -> list[Any]:
    return [int(x) if at % 2 else x for at, x in enumerate(re.split(r"([0-9]+)", name))]


def _alike(slices: list[Slice]) -> list[Slice]:
    """Check that all have the first one's columns, and give each key one type."""
    # `rows` loads scikit-learn, which reading needs for nothing else.
    from costhull.data.rows import differing_columns

    first, texts = slices[0], set()
    expected = [name for name in first.columns if not is_index(name)]
    for piece in slices:
        if problem := differing_columns([x for x in piece.columns if not is_index(x)], expected):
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
