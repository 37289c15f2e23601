"""The linear programme behind constraints, solved in its few multipliers.

Each group of rows takes one decision, at least expected cost, while the share of some cases
stays within a limit. Given a price for each such case, every group decides alone, so the
programme is solved over mixtures of the few rules that prices lead to (column generation).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.optimize import linprog

from costhull._types import Bools, Floats, Ints

MAX_RULES = 1500
# Costs are scaled so that a row's decisions differ by about 1.
PRECISION = 1e-7

# From the share of rows that get a decision to the share of all rows that may be wrong among them.
Allowance = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Cases:
    """Groups of rows, as k constraints see them.

    Attributes
    ----------
    costs : (decisions, groups), each decision's expected cost.
    weight : (groups,), summing to 1.
    chance : (k, groups), the probability that a row is of a class that the constraint counts.
    actual : (k, groups), the group's share of the rows that really are; each row sums to 1.
    counted : (k, decisions), the decisions that count against the constraint's limit.
    population : (k,), the share of all rows that are of those classes.
    allowances : for each precision, by position, how its limit grows with the rows that get its
        decision. Its `actual` is of all rows, and its `chance` is less any credit, so of any sign.

    For a total, `chance` is the amount, and `actual` the group's share of it.
    """

    costs: Floats
    weight: Floats
    chance: Floats
    actual: Floats
    counted: Bools
    population: Floats
    allowances: Mapping[int, Allowance] = field(default_factory=dict)

    @cached_property
    def expected(self) -> Floats:
        """(k, groups): the share of all rows that the group is expected to add to each count."""
        return self.chance * self.weight

    def priced(self, prices: Floats) -> Floats:
        """Return `costs` with each constraint's price on the cases that it counts."""
        return np.asarray(self.costs + (self.counted.T * prices) @ self.chance)

    def choose(self, prices: Floats) -> Ints:
        """Return each group's cheapest decision at these prices."""
        return np.asarray(self.priced(prices).argmin(axis=0))

    def cost(self, choice: Ints) -> float:
        """Return the expected cost a row of these decisions."""
        return float(self.costs[choice, np.arange(len(choice))] @ self.weight)

    def usage(self, choice: Ints) -> tuple[Floats, Floats]:
        """Return what these decisions count against each limit: `expected`, then `actual`."""
        counted = self.counted.astype(np.float64).take(choice, axis=1)
        actual = np.einsum("kg,kg->k", counted, self.actual)
        for k, allowance in self.allowances.items():
            made = counted[k] @ self.weight
            actual[k] -= allowance(made) if made else 0.0
        return np.einsum("kg,kg->k", counted, self.expected), actual


@dataclass(frozen=True, eq=False)
class Solution:
    """The multipliers, a lower bound on the cost, and the best mixture's `Cases.usage`."""

    prices: Floats
    bound: float
    expected: Floats
    actual: Floats


class Programme:
    """The least expected cost under limits on expected usage. Rules found serve later solves."""

    def __init__(self, cases: Cases, max_price: float) -> None:
        self.cases, self.max_price = cases, max_price
        self.prices: list[Floats] = []
        self.costs: list[float] = []
        self.expected: list[Floats] = []
        self.actual: list[Floats] = []
        self.add(np.zeros(len(cases.counted)))

    def add(self, prices: Floats) -> None:
        """Offer the mixture the rule that these prices lead to."""
        choice = self.cases.choose(prices)
        expected, actual = self.cases.usage(choice)
        self.prices.append(prices)
        self.costs.append(self.cases.cost(choice))
        self.expected.append(expected)
        self.actual.append(actual)

    def solve(self, limits: Floats, precision: float = PRECISION) -> Solution:
        """Solve it. A limit that cannot be met is exceeded, at the highest price."""
        mixture, previous = np.ones(1), None
        while True:
            usage = np.array(self.expected)
            bounds = self.costs + ((usage - limits) * self.prices).sum(axis=1)
            best = int(bounds.argmax())
            master = self._mix(usage, limits)
            if master is None:
                break
            mixture, prices, cost = master
            stalled = previous is not None and np.array_equal(prices, previous)
            close = cost - bounds[best] <= precision * max(1.0, abs(cost))
            if close or stalled or len(usage) >= MAX_RULES:
                break
            # The master's prices swing widely, so a point near the best so far is tried too.
            self.add(0.75 * self.prices[best] + 0.25 * prices)
            self.add(prices)
            previous = prices
        n = len(mixture)
        return Solution(
            self.prices[best],
            float(bounds[best]),
            mixture @ usage[:n],
            mixture @ np.array(self.actual[:n]),
        )

    def _mix(self, usage: Floats, limits: Floats) -> tuple[Floats, Floats, float] | None:
        n, k = usage.shape
        result = linprog(
            np.concatenate([self.costs, np.full(k, self.max_price)]),
            A_ub=np.hstack([usage.T, -np.eye(k)]),
            b_ub=limits,
            A_eq=np.concatenate([np.ones(n), np.zeros(k)])[None],
            b_eq=[1.0],
            method="highs-ds",
            options={"presolve": False},
        )
        if not result.success:
            return None
        return result.x[:n], np.maximum(-result.ineqlin.marginals, 0.0), float(result.fun)
