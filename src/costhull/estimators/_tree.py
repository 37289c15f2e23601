"""The cost-sensitive tree."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from costhull._errors import InputError, listing, warn
from costhull._threads import count_threads, map_threads
from costhull._types import Array, ColumnLike, CostsLike, Floats, Ints, TableLike
from costhull.costs import CostMatrix, RowCostsLike, read_amounts
from costhull.decisions import HeldOut, Policy
from costhull.estimators._few_rules import Simplified, choose_rules
from costhull.estimators._folds import Fold, make_folds
from costhull.estimators._grown import GrownClassifier, Training
from costhull.estimators._lazy import cluster, is_lazy
from costhull.estimators._parameters import check_choice, check_number
from costhull.estimators._target import Target
from costhull.estimators._teacher import Teacher, reweighted
from costhull.estimators._tree_folds import LEAST_ROWS, FoldTree, enough_folds, grow_on_folds
from costhull.tree import (
    Labelling,
    Profile,
    Pruning,
    Recipe,
    Rules,
    Tree,
    amount_profiles,
    expected_rows,
    grow,
    in_use,
    list_rules,
    make_pruning,
    node_probabilities,
    node_regrets,
    pool,
    simplify,
)

# The value of `smoothing_` when the probabilities are a forest's.
FROM_FOREST = "forest"
_SET_BY_EFFORT = (
    "criterion",
    "criterion_options",
    "smoothing",
    "split_penalty",
    "growth_weight",
    "multiway",
    "pruning",
)


class CostTreeClassifier(GrownClassifier):
    """A decision tree that learns probabilities, and decides by least expected cost.

    Numbers, text, booleans, dates and missing values need no preprocessing. With the defaults,
    growth does not depend on the costs, so `with_costs` equals a refit.

    Parameters
    ----------
    costs : a CostMatrix or anything that makes one; None is 0/1 loss.
    priors : `{class: share}` in use, if that differs from the training rows.
    constraints : a list of `Constraint` or their text, set on out-of-fold probabilities.
    confidence : how sure it must be that each constraint truly holds; 0.5 aims at the bound.
    counts : whether `sample_weight` counts cases, and so acts as repeated rows.
    criterion, criterion_options : how splits are scored; "entropy" is fastest.
    smoothing : "auto" chooses the strength of hierarchical shrinkage by cross-validation, and a
        number is that strength, in rows. "laplace" adds 1 to each count; "none" uses raw shares.
    split_penalty : multiplies the description length that a split must pay for.
    min_samples_leaf : the least weight in a leaf.
    max_depth : the most splits on a path.
    min_saving : keep a rule only if it saves this share of the tree's expected regret.
    max_rules : keep the cheapest tree with at most this many rules.
    growth_weight : `{class: weight}`, "costs" or "balanced". It affects splits only.
    multiway : give each category its own branch.
    pruning, pruning_options : None, "expected_cost" or "pessimistic"; it changes `tree_`.
    effort : "high" fits a forest first, and grows a tree that makes its decisions under these
        costs. That is slower and usually cheaper; refit it when the costs change much.
    cv : the number of folds, or a splitter, for the smoothing and the constraints.
    categorical_features : names, positions or a mask of numeric columns that are categories.
    n_jobs : threads; the result does not depend on it.
    random_state : shuffles the folds.

    Attributes
    ----------
    classes_, decisions_ : the sorted classes, and the cost matrix's columns.
    costs_ : the costs, in the labels of y.
    smoothing_ : the smoothing in use.
    tree_ : the tree as grown, with `n_leaves` and each node's class `counts`.
    node_proba_ : each node's smoothed probabilities, under the training rows' class shares.

    Examples
    --------
    >>> X, y = [[1], [2], [3], [4]] * 5, ["good", "good", "good", "bad"] * 5
    >>> model = CostTreeClassifier({"good": {"bad": 1}, "bad": {"good": 5}}).fit(X, y)
    >>> [(rule.when, rule.decision) for rule in model.rules()]
    [('x0 <= 3.5', 'good'), ('x0 > 3.5', 'bad')]
    """

    tree_: Tree
    smoothing_: float | str
    node_proba_: Floats
    _profiles: dict[str, Profile]
    _labelling: Labelling | None

    def __init__(
        self,
        costs: CostsLike = None,
        *,
        priors: Any = None,
        constraints: Any = None,
        confidence: float = 0.9,
        counts: bool = False,
        criterion: str = "entropy",
        criterion_options: Mapping[str, Any] | None = None,
        smoothing: float | str = "auto",
        split_penalty: float = 1.0,
        min_samples_leaf: float = 1,
        max_depth: int | None = None,
        min_saving: float = 0.0,
        max_rules: int | None = None,
        growth_weight: Any = None,
        multiway: bool = False,
        pruning: str | None = None,
        pruning_options: Mapping[str, Any] | None = None,
        effort: str = "normal",
        cv: Any = 5,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.costs = costs
        self.priors = priors
        self.constraints = constraints
        self.confidence = confidence
        self.counts = counts
        self.criterion = criterion
        self.criterion_options = criterion_options
        self.smoothing = smoothing
        self.split_penalty = split_penalty
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.min_saving = min_saving
        self.max_rules = max_rules
        self.growth_weight = growth_weight
        self.multiway = multiway
        self.pruning = pruning
        self.pruning_options = pruning_options
        self.effort = effort
        self.cv = cv
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def c45(cls, costs: CostsLike = None, **params: Any) -> Self:
        """Return a tree in the style of C4.5; `params` override the preset.

        It has gain ratio, a branch for each category, two rows a leaf, pessimistic pruning and
        no smoothing.
        """
        preset: dict[str, Any] = {"criterion": "gain_ratio", "multiway": True, "smoothing": "none"}
        preset |= {"min_samples_leaf": 2, "pruning": "pessimistic"}
        return cls(costs, **preset | params)

    def fit(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        groups: ColumnLike | None = None,
        row_costs: RowCostsLike = None,
    ) -> Self:
        """Grow the tree, smooth it and label it.

        `sample_weight` says how much each row matters, or with `counts` its number of cases.
        Rows of one of `groups` stay in one fold, and so do copies.
        `row_costs`, as for `predict`, is needed only to set constraints. If X is a Dask
        DataFrame, the others are Dask Series, and the rows stay on the workers.
        """
        self._check_parameters()
        if is_lazy(X):
            parts = cluster().as_parts(X, y, row_costs, sample_weight=sample_weight, groups=groups)
            cluster().fit_tree(self, parts)
            return self
        source, target = self._read(X, y, sample_weight, groups, row_costs)
        recipe = replace(self._recipe(), multiway=self.multiway)
        pruning = make_pruning(self.pruning, self.pruning_options, self._growth_costs())
        training = self._bin(source, target)
        costs = None if self._policy is None else self._policy.costs
        self._profiles = amount_profiles(training.binned.bins, costs, X, target.weights)
        folds = self._folds(X, training, groups)
        if self.effort == "high":
            fold_trees = self._learn_from_forest(X, training, recipe, folds, row_costs)
        else:
            fold_trees = self._learn(training, recipe, pruning, folds)
        people = target.weights / target.units.case_weights.clip(1e-300)
        if not np.array_equal(people, target.weights):
            rows = np.bincount(self.apply(X), people, self.tree_.n_nodes)
            self.tree_ = replace(self.tree_, leaf_rows=rows[self.tree_.leaves].astype(np.float64))
        self._settle(fold_trees, X, target, row_costs)
        return self

    def _check_parameters(self) -> None:
        check_number(self, "smoothing", 0, also=("auto", "laplace", "none"))
        check_number(self, "min_saving", 0)
        check_number(self, "max_rules", 1, whole=True, also=(None,))
        check_choice(self, "multiway", (False, True))
        check_choice(self, "effort", ("normal", "high"))
        if self.effort == "high":
            default = CostTreeClassifier()
            changed = [x for x in _SET_BY_EFFORT if getattr(self, x) != getattr(default, x)]
            if changed:
                raise InputError(
                    f"effort='high' grows and smooths the tree in its own way, so it does not take "
                    f"{listing(changed)}. Leave that out, or use effort='normal'."
                )

    def _folds(self, X: TableLike, training: Training, groups: ColumnLike | None) -> list[Fold]:
        target = training.target
        if not self._wants_folds(target.weights.sum()):
            return []
        folds = make_folds(self.cv, X, target, groups, self.random_state)
        self._check_folds(len(folds))
        return folds if self._needs_held_out() else enough_folds(folds, len(target.codes))

    def _wants_folds(self, weight: float) -> bool:
        tunes = self.smoothing == "auto" and self.effort == "normal"
        return self._needs_held_out() or (tunes and weight >= LEAST_ROWS)

    def _check_folds(self, n_folds: int) -> None:
        if self._needs_held_out() and not n_folds:
            raise InputError(
                "Constraints are set on folds, but these rows make none. Give more rows, or more "
                "than one group or time."
            )

    def _learn(
        self, training: Training, recipe: Recipe, pruning: Pruning | None, folds: list[Fold]
    ) -> list[FoldTree]:
        """Set the tree and its probabilities, and return the like for each fold."""
        bins, n_threads = training.binned.bins, count_threads(self.n_jobs)

        grow_one = partial(grow, recipe, bins, pruning=pruning)
        keep = self._needs_held_out()
        grown, strength, fold_trees = grow_on_folds(training, folds, grow_one, n_threads, keep=keep)
        self.tree_ = grown.on_values(bins)
        self._smooth(strength)
        return fold_trees

    def _smooth(self, chosen: float) -> None:
        self.smoothing_ = chosen if self.smoothing == "auto" else self.smoothing
        self.node_proba_ = node_probabilities(self.tree_, self.smoothing_)

    def _learn_from_forest(
        self,
        X: TableLike,
        training: Training,
        recipe: Recipe,
        folds: list[Fold],
        row_costs: RowCostsLike,
    ) -> list[FoldTree]:
        """Do as `_learn` does, with a tree that imitates a forest's decisions."""
        if row_costs is not None:
            raise InputError(
                "effort='high' shapes the tree to a cost matrix, so it does not take row_costs. "
                "Write the costs as formulas in X's columns, or use effort='normal'."
            )
        seed, target = (
            int(check_random_state(self.random_state).randint(2**31 - 1)),
            training.target,
        )
        teacher = Teacher.fit(training, seed, self.n_jobs)
        if self._needs_held_out():
            # The tree aims at the decisions that the forest would make under the constraints.
            proba, rows = teacher.out_of_bag()
            self._held_out = self._hold_out(proba, rows, target.weights[rows], X, target, None)
            super()._apply_costs()
        costs = CostMatrix.zero_one(self.classes_.tolist())
        if (policy := self._policy) is not None:
            costs = policy.deciding_costs.adjust(in_use(np.ones(len(self.classes_)), policy))

        def on_fold(fold: Fold) -> FoldTree:
            part = reweighted(training, training.weights_in(fold))
            other = Teacher.fit(part, seed, self.n_jobs)
            return FoldTree.of(training, fold, *other.teach(recipe, costs, self._profiles))

        grown, self.node_proba_ = teacher.teach(recipe, costs, self._profiles)
        self.tree_, self.smoothing_ = grown.on_values(training.binned.bins), FROM_FOREST
        return map_threads(on_fold, folds, 1, "Growing a tree on each fold" if folds else None)

    # Applying the costs

    @property
    def _simplifies(self) -> bool:
        return self.min_saving > 0 or self.max_rules is not None

    def _stops(self, tree: Tree, proba: Floats, policy: Policy) -> Ints:
        if not self._simplifies:
            return np.empty(0, dtype=np.intp)
        mass = in_use(expected_rows(tree, proba), policy)
        regret = node_regrets(mass, policy.deciding_costs, self._profiles)
        return simplify(tree, regret, self.min_saving, self.max_rules)

    def _label(self, stops: Ints) -> None:
        self._labelling = Labelling.of(
            self.tree_, self._schema, self.node_proba_, self._fitted_policy, self._profiles, stops
        )

    def _apply_costs(self) -> None:
        if self._simplifies and not self._needs_held_out():
            self._held_out = None
        super()._apply_costs()
        if self._policy is None:
            self._labelling = None
        elif self._simplifies and self._held_out is not None and self._labelling is not None:
            # The constraints hold only for rules like those of the folds, so the rules stay.
            self._label(self._labelling.stops)
        else:
            self._label(self._stops(self.tree_, self.node_proba_, self._policy))

    def _settle(
        self,
        folds: list[FoldTree],
        X: TableLike,
        target: Target,
        row_costs: RowCostsLike,
        reached: Ints | None = None,
    ) -> None:
        """End the fit by setting any constraints on the folds, and labelling the tree.

        `reached` is each row's leaf, if X cannot tell.
        """
        if not self._needs_held_out():
            self._end_fit(None)
            return

        def hold_out(probas: list[Floats], final: Floats) -> HeldOut:
            proba = np.concatenate([p[fold.leaves] for p, fold in zip(probas, folds, strict=True)])
            rows = np.concatenate([fold.rows for fold in folds])
            weights = np.concatenate([fold.weights for fold in folds])
            return self._hold_out(proba, rows, weights, X, target, row_costs, final[leaves])

        leaves = self.apply(X) if reached is None else reached
        probas = [
            node_probabilities(fold.tree, self.smoothing_) if fold.proba is None else fold.proba
            for fold in folds
        ]

        def simplified(policy: Policy) -> Simplified:
            pairs = zip((fold.tree for fold in folds), probas, strict=True)
            pooled = [pool(tree, p, self._stops(tree, p, policy))[0] for tree, p in pairs]
            stops = self._stops(self.tree_, self.node_proba_, policy)
            return hold_out(pooled, pool(self.tree_, self.node_proba_, stops)[0]), stops

        self._held_out = hold_out(probas, self.node_proba_)
        stops: Ints = np.empty(0, dtype=np.intp)
        super()._apply_costs()
        if self._simplifies:
            # The constraints' prices choose the rules, and are then set again on rules like them.
            self._held_out, stops = choose_rules(self._fitted_policy, self._held_out, simplified)
            super()._apply_costs()
        self._label(stops)
        if len(stops) and self.get_n_leaves() == 1:
            warn(
                "With so few rules, the only tree found that keeps the constraints has one rule "
                "for every row. Allow more rules, or loosen the constraints."
            )

    @property
    def _fitted_labelling(self) -> Labelling:
        """Each node's decision and rule under the present costs."""
        self._fitted_policy  # noqa: B018 - raises if the model is unfitted, or cannot decide
        assert self._labelling is not None
        return self._labelling

    # Using the tree

    def _trees(self) -> list[Tree]:
        return [self.tree_]

    def apply(self, X: TableLike) -> Ints:
        """Return the node of `tree_` at which each row ends."""
        used = self.tree_.used_features if hasattr(self, "tree_") else []
        return np.concatenate([self.tree_.apply(block) for block in self._matrices(X, used)])

    def _proba(self, X: TableLike) -> Floats:
        return self.node_proba_.take(self.apply(X), axis=0)

    def _choose(self, X: TableLike, proba: Floats, cells: Floats, replaced: bool) -> Ints:
        labelling = self._fitted_labelling
        if replaced and len(labelling.stops):
            proba = labelling.proba[self.apply(X)]
        elif not replaced and (len(labelling.stops) or labelling.by_amount):
            return self._follow_rules(X)
        return self._fitted_policy.decide(proba, cells)

    def _cost_blind_classes(self, X: TableLike) -> Ints:
        """Return each row's class by the tree that the same limit on rules gives without costs."""
        policy = self._fitted_policy
        costs = CostMatrix.zero_one(policy.classes)
        blind = Policy(costs, policy.classes, policy.class_counts, policy.priors)
        stops = self._stops(self.tree_, self.node_proba_, blind)
        proba = blind.shift(pool(self.tree_, self.node_proba_, stops)[0])
        return np.asarray(proba.argmax(axis=1)[self.apply(X)])

    def _follow_rules(self, X: TableLike) -> Ints:
        labelling, leaves = self._fitted_labelling, self.apply(X)
        if labelling.by_amount is None:
            return labelling.decision.take(leaves)
        return labelling.by_amount.decide(leaves, read_amounts(self.costs_, X))

    def predict(self, X: TableLike, *, row_costs: RowCostsLike = None) -> Array:
        """Return the decision of each row's rule.

        `row_costs`, a `RowCosts`, replaces the costs for these rows.
        """
        if row_costs is not None or is_lazy(X) or getattr(self, "_expects_row_costs", False):
            return super().predict(X, row_costs=row_costs)
        return self.decisions_.take(self._follow_rules(X))

    def rules(self) -> Rules:
        """Return the rules under the present costs. Print them, or read each one's fields."""
        labelling = self._fitted_labelling
        return list_rules(
            self.tree_, self._schema, self.node_proba_, labelling, self._fitted_policy
        )

    def rule_numbers(self, X: TableLike) -> Ints:
        """Return the number, from 1, of the rule that each row meets."""
        return self._fitted_labelling.rule_of[self.apply(X)] + 1

    def get_depth(self) -> int:
        """Return the most splits on the path to any rule."""
        rules = np.isin(np.arange(self.tree_.n_nodes), self._fitted_labelling.rule_nodes)
        return self.tree_.cut_at(rules).depth

    def get_n_leaves(self) -> int:
        """Return the number of rules; `tree_.n_leaves` is the number of leaves as grown."""
        return len(self._fitted_labelling.rule_nodes)
