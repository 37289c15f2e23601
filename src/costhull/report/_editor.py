"""The cost matrix on a page, and what its editing needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import listing
from costhull._types import Floats
from costhull.costs import CostMatrix
from costhull.metrics import Confusion
from costhull.output import csv_rows, printable

MOST_LABELS = 40
_SCRIPTS = ("words", "editor")


@dataclass(frozen=True, eq=False)
class Editor:
    """Costs and class shares, with the `meaning` of an edit, or why editing is off.

    `data` is what the `scripts` need to price an edit, and None if editing is off.
    """

    costs: CostMatrix
    shares: Floats
    meaning: str
    data: dict[str, Any] | None = None
    own_scripts: tuple[str, ...] = ()

    @property
    def scripts(self) -> tuple[str, ...]:
        """The scripts to inline, in order."""
        return () if self.data is None else (*_SCRIPTS, *self.own_scripts)

    @property
    def shown(self) -> bool:
        """Whether the matrix is small enough to be read."""
        return max(len(self.costs.classes), len(self.costs.decisions)) <= MOST_LABELS

    def cells(self) -> list[list[str]]:
        """Return the cells as text that reads back as the same numbers."""
        return [[str(cell).removesuffix(".0") for cell in row] for row in self.costs.cells()]

    def document(self) -> dict[str, Any]:
        """Return all that the scripts read."""
        costs = self.costs
        return {
            "classes": [*map(printable, costs.classes)],
            "decisions": [*map(printable, costs.decisions)],
            "costs": costs.values.tolist(),
            "shares": self.shares.tolist(),
            # The labels are spelt for CSV here, as in every other cost file that is written.
            "header": _csv("actual\\predicted", *costs.decisions),
            "labels": [_csv(label) for label in costs.classes],
            **(self.data or {}),
        }


def _csv(*labels: object) -> str:
    row = pl.DataFrame([[*map(str, labels)]], orient="row")
    return csv_rows(row).decode().removesuffix("\n")


def why_off(costs: CostMatrix, by_row: bool) -> str | None:
    """Say why no edit can be priced, if none can. `by_row` is for an array of rows' costs."""
    if costs.columns or by_row:
        source = f"with {listing(costs.columns)}"
        if by_row:
            source = "and were given row by row in place of this matrix"
        return (
            f"Editing is off, because the costs differ from row to row {source}. This page holds "
            "only counts, which cannot price that. To try other costs, make the report again."
        )
    if max(costs.values.shape) > MOST_LABELS:
        return (
            f"The matrix has {costs.values.size:,} cells, which is too many to show or edit here. "
            "To try other costs, make the report again."
        )
    return None


def ranking_editor(
    costs: CostMatrix,
    shares: Floats,
    entries: Mapping[str, tuple[Confusion | None, float]],
    meaning: str,
    write: Callable[[float], str],
) -> Editor:
    """Reprice fixed decisions, `{name: (confusion, today's cost)}`; None is the best constant."""
    rates = [None if x is None else _rates(x, costs) for x, _ in entries.values()]
    today = [cost for _, cost in entries.values()]
    size = np.abs(costs.values).max()
    by_row = not costs.columns and any(
        x is not None and abs(shares @ (x * costs.values).sum(axis=1) - cost) > 1e-9 * size
        for x, cost in zip(rates, today, strict=True)
    )
    if reason := why_off(costs, by_row):
        return Editor(costs, shares, reason)
    data = [
        {"name": printable(name), "given": write(cost), "rates": None if x is None else x.tolist()}
        for name, cost, x in zip(entries, today, rates, strict=True)
    ]
    return Editor(costs, shares, meaning, {"entries": data}, ("ranking",))


def _rates(confusion: Confusion, costs: CostMatrix) -> Floats:
    rates = np.zeros(costs.values.shape)
    for (row, column), rate in np.ndenumerate(np.nan_to_num(confusion.rates)):
        if rate:
            actual, decision = confusion.classes[row], confusion.decisions[column]
            rates[costs.classes.index(actual), costs.decisions.index(decision)] = rate
    return rates
