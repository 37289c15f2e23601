"""Turning a column of text into numbers, dates, booleans or categories."""

from costhull.data.typing._column import Habits, TextColumn, blank_out
from costhull.data.typing._dates import Moments
from costhull.data.typing._java_dates import DatePattern, date_pattern, java_moments
from costhull.data.typing._marks import Marks, marks_of
from costhull.data.typing._numbers import (
    MISSING_MARKS,
    NO_VALUE,
    Amounts,
    decimal_mark,
    is_missing_mark,
    stray,
)
from costhull.data.typing._plain import as_integers, plain_columns
from costhull.data.typing._typing import FALSE, TRUE, Kind, Typist, from_text
from costhull.data.typing._units import same_unit

__all__ = [
    "FALSE",
    "MISSING_MARKS",
    "NO_VALUE",
    "TRUE",
    "Amounts",
    "DatePattern",
    "Habits",
    "Kind",
    "Marks",
    "Moments",
    "TextColumn",
    "Typist",
    "as_integers",
    "blank_out",
    "date_pattern",
    "decimal_mark",
    "from_text",
    "is_missing_mark",
    "java_moments",
    "marks_of",
    "plain_columns",
    "same_unit",
    "stray",
]
