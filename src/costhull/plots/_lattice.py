"""The lattice figure (Ferri, Flach and Hernández-Orallo 2002)."""

import numpy as np

from costhull._types import Floats
from costhull.plots._hull import HullDisplay
from costhull.plots._style import GREY, INK, PALE, Axes, colours, legend, literal, short
from costhull.roc import ROCHull

# A level with more nodes than the first is drawn as a column; past the second it is unlabelled.
_MOST_ABREAST, _MOST_LABELLED = 4, 60


class LatticeDisplay(HullDisplay):
    """Which classifiers dominate which. A line leads from a better one to a worse one.

    Parameters
    ----------
    hull : a `ROCHull` of any number of classes.

    Attributes
    ----------
    lattice : the nodes, their levels and the edges.
    """

    _scores = False

    def __init__(self, hull: ROCHull) -> None:
        super().__init__(hull)
        self.lattice = hull.lattice()
        self._widths = np.bincount(self.lattice.levels)
        self._labels = texts = [
            short(node[0], 26) + f" and {len(node) - 1} more" * (len(node) > 1) if node else ""
            for node in self.lattice.nodes
        ]
        texts[0], texts[-1] = texts[0] or "no mistakes", texts[-1] or "every mistake"
        widest, n_levels = int(self._widths.max()), len(self._widths)
        label = 0.075 * max(map(len, texts)) + 0.4
        if widest <= _MOST_ABREAST:
            self.size = max(4.5, widest * label), min(0.65 * n_levels + 0.6, 30)
        else:
            self.size = min(n_levels * label, 30), 0.24 * min(widest, _MOST_LABELLED) + 1

    def _across(self) -> Floats:
        """Spread each level from 0 to 1, with every node near the better ones that it joins."""
        levels, edges = self.lattice.levels, np.array(self.lattice.edges)
        across = np.full(len(levels), 0.5)
        for level in range(1, len(self._widths)):
            nodes = np.flatnonzero(levels == level)
            pull = [across[edges[edges[:, 1] == node, 0]].mean() for node in nodes]
            ranked = nodes[np.argsort(pull, kind="stable")]
            across[ranked] = (np.arange(len(nodes)) + 0.5) / len(nodes)
        return across

    def _draw(self, ax: Axes) -> None:
        from matplotlib.collections import LineCollection

        lattice, upright = self.lattice, self._widths.max() <= _MOST_ABREAST
        places = np.column_stack([self._across(), lattice.levels])[:, :: 1 if upright else -1]
        width = 0.8 if len(lattice.edges) < 100 else 0.3
        lines = list(places[np.array(lattice.edges)])
        ax.add_collection(LineCollection(lines, colors=PALE, linewidths=width, zorder=1))
        beaten = {id(point) for point in lattice.discarded}
        given = np.array([bool(node) for node in lattice.nodes])
        kept = np.array([bool(node) and id(node[0]) not in beaten for node in lattice.nodes])
        ax.plot(*places[~given].T, ".", color=GREY)
        (best,) = ax.plot(*places[kept].T, "o", color=colours(1)[0])
        (rest,) = ax.plot(*places[given & ~kept].T, "o", color=GREY, markerfacecolor="white")
        for place, level, text, strong in zip(
            places, lattice.levels, self._labels, kept, strict=True
        ):
            if self._widths[level] <= _MOST_LABELLED:
                ax.annotate(
                    literal(text),
                    tuple(place),
                    xytext=(7, 0),
                    textcoords="offset points",
                    va="center",
                    fontsize=9,
                    color=INK if strong else GREY,
                    bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1},
                )
        top = len(self._widths) - 1
        if upright:
            ax.set(xlim=(0.05, 1.15), ylim=(-0.3, top + 0.3))
        else:
            ax.set(xlim=(-0.1, top + 0.8), ylim=(1, 0))
        ax.set_axis_off()
        entries = [(best, "Not dominated"), (rest, "Dominated")]
        legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
