"""Cost files in which a cell may be a range, such as 2..8."""

import re
from collections.abc import Sequence
from pathlib import Path

from costhull._types import Label
from costhull.costs import CostMatrix, read_range
from costhull.data.cells import MAX_COST_BYTES, InputFile, Options, read_text
from costhull.data.cost_files._grid import from_rows, is_cost_sheet, text_rows
from costhull.data.cost_files._json import from_json
from costhull.data.formats import binary_format, read_sheet

_JSON_TEXT = re.compile(r'"([^"\\]{4,60})"(?!\s*:)')


def as_column(cell: str, classes: Sequence[Label] = ()) -> str:
    """Write a range as a column's name, in which form a CostMatrix carries it to `compare`."""
    return cell if cell.strip() in classes or read_range(cell) is None else f"`{cell.strip()}`"


def read_cost_ranges(path: str, options: Options, classes: Sequence[Label]) -> CostMatrix | None:
    """Read a CSV, Excel or JSON cost file that has ranges. Return None for any other."""
    # A pipe can be read only once, and that is left to read_costs.
    if len(path) > 4096 or not Path(path).is_file():
        return None
    source = InputFile(path)
    with source.naming():
        kind = options.format or binary_format(source)
        if kind == "excel":
            grid = read_sheet(source, options, is_cost_sheet).fill_null("")
            rows, decimal = [(at, [*row]) for at, row in enumerate(grid.rows(), start=1)], None
        elif kind in (None, "csv", "json"):
            data = read_text(source, options.encoding, MAX_COST_BYTES)
            if not re.search(rb"[0-9%]\s*\.\.", data):
                return None
            if data.lstrip()[:1] in (b"{", b"["):
                text = _JSON_TEXT.sub(lambda x: f'"{as_column(x[1], classes)}"', data.decode())
                return from_json(text, None, source, options)
            rows, decimal = text_rows(data, options)
        else:
            return None
        marked = [(line, [as_column(cell, classes) for cell in cells]) for line, cells in rows]
        if marked == rows:
            return None
        unit, decimal = ("row", ".") if kind == "excel" else ("line", decimal)
        return from_rows(marked, None, source, options, unit, decimal)
