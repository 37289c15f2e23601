"""Reading a table in any format."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from costhull._errors import InputError, advice, listing, quote
from costhull._types import KINDS
from costhull.costs import loose_form
from costhull.data.cells import Cells, Notation, Options, Types, as_written, check_among, join
from costhull.data.formats._clean import read_clean
from costhull.data.formats._formats import open_table, read_cells
from costhull.data.formats._header import without_totals
from costhull.data.formats._table import Table
from costhull.data.typing import Kind, Typist
from costhull.output import PathLike

_WITH_YEARS = re.compile(r"(date|datetime):([0-9]{4})-([0-9]{4})")


def read_table(
    source: PathLike,
    *,
    target: str | None = None,
    types: Types | None = None,
    infer: bool = True,
    format: str | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    date_order: str | None = None,
    missing: Sequence[str] = (),
    exact_labels: bool = False,
    notation: Notation | None = None,
) -> Table:
    """Read a table, however it was saved. Options are needed only where it is ambiguous.

    No row with a cell in it is left out for want of a target: `Table.labelled` does that.

    Parameters
    ----------
    source : a path, or "-" for standard input. It may be compressed (gzip, zip, bzip2, xz).
    target : the column of classes, which is read as text.
    types : for each column "number", "category", "boolean", "date", "datetime" or "ignored" (left
        as written); or a list of known categories, to which other spellings are matched.
        "date:1930-2029" also says where years of two digits lie. Columns that the file lacks are
        an error, unless `infer` is False.
    infer : False leaves the columns outside `types` as written, as prediction needs.
    format : "csv" (any delimiter), "excel", "parquet", "jsonl", "arff", "keel" or
        "c50". By default the content and the name tell.
    sheet : a workbook's sheet, by name or by number from 1.
    delimiter : one character, or "comma", "semicolon", "tab", "bar" or "space".
    decimal : "point" or "comma", or the mark itself.
    encoding : such as "utf-8" or "windows-1250".
    header : the header's line, from 1, or 0 if there is none.
    date_order : "dmy", "mdy" or "ymd", for dates such as 03/04/25.
    missing : more spellings of a missing value, in any column.
    exact_labels : keep apart labels that differ in case, spacing or Unicode form.
    notation : a model's `notation_`, to read new rows as its training table was read.
    """
    saved = format, sheet, delimiter, decimal, encoding, header, date_order, missing, exact_labels
    options = Options(*saved, notation or Notation())
    reading = TableReading(source, options, target, types or {}, infer)
    with reading.source.naming():
        return reading.whole()


def read_batches(
    source: PathLike, *, types: Types, target: str | None = None, **options: Any
) -> Iterator[Table]:
    """Read a table in batches, as `read_table(..., infer=False)` would read it whole.

    CSV and Parquet files of any length take constant memory; other formats come as one batch.
    """
    reading = TableReading(source, Options(**options, batches=True), target, types, infer=False)
    with reading.source.naming():
        for cells in read_cells(reading.source, reading.options):
            yield reading.table(cells)


class TableReading:
    """One file, and what its reader asks of it."""

    def __init__(
        self, path: PathLike, options: Options, target: str | None, types: Types, infer: bool
    ) -> None:
        self.asked: dict[str, Kind] = dict(types)
        for name, kind in types.items():
            if not isinstance(kind, str):
                continue
            if (dated := _WITH_YEARS.fullmatch(kind)) and dated[2] <= dated[3]:
                self.asked[name] = dated[1]
                options.years[loose_form(name)] = int(dated[2]), int(dated[3])
            else:
                check_among(f"The type of {quote(name)}", kind, (*KINDS, "date:1930-2029"))
        if target is not None and isinstance(types.get(target, ""), str):
            self.asked[target] = "category"
        options.expected, options.every_row = list(self.asked), not infer
        self.options, self.target, self.infer = options, target, infer
        self.source = open_table(path, options)
        self.typist = Typist(self.source, options)
        self.empty: list[str] | None = None

    def whole(self) -> Table:
        if self.options.format != "csv" or not self.infer:
            return self.table(self._all_cells())
        keep_text = {loose_form(name) for name, kind in self.asked.items() if kind != "number"}
        cells = read_clean(self.source, self.options, keep_text) or self._all_cells()
        cells = without_totals(cells, self.options, self.source)
        n_rows = len(cells.frame)
        return self.table(cells, lambda: self._all_cells().frame.head(n_rows))

    def _all_cells(self) -> Cells:
        return join(read_cells(self.source, self.options))

    def table(self, cells: Cells, again: Callable[[], pl.DataFrame] | None = None) -> Table:
        """Type some cells. `again` reads them anew, so that their text need not be kept."""
        cells = self._without_empty_columns(cells)
        own = cells.frame.columns
        names = self._match_names(own)
        unused = {*cells.ignored, *self._row_numbers(cells)} - {cells.target}
        kinds: dict[str, Kind] = {
            name: self.asked.get(names[name], None if self.infer else "ignored") for name in own
        }
        kinds |= {name: "ignored" for name in unused if kinds[name] is None}
        target = next((name for name in own if names[name] == self.target), None)
        if target is None and cells.target and names[cells.target] not in self.asked:
            target, kinds[cells.target] = cells.target, "category"
        frame = self.typist.type_all(cells, kinds)
        if target is not None:
            frame = frame.with_columns(frame[target].cast(pl.String))
        notation = self.typist.notation(cells, frame)
        frame.columns = [names[name] for name in own]
        classes = cells.categories.get(target or "")
        text = cells.frame if again is None else again
        return Table(
            frame,
            self.source.name,
            None if target is None else names[target],
            None if classes is None else tuple(classes),
            cells.weights,
            tuple(names[name] for name in own if kinds[name] == "ignored"),
            cells.lines,
            cells.unit,
            {names[name]: unit for name, unit in self.typist.habits.units.items()},
            notation,
            _own_types(cells),
            tuple(cells.unnamed),
            cells.blank_lines,
            cells.remarks,
            lambda: self._written(text, own),
        )

    def _written(
        self, text: pl.DataFrame | Callable[[], pl.DataFrame], own: list[str]
    ) -> pl.DataFrame:
        with self.source.naming():
            frame = (text if isinstance(text, pl.DataFrame) else text())[own]
        if self.options.format != "csv":
            return frame
        return as_written(frame).select(pl.when(pl.all() != "").then(pl.all()))

    def _without_empty_columns(self, cells: Cells) -> Cells:
        """Leave out the columns that have neither a name nor a cell."""
        empty = [x for x in cells.unnamed if x not in self.asked and _is_empty(cells.frame[x])]
        if self.empty is None:
            self.empty = empty if len(empty) < cells.frame.width else []
        if late := [name for name in self.empty if name not in empty]:
            raise InputError(
                f"{quote(late[0])} has no name and begins empty, but has cells after "
                f"{cells.where(0)}. Name it in the header, or remove them."
            )
        left_out = set(self.empty)
        kept = [name for name in cells.frame.columns if name not in left_out]
        return replace(cells, frame=cells.frame[kept]) if left_out else cells

    def _row_numbers(self, cells: Cells) -> list[str]:
        """Find the unnamed first column in which pandas and R number the rows."""
        first = cells.frame.to_series(0) if cells.frame.width else pl.Series()
        if not self.infer or list(cells.unnamed) != [first.name] or first.name in self.asked:
            return []
        numbers = first.cast(pl.Int64, strict=False)
        if cells.frame.width == 1 or numbers.has_nulls() or not numbers.is_unique().all():
            return []
        self.source.note("the first column has no name and numbers the rows, so it is ignored.")
        return [first.name]

    def _match_names(self, own: list[str]) -> dict[str, str]:
        """Give each column the name that it was asked for by, if only case or spacing differs."""
        names = {name: name for name in own}
        lacking = [name for name in self.asked if name not in names]
        free: dict[str, list[str]] = {}
        for name in (name for name in own if lacking and name not in self.asked):
            free.setdefault(loose_form(name), []).append(name)
        for name in lacking:
            if len(found := free.pop(loose_form(name), [])) == 1:
                names[found[0]] = name
                self.source.note(f"took the column {quote(found[0])} for {quote(name)}.")
            elif name == self.target or self.infer:
                role = advice(" for {target=}") if name == self.target else ""
                hint = "Check the name" if len(own) > 1 else advice("Check {delimiter=}")
                raise InputError(
                    f"there is no column {quote(name)}",
                    role,
                    f". The columns are {listing(own, 30)}. ",
                    hint,
                    advice(", or give {header=} if the header was taken wrongly."),
                )
        return names


def _own_types(cells: Cells) -> Mapping[str, pl.DataType]:
    """Return the types that a file itself gives its columns."""
    if cells.has_types:
        return cells.frame.schema
    numbers = {name: x.dtype for name, x in cells.typed.items() if x.dtype.is_numeric()}
    return numbers | dict(cells.literal)


def _is_empty(column: pl.Series) -> bool:
    if column.dtype != pl.String or any(x and x.strip() for x in column.head(20).to_list()):
        return False
    return bool((column.str.strip_chars() == "").all())
