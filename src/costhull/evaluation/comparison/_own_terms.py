"""The costs and the class shares that the models carry, for when none are given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from costhull._errors import InputError, listing
from costhull._types import Label
from costhull.costs import CostMatrix
from costhull.decisions import check_priors, decider
from costhull.evaluation.comparison._entries import is_model
from costhull.evaluation.comparison._terms import Terms


def with_own_terms(terms: Terms, models: Mapping[Label, Any]) -> Terms:
    """Fill in what was not given with that on which the models agree, if they have any."""
    deciders = {name: decider(model) for name, model in models.items() if is_model(model)}
    fitted = {name: model for name, model in deciders.items() if hasattr(model, "costs_")}
    return replace(
        terms,
        costs=_own_costs(fitted) if terms.costs is None else terms.costs,
        priors=_own_priors(fitted, terms.notes) if terms.priors is None else terms.priors,
    )


def _having(parameter: str, models: Mapping[Label, Any]) -> dict[Label, Any]:
    return {name: x for name, x in models.items() if getattr(x, parameter, None) is not None}


def _own_costs(models: Mapping[Label, Any]) -> CostMatrix | None:
    own = {name: model.costs_ for name, model in _having("costs", models).items()}
    if len(set(own.values())) > 1:
        raise InputError(f"{listing(own)} have different costs. Give the costs to compare them by.")
    return next(iter(own.values()), None)


def _own_priors(models: Mapping[Label, Any], notes: list[str]) -> dict[Label, float] | None:
    own = {}
    for name, model in _having("priors", models).items():
        classes = model.classes_.tolist()
        own[name] = dict(zip(classes, check_priors(model.priors, classes).tolist(), strict=True))
    if not own:
        return None
    first, *others = own.values()
    if any(
        len(x) != len(first) or not np.allclose([*x.values()], [*first.values()]) for x in others
    ):
        raise InputError(
            f"{listing(own)} decide for different class shares. Give the shares in use as priors."
        )
    notes.append(f"The class shares are those that {listing(own)} had been given as priors.")
    return first
