"""Trees grown on folds: they choose the smoothing, and give out-of-fold probabilities."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from costhull._threads import map_threads
from costhull._types import Floats, Ints
from costhull.estimators._folds import Fold
from costhull.estimators._grown import Training
from costhull.tree import STRENGTHS, Grown, Tree, brier_scores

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


def grow_on_folds(
    training: Training,
    folds: list[Fold],
    grow: Callable[[Fold], tuple[Grown, Floats | None]],
    n_threads: int,
) -> list[FoldTree]:
    """Grow one tree a fold. They share the whole table's bins."""

    def one(fold: Fold) -> FoldTree:
        grown, proba = grow(fold)
        used = fold.test_weights > 0
        leaves = grown.on_bins.apply(training.binned.codes, fold.test[used])
        return FoldTree(grown.on_bins, fold.test[used], fold.test_weights[used], leaves, proba)

    return map_threads(one, folds, n_threads, "Growing a tree on each fold")


def choose_strength(trees: list[FoldTree], classes: Ints) -> float:
    """Return the strength of shrinkage with the least out-of-fold Brier score.

    Choosing on cost instead is noisier, badly so with few rows of a dear class.
    """
    if not trees:
        return FALLBACK_STRENGTH
    scores = np.sum([brier_scores(f.tree, f.leaves, classes[f.rows], f.weights) for f in trees], 0)
    return float(STRENGTHS[np.argmax(scores <= scores.min() + 1e-12 * np.abs(scores).max())])
