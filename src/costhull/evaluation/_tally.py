"""Held-out outcomes, with rows that are alike merged, so that a long file takes little memory."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from costhull._inputs import encode_labels
from costhull._types import Bools, ColumnLike, Floats, Ints

# Past this many cells, weights and costs that agree to a few bits count as alike. Sums stay
# exact; only the spread inside a cell, which the intervals would use, is lost.
MAX_CELLS = 50_000
_BITS = (None, 6, 3)


@dataclass(frozen=True, eq=False)
class Tallied:
    """Sets of alike rows.

    Attributes
    ----------
    actual : each cell's class.
    decided : (cells, policies), the decision of each policy that is measured.
    group : its group's number, or 0 throughout if there are no groups.
    units : how many cases it holds.
    weight : their total weight.
    row_costs : (cells, decisions + 1), their mean cost for each decision, and then for their
        cheapest one. It has no columns if the costs are the same in every row.
    summed : (cells, totals), their mean amount for each constraint that sums one.
    segment : (cells, 2), its period and its group in the results, or 0 where there are none.
    rows : its measured rows, or cases, copies included.
    """

    actual: Ints
    decided: Ints
    group: Ints
    units: Floats
    weight: Floats
    row_costs: Floats
    summed: Floats
    segment: Ints
    rows: Floats

    def __len__(self) -> int:
        return len(self.actual)

    def take(self, among: Bools) -> "Tallied":
        """Return some of the cells."""
        return Tallied(*(values[among] for values in vars(self).values()))


class Tally:
    """Collects outcomes batch by batch."""

    def __init__(self) -> None:
        self.grouped = False
        self.parts: list[Tallied] = []
        self.groups: dict[Any, int] = {}

    def add(
        self,
        actual: Ints,
        decided: list[Ints],
        weights: Floats,
        units: Floats,
        cells: Floats,
        groups: ColumnLike | None = None,
        segment: Ints | None = None,
        measured: Floats | None = None,
        summed: Sequence[Floats] = (),
    ) -> None:
        """Add rows, given their costs as `CostMatrix.for_rows` returns them.

        `units` is each row's number of independent cases, which for a copy is a part of one.
        `segment` and `measured` become the cells' `segment` and `rows`.
        """
        rows = np.flatnonzero(weights > 0)
        row_costs = np.empty((len(rows), 0))
        if cells.ndim == 3:
            options = cells[rows, actual[rows]]
            row_costs = np.column_stack([options, options.min(axis=1)])
        group: Ints = np.zeros(len(rows), dtype=np.intp)
        if groups is not None:
            names, codes = encode_labels(groups, "The group")
            group = self._numbers(names)[codes[rows]]
        if not len(rows):
            return
        choices = np.column_stack(decided)[rows]
        segment = np.zeros((len(rows), 2), np.intp) if segment is None else segment[rows]
        sizes, measured = (units[rows], weights[rows]), units if measured is None else measured
        means = row_costs, np.reshape(summed, (len(summed), len(actual))).T[rows]
        self._append(Tallied(actual[rows], choices, group, *sizes, *means, segment, measured[rows]))

    def absorb(self, other: "Tally") -> None:
        """Add all that another tally holds, and leave that one as it is."""
        numbers = self._numbers(list(other.groups)) if other.grouped else np.zeros(1, np.intp)
        for cells in other.parts:
            self._append(replace(cells, group=numbers[cells.group]))

    def _numbers(self, groups: list[Any]) -> Ints:
        self.grouped = True
        return np.array([self.groups.setdefault(x, len(self.groups)) for x in groups], np.intp)

    def _append(self, cells: Tallied) -> None:
        self.parts.append(cells)
        if sum(map(len, self.parts[1:])) > max(MAX_CELLS, len(self.parts[0])):
            self.cells()

    def __bool__(self) -> bool:
        return bool(self.parts)

    def cells(self) -> Tallied:
        """Return all that has been added."""
        names = [field.name for field in fields(Tallied)]
        cells = Tallied(*(np.concatenate([getattr(p, name) for p in self.parts]) for name in names))
        for bits in _BITS:
            cells = _merge(cells, bits)
            if len(cells) <= MAX_CELLS:
                break
        self.parts = [cells]
        return cells


def segment_codes(period: Ints | None, group: Ints | None) -> Ints | None:
    """Return rows' `Tallied.segment`, or None if they have neither."""
    if period is None:
        return None if group is None else np.column_stack([0 * group, group])
    return np.column_stack([period, 0 * period if group is None else group])


def _merge(cells: Tallied, bits: int | None) -> Tallied:
    keys = [cells.actual, *cells.decided.T, cells.group]
    keys += [codes for codes in cells.segment.T if codes.any()]
    for values in (cells.weight / cells.units, *cells.row_costs.T, *cells.summed.T):
        if values.min() < values.max():
            keys.append(np.unique(_rounded(values, bits), return_inverse=True)[1])
    code = np.zeros(len(cells), dtype=np.int64)
    for key in keys:
        size = int(key.max()) + 1
        if (int(code.max()) + 1) * size >= 2**62:
            code = np.unique(code, return_inverse=True)[1]
        code = code * size + key
    _, first, cell = np.unique(code, return_index=True, return_inverse=True)
    weight = np.bincount(cell, cells.weight).astype(np.float64)
    costs, summed = cells.row_costs[first], cells.summed[first]
    given = [*cells.row_costs.T, *cells.summed.T]
    for merged, values in zip([*costs.T, *summed.T], given, strict=True):
        # As a correction, so that equal costs stay exactly equal.
        merged += np.bincount(cell, cells.weight * (values - merged[cell])) / weight
    units, rows = (np.bincount(cell, x).astype(np.float64) for x in (cells.units, cells.rows))
    kinds = cells.actual[first], cells.decided[first], cells.group[first]
    return Tallied(*kinds, units, weight, costs, summed, cells.segment[first], rows)


def _rounded(values: Floats, bits: int | None) -> Floats:
    if bits is None:
        return values
    mantissa, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.round(mantissa * 2**bits), exponent - bits))
