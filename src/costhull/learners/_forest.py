"""Growing a forest, and smoothing and calibrating it on the rows that each tree left out."""

import math
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from costhull._errors import InputError
from costhull._threads import count_threads, map_threads
from costhull._types import Floats, Ints
from costhull.learners._bagging import Bagged, Bagging, out_of_bag, tune_forest
from costhull.learners._learner import Training
from costhull.model import Forest
from costhull.tree import Recipe, in_order, make_criterion, node_probabilities, shrunk_probabilities

FOREST_PENALTY = 0.3
_STRENGTHS = np.array([0.3, 1.0, 3.0, 10.0, 30.0, 100.0])


@dataclass(frozen=True, eq=False)
class Woods:
    """A forest on a training table's bins, with what each of its trees saw."""

    training: Training
    members: list[Bagged]
    on_bins: Forest

    def on_values(self) -> Forest:
        """Return the forest for new rows."""
        trees = [member.grown.on_values(self.training.binned.bins) for member in self.members]
        return replace(self.on_bins, trees=trees)

    def out_of_bag(self) -> tuple[Floats, Ints]:
        """Return training rows' probabilities by the trees that did not see them, and the rows."""
        rows = np.flatnonzero(self.training.target.weights)
        probas = (x[:, None] for x in self.on_bins.node_probas)
        voted, proba = out_of_bag(self.members, self.training, rows, probas)
        return self.on_bins.calibrated(proba[:, 0]), rows[voted]


@dataclass(frozen=True, eq=False)
class ForestPlan:
    """A forest's settings, as `CostForestClassifier` names them."""

    recipe: Recipe
    n_jobs: int | None
    random_state: Any
    n_estimators: int = 100
    max_features: float | str | None = "auto"
    smoothing: float | str = "auto"
    calibration: bool = True
    # Smoothing and calibration are a few numbers, which this many rows settle.
    tuning_rows: int = 20_000

    @classmethod
    def usual(cls, n_jobs: int | None, seed: int, n_estimators: int = 100) -> Self:
        """Return the default forest's settings."""
        recipe = Recipe(make_criterion("entropy", None, None), FOREST_PENALTY)
        return cls(recipe, n_jobs, seed, n_estimators)

    def grow(self, training: Training) -> Woods:
        """Grow the trees, and choose the smoothing and the calibration."""
        schema = training.binned.bins.schema
        usable = sum(kind != "ignored" for kind in schema.kinds.values())
        recipe = replace(self.recipe, max_features=self._columns_tried(max(usable, 1)))
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=self.n_estimators)
        members = Bagging(training, recipe).grow(seeds.tolist(), self.n_jobs)
        strengths = _STRENGTHS if self.smoothing == "auto" else np.array([float(self.smoothing)])
        trees, bins = [member.grown.on_bins for member in members], training.binned.bins
        tune = partial(tune_forest, members, training, n_rows=self.tuning_rows)
        at, calibration = tune(
            (shrunk_probabilities(x, strengths) for x in trees), self.calibration
        )
        strength = float(strengths[at])
        probas = [node_probabilities(tree, strength) for tree in trees]
        if schema.directions.any():

            def ordered(at: int) -> Floats:
                return in_order(members[at].grown.on_values(bins), probas[at], schema)

            probas = map_threads(ordered, range(len(trees)), count_threads(self.n_jobs))
            calibration = tune((x[:, None] for x in probas), self.calibration)[1]
        forest = Forest(schema, trees, probas, strength, calibration, self.n_jobs)
        return Woods(training, members, forest)

    def _columns_tried(self, n_columns: int) -> int:
        given = self.max_features
        if isinstance(given, str):
            return max(1, round(math.pow(n_columns, 0.6)))
        if given is None or isinstance(given, Integral):
            return n_columns if given is None else int(given)
        if given > 1:
            raise InputError(f"max_features is {given}. Give a whole number, or a share up to 1.")
        return max(1, round(given * n_columns))
