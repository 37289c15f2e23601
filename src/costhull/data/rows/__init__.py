"""Labelled rows: their classes, weights, copies and folds."""

from costhull.data.rows._batch import Batch
from costhull.data.rows._copies import Hashes, Keys, are_copies
from costhull.data.rows._folds import Fold, hold_out, make_folds
from costhull.data.rows._lazy import differing_columns, is_lazy, refuse_lazy
from costhull.data.rows._target import (
    MAX_CLASSES,
    NOT_COUNTS,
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
    "NOT_COUNTS",
    "Batch",
    "Fold",
    "Hashes",
    "Keys",
    "Target",
    "TimeFolds",
    "Units",
    "are_copies",
    "check_counts",
    "differing_columns",
    "hold_out",
    "is_lazy",
    "make_folds",
    "read_examples",
    "read_target",
    "refuse_lazy",
    "scale_weights",
]
