"""Decisions under uncertain costs: which model to use, and how far one model's costs can move."""

from costhull.evaluation.comparison._compare import compare
from costhull.evaluation.comparison._contest import BASELINE
from costhull.evaluation.comparison._result import Comparison
from costhull.evaluation.comparison._stability import cost_stability, range_text
from costhull.evaluation.comparison._text import (
    comparison_opening,
    cost_writer,
    doubts,
    hull_priors,
    page_name,
    subjects,
)

__all__ = [
    "BASELINE",
    "Comparison",
    "compare",
    "comparison_opening",
    "cost_stability",
    "cost_writer",
    "doubts",
    "hull_priors",
    "page_name",
    "range_text",
    "subjects",
]
