"""The split criteria by name, as the numbers that the kernel takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from costhull._errors import InputError, Keyword, listing, quote
from costhull._types import Floats
from costhull.costs import CostMatrix, fixed_values

# In the order of the kernel's enum.
SHAPES = ("entropy", "gini", "error", "dkm", "least", "product", "cost1", "cost2", "cost3")

COST_BLIND = {
    "entropy": "entropy",
    "gini": "gini",
    "accuracy": "error",
    "dkm": "dkm",
    "gain_ratio": "entropy",
}
# The paper's minimum and product are 0 as soon as any label has no chance, so with more than
# two classes the "_max" and "_sum" forms, 1 - max q and 1 - sum q^2, separate splits better.
COST_SENSITIVE = {
    "cost_entropy": "entropy",
    "cost_gini": "product",
    "cost_gini_sum": "gini",
    "cost_accuracy": "least",
    "cost_accuracy_max": "error",
    "cost_dkm": "dkm",
    "cost_gain_ratio": "entropy",
    "expected_cost": "cost3",
    "combined": "cost3",
}
CRITERIA = (*COST_BLIND, *COST_SENSITIVE)
_EXPECTED_COST = {"estimate": 3, "smooth": False, "smooth_p3": False}


@dataclass(frozen=True, eq=False)
class Criterion:
    """The fields of the kernel's Criterion, which _impurity.pxi describes."""

    shape: int = 0
    gain_ratio: bool = False
    on_costs: bool = False
    smooth: bool = False
    smooth_p3: bool = False
    literal: bool = False
    partner: int = -1
    alpha: float = 1.0
    beta: float = 1.0
    costs: Floats = field(default_factory=lambda: np.zeros((1, 1)))
    lowest: float = 0.0


def read_options(
    what: str, given: Mapping[str, Any] | None, defaults: dict[str, Any]
) -> dict[str, Any]:
    """Merge a user's options into their defaults, each of which shows the type wanted."""
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"The options of {what} must be a dict with keys {listing(defaults)}.")
    for name, value in (given or {}).items():
        if name not in defaults:
            raise InputError(f"{what} has no option {quote(name)}. It takes {listing(defaults)}.")
        if isinstance(defaults[name], float) and not (
            isinstance(value, Real) and 0 <= float(value) < np.inf
        ):
            raise InputError(f"The option {name} of {what} is {value!r}. Give a number from 0 up.")
        if isinstance(defaults[name], bool) and value not in (True, False):
            raise InputError(f"The option {name} of {what} is {value!r}. Give True or False.")
    return defaults | dict(given or {})


def make_criterion(
    name: str, options: Mapping[str, Any] | None, costs: CostMatrix | None
) -> Criterion:
    """Look up a criterion. `costs` has one row for each of the tree's classes."""
    if not isinstance(name, str) or name not in CRITERIA:
        raise InputError(
            Keyword("criterion"),
            f" is {quote(name)}. Use one of {listing(CRITERIA, len(CRITERIA))}.",
        )
    what, ratio = f"criterion {quote(name)}", name.endswith("gain_ratio")
    if name in COST_BLIND:
        smooth = read_options(what, options, {"smooth": False})["smooth"]
        return Criterion(SHAPES.index(COST_BLIND[name]), ratio, smooth=smooth)
    if costs is None:
        raise InputError(
            f"The {what} needs costs. Give costs labelled like y, or use one of "
            f"{listing(COST_BLIND)}."
        )
    defaults: dict[str, Any] = {"smooth_p3": False}
    if name == "expected_cost":
        defaults = _EXPECTED_COST | {"literal": False}
    elif name == "combined":
        defaults = _EXPECTED_COST | {"with": "entropy", "alpha": 1.0, "beta": 1.0}
    chosen = read_options(what, options, defaults)
    shape, partner, estimate = (
        COST_SENSITIVE[name],
        chosen.pop("with", None),
        chosen.pop("estimate", None),
    )
    if "estimate" in defaults:
        if estimate not in (1, 2, 3):
            raise InputError(f"The option estimate is {estimate!r}. Use 1, 2 or 3.")
        shape = f"cost{int(estimate)}"
    partners = [blind for blind in COST_BLIND if blind != "gain_ratio"]
    if "with" in defaults and partner not in partners:
        raise InputError(f"The option 'with' is {partner!r}. Use one of {listing(partners)}.")
    values = fixed_values(costs, f"The {what}")
    if shape == "cost2":
        # Each class's share weighs the cost of deciding that class.
        lacking = [label for label in costs.classes if label not in costs.decisions]
        if lacking:
            raise InputError(
                f"estimate=2 needs a decision for each class, as for {listing(lacking)}."
            )
        values = values[:, [costs.decisions.index(label) for label in costs.classes]]
    lowest = min(0.0, float(values.min()))
    return Criterion(
        SHAPES.index(shape),
        ratio,
        on_costs=True,
        partner=-1 if partner is None else SHAPES.index(COST_BLIND[partner]),
        costs=np.ascontiguousarray(values - lowest),
        lowest=lowest,
        **chosen,
    )
