"""The codec of MinimumCostClassifier, around a costhull model or bare probabilities."""

from dataclasses import asdict, replace
from typing import Any, cast

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from costhull.costs import match_labels
from costhull.decisions import check_priors
from costhull.estimators import CostClassifier, MinimumCostClassifier, rebalanced, restored
from costhull.model import Fitted, Wrapped
from costhull.persist import _document
from costhull.persist._field import Field
from costhull.persist._parameters import decode_parameters, encode_parameters
from costhull.persist._policy import decode_calibration, decode_fitted, encode_fitted


def encode(model: MinimumCostClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write the wrapped model, and all that is done to its probabilities."""
    wrapped = cast(Wrapped, fitted.forecaster)
    inner = None if wrapped.estimator is None else _document.encode_model(wrapped.estimator)
    return {
        "parameters": encode_parameters(model, skip=["estimator"]),
        **encode_fitted(fitted),
        "training_priors": None if wrapped.learnt_on is None else wrapped.learnt_on.tolist(),
        "calibration": wrapped.calibration and asdict(wrapped.calibration),
        "frozen": isinstance(model.estimator, FrozenEstimator),
        "estimator": inner,
    }


def decode(field: Field) -> CostClassifier:
    """Read what `encode` wrote."""
    inner = _document.decode_model(field["estimator"]) if field["estimator"] else None
    wrap = FrozenEstimator if field["frozen"].flag() else clone
    estimator = None if inner is None else wrap(inner)
    model = decode_parameters(field["parameters"], MinimumCostClassifier, estimator=estimator)
    fitted, learnt_on = decode_fitted(field), None
    classes = fitted.classes.tolist()
    if inner is not None and None in match_labels(inner.classes_.tolist(), classes):
        raise field["estimator"]["classes"].wrong("among the classes")
    if shares := field["training_priors"]:
        check_priors(learnt_on := shares.floats(len(classes)), classes, shares.path)
    wrapped = rebalanced(inner, classes, learnt_on, fitted.class_counts)
    wrapped = replace(wrapped, calibration=decode_calibration(field["calibration"], len(classes)))
    return restored(model, replace(fitted, forecaster=wrapped))
