"""A summary rendered as text, JSON or HTML."""

from costhull.report._costs_text import costs_dict, costs_text, explain_costs
from costhull.report._explain import Explainer
from costhull.report._summary_json import summary_dict
from costhull.report._summary_text import summary_text, table_text
from costhull.report._training_costs import search_dict, search_frame, search_text

__all__ = [
    "Explainer",
    "costs_dict",
    "costs_text",
    "explain_costs",
    "search_dict",
    "search_frame",
    "search_text",
    "summary_dict",
    "summary_text",
    "table_text",
]
