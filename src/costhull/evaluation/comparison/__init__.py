"""Decisions under uncertain costs: which model to use, and how far one model's costs can move."""

from costhull.evaluation.comparison._compare import compare
from costhull.evaluation.comparison._result import CLEAR, Comparison, Contest, Result
from costhull.evaluation.comparison._stability import RuleStability, Stability, cost_stability
from costhull.evaluation.comparison._terms import BASELINE

__all__ = [
    "BASELINE",
    "CLEAR",
    "Comparison",
    "Contest",
    "Result",
    "RuleStability",
    "Stability",
    "compare",
    "cost_stability",
]
