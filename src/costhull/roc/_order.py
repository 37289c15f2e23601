"""Plain dominance, and its two pictures (Ferri, Flach and Hernández-Orallo 2002)."""

from dataclasses import dataclass

import numpy as np

from costhull._errors import InputError
from costhull._types import Bools, Floats, Ints, Label
from costhull.roc._points import OperatingPoint
from costhull.roc._space import HULL_TOLERANCE

MAX_ORDERED = 3000


@dataclass(frozen=True, eq=False)
class Cobweb:
    """A radial axis for each kind of mistake, and a closed polygon for each operating point.

    Attributes
    ----------
    axes : each axis's (actual, decision).
    points, radii : the operating points, and their rates (points, axes).
    """

    axes: tuple[tuple[Label, Label], ...]
    points: tuple[OperatingPoint, ...]
    radii: Floats

    @property
    def angles(self) -> Floats:
        """Each axis's angle, in radians."""
        return np.linspace(0, 2 * np.pi, len(self.axes), endpoint=False)


@dataclass(frozen=True, eq=False)
class Lattice:
    """The Hasse diagram of dominance. Node 0 has every rate 0, and the last every rate 1.

    Attributes
    ----------
    nodes : the operating points at each node; equal points share one. The two ends may be empty.
    edges : (better, worse) pairs of nodes with no node between them.
    levels : each node's longest path from node 0.
    discarded : the points that another point dominates.
    """

    nodes: tuple[tuple[OperatingPoint, ...], ...]
    edges: tuple[tuple[int, int], ...]
    levels: Ints
    discarded: tuple[OperatingPoint, ...]


def no_worse(coordinates: Floats) -> Bools:
    """Return [i, j]: whether point i is at most point j on every axis."""
    if len(coordinates) > MAX_ORDERED:
        raise InputError(
            f"There are {len(coordinates):,} operating points, and dominance compares at most "
            f"{MAX_ORDERED:,}. Build a hull of fewer classifiers."
        )
    rows = [(point - HULL_TOLERANCE <= coordinates).all(axis=1) for point in coordinates]
    return np.array(rows, dtype=bool).reshape(len(rows), len(rows))


def build_lattice(points: tuple[OperatingPoint, ...], coordinates: Floats) -> Lattice:
    ends = np.outer([0, 1], np.ones(coordinates.shape[1]))
    order = no_worse(np.vstack([ends, coordinates]))
    node_of = (order & order.T).argmax(axis=0)
    firsts = [0, *np.unique(node_of)[2:].tolist(), 1]
    below = (order & ~order.T)[np.ix_(firsts, firsts)]
    paths = below.astype(np.float32)
    edges = np.argwhere(below & (paths @ paths == 0))
    levels = np.zeros(len(firsts), dtype=int)
    for node in np.argsort(below.sum(axis=0))[1:]:
        levels[node] = levels[below[:, node]].max(initial=0) + 1
    nodes = [tuple(points[at] for at in np.flatnonzero(node_of[2:] == first)) for first in firsts]
    beaten = np.flatnonzero((order & ~order.T)[2:, 2:].any(axis=0))
    return Lattice(
        tuple(nodes),
        tuple((int(better), int(worse)) for better, worse in edges),
        levels,
        tuple(points[at] for at in beaten),
    )
