"""Fitting and asking any classifier: costhull's own, a pipeline, a search or a plain one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from costhull._errors import InputError
from costhull._inputs import encode_labels
from costhull._types import Floats, Ints
from costhull.costs import CostMatrix, match_labels
from costhull.data.rows import Batch
from costhull.decisions import decider, least_cost, shift_priors
from costhull.estimators import (
    fit_classifier,
    fit_keyword,
    fold_copy,
    is_frozen,
    relabel_like,
    with_rivals,
)
from costhull.metrics import find_decisions, predict_with
from costhull.model import Classifier, find_fitted


@dataclass(frozen=True, eq=False)
class Answer:
    """A model's answer, in the positions of the costs' classes and decisions.

    `likeliest` is the decision that ignores the costs, where each class is a decision. `proba`
    is under the shares of `class_counts`, the training rows'.
    """

    decided: Ints
    likeliest: Ints | None
    proba: Floats | None
    class_counts: Floats | None = None

    def take(self, rows: Ints) -> "Answer":
        """Return the answer for some of the rows."""
        likeliest = None if self.likeliest is None else self.likeliest[rows]
        proba = None if self.proba is None else self.proba[rows]
        return Answer(self.decided[rows], likeliest, proba, self.class_counts)


def holds_frozen(model: object) -> bool:
    """Tell whether a classifier is, or is built on, one that no copy of it fits again."""
    if is_frozen(model):
        return hasattr(model, "predict")
    if hasattr(model, "get_params") and not isinstance(model, type):
        model = model.get_params(deep=False)
    parts = list(model.values()) if isinstance(model, Mapping) else model
    return isinstance(parts, list | tuple) and any(map(holds_frozen, parts))


def is_fitted(model: Classifier) -> bool:
    """Tell whether a classifier has been fitted."""
    if not hasattr(model, "predict"):
        raise InputError(f"model must be a classifier, but {type(model).__name__} has no predict.")
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def fitted_clone(
    model: Classifier, rows: Batch, cv: Any, like: object = None, rivals: bool = False
) -> Classifier:
    """Fit a copy of `model`. `like` is the same model fitted on rows of every class."""
    copy = fold_copy(model, cv, like, () if like is None else encode_labels(rows.y)[0])
    copy = with_rivals(copy, like) if rivals else copy
    return relabel_like(fit_classifier(copy, rows.X, rows.y, _fit_arguments(copy, rows)), like)


def ask(model: Classifier, rows: Batch, costs: CostMatrix) -> Answer:
    """Return a fitted model's answer for some rows."""
    proba, fitted = None, find_fitted(model)
    if fitted is not None and hasattr(model, "predict_proba"):
        decisions = fitted.decide(rows.X, rows.row_costs)
        labels, codes, proba = fitted.decisions.tolist(), decisions.index, decisions.proba
    else:
        labels, codes = encode_labels(predict_with(model, rows.X, rows.row_costs), "The decision")
        if hasattr(model, "predict_proba"):
            proba = np.asarray(model.predict_proba(rows.X), dtype=np.float64)
    used, codes = np.unique(codes, return_inverse=True)
    decided = find_decisions([labels[at] for at in used], costs.decisions)[codes]
    if proba is None:
        return Answer(decided, None, None)

    classes = np.asarray(model.classes_).tolist()
    columns = match_labels(classes, costs.classes)
    if None in columns:
        return Answer(decided, None, None)
    as_decisions = match_labels(classes, costs.decisions)
    blind, class_counts = proba, None
    if fitted is not None:
        if fitted.rules is not None and fitted.rules.limits:
            blind = fitted.rules.cost_blind().labelling.proba[fitted.leaves(rows.X)]
        class_counts = np.zeros(len(costs.classes))
        class_counts[np.array(columns)] = counts = fitted.class_counts
        if fitted.priors is not None:
            proba = shift_priors(proba, fitted.priors, counts / counts.sum())
    likeliest = None if None in as_decisions else np.array(as_decisions)[blind.argmax(axis=1)]
    spread = np.zeros((len(proba), len(costs.classes)))
    spread[:, np.array(columns)] = proba
    return Answer(decided, likeliest, spread, class_counts)


def answer_for_one_class(at: int, n_rows: int, cells: Floats, costs: CostMatrix) -> Answer:
    """Return what a model would say that had seen only the class at this position."""
    proba = np.zeros((n_rows, len(costs.classes)))
    proba[:, at] = 1
    label = costs.classes[at]
    own = np.full(n_rows, costs.decisions.index(label)) if label in costs.decisions else None
    return Answer(least_cost(proba, cells), own, proba)


def _fit_arguments(model: Classifier, rows: Batch) -> dict[str, Any]:
    given = {
        "sample_weight": rows.sample_weight,
        "groups": rows.groups,
        "row_costs": rows.row_costs,
    }
    if rows.sample_weight is not None and not fit_keyword(model, "sample_weight"):
        raise InputError(
            f"{type(decider(model)).__name__} cannot be fitted with sample_weight. Leave the "
            "weights out, or fit it yourself and pass cv='prefit'."
        )
    return {
        key: value
        for name, value in given.items()
        if value is not None and (key := fit_keyword(model, name))
    }
