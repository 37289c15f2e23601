"""What decisions cost once the actual classes are known."""

from costhull.metrics._confusion import Confusion
from costhull.metrics._cost import mean_cost, saved_share, savings, total_cost
from costhull.metrics._hand_till import HandTill, hand_till
from costhull.metrics._outcomes import find_classes, find_decisions, weights_for_priors
from costhull.metrics._scorer import cost_scorer, predict_with

__all__ = [
    "Confusion",
    "HandTill",
    "cost_scorer",
    "find_classes",
    "find_decisions",
    "hand_till",
    "mean_cost",
    "predict_with",
    "saved_share",
    "savings",
    "total_cost",
    "weights_for_priors",
]
