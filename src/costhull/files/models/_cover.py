"""The codec of CoverClassifier."""

from typing import Any

from costhull.estimators._cover import CoverClassifier
from costhull.files.models._best_of import decode_members, encode_members
from costhull.files.models._field import Field
from costhull.files.models._parameters import decode_parameters, encode_parameters

KIND = "cover"
MODEL = CoverClassifier


def encode(model: CoverClassifier) -> dict[str, Any]:
    """Write the trees, and the parameters of the one that they are copies of."""
    return {
        "parameters": encode_parameters(model, skip=["estimator"]),
        "estimator": None if model.estimator is None else encode_parameters(model.estimator),
        **encode_members(model),
    }


def decode(field: Field) -> CoverClassifier:
    """Read what `encode` wrote."""
    model: CoverClassifier = decode_parameters(field["parameters"], MODEL, estimator=None)
    decode_members(model, field)
    member = model.estimators_[model.best_name_]
    if not hasattr(member, "growth_weight"):
        raise field["members"].wrong("trees or forests")
    if field["estimator"]:
        model.estimator = decode_parameters(field["estimator"], type(member))
    return model
