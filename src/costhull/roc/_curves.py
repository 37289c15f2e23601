"""Two-class curves: the ROC curve, iso-performance lines and cost curves."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression

from costhull._types import Bools, Floats, Ints
from costhull.roc._plane import lower_hull


@dataclass(frozen=True, eq=False)
class CostCurve:
    """The least cost in every condition (Drummond and Holte, 2006), as the corners of a line.

    Attributes
    ----------
    probability_cost : the positives' share × the cost of a miss, over that plus the negatives'
        share × the cost of a false alarm. It runs from 0 to 1.
    cost : the cost per row there, as a share of the cost of being wrong on every row.
    """

    probability_cost: Floats
    cost: Floats

    @property
    def area(self) -> float:
        """The mean of `cost` over all conditions: 0 is perfect, and 0.25 is a constant's."""
        return float(np.trapezoid(self.cost, self.probability_cost))


@dataclass(frozen=True)
class IsoLine:
    """The points that cost the same as (`fpr`, `tpr`). In inverse space the slope is `-slope`."""

    slope: float
    fpr: float
    tpr: float


@dataclass(frozen=True, eq=False)
class ROCCurve:
    """Points from (0, 0) to (1, 1). Classic space plots `tpr` on `fpr`, and inverse space `fnr`.

    `thresholds` holds the lowest score that each point calls positive, and NaN where a point
    has none.
    """

    fpr: Floats
    tpr: Floats
    thresholds: Floats

    @classmethod
    def from_rows(cls, scores: Floats, positive: Bools) -> Self:
        """Rank unweighted rows. Sorting values is several times faster than sorting indices."""
        ordered, hits = np.sort(scores), np.sort(scores[positive])
        first = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
        levels = ordered[first]
        true = len(hits) - np.searchsorted(hits, levels)
        return cls._from_totals(levels[::-1], (len(scores) - first - true)[::-1], true[::-1])

    @classmethod
    def from_groups(cls, scores: Floats, counts: Floats) -> Self:
        """Rank groups of rows, with the weights (groups, 2) of their negatives and positives."""
        order = np.argsort(scores)[::-1]
        ordered = scores[order]
        last = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        false, true = (np.cumsum(column[order])[last] for column in counts.T)
        return cls._from_totals(ordered[last], false, true)

    @classmethod
    def _from_totals(cls, levels: Floats, false: Floats | Ints, true: Floats | Ints) -> Self:
        return cls(
            np.append(0, false / false[-1]),
            np.append(0, true / true[-1]),
            np.append(np.inf, levels),
        )

    @property
    def fnr(self) -> Floats:
        """The false negative rates."""
        return 1 - self.tpr

    @property
    def auc(self) -> float:
        """The area under the curve in classic space; in inverse space it is 1 − auc."""
        return float(np.trapezoid(self.tpr, self.fpr))

    def hull(self) -> "ROCCurve":
        """Return the convex hull, with both end points."""
        candidates = self._corners()
        chain = lower_hull(np.column_stack([self.fpr[candidates], 1 - self.tpr[candidates]]))
        kept = candidates[chain]
        last = len(self.fpr) - 1
        if self.fpr[kept[0]] > 0 or self.tpr[kept[0]] > 0:
            kept = np.append(0, kept)
        if self.fpr[kept[-1]] < 1 or self.tpr[kept[-1]] < 1:
            kept = np.append(kept, last)
        return ROCCurve(self.fpr[kept], self.tpr[kept], self.thresholds[kept])

    def _corners(self) -> Ints:
        """Thin a long curve: its hull's edges are the blocks of an isotonic regression."""
        run, rise = np.diff(self.fpr), np.diff(self.tpr)
        if len(run) < 1000 or rise.min() < 0:
            return np.arange(len(self.fpr))
        length = run + rise
        moves = np.flatnonzero(length)
        if len(moves) < len(length):
            rise, length = rise[moves], length[moves]
        blocks = isotonic_regression(rise / length, weights=length, increasing=False).blocks
        return np.append(0, moves[blocks[1:] - 1] + 1)

    def cost_curve(self) -> CostCurve:
        """Return the least cost that any point reaches in each condition."""
        hull = self.hull()
        run, rise = np.diff(hull.fpr), np.diff(hull.tpr)
        ties = run / (run + rise)
        inner = (ties > 0) & (ties < 1)
        costs = hull.fpr[1:] * (1 - ties) + hull.fnr[1:] * ties
        return CostCurve(np.array([0, *ties[inner], 1]), np.array([0, *costs[inner], 0]))
