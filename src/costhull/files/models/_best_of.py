"""The codec of BestOfClassifier, and what it shares with CoverClassifier's."""

import math
from typing import Any

from costhull._errors import InputError, quote
from costhull.costs import match_labels
from costhull.estimators._best_of import BestOfClassifier, Chooser
from costhull.files.models._document import decode_model, encode_model
from costhull.files.models._field import Field
from costhull.files.models._parameters import decode_parameters, encode_parameters
from costhull.files.models._policy import (
    decode_fitted,
    decode_held_out,
    encode_fitted,
    encode_held_out,
)

KIND = "best_of"
MODEL = BestOfClassifier


def encode(model: BestOfClassifier) -> dict[str, Any]:
    """Write the members, which must be models that can be saved themselves."""
    return {"parameters": encode_parameters(model, skip=["estimators"]), **encode_members(model)}


def decode(field: Field) -> BestOfClassifier:
    """Read what `encode` wrote."""
    model: BestOfClassifier = decode_parameters(field["parameters"], MODEL, estimators=None)
    decode_members(model, field)
    model.estimators = dict(model.estimators_)
    return model


def encode_members(model: Chooser) -> dict[str, Any]:
    """Write each member with its held-out summary, so that other costs can choose again."""
    members = {}
    for name, member in model.estimators_.items():
        try:
            saved = encode_model(member)
        except InputError as error:
            raise InputError(f"The member {quote(name)}: {error}") from None
        cost = model.held_out_costs_[name]
        members[name] = {
            "model": saved,
            "held_out": encode_held_out(model._member_held_out[name], model._fitted_policy),
            "cost": cost if math.isfinite(cost) else None,
        }
    # The model's own summary is that of the member in use.
    return encode_fitted(model) | {"held_out": None, "best": model.best_name_, "members": members}


def decode_members(model: Chooser, field: Field) -> None:
    """Give a model what `encode_members` wrote."""
    decode_fitted(model, field)
    model.estimators_, model._member_held_out, model.held_out_costs_ = {}, {}, {}
    for name, item in field["members"].items():
        member = model.estimators_[name] = decode_model(item["model"])
        if None in match_labels(member.classes_.tolist(), model.classes_.tolist()):
            raise item["model"].wrong("a model of the same classes")
        model._member_held_out[name] = decode_held_out(item["held_out"], model._fitted_policy)
        model.held_out_costs_[name] = item["cost"].number() if item["cost"] else math.inf
    if not model.estimators_:
        raise field["members"].wrong("one model or more")
    model.best_name_ = field["best"].text(list(model.estimators_))
    model._held_out = model._member_held_out[model.best_name_]
