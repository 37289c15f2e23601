"""CSV and its kin, block by block."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np
import polars as pl

from costhull._errors import InputError, advice, quote
from costhull._types import Ints
from costhull.data.cells import (
    ABSENT,
    Cells,
    InputFile,
    Options,
    guard_quoted,
    mark_absent,
    missing_marks,
    text_blocks,
    text_frame,
)
from costhull.data.formats._header import HEAD_ROWS, Header, find_header, is_comment, rows_of_data
from costhull.data.formats._records import guess_delimiter, split_records, split_regular

_EXCEL_HINT = re.compile(rb'"?sep=([^"\n\x80-\xff])"?\n')


@dataclass(frozen=True)
class Delimiting:
    """What the first block shows. The rows are its `body`, from byte `offset` and line `line`.

    `marks` has, for some columns, the text that is a missing value unless it is in quotes.
    """

    delimiter: str
    header: Header
    line: int
    offset: int
    body: bytes
    marks: Mapping[str, str]


def fits(source: InputFile, options: Options) -> bool:
    """Take any file, as the last resort."""
    return True


def read(source: InputFile, options: Options) -> Iterator[Cells]:
    """Yield the cells as text; always at least one batch."""
    blocks = text_blocks(source, options.encoding)
    layout = find_layout(next(blocks, b""), source, options)
    splitter = _Splitter(source, layout, blocks)
    for frame, lines in splitter.split(splitter.guarded(layout.body)):
        passed, splitter.passed = splitter.passed, {}
        cells = Cells(
            mark_absent(frame, layout.marks, splitter.has_guards) if layout.marks else frame,
            lines,
            unnamed=layout.header.unnamed,
            delimiter=layout.delimiter,
            blank_lines=np.array(list(passed), np.int64),
            has_absent=bool(layout.marks),
            remarks={line: text for line, text in passed.items() if text},
        )
        yield rows_of_data(cells, layout.header, source)


def find_layout(block: bytes, source: InputFile, options: Options) -> Delimiting:
    """Find the delimiter and the header in a file's first block."""
    delimiter, text = choose_delimiter(block, options)
    head = _head(text, HEAD_ROWS + (options.header or 0))
    records = list(split_records(head, delimiter, whole=False))
    header = find_header(records, options, source, "line")
    starts = [*(line - 1 for line, _ in records), len(head)]
    line = starts[header.body] + 1
    # Splitting strictly refuses a header whose open quote has swallowed the rows.
    list(split_records(head[: line - 1], delimiter))
    body = text[sum(len(passed.encode()) for passed in head[: line - 1]) :]
    texts = ["".join(head[start:end]) for start, end in pairwise(starts)]
    top = "" if header.cells is None else texts[header.body - 1]
    rows = [
        text
        for text, (_, cells) in zip(texts[header.body :], records[header.body :], strict=True)
        if len(cells) >= len(header.names)
    ]
    marks = missing_marks(header.names, top, rows, delimiter)
    return Delimiting(delimiter, header, line, len(block) - len(body), body, marks)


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
    def __init__(self, source: InputFile, layout: Delimiting, blocks: Iterator[bytes]) -> None:
        header = layout.header
        self.source, self.header, self.delimiter = source, header, layout.delimiter
        self.line, self.blocks = layout.line, map(self.guarded, blocks)
        self.needs_guards, self.has_guards = "NA" in layout.marks.values(), False
        self.schema = dict.fromkeys(header.names, pl.String)
        # Without a header, the first lines may be titles.
        self.after_gap = header.cells is None
        # The empty lines and the remarks of this batch.
        self.passed: dict[int, str] = {}
        # A row may stop after the last column that has a name.
        cells = header.cells or header.names
        self.least = max(at for at, cell in enumerate(cells, start=1) if cell)

    def guarded(self, block: bytes) -> bytes:
        """Return a block in which "NA" in quotes will still differ from NA once it is split."""
        guarded = guard_quoted(block) if self.needs_guards else block
        self.has_guards |= len(guarded) > len(block)
        return guarded

    def split(self, block: bytes | None) -> Iterator[tuple[pl.DataFrame, Ints]]:
        """Yield the rows of `block` and of those after it, with their lines."""
        while block is not None:
            rest = b""
            if block and (split := split_regular(block, self.delimiter, self.schema)):
                frame, lines = split[0], split[1] + self.line
                self.line += split[2]
                self.after_gap = False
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
            self.passed[line] = ""
            return False
        if self.least <= len(cells) and not "".join(cells[width:]).strip():
            cells[:] = cells[:width] + [""] * (width - len(cells))
            self.after_gap = False
            return True
        text = self.delimiter.join(cells).replace(ABSENT, "")
        if is_comment(cells) or (self.after_gap and len(cells) == 1):
            self.passed[line] = text
            self.source.note(
                f"passed over remarks, such as line {line}: {quote(text)}.", once="remark"
            )
            return False
        remedy = (
            f"Put quotes round cells that hold {quote(self.delimiter)}"
            if len(cells) > width
            else "Fill in the row or remove it"
        )
        raise InputError(
            f"line {line} has {len(cells):,} {'cell' if len(cells) == 1 else 'cells'}, but the "
            f"table has {width:,} columns: {quote(text)}. {remedy}, ",
            advice("or give {delimiter=} or {header=} if the table was taken wrongly."),
        )
