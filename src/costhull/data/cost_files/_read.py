"""Reading a cost matrix from a file or from the command line."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from costhull._errors import InputError, Keyword, about, listing, quote
from costhull._types import Label
from costhull.costs import CostMatrix, from_triples, match_labels
from costhull.data.cells import (
    MAX_COST_BYTES,
    InputFile,
    Options,
    check_among,
    check_cost_size,
    read_text,
)
from costhull.data.cost_files._cells import Cell, as_column
from costhull.data.cost_files._grid import from_rows, is_cost_sheet, matrix, text_rows
from costhull.data.cost_files._json import from_json
from costhull.data.cost_files._tools import parse_c50, parse_weka
from costhull.data.formats import find_format, read_names, read_sheet, sibling
from costhull.output import PathLike

COST_FORMATS = ("csv", "excel", "json", "weka", "weka-old", "c50")

_WEKA = re.compile(r"(?:\s*+%[^\n]*+)*+\s*+(\[(?!\s*+[\[{])|\d++[ \t]++\d++(?=[ \t\n%]))")
_C50_LABEL = r"(?:[^,:\n\\]|\\.)++"
_C50 = re.compile(rf"(?:\s*+\|.*+)*+\s*+{_C50_LABEL},{_C50_LABEL}:\s*+[-+\d.eE]++ *+[|\n]")


def read_costs(
    source: PathLike,
    *,
    classes: Sequence[Label] | None = None,
    columns: Sequence[str] | None = None,
    benefits: bool = False,
    format: str | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> CostMatrix:
    """Read a cost matrix, however it was saved.

    Parameters
    ----------
    source : a path, "-" for standard input, or Weka's one-liner, such as "[0 1; 5 0]".
    classes : for files that do not name them all. Weka's name none, and need the
        order that the ARFF file declares, which is `Table.classes`. C5.0's take them in any
        order, or from the .names file beside them.
    columns : the table's columns, for a Weka cell that names one by number, such as `a3`.
    benefits : the cells are gains, as for `CostMatrix`. A file can say so itself.
    format : "csv", "excel", "json", "weka", "weka-old" or "c50".
    sheet : a workbook's sheet, by name or by number from 1.
    delimiter, decimal, encoding : as for `read_table`.
    """
    options = Options(format, sheet, delimiter, decimal, encoding)
    return CostMatrix(read_cost_file(source, options, classes, columns), benefits=benefits)


def read_cost_file(
    source: PathLike,
    options: Options,
    classes: Sequence[Label] | None,
    columns: Sequence[str] | None,
) -> CostMatrix:
    """Do as `read_costs`. With `options.ranges`, a cell may be a range, such as 2..8."""
    check_among(Keyword("format"), options.format, COST_FORMATS)
    if isinstance(source, str) and source.lstrip()[:1] == "[" and not os.path.lexists(source):
        with about(quote(source)):
            return parse_weka(source, classes, columns)
    file = InputFile(source)
    with file.naming():
        return _read(file, options, classes, columns)


def _read(
    source: InputFile,
    options: Options,
    classes: Sequence[Label] | None,
    columns: Sequence[str] | None,
) -> CostMatrix:
    kind = options.format or find_format(source, options, "parquet", "excel")
    if kind == "parquet":
        raise InputError("it is a Parquet file. Write costs as CSV, Excel or JSON.")
    if kind == "excel":
        grid = read_sheet(source, options, is_cost_sheet).fill_null("")
        check_cost_size(grid.height, grid.width)
        rows = [(at, list(row)) for at, row in enumerate(grid.rows(), start=1)]
        return from_rows(rows, classes, source, options, "row")
    data = read_text(source, options.encoding, MAX_COST_BYTES)
    text = data.decode()
    kind = kind or _detect(text, source.suffix)
    if kind == "json":
        return from_json(text, classes, source, options)
    if kind == "c50":
        if classes is None and (names := sibling(source, ".names")):
            classes = read_names(names, options.encoding).classes
        return parse_c50(text, classes, source)
    if kind != "csv":
        return parse_weka(text, classes, columns, old=kind == "weka-old")
    rows, delimiter = text_rows(data, options)
    return from_rows(rows, classes, source, options, "line", delimiter)


def _detect(text: str, suffix: str) -> str:
    if re.match(r"\s*+(\{|\[\s*+[\[{])", text) or suffix == ".json":
        return "json"
    if _WEKA.match(text):
        return "weka"
    if _C50.match(text):
        return "c50"
    if re.search(r"(?i)actual|predicted", text[:200]) and text.lstrip()[:1] not in "%|":
        return "csv"
    return {".cost": "weka", ".costs": "c50"}.get(suffix, "csv")


def inline_costs(
    triples: Iterable[tuple[str, str, str]],
    *,
    classes: Sequence[Label] | None = None,
    base: CostMatrix | None = None,
    benefits: bool = False,
    ranges: bool = False,
) -> CostMatrix:
    """Build a matrix from `(actual, decision, cost)`, or change those cells of `base`.

    A right decision that is left out costs 0. A mistake that is left out is an error.
    """
    cells: list[tuple[Label, Label, Cell]] = []
    in_gains = benefits or (base is not None and base.benefits)
    known = list(classes or ()) if base is None else [*dict.fromkeys(base.classes + base.decisions)]
    for actual, decision, value in triples:
        (row,), (column,) = match_labels([actual], known), match_labels([decision], known)
        if known and (row is None or (base is not None and known[row] not in base.classes)):
            raise InputError(
                Keyword("cost"),
                f" names the class {quote(actual)}, but the classes are "
                f"{listing(known if base is None else base.classes)}. The order is ACTUAL "
                "DECISION VALUE.",
            )
        names = (
            actual if row is None else known[row],
            decision if column is None else known[column],
        )
        value = as_column(value) if ranges else value
        cells.append((*names, value if benefits == in_gains else f"-({value})"))
    given = from_triples(cells)
    rows: dict[Label, Any] = {x: {x: None} for x in known or given}
    if base is not None:
        rows = base.adjust(-1 if in_gains else 1).to_dict()
    costs = {label: row | given.get(label, {}) for label, row in rows.items()}
    _refuse_misspelt(costs, known)
    return matrix(costs, in_gains)


def _refuse_misspelt(costs: dict[Label, dict[Label, Cell]], known: list[Label]) -> None:
    """Refuse a new decision that some class lacks, and that is spelt nearly as another is."""
    uses = Counter(decision for row in costs.values() for decision in row)
    for decision in (
        x for x in reversed(uses) if uses[x] < len(costs) and x not in [*known, *costs]
    ):
        others = [str(x) for x in uses if x != decision]
        if close := difflib.get_close_matches(str(decision), others, 1, cutoff=0.7):
            raise InputError(
                Keyword("cost"),
                f" names the decision {quote(decision)}. Did you mean {quote(close[0])}? If "
                "it is a new decision, give its cost for every class.",
            )
