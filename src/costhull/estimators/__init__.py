"""The scikit-learn estimators."""

from costhull.estimators._base import CostClassifier, Estimator, fold_copy, restored
from costhull.estimators._blend import CostBlendClassifier
from costhull.estimators._forest import CostForestClassifier
from costhull.estimators._grown import GrownClassifier
from costhull.estimators._minimum_cost import MinimumCostClassifier, rebalanced
from costhull.estimators._table import TableClassifier
from costhull.estimators._tree import CostTreeClassifier
from costhull.estimators._wrapped import declares_counts, fit_classifier, fit_keyword, with_counts

__all__ = [
    "CostBlendClassifier",
    "CostClassifier",
    "CostForestClassifier",
    "CostTreeClassifier",
    "Estimator",
    "GrownClassifier",
    "MinimumCostClassifier",
    "TableClassifier",
    "declares_counts",
    "fit_classifier",
    "fit_keyword",
    "fold_copy",
    "rebalanced",
    "restored",
    "with_counts",
]
