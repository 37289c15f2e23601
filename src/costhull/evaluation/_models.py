"""Fitting and asking any classifier: costhull's own, a pipeline, a search or a plain one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from costhull._errors import InputError
from costhull._inputs import encode_labels
from costhull._types import Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, match_labels
from costhull.decisions import check_priors, least_cost, reach, shift_priors
from costhull.decisions import decider as decider
from costhull.estimators._base import CostClassifier
from costhull.estimators._time_folds import TimeFolds
from costhull.estimators._tree import CostTreeClassifier
from costhull.estimators._wrapped import fit_classifier, fit_keyword
from costhull.evaluation._rows import Batch
from costhull.metrics import find_decisions, predict_with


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


def holds_frozen(model: Any) -> bool:
    """Tell whether a classifier is, or is built on, one that no copy of it fits again."""
    if isinstance(model, FrozenEstimator):
        return hasattr(model, "predict")
    if hasattr(model, "get_params") and not isinstance(model, type):
        model = model.get_params(deep=False)
    parts = list(model.values()) if isinstance(model, Mapping) else model
    return isinstance(parts, list | tuple) and any(map(holds_frozen, parts))


def find_leaves(model: Any, X: TableLike) -> Ints | None:
    """Return the leaf that each row reaches, if one of costhull's trees makes the decisions."""
    tree = decider(model)
    if not (hasattr(tree, "rules") and hasattr(tree, "apply")):
        return None
    leaves: Ints = tree.apply(reach(model, X)[1])
    return leaves


def is_fitted(model: Any) -> bool:
    """Tell whether a classifier has been fitted."""
    if not hasattr(model, "predict"):
        raise InputError(f"model must be a classifier, but {type(model).__name__} has no predict.")
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def fitted_clone(model: Any, rows: Batch, cv: Any, like: Any = None) -> Any:
    """Fit a copy of `model`. `like` is the same model fitted on rows of every class."""
    copy = unfitted_clone(model, cv, like, () if like is None else encode_labels(rows.y)[0])
    return fit_classifier(copy, rows.X, rows.y, _fit_arguments(copy, rows))


def unfitted_clone(model: Any, cv: Any, like: Any = None, present: Sequence[Label] = ()) -> Any:
    """Return the copy that `fitted_clone` fits, for rows of the classes that are `present`."""
    copy = clone(model)
    inner = decider(copy)
    # Folds by time would be of little use if the model tuned itself on the future.
    if isinstance(cv, TimeFolds) and isinstance(getattr(inner, "cv", None), int):
        inner.cv = TimeFolds(inner.cv)
    if like is not None and isinstance(inner, CostClassifier):
        _allow_absent_classes(inner, decider(like), present)
        if (kept := getattr(decider(like), "_held_out", None)) is not None:
            inner._lent_evidence = kept.evidence
    return copy


def ask(model: Any, rows: Batch, costs: CostMatrix) -> Answer:
    """Return a fitted model's answer for some rows."""
    proba = None
    if isinstance(model, CostClassifier):
        decisions = model.decide(rows.X, row_costs=rows.row_costs)
        labels, codes, proba = model.decisions_.tolist(), decisions.index, decisions.proba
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
    likeliest = None
    if None not in as_decisions:
        tree = decider(model)
        small = isinstance(tree, CostTreeClassifier) and tree._simplifies
        blind = tree._cost_blind_classes(reach(model, rows.X)[1]) if small else proba.argmax(axis=1)
        likeliest = np.array(as_decisions)[blind]
    class_counts = None
    if isinstance(inner := decider(model), CostClassifier):
        class_counts = np.zeros(len(costs.classes))
        class_counts[np.array(columns)] = inner.class_counts_
        if (priors := inner._fitted_policy.priors) is not None:
            proba = shift_priors(proba, priors, inner.class_counts_ / inner.class_counts_.sum())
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


def _allow_absent_classes(model: CostClassifier, like: Any, present: Sequence[Label]) -> None:
    """Label a bare array of costs, and share out the prior of a class that a fold lacks."""
    if not isinstance(like, CostClassifier) or len(present) >= len(like.classes_):
        return
    model.costs = like.costs_
    if model.priors is not None:
        classes = like._fitted_policy.classes
        shares = dict(zip(classes, check_priors(model.priors, classes), strict=True))
        total = sum(shares.get(label, 0.0) for label in present)
        model.priors = {x: shares.get(x, 0.0) / total for x in present} if total else None


def _fit_arguments(model: Any, rows: Batch) -> dict[str, Any]:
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
