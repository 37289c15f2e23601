"""The cost-sensitive tree."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from costhull._errors import InputError, Keyword, advice, quote, warn
from costhull._types import ColumnLike, CostsLike, Floats, Ints, TableLike
from costhull.costs import CostMatrix, RowCostsLike
from costhull.data.rows import is_lazy, make_folds
from costhull.decisions import HeldOut, Policy, as_constraints
from costhull.estimators._few_rules import Simplified, choose_rules
from costhull.estimators._fitting import Fitting
from costhull.estimators._grown import GrownClassifier
from costhull.estimators._parameters import check_choice, check_number
from costhull.learners import LEARNERS, Course, FoldTree, Greedy, Learner, reads_costs
from costhull.model import Fitted, Limits, OneTree, RuleModel
from costhull.tree import (
    Rules,
    Tree,
    amount_profiles,
    make_pruning,
    node_probabilities,
    pool,
)

if TYPE_CHECKING:
    from costhull.cluster import Part


@dataclass(eq=False, repr=False)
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

    costs: CostsLike = None
    _: KW_ONLY
    priors: Any = None
    constraints: Any = None
    confidence: float = 0.9
    counts: bool = False
    criterion: str = "entropy"
    criterion_options: Mapping[str, Any] | None = None
    smoothing: float | str = "auto"
    split_penalty: float = 1.0
    min_samples_leaf: float = 1
    max_depth: int | None = None
    min_saving: float = 0.0
    max_rules: int | None = None
    growth_weight: Any = None
    multiway: bool = False
    pruning: str | None = None
    pruning_options: Mapping[str, Any] | None = None
    effort: str = "normal"
    cv: Any = 5
    categorical_features: Any = None
    n_jobs: int | None = None
    random_state: Any = None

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
            from costhull.cluster import as_parts

            parts = as_parts(X, y, row_costs, sample_weight=sample_weight, groups=groups)
            self._state = self._fit_on_cluster(parts.parts)
            return self
        source, fitting = self._read(X, y, sample_weight, groups, row_costs)
        learner, target, policy = self._learner(fitting), fitting.target, fitting.policy
        training, folds = self._bin(source, fitting), []
        bins = training.binned.bins
        profiles = amount_profiles(bins, policy.costs if policy else None, X, target.weights)
        if fitting.constrained or learner.wants_folds(target.weights.sum()):
            folds = make_folds(self.cv, X, target, groups, self.random_state)

        def constrain(proba: Floats, rows: Ints) -> Policy:
            return self._constrained(cast(Policy, policy), fitting.hold_out(proba, rows))

        aim = constrain if fitting.constrained else None
        learnt = learner.learn(
            Course(training, policy, row_costs is not None, profiles, folds, aim)
        )
        grown = OneTree(bins.schema, [learnt.tree], [learnt.node_proba], learnt.smoothing, profiles)
        people = target.weights / target.units.case_weights.clip(1e-300)
        uneven = not np.array_equal(people, target.weights)
        leaves = grown.apply(X) if uneven or fitting.constrained else np.empty(0, dtype=np.intp)
        if uneven:
            rows = np.bincount(leaves, people, learnt.tree.n_nodes)[learnt.tree.leaves]
            grown = replace(grown, trees=[replace(learnt.tree, leaf_rows=rows.astype(np.float64))])
        self._state = self._settle(fitting, grown, learnt.folds, leaves)
        return self

    def _fit_on_cluster(self, parts: "Sequence[Part]") -> Fitted:
        """Fit as on the same rows in memory. Only the folds are drawn otherwise."""
        from costhull.cluster import SpreadTable, check_cv

        costs = None if self.costs is None else CostMatrix(self.costs)
        for name, plain in (("effort", "normal"), ("multiway", False)):
            if getattr(self, name) != plain:
                raise InputError(
                    f"{name}={getattr(self, name)!r} needs all rows in memory, so it cannot be "
                    f"used on a cluster. Use {name}={plain!r}, or fit on a sample."
                )
        if self.constraints and costs is not None and costs.columns:
            raise InputError(
                f"Constraints with costs that depend on {quote(costs.columns[0])} are set row by "
                "row, so they cannot be used on a cluster. Drop the constraints or the formulas, "
                "or fit on a sample."
            )
        if self.constraints or self.smoothing == "auto":
            check_cv(self.cv)
        table = SpreadTable.survey(parts, self.categorical_features, costs, self.counts)
        fitting = self._begin(table.amounts, table.census.target, None)
        learner = cast(Greedy, self._learner(fitting))
        grown, folds, merged, leaves = table.learn(learner, self.cv, fitting.constrained)
        return self._settle(replace(fitting, X=None, target=merged), grown, folds, leaves)

    def _check_parameters(self) -> None:
        check_number(self, "smoothing", 0, also=("auto", "laplace", "none"))
        check_number(self, "min_saving", 0)
        check_number(self, "max_rules", 1, whole=True, also=(None,))
        check_choice(self, "multiway", (False, True))
        check_choice(self, "effort", tuple(LEARNERS))
        default = CostTreeClassifier()
        refused = LEARNERS[self.effort].refuses
        if changed := [x for x in refused if getattr(self, x) != getattr(default, x)]:
            raise InputError(
                Keyword("effort", self.effort),
                " grows and smooths the tree in its own way, so it does not take ",
                Keyword(changed[0]),
                advice(". Leave that out, or use {effort=normal}."),
            )

    def _learner(self, fitting: Fitting) -> Learner:
        recipe = replace(self._recipe(fitting), multiway=self.multiway)
        pruning = make_pruning(self.pruning, self.pruning_options, self._growth_costs(fitting))
        return LEARNERS[self.effort](
            recipe, pruning, self.smoothing, self.n_jobs, self.random_state
        )

    def _settle(
        self, fitting: Fitting, grown: OneTree, folds: list[FoldTree], leaves: Ints
    ) -> Fitted:
        """Set any constraints on the folds, given each training row's leaf, and label the tree."""
        if fitting.policy is None or not fitting.constrained:
            return self._priced(fitting.fitted(grown))
        if not folds:
            raise InputError(
                "Constraints are set on folds, but these rows make none. Give more rows, or more "
                "than one group or time."
            )
        limits = Limits(self.min_saving, self.max_rules)
        rows = np.concatenate([fold.rows for fold in folds])
        weights = np.concatenate([fold.weights for fold in folds])
        trees = [*(fold.tree for fold in folds), grown.tree]
        probas = [
            node_probabilities(fold.tree, grown.smoothing) if fold.proba is None else fold.proba
            for fold in folds
        ] + [grown.node_proba]

        def hold_out(probas: list[Floats]) -> HeldOut:
            proba = np.concatenate([p[fold.leaves] for p, fold in zip(probas, folds, strict=False)])
            return fitting.hold_out(proba, rows, weights, probas[-1][leaves])

        def simplified(policy: Policy) -> Simplified:
            stops = [
                limits.stops(*x, policy, grown.profiles) for x in zip(trees, probas, strict=True)
            ]
            pooled = [pool(*x)[0] for x in zip(trees, probas, stops, strict=True)]
            return hold_out(pooled), stops[-1]

        held_out = hold_out(probas)
        if not limits:
            return self._priced(fitting.fitted(grown, held_out))
        # The constraints' prices choose the rules, and are then set again on rules like them.
        aimed = self._constrained(fitting.policy, held_out)
        held_out, stops = choose_rules(aimed, held_out, simplified)
        rules = RuleModel.of(grown, aimed, limits, True, stops)
        fitted = self._priced(replace(fitting.fitted(grown, held_out), rules=rules))
        if len(stops) and fitted.rules is not None and fitted.rules.n_rules == 1:
            warn(
                "With so few rules, the only tree found that keeps the constraints has one rule "
                "for every row. Allow more rules, or loosen the constraints."
            )
        return fitted

    def _priced(self, fitted: Fitted) -> Fitted:
        limits, stops = Limits(self.min_saving, self.max_rules), None
        if limits and not as_constraints(self.constraints):
            fitted = replace(fitted, held_out=None)
        fitted = super()._priced(fitted)
        if fitted.terms is None:
            return replace(fitted, rules=None)
        if limits and fitted.held_out is not None and fitted.rules is not None:
            # The constraints hold only for rules like those of the folds, so the rules stay.
            stops = fitted.rules.labelling.stops
        grown, shaped = cast(OneTree, fitted.forecaster), reads_costs(vars(self))
        return replace(fitted, rules=RuleModel.of(grown, fitted.terms, limits, shaped, stops))

    @property
    def _rules(self) -> RuleModel:
        self._fitted.policy  # noqa: B018 - raises if the model is unfitted, or cannot decide
        return cast(RuleModel, self._fitted.rules)

    @property
    def tree_(self) -> Tree:
        """The tree as grown."""
        return self._grown.trees[0]

    @property
    def node_proba_(self) -> Floats:
        """Each node's smoothed probabilities, under the training rows' class shares."""
        return self._grown.node_probas[0]

    def apply(self, X: TableLike) -> Ints:
        """Return the node of `tree_` at which each row ends."""
        return cast(OneTree, self._grown).apply(X)

    def rules(self) -> Rules:
        """Return the rules under the present costs. Print them, or read each one's fields."""
        return self._rules.rules

    def rule_numbers(self, X: TableLike) -> Ints:
        """Return the number, from 1, of the rule that each row meets."""
        return self._rules.rule_indices(X) + 1

    def get_depth(self) -> int:
        """Return the most splits on the path to any rule."""
        rules = np.isin(np.arange(self.tree_.n_nodes), self._rules.labelling.rule_nodes)
        return self.tree_.cut_at(rules).depth

    def get_n_leaves(self) -> int:
        """Return the number of rules; `tree_.n_leaves` is the number of leaves as grown."""
        return self._rules.n_rules
