"""Giving costs to a learner in whichever way it takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from costhull._errors import InputError, quote, warn
from costhull._inputs import encode_labels
from costhull._types import Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix
from costhull.data.rows import Fold
from costhull.decisions import Policy, shift_priors
from costhull.estimators._base import shares_among
from costhull.estimators._grown import GrownClassifier
from costhull.estimators._minimum_cost import MinimumCostClassifier
from costhull.estimators._wrapped import Trainer
from costhull.learners import reads_costs
from costhull.metrics import find_decisions
from costhull.model import Classifier, Limits, probabilities_of


@dataclass(frozen=True, eq=False)
class Briefing:
    """What one fit is told: class `weights`, or `costs`, or with neither nothing new."""

    name: str
    weights: Floats | None = None
    costs: CostMatrix | None = None

    def by_class(self, classes: Sequence[Label]) -> dict[Label, float] | None:
        """Return the weights as `{class: weight}`."""
        return (
            None if self.weights is None else dict(zip(classes, self.weights.tolist(), strict=True))
        )


@dataclass(frozen=True, eq=False)
class OwnAnswers:
    """A fit's own decisions on held-out rows, and its probabilities with the weights undone."""

    decided: Ints | None
    proba: Floats | None

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """Put the folds' answers end to end."""
        decided = [part.decided for part in parts if part.decided is not None]
        proba = [part.proba for part in parts if part.proba is not None]
        return cls(
            np.concatenate(decided) if decided else None, np.concatenate(proba) if proba else None
        )


@dataclass(frozen=True, eq=False)
class Trainee:
    """An estimator, and how costs reach it.

    Attributes
    ----------
    channel : the parameter that is set, or None if class weights go in as sample weights.
    takes_costs : it is fitted with a cost matrix, and decides for itself.
    relabels : it is a costhull model whose growth ignores the costs, so one fit serves them all.
    has_proba : its probabilities can be priced under any costs.
    """

    estimator: Classifier
    channel: str | None
    takes_costs: bool = False
    relabels: bool = False
    has_proba: bool = False

    @classmethod
    def of(cls, estimator: Classifier, use_proba: bool) -> Self:
        """Find how an estimator takes costs, or say that it does not."""
        if isinstance(estimator, FrozenEstimator):
            raise InputError(
                "A frozen model cannot be trained with other costs. Pass it unfrozen, or tune its "
                "decisions with MinimumCostClassifier."
            )
        if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
            raise InputError(
                f"estimator is {quote(estimator)}. Pass a classifier, such as "
                "DecisionTreeClassifier(), first and the costs second."
            )
        if _relabels(estimator):
            return cls(estimator, "growth_weight", relabels=True, has_proba=True)
        if costs := parameter_named(estimator, "costs"):
            return cls(estimator, costs, takes_costs=True)
        has_proba = use_proba and hasattr(estimator, "predict_proba")
        class_weight = parameter_named(estimator, "class_weight")
        if class_weight and estimator.get_params()[class_weight] is not None:
            warn("The estimator's class_weight is replaced by the weights of the training costs.")
            estimator = clone(estimator).set_params(**{class_weight: None})
        if _takes_sample_weight(estimator):
            return cls(estimator, None, has_proba=has_proba)
        if class_weight:
            return cls(estimator, class_weight, has_proba=has_proba)
        raise InputError(
            f"{type(estimator).__name__} takes no costs, class_weight or sample_weight, so it "
            "cannot be trained with other costs. Use another classifier, or wrap it in "
            "MinimumCostClassifier, which applies costs to its probabilities."
        )

    @property
    def takes_weights(self) -> bool:
        """Whether class weights are all that it can be told."""
        return not self.takes_costs and not self.relabels

    def fit(self, training: Trainer, lesson: Briefing, policy: Policy, fold: Fold | None) -> Any:
        """Return a clone that is fitted on the training side of `fold`, or on all rows."""
        labels = training.y if fold is None else training.y[fold.train[fold.train_weights > 0]]
        params = self._params(lesson, policy, encode_labels(labels)[0])
        by_row = None
        if self.channel is None and lesson.weights is not None:
            by_row = lesson.weights[encode_labels(training.y)[1]]
        estimator = clone(training.estimator).set_params(**params)
        return replace(training, estimator=estimator).fit(fold, by_row)

    def _params(self, lesson: Briefing, policy: Policy, present: list[Any]) -> dict[str, Any]:
        params: dict[str, Any] = {}
        if self.channel is not None and lesson.weights is not None:
            weights = dict(zip(policy.classes, lesson.weights.tolist(), strict=True))
            params[self.channel] = {label: weights[label] for label in present}
        # A tree that searched for its rules in every trial would take minutes.
        effort = parameter_named(self.estimator, "effort")
        given = self.estimator.get_params()
        if effort and given[effort] == "auto" and given.get(effort[:-6] + "teacher") is None:
            params[effort] = "normal"
        if self.relabels:
            params |= {"costs": policy.costs, "priors": None}
        elif self.takes_costs and self.channel is not None:
            params[self.channel] = lesson.costs
            priors = self.channel.removesuffix("costs") + "priors"
            if priors in self.estimator.get_params():
                params[priors] = shares_among(policy, present)
            elif policy.priors is not None:
                raise InputError("The estimator takes costs but no priors. Leave the priors out.")
        return params

    def answer(
        self, model: Classifier, X: TableLike, lesson: Briefing, policy: Policy
    ) -> OwnAnswers:
        """Return a fitted model's answers for held-out rows."""
        decided = proba = None
        if not self.relabels:
            labels, codes = encode_labels(model.predict(X), "The decision")
            decided = find_decisions(labels, policy.costs.decisions)[codes]
        if self.has_proba:
            proba = probabilities_of(model, X, policy.classes)
            if self.takes_weights and lesson.weights is not None:
                counts = policy.class_counts
                proba = shift_priors(proba, counts * lesson.weights, counts / counts.sum())
        return OwnAnswers(decided, proba)

    def pricing(
        self,
        model: Classifier,
        training: Trainer,
        lesson: Briefing,
        policy: Policy,
        fold: Fold | None,
    ) -> Any:
        """Return a fitted model as a costhull one that prices its probabilities, if it can be."""
        if not self.has_proba:
            return None
        if self.relabels:
            return model
        shares = policy.class_counts * (1.0 if lesson.weights is None else lesson.weights)
        wrapper = MinimumCostClassifier(
            FrozenEstimator(model),
            policy.costs,
            training_priors=dict(zip(policy.classes, shares / shares.sum(), strict=True)),
            counts=training.counted,
            calibration=False,
            tune=False,
        )
        if fold is None:
            return wrapper.fit(training.X, training.y, training.weights)
        X = training.features(fold.train, fold.train)
        return wrapper.fit(X, training.y[fold.train], fold.train_weights)


def parameter_named(estimator: Classifier, name: str) -> str | None:
    """Return the outermost parameter with this name, in the estimator or one inside it."""
    found = [key for key in estimator.get_params() if key.rpartition("__")[2] == name]
    return min(found, key=lambda key: key.count("__"), default=None)


def _relabels(model: object) -> bool:
    if not isinstance(model, GrownClassifier):
        return False
    params = model.get_params()
    limits = Limits(params.get("min_saving", 0), params.get("max_rules"))
    return not (reads_costs(params) or model.constraints or limits)


def _takes_sample_weight(estimator: Classifier) -> bool:
    if isinstance(estimator, Pipeline):
        return _takes_sample_weight(estimator.steps[-1][1])
    if has_fit_parameter(estimator, "sample_weight"):
        return True
    # A search, or another wrapper, hands its keywords on.
    inner = getattr(estimator, "estimator", None)
    return inner is not None and not isinstance(inner, Pipeline) and _takes_sample_weight(inner)
