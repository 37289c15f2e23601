"""Writing tables, whole or batch by batch, in which text stays text."""

import gzip
import io
import sys
import tempfile
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl

from costhull._errors import InputError, quote
from costhull.output._endings import check_ending
from costhull.output._files import PathLike, atomic_write, printable

_FORMULA = r"^(\s*[=@]|\s*[-+]|[\t\r])"
# A number with its sign, or signs alone, start like a formula but run nothing.
_HARMLESS = r"^ *([-+][\p{Sc} ]*[0-9.,' \u00a0\u202f]*([eE][-+]?[0-9]+)?[\p{Sc}% ]*|[-+]+|[=@])$"
_PARQUET, _JSON_LINES = (".parquet", ".pq"), (".jsonl", ".ndjson")

Append = Callable[[pl.DataFrame], None]


def write_table(frame: pl.DataFrame, path: PathLike | None = None) -> None:
    """Write a table to `path`, or as CSV to standard output if that is None or "-".

    The name's ending chooses Parquet, JSON Lines, TSV or else CSV; `.gz` compresses text. In CSV
    and TSV, text that a spreadsheet would run as a formula gets an apostrophe before it.
    """
    with table_writer(path) as append:
        append(frame)


def table_ending(path: PathLike | None) -> str:
    """Return the ending that chooses a table's format, or refuse one that cannot be written."""
    endings = (".csv", ".tsv", ".tab", *_JSON_LINES, *_PARQUET)
    return check_ending(path, "a table", endings, gzip=True)


def keeps_types(path: PathLike | None) -> bool:
    """Tell whether a table is written in a format that has types, and needs each column's name."""
    return table_ending(path) in (*_JSON_LINES, *_PARQUET)


@contextmanager
def table_writer(path: PathLike | None = None, unnamed: Container[str] = ()) -> Iterator[Append]:
    """Yield a function that appends a frame to one output, as `write_table` would write it.

    The file appears only when the block ends without an error. Memory does not grow with it.
    In CSV and TSV, the columns that are `unnamed` at the first frame get an empty header.
    """
    if path is None or path == "-":
        yield _text_appender(_to_stdout, ".csv", unnamed)
        return
    suffix = table_ending(path)
    with ExitStack() as stack:
        file = stack.enter_context(atomic_write(path))
        if Path(path).suffix.lower() == ".gz":
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        if suffix in _PARQUET:
            yield stack.enter_context(_parquet_appender(file))
        else:
            yield _text_appender(file.write, suffix, unnamed)


def _to_stdout(data: bytes) -> None:
    if sys.stdout.isatty():
        sys.stdout.write("\n".join(map(printable, data.decode().split("\n"))))
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
    else:
        sys.stdout.write(data.decode())
    sys.stdout.flush()


def _text_appender(
    write: Callable[[bytes], object], suffix: str, unnamed: Container[str]
) -> Append:
    delimiter = "\t" if suffix in (".tsv", ".tab") else ","
    started = False

    def append(frame: pl.DataFrame) -> None:
        nonlocal started
        if suffix in _JSON_LINES:
            write(frame.write_ndjson().encode())
            return
        if not started:
            names = [None if name in unnamed else name for name in frame.columns]
            write(csv_rows(pl.DataFrame([names], orient="row"), delimiter))
            started = True
        for part in frame.iter_slices(100_000):
            write(csv_rows(part, delimiter))

    return append


def csv_rows(frame: pl.DataFrame, delimiter: str = ",") -> bytes:
    """Return a frame's rows as CSV in which no cell is a formula."""
    buffer = io.BytesIO()
    if foreign := [x for x in frame if isinstance(x.dtype, pl.Extension)]:
        raise InputError(
            f"Column {quote(foreign[0].name)} has the type {foreign[0].dtype}, which CSV cannot "
            "hold. Write Parquet, or save the column as text."
        )
    safe = pl.DataFrame([_as_cells(column).alias(f"c{at}") for at, column in enumerate(frame)])
    safe.write_csv(buffer, include_header=False, separator=delimiter)
    return buffer.getvalue()


def _as_cells(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if kind.is_nested() or kind in (pl.Binary, pl.Duration, pl.Object):
        column = pl.Series([x if x is None else str(x) for x in column.to_list()], dtype=pl.String)
    elif kind not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    risky = text.str.contains(_FORMULA).arg_true()
    risky = risky.filter(~text.gather(risky).str.contains(_HARMLESS))
    return text.clone().scatter(risky, "'" + text.gather(risky)) if len(risky) else text


@contextmanager
def _parquet_appender(file: IO[bytes]) -> Iterator[Append]:
    # polars cannot append to a Parquet file, so the batches wait on disk, and are then streamed.
    with tempfile.TemporaryDirectory(prefix="costhull-") as folder:
        parts: list[Path] = []
        empties: list[pl.DataFrame] = []

        def append(frame: pl.DataFrame) -> None:
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            empties.append(pl.DataFrame(schema=frame.schema))
            with _disk_errors():
                frame.write_parquet(parts[-1], compression="lz4")

        yield append
        with _disk_errors():
            # A column may hold whole numbers or days in one batch, and finer values in the next.
            types = pl.concat(empties, how="vertical_relaxed").schema if parts else None
            for part, empty in zip(parts, empties, strict=True):
                if types is not None and empty.schema != types:
                    pl.read_parquet(part.read_bytes()).cast(types).write_parquet(part)
            (pl.scan_parquet(parts, glob=False) if parts else pl.LazyFrame()).sink_parquet(file)


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error).splitlines()[0]) from None
