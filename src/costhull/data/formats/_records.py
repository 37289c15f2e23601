"""Splitting delimited text into cells: by polars where it is regular, else by the csv module.

polars fills short rows with nulls and lets a stray quote swallow lines, without a word. So its
result counts only for a block whose quotes and delimiters have been checked.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import polars as pl

from costhull._errors import InputError
from costhull._types import Ints
from costhull.data.cells import MAX_LINE_BYTES, SINGLE_QUOTED, split_with_quotes

# A row's first line, from 1, and its cells.
Record = tuple[int, list[str]]

_QUOTED = re.compile(rf"""\"[^"]*"|(?<![^\n,;|\t]){SINGLE_QUOTED}(?=[\n,;|\t])""")
_SINGLE_QUOTED = re.compile(SINGLE_QUOTED)
_AMOUNT = re.compile(r"\W{0,3}\d[\d.' ]*,\d[\d.,]*([eE][-+]?\d+)?\W{0,3}")


def guess_delimiter(head: str, expected: Iterable[str] = ()) -> str:
    """Return the delimiter that splits the most lines alike, starting nearest the top."""
    lines = [line for line in _QUOTED.sub('""', head).split("\n") if line.strip(" ")]
    lines = [line for line in lines if not line.startswith("#")] or lines
    scores = {}
    for delimiter in "\t;|,":
        widths = [line.count(delimiter) for line in lines]
        common = Counter(width for width in reversed(widths) if width).most_common(1)
        if not common:
            continue
        width = common[0][0]
        first = next(at for at, count in enumerate(widths) if count >= max(1, width - 1))
        share = np.mean([count >= (width + 1) / 2 for count in widths[first:]])
        if first == 0 or (share > 0.5 and len(lines) > first + 1):
            alike = widths[first:].count(width) / len(widths[first:])
            scores[delimiter] = (share > 0.7, -first, alike, width)
    for delimiter in set(scores) - {","}:
        cells = [cell for line in lines[-20:] for cell in line.split(delimiter) if "," in cell]
        amounts = sum(len(cell) < 50 and bool(_AMOUNT.fullmatch(cell)) for cell in cells)
        if scores[delimiter][0] and amounts > len(cells) / 2:
            scores.pop(",", None)
    if lines and lines[0].strip() in expected:
        return next((mark for mark in "\t;|," if mark not in head), ",")
    if scores:
        return max(scores, key=scores.__getitem__)
    first, *rest = [len(line.split()) for line in lines] or [0]
    spaced = len(rest) > 1 and len(set(rest)) == 1 and rest[0] > 2 and rest[0] - first in (0, 1)
    return " " if spaced else ","


def split_records(
    lines: Iterable[str], delimiter: str, first_line: int = 1, whole: bool = True
) -> Iterator[Record]:
    """Yield each record, taking no more lines than it needs. `whole` text must close its quotes."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        for line in lines:
            size = size + len(line) if taken else len(line)
            if size > MAX_LINE_BYTES and taken:
                raise _unclosed(first_line)
            taken.append(line)
            yield line
        if taken and whole:
            raise _unclosed(first_line)

    try:
        for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
            if "'" in taken[0] and (weka := _with_single_quotes(taken, delimiter)):
                cells = weka
            elif '"' in taken[0]:
                cells = _check_quotes(cells, "".join(taken), delimiter, first_line, whole)
            elif delimiter != " ":
                cells = taken[0].removesuffix("\n").split(delimiter)
            line, first_line = first_line, first_line + len(taken)
            taken.clear()
            yield line, cells
    except csv.Error:
        raise _unclosed(first_line) from None


def _with_single_quotes(lines: list[str], delimiter: str) -> list[str] | None:
    """Split a line as Weka wrote it, unless some quote of it is no part of a quoted cell."""
    cells = split_with_quotes(lines[0], delimiter)
    quoted = [cell.strip() for cell in cells if "'" in cell or '"' in cell]
    return cells if len(lines) == 1 and all(map(_SINGLE_QUOTED.fullmatch, quoted)) else None


def _check_quotes(cells: list[str], text: str, delimiter: str, line: int, whole: bool) -> list[str]:
    """Catch what the csv module lets pass: text after a cell's closing quote."""
    mark = re.escape(delimiter)
    cell = rf'(?: *+"(?:[^"]++|"")*+"(?: *(?=[{mark}\n]))?|(?! *")[^{mark}\n]*+)'
    if not whole or re.fullmatch(rf"{cell}(?:{mark}{cell})*+\n", text):
        return cells
    if text.count("\n") > 1:
        raise _unclosed(line)
    if '\\"' in text:
        return next(csv.reader([text], delimiter=delimiter, escapechar="\\", skipinitialspace=True))
    # Such a cell, like `"Big" Joe`, was never quoted, so its quotes are part of it.
    found = re.findall(rf'(?: *"((?:[^"]++|"")*+)" *|([^{mark}\n]*))[{mark}\n]', text)
    return [bare or quoted.replace('""', '"') for quoted, bare in found]


def _unclosed(line: int) -> InputError:
    return InputError(
        f"a quote that opens in line {line} is not closed where its cell ends. Close it, and "
        'write a quote within a cell twice: "5"" pipe".'
    )


def split_regular(
    block: bytes, delimiter: str, schema: Mapping[str, type[pl.DataType]], quote: str = '"'
) -> tuple[pl.DataFrame, Ints, int] | None:
    """Return a block's rows, their lines from 0 and the count of lines; None if it is irregular."""
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord(quote)) if quote.encode() in block else None
    if delimiter == " " or (quotes is not None and not quotes_regular(data, quotes, delimiter)):
        return None
    # Bytes that start like a compressed file would be unpacked, so they go the slow way.
    if block.startswith((b"x^", b"x\x01")):
        return None
    try:
        frame = pl.read_csv(
            io.BytesIO(block),
            has_header=False,
            separator=delimiter,
            schema=schema,
            quote_char=None if quotes is None else quote,
        )
    except pl.exceptions.PolarsError:
        return None
    lines, n_lines = np.arange(len(frame)), len(frame)
    if quotes is not None:
        ends = np.flatnonzero(data == ord("\n"))
        outside = np.flatnonzero(np.searchsorted(quotes, ends) % 2 == 0)
        lines, n_lines = np.concatenate(([0], outside[:-1] + 1)), len(ends)
        if len(lines) != len(frame):
            return None
    if frame.to_series(frame.width - 1).has_nulls():
        marks = np.flatnonzero(data == ord(delimiter))
        inside = 0 if quotes is None else int((np.searchsorted(quotes, marks) % 2).sum())
        if len(marks) - inside != len(frame) * (frame.width - 1):
            return None
    return frame, lines, n_lines


def quotes_regular(data: Ints, quotes: Ints, delimiter: str) -> bool:
    """Tell whether every quote opens a cell, closes one, or is doubled within one."""
    if len(quotes) % 2:
        return False
    edge = np.zeros(256, bool)
    edge[[ord(delimiter), ord("\n"), data[quotes[0]]]] = True
    # A block ends in a line feed, which so stands before its first byte too.
    return bool(edge[data[quotes[::2] - 1]].all() and edge[data[quotes[1::2] + 1]].all())
