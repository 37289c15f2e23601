"""The learners, by the `effort` that names them."""

from collections.abc import Mapping
from typing import Any

from costhull.learners._greedy import Greedy
from costhull.learners._learner import Learner
from costhull.learners._taught import TAUGHT, Taught
from costhull.model import Limits
from costhull.tree import COST_BLIND, LEAST_SAVING

LEARNERS: dict[str, type[Learner]] = {"normal": Greedy, "high": Taught}


def reads_costs(parameters: Mapping[str, Any], smoothing: float | str | None = None) -> bool:
    """Tell whether a tree or forest would split otherwise for other costs.

    What `effort="auto"` came to is told by the fitted tree's `smoothing`.
    """
    weight = parameters["growth_weight"]
    return bool(
        smoothing == TAUGHT
        or LEARNERS.get(parameters.get("effort", ""), Greedy).reads_costs
        or parameters.get("teacher") is not None
        or parameters["criterion"] not in tuple(COST_BLIND)
        or (isinstance(weight, str) and weight == "costs")
        or parameters.get("pruning") == "expected_cost"
    )


def limits_of(parameters: Mapping[str, Any], smoothing: float | str | None = None) -> Limits:
    """Return how far a tree is cut back. A searched one always keeps only the rules that pay."""
    usual = LEAST_SAVING if smoothing == TAUGHT else 0.0
    return Limits(parameters.get("min_saving") or usual, parameters.get("max_rules"))
