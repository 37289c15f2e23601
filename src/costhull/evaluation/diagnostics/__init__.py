"""Closer looks at a summary's held-out rows, through its fold models. Nothing is refitted."""

from costhull.evaluation.diagnostics._columns import ColumnWorth, column_worth
from costhull.evaluation.diagnostics._outcomes import Outcomes
from costhull.evaluation.diagnostics._reliability import Reliability, reliability
from costhull.evaluation.diagnostics._reversals import reversals
from costhull.evaluation.diagnostics._size import SizeCurve, size_curve
from costhull.evaluation.diagnostics._widening import interval_widening

__all__ = [
    "ColumnWorth",
    "Outcomes",
    "Reliability",
    "SizeCurve",
    "column_worth",
    "interval_widening",
    "reliability",
    "reversals",
    "size_curve",
]
