"""What a learner is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from costhull._inputs import take_rows
from costhull._types import Array, Floats, Ints, TableLike
from costhull.costs import RowCostsLike, read_amounts
from costhull.data.rows import Fold, Target, sampling_rates
from costhull.decisions import Constraint, Policy
from costhull.model import Forecaster, Limits, OneTree, Outlook
from costhull.tree import (
    Binned,
    EdgeSample,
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
    """A binned table with its classes; `by_class` lists each class's rows.

    If the rows are a sample, `lift` is what one of each class stands for.
    """

    binned: Binned
    target: Target
    by_class: list[Ints]
    lift: Floats | None = None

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
        return self._weighing(np.bincount(fold.train, fold.train_weights, len(self.target.codes)))

    def thinned(self, most: int, rng: np.random.Generator) -> Self:
        """Return the table with weight in about `most` rows, and a rare class whole."""
        target = self.target
        sizes = np.bincount(target.codes[target.weights > 0], minlength=len(self.by_class))
        if (rates := sampling_rates(sizes, most)) is None:
            return self
        drawn = rng.random(len(target.codes)) < rates[target.codes]
        thinned = self._weighing(target.weights * drawn)
        lift = np.where(sizes, target.class_counts / thinned.target.class_counts.clip(1e-300), 1)
        return replace(thinned, lift=lift if self.lift is None else lift * self.lift)

    def among(self, fold: Fold) -> Fold | None:
        """Return as much of a fold as these rows have weight for, unless a side is then empty."""
        weights = self.target.weights
        test = np.minimum(fold.test_weights, weights[fold.test])
        left = weights - np.bincount(fold.test, test, len(weights))
        train = np.minimum(fold.train_weights, left[fold.train])
        if not (test.any() and train.any()):
            return None
        return Fold(fold.train[train > 0], train[train > 0], fold.test[test > 0], test[test > 0])

    def _weighing(self, weights: Any) -> Self:
        target, weights = self.target, weights.astype(np.float64)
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
    def of(cls, training: Training, fold: Fold, tree: Tree, proba: Floats | None = None) -> Self:
        """Send a fold's held-out rows down its tree, which shares the whole table's bins."""
        used = fold.test_weights > 0
        rows, weights = fold.test[used], fold.test_weights[used]
        if training.lift is not None:
            weights = weights * training.lift[training.target.codes[rows]]
        return cls(tree, rows, weights, tree.apply(training.binned.codes, rows), proba)


class Priced(NamedTuple):
    """Some rows' true costs, as `Policy.cells` gives them, and the amounts that matter."""

    cells: Floats
    amounts: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Course:
    """All that a tree is learnt from.

    Attributes
    ----------
    X, row_costs : the table, and any costs of its rows.
    whole : the rows' classes, with the weights that they stand for.
    policy : the costs and class shares, or None if they cannot be matched to the classes.
    folds : those that the learner asked for, or that constraints need.
    teaching : those on which a teacher is stopped and calibrated, and whether they are `shuffled`.
    constrain : if there are `constraints`, it returns the policy that keeps them, given some
        training rows' probabilities, positions and weights. The learner must then return a tree
        for each fold.
    teacher : fits the user's own teacher, if there is one, on rows with these weights, and
        calibrates it on these folds.
    """

    training: Training
    X: TableLike
    row_costs: RowCostsLike
    whole: Target
    policy: Policy | None
    limits: Limits
    folds: list[Fold]
    teaching: list[Fold]
    shuffled: bool
    constraints: tuple[Constraint, ...]
    constrain: Callable[[Floats, Ints, Floats], Policy] | None
    teacher: Callable[[Floats, list[Fold]], Forecaster] | None

    @property
    def people(self) -> Floats:
        """The independent cases that each row is: its count, or its part of its copies."""
        return np.asarray(self.whole.weights / self.whole.units.case_weights.clip(1e-300))

    def price(self, rows: Ints) -> Priced:
        """Return some rows' costs."""
        assert self.policy is not None
        amounts = {x.total: x.amounts(self.X)[rows] for x in self.constraints if x.total}
        if self.row_costs is not None:
            return Priced(self.policy.cells(self.X, self.row_costs)[rows], amounts)
        if columns := self.policy.costs.columns:
            amounts |= zip(columns, read_amounts(self.policy.costs, self.X)[rows].T, strict=True)
        return Priced(self.policy.cells(amounts), amounts)

    def values(self, rows: Ints, columns: Ints) -> Array:
        """Return some rows as a tree on values sees them. Only these `columns` are filled in."""
        schema, X = self.training.binned.bins.schema, self.X
        used = [at for at in columns.tolist() if schema.features[at].kind != "ignored"]
        source = Source(X if len(rows) == len(self.whole.codes) else take_rows(X, rows))
        return np.concatenate(list(schema.matrices(source, used, OneTree.owner)))

    def leaves(self, tree: Tree) -> Ints:
        """Return the leaf that each row reaches in a tree on values."""
        return OneTree(self.training.binned.bins.schema, [tree], [], 0, {}).apply(self.X)


@dataclass(frozen=True, eq=False)
class Learnt:
    """A tree on the table's values, its nodes' probabilities, and the like for each fold.

    Attributes
    ----------
    rules : the nodes that a search chose as rules.
    within : under constraints, searches again so as to leave a share of their leeway unused.
    sized : searches again for at most so many rules.
    teacher : the model that taught it, with the policy by which that would decide, if known.
    """

    tree: Tree
    node_proba: Floats
    smoothing: float | str
    folds: list[FoldTree]
    rules: Ints | None = None
    within: "Callable[[float], Learnt] | None" = None
    sized: "Callable[[int], Learnt] | None" = None
    teacher: tuple[Forecaster, Policy] | None = None
    outlook: Outlook | None = None


@dataclass(frozen=True, eq=False)
class Learner:
    """A way to grow one tree. A subclass gives `learn`, and is named in `LEARNERS`."""

    recipe: Recipe
    pruning: Pruning | None
    smoothing: float | str
    n_jobs: int | None
    random_state: Any
    # The least weight in a rule, if the user has set one.
    least_weight: float | None = None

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
