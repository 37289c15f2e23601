"""What each column is worth: how much dearer the decisions get once it is shuffled."""

from dataclasses import dataclass

import numpy as np

from costhull._inputs import take_rows
from costhull._progress import track
from costhull._types import Floats, Ints, TableLike
from costhull.evaluation._shuffling import swap_column, used_columns
from costhull.evaluation.diagnostics._outcomes import Outcomes, decide_again

_MOST_ROWS = 10_000
# A small table is shuffled several times, until this many rows have been decided.
_LEAST_ROWS = 4_000


@dataclass(frozen=True)
class ColumnWorth:
    """By how much the cost per row rises when a column is shuffled, ± `margin` at 95%."""

    index: int
    name: str
    worth: float
    margin: float


def column_worth(outcomes: Outcomes, X: TableLike) -> list[ColumnWorth]:
    """Shuffle each column among a fold's held-out rows; return the most valuable first.

    Only the `used_columns` are tried. The costs stay the rows' own.
    """
    X, columns = used_columns(outcomes.summary.model, X)
    if not columns:
        return []
    rng = np.random.default_rng(0)
    kept, weights = _sample(outcomes, rng)
    repeats = int(np.clip(_LEAST_ROWS // max(len(kept), 1), 1, 10))
    rises = np.zeros((len(columns), len(outcomes.rows)))
    folds = [(fold, span) for fold, span in outcomes.by_fold() if fold.model is not None]
    for fold, span in track(folds, "Shuffling each column", len(folds)):
        chosen = np.flatnonzero(np.isin(span, kept))
        if not len(chosen):
            continue
        here, again = span[chosen], np.tile(chosen, repeats)
        rows = take_rows(X, fold.rows[again])
        # Values are drawn as the population has them, not as the sample does.
        donors = take_rows(X, rng.choice(fold.rows, len(again), p=_summing(outcomes.shares[span])))
        for rise, column in zip(rises, columns, strict=True):
            decided = decide_again(outcomes.summary, fold, swap_column(rows, donors, column), again)
            after = outcomes.options[span[again], decided].reshape(repeats, -1).mean(axis=0)
            rise[here] = after - outcomes.options[here, fold.first_choice[chosen]]
    rises = rises[:, kept]
    worths = rises @ weights
    variances = (rises - worths[:, None]) ** 2 @ (weights**2 / outcomes.cases[kept].clip(1))
    found = [
        ColumnWorth(at, name, float(worth), 1.96 * float(np.sqrt(variance)))
        for (at, name), worth, variance in zip(columns.items(), worths, variances, strict=True)
    ]
    return sorted(found, key=lambda column: -column.worth)


def _summing(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum())


def _sample(outcomes: Outcomes, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Thin the large classes, and return the kept rows with the shares that they stand for."""
    sizes = np.bincount(outcomes.actual)
    most = len(outcomes.rows)
    while np.minimum(sizes, most).sum() > _MOST_ROWS and most > 1:
        most = int(most * 0.9)
    chance = np.minimum(1, most / sizes[outcomes.actual])
    kept = np.flatnonzero((rng.random(len(chance)) < chance) & (outcomes.shares > 0))
    return kept, _summing(outcomes.shares[kept] / chance[kept])
