"""One Display per figure. Matplotlib is imported only when one is drawn."""

from costhull.plots._branches import Branch, branch_conditions, outline
from costhull.plots._cobweb import CobwebDisplay
from costhull.plots._cost_curve import CostCurveDisplay
from costhull.plots._diagnostics import ReliabilityDisplay, SizeCurveDisplay
from costhull.plots._display import Display
from costhull.plots._lattice import LatticeDisplay
from costhull.plots._matrix import MatrixDisplay
from costhull.plots._regions import DecisionRegionDisplay
from costhull.plots._roc import ROCHullDisplay
from costhull.plots._style import colours
from costhull.plots._tree import TreeDisplay

__all__ = [
    "Branch",
    "CobwebDisplay",
    "CostCurveDisplay",
    "DecisionRegionDisplay",
    "Display",
    "LatticeDisplay",
    "MatrixDisplay",
    "ROCHullDisplay",
    "ReliabilityDisplay",
    "SizeCurveDisplay",
    "TreeDisplay",
    "branch_conditions",
    "colours",
    "outline",
]
