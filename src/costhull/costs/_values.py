"""A matrix's numbers, for the analyses that cannot take formulas or extra decisions."""

from typing import TYPE_CHECKING

from costhull._errors import InputError, listing
from costhull._types import Floats

if TYPE_CHECKING:
    from costhull.costs._matrix import CostMatrix


def fixed_values(costs: "CostMatrix", purpose: str) -> Floats:
    """Return `values`, for a `purpose` that needs the same costs in every row."""
    if costs.slopes:
        raise InputError(
            f"{purpose} needs one cost matrix, but these costs depend on "
            f"{listing(costs.columns)}. Write the costs of a typical row as numbers."
        )
    return costs.values


def square_values(costs: "CostMatrix", purpose: str) -> Floats:
    """Return the costs with columns in the rows' order, for a `purpose` that needs that."""
    if set(costs.decisions) != set(costs.classes):
        raise InputError(
            f"{purpose} needs a square cost matrix, with one decision for each class. The "
            f"classes are {listing(costs.classes)} and the decisions {listing(costs.decisions)}."
        )
    return fixed_values(costs, purpose)[:, [costs.decisions.index(x) for x in costs.classes]]
