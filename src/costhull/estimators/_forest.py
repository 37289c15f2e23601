"""The cost-sensitive forest."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from costhull._errors import InputError
from costhull._threads import count_threads, map_threads
from costhull._types import Array, ColumnLike, CostsLike, Floats, Ints, TableLike
from costhull.costs import RowCostsLike
from costhull.decisions import Calibration
from costhull.estimators._bagging import STRENGTHS, Bagged, Bagging, out_of_bag, tune
from costhull.estimators._grown import GrownClassifier, Training
from costhull.estimators._parameters import check_choice, check_number
from costhull.metrics import Confusion
from costhull.tree import Tree, add_votes, node_probabilities

# Rows that go down every tree before the next do, so that they stay in cache.
_BLOCK_ROWS = 32_768


class CostForestClassifier(GrownClassifier):
    """A random forest with calibrated probabilities, which decides by least expected cost.

    It is usually cheaper than one tree, but has no rules to read. It takes the same input as
    `CostTreeClassifier`, and the parameters that they share mean the same.

    Parameters
    ----------
    n_estimators : the number of trees.
    max_features : the columns tried at each split: a number, a share, None for all, or "auto"
        for the number of columns to the power 0.6.
    smoothing : the strength of shrinkage, or "auto" to choose it by out-of-bag log loss.
    calibration : whether to calibrate the probabilities on the out-of-bag rows.
    n_jobs : threads; or inside `joblib.parallel_config(backend=...)`, that backend's workers.

    Attributes
    ----------
    trees_ : the trees as grown.
    smoothing_, calibration_ : the smoothing and the calibration in use.
    oob_confusion_ : the decisions for training rows, each by the trees that did not see it.
    oob_cost_ : their cost a row, under the present costs and class shares.
    """

    trees_: list[Tree]
    smoothing_: float
    calibration_: Calibration | None
    _node_probas: list[Floats]

    def __init__(
        self,
        costs: CostsLike = None,
        *,
        priors: Any = None,
        constraints: Any = None,
        confidence: float = 0.9,
        counts: bool = False,
        n_estimators: int = 100,
        max_features: float | str | None = "auto",
        criterion: str = "entropy",
        criterion_options: Mapping[str, Any] | None = None,
        smoothing: float | str = "auto",
        calibration: bool = True,
        split_penalty: float = 0.3,
        min_samples_leaf: float = 1,
        max_depth: int | None = None,
        growth_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.costs = costs
        self.priors = priors
        self.constraints = constraints
        self.confidence = confidence
        self.counts = counts
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.criterion = criterion
        self.criterion_options = criterion_options
        self.smoothing = smoothing
        self.calibration = calibration
        self.split_penalty = split_penalty
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.growth_weight = growth_weight
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        groups: ColumnLike | None = None,
        row_costs: RowCostsLike = None,
    ) -> Self:
        """Grow the trees, then smooth and calibrate them on the rows that each left out.

        `sample_weight` is as for the tree. Copies, and each of `groups`, are left out together.
        `row_costs`, as for `predict`, is needed only for constraints and `oob_cost_`.
        """
        self._check_parameters()
        source, target = self._read(X, y, sample_weight, groups, row_costs)
        training = self._bin(source, target)
        members = self._learn(training)
        self.trees_ = [member.grown.on_values(training.binned.bins) for member in members]
        held_out = None
        if self._policy is not None:
            proba, rows = self._vote_out_of_bag(members, training)
            if len(rows):
                held_out = self._hold_out(proba, rows, target.weights[rows], X, target, row_costs)
        self._end_fit(held_out)
        return self

    def _check_parameters(self) -> None:
        check_number(self, "n_estimators", 1, whole=True)
        check_number(self, "smoothing", 0, also=("auto",))
        check_number(self, "max_features", 1e-9, also=("auto", None))
        check_choice(self, "calibration", (True, False))

    def _columns_tried(self, n_columns: int) -> int:
        given = self.max_features
        if isinstance(given, str):
            return max(1, round(math.pow(n_columns, 0.6)))
        if given is None or isinstance(given, Integral):
            return n_columns if given is None else int(given)
        if given > 1:
            raise InputError(f"max_features is {given}. Give a whole number, or a share up to 1.")
        return max(1, round(given * n_columns))

    def _learn(self, training: Training) -> list[Bagged]:
        """Grow the trees on bins, and set the smoothing and the calibration."""
        bins = training.binned.bins
        usable = sum(kind != "ignored" for kind in bins.schema.kinds.values())
        recipe = replace(self._recipe(), max_features=self._columns_tried(max(usable, 1)))
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=self.n_estimators)
        members = Bagging(training, recipe).grow(seeds.tolist(), self.n_jobs)
        strengths = STRENGTHS if self.smoothing == "auto" else np.array([float(self.smoothing)])
        strength, self.calibration_ = tune(members, training, strengths, self.calibration)
        self.trees_ = [member.grown.on_bins for member in members]
        self._smooth(strength)
        return members

    def _smooth(self, strength: float) -> None:
        self.smoothing_ = strength
        self._node_probas = [node_probabilities(tree, strength) for tree in self.trees_]

    def _trees(self) -> list[Tree]:
        return self.trees_

    def _calibrated(self, proba: Floats) -> Floats:
        return proba if self.calibration_ is None else self.calibration_.apply(proba)

    def _vote(self, block: Array) -> Floats:
        total = np.zeros((len(block), len(self.classes_)))
        for tree, proba in zip(self.trees_, self._node_probas, strict=True):
            add_votes(proba, tree.apply(block), total)
        return self._calibrated(total / len(self.trees_))

    def _vote_out_of_bag(self, members: list[Bagged], training: Training) -> tuple[Floats, Ints]:
        rows = np.flatnonzero(training.target.weights)
        voted, proba = out_of_bag(members, training, rows, np.array([self.smoothing_]))
        return self._calibrated(proba[:, 0]), rows[voted]

    def _proba(self, X: TableLike) -> Floats:
        used = sorted({index for tree in self.trees_ for index in tree.used_features})
        parts = []
        for matrix in self._matrices(X, used):
            blocks = np.array_split(matrix, len(matrix) // _BLOCK_ROWS + 1)
            parts += map_threads(self._vote, blocks, count_threads(self.n_jobs))
        return np.concatenate(parts)

    def _out_of_bag(self) -> tuple[Floats, Floats, Floats]:
        """Return the out-of-bag groups' counts, true costs, and decisions as rows of 0 and 1."""
        policy = self._fitted_policy
        if self._held_out is None or self._held_out.lacks(policy.costs.columns):
            raise AttributeError("This forest kept no out-of-bag rows that these costs can price.")
        proba, counts, cells = policy.weigh(self._held_out)
        return counts, cells, np.eye(cells.shape[-1])[policy.decide(proba, cells)]

    @property
    def oob_confusion_(self) -> Confusion:
        """The out-of-bag decisions, under the class shares in use."""
        counts, _, chosen = self._out_of_bag()
        return Confusion(counts.T @ chosen, self._fitted_policy.classes, self.costs_.decisions)

    @property
    def oob_cost_(self) -> float:
        """The out-of-bag decisions' mean cost."""
        counts, cells, chosen = self._out_of_bag()
        spent = chosen @ cells.T if cells.ndim == 2 else np.einsum("rd,rad->ra", chosen, cells)
        return float(np.vdot(counts, spent) / counts.sum())
