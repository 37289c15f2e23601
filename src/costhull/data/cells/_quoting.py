"""What quotes say about a cell: Weka's single ones, and a bare NA or ? beside quoted labels."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import polars as pl

# No text holds this character, so it can mark the cells that only their quotes tell apart.
ABSENT = "\0"
SINGLE_QUOTED = r"'((?:[^'\\\n]|\\.|'')*)'"

_SINGLE_QUOTED = re.compile(SINGLE_QUOTED)
_ESCAPE = re.compile(r"''|\\([\\'\"%tnr])")
_ESCAPED = {"''": "'", "\\t": "\t", "\\n": "\n", "\\r": "\r"}
_ESCAPED |= {f"\\{mark}": mark for mark in "\\'\"%"}
# What R writes without quotes: numbers, dates, and these words.
_NO_LABEL = re.compile(r"NA|TRUE|FALSE|NaN|-?Inf|[-+.,:e0-9 ]*")


def unquoted(cell: str) -> str:
    """Return a cell without the single quotes that enclose it, if any do."""
    found = _SINGLE_QUOTED.fullmatch(cell)
    return cell if found is None else _ESCAPE.sub(lambda x: _ESCAPED[x[0]], found[1])


def all_unquoted(text: pl.Series) -> pl.Series:
    """Do as `unquoted` does, to a column."""
    quoted = text.str.contains(f"^{SINGLE_QUOTED}$").fill_null(False)
    inner = text.str.strip_prefix("'").str.strip_suffix("'").str.replace_many(_ESCAPED)
    return inner.zip_with(quoted, text)


def split_with_quotes(text: str, delimiter: str) -> list[str]:
    """Split a record, minding quotes of both kinds, and leave them on the cells."""
    mark = re.escape(delimiter)
    single = SINGLE_QUOTED.replace("(", "(?:", 1)
    cell = rf'( *+(?:"(?:[^"]++|"")*+"|{single}) *?|[^{mark}\n]*+)[{mark}\n]'
    return re.findall(cell, text)


def missing_marks(
    names: Sequence[str], header: str, rows: Sequence[str], delimiter: str
) -> dict[str, str]:
    """Return, for each column that has one, the text that is missing where it has no quotes.

    R quotes every name and label, and so tells the label "NA" from a missing one. Weka has ?.
    """
    text = header + "".join(rows)
    if '"' not in text and "'" not in text:
        return {}
    lines = (split_with_quotes(line, delimiter) for line in rows)
    top = split_with_quotes(header, delimiter)
    columns = zip_longest([""] * (len(names) - len(top)) + top, *lines, fillvalue="")
    cells = dict(zip(names, columns, strict=False))
    if "'" in text:
        seen = {cell.strip() for column in cells.values() for cell in column}
        if any(map(_SINGLE_QUOTED.fullmatch, seen)) and not any(x[:1] == '"' for x in seen):
            return dict.fromkeys(names, "?")
    return {
        name: "NA"
        for name, column in cells.items()
        if all(cell[:1] == '"' or _NO_LABEL.fullmatch(cell) for cell in column[1:])
        and any(_needlessly_quoted(cell, delimiter) for cell in column)
    }


def _needlessly_quoted(cell: str, delimiter: str) -> bool:
    return len(cell) > 2 and cell[0] == '"' and not {delimiter, '"', "\n"}.intersection(cell[1:-1])


def guard_quoted(block: bytes) -> bytes:
    """Mark each "NA" that is in quotes, before splitting takes them off."""
    return block.replace(b'"NA"', f'"NA{ABSENT}"'.encode())


def mark_absent(frame: pl.DataFrame, marks: Mapping[str, str], guarded: bool) -> pl.DataFrame:
    """Put ABSENT after the cells that `marks` make missing, and take it off the `guarded` ones."""
    columns = []
    for column in frame:
        if column.dtype == pl.String:
            mark = marks.get(column.name)
            absent = None if mark is None else column == mark
            if guarded:
                column = column.str.replace_all(ABSENT, "", literal=True)
            if absent is not None and absent.any():
                column = pl.Series(column.name, [f"{mark}{ABSENT}"]).zip_with(
                    absent.fill_null(False), column
                )
        columns.append(column)
    return pl.DataFrame(columns)


def as_written(frame: pl.DataFrame) -> pl.DataFrame:
    """Undo `mark_absent`."""
    marked = (x for x in frame if x.dtype == pl.String and x.str.ends_with(ABSENT).any())
    return frame.with_columns(x.str.strip_suffix(ABSENT) for x in marked)
