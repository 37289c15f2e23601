"""The codecs of BestOfClassifier and CoverClassifier."""

import math
from typing import Any, cast

from costhull._errors import about, quote
from costhull.costs import match_labels
from costhull.estimators import CostClassifier, GrownClassifier, restored
from costhull.estimators.choice import BestOfClassifier, Chosen, CoverClassifier, Member, choosing
from costhull.model import Fitted
from costhull.persist._field import Field
from costhull.persist._model import (
    Codec,
    decode_held_out,
    decode_model,
    encode_model,
)
from costhull.persist._parameters import decode_parameters, encode_parameters


def _encode(model: CostClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write each member with its held-out summary, so that other costs can choose again."""
    chosen, members = cast(Chosen, fitted.forecaster), {}
    for name, member in chosen.members.items():
        with about(f"The member {quote(name)}"):
            saved = encode_model(member.model)
        members[name] = {
            "model": saved,
            "held_out": member.held_out.pooled(fitted.policy),
            "cost": member.cost if math.isfinite(member.cost) else None,
        }
    # The model's own summary is that of the member in use.
    own: dict[str, Any] = {"held_out": None, "best": chosen.best, "members": members}
    if isinstance(model, CoverClassifier):
        own["estimator"] = None if model.estimator is None else encode_parameters(model.estimator)
    return own


def _decode_best_of(field: Field, fitted: Fitted) -> CostClassifier:
    model = decode_parameters(field["parameters"], BestOfClassifier, estimators=None)
    model = restored(model, _decode_members(field, fitted))
    model.estimators = model.estimators_
    return model


def _decode_cover(field: Field, fitted: Fitted) -> CostClassifier:
    model = decode_parameters(field["parameters"], CoverClassifier, estimator=None)
    model = restored(model, _decode_members(field, fitted))
    member = model.estimators_[model.best_name_]
    if not isinstance(member, GrownClassifier):
        raise field["members"].wrong("trees or forests")
    if field["estimator"]:
        model.estimator = decode_parameters(field["estimator"], type(member))
    return model


def _decode_members(field: Field, fitted: Fitted) -> Fitted:
    members = {}
    for name, item in field["members"].items():
        model = decode_model(item["model"])
        if None in match_labels(model.classes_.tolist(), fitted.classes.tolist()):
            raise item["model"].wrong("a model of the same classes")
        cost = item["cost"].number() if item["cost"] else math.inf
        members[name] = Member(model, decode_held_out(item["held_out"], fitted.policy), cost)
    if not members:
        raise field["members"].wrong("one model or more")
    return choosing(fitted, members, field["best"].text(list(members)))


BEST_OF = Codec(BestOfClassifier, _encode, _decode_best_of)
COVER = Codec(CoverClassifier, _encode, _decode_cover)
