"""Setting a policy's surcharges so that constraints hold on out-of-fold rows."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from costhull._errors import InputError, listing, quote, warn
from costhull._types import Bools, Floats
from costhull.decisions._constraint import Constraint, ConstraintResult
from costhull.decisions._held_out import HeldOut
from costhull.decisions._least_cost import expected_costs
from costhull.decisions._policy import Policy
from costhull.decisions._prices import PriceSearch
from costhull.decisions._programme import Cases

# A constraint on one class also charges the others this share of its price. Otherwise no price
# could reach a row to which the model wrongly gives that class no chance at all.
DOUBT = 1e-6
# A price that makes a constraint matter far more than the costs, which then only break ties.
OVERRIDING = 1e3


def charged_cells(policy: Policy, constraints: Sequence[Constraint]) -> tuple[Floats, Bools]:
    """Return the share of each price that falls on each class, and on which decisions.

    A floor on one decision is a cap on all the others, so no surcharge is negative.
    """
    decisions = policy.costs.decisions
    rows = np.empty((len(constraints), len(policy.classes)))
    counted = np.empty((len(constraints), len(decisions)), dtype=bool)
    for k, constraint in enumerate(constraints):
        among, column = constraint.cells(policy.classes, decisions)
        rows[k] = np.where(among, 1.0, DOUBT)
        counted[k] = (np.arange(len(decisions)) == column) == constraint.is_cap
    return rows, counted


def with_results(policy: Policy, results: Sequence[ConstraintResult], gap: float) -> Policy:
    """Return the policy that charges these constraints' surcharges."""
    rows, counted = charged_cells(policy, [result.constraint for result in results])
    charges = np.array([result.surcharge for result in results])
    surcharge = (rows.T * charges) @ counted if charges.any() else None
    return replace(policy, surcharge=surcharge, constraints=tuple(results), gap=gap)


def constrain(policy: Policy, constraints: Sequence[Constraint], held_out: HeldOut) -> Policy:
    """Return `policy` with surcharges that keep `constraints`, or say what can be reached."""
    policy = replace(policy, surcharge=None)
    problem = _Problem(policy, constraints, held_out)
    search = PriceSearch(problem.samples, problem.limits, problem.max_price)
    prices = search.find()
    if prices is None:
        prices = problem.rescue(search)
    multipliers, gap = search.bound(prices)
    _, used = search.cases.usage(search.cases.choose(prices))
    results = [
        ConstraintResult(
            constraint,
            float(np.clip(share if constraint.is_cap else 1 - share, 0, 1)),
            float(multiplier * problem.unit),
            float(price * problem.unit),
        )
        for constraint, share, multiplier, price in zip(
            constraints, used, multipliers, prices, strict=True
        )
    ]
    _warn_if_coarse(results, problem, held_out)
    return with_results(policy, results, gap * problem.unit)


class _Problem:
    """The constraints as limits on shares, with costs in a `unit` that makes them about 1."""

    def __init__(
        self, policy: Policy, constraints: Sequence[Constraint], held_out: HeldOut
    ) -> None:
        self.constraints = constraints
        self.rows, self.counted = charged_cells(policy, constraints)
        self.limits = np.array([x.bound if x.is_cap else 1 - x.bound for x in constraints])
        summaries = [held_out] if held_out.trained is None else [held_out, held_out.trained]
        samples = [self._cases(policy, summary) for summary in summaries]
        self.unit = float(samples[0].costs.max(axis=0) @ samples[0].weight) or 1.0
        self.samples = [replace(cases, costs=cases.costs / self.unit) for cases in samples]
        self.max_price = 4 * max(1.0, *(cases.costs.max() for cases in self.samples)) / DOUBT

    def _cases(self, policy: Policy, held_out: HeldOut) -> Cases:
        proba, counts, cells = policy.weigh(held_out)
        costs = np.ascontiguousarray(expected_costs(proba, policy.adjusted(cells)).T)
        actual = (self.rows == 1) @ counts.T
        sizes = actual.sum(axis=1)
        if not sizes.all():
            constraint = self.constraints[int(sizes.argmin())]
            raise InputError(
                f"{quote(str(constraint))} cannot be set: no held-out row of the class "
                f"{quote(constraint.actual)} has any weight. Add rows of it, give it a share "
                "above 0, or drop the constraint."
            )
        return Cases(
            costs - costs.min(axis=0),
            counts.sum(axis=1) / counts.sum(),
            self.rows @ proba.T,
            actual / sizes[:, None],
            self.counted,
            sizes / counts.sum(),
        )

    def rescue(self, search: PriceSearch) -> Floats:
        """Push each constraint as far as the others allow: that meets all, or shows the limit."""
        reachable = []
        for k, constraint in enumerate(self.constraints):
            prices = self._furthest(k)
            if prices is None:
                continue
            if not search.broken(prices).any():
                return search.relax(prices)
            used = max(cases.usage(cases.choose(prices))[1][k] for cases in self.samples)
            steps = math.ceil(used * 1000 - 1e-7)
            bound = (steps if constraint.is_cap else 1000 - steps) / 1000
            reachable.append(constraint.with_bound(bound))
        asked = " and ".join(quote(str(constraint)) for constraint in self.constraints)
        useful = [quote(str(x)) for x in reachable if x.bound != (1 if x.is_cap else 0)]
        if useful:
            options = ", or ".join(useful)
            remedy = f"With the others kept, the model can reach {options}. Loosen one that far."
        elif reachable:
            remedy = f"Drop one of {listing(x.name for x in reachable)}, or loosen several."
        else:
            remedy = "Each can be met alone, but dropping any one is not enough. Loosen several."
        raise InputError(
            f"The constraints {asked} cannot all be met on rows that the model has not seen. "
            f"{remedy}"
        )

    def _furthest(self, k: int) -> Floats | None:
        """Return prices that keep the other limits and bring k's count as low as it goes."""
        only = np.where(np.arange(len(self.limits)) == k, OVERRIDING, 0.0)
        samples = [replace(x, costs=x.priced(only) / OVERRIDING) for x in self.samples]
        limits = np.where(only > 0, 1.0, self.limits)
        prices = PriceSearch(samples, limits, self.max_price).find()
        return None if prices is None else prices * OVERRIDING + only


def _warn_if_coarse(results: list[ConstraintResult], problem: _Problem, held_out: HeldOut) -> None:
    cases = (problem.rows == 1) @ held_out.counts.sum(axis=0)
    for result, n, limit in zip(results, cases, problem.limits, strict=True):
        if 0 < limit < 1 and n * limit < 1 - 1e-9:
            warn(
                f"{quote(str(result.constraint))} is set on only {n:,.0f} rows, too few to allow "
                "even one exception, so it may well fail on new rows. Add rows, or loosen it."
            )
