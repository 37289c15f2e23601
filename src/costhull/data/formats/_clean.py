"""The quick way through a long, clean CSV file: polars reads it all, numbers parsed at once.

Meanwhile a second thread looks through the bytes for whatever polars would misread in silence.
If it finds any, the result is dropped, and the file is read block by block.
"""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from costhull._errors import InputError
from costhull.costs import loose_form
from costhull.data.cells import Cells, InputFile, Options, mark_absent, text_blocks
from costhull.data.formats._delimited import Delimiting, find_layout
from costhull.data.formats._header import rows_of_data
from costhull.data.formats._records import quotes_regular, split_regular
from costhull.data.typing import plain_columns

MIN_BYTES = 4 << 20
_SAMPLE_BYTES = 1 << 17
# Small enough for every pass over a block to stay in the processor's cache.
_CENSUS_BYTES = 1 << 18


@dataclass
class _Census:
    lines: int = 0
    delimiters: int = 0
    empty_last_lines: int = 0
    leading_zeros: bool = False


def read_clean(source: InputFile, options: Options, keep_text: Collection[str]) -> Cells | None:
    """Return all the cells, or None. Columns whose `loose_form` is in `keep_text` stay text."""
    plain = source.packing is None and options.encoding in (None, "utf-8") and not options.missing
    commas = "," in (options.decimal, *options.notation.ways.values())
    if not plain or commas or source.size < MIN_BYTES or 0 in source.head:
        return None
    layout = find_layout(next(text_blocks(source, options.encoding), b""), source, options)
    schema = _guess_schema(layout, keep_text)
    if schema is None:
        return None
    with ThreadPoolExecutor(1) as pool:
        counting = pool.submit(_take_census, source, layout)
        frame = _read(source, layout, schema)
        census = counting.result()
    if census is None:
        return None
    whole = [name for name, dtype in schema.items() if dtype == pl.Int64]
    # Only as text can 007 be told from 7, or a long key from a number.
    if whole and (frame is None or census.leading_zeros or _has_long_keys(frame, whole)):
        frame = _read(source, layout, schema | dict.fromkeys(whole, pl.String))
    if frame is None or len(frame) != census.lines:
        return None
    frame = frame.head(len(frame) - census.empty_last_lines)
    if frame.to_series(frame.width - 1).has_nulls():
        texts = (column for column in frame if column.dtype == pl.String)
        quoted = sum(x.str.count_matches(layout.delimiter, literal=True).sum() for x in texts)
        if census.delimiters - quoted != len(frame) * (frame.width - 1):
            return None
    lines = np.arange(layout.line, layout.line + len(frame))
    point, unnamed = pl.Float64 in schema.values(), layout.header.unnamed
    cells = Cells(
        mark_absent(frame, layout.marks, guarded=False) if layout.marks else frame,
        lines,
        unnamed=unnamed,
        delimiter=layout.delimiter,
        decimal_point=point,
        has_absent=bool(layout.marks),
    )
    return rows_of_data(cells, layout.header, source)


def _guess_schema(
    layout: Delimiting, keep_text: Collection[str]
) -> dict[str, type[pl.DataType]] | None:
    sample = layout.body[: layout.body.find(b"\n", _SAMPLE_BYTES) + 1] or layout.body
    schema: dict[str, type[pl.DataType]] = dict.fromkeys(layout.header.names, pl.String)
    split = split_regular(sample, layout.delimiter, schema) if sample else None
    if split is None:
        return None
    # Row numbers are ignored, and so stay as written.
    row_numbers = layout.header.unnamed == layout.header.names[:1]
    plain = plain_columns(split[0][:, 1:] if row_numbers and len(schema) > 1 else split[0]).items()
    return schema | {name: type(x.dtype) for name, x in plain if loose_form(name) not in keep_text}


def _read(
    source: InputFile, layout: Delimiting, schema: dict[str, type[pl.DataType]]
) -> pl.DataFrame | None:
    try:
        return pl.read_csv(
            source.path.absolute(),
            has_header=False,
            separator=layout.delimiter,
            skip_lines=layout.line - 1,
            schema=schema,
            glob=False,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None


def _has_long_keys(frame: pl.DataFrame, whole: list[str]) -> bool:
    return bool(
        frame[whole]
        .select(pl.any_horizontal((pl.all().max() >= 10**18) | (pl.all().min() <= -(10**18))))
        .item()
    )


def _take_census(source: InputFile, layout: Delimiting) -> _Census | None:
    """Count the body's lines and delimiters. Return None for odd quotes or an odd encoding."""
    census, mark, skip = _Census(), ord(layout.delimiter), layout.offset
    try:
        for block in text_blocks(source, "utf-8", _CENSUS_BYTES):
            block, skip = block[skip:], max(0, skip - len(block))
            data = np.frombuffer(block, np.uint8)
            if b'"' in block:
                quotes = np.flatnonzero(data == ord('"'))
                if not quotes_regular(data, quotes, layout.delimiter):
                    return None
                # polars reads "NA" and NA alike.
                starts = quotes[::2][np.diff(quotes)[::2] == 3] + 1
                if (
                    layout.marks
                    and ((data[starts] == ord("N")) & (data[starts + 1] == ord("A"))).any()
                ):
                    return None
            delimiters = data == mark
            census.lines += int(np.count_nonzero(data == ord("\n")))
            census.delimiters += int(np.count_nonzero(delimiters))
            # Line feeds, spaces, quotes and commas all come before the digits in ASCII.
            opening = data <= ord(",") if mark <= ord(",") else delimiters | (data <= ord('"'))
            zeros = data[:-1] == ord("0")
            zeros[1:] &= opening[:-2]
            zeros &= data[1:] - ord("0") < 10
            census.leading_zeros |= bool(zeros.any())
            tail = block[-1000:]
            census.empty_last_lines = max(0, len(tail) - len(tail.rstrip(b"\n")) - 1)
    except InputError:
        return None
    return census
