"""What a model's decisions cost on rows that it has not seen, and how sure that is."""

from costhull.evaluation._evaluate import evaluate
from costhull.evaluation._given import given_probabilities
from costhull.evaluation._measurement import Measurement
from costhull.evaluation._summary import Baseline, ClassResult, FoldResult, Summary
from costhull.evaluation._summary_text import (
    largest_rules,
    summary_opening,
    summary_text,
    table_text,
)

__all__ = [
    "Baseline",
    "ClassResult",
    "FoldResult",
    "Measurement",
    "Summary",
    "evaluate",
    "given_probabilities",
    "largest_rules",
    "summary_opening",
    "summary_text",
    "table_text",
]
