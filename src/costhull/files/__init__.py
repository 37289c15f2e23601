"""Tables, cost files, saved models and exports."""

from costhull.files._cells import FORMATS, KINDS, ReadOptions
from costhull.files._costs import COST_FORMATS, inline_costs, read_costs
from costhull.files._costs_out import format_costs, write_costs
from costhull.files._endings import check_ending
from costhull.files._formats import is_workbook
from costhull.files._output import atomic_write, printable, refuse_overwrite
from costhull.files._pairing import check_pairing
from costhull.files._read import read_batches, read_table
from costhull.files._table import Table
from costhull.files._units import same_unit
from costhull.files._write import keeps_types, table_ending, table_writer, write_table

__all__ = [
    "COST_FORMATS",
    "FORMATS",
    "KINDS",
    "ReadOptions",
    "Table",
    "atomic_write",
    "check_ending",
    "check_pairing",
    "format_costs",
    "inline_costs",
    "is_workbook",
    "keeps_types",
    "printable",
    "read_batches",
    "read_costs",
    "read_table",
    "refuse_overwrite",
    "same_unit",
    "table_ending",
    "table_writer",
    "write_costs",
    "write_table",
]
