"""Several models in one, which decides with whichever is cheapest under the costs in force."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from costhull._errors import InputError, listing, quote, warn
from costhull._progress import track
from costhull._types import ColumnLike, CostsLike, Floats, TableLike
from costhull.costs import RowCostsLike, match_labels
from costhull.decisions import HeldOut, as_constraints, constrain, decider, shift_priors
from costhull.estimators._base import KEEP, CostClassifier
from costhull.estimators._folds import Fold, learnable, make_folds
from costhull.estimators._target import Target, read_examples
from costhull.estimators._tree import CostTreeClassifier
from costhull.estimators._wrapped import (
    Training,
    check_nothing_dropped,
    declares_counts,
    in_order,
    learnt_counts,
    learnt_probabilities,
    unchecked_names,
)


@dataclass(frozen=True, eq=False)
class Examples:
    """What `fit` was given."""

    X: TableLike
    target: Target
    weighted: bool
    groups: ColumnLike | None
    row_costs: RowCostsLike


class Chooser(CostClassifier):
    """Holds fitted members, with what each said about rows that it had not seen."""

    cv: Any
    random_state: Any

    estimators_: dict[str, Any]
    _member_held_out: dict[str, HeldOut]
    held_out_costs_: dict[str, float]
    best_name_: str
    _names: list[Any] | None = None

    def _start(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None,
        groups: ColumnLike | None,
        row_costs: RowCostsLike,
    ) -> Examples:
        if not hasattr(X, "shape") and not hasattr(X, "__len__"):
            X = np.asarray(X)
        target = read_examples(X, y, sample_weight, groups, counts=self._takes_counts(), cv=self.cv)
        self._begin_fit(X, target, row_costs)
        self._names = unchecked_names(X)
        self.estimators_, self._member_held_out = {}, {}
        return Examples(X, target, sample_weight is not None, groups, row_costs)

    def _takes_counts(self) -> bool:
        return declares_counts(self)

    def _folds(self, rows: Examples) -> list[Fold]:
        folds = make_folds(self.cv, rows.X, rows.target, rows.groups, self.random_state)
        folds = learnable(folds, rows.target.codes)
        if not folds:
            raise InputError("There are too few rows or groups to hold any out. Add some.")
        return folds

    def _train(self, name: str, estimator: Any, rows: Examples, folds: list[Fold]) -> None:
        """Add a member, fitted on all the rows and judged on the folds."""
        classes = self.classes_.tolist()
        training = Training.of(estimator, rows.X, rows.target, rows.weighted, rows.groups, {})
        model = self.estimators_[name] = training.fit()
        proba = np.concatenate([training.test(fold, classes, False)[1] for fold in folds])
        tested = np.concatenate([fold.test for fold in folds])
        weights = np.concatenate([fold.test_weights for fold in folds])
        held_out = self._summarise(proba, tested, weights, rows)
        if hasattr(model, "tree_"):
            held_out = replace(held_out, trained=self._on_all_rows(model, rows))
        self._member_held_out[name] = held_out

    def _on_all_rows(self, model: Any, rows: Examples) -> HeldOut:
        proba = self._proba_of(model, rows.X)
        return self._summarise(proba, np.arange(len(proba)), rows.target.weights, rows)

    def _summarise(self, proba: Floats, tested: Any, weights: Floats, rows: Examples) -> HeldOut:
        if self._policy is None:
            return HeldOut.from_rows(proba, rows.target.codes[tested], weights).pooled(None)
        return self._hold_out(proba, tested, weights, rows.X, rows.target, rows.row_costs)

    def _apply_costs(self) -> None:
        policy, constraints = self._plain_policy(), as_constraints(self.constraints)
        self.held_out_costs_, refusals, errors = {}, [], {}
        for name, held_out in self._member_held_out.items():
            if policy is None:
                # The costs cannot be read, so the member with the best probabilities serves.
                losses = 1 - 2 * held_out.proba + (held_out.proba**2).sum(axis=1, keepdims=True)
                self.held_out_costs_[name] = float(np.average(losses, weights=held_out.counts))
                continue
            try:
                own = constrain(policy, constraints, held_out) if constraints else policy
            except InputError as refusal:
                refusals.append(refusal)
                self.held_out_costs_[name] = np.inf
            else:
                self.held_out_costs_[name], errors[name] = own.held_out_cost(held_out)
        if len(refusals) == len(self._member_held_out):
            raise refusals[0]
        self.best_name_ = self._pick(errors)
        self._held_out = self._member_held_out[self.best_name_]
        super()._apply_costs()

    def _pick(self, errors: dict[str, float]) -> str:
        """Name the member to use, given the standard errors of `held_out_costs_`."""
        return min(self.held_out_costs_, key=self.held_out_costs_.__getitem__)

    def with_costs(
        self,
        costs: CostsLike = KEEP,
        *,
        priors: Any = KEEP,
        constraints: Any = KEEP,
        confidence: float = KEEP,
    ) -> Self:
        """Return a new model that uses the member that is best for these settings.

        It needs no data and no refit. What is left out stays as it is.
        """
        check_is_fitted(self, "best_name_")
        if costs is not KEEP and self._member_held_out[self.best_name_].row_costs is not None:
            raise InputError(
                "The members were compared on row_costs, which say nothing about new costs. Fit "
                "the model again, or write the costs as formulas of the table's columns."
            )
        return super().with_costs(
            costs, priors=priors, constraints=constraints, confidence=confidence
        )

    def _proba(self, X: TableLike) -> Floats:
        return self._proba_of(self.estimators_[self.best_name_], in_order(X, self._names))

    def _proba_of(self, member: Any, X: TableLike) -> Floats:
        """Return a member's probabilities under y's class shares, whatever it learnt from."""
        classes = self.classes_.tolist()
        proba, counts = learnt_probabilities(member, X, classes), learnt_counts(member, classes)
        if counts is None or np.array_equal(counts, self.class_counts_):
            return proba
        return shift_priors(proba, counts, self.class_counts_ / self.class_counts_.sum())

    @property
    def best_estimator_(self) -> Any:
        """The member in use. One of costhull's is set to make this model's very decisions."""
        member = self.estimators_[self.best_name_]
        if not isinstance(member, CostClassifier) or self._policy is None:
            return member
        policy, model = self._policy, copy.copy(member)
        rows = np.array(match_labels(member.classes_.tolist(), policy.classes))
        classes, priors = tuple(policy.classes[at] for at in rows), None
        if policy.priors is not None or not np.array_equal(
            member.class_counts_, self.class_counts_
        ):
            priors = (self.class_counts_ if policy.priors is None else policy.priors)[rows]
            priors = np.where(member.class_counts_ > 0, priors, 0.0)
            priors /= priors.sum()
        model.classes_, model._held_out = self.classes_[rows], None
        model.costs, model.constraints = self.costs, self.constraints
        model.confidence = self.confidence
        model.priors = None if priors is None else dict(zip(classes, priors.tolist(), strict=True))
        model._expects_row_costs = self._expects_row_costs
        model._policy = replace(
            policy,
            classes=classes,
            class_counts=member.class_counts_,
            priors=priors,
            surcharge=None if policy.surcharge is None else policy.surcharge[rows],
        )
        if hasattr(model, "tune"):
            model.tune = False
        if isinstance(model, CostTreeClassifier):
            model.max_rules, model.min_saving = None, 0.0
            model._label(np.empty(0, dtype=np.intp))
        return model

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the member in use was fitted on."""
        return int(self.estimators_[self.best_name_].n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        """The names of the columns that the member in use was fitted on."""
        return self.estimators_[self.best_name_].feature_names_in_

    @property
    def _schema(self) -> Any:
        """The columns of the member in use, if it is one of costhull's."""
        return self.estimators_[self.best_name_]._schema

    def _tags_of(self, members: list[Any]) -> Tags:
        """Accept the kinds of input that every member accepts."""
        tags = super().__sklearn_tags__()
        inner = [get_tags(x).input_tags for x in members if hasattr(x, "__sklearn_tags__")]
        for kind in ("allow_nan", "sparse", "string", "categorical"):
            setattr(tags.input_tags, kind, all(getattr(x, kind) for x in inner))
        return tags


class BestOfClassifier(Chooser):
    """Several models in one. Given costs, it decides with the member that is cheapest under them.

    Each member makes the least-cost decisions on its own probabilities, and is judged on rows
    that it has not seen. `with_costs` chooses again, without data.

    Parameters
    ----------
    estimators : `{name: classifier}`, or a list of such pairs; each needs `predict_proba`. A
        fitted one is used as it is, so give `fit` rows that it has not seen; a `FrozenEstimator`
        keeps it fitted through `clone`. An unfitted one is fitted, and judged by cross-validation.
    costs : any form that `CostMatrix` takes; None is 0/1 loss.
    priors : `{class: share}` in use, if they differ from those of y.
    constraints : a list of `Constraint`s or their text. Each member is judged under them.
    confidence : how sure it must be that each constraint truly holds; 0.5 aims at the bound.
    counts : whether `sample_weight` counts cases, and so acts as repeated rows.
    cv : a number of folds, or a scikit-learn splitter.
    random_state : seeds the folds.

    Attributes
    ----------
    estimators_ : the fitted members, by name.
    best_name_, best_estimator_ : the member in use.
    held_out_costs_ : each member's cost per held-out row; infinite if it cannot keep the
        constraints. The least is optimistic, since it was chosen for being least.
    """

    def __init__(
        self,
        estimators: Any,
        costs: CostsLike = None,
        *,
        priors: Any = None,
        constraints: Any = None,
        confidence: float = 0.9,
        counts: bool = False,
        cv: Any = 5,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.costs = costs
        self.priors = priors
        self.constraints = constraints
        self.confidence = confidence
        self.counts = counts
        self.cv = cv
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
        """Fit the members that are not fitted, and record how each does on unseen rows."""
        members = self._members()
        for name, member in members.items():
            if isinstance(member, type) or not hasattr(member, "predict_proba"):
                raise InputError(
                    f"{quote(name)} is no classifier with predict_proba, and costs need "
                    "probabilities. Wrap it in sklearn.calibration.CalibratedClassifierCV."
                )
            check_nothing_dropped(self, member, quote(name))
        rows = self._start(X, y, sample_weight, groups, row_costs)
        fitted = {name for name, member in members.items() if hasattr(member, "classes_")}
        folds = [] if len(fitted) == len(members) else self._folds(rows)
        for name, member in track(members.items(), "Judging the models", len(members)):
            if name in fitted:
                self._adopt(name, member, rows)
            else:
                self._train(name, member, rows, folds)
        self._end_fit(None)
        return self

    def _adopt(self, name: str, member: Any, rows: Examples) -> None:
        model = member.estimator if isinstance(member, FrozenEstimator) else member
        if len(model.classes_) > len(self.classes_):
            raise InputError(
                f"{quote(name)} knows the classes {listing(model.classes_)}, but y has only "
                f"{listing(self.classes_)}. The members must be judged on rows of every class."
            )
        if np.array_equal(getattr(decider(model), "class_counts_", ()), self.class_counts_):
            warn(
                f"{quote(name)} was fitted on as many rows of each class as these. If they are "
                "the same rows, it will look better than it is: pass others, or pass it unfitted."
            )
        self.estimators_[name] = model
        self._member_held_out[name] = self._on_all_rows(model, rows)

    def _takes_counts(self) -> bool:
        unfitted = [x for x in self._members().values() if not hasattr(x, "classes_")]
        return any(map(declares_counts, [self, *unfitted]))

    def _members(self) -> dict[str, Any]:
        given = self.estimators
        pairs = list(given.items()) if isinstance(given, Mapping) else given
        paired = isinstance(pairs, list | tuple) and all(
            isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
            for pair in pairs
        )
        if not paired or not pairs or len(dict(pairs)) < len(pairs):
            raise InputError(
                "estimators must be {name: classifier}, with one or more, and with different "
                "names that are text."
            )
        return dict(pairs)

    def __sklearn_tags__(self) -> Tags:
        try:
            return self._tags_of(list(self._members().values()))
        except InputError:
            return self._tags_of([])
