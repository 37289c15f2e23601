"""The codec of MinimumCostClassifier, around a costhull model or another's probabilities."""

from dataclasses import replace
from typing import Any, cast

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from costhull._errors import InputError
from costhull.costs import match_labels
from costhull.decisions import check_priors, score_columns
from costhull.estimators import (
    CostClassifier,
    MinimumCostClassifier,
    is_frozen,
    rebalanced,
    restored,
)
from costhull.model import Classifier, Fitted, Wrapped
from costhull.persist._field import Field
from costhull.persist._model import Codec, decode_calibration, decode_model, encode_model
from costhull.persist._parameters import decode_parameters


def _encode(model: CostClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write all that is done to the probabilities, and the model that gives them if it is ours."""
    wrapped, frozen = cast(Wrapped, fitted.forecaster), is_frozen(model.estimator)
    if wrapped.estimator is not None and fitted.inner is None and not frozen:
        raise InputError(
            f"A {type(wrapped.estimator).__name__} cannot be saved without its code, and was "
            "fitted here. Keep model.estimator_ in its own way, and save model.policy_; "
            "costhull.load(path, estimator=...) joins them again."
        )
    return {
        "training_priors": wrapped.learnt_on,
        "calibration": wrapped.calibration,
        "score_columns": wrapped.columns,
        "overfits": wrapped.overfits,
        "frozen": frozen,
        "estimator": fitted.inner and encode_model(cast(Classifier, wrapped.estimator)),
    }


def _decode(field: Field, fitted: Fitted) -> CostClassifier:
    inner = decode_model(field["estimator"]) if field["estimator"] else None
    wrap = FrozenEstimator if field["frozen"].flag() else clone
    estimator = None if inner is None else wrap(inner)
    model = decode_parameters(field["parameters"], MinimumCostClassifier, estimator=estimator)
    classes, learnt_on = fitted.classes.tolist(), None
    if inner is not None and None in match_labels(inner.classes_.tolist(), classes):
        raise field["estimator"]["classes"].wrong("among the classes")
    if shares := field["training_priors"]:
        check_priors(learnt_on := shares.floats(len(classes)), classes, shares.path)
    wrapped = rebalanced(inner, classes, learnt_on, fitted.class_counts)
    calibration = decode_calibration(field["calibration"], len(classes))
    wrapped = replace(wrapped, calibration=calibration, overfits=field["overfits"].flag())
    if given := field["score_columns"]:
        names = [x.text() if x else None for x in given.each(len(classes), len(classes))]
        named = {label: x for label, x in zip(classes, names, strict=True) if x is not None}
        wrapped = replace(wrapped, columns=score_columns(None, classes, named))
    return restored(model, replace(fitted, forecaster=wrapped))


MINIMUM_COST = Codec(MinimumCostClassifier, _encode, _decode)
