"""Costs in JSON."""

from collections.abc import Sequence
from typing import Any

from costhull._errors import InputError
from costhull._types import Label
from costhull.costs import CostMatrix
from costhull.data.cells import InputFile, Options, check_cost_size
from costhull.data.cost_files._grid import from_rows
from costhull.data.formats import parse_json


def from_json(
    text: str, classes: Sequence[Label] | None, source: InputFile, options: Options
) -> CostMatrix:
    """Read `{actual: {decision: cost}}`, a list of cells, or a matrix with its labels."""
    document = parse_json(text)
    rows: list[Any]
    if _all(document, dict, dict):
        rows = [["actual", "predicted", "cost"]]
        rows += [[k, x, cost] for k, row in document.items() for x, cost in row.items()]
    elif _all(document, list, dict):
        check_cost_size(len(document), len(document[0]))
        rows = [list(document[0]), *([row.get(key) for key in document[0]] for row in document)]
    elif _all(document, list, list):
        rows = document
    else:
        rows = _labelled_matrix(document)
    if any(isinstance(cell, list | dict) for row in rows for cell in row):
        raise InputError('a cost is a list or an object. Write {"actual": {"decision": cost}}.')
    check_cost_size(len(rows), max(map(len, rows)))
    spelt = ([("" if x is None else str(x)) for x in row] for row in rows)
    return from_rows(list(enumerate(spelt)), classes, source, options, "entry")


def _all(value: Any, outer: type, inner: type) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, outer) and bool(value) and all(isinstance(x, inner) for x in items)


def _labelled_matrix(document: Any) -> list[list[Any]]:
    fields: Any = document if isinstance(document, dict) else {}
    classes, cells = fields.get("classes"), fields.get("costs", fields.get("matrix"))
    decisions = fields.get("decisions", classes)
    if (
        _all([classes, decisions], list, list)
        and _all(cells, list, list)
        and [len(row) for row in cells] == [len(decisions)] * len(classes)
    ):
        body = ([label, *row] for label, row in zip(classes, cells, strict=True))
        return [["actual\\predicted", *decisions], *body]
    raise InputError(
        'it holds no costs. Write {"actual": {"decision": cost}}, or {"classes": [...], '
        '"costs": [[...]]} with a row for each class and a cell for each decision.'
    )
