"""Workbooks, through fastexcel."""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase, digits
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, advice, listing, quote
from costhull.data.cells import (
    CHUNK_BYTES,
    Cells,
    InputFile,
    Options,
    check_cells,
    check_unpacked,
    first_true,
    foreign_errors,
)
from costhull.data.formats._excel_cells import UNSAVED, clock_seconds, with_clocks, with_exact_cells
from costhull.data.formats._header import HEAD_ROWS, find_header, rows_of_data, without_totals

if TYPE_CHECKING:
    from fastexcel import DType, ExcelReader

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,7}+[0-9]{1,12}+)"[^<>/]{0,200}+>')
# fastexcel spells times of day and spans as moments just after the day that a sheet counts from.
_EARLY = r"^(1899|1900|1904)-[0-9-]{5} [0-9:.]+$"
# Given a sheet's name and the cells of its first rows, says whether it is the one wanted.
Wanted = Callable[[str, set[str]], bool]


def fits(source: InputFile, options: Options) -> bool:
    """Tell a workbook, zipped or of the older kind."""
    return source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(source: InputFile, options: Options) -> Iterator[Cells]:
    """Yield one sheet's cells as text."""
    expected = {name.casefold() for name in options.expected}
    grid = read_sheet(source, options, lambda _, cells: bool(expected) and expected <= cells)
    filled = grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    n_head = HEAD_ROWS + (options.header or 0) + (int(filled[0]) if len(filled) else 0)
    records = [(at, list(row)) for at, row in enumerate(grid.head(n_head).fill_null("").rows(), 1)]
    header = find_header(records, options, source, "row")
    frame = grid.slice(header.body)
    frame.columns = header.names
    lines = np.arange(len(frame)) + header.body + 1
    cells = Cells(frame, lines, "row", unnamed=header.unnamed, decimal_point=True)
    cells = without_totals(rows_of_data(cells, header, source), options, source)
    spans = {x.name: clock_seconds(x, cells, options) for x in cells.frame}
    yield replace(cells, typed={name: x for name, x in spans.items() if x is not None})


def read_sheet(source: InputFile, options: Options, wanted: Wanted) -> pl.DataFrame:
    """Return a sheet as text, from its first row on."""
    try:
        import fastexcel
    except ImportError:
        raise InputError(
            "reading a workbook needs the excel extra: pip install 'costhull[excel]'. Or save "
            "the sheet as CSV."
        ) from None
    with foreign_errors("workbook", "Save it again without a password, or as CSV."):
        path = source.unpacked()
        if zipped := zipfile.is_zipfile(path):
            _inspect(path, source)
        book = fastexcel.read_excel(with_exact_cells(path) if zipped else path.read_bytes())
        name = _choose_sheet(book, options.sheet, wanted, source)

        def load(dtype: "DType") -> pl.DataFrame:
            return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()

        text, numbers = load("string"), load("float")
        if early := [x for x in text if x.str.contains(_EARLY).any()]:
            spans = load("duration")
            text = text.with_columns(with_clocks(x, spans[x.name], styled=zipped) for x in early)
    if text.is_empty():
        raise InputError(f"sheet {quote(name)} is empty. ", advice("Choose another with {sheet=}."))
    if (unsaved := text.select(pl.any_horizontal(pl.all() == UNSAVED)).to_series()).any():
        raise InputError(
            f"sheet {quote(name)} has formulas without a saved value, first in row "
            f"{first_true(unsaved) + 1}. Open it in a spreadsheet, and save it again."
        )
    return pl.DataFrame([_in_full(*pair) for pair in zip(text, numbers, strict=True)])


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Undo fastexcel's rounding to nine decimals, and its spelling of dates."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    text = numbers.cast(pl.String).zip_with(rounded, text).alias(text.name)
    return text.str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$", "${1}")


def _inspect(path: Path, source: InputFile) -> None:
    """Refuse what fastexcel would fill the memory with, and count the cells that it drops."""
    errors = 0
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()), path.stat().st_size)
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            width = height = 0
            with archive.open(name) as part:
                while chunk := part.read(CHUNK_BYTES):
                    errors += chunk.count(b' t="e"')
                    if cells := _FILLED_CELL.findall(chunk):
                        places = pl.Series(cells).cast(pl.String)
                        letters = places.str.strip_chars_end(digits).unique()
                        rows = places.str.strip_chars_start(ascii_uppercase).cast(pl.Int64)
                        width = max(width, *map(_column_number, letters))
                        height = max(height, *rows.top_k(1))
                    check_cells(height, width)
    if errors:
        source.note(f"cells with errors such as #DIV/0! count as empty; the file has {errors:,}.")


def _column_number(letters: str) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.encode())))


def _choose_sheet(
    book: "ExcelReader", sheet: str | int | None, wanted: Wanted, source: InputFile
) -> str:
    names = book.sheet_names
    if sheet is not None:
        by_number = {str(number): name for number, name in enumerate(names, start=1)}
        by_name = {name.strip().casefold(): name for name in names}
        choices = by_name | by_number if isinstance(sheet, int) else by_number | by_name
        if (name := choices.get(str(sheet).strip().casefold())) is None:
            raise InputError(
                Keyword("sheet"), f" is {quote(sheet)}, but its sheets are {listing(names, 30)}."
            )
        return name
    if len(names) == 1:
        return names[0]
    cells = {}
    for name in names:
        top = book.load_sheet(name, header_row=None, dtypes="string")
        if top.height and top.visible == "visible":
            rows = top.to_polars().head(30).rows()
            cells[name] = {cell.strip().casefold() for row in rows for cell in row if cell}
    if len(cells) <= 1:
        return next(iter(cells), names[0])
    fitting = [name for name in cells if wanted(name, cells[name])]
    if len(fitting) != 1:
        raise InputError(
            f"it has the sheets {listing(cells, 30)}. ", advice("Choose one with {sheet=}.")
        )
    source.note(
        f"read sheet {quote(fitting[0])}, of {listing(cells)}. ",
        advice("{sheet=} chooses another."),
    )
    return fitting[0]
