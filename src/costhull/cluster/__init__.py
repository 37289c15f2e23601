"""Tables larger than memory, on Dask. It is an extra, so import this only when it is needed."""

from costhull.cluster._census import Census, Place, read_weights, take_census
from costhull.cluster._connect import connected, local_cluster
from costhull.cluster._copies import Copies
from costhull.cluster._fit import SpreadTable
from costhull.cluster._folds import Folds, check_cv, usable
from costhull.cluster._parts import Part, Parts, as_parts
from costhull.cluster._predict import predict_lazily, predict_proba_lazily
from costhull.cluster._tasks import Task, combine, count_slots, fetch, shared

__all__ = [
    "Census",
    "Copies",
    "Folds",
    "Part",
    "Parts",
    "Place",
    "SpreadTable",
    "Task",
    "as_parts",
    "check_cv",
    "combine",
    "connected",
    "count_slots",
    "fetch",
    "local_cluster",
    "predict_lazily",
    "predict_proba_lazily",
    "read_weights",
    "shared",
    "take_census",
    "usable",
]
