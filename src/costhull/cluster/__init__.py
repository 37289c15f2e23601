"""Tables larger than memory, on Dask. It is an extra, so import this only when it is needed."""

from costhull.cluster._census import Census, Place, take_census
from costhull.cluster._connect import connected, local_cluster
from costhull.cluster._fit import SpreadTable
from costhull.cluster._folds import Folds, check_cv, usable
from costhull.cluster._parts import Part, Parts, as_parts
from costhull.cluster._predict import (
    decide_lazily,
    explain_lazily,
    predict_lazily,
    predict_proba_lazily,
)
from costhull.cluster._sample import gather_sample, learn_on_sample
from costhull.cluster._tasks import combine, fetch, shared

__all__ = [
    "Census",
    "Folds",
    "Part",
    "Parts",
    "Place",
    "SpreadTable",
    "as_parts",
    "check_cv",
    "combine",
    "connected",
    "decide_lazily",
    "explain_lazily",
    "fetch",
    "gather_sample",
    "learn_on_sample",
    "local_cluster",
    "predict_lazily",
    "predict_proba_lazily",
    "shared",
    "take_census",
    "usable",
]
