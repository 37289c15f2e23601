"""One Display per figure. Matplotlib is imported only when one is drawn."""

from costhull.plots._branches import branch_conditions, outline
from costhull.plots._budget import BudgetDisplay
from costhull.plots._checkup import CheckupDisplay
from costhull.plots._cobweb import CobwebDisplay
from costhull.plots._cost_curve import CostCurveDisplay
from costhull.plots._diagnostics import ReliabilityDisplay
from costhull.plots._display import Display
from costhull.plots._lattice import LatticeDisplay
from costhull.plots._matrix import MatrixDisplay
from costhull.plots._periods import PeriodCostDisplay, PeriodSharesDisplay
from costhull.plots._regions import DecisionRegionDisplay
from costhull.plots._roc import ROCHullDisplay
from costhull.plots._style import GREY, INK, colours, frame, legend, name, series
from costhull.plots._training_costs import ECRCurveDisplay, TrainingCostTableDisplay
from costhull.plots._tree import TreeDisplay

__all__ = [
    "GREY",
    "INK",
    "BudgetDisplay",
    "CheckupDisplay",
    "CobwebDisplay",
    "CostCurveDisplay",
    "DecisionRegionDisplay",
    "Display",
    "ECRCurveDisplay",
    "LatticeDisplay",
    "MatrixDisplay",
    "PeriodCostDisplay",
    "PeriodSharesDisplay",
    "ROCHullDisplay",
    "ReliabilityDisplay",
    "TrainingCostTableDisplay",
    "TreeDisplay",
    "branch_conditions",
    "colours",
    "frame",
    "legend",
    "name",
    "outline",
    "series",
]
