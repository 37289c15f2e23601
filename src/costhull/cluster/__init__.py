"""Tables larger than memory, on Dask. It is an extra, so reach it through `estimators._lazy`."""

from costhull.cluster._connect import connected, local_cluster
from costhull.cluster._evaluate import evaluate_parts
from costhull.cluster._fit import fit_tree
from costhull.cluster._parts import Part, Parts, as_parts
from costhull.cluster._predict import predict_lazily, predict_proba_lazily
from costhull.cluster._tasks import count_slots, fetch, shared

__all__ = [
    "Part",
    "Parts",
    "as_parts",
    "connected",
    "count_slots",
    "evaluate_parts",
    "fetch",
    "fit_tree",
    "local_cluster",
    "predict_lazily",
    "predict_proba_lazily",
    "shared",
]
