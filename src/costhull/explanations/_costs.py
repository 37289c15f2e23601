"""A cost matrix in words."""

import math
import re
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from costhull._errors import listing, quote
from costhull._types import Floats
from costhull.costs import CostMatrix, format_number
from costhull.decisions import least_cost
from costhull.output import WIDTH, grid, label_text, paragraph, printable

_MOST_ROWS, _MOST_SENTENCES = 15, 12
_LONG_NUMBER = re.compile(r"(?<![\w`.])[0-9]+\.[0-9]{11,}(e[-+][0-9]+)?")


def costs_text(costs: CostMatrix) -> str:
    """Show the matrix, if it fits the page, and its dearest cell."""
    title = costs.wording.cells.capitalize()
    dearest = paragraph(f"{costs.wording('Dearest', 'Worst')}: {costs.dearest()}.", "  ")
    if len(costs.decisions) <= WIDTH // 3 and len(costs.classes) <= _MOST_ROWS:
        rows = [["actual \\ decision", *map(label_text, costs.decisions)]]
        for label, cells in zip(costs.classes, costs.as_given().cells(), strict=True):
            rows.append([label_text(label), *map(_cell, cells)])
        table = grid(rows)
        if max(map(len, table.split("\n"))) <= 1.2 * WIDTH:
            return f"{title}\n{table}\n{dearest}"
    size = f"{len(costs.decisions):,} decisions for {len(costs.classes):,} classes"
    return f"{title} of {size}\n{dearest}"


def explain_costs(costs: CostMatrix) -> str:
    """Say what the cells mean and when each decision is the cheapest."""
    parts = [costs_text(costs), _in_words(costs)]
    if costs.columns:
        cells = costs.wording.cells
        parts.append(paragraph(f"The {cells} differ by row, with {listing(costs.columns)}."))
    elif len(costs.classes) == 2:
        parts.append(_cut_offs_text(costs))
    else:
        parts.append(_when_certain(costs))
    return "\n\n".join(parts)


def costs_dict(costs: CostMatrix) -> dict[str, Any]:
    """Return what `costs explain --json` and `costs check --json` say of the matrix."""
    square = not costs.columns and set(costs.classes) == set(costs.decisions)
    two = not costs.columns and len(costs.classes) == 2
    return {
        "decisions": list(costs.decisions),
        "costs": costs.to_dict(),
        "dearest": costs.dearest(as_cost=True),
        "columns": list(costs.columns),
        "cut_offs": _cut_offs(costs) if two else None,
        "irregularity": asdict(costs.irregularity()) if square else None,
    }


def _cell(cell: float | str) -> str:
    if not isinstance(cell, str):
        return format_number(cell, 6)
    # Multiplying out a formula leaves rounding errors in its coefficients.
    return printable(_LONG_NUMBER.sub(lambda found: f"{float(found[0]):.10g}", cell))


def _in_words(costs: CostMatrix) -> str:
    size = sum(map(abs, costs.slopes.values())) if costs.columns else np.zeros(costs.values.shape)
    order = np.lexsort((-costs.values.ravel(), -np.ravel(size)))
    order = order[(costs.values.ravel()[order] != 0) | (np.ravel(size)[order] != 0)]
    lines, say, given = ["In words"], costs.wording, costs.as_given()
    for row, column in zip(
        *np.unravel_index(order[:_MOST_SENTENCES], costs.values.shape), strict=True
    ):
        actual, decision = costs.classes[row], costs.decisions[column]
        cell = costs[actual, decision]
        if isinstance(cell, str):
            amount = f"{say('costs', 'earns')} {_cell(given[actual, decision])}"
        else:
            amount = say.outcome(cell, _cell)
        lines.append(f"  Deciding {quote(decision)} when it is {quote(actual)} {amount}.")
    if len(order) > _MOST_SENTENCES:
        lines.append(f"  {len(order) - _MOST_SENTENCES:,} more cells are not 0.")
    elif len(order) < costs.values.size:
        lines.append(f"  All else {say('costs', 'earns')} nothing.")
    return "\n".join(lines)


def _cut_offs(costs: CostMatrix) -> list[dict[str, Any]]:
    """For two classes, list the range of probability in which each decision is the cheapest."""
    values = costs.values
    dear = int(np.ptp(values, axis=1).argmax())
    start, slope = values[1 - dear], values[dear] - values[1 - dear]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = (start[:, None] - start) / (slope - slope[:, None])
    edges = np.unique(np.r_[0.0, crossings[(crossings > 0) & (crossings < 1)], 1.0].round(12))
    middles: Floats = (edges[:-1] + edges[1:]) / 2
    cheapest = least_cost(np.column_stack([1 - middles, middles]), values[[1 - dear, dear]])
    changes = np.r_[0, np.flatnonzero(np.diff(cheapest)) + 1, len(middles)]
    return [
        {
            "decision": costs.decisions[cheapest[first]],
            "class": costs.classes[dear],
            "from": float(edges[first]),
            "to": float(edges[last]),
        }
        for first, last in pairwise(changes)
    ]


def _chance(share: float) -> str:
    """Write a cut-off with two digits of its distance from none or all, however small that is."""
    gap = 100 * min(share, 1 - share) or 1.0
    return f"{100 * share:.{max(1, 1 - math.floor(math.log10(gap)))}f}%"


def _cut_offs_text(costs: CostMatrix) -> str:
    ranges, best = _cut_offs(costs), costs.wording.best
    rows = [[_chance(x["from"]), "to", _chance(x["to"]), label_text(x["decision"])] for x in ranges]
    text = f"The {best} decision, by the chance of {quote(ranges[0]['class'])}\n{grid(rows, (3,))}"
    if never := [x for x in costs.decisions if x not in {x["decision"] for x in ranges}]:
        text += f"\n  Never the {best}: {listing(never)}."
    return text


def _when_certain(costs: CostMatrix) -> str:
    even = costs.decisions[int(costs.values.mean(axis=0).argmin())]
    text = f"If all classes were equally likely, the {costs.wording.best} decision would be "
    text += f"{quote(even)}."
    for label, row in list(zip(costs.classes, costs.values, strict=True))[:_MOST_SENTENCES]:
        best = costs.decisions[int(row.argmin())]
        if label not in costs.decisions or row[costs.decisions.index(label)] > row.min():
            text += f" For a certain {quote(label)}, it is {quote(best)}."
    return paragraph(text)
