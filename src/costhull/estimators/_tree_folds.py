"""Trees grown on folds: they choose the smoothing, and give out-of-fold probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._threads import map_threads
from costhull._types import Floats, Ints
from costhull.estimators._folds import Fold
from costhull.estimators._grown import Training
from costhull.tree import STRENGTHS, Grown, Sample, Tree, brier_scores

# With fewer rows than this, folds say too little about the smoothing.
LEAST_ROWS = 20
FALLBACK_STRENGTH = 3.0


@dataclass(frozen=True, eq=False)
class FoldTree:
    """A tree on bins, with the leaf and the weight of each row that it did not see.

    `proba` is its nodes' probabilities if they do not come from smoothing its counts.
    """

    tree: Tree
    rows: Ints
    weights: Floats
    leaves: Ints
    proba: Floats | None = None

    @classmethod
    def of(cls, training: Training, fold: Fold, grown: Grown, proba: Floats | None = None) -> Self:
        """Send a fold's held-out rows down its tree, which shares the whole table's bins."""
        used = fold.test_weights > 0
        leaves = grown.on_bins.apply(training.binned.codes, fold.test[used])
        return cls(grown.on_bins, fold.test[used], fold.test_weights[used], leaves, proba)


def grow_on_folds(
    training: Training,
    folds: list[Fold],
    grow: Callable[[Sample], Grown],
    n_threads: int,
    *,
    keep: bool,
) -> tuple[float, list[FoldTree]]:
    """Return the strength of shrinkage that the folds choose, and if asked to `keep`, the trees."""

    def one(fold: Fold) -> tuple[Floats, FoldTree | None]:
        held = FoldTree.of(training, fold, grow(training.sample(fold.train, fold.train_weights)))
        scores = brier_scores(
            held.tree, held.leaves, training.target.codes[held.rows], held.weights
        )
        return scores, held if keep else None

    results = map_threads(one, folds, n_threads, "Growing a tree on each fold" if folds else None)
    return choose_strength([scores for scores, _ in results]), [x for _, x in results if x]


def choose_strength(scores_by_fold: list[Floats]) -> float:
    """Return the strength of shrinkage with the least out-of-fold Brier score.

    Choosing on cost instead is noisier, badly so with few rows of a dear class.
    """
    if not scores_by_fold:
        return FALLBACK_STRENGTH
    scores = np.sum(scores_by_fold, axis=0)
    return float(STRENGTHS[np.argmax(scores <= scores.min() + 1e-12 * np.abs(scores).max())])
