"""The cobweb figure (Ferri, Flach and Hernández-Orallo 2002)."""

from typing import Any

import numpy as np

from costhull._types import Label
from costhull.plots._hull import HullDisplay
from costhull.plots._style import FAINT, GREY, INK, Axes, legend, literal, short
from costhull.roc import ROCHull, check_count

_RIMS = (0.02, 0.04, 0.06, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)
# Past this many axes, the labels run along their spokes so as not to meet.
_MOST_LEVEL = 12


class CobwebDisplay(HullDisplay):
    """A spoke for each kind of mistake, and a polygon for each classifier. Smaller is better.

    Parameters
    ----------
    hull : a `ROCHull` of any number of classes.
    max_axes : past this many kinds of mistake, only the most frequent are drawn.

    Attributes
    ----------
    axes, radii : the drawn (actual, decision) pairs, and each point's rates on them.
    """

    _scores = False

    def __init__(self, hull: ROCHull, *, max_axes: int = 24) -> None:
        super().__init__(hull)
        web, most = hull.cobweb(), check_count(max_axes, "max_axes", 2, 200)
        shown = np.sort(np.argsort(-web.radii.mean(axis=0), kind="stable")[:most])
        self.axes, self.radii = [web.axes[at] for at in shown], web.radii[:, shown]
        # Two spokes at right angles still enclose an area.
        angles = np.linspace(0, np.pi if len(shown) == 2 else 2 * np.pi, len(shown), False)
        self._spokes = np.column_stack([np.sin(angles), np.cos(angles)])
        self._rim = next(x for x in _RIMS if x >= self.radii.max() - 1e-9)
        level = len(shown) <= _MOST_LEVEL
        joint, limit = ("\n→ ", 20) if level else (" → ", 14)
        self._labels = [joint.join(short(label, limit) for label in axis) for axis in self.axes]
        # The inches that the labels need beside the web, and above it.
        across = 0.2 + 0.07 * max(len(line) for text in self._labels for line in text.split("\n"))
        self._margins = across, above = across, 0.45 if level else across
        self.size = max(3.6 + 2 * across, 5.2), 4.3 + 2 * above + 0.2 * (len(self._named) // 2)

    def _classifier(self, ax: Axes, name: Label, own: list[int], style: dict[str, Any]) -> Any:
        if len(own) > 1:
            style = style | {"marker": "", "linewidth": 0.6, "alpha": 0.4}
        closed = [*range(len(self.axes)), 0]
        corners = self.radii[own].T[closed, :, None] * (self._spokes / self._rim)[closed, None]
        return ax.plot(corners[..., 0], corners[..., 1], **style)[0]

    def _draw(self, ax: Axes) -> None:
        circle, between = np.linspace(0, 2 * np.pi, 120), -np.pi / max(len(self.axes), 4)
        for ring in (0.25, 0.5, 0.75, 1):
            ax.plot(ring * np.sin(circle), ring * np.cos(circle), color=FAINT, linewidth=0.7)
        for ring in (0.5, 1):
            x, y = ring * np.sin(between), ring * np.cos(between)
            ax.text(x, y, f"{ring * self._rim:.0%}", color=GREY, size=8, ha="center", va="top")
        for (x, y), text in zip(self._spokes, self._labels, strict=True):
            ax.plot([0, x], [0, y], color=FAINT, linewidth=0.7)
            place: dict[str, Any] = {"ha": "left" if x > -1e-9 else "right", "va": "center"}
            if len(self.axes) > _MOST_LEVEL:
                turn = np.degrees(np.arctan2(y, x)) + 180 * (place["ha"] == "right")
                place |= {"rotation": turn, "rotation_mode": "anchor"}
            elif abs(x) < 0.1:
                place = {"ha": "center", "va": "bottom" if y > 0 else "top"}
            reach = 1.05 + 0.07 * abs(y) * ("rotation" not in place) * (abs(x) >= 0.1)
            ax.text(reach * x, reach * y, literal(text), color=INK, fontsize=8.5, **place)

        entries = self._classifiers(ax, {"markersize": 4})
        title = "Actual → decided, as a share of the class"
        if len(self.axes) < len(self.hull.axes):
            title += f"\nThe {len(self.axes)} most frequent of {len(self.hull.axes):,} mistakes"
        ax.set_title(title, fontsize=10, color=INK)
        across, above = (1 + margin / 1.7 for margin in self._margins)
        ax.set(xlim=(-across, across), ylim=(-above, above), aspect="equal")
        ax.set_axis_off()
        legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
