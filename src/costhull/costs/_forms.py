"""Turning the forms that `CostMatrix` accepts into labelled cells."""

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._inputs import as_frame, is_missing
from costhull._types import Floats, Label
from costhull.costs._formula import Coefficients, parse_formula
from costhull.costs._header_only import header_classes
from costhull.costs._labels import loose_form, match_labels, name_cell
from costhull.costs._row_costs import RowCosts

Grid = tuple[Sequence[Sequence[Any]], Sequence[Label] | None, Sequence[Label] | None]

_FORMS = "Give {actual: {decision: cost}}, a labelled DataFrame or a square array."
_DECIDED = ("predicted", "decision")


def to_grid(costs: Any) -> Grid:
    """Return the cells of any form, with its classes and decisions if it names them."""
    if isinstance(costs, Mapping):
        return _from_mapping(costs)
    if isinstance(costs, str) or hasattr(costs, "__fspath__"):
        raise InputError(f"costs is the text {quote(str(costs))}. Read a file with read_costs().")
    if isinstance(costs, RowCosts):
        raise InputError("A RowCosts goes to row_costs=. Give costs a matrix, or None.")
    if (frame := as_frame(costs)) is not None:
        return _from_frame(frame.columns, frame.rows(), getattr(costs, "index", None))
    cells = np.asarray(costs, dtype=None if isinstance(costs, np.ndarray) else object)
    if cells.ndim == 3:
        raise InputError("costs has three axes. Pass costs that differ by row as row_costs=.")
    if cells.ndim != 2:
        raise InputError(f"costs must have rows of equal length. {_FORMS}")
    return cells.tolist(), None, None


def _from_mapping(costs: Mapping[Label, Any]) -> Grid:
    if not all(isinstance(row, Mapping) for row in costs.values()):
        raise InputError(f"Each value of a dict of costs must be a dict itself. {_FORMS}")
    named = list(dict.fromkeys(decision for row in costs.values() for decision in row))
    decisions = [label for label in costs if label in named]
    decisions += [label for label in named if label not in costs]
    return [[row.get(label) for label in decisions] for row in costs.values()], [*costs], decisions


def _from_frame(columns: list[Any], rows: list[tuple[Any, ...]], index: Any) -> Grid:
    names = [loose_form(column) for column in columns]
    for decided in _DECIDED:
        if sorted(names) == sorted(["actual", decided, "cost"]):
            order = [names.index(name) for name in ("actual", decided, "cost")]
            return _from_mapping(from_triples([row[at] for at in order] for row in rows))
    # pandas numbers the rows itself when the labels are in the first column.
    numbered = index is None or list(index) == list(range(len(rows)))
    corner = names[0] if names else ""
    if rows and index is None and not corner.startswith(_DECIDED):
        numbers = np.array([[*map(_number, row)] for row in rows])
        if classes := header_classes(columns, [row[0] for row in rows], numbers):
            return rows, classes, columns
    if rows and numbered and (index is None or "actual" in corner or corner == "unnamed: 0"):
        index, columns, rows = [row[0] for row in rows], columns[1:], [row[1:] for row in rows]
    elif numbered and columns == list(range(len(columns))):
        return rows, None, None
    else:
        corner = loose_form(getattr(index, "name", None) or "")
    if corner.startswith(_DECIDED):
        return list(zip(*rows, strict=True)), columns, list(index)
    return rows, [] if index is None else list(index), columns


def _number(cell: Any) -> float:
    return float(cell or 0) if isinstance(cell, Real | Decimal | None) else math.nan


def from_triples(triples: Iterable[Sequence[Any]]) -> dict[Label, dict[Label, Any]]:
    """Gather each `(actual, decision, cost)` as `{actual: {decision: cost}}`."""
    costs: dict[Label, dict[Label, Any]] = {}
    for actual, decision, cost in triples:
        if decision in costs.setdefault(actual, {}):
            raise InputError(f"{name_cell(actual, decision)} is given twice. Keep one.")
        costs[actual][decision] = cost
    return costs


def check_labels(labels: Sequence[Label], count: int, kind: str) -> tuple[Label, ...]:
    """Return `count` distinct labels as plain Python values."""
    plain = tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
    if len(plain) != count:
        raise InputError(f"The costs have {count} {kind}, but {len(plain)} labels for them.")
    if any(is_missing(label) or not isinstance(label, str | Real) for label in plain):
        raise InputError(f"The {kind} of the costs must be text or numbers: {listing(plain)}.")
    if len(set(plain)) < count:
        twice = next(label for label in plain if plain.count(label) > 1)
        raise InputError(f"The costs list {quote(twice)} twice among their {kind}. Keep one.")
    return plain


def parse_cells(
    cells: Sequence[Sequence[Any]], classes: Sequence[Label], decisions: Sequence[Label]
) -> tuple[Floats, dict[str, Floats]]:
    """Return the cells' constants, and their coefficients for each column that they name."""
    values = np.zeros((len(classes), len(decisions)))
    slopes: dict[str, Floats] = {}
    for row, actual in enumerate(classes):
        for column, cell in enumerate(cells[row]):
            if is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
                if match_labels([actual], decisions) == [column]:
                    continue
                raise InputError(
                    f"{name_cell(actual, decisions[column])} is missing. Give every mistake a "
                    "cost; only a right decision may be left out, and costs 0."
                )
            for name, value in _parse_cell(cell, actual, decisions[column]).items():
                if name is None:
                    values[row, column] = value
                elif value:
                    slopes.setdefault(name, np.zeros_like(values))[row, column] = value
    return values, slopes


def _parse_cell(cell: Any, actual: Label, decision: Label) -> Coefficients:
    try:
        if isinstance(cell, str):
            return parse_formula(cell)
        if isinstance(cell, Real | Decimal) and math.isfinite(cell):
            return {None: float(cell)}
        reason = "that is no finite number"
    except (InputError, OverflowError) as error:
        reason = str(error)
    raise InputError(
        f"{name_cell(actual, decision)} is {quote(cell)}: {reason}. "
        "Write a number, or a formula such as 5 + 0.02 * amount."
    )
