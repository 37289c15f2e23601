"""Which points are on the hull, in any number of dimensions, with a proof for each.

A point is kept if some weights u >= 0 make it alone the cheapest. Otherwise, by duality, a
mixture of the others is no worse on any axis. Screens settle most points. The rest are tested
against the points kept so far (Clarkson, 1994), so the programme is only as large as the hull.
"""

from dataclasses import dataclass, field

import numpy as np

from costhull._progress import track
from costhull._types import Floats
from costhull.roc._screens import find_mixtures, find_winners
from costhull.roc._solver import INF, LinearProgramme
from costhull.roc._space import HULL_TOLERANCE

Mixture = dict[int, float]

# Up to this many points, every proof comes from the programme, which gives the widest margin.
_FEW = 40


@dataclass
class Verdicts:
    """By index: weights under which each kept point wins, and a mixture that beats each other."""

    weights: dict[int, Floats] = field(default_factory=dict)
    mixtures: dict[int, Mixture] = field(default_factory=dict)


class Frontier:
    """Some points, and the question whether a mixture of them is as good as another point.

    It solves: minimise t, subject to `shares @ points - t <= x` and `sum(shares) = 1`.
    """

    def __init__(self, points: Floats) -> None:
        d = points.shape[1]
        self.points = points[:0]
        self._floor = np.full(d, -INF)
        self._programme = LinearProgramme([*self._floor, 1], np.ones(d + 1))
        self._programme.add_columns(np.append(-np.ones(d), 0)[:, None], cost=1, lower=-INF)
        self.add(points)

    def add(self, points: Floats) -> None:
        self.points = np.vstack([self.points, points])
        self._programme.add_columns(np.vstack([points.T, np.ones(len(points))]))

    @property
    def pivots(self) -> int:
        """The work of the last test."""
        return 10 + int(self._programme.highs.getInfo().simplex_iteration_count)

    def allow(self, member: int, allowed: bool) -> None:
        self._programme.highs.changeColBounds(member + 1, 0, INF if allowed else 0)

    def test(self, point: Floats) -> tuple[float, Floats, Floats]:
        """Return how far the best mixture falls short, its shares, and the weights that say so."""
        self._programme.bound_rows(self._floor, point)
        values, multipliers = self._programme.optimum()
        shares = np.where(values[1:] > 1e-14, values[1:], 0)
        shares /= shares.sum()
        weights = np.maximum(-multipliers[:-1], 0)
        # Worked out again from the shares, so that no verdict rests on the solver's word.
        return float((shares @ self.points - point).max()), shares, weights / weights.sum()


def filter_points(points: Floats) -> Verdicts:
    """Judge points (points, axes). Of points within the tolerance, the first is kept."""
    verdicts = Verdicts(find_winners(points) if len(points) > _FEW else {})
    members = list(verdicts.weights) or [_cheapest(points.sum(axis=1))]
    pending = np.ones(len(points), dtype=bool)
    pending[members] = False

    def discard_under(point: Floats, mixture: Mixture) -> None:
        waiting = np.flatnonzero(pending)
        beaten = waiting[(point - HULL_TOLERANCE <= points[waiting]).all(axis=1)]
        pending[beaten] = False
        verdicts.mixtures.update(dict.fromkeys(beaten.tolist(), mixture))

    for member in members:
        discard_under(points[member], {member: 1.0})
    if not pending.any() and verdicts.weights:
        return _finish(points, verdicts)
    if verdicts.weights:
        for index, shares in find_mixtures(points, members, np.flatnonzero(pending)):
            pending[index] = False
            verdicts.mixtures[index] = _mixture(members, shares)
    frontier = Frontier(points[members])
    queue = np.flatnonzero(pending).tolist()
    for index in track(queue, "Finding the hull", len(queue)):
        while pending[index]:
            gap, shares, weights = frontier.test(points[index])
            if gap <= HULL_TOLERANCE:
                pending[index] = False
                verdicts.mixtures[index] = _mixture(members, shares)
                break
            waiting = np.flatnonzero(pending)
            new = int(waiting[_cheapest(points[waiting] @ weights)])
            members.append(new)
            frontier.add(points[[new]])
            pending[new] = False
            discard_under(points[new], {new: 1.0})
    _confirm(frontier, members, verdicts)
    return _finish(points, verdicts)


def _cheapest(costs: Floats) -> int:
    return int((costs <= costs.min() + HULL_TOLERANCE).argmax())


def _mixture(members: list[int], shares: Floats) -> Mixture:
    return {members[at]: float(shares[at]) for at in np.flatnonzero(shares)}


def _confirm(frontier: Frontier, members: list[int], verdicts: Verdicts) -> None:
    """Test each unproved member against the others: it may have joined on a tie."""
    left = len(members)
    unproved = [at for at, index in enumerate(members) if index not in verdicts.weights]
    for at in sorted(unproved, key=lambda at: -members[at]):
        index, point = members[at], frontier.points[at]
        if left == 1:
            verdicts.weights[index] = np.full(len(point), 1 / len(point))
            continue
        frontier.allow(at, False)
        gap, shares, weights = frontier.test(point)
        if gap > HULL_TOLERANCE:
            frontier.allow(at, True)
            verdicts.weights[index] = weights
            continue
        left -= 1
        replacement = verdicts.mixtures[index] = _mixture(members, shares)
        for other, mixture in verdicts.mixtures.items():
            if index in mixture:
                parts = (mixture.keys() | replacement.keys()) - {index}
                verdicts.mixtures[other] = {
                    k: mixture.get(k, 0) + mixture[index] * replacement.get(k, 0) for k in parts
                }


def _finish(points: Floats, verdicts: Verdicts) -> Verdicts:
    """Put a little weight on every axis, so that a winner also beats the points it dominates."""
    kept = sorted(verdicts.weights)
    rivals = points[kept]
    for at, index in enumerate(kept):
        weights = verdicts.weights[index]
        costs = rivals @ weights
        margin = np.delete(costs, at).min(initial=costs[at] + 1) - costs[at]
        weights = weights + max(margin, 0) / (2 * len(weights))
        verdicts.weights[index] = weights / weights.sum()
    return verdicts
