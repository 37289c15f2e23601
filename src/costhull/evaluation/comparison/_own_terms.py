"""The costs and the class shares that the models carry, for when none are given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from costhull._errors import InputError, advice, listing
from costhull._types import Label
from costhull.costs import CostMatrix
from costhull.evaluation.comparison._terms import Terms
from costhull.model import Fitted, find_fitted


def with_own_terms(terms: Terms, models: Mapping[Label, Any]) -> Terms:
    """Fill in what was not given with that on which the models agree, if they have any."""
    fitted = {name: x for name, model in models.items() if (x := find_fitted(model)) is not None}
    return replace(
        terms,
        costs=_own_costs(fitted) if terms.costs is None else terms.costs,
        priors=_own_priors(fitted, terms.notes) if terms.priors is None else terms.priors,
    )


def _own_costs(models: Mapping[Label, Fitted]) -> CostMatrix | None:
    own = {name: x.policy.costs for name, x in models.items() if x.has_costs}
    if len(set(own.values())) > 1:
        raise InputError(f"{listing(own)} have different costs. Give the costs to compare them by.")
    return next(iter(own.values()), None)


def _own_priors(models: Mapping[Label, Fitted], notes: list[str]) -> dict[Label, float] | None:
    if not (own := {name: x for name, x in models.items() if x.priors is not None}):
        return None
    first = next(iter(own.values())).shares
    if not all(x.policy.assumes(first) for x in own.values()):
        raise InputError(
            f"{listing(own)} decide for different class shares. ",
            advice("Give the shares in use as {priors}."),
        )
    notes.append(f"The class shares are those that {listing(own)} had been given as priors.")
    return first
