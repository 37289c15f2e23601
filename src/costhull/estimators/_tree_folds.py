"""Trees grown on folds: they choose the smoothing, and give out-of-fold probabilities."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from costhull._threads import map_threads
from costhull._types import Floats, Ints
from costhull.estimators._folds import Fold
from costhull.estimators._grown import Training
from costhull.tree import STRENGTHS, Grown, Sample, Tree, brier_scores

T = TypeVar("T")

# With fewer rows than this, folds say too little about the smoothing.
LEAST_ROWS = 20
FALLBACK_STRENGTH = 3.0
# This many held-out rows settle the smoothing, so a larger table needs fewer of its folds.
ENOUGH_ROWS = 200_000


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


def enough_folds(folds: list[T], n_rows: int) -> list[T]:
    """Return the folds that the smoothing needs: the last, which in time have the most to learn."""
    return folds[-math.ceil(len(folds) * min(1, ENOUGH_ROWS / n_rows)) :]


def grow_on_folds(
    training: Training,
    folds: list[Fold],
    grow: Callable[[Sample, int], Grown],
    n_threads: int,
    *,
    keep: bool,
) -> tuple[Grown, float, list[FoldTree]]:
    """Return the whole table's tree, the folds' choice of shrinkage and, to `keep`, their trees."""

    def one(fold: Fold) -> tuple[Floats, FoldTree | None]:
        held = FoldTree.of(training, fold, grow(training.sample(training.weights_in(fold)), 1))
        scores = brier_scores(
            held.tree, held.leaves, training.target.codes[held.rows], held.weights
        )
        return scores, held if keep else None

    # With few threads the whole table's tree is one more task, so that none waits for a last fold.
    among_folds = 1 < n_threads <= len(folds) + 1
    tasks: list[Callable[[], Any]] = [
        lambda: grow(training.sample(), 1 if among_folds else n_threads),
        *(partial(one, fold) for fold in folds),
    ]
    whole, *results = map_threads(
        operator.call, tasks, n_threads, "Growing trees" if folds else None
    )
    return whole, choose_strength([x for x, _ in results]), [x for _, x in results if x]


def choose_strength(scores_by_fold: list[Floats]) -> float:
    """Return the strength of shrinkage with the least out-of-fold Brier score.

    Choosing on cost instead is noisier, badly so with few rows of a dear class.
    """
    if not scores_by_fold:
        return FALLBACK_STRENGTH
    scores = np.sum(scores_by_fold, axis=0)
    return float(STRENGTHS[np.argmax(scores <= scores.min() + 1e-12 * np.abs(scores).max())])
