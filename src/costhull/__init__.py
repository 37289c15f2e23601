"""The cheapest decisions from a table and a cost matrix.

Only the names in `__all__` are public. They load on first use, so that importing
costhull does not import NumPy, scikit-learn or polars.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from costhull._errors import CostHullWarning, InputError

if TYPE_CHECKING:
    from costhull.costs import CostMatrix, RowCosts
    from costhull.decisions import (
        Constraint,
        cheapest_decisions,
        elkan_threshold,
        elkan_weight,
        estimate_priors,
    )
    from costhull.estimators._best_of import BestOfClassifier
    from costhull.estimators._cover import CoverClassifier
    from costhull.estimators._forest import CostForestClassifier
    from costhull.estimators._minimum_cost import MinimumCostClassifier
    from costhull.estimators._time_folds import TimeFolds
    from costhull.estimators._training_costs import TrainingCostSearchCV
    from costhull.estimators._tree import CostTreeClassifier
    from costhull.evaluation import evaluate
    from costhull.evaluation.comparison import compare, cost_stability
    from costhull.files import read_costs, read_table, write_costs
    from costhull.files.exports import export
    from costhull.files.models import load, save
    from costhull.metrics import Confusion, cost_scorer, hand_till, mean_cost, savings, total_cost
    from costhull.plots import (
        CobwebDisplay,
        CostCurveDisplay,
        DecisionRegionDisplay,
        LatticeDisplay,
        MatrixDisplay,
        ROCHullDisplay,
        TreeDisplay,
    )
    from costhull.plots._training_costs import ECRCurveDisplay, TrainingCostTableDisplay
    from costhull.report._html import write_report
    from costhull.roc import ROCHull, TreeHull

__version__ = "0.1.0"

__all__ = [
    "BestOfClassifier",
    "CobwebDisplay",
    "Confusion",
    "Constraint",
    "CostCurveDisplay",
    "CostForestClassifier",
    "CostHullWarning",
    "CostMatrix",
    "CostTreeClassifier",
    "CoverClassifier",
    "DecisionRegionDisplay",
    "ECRCurveDisplay",
    "InputError",
    "LatticeDisplay",
    "MatrixDisplay",
    "MinimumCostClassifier",
    "ROCHull",
    "ROCHullDisplay",
    "RowCosts",
    "TimeFolds",
    "TrainingCostSearchCV",
    "TrainingCostTableDisplay",
    "TreeDisplay",
    "TreeHull",
    "cheapest_decisions",
    "compare",
    "cost_scorer",
    "cost_stability",
    "elkan_threshold",
    "elkan_weight",
    "estimate_priors",
    "evaluate",
    "export",
    "hand_till",
    "load",
    "mean_cost",
    "read_costs",
    "read_table",
    "save",
    "savings",
    "total_cost",
    "write_costs",
    "write_report",
]

_PACKAGE_OF = {
    "CostMatrix": "costs",
    "RowCosts": "costs",
    "Constraint": "decisions",
    "cheapest_decisions": "decisions",
    "elkan_threshold": "decisions",
    "elkan_weight": "decisions",
    "estimate_priors": "decisions",
    "Confusion": "metrics",
    "cost_scorer": "metrics",
    "hand_till": "metrics",
    "mean_cost": "metrics",
    "savings": "metrics",
    "total_cost": "metrics",
    "ROCHull": "roc",
    "TreeHull": "roc",
    "CostTreeClassifier": "estimators._tree",
    "CostForestClassifier": "estimators._forest",
    "TimeFolds": "estimators._time_folds",
    "MinimumCostClassifier": "estimators._minimum_cost",
    "TrainingCostSearchCV": "estimators._training_costs",
    "BestOfClassifier": "estimators._best_of",
    "CoverClassifier": "estimators._cover",
    "evaluate": "evaluation",
    "compare": "evaluation.comparison",
    "cost_stability": "evaluation.comparison",
    "read_costs": "files",
    "read_table": "files",
    "write_costs": "files",
    "load": "files.models",
    "save": "files.models",
    "export": "files.exports",
    "CobwebDisplay": "plots",
    "CostCurveDisplay": "plots",
    "DecisionRegionDisplay": "plots",
    "LatticeDisplay": "plots",
    "MatrixDisplay": "plots",
    "ROCHullDisplay": "plots",
    "TreeDisplay": "plots",
    "ECRCurveDisplay": "plots._training_costs",
    "TrainingCostTableDisplay": "plots._training_costs",
    "write_report": "report._html",
}


def __getattr__(name: str) -> object:
    if name not in _PACKAGE_OF:
        raise AttributeError(f"module 'costhull' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"costhull.{_PACKAGE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
