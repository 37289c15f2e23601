"""Reading tables, in every format."""

from costhull.data.formats._c50 import read_names, sibling
from costhull.data.formats._c50_names import entries
from costhull.data.formats._confusions import confusion_columns, confusion_types, read_confusions
from costhull.data.formats._delimited import choose_delimiter
from costhull.data.formats._excel import read_sheet
from costhull.data.formats._formats import find_format, is_workbook
from costhull.data.formats._json import parse_json
from costhull.data.formats._pairing import check_pairing
from costhull.data.formats._predictions import read_predictions
from costhull.data.formats._read import read_batches, read_table
from costhull.data.formats._records import Record, split_records
from costhull.data.formats._slices import Slice, check_same_types, list_slices
from costhull.data.formats._table import Table, note_unlabelled

__all__ = [
    "Record",
    "Slice",
    "Table",
    "check_pairing",
    "check_same_types",
    "choose_delimiter",
    "confusion_columns",
    "confusion_types",
    "entries",
    "find_format",
    "is_workbook",
    "list_slices",
    "note_unlabelled",
    "parse_json",
    "read_batches",
    "read_confusions",
    "read_names",
    "read_predictions",
    "read_sheet",
    "read_table",
    "sibling",
    "split_records",
]
