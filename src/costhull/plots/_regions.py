"""The figure of three classes' decision regions."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from costhull._errors import InputError, listing
from costhull._inputs import check_weights
from costhull._types import ColumnLike, CostsLike, Floats, Label, TableLike
from costhull.costs import CostMatrix, fixed_values
from costhull.model import Classifier, find_fitted
from costhull.plots._display import Display
from costhull.plots._style import INK, Axes, colours, legend, literal, name, short

_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
# Rows are pooled on a grid of this many steps, so a dot is a count and never a row.
_STEPS = 40


class DecisionRegionDisplay(Display):
    """The triangle of three classes' probabilities, divided among the cheapest decisions.

    Parameters
    ----------
    costs : a matrix of three classes, and any number of decisions.
    proba, sample_weight : rows (rows, 3), in the order of the costs' classes, to show as dots.

    Attributes
    ----------
    regions : `{decision: corners (corners, 3)}`, without those that are never the cheapest.
    points, weights : the dots' probabilities, and their rows.
    """

    def __init__(
        self,
        costs: CostsLike,
        proba: ArrayLike | None = None,
        *,
        sample_weight: ColumnLike | None = None,
    ) -> None:
        self.costs = CostMatrix(costs)
        if len(self.costs.classes) != 3:
            raise InputError(
                f"Decision regions need three classes, but there are {len(self.costs.classes)}: "
                f"{listing(self.costs.classes)}. Use ROCHullDisplay for two, or CobwebDisplay."
            )
        self.regions = _regions(self.costs)
        self.size = 5.4, 5.2 + 0.2 * (len(self.regions) // 2)
        rows = np.empty((0, 3)) if proba is None else np.asarray(proba, dtype=np.float64)
        if rows.shape[1:] != (3,) or not (
            (rows >= 0).all() and np.allclose(rows.sum(1), 1, 0, 1e-3)
        ):
            raise InputError("proba must have three probabilities in each row, which sum to 1.")
        weights = check_weights(sample_weight, len(rows))
        rows, weights = rows[weights > 0], weights[weights > 0]
        steps = np.rint(rows[:, :2] * _STEPS) @ [_STEPS + 1, 1]
        cell = np.unique(steps, return_inverse=True)[1]
        self.weights = np.bincount(cell, weights)
        sums = np.column_stack([np.bincount(cell, weights * column) for column in rows.T])
        self.points = sums / self.weights[:, None]

    @classmethod
    def from_costs(cls, costs: CostsLike, *, ax: Axes | None = None) -> Self:
        """Draw the regions of a cost matrix."""
        return cls(costs).plot(ax)

    @classmethod
    def from_estimator(
        cls,
        model: Classifier,
        X: TableLike = None,
        *,
        sample_weight: ColumnLike | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the regions by which a fitted costhull model decides, and where X's rows fall."""
        if (fitted := find_fitted(model)) is None:
            raise InputError(
                f"A {type(model).__name__} has no costs, or is not fitted. Use "
                "DecisionRegionDisplay(costs, model.predict_proba(X)).plot()."
            )
        proba = None if X is None else fitted.deciding_proba(X)
        return cls(fitted.policy.deciding_costs, proba, sample_weight=sample_weight).plot(ax)

    def _draw(self, ax: Axes) -> None:
        decisions = self.costs.decisions
        colour_of = dict(zip(decisions, colours(len(decisions)), strict=True))
        entries: list[tuple[Any, str]] = []
        for decision, corners in self.regions.items():
            outline = corners @ _CORNERS
            shade = (colour_of[decision], 0.3)
            (patch,) = ax.fill(*outline.T, facecolor=shade, edgecolor="white", linewidth=1.5)
            entries.append((patch, f"Decide {short(decision, 22)}"))
            badge = {"boxstyle": "round", "facecolor": ("white", 0.8), "edgecolor": "none"}
            x, y = outline.mean(axis=0)
            text = name(decision, 14)
            ax.text(x, y, text, ha="center", va="center", color=INK, bbox=badge, fontsize=9)
        if len(self.points):
            areas = 4 + 260 * self.weights / self.weights.max()
            x, y = (self.points @ _CORNERS).T
            ax.scatter(x, y, areas, INK, alpha=0.45, linewidths=0, clip_on=False)
            key = ax.plot([], [], "o", color=INK, alpha=0.45, markeredgewidth=0)[0]
            entries.append((key, "Rows; a larger dot is more"))
        sides = (("left", "top", -0.04), ("right", "top", -0.04), ("center", "bottom", 0.04))
        for label, (x, y), (ha, va, gap) in zip(self.costs.classes, _CORNERS, sides, strict=True):
            text = literal(f"Surely {short(label, 22)}")
            ax.text(x, y + gap, text, ha=ha, va=va, color=INK, fontsize=10)
        ax.set(xlim=(-0.04, 1.04), ylim=(-0.1, 0.96), aspect="equal")
        ax.set_axis_off()
        legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)


def _regions(costs: CostMatrix) -> dict[Label, Floats]:
    cells, regions = fixed_values(costs, "Drawing decision regions"), {}
    for at, decision in enumerate(costs.decisions):
        if (cells[:, :at] == cells[:, at, None]).all(axis=0).any():
            continue
        corners = np.eye(3)
        for rival in cells.T:
            corners = _clip(corners, corners @ (cells[:, at] - rival))
        x, y = (corners @ _CORNERS).T
        if abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) > 1e-15:
            regions[decision] = corners
    return regions


def _clip(corners: Floats, excess: Floats) -> Floats:
    """Keep the part of a convex polygon in which a linear function is at most 0."""
    kept = []
    for at in range(len(corners)):
        before, here = excess[at - 1], excess[at]
        if before * here < 0:
            kept.append((corners[at] * before - corners[at - 1] * here) / (before - here))
        if here <= 0:
            kept.append(corners[at])
    return np.array(kept).reshape(-1, 3)
