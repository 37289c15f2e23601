"""The codecs of BestOfClassifier and CoverClassifier."""

import math
from dataclasses import replace
from typing import Any, cast

from costhull._errors import about, quote
from costhull.costs import match_labels
from costhull.estimators import CostClassifier, GrownClassifier, restored
from costhull.estimators.choice import (
    BestOfClassifier,
    Chooser,
    Chosen,
    CoverClassifier,
    Member,
    choosing,
)
from costhull.model import Fitted
from costhull.persist import _document
from costhull.persist._field import Field
from costhull.persist._parameters import decode_parameters, encode_parameters
from costhull.persist._policy import decode_fitted, decode_held_out, encode_fitted, encode_held_out


def encode(model: Chooser, fitted: Fitted) -> dict[str, Any]:
    """Write each member with its held-out summary, so that other costs can choose again."""
    chosen, members = cast(Chosen, fitted.forecaster), {}
    for name, member in chosen.members.items():
        with about(f"The member {quote(name)}"):
            saved = _document.encode_model(member.model)
        members[name] = {
            "model": saved,
            "held_out": encode_held_out(member.held_out, fitted.policy),
            "cost": member.cost if math.isfinite(member.cost) else None,
        }
    head: dict[str, Any] = {
        "parameters": encode_parameters(model, skip=["estimators", "estimator"])
    }
    if isinstance(model, CoverClassifier):
        head["estimator"] = None if model.estimator is None else encode_parameters(model.estimator)
    # The model's own summary is that of the member in use.
    return (
        head
        | encode_fitted(replace(fitted, held_out=None))
        | {"best": chosen.best, "members": members}
    )


def decode_best_of(field: Field) -> CostClassifier:
    """Read what `encode` wrote of a BestOfClassifier."""
    model = decode_parameters(field["parameters"], BestOfClassifier, estimators=None)
    model = restored(model, _decode_members(field))
    model.estimators = model.estimators_
    return model


def decode_cover(field: Field) -> CostClassifier:
    """Read what `encode` wrote of a CoverClassifier."""
    model = decode_parameters(field["parameters"], CoverClassifier, estimator=None)
    model = restored(model, _decode_members(field))
    member = model.estimators_[model.best_name_]
    if not isinstance(member, GrownClassifier):
        raise field["members"].wrong("trees or forests")
    if field["estimator"]:
        model.estimator = decode_parameters(field["estimator"], type(member))
    return model


def _decode_members(field: Field) -> Fitted:
    fitted, members = decode_fitted(field), {}
    for name, item in field["members"].items():
        model = _document.decode_model(item["model"])
        if None in match_labels(model.classes_.tolist(), fitted.classes.tolist()):
            raise item["model"].wrong("a model of the same classes")
        cost = item["cost"].number() if item["cost"] else math.inf
        members[name] = Member(model, decode_held_out(item["held_out"], fitted.policy), cost)
    if not members:
        raise field["members"].wrong("one model or more")
    return choosing(fitted, members, field["best"].text(list(members)))
