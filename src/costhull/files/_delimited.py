"""CSV and its kin, block by block."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import polars as pl

from costhull._errors import InputError, quote
from costhull._types import Ints
from costhull.files._cells import Cells, Options, text_frame
from costhull.files._header import HEAD_ROWS, Header, find_header, rows_of_data
from costhull.files._records import guess_delimiter, split_records, split_regular
from costhull.files._source import Source
from costhull.files._text import text_blocks

_EXCEL_HINT = re.compile(rb'"?sep=([^"\n\x80-\xff])"?\n')


@dataclass(frozen=True)
class Layout:
    """What the first block shows. The rows are its `body`, from byte `offset` and line `line`."""

    delimiter: str
    header: Header
    line: int
    offset: int
    body: bytes


def read_delimited(source: Source, options: Options) -> Iterator[Cells]:
    """Yield the cells as text; always at least one batch."""
    blocks = text_blocks(source, options.encoding)
    layout = find_layout(next(blocks, b""), source, options)
    header = layout.header
    splitter = _Splitter(source, header, layout.delimiter, layout.line, blocks)
    for frame, lines in splitter.split(layout.body):
        blank, splitter.blank_lines = np.array(splitter.blank_lines, np.int64), []
        cells = Cells(
            frame, lines, unnamed=header.unnamed, delimiter=layout.delimiter, blank_lines=blank
        )
        yield rows_of_data(cells, header, source)


def find_layout(block: bytes, source: Source, options: Options) -> Layout:
    """Find the delimiter and the header in a file's first block."""
    delimiter, text = choose_delimiter(block, options)
    head = _head(text, HEAD_ROWS + (options.header or 0))
    records = list(split_records(head, delimiter, whole=False))
    header = find_header(records, options, source, "line")
    line = records[header.body][0] if header.body < len(records) else len(head) + 1
    # Splitting strictly refuses a header whose open quote has swallowed the rows.
    list(split_records(head[: line - 1], delimiter))
    body = text[sum(len(passed.encode()) for passed in head[: line - 1]) :]
    return Layout(delimiter, header, line, len(block) - len(body), body)


def choose_delimiter(block: bytes, options: Options) -> tuple[str, bytes]:
    """Return the delimiter, and the block with Excel's `sep=;` line, if it has one, emptied."""
    if hint := _EXCEL_HINT.match(block):
        return options.delimiter or hint[1].decode(), block[hint.end() - 1 :]
    head = "".join(
        _head(block, HEAD_ROWS + (options.header or 0))[max(options.header or 1, 1) - 1 :]
    )
    return options.delimiter or guess_delimiter(head, options.expected), block


def _head(block: bytes, count: int) -> list[str]:
    """Return the first lines: `count` of them, not counting empty ones."""
    lines = []
    for line in islice(io.BytesIO(block), count + 10_000):
        lines.append(line.decode())
        count -= bool(line.strip(b",;| \t\n"))
        if not count:
            break
    return lines


class _Splitter:
    def __init__(
        self, source: Source, header: Header, delimiter: str, line: int, blocks: Iterator[bytes]
    ) -> None:
        self.source, self.header, self.delimiter = source, header, delimiter
        self.line, self.blocks = line, blocks
        self.schema = dict.fromkeys(header.names, pl.String)
        self.after_gap = False
        self.blank_lines: list[int] = []
        # A row may stop after the last column that has a name.
        cells = header.cells or header.names
        self.least = max(at for at, cell in enumerate(cells, start=1) if cell)

    def split(self, block: bytes | None) -> Iterator[tuple[pl.DataFrame, Ints]]:
        """Yield the rows of `block` and of those after it, with their lines."""
        while block is not None:
            rest = b""
            if block and (split := split_regular(block, self.delimiter, self.schema)):
                frame, lines = split[0], split[1] + self.line
                self.line += split[2]
            else:
                frame, lines, rest = self._split_irregular(block)
            yield frame, lines
            block = rest or next(self.blocks, None)

    def _split_irregular(self, block: bytes) -> tuple[pl.DataFrame, Ints, bytes]:
        """Split a block, and what its last record needs of the next; return the rest of that."""
        buffer, first_line, end = io.BytesIO(block), self.line, self.line + block.count(b"\n")

        def lines() -> Iterator[str]:
            nonlocal buffer
            for more in chain([block], self.blocks):
                buffer = io.BytesIO(more)
                for line in buffer:
                    self.line += 1
                    yield line.decode()

        rows, starts = [], []
        for line, cells in split_records(lines(), self.delimiter, first_line) if block else ():
            if self._is_row(line, cells):
                rows.append(cells)
                starts.append(line)
            if self.line >= end:
                break
        return text_frame(rows, self.header.names), np.array(starts, np.int64), buffer.read()

    def _is_row(self, line: int, cells: list[str]) -> bool:
        """Bring a row to the header's width, or pass over an empty line or a remark, or refuse."""
        width = len(self.header.names)
        if len(cells) != width and not "".join(cells).strip():
            self.after_gap = True
            self.blank_lines.append(line)
            return False
        if self.least <= len(cells) and not "".join(cells[width:]).strip():
            cells[:] = cells[:width] + [""] * (width - len(cells))
            self.after_gap = False
            return True
        text = self.delimiter.join(cells)
        if text.startswith("#") or (self.after_gap and len(cells) == 1):
            self.source.note(f"passed over remarks, such as line {line}: {quote(text)}.", "remark")
            return False
        remedy = (
            f"Put quotes round cells that hold {quote(self.delimiter)}"
            if len(cells) > width
            else "Fill in the row or remove it"
        )
        raise InputError(
            f"line {line} has {len(cells):,} {'cell' if len(cells) == 1 else 'cells'}, but the "
            f"table has {width:,} columns: {quote(text)}. {remedy}, or give --delimiter or "
            "--header if the table was taken wrongly."
        )
