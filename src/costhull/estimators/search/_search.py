"""Training with other costs than the true ones (Ciraco, Rogalewski and Weiss 2005)."""

import operator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self, cast

from sklearn.utils.metaestimators import available_if

from costhull._errors import InputError, listing
from costhull._inputs import label_array
from costhull._types import Array, ColumnLike, CostsLike, Floats, Label, TableLike
from costhull.costs import RowCostsLike, typical_costs
from costhull.decisions import Policy, check_rows, decider
from costhull.estimators._base import KEEP, CostClassifier
from costhull.estimators._parameters import check_choice, check_number
from costhull.estimators._recoding import recoded_labels
from costhull.estimators._wrapped import Trainer, WrappingClassifier
from costhull.estimators.search._choice import Outcome, Tried, choose
from costhull.estimators.search._learner import Trainee, parameter_named
from costhull.estimators.search._plan import Agenda
from costhull.estimators.search._splits import Splits
from costhull.model import Classifier, Fitted, InOrder, Reference, Wrapped, find_fitted, holding


def _has_proba(search: "TrainingCostSearchCV") -> bool:
    return bool(hasattr(search.estimator, "predict_proba") and search.use_proba)


def _result(name: str) -> Any:
    return property(operator.attrgetter(f"_outcome.{name}"))


@dataclass(eq=False, repr=False)
class TrainingCostSearchCV(WrappingClassifier):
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

    estimator: Classifier
    costs: CostsLike = None
    _: KW_ONLY
    priors: Any = None
    counts: bool = False
    training_costs: Any = "auto"
    margin: float = 1.0
    use_proba: bool = True
    cv: Any = 5
    refit: bool = True
    n_jobs: int | None = None
    random_state: Any = None

    @classmethod
    def paper(cls, estimator: Classifier, costs: CostsLike = None, **params: Any) -> Self:
        """Return the search of Ciraco, Rogalewski and Weiss; `params` override the preset.

        It tries 19 ratios on four sevenths of the rows, and keeps the model that is cheapest on
        the other three, however small its saving.
        """
        preset: dict[str, Any] = {"training_costs": "ratios", "cv": 3 / 7, "margin": 0.0}
        preset["refit"] = False
        return cls(estimator, costs, **preset | params)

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
        learner = self._checked_learner()
        X, target = self._read(X, y, sample_weight, groups)
        codes, named = target.classes, recoded_labels(self, target.classes)
        if named == []:
            raise InputError(
                f"y has the classes {listing(codes)}, which may stand for any of the costs'. Give "
                "the costs just the classes that y has, or y's own labels."
            )
        if named:
            target = replace(target, classes=label_array(named)[codes.astype(int)])
        trainer = Trainer.of(
            learner.estimator, X, target, sample_weight is not None, groups, fit_params
        )
        splits = Splits(trainer, target, self._folds(X, target, groups), self.refit)
        policy = self._policy(target.classes, splits.class_counts, learner)
        cells = check_rows(policy.cells(X, row_costs), len(target.codes))
        if row_costs is not None and learner.takes_costs:
            raise InputError(
                "This estimator is fitted again for each cost matrix, so the search cannot take "
                "row_costs. Write the costs as formulas in the table's columns."
            )
        plan = Agenda(policy, typical_costs(cells, target.codes, target.weights), learner)
        lessons, fixed = plan.candidates(self.training_costs)
        models, answers = splits.train(learner, lessons, policy, self.n_jobs)
        held_out = splits.held_out(policy, None if row_costs is None else cells, answers)
        tried = Tried(
            learner, lessons, fixed, models, held_out, policy.costs.decisions, len(splits.folds)
        )
        base = Fitted(
            codes, splits.class_counts, Wrapped(None, []), None, steps=InOrder.of(X), recoded=named
        )
        base = replace(base, reference=Reference.of_table(X, target))
        outcome = choose(tried, plan, self.margin, self.priors)
        # The choice is made on the rows as they were, and only then are they pooled.
        self._keep(replace(outcome, tried=replace(tried, held_out=held_out.pooled(policy))), base)
        return self

    def _checked_learner(self) -> Trainee:
        check_number(self, "margin", 0)
        check_choice(self, "use_proba", (True, False))
        check_choice(self, "refit", (True, False))
        learner = Trainee.of(self.estimator, self.use_proba)
        for name in ("costs", "priors") if not learner.takes_weights else ():
            key = parameter_named(self.estimator, name)
            if key and getattr(self, name) is None and self.estimator.get_params()[key] is not None:
                raise InputError(
                    f"The estimator has {name}, but the search has none, and would replace them. "
                    f"Pass them to the search: TrainingCostSearchCV(estimator, {name}=...)."
                )
        return learner

    def _policy(self, labels: Array, counts: Floats, learner: Trainee) -> Policy:
        policy = cast(Policy, self._terms(labels, counts, None)[0])
        classes = policy.classes
        if learner.takes_weights and not learner.has_proba:
            lacking = [label for label in classes if label not in policy.costs.decisions]
            if odd := [*policy.costs.extra_decisions, *lacking]:
                raise InputError(
                    "An estimator whose probabilities are not used can decide only classes, so "
                    f"the costs need one decision for each class; see {listing(odd)}. Use an "
                    "estimator with predict_proba, or square costs."
                )
        return policy

    def _keep(self, outcome: Outcome, base: Fitted) -> None:
        """Hold what was chosen. Of `base`, only what the rows showed is read."""
        policy, best = outcome.policy, outcome.best_estimator
        own = find_fitted(best if outcome.pricing is None else outcome.pricing)
        if own is None:
            forecaster = Wrapped(best, list(policy.classes))
            own = Fitted(base.classes, base.class_counts, forecaster, policy)
        direct = (
            outcome.pricing in (None, best)
            and find_fitted(best)
            and own.policy.costs == policy.costs
        )
        if not direct:
            terms = {
                name: getattr(own.policy, name) for name in ("constraints", "gap", "confidence")
            }
            same = own.policy.costs == policy.costs
            proxy = best if find_fitted(best) is None else decider(best)
            own = replace(own, terms=own.policy if same else replace(policy, **terms), proxy=proxy)
        self._outcome, self._base = outcome, base
        reference = own.reference or base.reference
        if own.steps and reference is not None:
            reference = replace(reference, unprepared=base.reference)
        self._state = replace(
            own,
            classes=base.classes,
            terms=None if base.recoded else own.terms,
            has_costs=self.costs is not None,
            steps=(*base.steps, *own.steps),
            own_notation=base.own_notation,
            recoded=base.recoded,
            reference=reference,
            on_row_costs=outcome.tried.held_out.row_costs is not None,
            chosen="search's choice of training costs",
        )

    def with_costs(self, costs: CostsLike = KEEP, *, priors: Any = KEEP) -> Self:  # type: ignore[override]
        """Return the search as it chooses under other true costs or class shares.

        It prices the same held-out answers again, so it needs no data and no fit.
        """
        given = {"costs": costs, "priors": priors}
        search = holding(self, self._fitted, **{k: v for k, v in given.items() if v is not KEEP})
        tried, before = self._outcome.tried, self._outcome.policy
        rows = tried.held_out if costs is KEEP else replace(tried.held_out, row_costs=None)
        policy = search._policy(label_array(before.classes), before.class_counts, tried.learner)
        fixed = tried.fixed
        if policy.costs.decisions != tried.decisions and fixed:
            raise InputError(
                f"The candidates were trained to decide {listing(before.costs.decisions)}. Keep "
                "those decisions, or fit the search again."
            )
        if priors is not KEEP and any(x.own for x in fixed):
            raise InputError("The candidates were trained for other class shares. Fit again.")
        plan = Agenda(
            policy, typical_costs(rows.cells(policy), rows.codes, rows.weights), tried.learner
        )
        if costs is not KEEP:
            if any(x.costs.columns for x in fixed):
                raise InputError(
                    "The candidates were trained on costs that differ by row. Fit again."
                )
            fixed = [replace(x, scale=plan.scale_of(x.typical)) for x in fixed]
        tried = replace(tried, held_out=rows, fixed=fixed)
        search._keep(choose(tried, plan, search.margin, search.priors), self._base)
        return search

    decide = available_if(_has_proba)(CostClassifier.decide)
    predict_proba = available_if(_has_proba)(CostClassifier.predict_proba)

    def _wrapped(self) -> list[Any]:
        return [self.estimator]

    def _in_use(self) -> Any:
        return self.best_estimator_

    best_estimator_ = _result("best_estimator")
    best_costs_ = _result("best_costs")
    best_weights_ = _result("best_weights")
    best_index_ = _result("best_index")
    default_index_ = _result("default_index")
    cv_results_ = _result("results")
    table_ = _result("table")
    n_splits_ = _result("tried.n_splits")
    costs_ = _result("policy.costs")


def taught_weights(search: TrainingCostSearchCV) -> dict[str, dict[Label, float] | None]:
    """Return the class weights that go by each name in a search's results."""
    outcome = search._outcome
    return {x.name: x.by_class(outcome.policy.classes) for x in outcome.tried.lessons}
