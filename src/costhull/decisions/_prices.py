"""Prices under which a plain, deterministic rule keeps constraints on the rows' actual classes.

The linear programme works with probabilities, and splits a few groups between decisions. So its
limits are first moved until the actual classes agree with them, and its multipliers are then
raised until the rule that splits nothing keeps every limit.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from costhull._types import Bools, Floats
from costhull.decisions._constraint import SLACK
from costhull.decisions._programme import Cases, Programme

SWEEPS = 8
# Prices closer than this, relatively, are one breakpoint.
_SAME = 1e-9


class PriceSearch:
    """Finds prices that keep `limits` on every one of `samples`, at least cost on the first."""

    def __init__(self, samples: Sequence[Cases], limits: Floats, max_price: float) -> None:
        self.samples, self.limits, self.max_price = samples, limits, max_price
        self.cases = samples[0]
        self.programme = Programme(self.cases, max_price)
        # A precision's usage is less its credit, and so can be negative.
        self.signed = np.isin(np.arange(len(limits)), list(self.cases.allowances))

    def find(self) -> Floats | None:
        """Return the prices of the cheapest rule found, or None if none keeps the limits."""
        found = [self._lower(prices) for prices in self._candidates() if prices is not None]
        return min(found, key=lambda x: self.cases.cost(self.cases.choose(x)), default=None)

    def bound(self, prices: Floats) -> tuple[Floats, float]:
        """Return the programme's multipliers, and how far this rule's cost is above its bound."""
        choice = self.cases.choose(prices)
        expected, actual = self.cases.usage(choice)
        self.programme.add(prices)
        solution = self.programme.solve(expected + self._room(actual))
        multipliers = np.minimum(solution.prices, prices)
        # A limit that only the actual classes press on costs what its last case does.
        for k in np.flatnonzero((multipliers == 0) & (prices > 0)):
            multipliers[k] = np.clip(self._turning_points(prices, int(k))[0], 0.0, prices[k])
        return multipliers, max(0.0, self.cases.cost(choice) - solution.bound)

    def relax(self, prices: Floats) -> Floats:
        """Shrink prices that keep the limits, all together, for as long as they still do."""
        low, high = 1e-9, 1.0
        for _ in range(30):
            middle = float(np.sqrt(low * high))
            low, high = (middle, high) if self.broken(prices * middle).any() else (low, middle)
        return self._lower(prices * high)

    def _room(self, actual: Floats) -> Floats:
        """Return what is left under each limit, in the programme's units."""
        return np.asarray((self.limits - actual) * self.cases.population)

    def _candidates(self) -> Iterator[Floats | None]:
        zeros = np.zeros(len(self.limits))
        if len(zeros) <= 1:
            yield self._raise(zeros)
            return
        prices = self._settle(zeros, 3)
        yield self._raise(prices)
        prices, limits = self._aim(prices)
        yield self._raise(prices)
        yield (rounded := self._raise(self._settle(prices, SWEEPS)))
        # Raising one price can break another limit without end. Leave each a margin instead.
        margin = self.cases.actual.max(axis=1) * self.cases.population / 8
        for _ in range(8):
            if rounded is not None:
                return
            tighter = np.maximum(limits - margin, np.where(self.signed, -np.inf, 0.0))
            yield (rounded := self._raise(self.programme.solve(tighter, 1e-6).prices))
            margin = margin * 2

    def _aim(self, prices: Floats) -> tuple[Floats, Floats]:
        """Return the programme's multipliers, and its limits, once the actual usage is right."""
        self.programme.add(prices)
        expected, actual = self.programme.expected[-1], self.programme.actual[-1]
        gain, last = np.ones(len(prices)), np.zeros(len(prices))
        for _ in range(12):
            room = self._room(actual)
            gain = np.where(room * last < 0, gain / 2, gain)
            limits = np.maximum(expected + gain * room, np.where(self.signed, -1.0, expected / 10))
            solution = self.programme.solve(limits, 1e-6)
            expected, actual, last = solution.expected, solution.actual, room
            miss = np.where(solution.prices > 0, abs(actual - self.limits), actual - self.limits)
            if miss.max() <= 1e-4:
                break
        return solution.prices, limits

    def broken(self, prices: Floats) -> Bools:
        """Tell which limits the rule at these prices exceeds, however its ties may fall."""
        broken = np.zeros(len(prices), dtype=bool)
        for cases in self.samples:
            priced = cases.priced(prices)
            near = priced <= priced.min(axis=0) + 1e-11 * np.maximum(priced, 1)
            counted = cases.counted.astype(np.float32) @ near.astype(np.float32) > 0
            over = np.einsum("kg,kg->k", counted, cases.actual) > self.limits + SLACK
            for k, allowance in cases.allowances.items():
                rows = np.array([counted[k], ~near[~cases.counted[k]].any(axis=0)])
                made = rows @ cases.weight
                # A decision that is never made is never wrong, but no price may bring that about.
                judged = (made > 0) | (prices[k] > 0)
                over[k] = (judged & (rows @ cases.actual[k] > allowance(made) + SLACK)).any()
            broken |= over
        return broken

    def _settle(self, prices: Floats, sweeps: int) -> Floats:
        """Set each price in turn to the least that keeps its own limit."""
        prices = prices.copy()
        for _ in range(sweeps):
            before = prices.copy()
            for k in range(len(prices)):
                prices[k] = self._least_price(prices, k)
            if np.array_equal(prices, before):
                break
        return prices

    def _raise(self, prices: Floats) -> Floats | None:
        """Raise the prices of broken limits until none is broken, or give up."""
        prices = prices.copy()
        for _ in range(3 * SWEEPS):
            broken = self.broken(prices)
            if not broken.any():
                return prices
            before = prices.copy()
            for k in np.flatnonzero(broken):
                prices[k] = max(prices[k], self._least_price(prices, int(k), prices[k]))
            if np.array_equal(prices, before):
                break
        return None

    def _lower(self, prices: Floats) -> Floats:
        """Lower each price as far as its own limit allows, where that breaks no other."""
        for _ in range(2):
            for k in np.flatnonzero(prices):
                trial = prices.copy()
                trial[k] = self._least_price(prices, int(k))
                if not self.broken(trial).any():
                    prices = trial
        return prices

    def _least_price(self, prices: Floats, k: int, start: float = 0.0) -> float:
        """Return a price midway between the last group that must leave count k and the next."""
        needed, following = self._turning_points(prices, k, start)
        if needed < 0:
            return 0.0
        return min(needed + min((following - needed) / 2, max(needed, 1e-3)), self.max_price)

    def _turning_points(self, prices: Floats, k: int, start: float = 0.0) -> tuple[float, float]:
        """Return the price past which limit k holds, or -inf if it needs none, and the next."""
        others = prices.copy()
        others[k] = 0.0
        turns = [_turns(cases, others, k) for cases in self.samples]
        if self.signed[k]:
            is_slack = start == 0 and not self.broken(others)[k]
            return (-np.inf, np.inf) if is_slack else self._first_precise(turns, k, start)
        needed = -np.inf
        for cases, turn in zip(self.samples, turns, strict=True):
            inside = np.flatnonzero((turn > -_SAME) & (cases.actual[k] > 0))
            inside = inside[np.argsort(-turn[inside])]
            fits = np.searchsorted(cases.actual[k, inside].cumsum(), self.limits[k] + SLACK / 2)
            if fits < len(inside):
                needed = max(needed, turn[inside[fits]], 0.0)
        every = np.concatenate(turns)
        following = every[every > needed + _SAME * max(needed, 1.0)].min(initial=np.inf)
        return float(needed), float(following)

    def _first_precise(self, turns: Sequence[Floats], k: int, start: float) -> tuple[float, float]:
        """Return the first span of prices from `start` in which a precision holds.

        A higher price need not keep it too, so every span is tried.
        """
        every = np.concatenate(turns)
        lows = np.unique(np.append(every[(every > start) & (every < self.max_price)], start))
        highs = np.append(lows[1:], np.inf)
        holds = highs > lows + _SAME * np.maximum(lows, 1.0)
        for cases, turn in zip(self.samples, turns, strict=True):
            order, leaves = np.argsort(turn), cases.chance[k] >= 0
            passed = np.searchsorted(turn[order], lows, side="right")
            parts = np.array([cases.weight, cases.actual[k]])[:, order]
            gone, come = (
                np.pad((parts * side[order]).cumsum(axis=1), ((0, 0), (1, 0)))
                for side in (leaves, ~leaves)
            )
            made, wrong = gone[:, -1:] - gone[:, passed] + come[:, passed]
            holds &= wrong <= cases.allowances[k](made) + SLACK / 2
        at = int(holds.argmax())
        return (float(lows[at]), float(highs[at])) if holds[at] else (self.max_price, np.inf)


def _turns(cases: Cases, others: Floats, k: int) -> Floats:
    """Return the price at which each group leaves count k, or with a negative chance joins it."""
    priced, counted = cases.priced(others), cases.counted[k]
    gain = priced[~counted].min(axis=0) - priced[counted].min(axis=0)
    fixed = np.where(gain >= 0, np.inf, -np.inf)
    return np.asarray(np.divide(gain, cases.chance[k], out=fixed, where=cases.chance[k] != 0))
