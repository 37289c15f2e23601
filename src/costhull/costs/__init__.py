"""Cost matrices. Everywhere in costhull, rows are actual classes and columns are decisions."""

from costhull.costs._irregularity import Irregularity
from costhull.costs._labels import loose_form, match_labels, spelling
from costhull.costs._matrix import CostMatrix, as_costs
from costhull.costs._words import format_grid, format_number

__all__ = [
    "CostMatrix",
    "Irregularity",
    "as_costs",
    "format_grid",
    "format_number",
    "loose_form",
    "match_labels",
    "spelling",
]
