"""The scikit-learn estimators."""

from costhull.estimators._base import (
    CostClassifier,
    Estimator,
    fold_copy,
    relabel,
    relabel_like,
    restored,
    with_rivals,
)
from costhull.estimators._blend import CostBlendClassifier
from costhull.estimators._booster import FrozenBooster, is_frozen
from costhull.estimators._forest import CostForestClassifier
from costhull.estimators._grown import GrownClassifier
from costhull.estimators._minimum_cost import MinimumCostClassifier, around, rebalanced
from costhull.estimators._table import TableClassifier
from costhull.estimators._tree import CostTreeClassifier
from costhull.estimators._wrapped import declares_counts, fit_classifier, fit_keyword, with_counts

__all__ = [
    "CostBlendClassifier",
    "CostClassifier",
    "CostForestClassifier",
    "CostTreeClassifier",
    "Estimator",
    "FrozenBooster",
    "GrownClassifier",
    "MinimumCostClassifier",
    "TableClassifier",
    "around",
    "declares_counts",
    "fit_classifier",
    "fit_keyword",
    "fold_copy",
    "is_frozen",
    "rebalanced",
    "relabel",
    "relabel_like",
    "restored",
    "with_counts",
    "with_rivals",
]
