"""Searching for rules that use as much of each constraint as they may, and no more.

The teacher's prices suit its own fine probabilities. A few coarse rules need others, and between
two prices a whole rule may appear. So the prices are bisected twice: first with a new search for
each, and then with the rules' decisions fixed, so that only their thresholds move.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from costhull._types import Array, Bools, Floats
from costhull.decisions import Policy, leeway, prior_weights, with_results
from costhull.learners._pupil import Pupil

_SEARCHES, _BENDS = 5, 8
# Rules that leave less than this share of a limit unused are close enough.
_CLOSE = 0.02


@dataclass(frozen=True, eq=False)
class Aimed:
    """A tree, the prices under which it was found, and what it does on the real rows.

    `used` is each constraint's exceptions, as a share like its `leeway`.
    """

    nodes: Array
    policy: Policy
    prices: Floats
    used: Floats
    cost: float


class Aiming:
    """Aims one pupil's rules at what `aim`, its teacher's constrained policy, achieves."""

    def __init__(self, pupil: Pupil, aim: Policy) -> None:
        self.pupil, self.aim = pupil, aim
        self.constraints = [x.constraint for x in aim.constraints]
        prices = np.array([x.surcharge for x in aim.constraints])
        shares = [x.share for x in aim.constraints]
        taken = np.array(
            [
                leeway(x.with_bound(s)) if s == s and (s or not x.total) else 0.0
                for x, s in zip(self.constraints, shares, strict=True)
            ]
        )
        allowed = np.array([leeway(x) for x in self.constraints])
        # Where the teacher is pressed, it has found how far the rows allow one to go.
        self.limits = np.where(prices > 0, taken, (taken + allowed) / 2)
        cells, weights = pupil.priced.cells, pupil.weights
        if aim.priors is not None:
            weights = weights * prior_weights(aim.class_counts, aim.priors)[pupil.actual]
        self.weights = weights / weights.sum()
        spread = np.diff(np.sort(cells, axis=-1)[..., :2]).mean() or 1.0
        sizes = [x.amounts(pupil.priced.amounts).mean() if x.total else 1 for x in self.constraints]
        self.first_prices = 0.1 * spread / np.maximum(sizes, 1e-300)
        self.searched = self._bisect(
            self._search(prices, None), self.limits, _SEARCHES, 2, self._search
        )

    def within(self, spare: float) -> Aimed:
        """Return the cheapest tree found that leaves this share of each limit unused."""
        limits = self.limits * (1 - spare)
        kept = [x for x in self.searched if (x.used <= limits).all()]
        over = [x for x in self.searched if x not in kept]
        starts = [min(kept, key=lambda x: x.cost)] if kept else []
        starts += [min(over, key=lambda x: _excess(x, limits))] if over else []
        found = [
            x for start in starts for x in self._bisect(start, limits, _BENDS, 1.3, self._bend)
        ]
        return min(found, key=lambda x: (_excess(x, limits), x.cost))

    def _bisect(
        self,
        start: Aimed,
        limits: Floats,
        steps: int,
        factor: float,
        move: Callable[[Floats, Array], Aimed],
    ) -> list[Aimed]:
        """Move each price in ever longer strides until it overshoots, and then in shorter ones."""
        found, strides = [start], np.full(len(limits), np.log(factor))
        turned: Bools = np.zeros(len(limits), dtype=bool)
        for _ in range(steps):
            last = found[-1]
            over = last.used > limits
            spare = (last.used < limits * (1 - _CLOSE)) & (last.prices > 0)
            if not (over | spare).any():
                break
            if len(found) > 1:
                turned |= over != (found[-2].used > limits)
                strides *= np.where(turned, 0.5, 1.5)
            prices = last.prices * np.exp(strides * (over * 1.0 - spare))
            prices = np.where(over & (prices == 0), self.first_prices, prices)
            found.append(move(prices, start.nodes))
        return found

    def _policy(self, prices: Floats) -> Policy:
        results = [
            replace(x, surcharge=y) for x, y in zip(self.aim.constraints, prices, strict=True)
        ]
        credits = np.array([leeway(x) * x.precision for x in self.constraints])
        return with_results(self.aim, results, 0.0, credits)

    def _search(self, prices: Floats, guide: Array | None) -> Aimed:
        policy = self._policy(prices)
        return self._measured(self.pupil.search(policy).best(guide), policy, prices)

    def _bend(self, prices: Floats, nodes: Array) -> Aimed:
        policy = self._policy(prices)
        return self._measured(self.pupil.search(policy).bent(nodes, 2), policy, prices)

    def _measured(self, nodes: Array, policy: Policy, prices: Floats) -> Aimed:
        pupil, decisions = self.pupil, policy.costs.decisions
        decided, used = pupil.decided(nodes, policy), []
        counts = np.zeros((len(policy.classes), len(decisions)))
        np.add.at(counts, (pupil.actual, decided), self.weights)
        for x in self.constraints:
            if x.total is None:
                share = x.measure(counts, policy.classes, decisions)
                used.append(np.nan_to_num(share if x.is_cap else 1 - share, nan=x.precision))
            else:
                summed = decided == x.cells(policy.classes, decisions)[1]
                used.append(self.weights @ (x.amounts(pupil.priced.amounts) * summed))
        # The teacher's probabilities price the rows with less noise than their own classes.
        mass = pupil.lesson.mass[: len(decided)]
        proba = policy.shift(mass / mass.sum(axis=1, keepdims=True).clip(1e-300))
        cells = np.broadcast_to(pupil.priced.cells, (len(decided), *counts.shape))
        paid = (proba * cells[np.arange(len(decided)), :, decided]).sum(axis=1)
        return Aimed(nodes, policy, prices, np.array(used), float(self.weights @ paid))


def _excess(aimed: Aimed, limits: Floats) -> float:
    return float((np.maximum(aimed.used - limits, 0) / (limits + 1e-3)).sum())
