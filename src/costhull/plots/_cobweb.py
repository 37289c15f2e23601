"""The cobweb figure (Ferri, Flach and Hernández-Orallo 2002)."""

from typing import TYPE_CHECKING, Any

import numpy as np

from costhull._types import Floats, Label
from costhull.plots._hull import HullDisplay
from costhull.plots._style import FAINT, GREY, INK, legend, literal, series, short
from costhull.roc import ROCHull, check_count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
        self._names = [point.name for point in web.points]

    def _labels(self) -> list[str]:
        joint = "\n→ " if len(self.axes) <= _MOST_LEVEL else " → "
        limit = 20 if len(self.axes) <= _MOST_LEVEL else 14
        return [joint.join(short(label, limit) for label in axis) for axis in self.axes]

    def _margins(self) -> tuple[float, float]:
        """Return the inches that the labels need beside the web, and above it."""
        longest = max(len(line) for text in self._labels() for line in text.split("\n"))
        across = 0.2 + 0.07 * longest
        return across, 0.45 if len(self.axes) <= _MOST_LEVEL else across

    def _size(self) -> tuple[float, float]:
        across, above = self._margins()
        return max(3.6 + 2 * across, 5.2), 4.3 + 2 * above + 0.2 * (len(self._named()[0]) // 2)

    def _polygons(self, ax: "Axes", name: Label, spokes: Floats, style: dict[str, Any]) -> Any:
        own = self.radii[[other == name for other in self._names]]
        if len(own) > 1:
            style = style | {"marker": "", "linewidth": 0.6, "alpha": 0.4}
        corners = (
            np.hstack([own, own[:, :1]]).T[..., None] * np.vstack([spokes, spokes[0]])[:, None]
        )
        return ax.plot(corners[..., 0], corners[..., 1], **style)[0]

    def _draw(self, ax: "Axes") -> None:
        rim = next(x for x in _RIMS if x >= self.radii.max() - 1e-9)
        # Two spokes at right angles still enclose an area.
        angles = np.linspace(0, np.pi if len(self.axes) == 2 else 2 * np.pi, len(self.axes), False)
        spokes = np.column_stack([np.sin(angles), np.cos(angles)])
        circle, between = np.linspace(0, 2 * np.pi, 120), -np.pi / max(len(self.axes), 4)
        for ring in (0.25, 0.5, 0.75, 1):
            ax.plot(ring * np.sin(circle), ring * np.cos(circle), color=FAINT, linewidth=0.7)
        for ring in (0.5, 1):
            x, y = ring * np.sin(between), ring * np.cos(between)
            ax.text(x, y, f"{ring * rim:.0%}", color=GREY, fontsize=8, ha="center", va="top")
        for (x, y), text in zip(spokes, self._labels(), strict=True):
            ax.plot([0, x], [0, y], color=FAINT, linewidth=0.7)
            place: dict[str, Any] = {"ha": "left" if x > -1e-9 else "right", "va": "center"}
            if len(self.axes) > _MOST_LEVEL:
                turn = np.degrees(np.arctan2(y, x)) + 180 * (place["ha"] == "right")
                place |= {"rotation": turn, "rotation_mode": "anchor"}
            elif abs(x) < 0.1:
                place = {"ha": "center", "va": "bottom" if y > 0 else "top"}
            reach = 1.05 + 0.07 * abs(y) * ("rotation" not in place) * (abs(x) >= 0.1)
            ax.text(reach * x, reach * y, literal(text), color=INK, fontsize=8.5, **place)

        named, others = self._named()
        faint = {"color": "#b4bbc4", "linewidth": 0.5}
        rest = [self._polygons(ax, name, spokes / rim, faint) for name in others]
        entries = [
            (self._polygons(ax, name, spokes / rim, series(at) | {"markersize": 4}), short(name))
            for at, name in enumerate(named)
        ]
        entries += [(rest[0], f"{len(rest):,} more")] if rest else []
        title = "Actual → decided, as a share of the class"
        if len(self.axes) < len(self.hull.axes):
            title += f"\nThe {len(self.axes)} most frequent of {len(self.hull.axes):,} mistakes"
        ax.set_title(title, fontsize=10, color=INK)
        across, above = (1 + margin / 1.7 for margin in self._margins())
        ax.set(xlim=(-across, across), ylim=(-above, above), aspect="equal")
        ax.set_axis_off()
        legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
