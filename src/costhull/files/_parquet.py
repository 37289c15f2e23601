"""Parquet, through polars."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from costhull.files._cells import Cells, check_names, foreign_errors
from costhull.files._limits import check_columns, check_packed_cells
from costhull.files._source import Source

BATCH_CELLS = 2_000_000

_REMEDY = "Get a whole copy."


def read_parquet(source: Source, *, batches: bool) -> Iterator[Cells]:
    """Yield the columns in their own types, whole or in `batches`; always at least once."""
    path = source.unpacked()
    with foreign_errors("Parquet file", _REMEDY):
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        names = scan.collect_schema().names()
        check_columns(len(names))
        check_names(names)
        n_rows = scan.select(pl.len()).collect().item()
    if not batches:
        check_packed_cells(n_rows * len(names), path.stat().st_size)
    step = max(1, BATCH_CELLS // max(1, len(names)) if batches else n_rows)
    # pandas saves an index that has no name under this one.
    ignored = [name for name in names if name.startswith("__index_level_")]
    for start in range(0, max(1, n_rows), step):
        with foreign_errors("Parquet file", _REMEDY):
            frame = scan.slice(start, step).collect()
        yield Cells(
            frame, np.arange(len(frame)) + start + 1, "row", ignored=ignored, has_types=True
        )
