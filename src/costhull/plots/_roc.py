"""The figure of a two-class ROC hull."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from costhull._errors import InputError, quote
from costhull._types import CostsLike, Floats, Label
from costhull.costs import wording_of
from costhull.plots._hull import HullDisplay
from costhull.plots._style import FAINT, GREY, INK, Axes, frame, legend, series, short
from costhull.roc import ROCHull


class ROCHullDisplay(HullDisplay):
    """Two classes: each classifier's curve or point, their hull, and the line of equal cost.

    Parameters
    ----------
    hull : a `ROCHull` of two classes.
    space : "classic" plots the positives caught, and "inverse" those missed.
    costs, priors : they give the iso-performance line, which touches the cheapest point.
    marks : `{name: (false positive rate, true positive rate)}`, further points to show.

    Attributes
    ----------
    curve, iso_line : the hull's vertices, and the line or None.
    """

    def __init__(
        self,
        hull: ROCHull,
        *,
        space: Literal["classic", "inverse"] = "classic",
        costs: CostsLike = None,
        priors: Any = None,
        marks: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        super().__init__(hull)
        if space not in ("classic", "inverse"):
            raise InputError(f"space is {quote(space)}. Use 'classic' or 'inverse'.")
        self.space, self.marks, self.curve = space, dict(marks or {}), hull.curve()
        self.iso_line = None if costs is None and priors is None else hull.iso_line(costs, priors)
        self.size, self._say = (5.2, 5.0), wording_of(costs)

    def _height(self, tpr: Any) -> Floats:
        return np.asarray(tpr) if self.space == "classic" else 1 - np.asarray(tpr)

    def _label(self, name: Label) -> str:
        return short(name, 24) + " (off the hull)" * (name in self.hull.discarded)

    def _classifier(self, ax: Axes, name: Label, own: list[int], style: dict[str, Any]) -> Any:
        if self.hull.points[own[0]].threshold is not None:
            curve, style = self.hull.curve(name), style | {"marker": ""}
            return ax.plot(curve.fpr, self._height(curve.tpr), **style)[0]
        fpr, fnr = self.hull.coordinates[own].T
        hollow = {} if name in self.hull.kept else {"markerfacecolor": "white"}
        style = style | hollow | {"linestyle": "", "clip_on": False, "zorder": 4}
        return ax.plot(fpr, self._height(1 - fnr), **style)[0]

    def _draw(self, ax: Axes) -> None:
        ax.plot([0, 1], self._height([0, 1]), color=GREY, linewidth=0.7, linestyle=":")
        (edge,) = ax.plot(self.curve.fpr, self._height(self.curve.tpr), color=FAINT, linewidth=5)
        entries = self._classifiers(ax, {}, marker="o", markersize=3, linewidth=0.6)
        entries.append((edge, f"Hull, area {self.curve.auc:.3f}"))
        if (line := self.iso_line) is not None:
            # A direction of bounded length serves a vertical line too.
            run, rise = (0, 1) if np.isinf(line.slope) else np.array([1, line.slope])
            reach = np.array([-2, 2]) / np.hypot(run, rise)
            heights = self._height(line.tpr + reach * rise)
            (drawn,) = ax.plot(line.fpr + reach * run, heights, "--", color=INK, linewidth=1)
            (best,) = ax.plot(line.fpr, self._height(line.tpr), "o", color=INK, markersize=11)
            best.set(markerfacecolor="none", clip_on=False, zorder=5)
            entries.append((drawn, f"Equal {self._say.noun}"))
            entries.append((best, f"{self._say.best.capitalize()} on these rows"))
        for at, (text, (fpr, tpr)) in enumerate(self.marks.items(), len(self._named)):
            style: dict[str, Any] = series(at) | {"linestyle": "", "clip_on": False, "zorder": 6}
            entries.append((ax.plot(fpr, self._height(tpr), **style)[0], short(text, 44)))
        negative, positive = (short(label, 22) for label in self.hull.classes)
        outcome = "caught" if self.space == "classic" else "missed"
        xlabel = f"False alarms: share of “{negative}” flagged"
        frame(ax, xlabel, f"Share of “{positive}” {outcome}", "xy")
        ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect="equal")
        legend(ax, entries, loc="lower right" if self.space == "classic" else "upper right")
