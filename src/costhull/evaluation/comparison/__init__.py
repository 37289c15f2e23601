"""Decisions under uncertain costs: which model to use, and how far one model's costs can move."""

from costhull.evaluation.comparison._compare import compare
from costhull.evaluation.comparison._contest import BASELINE
from costhull.evaluation.comparison._hull_advice import hull_advice, telling_hull
from costhull.evaluation.comparison._result import Answers, Comparison
from costhull.evaluation.comparison._stability import Stability, cost_stability
from costhull.evaluation.comparison._text import (
    comparison_opening,
    cost_writer,
    doubts,
    how_folded,
    hull_priors,
    page_name,
    row_name,
    subjects,
)

__all__ = [
    "BASELINE",
    "Answers",
    "Comparison",
    "Stability",
    "compare",
    "comparison_opening",
    "cost_stability",
    "cost_writer",
    "doubts",
    "how_folded",
    "hull_advice",
    "hull_priors",
    "page_name",
    "row_name",
    "subjects",
    "telling_hull",
]
