"""Which costs to train the next model for, so that several cover ROC space.

A target is weights on the axes: a point x costs `weights @ x`.
"""

from dataclasses import dataclass

import numpy as np

from costhull._types import Floats
from costhull.roc._plane import lower_hull
from costhull.roc._solver import INF, LinearProgramme


@dataclass(frozen=True, eq=False)
class Edge:
    """An edge of a two-class hull, between two points (FPR, FNR)."""

    start: Floats
    end: Floats

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.end - self.start))

    @property
    def midpoint(self) -> Floats:
        return (self.start + self.end) / 2

    def weights(self, normal: bool) -> Floats:
        """Aim at the midpoint (Ferri, Flach and Hernández-Orallo 2002), or square to the edge."""
        return np.abs(self.end - self.start)[::-1] if normal else 1 / self.midpoint


def longest_edges(points: Floats) -> list[Edge]:
    """Return the edges of the hull of two-class points and the trivial ones, longest first."""
    pooled = np.vstack([[0, 1], [1, 0], points])
    chain = pooled[lower_hull(pooled)]
    return sorted(map(Edge, chain[:-1], chain[1:]), key=lambda edge: -edge.length)


def sweep(count: int, by_angle: bool) -> Floats:
    """Return two-class targets for directions evenly spaced in angle, or along the FPR axis."""
    steps = (np.arange(count) + 0.5) / count
    x, y = (
        (np.cos(steps * np.pi / 2), np.sin(steps * np.pi / 2)) if by_angle else (steps, 1 - steps)
    )
    return np.column_stack([1 / x, 1 / y])


def regret_bounds(probes: Floats, costs: Floats, targets: Floats, reached: Floats) -> Floats:
    """Bound what a model trained for each of `probes` could save on the hull's `costs` there.

    The least cost is concave in the weights and never negative. So if `reached` is the least for
    each of `targets`, then any sum of targets that fits under a probe bounds its cost from below.
    """
    floor = np.full(probes.shape[1], -INF)
    programme = LinearProgramme(floor, probes[0])
    programme.add_columns(targets.T, cost=-reached)
    lowest = []
    for probe in probes:
        programme.bound_rows(floor, probe)
        lowest.append(programme.optimum()[0] @ reached)
    return np.asarray(costs - lowest)
