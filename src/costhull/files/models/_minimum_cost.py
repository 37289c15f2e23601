"""The codec of MinimumCostClassifier, around a costhull model or bare probabilities."""

from dataclasses import asdict
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from costhull.costs import match_labels
from costhull.decisions import check_priors
from costhull.estimators._minimum_cost import MinimumCostClassifier
from costhull.files.models._document import decode_model, encode_model
from costhull.files.models._field import Field
from costhull.files.models._parameters import decode_parameters, encode_parameters
from costhull.files.models._policy import decode_calibration, decode_fitted, encode_fitted

KIND = "minimum_cost"
MODEL = MinimumCostClassifier


def encode(model: MinimumCostClassifier) -> dict[str, Any]:
    """Write the wrapped model, and all that is done to its probabilities."""
    inner = None if model.estimator_ is None else encode_model(model.estimator_)
    parameters = encode_parameters(model, skip=["estimator"])
    shares = model.training_priors_
    return {
        "parameters": parameters,
        **encode_fitted(model),
        "training_priors": None if shares is None else shares.tolist(),
        "calibration": model.calibration_ and asdict(model.calibration_),
        "frozen": isinstance(model.estimator, FrozenEstimator),
        "estimator": inner,
    }


def decode(field: Field) -> MinimumCostClassifier:
    """Read what `encode` wrote."""
    inner = decode_model(field["estimator"]) if field["estimator"] else None
    wrap = FrozenEstimator if field["frozen"].flag() else clone
    estimator = None if inner is None else wrap(inner)
    model: MinimumCostClassifier = decode_parameters(
        field["parameters"], MODEL, estimator=estimator
    )
    model._check_settings({})
    decode_fitted(model, field)
    classes = model.classes_.tolist()
    if inner is not None and None in match_labels(inner.classes_.tolist(), classes):
        raise field["estimator"]["classes"].wrong("among the classes")
    model.estimator_, model.training_priors_ = inner, None
    if shares := field["training_priors"]:
        model.training_priors_ = shares.floats(len(classes))
        check_priors(model.training_priors_, classes, shares.path)
    model.calibration_ = decode_calibration(field["calibration"], len(classes))
    return model
