"""Labelled rows: their sources, classes, weights, copies and folds."""

from costhull.data.rows._batch import Batch, take_costs
from costhull.data.rows._copies import repeats
from costhull.data.rows._cut import (
    UNITS,
    USUAL_PERIODS,
    Cut,
    check_period,
    number_periods,
    read_column,
)
from costhull.data.rows._excerpt import Excerpt, stacked
from costhull.data.rows._folds import Fold, hold_out, make_folds
from costhull.data.rows._lazy import differing_columns, is_lazy, refuse_capacity, refuse_lazy
from costhull.data.rows._levels import Levels
from costhull.data.rows._sampling import sampling_rates
from costhull.data.rows._scattered import Copies
from costhull.data.rows._source import InMemory, Join, RowSource, Streamed
from costhull.data.rows._target import (
    MAX_CLASSES,
    Target,
    check_counts,
    read_examples,
    read_target,
    scale_weights,
)
from costhull.data.rows._time_folds import TimeFolds
from costhull.data.rows._units import Units

__all__ = [
    "MAX_CLASSES",
    "UNITS",
    "USUAL_PERIODS",
    "Batch",
    "Copies",
    "Cut",
    "Excerpt",
    "Fold",
    "InMemory",
    "Join",
    "Levels",
    "RowSource",
    "Streamed",
    "Target",
    "TimeFolds",
    "Units",
    "check_counts",
    "check_period",
    "differing_columns",
    "hold_out",
    "is_lazy",
    "make_folds",
    "number_periods",
    "read_column",
    "read_examples",
    "read_target",
    "refuse_capacity",
    "refuse_lazy",
    "repeats",
    "sampling_rates",
    "scale_weights",
    "stacked",
    "take_costs",
]
