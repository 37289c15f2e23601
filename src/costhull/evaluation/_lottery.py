"""The baselines of a model under caps: the same budget at random, and the best single decision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Bools, Floats
from costhull.decisions import Constraint
from costhull.evaluation._checks import Checker
from costhull.evaluation._intervals import Population
from costhull.evaluation._priced import MODEL, PERIOD, Regrets


@dataclass(frozen=True, eq=False)
class Lottery:
    """Each capped decision made by lot, for as many rows as a model did in each period.

    Under a cap on a total, it is for as much of the amount.

    Attributes
    ----------
    chances : (periods, decisions).
    rest : the decision of the other rows, or None if all are capped.
    leads : whether savings are against it, and not against the best single decision.
    """

    chances: Floats
    rest: int | None
    leads: bool

    @classmethod
    def of(
        cls,
        priced: Regrets,
        checker: Checker,
        bound: Callable[[Constraint], Sequence[int]] = lambda _: [MODEL],
    ) -> Self | None:
        """Follow the policy that used most, of those `bound` by each cap; None without caps."""
        sample, costs, allowed = checker.sample, checker.costs, checker.single_decisions()
        if not (caps := [x for x in checker.constraints if x.is_cap and x.actual is None]):
            return None
        period = sample.cells.segment[:, PERIOD]
        shares = np.full((period.max() + 1, len(costs.decisions)), np.inf)
        for cap in caps:
            at = cap.cells(costs.classes, costs.decisions)[1]
            sizes = sample.weights * (checker.amounts(cap) if cap.total else 1)
            each = (sample.cells.decided[:, policy] == at for policy in bound(cap))
            made = np.max([np.bincount(period, sizes * x) for x in each], axis=0)
            whole = np.bincount(period, sizes)
            shares[:, at] = np.minimum(shares[:, at], made / np.where(whole > 0, whole, 1))
        capped = np.isfinite(shares[0])
        shares[:, ~capped] = 0
        rest = cheapest(priced, sample, allowed & ~capped if (allowed & ~capped).any() else ~capped)
        chances = shares / shares.sum(axis=1, keepdims=True).clip(1)
        chances[:, rest] += 1 - chances.sum(axis=1)
        # An amount need not be spent, so the lottery must not hide a better single decision.
        leads = True
        if all(x.total for x in caps) and allowed.any():
            single = priced.constant(cheapest(priced, sample, allowed))
            leads = sample.mean(priced.by_lot(chances).value) <= sample.mean(single.value)
        return cls(chances, None if capped.all() else rest, leads)


def cheapest(priced: Regrets, sample: Population, allowed: Bools) -> int:
    """Return the best single decision of those `allowed`, or of all if none is."""
    regrets = np.bincount(priced.row, sample.weights, len(priced.regrets)) @ priced.regrets
    return int(np.where(allowed | ~allowed.any(), regrets, np.inf).argmin())
