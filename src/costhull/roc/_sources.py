"""The kinds of classifier that a hull takes, and the operating points that each offers."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from costhull._inputs import label_array
from costhull._types import Floats, Label
from costhull.decisions import least_cost, shift_priors
from costhull.metrics import Confusion
from costhull.roc._curves import ROCCurve
from costhull.roc._points import OperatingPoint
from costhull.roc._space import Space, tally


@dataclass(frozen=True, eq=False)
class Fixed:
    """A classifier that has made its decisions."""

    name: Label
    confusion: Confusion

    @cached_property
    def points(self) -> list[OperatingPoint]:
        return [OperatingPoint(name=self.name, confusion=self.confusion)]

    def offers(self, cells: Floats, wide: Space, priors: Floats | None) -> list[OperatingPoint]:
        return self.points


@dataclass(frozen=True, eq=False)
class Thresholded:
    """Two-class scores, which offer every threshold."""

    name: Label
    space: Space
    curve: ROCCurve
    class_counts: Floats

    @cached_property
    def hull(self) -> ROCCurve:
        return self.curve.hull()

    @cached_property
    def points(self) -> list[OperatingPoint]:
        points, hull = [], self.hull
        for fpr, tpr, cut in zip(hull.fpr, hull.tpr, hull.thresholds.tolist(), strict=True):
            counts = np.array([[1 - fpr, fpr], [1 - tpr, tpr]]) * self.class_counts[:, None]
            confusion = Confusion(_tidy(counts), self.space.classes)
            points.append(OperatingPoint(name=self.name, confusion=confusion, threshold=cut))
        # The ends are the trivial classifiers, unless the scores have nothing else.
        return points[1:-1] or points[-1:]

    def offers(self, cells: Floats, wide: Space, priors: Floats | None) -> list[OperatingPoint]:
        # Costs that reward mistakes can make a point far below the hull the cheapest.
        if len(wide.decisions) == 2 and cells[0, 1] >= cells[0, 0] and cells[1, 0] >= cells[1, 1]:
            return self.points
        # Each edge of the hull is a band of scores, and takes its own cheapest decision.
        rates = np.column_stack([np.diff(self.hull.fpr), np.diff(self.hull.tpr)])
        chosen = least_cost(rates * (self.class_counts if priors is None else priors), cells)
        ends = np.flatnonzero(np.append(chosen[1:] != chosen[:-1], True))
        bands = tuple(
            (float(self.hull.thresholds[at + 1]), wide.decisions[chosen[at]]) for at in ends
        )
        counts = tally(rates * self.class_counts, chosen, len(wide.decisions))
        confusion = Confusion(_tidy(counts), wide.classes, wide.decisions)
        return [OperatingPoint(name=self.name, confusion=confusion, bands=bands)]


@dataclass(frozen=True, eq=False)
class Probabilities:
    """Groups of rows with probabilities, which decide under each of some sampled `weights`.

    `proba` assumes the class shares of `basis`, and `counts` holds the groups' actual classes.
    """

    name: Label
    space: Space
    proba: Floats
    counts: Floats
    basis: Floats
    weights: Floats = field(repr=False)

    @cached_property
    def points(self) -> list[OperatingPoint]:
        distinct: dict[bytes, OperatingPoint] = {}
        for weights in self.weights:
            cells = self.space.cells(weights, self.basis / self.basis.sum())
            point = self.decide(cells / cells.max(), self.space, None)
            distinct.setdefault(point.confusion.counts.tobytes(), point)
        return list(distinct.values())

    def decide(self, cells: Floats, wide: Space, priors: Floats | None) -> OperatingPoint:
        proba = self.proba if priors is None else shift_priors(self.proba, self.basis, priors)
        chosen = least_cost(proba, cells, wide.class_of, self.basis)
        counts = tally(self.counts, chosen, len(wide.decisions))
        confusion = Confusion(counts, wide.classes, wide.decisions)
        if isinstance(self, Leaves):
            labelling = label_array(wide.decisions)[chosen]
            return OperatingPoint(name=self.name, confusion=confusion, labelling=labelling)
        if priors is not None:
            cells = cells * (priors * self.basis.sum() / self.basis)[:, None]
        return OperatingPoint(name=self.name, confusion=confusion, costs=wide.costs(cells))

    def offers(self, cells: Floats, wide: Space, priors: Floats | None) -> list[OperatingPoint]:
        return [self.decide(cells, wide, priors), *self.points]


class Leaves(Probabilities):
    """A tree's leaves. The labels come from `proba`, and only their results from `counts`."""

    @cached_property
    def ranking(self) -> Thresholded:
        curve = ROCCurve.from_groups(self.proba[:, 1], self.counts)
        return Thresholded(self.name, self.space, curve, self.counts.sum(axis=0))

    @cached_property
    def points(self) -> list[OperatingPoint]:
        if not self.space.is_binary:
            return super().points
        labels, chance = label_array(self.space.classes), self.proba[:, 1]
        return [
            replace(point, labelling=labels[(chance >= (point.threshold or 0)).astype(int)])
            for point in self.ranking.points
        ]

    def offers(self, cells: Floats, wide: Space, priors: Floats | None) -> list[OperatingPoint]:
        return [self.decide(cells, wide, priors)]


# Each has the `points` that it puts forward for the hull, and its `offers` under given costs.
Contender = Fixed | Thresholded | Probabilities


def sample_weights(space: Space, shares: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw weights on the axes: first those of 0/1 loss, then equal ones, then uneven ones."""
    # With many axes, independent draws would give every class nearly the same total.
    by_class = np.exp(rng.normal(0, 1.5, (count, len(shares), 1)))
    weights = by_class * rng.exponential(size=(count, *space.errors.shape))
    weights[0], weights[1:2] = shares[:, None], 1
    return np.asarray(weights[:, space.errors])


def _tidy(counts: Floats) -> Floats:
    """Undo the rounding of a trip through rates, so that whole counts are whole again."""
    whole = np.rint(counts)
    return whole if np.allclose(counts, whole, rtol=1e-9, atol=1e-12 * counts.max()) else counts
