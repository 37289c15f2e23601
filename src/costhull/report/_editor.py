"""The cost matrix on a page, and what its editing needs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import listing
from costhull._types import Floats, Label
from costhull.costs import CostMatrix, format_number
from costhull.output import csv_rows, printable

MOST_LABELS = 40
_SCRIPTS = ("words", "editor")


@dataclass(frozen=True, eq=False)
class Editor:
    """Costs and class shares, with the `meaning` of an edit, or why editing is off.

    `data` is what the `scripts` need to price an edit, and None if editing is off. `present` are
    the positions of the classes whose shares the command takes; by default, those above 0. If
    fitting again would give other results than an edit does, `relabelled_by` is the command that
    gives the edit's: "fit", for any that takes `--new-costs`, or "evaluate".
    """

    costs: CostMatrix
    shares: Floats
    meaning: str
    data: dict[str, Any] | None = None
    own_scripts: tuple[str, ...] = ()
    present: Sequence[int] | None = None
    cost_ranges: Mapping[tuple[Label, Label], tuple[float, float]] = field(default_factory=dict)
    share_ranges: Mapping[Label, tuple[float, float]] = field(default_factory=dict)
    relabelled_by: str = ""

    @property
    def scripts(self) -> tuple[str, ...]:
        """The scripts to inline, in order."""
        return ("page",) if self.data is None else ("page", *_SCRIPTS, *self.own_scripts)

    @property
    def shown(self) -> bool:
        """Whether the matrix is small enough to be read."""
        return max(len(self.costs.classes), len(self.costs.decisions)) <= MOST_LABELS

    @property
    def across(self) -> int:
        """About how many characters wide the matrix's cells are. The script counts alike."""
        return sum(max(2, *map(len, column)) + 1 for column in zip(*self.cells(), strict=True))

    def cells(self) -> list[list[str]]:
        """Return the cells as they were given: with their signs, ranges and every digit."""
        return [[_spelt(*map(str, ends)) for ends in row] for row in self._entries()]

    def _entries(self) -> list[list[tuple[Any, Any]]]:
        costs = self.costs
        ranges = {cell: costs.wording.interval(ends) for cell, ends in self.cost_ranges.items()}
        return [
            [ranges.get((actual, decision), (x, x)) for decision, x in row.items()]
            for actual, row in costs.as_given().to_dict().items()
        ]

    def percentages(self) -> list[str | None]:
        """Return each class's share or its range, or None where it cannot be edited."""
        texts: list[str | None] = [None] * len(self.shares)
        for at in self._present:
            ends = self.share_ranges.get(self.costs.classes[at])
            exact = [f"{100 * x:.12g}" for x in ends or ()]
            texts[at] = _spelt(*exact or [format_number(100 * self.shares[at], 4)])
        return texts

    @property
    def _present(self) -> list[int]:
        return np.flatnonzero(self.shares).tolist() if self.present is None else [*self.present]

    def document(self) -> dict[str, Any]:
        """Return all that the scripts read."""
        costs, say = self.costs, self.costs.wording
        document = {
            "classes": [*map(printable, costs.classes)],
            "decisions": [*map(printable, costs.decisions)],
            "costs": costs.values.tolist(),
            "shares": self.shares.tolist(),
            "cells": self._entries(),
            "present": self._present,
            "shareRanges": [
                [costs.classes.index(x), ends] for x, ends in self.share_ranges.items()
            ],
            "ranges": {"costs": False, "shares": False},
            "wording": {"gains": say.benefits, "cells": say.cells, "best": say.best},
            # The labels are spelt for CSV here, as in every other cost file that is written.
            "header": _csv(say("", "gains: ") + "actual\\predicted", *costs.decisions),
            "labels": [_csv(label) for label in costs.classes],
            **(self.data or {}),
        }
        return document | {"id": sha256(json.dumps(document).encode()).hexdigest()[:8]}


def _spelt(*ends: str) -> str:
    return "..".join(end.removesuffix(".0") for end in dict.fromkeys(ends))


def _csv(*labels: object) -> str:
    row = pl.DataFrame([[*map(str, labels)]], orient="row")
    return csv_rows(row).decode().removesuffix("\n")


def why_off(costs: CostMatrix, by_row: bool) -> str | None:
    """Say why no edit can be priced, if none can. `by_row` is for an array of rows' costs."""
    cells = costs.wording.cells
    if costs.columns or by_row:
        source = f"with {listing(costs.columns)}"
        if by_row:
            source = "and were given row by row in place of this matrix"
        return (
            f"Editing is off, because the {cells} differ from row to row {source}. This page holds "
            f"only counts, which cannot price that. To try other {cells}, make the report again."
        )
    if max(costs.values.shape) > MOST_LABELS:
        return (
            f"The matrix has {costs.values.size:,} cells, which is too many to show or edit here. "
            f"To try other {cells}, make the report again."
        )
    return None
