"""The plain tree: the best split at each node, and a smoothing that folds choose."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from costhull._threads import count_threads, map_threads
from costhull._types import Floats
from costhull.data.rows import Fold
from costhull.learners._learner import Course, FoldTree, Learner, Learnt, Training
from costhull.tree import STRENGTHS, Tree, brier_scores, grow, node_probabilities

T = TypeVar("T")

# With fewer rows than this, folds say too little about the smoothing.
LEAST_TUNING_ROWS = 20
FALLBACK_STRENGTH = 3.0
# This many held-out rows settle the smoothing, so a larger table needs fewer of its folds.
ENOUGH_ROWS = 200_000


class Greedy(Learner):
    """Grows by its recipe, and shrinks each node toward its parent."""

    def wants_folds(self, weight: float) -> bool:
        return self.smoothing == "auto" and weight >= LEAST_TUNING_ROWS

    def learn(self, course: Course) -> Learnt:
        if course.constrain is not None:
            return self.on_folds(course.training, course.folds, keep=True)
        folds = enough_folds(course.folds, len(course.training.target.codes))
        return self.on_folds(course.training, folds, keep=False)

    def on_folds(self, training: Training, folds: list[Fold], keep: bool) -> Learnt:
        """Grow the tree and one for each fold, which are returned if they are to be kept."""
        n_threads = count_threads(self.n_jobs)
        grow_one = partial(grow, self.recipe, training.binned.bins, pruning=self.pruning)

        def one(fold: Fold) -> tuple[Floats, FoldTree | None]:
            held = FoldTree.of(training, fold, grow_one(training.within(fold).sample(), 1).on_bins)
            codes = training.target.codes[held.rows]
            return brier_scores(held.tree, held.leaves, codes, held.weights), held if keep else None

        # With few threads the whole table's tree is one more task, so none waits for a last fold.
        among_folds = 1 < n_threads <= len(folds) + 1
        tasks: list[Callable[[], Any]] = [
            lambda: grow_one(training.sample(), 1 if among_folds else n_threads),
            *(partial(one, fold) for fold in folds),
        ]
        whole, *results = map_threads(
            operator.call, tasks, n_threads, "Growing trees" if folds else None
        )
        tree = whole.on_values(training.binned.bins)
        return self.smoothed(tree, [x for x, _ in results], [x for _, x in results if x])

    def smoothed(self, tree: Tree, scores_by_fold: list[Floats], folds: list[FoldTree]) -> Learnt:
        """Smooth as asked, or by the strength with the least out-of-fold Brier score.

        Choosing on cost instead is noisier, badly so with few rows of a dear class.
        """
        smoothing = FALLBACK_STRENGTH if self.smoothing == "auto" else self.smoothing
        if self.smoothing == "auto" and scores_by_fold:
            scores = np.sum(scores_by_fold, axis=0)
            least = scores <= scores.min() + 1e-12 * np.abs(scores).max()
            smoothing = float(STRENGTHS[np.argmax(least)])
        return Learnt(tree, node_probabilities(tree, smoothing), smoothing, folds)


def enough_folds(folds: list[T], n_rows: int, enough: int | None = None) -> list[T]:
    """Return the folds that tuning needs: the last, which in time have the most to learn."""
    return folds[-math.ceil(len(folds) * min(1, (enough or ENOUGH_ROWS) / n_rows)) :]
