"""Reading and writing cost matrices."""

from costhull.data.cost_files._read import inline_costs, read_cost_file, read_costs
from costhull.data.cost_files._write import format_costs, write_costs

__all__ = ["format_costs", "inline_costs", "read_cost_file", "read_costs", "write_costs"]
