"""The rows of an ARFF file: dense or sparse, with or without weights."""

import math
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from costhull._errors import InputError, quote
from costhull.data.cells import Cells, check_cells, text_frame
from costhull.data.formats._declared import Attribute, wrong_width
from costhull.data.formats._records import split_regular
from costhull.data.typing import blank_out

# Commas, spaces and tabs match nothing, and so separate. A lone quote is one left open.
_TOKEN = re.compile(
    r"""[^ \t,{}%'"][^ \t,{}%]*+|'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|[{}]|%.*|['"].*"""
)
_CLOSED = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\"""")
# The line feed before an empty line or a comment, and that line.
_NO_ROW = re.compile(rb"\n[ \t,]*+(?:%.*+)?(?=\n)")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "a": "\a", "v": "\v"}


def tokens(text: str, line: int) -> list[str]:
    """Split a line into braces and values, which keep their quotes."""
    found = _TOKEN.findall(text)
    if found and found[-1][0] == "%":
        found.pop()
    elif found and found[-1][0] in "'\"" and not _CLOSED.fullmatch(found[-1]):
        raise InputError(f"a quote in line {line} is not closed: {quote(found[-1])}. Close it.")
    return found


def unquote(token: str) -> str:
    """Return a token's text."""
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_unescape, token[1:-1]) if "\\" in token else token[1:-1]


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPED.get(code, code)


def read_rows(data: bytes, first_line: int, attributes: Sequence[Attribute]) -> Cells:
    """Return the cells as text, with null for a missing value."""
    data = b"\n" + data
    feeds = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))[:-1]
    lines = np.flatnonzero(~np.isin(feeds, [x.start() for x in _NO_ROW.finditer(data)]))
    data, lines = _NO_ROW.sub(b"", data)[1:], lines + first_line
    names = [attribute.name for attribute in attributes]
    if (frame := _plain_rows(data, names)) is not None:
        return Cells(frame, lines)
    texts = data.split(b"\n")[:-1]
    if any(text.lstrip().startswith(b"{") for text in texts):
        check_cells(len(texts), len(names))
    weights, dense, dense_at = np.ones(len(texts)), [], []
    sparse: list[dict[int, str | None]] = [{} for _ in names]
    for at, (line, text) in enumerate(zip(lines.tolist(), texts, strict=True)):
        words = tokens(text.decode(), line)
        if len(words) > 3 and words[-1] == "}" and words[-3] == "{":
            weights[at], words = _weight(words[-2], line), words[:-3]
        if words[0] == "{":
            for index, word in _sparse_pairs(words, line, len(names)):
                sparse[index][at] = None if word == "?" else unquote(word)
        elif len(words) != len(names) or "{" in words or "}" in words:
            raise wrong_width(line, len(words), len(names))
        else:
            dense.append([None if word == "?" else unquote(word) for word in words])
            dense_at.append(at)
    frame = text_frame(dense, names)
    if len(dense) < len(texts):
        columns = []
        for attribute, given, column in zip(attributes, sparse, frame, strict=True):
            values = [_omitted(attribute)] * len(texts)
            for at, value in (*given.items(), *zip(dense_at, column.to_list(), strict=True)):
                values[at] = value
            columns.append(pl.Series(attribute.name, values, pl.String))
        frame = pl.DataFrame(columns)
    return Cells(frame, lines, weights=None if (weights == 1).all() else weights)


def _plain_rows(data: bytes, names: list[str]) -> pl.DataFrame | None:
    """Split dense rows with polars, if commas alone separate them and quoting is simple."""
    quoted = b"'" in data
    if not data or any(mark in data for mark in (b"\\", b'"')):
        return None
    if quoted and (b"''" in data or b"'?'" in data):
        return None
    if not quoted and b" " in data:
        data = data.replace(b", ", b",")
    if any(mark in data for mark in b" \t%{}"):
        codes = np.frombuffer(data, np.uint8)
        special = np.zeros(256, bool)
        special[list(b" \t%{}")] = True
        quotes_before = np.searchsorted(np.flatnonzero(codes == 39), np.flatnonzero(special[codes]))
        if not (quotes_before % 2).all():
            return None
    split = split_regular(data, ",", dict.fromkeys(names, pl.String), quote="'")
    if split is None or len(split[0]) != split[2] or any(x.has_nulls() for x in split[0]):
        return None
    if b"?" not in data:
        return split[0]
    return pl.DataFrame([blank_out(column, column == "?") for column in split[0]])


def _weight(word: str, line: int) -> float:
    try:
        weight = float(word)
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise InputError(f"the weight in line {line} is {quote(word)}. Give a number, 0 or more.")
    return weight


def _sparse_pairs(words: list[str], line: int, width: int) -> list[tuple[int, str]]:
    inner = words[1:-1]
    if words[-1] != "}" or len(inner) % 2 or "{" in inner or "}" in inner:
        raise InputError(f"line {line} is no sparse row. Write it as {{index value, index value}}.")
    pairs, last = [], -1
    for text, word in zip(inner[::2], inner[1::2], strict=True):
        index = int(text) if text.isdecimal() and len(text) < 10 else -1
        if not last < index < width:
            raise InputError(
                f"line {line} has the index {quote(text)}. Indices must rise, from 0 to "
                f"{width - 1}."
            )
        pairs.append((index, word))
        last = index
    return pairs


def _omitted(attribute: Attribute) -> str | None:
    """Return what a sparse row means by leaving a value out: the one that Weka stores as 0."""
    if attribute.pattern is not None:
        return attribute.pattern.epoch
    if attribute.kind == "number":
        return "0"
    return attribute.values[0] if attribute.values else ""
