"""The codec of MinimumCostClassifier, around a costhull model or bare probabilities."""

from dataclasses import replace
from typing import Any, cast

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from costhull.costs import match_labels
from costhull.decisions import check_priors
from costhull.estimators import CostClassifier, MinimumCostClassifier, rebalanced, restored
from costhull.model import Fitted, Wrapped
from costhull.persist._field import Field
from costhull.persist._model import Codec, decode_calibration, decode_model, encode_model
from costhull.persist._parameters import decode_parameters


def _encode(model: CostClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write the wrapped model, and all that is done to its probabilities."""
    wrapped = cast(Wrapped, fitted.forecaster)
    return {
        "training_priors": wrapped.learnt_on,
        "calibration": wrapped.calibration,
        "frozen": isinstance(model.estimator, FrozenEstimator),
        "estimator": None if wrapped.estimator is None else encode_model(wrapped.estimator),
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
    wrapped = replace(wrapped, calibration=decode_calibration(field["calibration"], len(classes)))
    return restored(model, replace(fitted, forecaster=wrapped))


MINIMUM_COST = Codec(MinimumCostClassifier, _encode, _decode)
