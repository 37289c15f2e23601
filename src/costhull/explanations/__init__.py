"""In words: what a cost matrix means, and why each row got its decision."""

from costhull.explanations._costs import costs_dict, costs_text, explain_costs
from costhull.explanations._rows import Explainer

__all__ = ["Explainer", "costs_dict", "costs_text", "explain_costs"]
