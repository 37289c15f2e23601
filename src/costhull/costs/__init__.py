"""Cost matrices. Everywhere in costhull, rows are actual classes and columns are decisions."""

from costhull.costs._amounts import (
    costs_at,
    costs_for_rows,
    options_of,
    read_amounts,
    regrets_of,
    typical_costs,
)
from costhull.costs._forms import from_triples
from costhull.costs._header_only import header_classes, is_heading
from costhull.costs._labels import check_sorted, loose_form, match_labels, positive_of, spelling
from costhull.costs._matrix import CostMatrix, as_costs, fixed_values, square_values, wording_of
from costhull.costs._ranges import read_range
from costhull.costs._row_costs import RowCosts, RowCostsLike, check_form
from costhull.costs._wording import Wording
from costhull.costs._words import format_matrix, format_number

__all__ = [
    "CostMatrix",
    "RowCosts",
    "RowCostsLike",
    "Wording",
    "as_costs",
    "check_form",
    "check_sorted",
    "costs_at",
    "costs_for_rows",
    "fixed_values",
    "format_matrix",
    "format_number",
    "from_triples",
    "header_classes",
    "is_heading",
    "loose_form",
    "match_labels",
    "options_of",
    "positive_of",
    "read_amounts",
    "read_range",
    "regrets_of",
    "spelling",
    "square_values",
    "typical_costs",
    "wording_of",
]
