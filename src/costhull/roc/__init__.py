"""ROC analysis for any number of classes: hulls, their volume, and a tree's labellings."""

from costhull.roc._curves import CostCurve, IsoLine, ROCCurve
from costhull.roc._gather import MAX_CLASSES, gather_scores
from costhull.roc._hull import ROCHull
from costhull.roc._labelling import Labelling, Reach
from costhull.roc._order import Cobweb, Lattice
from costhull.roc._points import Certificate, Choice, OperatingPoint
from costhull.roc._reading import (
    Rows,
    align,
    by_name,
    dear_class,
    positive_last,
    read_confusion,
    read_rows,
    read_scores,
    scored_class,
)
from costhull.roc._ruled import rule_probabilities
from costhull.roc._space import Space, check_count, make_rng, tally
from costhull.roc._targets import longest_edges, regret_bounds, sweep
from costhull.roc._tree_hull import TreeHull
from costhull.roc._volume import Volume

__all__ = [
    "MAX_CLASSES",
    "Certificate",
    "Choice",
    "Cobweb",
    "CostCurve",
    "IsoLine",
    "Labelling",
    "Lattice",
    "OperatingPoint",
    "ROCCurve",
    "ROCHull",
    "Reach",
    "Rows",
    "Space",
    "TreeHull",
    "Volume",
    "align",
    "by_name",
    "check_count",
    "dear_class",
    "gather_scores",
    "longest_edges",
    "make_rng",
    "positive_last",
    "read_confusion",
    "read_rows",
    "read_scores",
    "regret_bounds",
    "rule_probabilities",
    "scored_class",
    "sweep",
    "tally",
]
