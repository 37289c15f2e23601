"""Finding the header among the first rows of a sheet or of delimited text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, advice, listing, quote
from costhull.data.cells import Cells, InputFile, Options, bare, check_columns, check_names
from costhull.data.formats._records import Record
from costhull.data.typing import NO_VALUE, Amounts

HEAD_ROWS = 200

# A number or a date, in any spelling.
_VALUE = re.compile(r"[^\w<>=]{0,3}\d[\d.,'/: \u00a0\u202f-]*([eET][-+]?[\d:.]+Z?)?[^\w+]{0,3}")
_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum|summe|gesamt|totaal|totale|合計|合计):?\s*")


@dataclass(frozen=True)
class Header:
    """The columns' names, the header's cells if there is one, and the record that follows it."""

    names: list[str]
    cells: list[str] | None
    unnamed: list[str]
    body: int


def find_header(
    records: Sequence[Record], options: Options, source: InputFile, unit: str
) -> Header:
    """Pass over titles and empty rows, and tell a header from a first row of data."""
    rows = [[bare(cell) for cell in cells] for _, cells in records]
    check_columns(max(map(len, rows), default=0))
    if not any(map(any, rows)):
        raise InputError("it is empty. A table needs a header and rows.")
    if options.header:
        at = next((at for at, (line, _) in enumerate(records) if line == options.header), None)
        if at is None or not any(rows[at]):
            raise InputError(
                Keyword("header"), f" is {options.header}, but no row starts in that {unit}."
            )
        return _named(rows[at], at + 1, source)
    at = _first_full_row(rows, options.expected)
    where = f"{unit} {records[at][0]}"
    # R numbers the rows in a column that its header leaves out.
    body = [row for row in rows[at + 1 :] if any(row)]
    if len(body) > 1 and all(
        len(row) == len(rows[at]) + 1 and row[0] == str(number) and row[-1]
        for number, row in enumerate(body[:3], start=1)
    ):
        rows[at].insert(0, "")
    named = options.header is None and _is_header(rows[at], rows[at + 1 :], options.expected, where)
    # With no header between them, nothing shows for sure that the lines above are no rows.
    start = at if named or not options.every_row else [*map(any, rows)].index(True)
    if titles := [" ".join(filter(None, row)) for row in rows[:start] if any(row)]:
        source.note(
            f"the table starts in {where}. Passed over {listing(titles, 2)} above it; ",
            advice("if that is wrong, give {header=}."),
        )
    if named:
        return _named(rows[at], at + 1, source)
    names = [f"column_{number}" for number in range(1, len(rows[at]) + 1)]
    if options.header is None:
        source.note(
            f"{where} looks like data, so the columns are named column_1 to {names[-1]}. ",
            advice("If it is the header, give {header=}.", header=records[at][0]),
        )
    return Header(names, None, names, start)


def is_comment(cells: Sequence[str]) -> bool:
    """Tell a comment from a row whose first cell, such as #A2, starts like one."""
    return re.match(r"#+(\s|$)" if any(cells[1:]) else "#", cells[0]) is not None


def _first_full_row(rows: list[list[str]], expected: Sequence[str]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    counts = sorted(count for count in filled if count)
    # The typical row decides, since a sparse table has few full ones; but titles may outnumber
    # the rows of a short table.
    usual = counts[-1] if len(counts) < 10 else counts[len(counts) // 2]
    # A title does not reach the last column, as even a sparse row may.
    end = max(len(row) - [*map(bool, row[::-1])].index(True) for row in rows if any(row))
    full = [
        at
        for at, count in enumerate(filled)
        if count > usual / 2 or (count > 1 and any(rows[at][end - 1 :])) or _heads_index(rows, at)
    ]
    wanted = set(expected)
    if (start := next((at for at in full if not rows[at][0].startswith("#")), full[0])) > full[0]:
        # Above a header such lines are comments. Above numbers, the last is NumPy's header, or
        # they are rows with keys such as #A2.
        last = full.index(start) - 1
        worded = is_comment(rows[full[last]]) or _over_values(rows[start:])
        if worded and not any(map(_is_value, rows[start])):
            last += 1
        else:
            while last and not is_comment(above := rows[full[last - 1]]) and len(above) > 1:
                last -= 1
        full = full[last:]
    for at, after in pairwise(full[:20]):
        fuller = filled[after] > filled[at] and not any(map(_is_value, rows[after]))
        set_apart = not all(filled[at:after])
        named_later = wanted.intersection(rows[after]) and not wanted.intersection(rows[at])
        if not (fuller and (set_apart or named_later or _over_values(rows[after:]))):
            return at
    return full[0]


def _heads_index(rows: list[list[str]], at: int) -> bool:
    """Tell whether a row is the header that pandas writes above an index and one column."""
    named = [[*map(bool, row)] for row in rows[at : at + 2]] == [[False, True], [True, True]]
    return named and _is_value(rows[at + 1][0])


def _over_values(rows: list[list[str]]) -> bool:
    """Tell whether the first row has a word above a column of numbers, as a header would."""
    columns = zip_longest(*rows, fillvalue="")
    return any(_present([name]) and _mostly_values(cells) for name, *cells in columns)


def _is_header(row: list[str], body: list[list[str]], expected: Sequence[str], where: str) -> bool:
    body = [other for other in body if any(other) and other != row and len(other) > len(row) / 2]
    if expected and all(re.fullmatch(r"column_\d+", name) for name in expected):
        return any(name in row for name in expected)
    if any(name in row for name in expected):
        return True
    if not body:
        return not any(map(_is_value, row))
    values, repeated, new = [], 0, 0
    for name, *cells in zip_longest(row, *body, fillvalue=""):
        if _mostly_values(cells) and _present([name]):
            if not _is_value(name):
                return True
            values.append(name)
        elif name and name in cells:
            repeated += 1
        elif name and len(set(cells)) <= len(cells) / 2:
            new += 1
    if not values:
        return repeated <= new
    numbers = [int(name) for name in values if name.isdecimal() and len(name) < 6]
    counted = len(values) > 1 and numbers[:1] and numbers == [*range(numbers[0], numbers[-1] + 1)]
    if (
        counted
        and len(numbers) == len(values)
        and not repeated
        and (new or len(values) == len(row))
    ):
        return True
    if new > repeated:
        raise InputError(
            f"{where} ({listing(row, 4)}) could be the header or a row of data. ",
            advice("Give {header=} if it is the header, ", header=int(where.split()[-1])),
            advice("or {header=} if there is none.", header=0),
        )
    return False


def _is_value(cell: str) -> bool:
    return len(cell) < 50 and _VALUE.fullmatch(cell) is not None


def _present(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.lower() not in NO_VALUE]


def _mostly_values(cells: Sequence[str]) -> bool:
    present = _present(cells[:30])
    return sum(map(_is_value, present)) > 0.8 * len(present)


def _named(cells: list[str], body: int, source: InputFile) -> Header:
    check_names(cells)
    names, unnamed, taken = [], [], set(cells)
    seen: Counter[str] = Counter()
    for number, cell in enumerate(cells, start=1):
        name = stem = cell or f"column_{number}"
        seen[stem] += 1
        if seen[stem] > 1 or (not cell and name in taken):
            while (name := f"{stem}_{seen[stem]}") in taken:
                seen[stem] += 1
            if cell:
                message = f"column {number} repeats the name {quote(cell)}, so it is {quote(name)}."
                source.note(message, once=f"repeat {cell}")
        taken.add(name)
        names.append(name)
        if not cell:
            unnamed.append(name)
    return Header(names, cells, unnamed, body)


def rows_of_data(cells: Cells, header: Header, source: InputFile) -> Cells:
    """Leave out the rows that are empty, or the header again."""
    if (empty := _rows_equal(cells.frame, [""] * cells.frame.width)) is not None:
        cells = _without(cells, empty)
    if header.cells is not None and (again := _rows_equal(cells.frame, header.cells)) is not None:
        source.note("passed over rows that repeat the header.")
        cells = _without(cells, again)
    return cells


def without_totals(cells: Cells, options: Options, source: InputFile) -> Cells:
    """Leave out a whole table's last row if it holds totals, unless every row is to be decided."""
    if options.every_row or len(cells.frame) < 3 or not _ends_in_totals(cells.frame):
        return cells
    source.note(f"passed over the totals in {cells.where(-1)}.")
    return _without(cells, pl.Series(cells.lines == cells.lines[-1]))


def _ends_in_totals(frame: pl.DataFrame) -> bool:
    """Tell whether the last row has a word such as Total, and else only its columns' sums."""
    last = {k: str(x).strip() for k, x in frame.row(-1, named=True).items() if x is not None}
    words = [name for name, cell in last.items() if _TOTAL.fullmatch(cell)]
    if len(words) != 1 or (frame[words[0]].str.strip_chars() == last[words[0]]).sum() > 1:
        return False
    others = [name for name, cell in last.items() if cell and name != words[0]]
    return bool(others) and all(_ends_in_sum(frame[name]) for name in others)


def _ends_in_sum(column: pl.Series) -> bool:
    for values in Amounts(column.cast(pl.String).str.strip_chars()).floats.values():
        above = np.nan_to_num(values[:-1])
        # Fractions may have been rounded after they were summed.
        slack = 1e-4 if (above % 1).any() else 0
        if not np.isnan(values[:-1]).all() and np.isclose(values[-1], above.sum(), slack):
            return True
    return False


def _without(cells: Cells, rows: pl.Series) -> Cells:
    gone = rows.to_numpy()
    blank = np.concatenate([cells.blank_lines, cells.lines[gone]])
    return replace(
        cells, frame=cells.frame.filter(~rows), lines=cells.lines[~gone], blank_lines=blank
    )


def _rows_equal(frame: pl.DataFrame, cells: list[str]) -> pl.Series | None:
    same = None
    # A column of parsed numbers rules out nearly every row at no cost.
    for column, cell in sorted(
        zip(frame, cells, strict=True), key=lambda x: x[0].dtype == pl.String
    ):
        if column.dtype == pl.String:
            equal = column.str.strip_chars().fill_null("").is_in([cell, f"'{cell}'"])
        elif cell or not column.has_nulls():
            return None
        else:
            equal = column.is_null()
        same = equal if same is None else same & equal
        if not same.any():
            return None
    return same
