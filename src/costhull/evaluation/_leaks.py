"""Columns that give the class away, as one recorded after the outcome would."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from costhull._errors import InputError, unwarned
from costhull._inputs import count_rows, take_rows
from costhull._types import Array, Floats, Ints, TableLike
from costhull.costs import CostMatrix, costs_for_rows, typical_costs
from costhull.data.rows import Batch
from costhull.evaluation._shuffling import learnt_columns, swap_column, used_columns
from costhull.evaluation._summary import Leak, Summary
from costhull.metrics import predict_with
from costhull.model import Classifier
from costhull.tree import Source, group_rows

# A column is suspect if it alone leaves at most this share of the mistakes of guessing,
LEFT = 0.15
# or if it departs from its commonest value in this share of one class's rows, and hardly elsewhere.
MARKED = 0.5
_PURE = 0.98
# Fewer rows outside the largest class could be sorted out by luck.
_LEAST_ROWS = 20
_MOST_CELLS = 3_000_000
# Rows of each class on which to see whether the model reads a suspect.
_TRIED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Suspects:
    """The columns' names, and by position a row that holds each one's commonest value.

    `priced` is whether the costs depend on one of them, so that it cannot be left out.
    """

    names: tuple[str, ...]
    commonest: dict[int, TableLike]
    priced: bool

    def blank(self, rows: Batch) -> Batch:
        """Return the rows with each of the columns the same in all."""
        X = np.asarray(rows.X, dtype=object) if isinstance(rows.X, list | tuple) else rows.X
        for at, row in self.commonest.items():
            X = swap_column(X, take_rows(row, np.zeros(count_rows(X), dtype=np.intp)), at)
        return replace(rows, X=X)


def find_leak(
    model: Classifier, rows: Batch, costs: CostMatrix, without: Callable[[Suspects], Summary]
) -> Leak | None:
    """Name any suspects among some rows, with the figures that `without` measures for them."""
    if (suspects := _find_suspects(model, rows, costs)) is None:
        return None
    if not suspects.priced:
        # Without them, constraints may be out of reach.
        with unwarned(), suppress(InputError):
            other = without(suspects)
            return Leak(suspects.names, other.mean_cost, other.savings, other.savings_interval)
    return Leak(suspects.names)


def _find_suspects(model: Classifier, rows: Batch, costs: CostMatrix) -> Suspects | None:
    """Find the columns that alone all but settle the class, if a fitted model reads any of them."""
    X, used = used_columns(model, rows.X)
    rng, actual = np.random.default_rng(0), rows.actual(costs)
    some = rng.permutation(len(actual))[: _MOST_CELLS // max(len(used), 1)]
    if not used or len(some) - np.bincount(actual[some]).max(initial=0) < _LEAST_ROWS:
        return None
    rows = Batch(X, rows.y, row_costs=rows.row_costs).take(some, np.empty(0))
    actual, ones = actual[some], np.ones(len(some))
    try:
        source = Source(rows.X)
    except InputError:
        return None
    stakes = np.ptp(
        typical_costs(costs_for_rows(costs, rows.X, rows.row_costs), actual, ones), axis=1
    )

    def settles(at: int) -> bool:
        values = _values(source, at)
        return values is not None and (_sorts(values, actual, stakes) or _marks(values, actual))

    if not any(settles(at) and _reads(model, rows, at, actual, rng) for at in used):
        return None
    # Another such column would take its place, so they are left out together.
    found = {at: name for at, name in (used | learnt_columns(model, X)).items() if settles(at)}
    commonest = {
        at: take_rows(rows.X, np.flatnonzero(_usual(_values(source, at)))[:1]) for at in found
    }
    priced = rows.row_costs is None and any(name in costs.columns for name in found.values())
    return Suspects(tuple(found.values()), commonest, priced)


def _values(source: Source, index: int) -> Any:
    """Return a column as numbers that sort alike ones together, or None if it cannot be read."""
    try:
        column = source.column(index)
    except InputError:
        return None
    if column.labels is None:
        return np.nan_to_num(column.values, nan=np.inf)
    return np.append(np.argsort(np.argsort([str(x) for x in column.labels])), -1)[column.values]


def _sorts(values: Array, actual: Ints, stakes: Floats) -> bool:
    """Sort the rows, ties at random, and guess that each is of its neighbours' class.

    So a row never votes for itself. A class counts by what a mistake on it costs.
    """
    ordered, sizes = (
        actual[np.argsort(values, kind="stable")],
        np.bincount(actual, None, len(stakes)),
    )
    change = np.flatnonzero(ordered[1:] != ordered[:-1])
    wrong = np.bincount(ordered[np.append(change, change + 1)], None, len(stakes)) / 2
    # Even a perfect column changes class on either side of each class.
    return bool(stakes @ (wrong - 1).clip(0) < LEFT * stakes @ (sizes * (1 - sizes / len(actual))))


def _marks(values: Array, actual: Ints) -> bool:
    """Tell whether a column is filled in, or other than usual, only for one smaller class."""
    sizes = np.bincount(actual)
    marked = np.bincount(actual[~_usual(values)], minlength=len(sizes))
    enough = np.maximum(np.maximum(MARKED * sizes, _PURE * marked.sum()), _LEAST_ROWS)
    return bool(((marked >= enough) & (2 * sizes <= len(actual))).any())


def _usual(values: Array) -> Array:
    distinct, sizes = np.unique(values, return_counts=True)
    return np.asarray(values == distinct[sizes.argmax()])


def _reads(
    model: Classifier, rows: Batch, index: int, actual: Ints, rng: np.random.Generator
) -> bool:
    by_class = group_rows(actual, range(actual.max() + 1))
    chosen = np.concatenate([members[:_TRIED_ROWS] for members in by_class])
    some = rows.take(chosen, np.empty(0))
    shuffled = swap_column(some.X, take_rows(rows.X, rng.permutation(chosen)), index)
    with unwarned():
        own, other = (predict_with(model, X, some.row_costs) for X in (some.X, shuffled))
    return not np.array_equal(own, other)
