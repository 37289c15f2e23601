"""What each column is worth: how much dearer the decisions get once it is shuffled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from costhull._inputs import as_frame, take_rows
from costhull._progress import track
from costhull._types import Floats, Ints, TableLike
from costhull.evaluation.diagnostics._outcomes import Outcomes, decide_again

MOST_COLUMNS = 30
# A model whose use of its columns cannot be seen has all of them tried, up to this many.
_MOST_UNSEEN = 100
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

    Of trees only the MOST_COLUMNS that split the most rows are tried. The costs stay the rows' own.
    """
    if hasattr(X, "tocsr"):
        return []
    frame = as_frame(X)
    X = np.asarray(X, dtype=object) if isinstance(X, list | tuple) else X
    if frame is None and np.ndim(X) != 2:
        return []
    names = [f"x{at}" for at in range(X.shape[1])] if frame is None else frame.columns
    columns = _columns(outcomes.summary.model, names)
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
            decided = decide_again(outcomes.summary, fold, _swap(rows, donors, column), again)
            after = outcomes.options[span[again], decided].reshape(repeats, -1).mean(axis=0)
            rise[here] = after - outcomes.options[here, fold.decided[chosen]]
    rises = rises[:, kept]
    worths = rises @ weights
    variances = (rises - worths[:, None]) ** 2 @ (weights**2 / outcomes.cases[kept].clip(1))
    found = [
        ColumnWorth(at, str(names[at]), float(worth), 1.96 * float(np.sqrt(variance)))
        for at, worth, variance in zip(columns, worths, variances, strict=True)
    ]
    return sorted(found, key=lambda column: -column.worth)


def _summing(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum())


def _columns(model: Any, names: list[Any]) -> list[int]:
    trees = getattr(model, "trees_", None) or [getattr(model, "tree_", None)]
    if not hasattr(model, "_schema") or trees[0] is None:
        return list(range(len(names))) if len(names) <= _MOST_UNSEEN else []
    features = model._schema.features
    use = np.zeros(len(features))
    for tree in trees:
        use += np.bincount(tree.feature[tree.splits], tree.counts[tree.splits].sum(1), len(use))
    used = [int(at) for at in np.argsort(-use, kind="stable")[:MOST_COLUMNS] if use[at] > 0]
    by_name = model._schema.named and all(features[at].name in names for at in used)
    return [names.index(features[at].name) for at in used] if by_name else used


def _sample(outcomes: Outcomes, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Thin the large classes, and return the kept rows with the shares that they stand for."""
    sizes = np.bincount(outcomes.actual)
    most = len(outcomes.rows)
    while np.minimum(sizes, most).sum() > _MOST_ROWS and most > 1:
        most = int(most * 0.9)
    chance = np.minimum(1, most / sizes[outcomes.actual])
    kept = np.flatnonzero((rng.random(len(chance)) < chance) & (outcomes.shares > 0))
    return kept, _summing(outcomes.shares[kept] / chance[kept])


def _swap(rows: TableLike, donors: TableLike, column: int) -> TableLike:
    """Return the rows with one column taken from the donors."""
    if hasattr(rows, "iloc"):
        swapped = rows.copy()
        swapped.isetitem(column, donors.iloc[:, column].array)
        return swapped
    frame, other = as_frame(rows), as_frame(donors)
    if frame is not None and other is not None:
        return frame.with_columns(other.get_column(other.columns[column])).to_native()
    swapped = rows.copy()
    swapped[:, column] = donors[:, column]
    return swapped
