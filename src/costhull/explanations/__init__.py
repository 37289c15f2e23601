"""In words: what a cost matrix means, why each row got its decision, and what would alter it."""

from costhull.explanations._costs import costs_dict, costs_text, explain_costs
from costhull.explanations._frames import decision_frame, frame_like, in_polars
from costhull.explanations._rows import Explainer

__all__ = [
    "Explainer",
    "costs_dict",
    "costs_text",
    "decision_frame",
    "explain_costs",
    "frame_like",
    "in_polars",
]
