"""Reading and writing cost matrices."""

from costhull.data.cost_files._ranges import as_column, read_cost_ranges
from costhull.data.cost_files._read import inline_costs, read_costs
from costhull.data.cost_files._write import format_costs, write_costs

__all__ = [
    "as_column",
    "format_costs",
    "inline_costs",
    "read_cost_ranges",
    "read_costs",
    "write_costs",
]
