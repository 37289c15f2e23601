"""Searching for rules that use as much of each constraint as they may, and no more.

The teacher's prices suit its own fine probabilities. A few coarse rules need others, so the prices
are bisected, with a search for each. Between two prices a whole rule may appear, so the last step
keeps the rules and moves only their cuts.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from costhull._types import Array, Floats
from costhull.decisions import Constraint, Policy, exception_share, prior_weights, with_results
from costhull.learners._pupil import Pupil
from costhull.tree import squeezed, total_tolls

_SEARCHES = 5
# Rules that leave less than this share of a limit unused are close enough.
_CLOSE = 0.05


@dataclass(frozen=True, eq=False)
class Aimed:
    """A tree, and the prices under which it was found."""

    nodes: Array
    policy: Policy
    prices: Floats


class Aiming:
    """Aims one pupil's rules at what `aim`, the teacher's constrained policy, achieves.

    A fold's pupil tries only the prices that the `lead`, which has all the rows, found best.
    """

    def __init__(self, pupil: Pupil, aim: Policy, lead: "Aiming | None" = None) -> None:
        self.pupil, self.aim, weights = pupil, aim, pupil.weights
        self.constraints = [x.constraint for x in aim.constraints]
        prices = np.array([x.surcharge for x in aim.constraints])
        allowed = np.array([exception_share(x) for x in self.constraints])
        taken = [
            x.share / y.per if (y := x.constraint).is_cap else 1 - x.share for x in aim.constraints
        ]
        taken = np.fmin(taken, allowed)
        # Where the teacher is pressed, it has found how far the rows allow one to go.
        self.limits = np.where(prices > 0, taken, (taken + allowed) / 2)
        if aim.priors is not None:
            weights = weights * prior_weights(aim.class_counts, aim.priors)[pupil.actual]
        self.weights = weights / weights.sum()
        if lead is None:
            self.searched = self._bisect(prices)
        else:
            self.searched = [self._search(x.prices, None) for x in lead.nearest(0.0)]

    def nearest(self, spare: float) -> list[Aimed]:
        """Return the cheapest tree that keeps the limits, and the nearest that does not."""
        scored = [(self._score(x, spare), x) for x in self.searched]
        sides = ([x for x in scored if (x[0][0] > 0) == over] for over in (False, True))
        return [min(side, key=lambda x: x[0])[1] for side in sides if side]

    def within(self, spare: float) -> Aimed:
        """Return the cheapest tree found that leaves this share of each limit unused."""
        ground, found = self.pupil.lesson.ground, []
        for start in self.nearest(spare):
            tolls = self._tolls(start.policy, spare)
            nodes = squeezed(start.nodes, ground.slots, ground.support, tolls)
            found.append(replace(start, nodes=nodes))
        return min(found, key=lambda x: self._score(x, spare))

    def _bisect(self, prices: Floats) -> list[Aimed]:
        """Move each price in ever longer strides until it overshoots, and then in shorter ones."""
        found, strides = [self._search(prices, None)], np.full(len(prices), np.log(2) / 1.5)
        turned, before = np.zeros(len(prices), dtype=bool), None
        for _ in range(_SEARCHES):
            beyond = self._totals(found[-1], 0.0)[1:]
            over, spare = beyond > 1e-9, (beyond < -_CLOSE) & (prices > 0)
            if not (over | spare).any():
                break
            turned |= over != (over if before is None else before)
            strides, before = strides * np.where(turned, 0.5, 1.5), over
            prices = prices * np.exp(strides * (over * 1.0 - spare))
            prices = np.where(over & (prices == 0), self._first_prices(), prices)
            found.append(self._search(prices, found[0].nodes))
        return found

    def _first_prices(self) -> Floats:
        cells, amounts = self.pupil.priced
        spread = np.diff(np.sort(cells, axis=-1)[..., :2]).mean() or 1.0
        sizes = [x.amounts(amounts).mean() if x.total else 1 for x in self.constraints]
        return np.asarray(0.1 * spread / np.maximum(sizes, 1e-300))

    def _search(self, prices: Floats, guide: Array | None) -> Aimed:
        pairs = zip(self.aim.constraints, prices.tolist(), strict=True)
        credits = np.array([exception_share(x) * x.precision for x in self.constraints])
        policy = with_results(self.aim, [replace(x, surcharge=y) for x, y in pairs], 0.0, credits)
        return Aimed(self.pupil.search(policy).best(guide), policy, prices)

    def _score(self, aimed: Aimed, spare: float) -> tuple[float, float]:
        """Return how far a tree is beyond the limits, and its cost."""
        cost, *beyond = self._totals(aimed, spare)
        return round(float(np.maximum(beyond, 0).sum()), 8), float(cost)

    def _totals(self, aimed: Aimed, spare: float) -> Floats:
        slots = self.pupil.lesson.ground.slots
        return total_tolls(aimed.nodes, slots, self._tolls(aimed.policy, spare))

    def _tolls(self, policy: Policy, spare: float) -> Floats:
        """Return what `squeezed` takes, for the real rows."""
        tolls = [self._costs]
        for constraint, limit in zip(self.constraints, self.limits * (1 - spare), strict=True):
            tolls.append(self._takes(constraint, max(limit, 1e-12), tolls[0].shape[1]))
        choices = self.pupil.choices(policy)
        return np.array(
            tolls if choices is None else [np.take_along_axis(x, choices, 1) for x in tolls]
        )

    @cached_property
    def _costs(self) -> Floats:
        # The teacher's probabilities price the rows with less noise than their own classes.
        mass = self.pupil.lesson.mass[: len(self.weights)]
        proba = self.aim.shift(mass / mass.sum(axis=1, keepdims=True).clip(1e-300))
        return np.asarray(self.weights[:, None] * (proba[:, None] @ self.pupil.priced.cells)[:, 0])

    def _takes(self, constraint: Constraint, limit: float, n_decisions: int) -> Floats:
        """Return the share of a limit (rows, decisions) that a row takes, beyond its own part."""
        classes, column = constraint.cells(self.aim.classes, self.aim.costs.decisions)
        among, made = classes[self.pupil.actual], np.arange(n_decisions) == column
        weights = self.weights[:, None]
        if constraint.total is not None:
            return np.asarray(
                weights
                * (constraint.amounts(self.pupil.priced.amounts)[:, None] * made / limit - 1)
            )
        if constraint.precision:
            wrong = (among == constraint.is_cap)[:, None]
            return np.asarray(
                weights * made * (wrong / limit - 1) / max(self.weights @ ~wrong[:, 0], 1e-9)
            )
        weights = weights * among[:, None] / max(self.weights @ among, 1e-300)
        return np.asarray(weights * ((made == constraint.is_cap) / limit - 1))
