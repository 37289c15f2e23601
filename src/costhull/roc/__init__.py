"""ROC analysis for any number of classes: hulls, their volume, and a tree's labellings."""

from costhull.roc._gather import HULL_CLASSES, gather_scores
from costhull.roc._hull import ROCHull
from costhull.roc._points import Certificate, OperatingPoint
from costhull.roc._reading import (
    Truth,
    align,
    by_name,
    dear_class,
    positive_last,
    read_confusion,
    read_scores,
    read_truth,
    scored_class,
)
from costhull.roc._space import Space, check_count, make_rng, tally
from costhull.roc._targets import longest_edges, regret_bounds, sweep
from costhull.roc._tree_hull import TreeHull

__all__ = [
    "HULL_CLASSES",
    "Certificate",
    "OperatingPoint",
    "ROCHull",
    "Space",
    "TreeHull",
    "Truth",
    "align",
    "by_name",
    "check_count",
    "dear_class",
    "gather_scores",
    "longest_edges",
    "make_rng",
    "positive_last",
    "read_confusion",
    "read_scores",
    "read_truth",
    "regret_bounds",
    "scored_class",
    "sweep",
    "tally",
]
