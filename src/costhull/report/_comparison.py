"""A comparison, and the stability of one model's costs, as text and as JSON."""

from costhull.report._comparison_json import comparison_dict, stability_dict
from costhull.report._comparison_stability import stability_text
from costhull.report._comparison_text import comparison_text

__all__ = ["comparison_dict", "comparison_text", "stability_dict", "stability_text"]
