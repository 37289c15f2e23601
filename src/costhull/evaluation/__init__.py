"""What a model's decisions cost on rows that it has not seen, and how sure that is."""

from costhull.evaluation._budget import Budget
from costhull.evaluation._budget_text import (
    budget_name,
    budget_words,
    lasting_capacity,
    places_words,
)
from costhull.evaluation._cutting import with_groups
from costhull.evaluation._evaluate import evaluate
from costhull.evaluation._given import given_probabilities
from costhull.evaluation._intervals import Interval
from costhull.evaluation._measurement import Measurement
from costhull.evaluation._segment import Group, Period, Ratio
from costhull.evaluation._segments_text import gaps, periods_note, ratio_text
from costhull.evaluation._summary import FoldResult, Summary
from costhull.evaluation._summary_text import (
    largest_rules,
    rival_name,
    summary_opening,
    summary_text,
    table_text,
)

__all__ = [
    "Budget",
    "FoldResult",
    "Group",
    "Interval",
    "Measurement",
    "Period",
    "Ratio",
    "Summary",
    "budget_name",
    "budget_words",
    "evaluate",
    "gaps",
    "given_probabilities",
    "largest_rules",
    "lasting_capacity",
    "periods_note",
    "places_words",
    "ratio_text",
    "rival_name",
    "summary_opening",
    "summary_text",
    "table_text",
    "with_groups",
]
