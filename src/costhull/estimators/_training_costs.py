"""Training with other costs than the true ones (Ciraco, Rogalewski and Weiss 2005)."""

import copy
import warnings
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from costhull._errors import CostHullWarning, InputError, listing, warn
from costhull._inputs import encode_labels, label_array
from costhull._types import Array, ColumnLike, CostsLike, Floats, TableLike
from costhull.costs import CostMatrix, RowCostsLike, as_costs
from costhull.decisions import (
    ConstraintResult,
    Decisions,
    Policy,
    check_priors,
    check_reachable,
    check_rows,
    decider,
    expected_costs,
    reach,
    within_capacity,
)
from costhull.estimators._base import (
    KEEP,
    NO_ROW_COSTS,
    CostClassifier,
    score_decisions,
)
from costhull.estimators._lazy import cluster, is_lazy, refuse_lazy
from costhull.estimators._parameters import check_choice, check_number
from costhull.estimators._recoding import RecodedError, recoded_labels
from costhull.estimators._target import read_examples
from costhull.estimators._training_costs_learner import (
    Learner,
    parameter_named,
    priced_truly,
)
from costhull.estimators._training_costs_plan import Candidate, Plan, typical_costs
from costhull.estimators._training_costs_splits import Splits
from costhull.estimators._training_costs_table import TrainingCostTable
from costhull.estimators._training_costs_trial import Trial
from costhull.estimators._wrapped import Training, declares_counts, in_order, unchecked_names
from costhull.metrics import find_decisions, predict_with

# A nearest candidate whose ratio is off by more than a factor of 2 is no stand-in for the default.
_FAR = np.log(2) / 2 + 1e-6


def _has_proba(search: Any) -> bool:
    return bool(hasattr(search.estimator, "predict_proba") and search.use_proba)


class TrainingCostSearchCV(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Trains with several costs, and keeps those that prove cheapest under the true ones.

    Parameters
    ----------
    estimator : a classifier or pipeline that takes `costs`, `sample_weight` or `class_weight`.
    costs : the true costs, in any form that `CostMatrix` takes; None is 0/1 loss.
    priors : `{class: share}` in use, if they differ from those of y.
    counts : whether `sample_weight` counts cases, and so acts as repeated rows.
    training_costs : "auto" tries costs around the true ones, and "ratios" the 19 from 1:10 to
        10:1. A list holds matrices, or ratios such as "1:5": a false positive's cost to a false
        negative's, the rarer class being positive. The true costs are always tried.
    margin : leave the true costs only for a saving of more than this many standard errors.
    use_proba : class weights cannot say all that a matrix does. If True, and the estimator has
        probabilities, the rest is applied to those. If False, its own `predict` decides.
    cv : a number of folds, a share of rows to hold out once, or a scikit-learn splitter.
    refit : whether to fit on all rows. False keeps the models of the only split of `cv`.
    n_jobs : the number of fits at once, through joblib.
    random_state : seeds the folds. The estimator keeps its own.

    Attributes
    ----------
    best_estimator_ : the fitted model that makes the decisions.
    best_costs_ : the training costs that were chosen.
    best_weights_ : `{class: weight}` that the model learnt with, or None.
    best_index_, default_index_ : the rows of the chosen and of the true costs in the results.
    cv_results_ : columns with a row for each candidate: `training_costs` and `weights` in words;
        the held-out `mean_cost`; what it `saved` a row on the default, and its `standard_error`.
    table_ : each candidate's held-out confusion matrix, which any other costs can price.
    n_splits_ : the number of folds that were held out.
    classes_, decisions_, costs_ : the labels, and the true costs in those labels.
    constraints_, constraint_gap_ : those of `best_estimator_`, if it has any.
    """

    best_estimator_: Any
    _pricing: Any

    __metadata_request__fit = {"row_costs": True, "groups": True}  # noqa: RUF012
    __metadata_request__predict = {"row_costs": True}  # noqa: RUF012
    __metadata_request__score = {"row_costs": True}  # noqa: RUF012

    def __init__(
        self,
        estimator: Any,
        costs: CostsLike = None,
        *,
        priors: Any = None,
        counts: bool = False,
        training_costs: Any = "auto",
        margin: float = 1.0,
        use_proba: bool = True,
        cv: Any = 5,
        refit: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.priors = priors
        self.counts = counts
        self.training_costs = training_costs
        self.margin = margin
        self.use_proba = use_proba
        self.cv = cv
        self.refit = refit
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def paper(cls, estimator: Any, costs: CostsLike = None, **params: Any) -> Self:
        """Return the search of Ciraco, Rogalewski and Weiss; `params` override the preset.

        It tries 19 ratios on four sevenths of the rows, and keeps the model that is cheapest on
        the other three, however small its saving.
        """
        preset: dict[str, Any] = {"training_costs": "ratios", "cv": 3 / 7, "margin": 0.0}
        return cls(estimator, costs, **preset | {"refit": False} | params)

    def fit(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        groups: ColumnLike | None = None,
        row_costs: RowCostsLike = None,
        **fit_params: Any,
    ) -> Self:
        """Fit the candidates, price them on held-out rows, and choose.

        Rows of one of `groups` stay in one fold. `row_costs`, a `RowCosts`, replaces the costs.
        `fit_params` go to the estimator's `fit`.
        """
        self._learner = self._checked_learner()
        if not hasattr(X, "shape") and not hasattr(X, "__len__"):
            X = np.asarray(X)
        target = read_examples(
            X, y, sample_weight, groups, counts=declares_counts(self), cv=self.cv
        )
        self.classes_, self._names = target.classes, unchecked_names(X)
        named = recoded_labels(self, target.classes)
        self._recoded = named is not None
        if named == []:
            raise InputError(
                f"y has the classes {listing(target.classes)}, which may stand for any of the "
                "costs'. Give the costs just the classes that y has, or y's own labels."
            )
        if named:
            target = replace(target, classes=label_array(named)[target.classes.astype(int)])
        weighted = sample_weight is not None
        training = Training.of(self._learner.estimator, X, target, weighted, groups, fit_params)
        splits = Splits.of(self.cv, training, target, self.refit, self.random_state)
        self._labels, self._class_counts = target.classes, splits.class_counts
        policy = self._policy()
        cells = check_rows(policy.cells(X, row_costs), len(target.codes))
        if row_costs is not None and self._learner.takes_costs:
            raise InputError(
                "This estimator is fitted again for each cost matrix, so the search cannot take "
                "row_costs. Write the costs as formulas in the table's columns."
            )
        plan = Plan(policy, typical_costs(cells, target.codes, target.weights), self._learner)
        self._lessons, self._fixed = plan.candidates(self.training_costs)
        self._models, answers = splits.train(self._learner, self._lessons, policy, self.n_jobs)
        self._held_out = splits.held_out(policy, None if row_costs is None else cells, answers)
        self.n_splits_, self._trained_for = len(splits.folds), policy.costs.decisions
        self._choose(plan)
        self._held_out = self._held_out.pooled(policy)
        return self

    def _checked_learner(self) -> Learner:
        check_number(self, "margin", 0)
        check_choice(self, "use_proba", (True, False))
        check_choice(self, "refit", (True, False))
        learner = Learner.of(self.estimator, self.use_proba)
        for name in ("costs", "priors") if not learner.takes_weights else ():
            key = parameter_named(self.estimator, name)
            if key and getattr(self, name) is None and self.estimator.get_params()[key] is not None:
                raise InputError(
                    f"The estimator has {name}, but the search has none, and would replace them. "
                    f"Pass them to the search: TrainingCostSearchCV(estimator, {name}=...)."
                )
        return learner

    def _policy(self) -> Policy:
        classes = tuple(self._labels.tolist())
        policy = Policy(as_costs(self.costs, classes), classes, self._class_counts)
        if self.priors is not None:
            policy = replace(policy, priors=check_priors(self.priors, classes))
            assert policy.priors is not None
            check_reachable(self._class_counts, policy.priors, classes)
        if self._learner.takes_weights and not self._learner.has_proba:
            lacking = [label for label in classes if label not in policy.costs.decisions]
            if odd := [*policy.costs.extra_decisions, *lacking]:
                raise InputError(
                    "An estimator whose probabilities are not used can decide only classes, so "
                    f"the costs need one decision for each class; see {listing(odd)}. Use an "
                    "estimator with predict_proba, or square costs."
                )
        return policy

    def _choose(self, plan: Plan) -> None:
        """Set all that depends on the true costs. It reads no rows."""
        policy, lessons = plan.policy, self._lessons
        for problem in policy.costs.problems():
            warn(problem)
        # A learner's own decisions know nothing of a row's costs, or of new decisions.
        own = self._held_out.row_costs is None and policy.costs.decisions == self._trained_for
        candidates = self._fixed or plan.tilted(lessons, own)
        distances = [plan.distances(x, lessons[x.lesson]) for x in candidates]
        nearest = sorted(range(len(candidates)), key=distances.__getitem__)
        if distances[nearest[0]][0] > _FAR:
            warn("No candidate was trained near these costs. Fit the search again with them.")
        trial = Trial(self._held_out, policy)
        default = trial.spent(trial.decide(candidates[nearest[0]]))
        confusions, figures = [], []
        for candidate in candidates:
            decided = trial.decide(candidate)
            saved = default - (spent := trial.spent(decided))
            confusions.append(trial.confusion(decided))
            figures.append((trial.mean(spent), trial.mean(saved), trial.standard_error(saved)))
        mean_cost, saved, error = np.array(figures).T
        error[nearest[0]] = 0.0
        sure = saved - self.margin * error
        tolerance = 1e-12 * np.abs(mean_cost).max()
        self.default_index_ = nearest[0]
        self.best_index_ = next(at for at in nearest if sure[at] >= sure.max() - tolerance)

        costs = policy.true_costs
        self.costs_ = policy.costs
        self.table_ = TrainingCostTable(
            tuple(x.name for x in candidates),
            tuple(lessons[x.lesson].name for x in candidates),
            tuple(CostMatrix(x.typical, costs.classes, costs.decisions) for x in candidates),
            np.array(confusions),
            plan.pair,
        )
        self.cv_results_ = {
            "training_costs": list(self.table_.names),
            "weights": list(self.table_.weights),
            "mean_cost": mean_cost,
            "saved": saved,
            "standard_error": error,
        }
        self._adopt(candidates[self.best_index_], policy)

    def _adopt(self, best: Candidate, policy: Policy) -> None:
        weights, (model, deciding) = self._lessons[best.lesson].weights, self._models[best.lesson]
        self.best_costs_ = best.costs
        self.best_weights_ = None
        if weights is not None:
            self.best_weights_ = dict(zip(policy.classes, weights.tolist(), strict=True))
        # The model that prices its probabilities, which can also take each row's own costs.
        self._pricing = None
        if deciding is not None:
            with warnings.catch_warnings(action="ignore", category=CostHullWarning):
                deciding = deciding.with_costs(best.costs, priors=self.priors)
            self._pricing = priced_truly(deciding, policy.costs, best.scale)
        self.best_estimator_ = self._pricing
        if best.own:
            self.best_estimator_ = priced_truly(model, policy.costs, best.scale)

    def with_costs(self, costs: CostsLike = KEEP, *, priors: Any = KEEP) -> Self:
        """Return the search as it chooses under other true costs or class shares.

        It prices the same held-out answers again, so it needs no data and no fit.
        """
        check_is_fitted(self, "best_estimator_")
        search = copy.copy(self)
        if priors is not KEEP:
            search.priors = priors
        if costs is not KEEP:
            search.costs, search._held_out = costs, replace(self._held_out, row_costs=None)
        policy, rows = search._policy(), search._held_out
        if policy.costs.decisions != self._trained_for and self._fixed:
            raise InputError(
                f"The candidates were trained to decide {listing(self.costs_.decisions)}. Keep "
                "those decisions, or fit the search again."
            )
        if priors is not KEEP and any(x.own for x in self._fixed):
            raise InputError("The candidates were trained for other class shares. Fit again.")
        plan = Plan(
            policy, typical_costs(rows.cells(policy), rows.codes, rows.weights), self._learner
        )
        if costs is not KEEP:
            if any(x.costs.columns for x in self._fixed):
                raise InputError(
                    "The candidates were trained on costs that differ by row. Fit again."
                )
            search._fixed = [replace(x, scale=plan.scale_of(x.typical)) for x in self._fixed]
        search._choose(plan)
        return search

    def predict(self, X: TableLike, *, row_costs: RowCostsLike = None) -> Array:
        """Return the decisions of `best_estimator_`."""
        if is_lazy(X):
            return cast(Array, cluster().predict_lazily(self, X, row_costs))
        model, row_costs = self._deciding(row_costs)
        return np.asarray(predict_with(model, in_order(X, self._names), row_costs))

    @available_if(_has_proba)  # type: ignore[untyped-decorator]
    def decide(
        self, X: TableLike, *, row_costs: RowCostsLike = None, capacity: Any = None
    ) -> Decisions:
        """Return the decisions, with the probabilities and the true expected costs behind them.

        `capacity`, `{decision: cap}`, is kept exactly on these rows.
        """
        refuse_lazy(X, "decide")
        (model, taken), X = self._deciding(row_costs), in_order(X, self._names)
        policy, proba = self._policy(), self.predict_proba(X)
        cells = check_rows(policy.cells(X, row_costs), len(proba))
        if isinstance(decider(model), CostClassifier):
            inner, rows = reach(model, X)
            made = inner.decide(rows, row_costs=taken, capacity=capacity).labels
            capacity = None
        else:
            made = model.predict(X)
        labels, codes = encode_labels(made, "The decision")
        index = find_decisions(labels, policy.costs.decisions)[codes]
        if capacity is not None:
            index = within_capacity(policy, proba, cells, index, capacity)
        return Decisions(self.decisions_[index], index, proba, expected_costs(proba, cells))

    def _deciding(self, row_costs: RowCostsLike) -> tuple[Any, RowCostsLike]:
        """Return the model that decides, and the `row_costs` that it can take."""
        check_is_fitted(self, "best_estimator_")
        if self._recoded:
            raise RecodedError.of(self.classes_)
        if row_costs is None:
            if self._held_out.row_costs is not None:
                raise InputError(NO_ROW_COSTS)
            return self.best_estimator_, None
        if self._pricing is not None and self._pricing.costs_ == self.costs_:
            return self._pricing, row_costs
        warn("The chosen model decides by its training costs, so row_costs change no decision.")
        return self.best_estimator_, None

    @available_if(_has_proba)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: TableLike) -> Floats:
        """Return each class's probability, with the tilt of any training weights undone."""
        check_is_fitted(self, "best_estimator_")
        if is_lazy(X):
            return cast(Floats, cluster().predict_proba_lazily(self, X))
        return np.asarray(
            (self._pricing or self.best_estimator_).predict_proba(in_order(X, self._names))
        )

    def score(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        row_costs: RowCostsLike = None,
    ) -> float:
        """Return `savings` if there are costs (1 is perfect, 0 a constant), or else accuracy."""
        return score_decisions(self, X, y, sample_weight, row_costs)

    @property
    def decisions_(self) -> Array:
        """The possible decisions: those that are classes, then any others."""
        decisions = self.costs_.decisions
        return self._labels if decisions == tuple(self._labels.tolist()) else label_array(decisions)

    @property
    def constraints_(self) -> tuple[ConstraintResult, ...]:
        """For each of the chosen model's constraints, its out-of-fold share and its price."""
        return tuple(getattr(decider(self.best_estimator_), "constraints_", ()))

    @property
    def constraint_gap_(self) -> float:
        """How far the chosen model's expected cost a row is above the linear programme's bound."""
        return float(getattr(decider(self.best_estimator_), "constraint_gap_", 0.0))

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the estimator was fitted on."""
        return int(self.best_estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        """The names of the columns that the estimator was fitted on."""
        return self.best_estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__") and not isinstance(self.estimator, type):
            tags.input_tags = replace(get_tags(self.estimator).input_tags)
        return tags
