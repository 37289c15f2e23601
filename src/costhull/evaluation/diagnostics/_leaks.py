"""Columns that give the class away, as one recorded after the outcome would."""

from collections.abc import Sequence

import numpy as np

from costhull._errors import InputError
from costhull._inputs import take_rows
from costhull._types import TableLike
from costhull.evaluation.diagnostics._columns import ColumnWorth
from costhull.evaluation.diagnostics._outcomes import Outcomes
from costhull.tree import Source

# A column is suspect if it alone leaves at most this share of the mistakes of guessing.
LEFT = 0.05
# Fewer rows outside the largest class could be sorted out by luck.
_LEAST_ROWS = 20
_MOST_COLUMNS = 10
_MOST_ROWS = 200_000


def find_leaks(outcomes: Outcomes, X: TableLike, columns: Sequence[ColumnWorth]) -> list[str]:
    """Name those of the most valuable columns that, alone, all but settle the class.

    Rows are sorted by the column, ties at random, and each is guessed to be of its neighbour's
    class. That needs no model, and a row never votes for itself.
    """
    rng = np.random.default_rng(0)
    rows, first = np.unique(outcomes.rows, return_index=True)
    shuffled = rng.permutation(len(rows))[:_MOST_ROWS]
    actual = outcomes.actual[first[shuffled]]
    sizes = np.bincount(actual)
    if not columns or len(actual) - sizes.max() < _LEAST_ROWS:
        return []
    by_guessing = len(actual) * (1 - ((sizes / len(actual)) ** 2).sum())
    source, found = Source(take_rows(X, rows[shuffled])), []
    for candidate in columns[:_MOST_COLUMNS]:
        try:
            column = source.column(candidate.index)
        except InputError:
            continue
        values = column.values
        if column.labels is not None:
            ranks = np.argsort(np.argsort([str(label) for label in column.labels]))
            values = np.append(ranks, -1)[values]
        ordered = actual[np.argsort(values, kind="stable")]
        # Even a perfect column changes class once between each two classes.
        changes = np.count_nonzero(ordered[1:] != ordered[:-1]) - (np.count_nonzero(sizes) - 1)
        if changes <= LEFT * by_guessing:
            found.append(candidate.name)
    return found
