"""`effort="high"`: a forest teaches the tree."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from costhull._types import Floats, Ints
from costhull.costs import CostMatrix
from costhull.estimators._bagging import Bagged
from costhull.estimators._forest import CostForestClassifier
from costhull.estimators._grown import Training
from costhull.tree import Grown, Lesson, Profile, Recipe, imitate, make_up_rows

MADE_UP_ROWS = 60_000
MAX_MADE_UP_CELLS = 30_000_000
_NEIGHBOUR_TREES = 20


@dataclass(frozen=True, eq=False)
class Teacher:
    """A calibrated forest on a training table's bins."""

    training: Training
    forest: CostForestClassifier
    members: list[Bagged]

    @classmethod
    def fit(cls, training: Training, seed: int, n_jobs: int | None) -> Self:
        """Grow the forest with its defaults."""
        forest = CostForestClassifier(random_state=seed, n_jobs=n_jobs)
        forest._begin_fit(None, training.target, None)
        return cls(training, forest, forest._learn(training))

    def out_of_bag(self) -> tuple[Floats, Ints]:
        """Return training rows' probabilities by the trees that did not see them, and the rows."""
        return self.forest._vote_out_of_bag(self.members, self.training)

    def teach(
        self, recipe: Recipe, costs: CostMatrix, profiles: dict[str, Profile]
    ) -> tuple[Grown, Floats]:
        """Return a tree that decides as the forest does, and its nodes' probabilities."""
        rng, training = np.random.default_rng(self.forest.random_state), self.training
        lesson = self._lesson(rng)
        return imitate(
            lesson, training.sample(), training.binned.bins, recipe, costs, profiles, rng
        )

    def _lesson(self, rng: np.random.Generator) -> Lesson:
        """Return the real rows and made-up ones, with the forest's probabilities."""
        binned, target = self.training.binned, self.training.target
        real = np.flatnonzero(target.weights)
        # A few rows can only be blended in so many ways.
        n_rows = min(MADE_UP_ROWS, 200 * len(real), MAX_MADE_UP_CELLS // binned.codes.shape[1])
        trees = self.forest.trees_[:_NEIGHBOUR_TREES]
        codes, weights = make_up_rows(binned, target.codes, target.weights, trees, n_rows, rng)
        codes = np.concatenate([binned.codes[real], codes])
        own = target.weights[real] * (len(real) / target.weights.sum())
        weights = np.concatenate([own, weights * n_rows])
        return Lesson(codes, self.forest._vote(codes) * weights[:, None])


def reweighted(training: Training, weights: Floats) -> Training:
    """Return a training table with other weights."""
    target = training.target
    counts = np.bincount(target.codes, weights, len(target.classes)).astype(np.float64)
    return replace(training, target=replace(target, weights=weights, class_counts=counts))
