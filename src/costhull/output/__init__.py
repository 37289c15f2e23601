"""Writing: files that appear whole, tables in which text stays text, and numbers in words."""

from costhull.output._endings import check_ending
from costhull.output._files import (
    UNPRINTABLE,
    PathLike,
    atomic_write,
    drafted,
    printable,
    refuse_overwrite,
)
from costhull.output._layout import (
    WIDTH,
    amounts_like,
    grid,
    label_text,
    paragraph,
    percent,
    plural,
    quoted,
    share_cells,
    span,
    without_nan,
)
from costhull.output._tables import csv_rows, keeps_types, table_ending, table_writer, write_table

__all__ = [
    "UNPRINTABLE",
    "WIDTH",
    "PathLike",
    "amounts_like",
    "atomic_write",
    "check_ending",
    "csv_rows",
    "drafted",
    "grid",
    "keeps_types",
    "label_text",
    "paragraph",
    "percent",
    "plural",
    "printable",
    "quoted",
    "refuse_overwrite",
    "share_cells",
    "span",
    "table_ending",
    "table_writer",
    "without_nan",
    "write_table",
]
