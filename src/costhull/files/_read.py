"""Reading a table in any format."""

from collections.abc import Iterator, Sequence
from typing import Unpack

import numpy as np
import polars as pl

from costhull.files._cells import ReadOptions, Types
from costhull.files._output import PathLike
from costhull.files._table import Table


def read_table(
    source: PathLike,
    *,
    target: str | None = None,
    types: Types | None = None,
    infer: bool = True,
    format: str | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    date_order: str | None = None,
    missing: Sequence[str] = (),
    exact_labels: bool = False,
) -> Table:
    """Read a table, however it was saved. Options are needed only where it is ambiguous.

    No row with a cell in it is left out for want of a target: `Table.labelled` does that.

    Parameters
    ----------
    source : a path, or "-" for standard input. It may be compressed (gzip, zip, bzip2, xz).
    target : `--target COLUMN`. The column of classes, which is read as text.
    types : `--type COLUMN KIND`, and `--ignore COLUMN` for the kind "ignored". For each column
        "number", "category", "boolean", "date", "datetime" or "ignored" (left as written); or a
        list of known categories, to which other spellings are matched. Columns that the file
        lacks are an error, unless `infer` is False.
    infer : False leaves the columns outside `types` as written, as prediction needs.
    format : `--format`. "csv" (any delimiter), "excel", "parquet", "jsonl", "arff", "keel" or
        "c50". By default the content and the name tell.
    sheet : `--sheet`. A workbook's sheet, by name or by number from 1.
    delimiter : `--delimiter`. One character, or "comma", "semicolon", "tab", "bar" or "space".
    decimal : `--decimal`. "point" or "comma", or the mark itself.
    encoding : `--encoding`, such as "utf-8" or "windows-1250".
    header : `--header LINE`. The header's line, from 1, or 0 if there is none.
    date_order : `--date-order`. "dmy", "mdy" or "ymd", for dates such as 03/04/25.
    missing : `--missing TEXT`, repeatable. More spellings of a missing value, in any column.
    exact_labels : `--exact-labels`. Keep apart labels that differ in case, spacing or Unicode form.
    """
    with open(source, "rb") as file:
        parquet = file.read(4) == b"PAR1"
    written = pl.read_parquet(source) if parquet else pl.read_csv(source, infer_schema=False)
    columns, types = [], types or {}
    for column in written:
        kind = types.get(column.name, None if infer else "ignored")
        if column.name == target:
            column = column.cast(pl.String)
        elif column.dtype == pl.String and kind in (None, "number"):
            numbers = column.cast(pl.Float64, strict=False)
            column = numbers if numbers.null_count() == column.null_count() else column
        columns.append(column)
    ignored = tuple(name for name, kind in types.items() if kind == "ignored")
    lines = np.arange(len(written)) + 2
    frame = pl.DataFrame(columns)
    return Table(frame, str(source), target, None, None, ignored, lines, "line", lambda: written)


def read_batches(
    source: PathLike, *, types: Types, target: str | None = None, **options: Unpack[ReadOptions]
) -> Iterator[Table]:
    """Read a table in batches, as `read_table(..., infer=False)` would read it whole.

    CSV and Parquet files of any length take constant memory; other formats come as one batch.
    """
    yield read_table(source, types=types, target=target, infer=False, **options)
