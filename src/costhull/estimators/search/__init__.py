"""Training with other costs than the true ones (Ciraco, Rogalewski and Weiss 2005)."""

from costhull.estimators.search._search import TrainingCostSearchCV, taught_weights
from costhull.estimators.search._strategies import Savings, Strategies, savings_percent
from costhull.estimators.search._table import (
    TrainingCostTable,
    like,
    log_distance,
    ratio_costs,
    ratio_grid,
)
from costhull.estimators.search._words import (
    candidate_labels,
    candidate_marks,
    naming_notes,
    search_cost_writer,
    search_dict,
    search_frame,
    search_text,
    search_verdict,
)

__all__ = [
    "Savings",
    "Strategies",
    "TrainingCostSearchCV",
    "TrainingCostTable",
    "candidate_labels",
    "candidate_marks",
    "like",
    "log_distance",
    "naming_notes",
    "ratio_costs",
    "ratio_grid",
    "savings_percent",
    "search_cost_writer",
    "search_dict",
    "search_frame",
    "search_text",
    "search_verdict",
    "taught_weights",
]
