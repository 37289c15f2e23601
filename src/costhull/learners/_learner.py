"""What a learner is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from costhull._types import Floats, Ints
from costhull.data.rows import Fold, Target
from costhull.decisions import Policy
from costhull.tree import (
    Binned,
    EdgeSample,
    Grown,
    Profile,
    Pruning,
    Recipe,
    Sample,
    Source,
    Tree,
    bin_table,
    group_rows,
)


@dataclass(frozen=True, eq=False)
class Training:
    """A binned table with its classes; `by_class` lists each class's rows."""

    binned: Binned
    target: Target
    by_class: list[Ints]

    @classmethod
    def of(cls, source: Source, target: Target, categorical: Any, n_threads: int) -> Self:
        """Bin a table, in which the `categorical` columns are categories whatever they hold."""
        by_class, weights = group_rows(target.codes, range(len(target.classes))), target.weights
        sample = EdgeSample.draw(by_class, weights, target.class_counts)
        counted = target.units.counted
        binned = bin_table(source, sample, weights, categorical, n_threads, counts=counted)
        return cls(binned, target, by_class)

    def sample(self, weights: Floats | None = None) -> Sample:
        """Return the rows to grow on, with other weights or by default their own."""
        weights = self.target.weights if weights is None else weights
        return Sample.of(self.binned.codes, self.by_class, weights)

    def within(self, fold: Fold) -> Self:
        """Return the table with every row's weight in a fold's training."""
        target = self.target
        weights = np.bincount(fold.train, fold.train_weights, len(target.codes)).astype(np.float64)
        counts = np.bincount(target.codes, weights, len(target.classes)).astype(np.float64)
        return replace(self, target=replace(target, weights=weights, class_counts=counts))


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


@dataclass(frozen=True, eq=False)
class Course:
    """All that a tree is learnt from.

    Attributes
    ----------
    policy : the costs and class shares, or None if they cannot be matched to the classes.
    on_row_costs : whether the costs were given row by row.
    folds : those that the learner asked for, or that constraints need.
    constrain : if there are constraints, it returns the policy that keeps them on some training
        rows, given their probabilities. The learner must then return a tree for each fold.
    """

    training: Training
    policy: Policy | None
    on_row_costs: bool
    profiles: dict[str, Profile]
    folds: list[Fold]
    constrain: Callable[[Floats, Ints], Policy] | None


@dataclass(frozen=True, eq=False)
class Learnt:
    """A tree on the table's values, its nodes' probabilities, and the like for each fold."""

    tree: Tree
    node_proba: Floats
    smoothing: float | str
    folds: list[FoldTree]


@dataclass(frozen=True, eq=False)
class Learner:
    """A way to grow one tree. A subclass gives `learn`, and is named in `LEARNERS`."""

    recipe: Recipe
    pruning: Pruning | None
    smoothing: float | str
    n_jobs: int | None
    random_state: Any

    # Whether other costs would give other splits.
    reads_costs: ClassVar[bool] = False
    # The estimator's parameters that it does without, and which must keep their defaults.
    refuses: ClassVar[tuple[str, ...]] = ()

    def wants_folds(self, weight: float) -> bool:
        """Tell whether it tunes itself on folds, given the weight of the rows."""
        return False

    def learn(self, course: Course) -> Learnt:
        """Grow the tree."""
        raise NotImplementedError
