"""Probabilities and costs in, decisions out."""

from costhull.decisions._held_out import HeldOut
from costhull.decisions._least_cost import expected_costs, least_cost
from costhull.decisions._policy import Policy
from costhull.decisions._priors import check_priors, prior_weights, shift_priors

__all__ = [
    "HeldOut",
    "Policy",
    "check_priors",
    "expected_costs",
    "least_cost",
    "prior_weights",
    "shift_priors",
]
