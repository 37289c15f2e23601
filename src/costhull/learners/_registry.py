"""The learners, by the `effort` that names them."""

from collections.abc import Mapping
from typing import Any

from costhull.learners._greedy import Greedy
from costhull.learners._imitator import Imitator
from costhull.learners._learner import Learner
from costhull.tree import COST_BLIND

LEARNERS: dict[str, type[Learner]] = {"normal": Greedy, "high": Imitator}


def reads_costs(parameters: Mapping[str, Any]) -> bool:
    """Tell whether a tree or forest with these parameters would split otherwise for other costs."""
    weight = parameters["growth_weight"]
    return bool(
        LEARNERS[parameters.get("effort", "normal")].reads_costs
        or parameters["criterion"] not in tuple(COST_BLIND)
        or (isinstance(weight, str) and weight == "costs")
        or parameters.get("pruning") == "expected_cost"
    )
