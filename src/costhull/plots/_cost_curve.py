"""The figure of two-class cost curves (Drummond and Holte 2006)."""

from typing import Any

import numpy as np

from costhull._errors import InputError
from costhull._types import CostsLike, Label
from costhull.costs import wording_of
from costhull.plots._hull import HullDisplay
from costhull.plots._style import FAINT, GREY, INK, Axes, frame, legend, short
from costhull.roc import ROCHull


class CostCurveDisplay(HullDisplay):
    """Two classes: what each classifier costs in every condition, and the least of them all.

    Parameters
    ----------
    hull : a `ROCHull` of two classes.
    costs, priors : they mark today's condition.

    Attributes
    ----------
    curve : the hull's `CostCurve`.
    today : the probability cost of `costs` and `priors`, or None.
    """

    def __init__(self, hull: ROCHull, *, costs: CostsLike = None, priors: Any = None) -> None:
        super().__init__(hull)
        self.curve, self.today, self._say = hull.cost_curve(), None, wording_of(costs)
        if costs is not None or priors is not None:
            slope = hull.iso_line(costs, priors).slope
            if slope < 0:
                raise InputError("Cost curves need costs in which no mistake beats being right.")
            self.today = 1 / (1 + slope)
        self.size = 5.6, 4.4 + 0.2 * ((len(self._named) + 5) // 2)

    def _classifier(self, ax: Axes, name: Label, own: list[int], style: dict[str, Any]) -> Any:
        if self.hull.points[own[0]].threshold is None:
            return ax.plot([0, 1], self.hull.coordinates[own[0]], **style)[0]
        curve = self.hull.cost_curve(name)
        return ax.plot(curve.probability_cost, curve.cost, **style)[0]

    def _draw(self, ax: Axes) -> None:
        (single,) = ax.plot([0, 0.5, 1], [0, 0.5, 0], color=GREY, linewidth=0.7, linestyle=":")
        (least,) = ax.plot(self.curve.probability_cost, self.curve.cost, color=FAINT, linewidth=5)
        entries = self._classifiers(ax, {"marker": ""})
        lost, today = self._say("cost", "lost profit"), f"These {self._say.cells}"
        entries += [(least, f"Least {lost}"), (single, "Best single decision")]
        if self.today is not None:
            entries.append((ax.axvline(self.today, color=INK, linewidth=1), today))
        highest = max(self.hull.cost_curve(name).cost.max() for name in self._named)
        positive = short(self.hull.classes[1], 22)
        xlabel = f"Share of what is at stake that lies in missing “{positive}”"
        frame(ax, xlabel, f"{lost.capitalize()}, as a share of always being wrong", "xy")
        ax.set(xlim=(0, 1), ylim=(0, float(np.clip(1.5 * highest, 0.02, 0.52))))
        legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)
