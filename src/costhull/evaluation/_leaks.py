"""Columns that give the class away, as one recorded after the outcome would."""

import warnings
from typing import Any

import numpy as np

from costhull._errors import CostHullWarning, InputError, quote
from costhull._inputs import take_rows
from costhull._types import Ints, TableLike
from costhull.evaluation._given import GivenProbabilities
from costhull.evaluation._shuffling import swap_column, used_columns
from costhull.tree import Source, group_rows

# A column is suspect if it alone leaves at most this share of the mistakes of guessing.
LEFT = 0.05
# Fewer rows outside the largest class could be sorted out by luck.
_LEAST_ROWS = 20
_MOST_CELLS = 3_000_000
# Rows of each class on which to see whether the model reads a suspect.
_TRIED_ROWS = 200


def leak_warnings(model: Any, X: TableLike, actual: Ints) -> list[str]:
    """Warn of each column that a fitted model reads and that, alone, all but settles the class.

    Rows are sorted by the column, ties at random, and each is guessed to be of its neighbour's
    class, so a row never votes for itself.
    """
    # Probabilities that settle the class are only good ones.
    if isinstance(model, GivenProbabilities) or getattr(model, "estimator", ...) is None:
        return []
    X, columns = used_columns(model, X)
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(actual))[: _MOST_CELLS // max(len(columns), 1)]
    actual = actual[rows]
    if not columns or len(actual) - np.bincount(actual).max(initial=0) < _LEAST_ROWS:
        return []
    X = take_rows(X, rows)
    try:
        source = Source(X)
    except InputError:
        return []
    return [
        f"The column {quote(name)} alone gives the class away almost perfectly. If it is filled in "
        "only once the outcome is known, it is a leak, and this saving will not appear in use: fit "
        "again without it."
        for at, name in columns.items()
        if _settles(source, at, actual) and _reads(model, X, at, actual, rng)
    ]


def _settles(source: Source, index: int, actual: Ints) -> bool:
    try:
        column = source.column(index)
    except InputError:
        return False
    values, sizes = column.values, np.bincount(actual)
    if column.labels is not None:
        ranks = np.argsort(np.argsort([str(label) for label in column.labels]))
        values = np.append(ranks, -1)[values]
    ordered = actual[np.argsort(values, kind="stable")]
    # Even a perfect column changes class once between each two classes.
    changes = np.count_nonzero(ordered[1:] != ordered[:-1]) - (np.count_nonzero(sizes) - 1)
    return bool(changes <= LEFT * len(actual) * (1 - ((sizes / len(actual)) ** 2).sum()))


def _reads(model: Any, X: TableLike, index: int, actual: Ints, rng: np.random.Generator) -> bool:
    by_class = group_rows(actual, range(actual.max() + 1))
    rows = np.concatenate([members[:_TRIED_ROWS] for members in by_class])
    some = take_rows(X, rows)
    shuffled = swap_column(some, take_rows(X, rng.permutation(rows)), index)
    with warnings.catch_warnings(action="ignore", category=CostHullWarning):
        return not np.array_equal(model.predict(some), model.predict(shuffled))
