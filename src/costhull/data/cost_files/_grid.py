"""Labelled costs: a grid or three columns, in CSV or a sheet, and JSON."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from costhull._errors import InputError, advice, listing, quote
from costhull._types import Floats, Label
from costhull.costs import CostMatrix, from_triples, header_classes, is_heading, loose_form
from costhull.data.cells import Cells, InputFile, Options, bare, check_cost_size
from costhull.data.cost_files._cells import Cell, clean_cells
from costhull.data.formats import Record, choose_delimiter, split_records
from costhull.data.typing import Amounts, is_missing_mark

_AXIS = re.compile(
    r"(?i)(?<![a-z])(?:(?P<actual>actual|true|truth|real|observed|reference)"
    r"|(?P<predicted>predict\w*|pred|deci[sd]\w*|estimate|action|classified))(?![a-z])"
)
_DIRECTION = re.compile(r"(?i)(?P<down>↓|\brows?\b)|→|\bcol(?:umn)?s?\b")
_COST = re.compile(r"(?i)(costs?|loss|benefits?|value|penalty)\b")
# The third column's whole name, or the start of a grid's corner.
_GAINS = re.compile(r"(?i)(benefit|gain|profit)s?($|\W+(?=actual|predicted))")
_EXTRA = re.compile(r"(?i)((grand )?total|sum|note|remark|comment|description)s?")
_SHAPES = "Write a grid with actual\\predicted in its corner, or columns actual, predicted, cost."


def is_cost_sheet(name: str, cells: set[str]) -> bool:
    """Tell a sheet of costs from the others in its workbook."""
    return "cost" in name.lower() or len({axis for cell in cells for axis in _axes(cell)}) == 2


def text_rows(data: bytes, options: Options) -> tuple[list[Record], str]:
    """Split delimited text, and return its delimiter too."""
    delimiter, data = choose_delimiter(data, options)
    lines = [line + "\n" for line in data.decode().split("\n")[:-1]]
    check_cost_size(len(lines), max((line.count(delimiter) for line in lines), default=0))
    return list(split_records(lines, delimiter)), delimiter


def matrix(costs: dict[Label, dict[Label, Cell]], benefits: bool = False) -> CostMatrix:
    """Make a matrix, if it is within the limit."""
    check_cost_size(1, max(len(costs), len({label for row in costs.values() for label in row})))
    return CostMatrix(costs, benefits=benefits)


def from_rows(
    records: list[Record],
    classes: Sequence[Label] | None,
    source: InputFile,
    options: Options,
    unit: str,
    delimiter: str | None = None,
) -> CostMatrix:
    """Read a grid or three columns, passing over titles and empty rows and columns."""
    rows = [(line, [bare(cell) for cell in cells]) for line, cells in records]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    if not rows:
        raise InputError(f"it is empty. {_SHAPES}")
    found, told = _long_cells(rows, source, unit), True
    if found is None:
        found, told = _grid_cells(rows, classes, source, unit)
    lines = np.array([cell[0] for cell in found])
    places = Cells(pl.DataFrame(), lines, unit, delimiter=delimiter, decimal_point=not delimiter)
    values = clean_cells([cell[3] for cell in found], places, source, options)
    triples = ((x[1], x[2], v) for x, v in zip(found, values, strict=True))
    costs = matrix(from_triples(triples), _says_gains(rows))
    if not told:
        source.note(
            f"it does not say which way round it is, so rows were read as actual classes: "
            f"{costs.dearest()}. To say so, put actual\\predicted in its corner."
        )
    return costs


def _says_gains(rows: list[Record]) -> bool:
    """Tell whether the header of three columns, or a grid's corner, calls the cells gains."""
    for _, cells in rows[:30]:
        if order := _long_order(cells):
            return bool(_GAINS.match(cells[order[2]]))
        if any(_is_corner(cell) and _GAINS.match(cell) for cell in cells):
            return True
    return False


def _axes(cell: str) -> list[str]:
    return [str(found.lastgroup) for found in _AXIS.finditer(cell[:200])]


# A cell's line, its actual class, its decision and its text.
Found = list[tuple[int, Label, Label, str]]


def _long_order(header: list[str]) -> list[int]:
    """Return where a header has the actual class, the decision and the cost, if it has them."""
    roles = ["cost" if _COST.match(cell) else "".join(_axes(cell)) for cell in header]
    if "cost" not in roles:
        roles = [
            "cost" if _GAINS.fullmatch(x) else role for x, role in zip(header, roles, strict=True)
        ]
    wanted = ("actual", "predicted", "cost")
    return [*map(roles.index, wanted)] if all(roles.count(x) == 1 for x in wanted) else []


def _long_cells(rows: list[Record], source: InputFile, unit: str) -> Found | None:
    orders = enumerate(_long_order(cells) for _, cells in rows[:30])
    at, order = next(((at, order) for at, order in orders if order), (0, []))
    if not order:
        return None
    header = rows[at][1]
    found: Found = []
    for line, cells in _without_remarks(rows, at, source)[1:]:
        actual, decision, cost = ([*cells, *[""] * len(header)][index] for index in order)
        if _EXTRA.fullmatch(actual or decision) and not (actual and decision):
            source.note(f"passed over {quote(actual or decision)} in {unit} {line}.")
        elif not actual or not decision or any(cells[len(header) :]):
            raise InputError(
                f"{unit} {line} does not fit the header: {listing(cells)}. Correct it."
            )
        elif cells != header:
            found.append((line, actual, decision, cost))
    return _one_spelling(found, source)


def _one_spelling(found: Found, source: InputFile) -> Found:
    """Unite labels that differ only in case, spacing or form, unless cells tell them apart."""
    first: dict[str, Label] = {}
    labels = Counter(label for cell in found for label in cell[1:3])
    same = {x: first.setdefault(loose_form(x), x) for x, _ in labels.most_common()}
    merged = [(line, same[actual], same[decision], cost) for line, actual, decision, cost in found]
    if len({cell[1:3] for cell in merged}) < len(merged):
        return found
    for label in (label for label in labels if same[label] != label):
        source.note(f"read {quote(label)} as {quote(same[label])}, which is spelt nearly alike.")
    return merged


def _without_remarks(rows: list[Record], start: int, source: InputFile) -> list[Record]:
    """Return the rows from `start`, up to any lines of one cell that stand apart below them."""
    end = len(rows)
    while end > start + 1 and sum(map(bool, rows[end - 1][1])) == 1:
        end -= 1
    while end < len(rows) and rows[end][0] == rows[end - 1][0] + 1:
        end += 1
    others = [" ".join(filter(None, cells)) for _, cells in rows[:start] + rows[end:]]
    if remarks := [text for text in others if len(_axes(text)) != 1 or len(text) > 20]:
        source.note(f"passed over {listing(remarks, 2)}, outside the costs.")
    return rows[start:end]


def _grid_cells(
    rows: list[Record], classes: Sequence[Label] | None, source: InputFile, unit: str
) -> tuple[Found, bool]:
    """Return the cells, and whether the file says which way round they are."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    rank = [
        count - bool(_axes(next(filter(None, x[1])))) for count, x in zip(filled, rows, strict=True)
    ]
    full = [at for at, count in enumerate(filled) if count >= max(2, max(rank) - 1)]
    cornered = [at for at in full[:30] if filled[at] > 2 and any(map(_is_corner, rows[at][1]))]
    start = next(iter(cornered or full), None)
    if start is None:
        raise InputError(f"it has no row of two or more cells. {_SHAPES}")
    above = [cell for cell in rows[start - 1][1] if cell] if start else []
    rows = _without_remarks(rows, start, source)
    width = max(len(cells) for _, cells in rows)
    grid = [cells + [""] * (width - len(cells)) for _, cells in rows]
    # R writes no corner at all.
    if len(rows[0][1]) == width - 1 and grid[0][0] in [cells[0] for cells in grid[1:] if cells[0]]:
        grid[0] = ["", *grid[0][:-1]]
    columns = [column for column in zip(*grid, strict=True) if any(column)]
    beside = [cell for cell in columns[0] if cell]
    side = _axes(beside[0]) if len(beside) == 1 and len(rows) > 2 else []
    columns = columns[1:] if side else columns
    columns.sort(key=lambda column: not _is_corner(column[0]))
    if Amounts(pl.Series([column[0] for column in columns])).valid.all():
        return _unlabelled(rows, columns, classes), False
    if not _axes(columns[0][0]) and len(rows) > 1 and len(columns) > 1:
        if _lacks_header(columns):
            return _header_from_rows(rows, columns), False
        columns = _with_row_labels(columns, classes)
    (corner, *labels), cells = columns[0], columns[1:]
    if "" in labels or not all(column[0] for column in cells) or not labels or not cells:
        line = rows[labels.index("") + 1][0] if "" in labels else rows[0][0]
        raise InputError(f"a label or a row is lacking at {unit} {line}. {_SHAPES}")
    down = _rows_axis(corner, side, above)
    found: Found = []
    for at, label in enumerate(labels, start=1):
        for column in cells:
            pair = (column[0], label) if down == "predicted" else (label, column[0])
            found.append((rows[at][0], *pair, column[at]))
    return _without_extras(found, source), down is not None


def _numbers(columns: Sequence[Sequence[str]]) -> Floats:
    """Return the cells roughly, by row: 0 where they are empty, and NaN for text."""
    text = pl.Series([cell for column in columns for cell in column], dtype=pl.String)
    amounts = Amounts(text)
    values = amounts.values(".").fill_null(amounts.values(",")).to_numpy()
    return np.where(is_missing_mark(text).to_numpy(), 0.0, values).reshape(len(columns), -1).T


def _with_row_labels(
    columns: list[tuple[str, ...]], classes: Sequence[Label] | None
) -> list[tuple[str, ...]]:
    """Put the classes before a grid that names them only in its header."""
    header, body = [column[0] for column in columns], [column[1:] for column in columns]
    labels = header_classes(header, body[0], _numbers(body), classes)
    return columns if labels is None else [("", *map(str, labels)), *columns]


def _lacks_header(columns: list[tuple[str, ...]]) -> bool:
    """Tell whether the first row is a class in words and its costs, as the other rows are."""
    corner, *top = (column[0] for column in columns)
    in_words = np.isnan(_numbers(columns[:1])).all() and not is_heading(corner)
    return bool(in_words and Amounts(pl.Series(top)).valid.any())


def _header_from_rows(rows: list[Record], columns: list[tuple[str, ...]]) -> Found:
    labels, *cells = columns
    if len(cells) != len(labels) or _numbers(cells).diagonal().any():
        raise InputError(f"its first row has numbers where decisions should be named. {_SHAPES}")
    return _unlabelled(rows, cells, labels)


def _is_corner(cell: str) -> bool:
    return len(set(_axes(cell))) == 2


def _without_extras(found: Found, source: InputFile) -> Found:
    """Pass over a row or column of totals or of remarks. A class stands on both sides."""
    one_sided = {cell[1] for cell in found} ^ {cell[2] for cell in found}
    extras = sorted(label for label in one_sided if _EXTRA.fullmatch(str(label)))
    if extras:
        source.note(f"passed over {listing(extras)}, as neither a class nor a decision.")
    return [cell for cell in found if cell[1] not in extras and cell[2] not in extras]


def _rows_axis(corner: str, side: list[str], above: list[str]) -> str | None:
    """Say what the rows are, by the corner, or by a heading beside or above the labels."""
    other = {"actual": "predicted", "predicted": "actual"}
    if axes := _axes(corner):
        first = _DIRECTION.search(corner)
        return axes[0] if first is None or first["down"] else other[axes[0]]
    if len(side) == 1:
        return side[0]
    top = [axis for cell in above for axis in _axes(cell)]
    if top and all(len(cell) <= 20 for cell in above):
        return other[top[-1]]
    return (
        _rows_axis(" ".join(above), [], []) if top and _DIRECTION.search(" ".join(above)) else None
    )


def _unlabelled(
    rows: list[Record], columns: Sequence[Sequence[str]], classes: Sequence[Label] | None
) -> Found:
    if classes is None or not len(classes) == len(rows) == len(columns):
        raise InputError(
            f"its {len(rows)} rows of {len(columns)} numbers have no labels. {_SHAPES} ",
            advice("Or give {classes=}, with a class for each row, in order."),
        )
    return [
        (line, actual, decision, column[at])
        for at, ((line, _), actual) in enumerate(zip(rows, classes, strict=True))
        for decision, column in zip(classes, columns, strict=True)
    ]
