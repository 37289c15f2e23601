"""Setting a policy's surcharges so that constraints hold on out-of-fold rows."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Bools, Floats
from costhull.decisions._confidence import ON_AVERAGE, Margins, as_folds_predict, leeway
from costhull.decisions._constraint import SLACK, Constraint, ConstraintResult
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
# A cost this many times the usual ones means "never", and must not set the search's precision.
PROHIBITIVE = 1e4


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


def constrain(
    policy: Policy, constraints: Sequence[Constraint], held_out: HeldOut, *, spare: float = 0.0
) -> Policy:
    """Return `policy` with surcharges that keep `constraints`, or say what can be reached.

    They hold with the policy's confidence. `spare` is a share of their leeway to leave unused.
    """
    policy = replace(policy, surcharge=None)
    problem = _Problem(policy, constraints, held_out, spare)
    try:
        results, gap = problem.solve(problem.ordinary)
    except InputError:
        # A cost that is prohibitive in only some rows may have to be paid. One in all never is.
        payable = [x | x.any(axis=1, keepdims=True) for x in problem.ordinary]
        if all(map(np.array_equal, payable, problem.ordinary)):
            raise
        results, gap = problem.solve(payable)
    return with_results(policy, results, gap)


class _Problem:
    """The constraints as limits on shares, which must be kept on each of some samples."""

    def __init__(
        self, policy: Policy, constraints: Sequence[Constraint], held_out: HeldOut, spare: float
    ) -> None:
        self.policy, self.constraints = policy, constraints
        self.rows, self.counted = charged_cells(policy, constraints)
        sure, summaries = policy.confidence > ON_AVERAGE, [held_out]
        if held_out.trained is not None:
            summaries.append(held_out.trained)
            if sure:
                summaries.append(as_folds_predict(held_out.trained, held_out))
        self.samples = [self._cases(summary) for summary in summaries]
        self.n_measured = len(self.samples)
        self.margins = Margins(policy, held_out)
        self.limits = np.array([self.margins.limit(x) for x in constraints])
        if short := [x for x, limit in zip(constraints, self.limits, strict=True) if limit < 0]:
            raise self.margins.too_few(min(short, key=leeway))
        self.limits *= 1 - spare
        # No sample shows that there will be no exception, so no row of any class may risk one.
        self.absolute = np.array([sure and leeway(x) == 0 for x in constraints])
        if self.absolute.any():
            self.samples += [
                replace(x, actual=np.outer(self.absolute, x.weight)) for x in self.samples[:2]
            ]
        self.ordinary = [_ordinary(x) for x in self.samples]

    def _cases(self, held_out: HeldOut) -> Cases:
        proba, counts, cells = self.policy.weigh(held_out)
        costs = np.ascontiguousarray(expected_costs(proba, self.policy.adjusted(cells)).T)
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

    def solve(self, payable: Sequence[Bools]) -> tuple[list[ConstraintResult], float]:
        """Return the results and the gap, working in a unit that makes `payable` costs about 1."""
        dearest = [(x.costs * at).max(axis=0) for x, at in zip(self.samples, payable, strict=True)]
        unit = float(dearest[0] @ self.samples[0].weight) or 1.0
        samples = [replace(x, costs=x.costs / unit) for x in self.samples]
        max_price = 4 * max(1.0, *(x.max() / unit for x in dearest)) / DOUBT
        search = PriceSearch(samples, self.limits, max_price)
        prices = search.find()
        if prices is None:
            prices = self._rescue(search)
        multipliers, gap = search.bound(prices)
        _, used = search.cases.usage(search.cases.choose(prices))
        # These must also outweigh whatever a new row, with a larger amount, could gain.
        prices = np.where(self.absolute, OVERRIDING * max_price + prices.sum() / DOUBT, prices)
        results = [
            ConstraintResult(
                constraint,
                float(np.clip(share if constraint.is_cap else 1 - share, 0, 1)),
                float(multiplier * unit),
                float(price * unit),
            )
            for constraint, share, multiplier, price in zip(
                self.constraints, used, multipliers, prices, strict=True
            )
        ]
        return results, gap * unit

    def _rescue(self, search: PriceSearch) -> Floats:
        """Push each constraint as far as the others allow: that meets all, or shows the limit."""
        reachable = []
        for k, constraint in enumerate(self.constraints):
            prices = _furthest(search, k)
            if prices is None:
                continue
            if not search.broken(prices).any():
                return search.relax(prices)
            used = max(x.usage(x.choose(prices))[1][k] for x in search.samples[: self.n_measured])
            reachable.append(self._tightest(constraint, used))
        asked = " and ".join(quote(str(constraint)) for constraint in self.constraints)
        useful = [quote(str(x)) for x in reachable if leeway(x) != 1]
        if useful:
            options = ", or ".join(useful)
            remedy = f"With the others kept, the model can reach {options}. Loosen one that far."
        elif reachable:
            remedy = f"Drop one of {listing(x.name for x in reachable)}, or loosen several."
        else:
            remedy = "Each can be met alone, but dropping any one is not enough. Loosen several."
        confidence = self.policy.confidence
        how = f" with {100 * confidence:g}% confidence" if confidence > ON_AVERAGE else ""
        raise InputError(
            f"The constraints {asked} cannot all be met{how} on rows that the model has not seen. "
            f"{remedy}"
        )

    def _tightest(self, constraint: Constraint, used: float) -> Constraint:
        """Return the tightest bound, in tenths of a percent, whose limit allows `used`."""

        def loosened(steps: int) -> Constraint:
            return constraint.with_bound((steps if constraint.is_cap else 1000 - steps) / 1000)

        def allows(steps: int) -> bool:
            return self.margins.limit(loosened(steps)) >= used - SLACK

        least = int(self.policy.confidence > ON_AVERAGE)
        return loosened(bisect_left(range(1000), True, least, key=allows))


def _ordinary(cases: Cases) -> Bools:
    """Mark the costs that are not prohibitive, beside what a row's next best decision costs."""
    following = np.where(cases.costs > 0, cases.costs, np.inf).min(axis=0)
    known = np.isfinite(following)
    typical = np.median(following[known]) if known.any() else 0.0
    return np.asarray(cases.costs <= np.maximum(PROHIBITIVE * typical, following))


def _furthest(search: PriceSearch, k: int) -> Floats | None:
    """Return prices that keep the other limits and bring k's count as low as it goes."""
    only = np.where(np.arange(len(search.limits)) == k, OVERRIDING, 0.0)
    samples = [replace(x, costs=x.priced(only) / OVERRIDING) for x in search.samples]
    prices = PriceSearch(samples, np.where(only > 0, 1.0, search.limits), search.max_price).find()
    return None if prices is None else prices * OVERRIDING + only
