"""Cost cells as people write them, turned into the numbers and formulas that CostMatrix takes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from costhull._errors import InputError, listing
from costhull.costs import read_range
from costhull.data.cells import Cells, InputFile, Options
from costhull.data.typing import MISSING_MARKS, Amounts, Habits, TextColumn, decimal_mark

Cell = float | str | None

# A column's name, which is left alone, or a number within a formula.
_IN_FORMULA = re.compile(r"`[^`]*+`|[^\W\d][\w.]*+|([$€£]?\.?\d[\d.,]*+(?:[eE][-+]?\d++)?%?)")


def as_column(cell: str) -> str:
    """Write a range as a column's name, in which form a CostMatrix carries it to `compare`."""
    return cell if read_range(cell) is None else f"`{cell.strip()}`"


def clean_cells(
    texts: Sequence[str], places: Cells, source: InputFile, options: Options
) -> list[Cell]:
    """Read all the cells of one file with one decimal mark. `places` says where each is."""
    texts = [text.strip().removeprefix("'").removeprefix("=") for text in texts]
    texts = [*map(as_column, texts)] if options.ranges else texts
    distinct = pl.Series(list(dict.fromkeys(texts)), dtype=pl.String)
    formulas = set(distinct.filter(~Amounts(distinct).valid))
    pieces, rows = [], []
    for row, text in enumerate(texts):
        found = list(filter(None, _IN_FORMULA.findall(text))) if text in formulas else [text]
        pieces += found
        rows += [row] * len(found)
    cells = replace(places, lines=places.lines[np.array(rows, int)])
    column = TextColumn(
        pl.Series("", pieces, pl.String), cells, source, options, Habits(complete=True)
    )
    amounts = Amounts(column.distinct)
    values = dict(zip(column.distinct, amounts.values(decimal_mark(column, amounts)), strict=True))
    if len(units := sorted(set(amounts.unit) - {"", "%"})) > 1:
        raise InputError(f"its costs are in several currencies ({listing(units)}). Use one.")

    def respell(found: re.Match[str]) -> str:
        value = values.get(found[1])
        return found[0] if value is None else repr(value).removesuffix(".0")

    def clean(text: str) -> Cell:
        if text not in formulas:
            number: float | None = values[text]
            return number
        return None if text.lower() in MISSING_MARKS else _IN_FORMULA.sub(respell, text)

    return [clean(text) for text in texts]
