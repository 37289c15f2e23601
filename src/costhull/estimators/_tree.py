"""The cost-sensitive tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from costhull._errors import InputError, Keyword, advice, quote, unwarned, warn
from costhull._types import ColumnLike, CostsLike, Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, RowCostsLike
from costhull.data.rows import Batch, is_lazy
from costhull.decisions import as_constraints
from costhull.estimators._course import profiles_for, set_course
from costhull.estimators._few_rules import Attempt, choose_rules
from costhull.estimators._fitting import Fitting
from costhull.estimators._grown import GrownClassifier
from costhull.estimators._monotone import with_directions
from costhull.estimators._parameters import check_choice, check_number
from costhull.learners import (
    LEARNERS,
    Greedy,
    Learner,
    Learnt,
    limits_of,
    reads_costs,
)
from costhull.model import Fitted, OneTree, RuleModel, with_caveat
from costhull.tree import (
    Rules,
    Source,
    Tree,
    in_order,
    make_pruning,
)

if TYPE_CHECKING:
    from costhull.cluster import Part

# With fewer rows there is nothing to teach, and with more classes no page could hold the rules.
_LEAST_TAUGHT_ROWS, _MOST_TAUGHT_CLASSES = 20, 50


@dataclass(eq=False, repr=False)
class CostTreeClassifier(GrownClassifier):
    """A short list of rules that makes the cheapest decisions.

    Given costs, it fits a stronger model and searches for the small tree that is cheapest by that
    model's probabilities. Numbers, text, booleans, dates and missing values need no preprocessing.

    Parameters
    ----------
    costs : a CostMatrix or anything that makes one; None is 0/1 loss.
    priors : `{class: share}` in use, if that differs from the training rows.
    constraints : a list of `Constraint` or their text, set on out-of-fold probabilities.
    confidence : how sure it must be that each constraint truly holds; 0.5 aims at the bound.
    counts : whether `sample_weight` counts cases, and so acts as repeated rows.
    monotone : `{column: class}`, for two classes. More of the column never makes the class less
        likely.
    criterion, criterion_options : how splits are scored; "entropy" is fastest.
    smoothing : "auto" chooses the strength of hierarchical shrinkage by cross-validation, and a
        number is that strength, in rows. "laplace" adds 1 to each count; "none" uses raw shares.
    split_penalty : multiplies the description length that a split must pay for.
    min_samples_leaf : the least weight in a leaf. By default a searched rule has five rows.
    max_depth : the most splits on a path.
    min_saving : keep a rule only if it saves this share of the tree's expected regret. For the
        search, 0 means 0.001.
    max_rules : keep the cheapest tree with at most this many rules.
    growth_weight : `{class: weight}`, "costs" or "balanced". It affects splits only.
    multiway : give each category its own branch.
    pruning, pruning_options : None, "expected_cost" or "pessimistic"; it changes `tree_`.
    effort : "high" searches for the rules. "normal" quickly grows a larger tree without the costs,
        for which `with_costs` equals a refit. "auto" searches if there are costs, unless a
        parameter asks for another way to grow.
    teacher : a classifier whose probabilities the rules sum up, in place of costhull's own blend.
        A copy is fitted, unless it is a `FrozenEstimator`.
    cv : the number of folds, or a splitter, for the smoothing and the constraints.
    categorical_features : names, positions or a mask of numeric columns that are categories.
    n_jobs : threads; the result does not depend on it.
    random_state : shuffles the folds.

    Attributes
    ----------
    classes_, decisions_ : the sorted classes, and the cost matrix's columns.
    costs_ : the costs, in the labels of y.
    smoothing_ : the smoothing in use; "teacher" if the rules were searched for.
    tree_ : the tree as grown, with `n_leaves` and each node's class `counts`.
    node_proba_ : each node's smoothed probabilities, under the training rows' class shares.

    Examples
    --------
    >>> X, y = [[1], [2], [3], [4]] * 5, ["good", "good", "good", "bad"] * 5
    >>> model = CostTreeClassifier({"good": {"bad": 1}, "bad": {"good": 5}}).fit(X, y)
    >>> [(rule.when, rule.decision) for rule in model.rules()]
    [('x0 <= 3', 'good'), ('x0 > 3', 'bad')]
    """

    costs: CostsLike = None
    _: KW_ONLY
    priors: Any = None
    constraints: Any = None
    confidence: float = 0.9
    counts: bool = False
    monotone: Any = None
    criterion: str = "entropy"
    criterion_options: Mapping[str, Any] | None = None
    smoothing: float | str = "auto"
    split_penalty: float = 1.0
    min_samples_leaf: float | None = None
    max_depth: int | None = None
    min_saving: float = 0.0
    max_rules: int | None = None
    growth_weight: Any = None
    multiway: bool = False
    pruning: str | None = None
    pruning_options: Mapping[str, Any] | None = None
    effort: str = "auto"
    teacher: Any = None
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
        """Learn the rules.

        `sample_weight` says how much each row matters, or with `counts` its number of cases.
        Rows of one of `groups` stay in one fold, and so do copies.
        `row_costs`, as for `predict`, shape the rules and set constraints. If X is a Dask
        DataFrame, the others are Dask Series, and the rows stay on the workers.
        """
        self._check_parameters()
        if not (self.teacher is None or hasattr(self.teacher, "predict_proba")):
            raise InputError(
                f"teacher is {quote(self.teacher)}. Give a classifier that has predict_proba."
            )
        if not is_lazy(X):
            self._state = self._learn(*self._take(X, y, sample_weight, groups, row_costs))
            return self
        from costhull.cluster import as_parts, check_cv, learn_on_sample

        parts = as_parts(X, y, row_costs, sample_weight=sample_weight, groups=groups).parts
        if self._effort() == "normal":
            self._state = self._fit_on_cluster(parts)
            return self
        check_cv(self.cv)
        fitted = learn_on_sample(parts, self.counts, self._seed(), self._learn_sample)
        self._state = self._labelled(fitted, fitted.rules.labelling.stops if fitted.rules else None)
        return self

    def _effort(self, by_row: int = 0, weight: float = np.inf) -> str:
        """Say what `effort` comes to, given any row costs' classes, and the rows' weight."""
        if self.effort != "auto" or self.teacher is not None:
            return "normal" if self.effort == "normal" else "high"
        n_classes = by_row if self.costs is None else len(CostMatrix(self.costs).values)
        suits = 0 < n_classes <= _MOST_TAUGHT_CLASSES and weight >= _LEAST_TAUGHT_ROWS
        return "high" if suits and not self._other_growth() else "normal"

    def _other_growth(self) -> list[str]:
        default = CostTreeClassifier()
        given = ((x, getattr(self, x), getattr(default, x)) for x in LEARNERS["high"].refuses)
        return [
            x for x, own, usual in given if (own is not None if usual is None else own != usual)
        ]

    def _learn_sample(self, rows: Batch, totals: Mapping[Label, float] | None) -> Fitted:
        X = rows.X
        if self.teacher is not None and hasattr(X, "select_dtypes"):
            # Dask gives text a type whose gaps scikit-learn does not take for missing values.
            X = X.copy()
            for name in X.select_dtypes("string"):
                X[name] = X[name].to_numpy(object, na_value=np.nan)
        return self._learn(*self._take(X, rows.y, rows.sample_weight, rows.groups, None, totals))

    def _learn(self, source: Source, fitting: Fitting) -> Fitted:
        learner, training = self._learner(fitting), self._bin(source, fitting)
        limits = limits_of(vars(self))
        fitting, course = set_course(fitting, training, learner, limits, self.cv, self.teacher)
        attempt = partial(Attempt.of, fitting, course, profiles_for(course))

        def settled(learnt: Learnt) -> Fitted:
            first, within = attempt(learnt), learnt.within
            return self._settle(first, within and (lambda x: attempt(within(x)) if x else first))

        fitted = settled(learnt := learner.learn(course))
        if fitted.rules is None or learnt.outlook is None:
            return fitted
        rules = fitted.rules.with_outlook(learnt.outlook)
        fitted = replace(fitted, forecaster=rules.grown, rules=rules)
        if self._rivalled is None:
            return fitted
        with unwarned():
            return replace(fitted, rivals=tuple(self._rivals(fitted, learnt, settled)))

    def _rivals(
        self, fitted: Fitted, learnt: Learnt, settled: Callable[[Learnt], Fitted]
    ) -> Iterator[tuple[int | None, Fitted]]:
        """Search for a few smaller trees, and a larger one if a limit may have cost something."""
        size = self._rivalled or cast(RuleModel, fitted.rules).n_rules
        sizes = [x for x in (2**k for k in range(1, 11)) if x < 0.8 * size][-3:]
        sizes += [2 * self.max_rules] if self.max_rules and size > 0.8 * self.max_rules else []
        for limit in sizes if learnt.sized else ():
            # So few rules may be unable to keep the constraints.
            with suppress(InputError):
                yield limit, settled(cast(Any, learnt.sized)(limit))
        if learnt.teacher is not None:
            teacher, policy = learnt.teacher
            yield None, replace(fitted, forecaster=teacher, terms=policy, rules=None)

    def _fit_on_cluster(self, parts: "Sequence[Part]") -> Fitted:
        """Grow the plain tree as on the same rows in memory. Only the folds are drawn otherwise."""
        from costhull.cluster import SpreadTable, check_cv

        costs = None if self.costs is None else CostMatrix(self.costs)
        if self.multiway:
            raise InputError(
                "multiway=True needs all rows in memory, so it cannot be used on a cluster. Use "
                "multiway=False, or fit on a sample."
            )
        if self.constraints and costs is not None and costs.columns:
            raise InputError(
                f"Constraints with costs that depend on {quote(costs.columns[0])} are set row by "
                "row, so they cannot be used on a cluster. Drop the constraints or the formulas, "
                "or fit on a sample."
            )
        if totals := [str(x) for x in as_constraints(self.constraints) if x.total]:
            raise InputError(
                f"{quote(totals[0])} is set row by row, so the plain tree cannot keep it on a ",
                advice("cluster. Use {effort=high}, which learns from a sample."),
            )
        if self.constraints or self.smoothing == "auto":
            check_cv(self.cv)
        table = SpreadTable.survey(parts, self.categorical_features, costs, self.counts)
        fitting = self._begin(table.amounts, table.census.target, None)
        learner = cast(Greedy, self._learner(fitting))
        grown, folds, merged, leaves, seen = table.learn(learner, self.cv, fitting.constrained)
        fitting = replace(fitting, X=None, target=merged, described=[seen])
        schema = with_directions(grown.schema, self.monotone, fitting)
        grown = replace(
            grown, schema=schema, node_probas=[in_order(grown.tree, grown.node_proba, schema)]
        )
        return self._settle(Attempt(fitting, grown, leaves, folds))

    def _check_parameters(self) -> None:
        check_number(self, "smoothing", 0, also=("auto", "laplace", "none"))
        check_number(self, "min_saving", 0)
        check_number(self, "max_rules", 1, whole=True, also=(None,))
        check_choice(self, "multiway", (False, True))
        check_choice(self, "effort", ("auto", *LEARNERS))
        if self.teacher is not None and self.effort == "normal":
            raise InputError(
                "effort='normal' grows the tree without a teacher. Leave one of the two out."
            )
        if (self.effort == "high" or self.teacher is not None) and (
            changed := self._other_growth()
        ):
            raise InputError(
                Keyword("effort", "high") if self.teacher is None else "A teacher",
                " grows and smooths the tree in its own way, so it does not take ",
                Keyword(changed[0]),
                advice(". Leave that out, or use {effort=normal}."),
            )

    def _learner(self, fitting: Fitting) -> Learner:
        by_row = 0 if fitting.row_costs is None else len(fitting.target.classes)
        effort = self._effort(by_row, fitting.target.weights.sum()) if fitting.policy else "normal"
        recipe = replace(self._recipe(fitting), multiway=self.multiway)
        pruning = make_pruning(self.pruning, self.pruning_options, self._growth_costs(fitting))
        given = self.smoothing, self.n_jobs, self.random_state, self.min_samples_leaf
        return LEARNERS[effort](recipe, pruning, *given)

    def _settle(self, first: Attempt, attempts: Callable[[float], Attempt] | None = None) -> Fitted:
        """Set any constraints on the folds, and label the tree."""
        fitting, grown = first.fitting, first.grown
        if fitting.policy is None or not fitting.constrained:
            return self._labelled(super()._priced(fitting.fitted(grown)), first.stops)
        if not (limits := limits_of(vars(self), grown.smoothing)):
            return self._priced(fitting.fitted(grown, first.held_out()))
        # The constraints' prices choose the rules, and are then set again on rules like them.
        best, held_out = choose_rules(attempts or first.cutting_back(limits))
        fitted = self._labelled(super()._priced(fitting.fitted(best.grown, held_out)), best.stops)
        if (
            self.max_rules != 1
            and best.grown.tree.n_leaves > 1
            and cast(RuleModel, fitted.rules).n_rules == 1
        ):
            warn(
                "With so few rules, the only tree found that keeps the constraints has one rule "
                "for every row. Allow more rules, or loosen the constraints."
            )
        return fitted

    def _priced(self, fitted: Fitted) -> Fitted:
        limits, before = limits_of(vars(self), cast(OneTree, fitted.forecaster).smoothing), fitted
        if limits and not as_constraints(self.constraints):
            fitted = replace(fitted, held_out=None)
        fitted = super()._priced(fitted)
        if before.rules is not None and _same_terms(before, fitted):
            return self._labelled(fitted, before.rules.labelling.stops)
        # Constraints hold only for rules like those of the folds, so under them the rules stay.
        stay = before.rules is not None and fitted.held_out is not None
        fitted = self._labelled(fitted, cast(Any, before.rules).labelling.stops if stay else None)
        if fitted.rules is not None:
            fitted.rules.advise()
        return fitted

    def _labelled(self, fitted: Fitted, stops: Ints | None) -> Fitted:
        """Return the model with rules that end at `stops`, or by default where its limits say."""
        if fitted.terms is None:
            return replace(fitted, rules=None)
        grown = cast(OneTree, fitted.forecaster)
        limits = limits_of(vars(self), grown.smoothing)
        shaped = reads_costs(vars(self), grown.smoothing)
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
        return cast(OneTree, self._grown).apply(self._fitted.prepare(X))

    def rules(self) -> Rules:
        """Return the rules under the present costs. Print them, or read each one's fields."""
        return with_caveat(self._rules.rules, self._fitted)

    def rule_numbers(self, X: TableLike) -> Ints:
        """Return the number, from 1, of the rule that each row meets."""
        return self._rules.rule_indices(self._fitted.prepare(X)) + 1

    def get_depth(self) -> int:
        """Return the most splits on the path to any rule."""
        rules = np.isin(np.arange(self.tree_.n_nodes), self._rules.labelling.rule_nodes)
        return self.tree_.cut_at(rules).depth

    def get_n_leaves(self) -> int:
        """Return the number of rules; `tree_.n_leaves` is the number of leaves as grown."""
        return self._rules.n_rules


def _same_terms(before: Fitted, after: Fitted) -> bool:
    if before.terms is None or after.terms is None or before.on_row_costs != after.on_row_costs:
        return False
    return (
        before.terms.deciding_costs == after.terms.deciding_costs and before.shares == after.shares
    )
