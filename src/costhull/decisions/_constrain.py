"""Setting a policy's surcharges so that constraints hold on out-of-fold rows."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from costhull._errors import InputError, advice, listing, quote
from costhull._types import Bools, Floats
from costhull.decisions._confidence import (
    ON_AVERAGE,
    Margins,
    as_folds_predict,
    exception_share,
    exceptions,
)
from costhull.decisions._constraint import SLACK, Constraint, ConstraintResult
from costhull.decisions._held_out import HeldOut
from costhull.decisions._least_cost import expected_costs
from costhull.decisions._policy import Policy
from costhull.decisions._prices import PriceSearch
from costhull.decisions._programme import Allowance, Cases

# A constraint on one class also charges the others this share of its price. Otherwise no price
# could reach a row to which the model wrongly gives that class no chance at all.
DOUBT = 1e-6
# A price that makes a constraint matter far more than the costs, which then only break ties.
OVERRIDING = 1e3
# A cost this many times the usual ones means "never", and must not set the search's precision.
PROHIBITIVE = 1e4


def charged_cells(policy: Policy, constraints: Sequence[Constraint]) -> tuple[Floats, Bools]:
    """Return the share of each price that falls on each class, and on which decisions.

    A floor on one decision is a cap on all the others, and a precision is a cap on the classes
    that are wrong for its decision. A total's price falls on the amount, and so on no class.
    """
    decisions = policy.costs.decisions
    rows = np.empty((len(constraints), len(policy.classes)))
    counted = np.empty((len(constraints), len(decisions)), dtype=bool)
    for k, constraint in enumerate(constraints):
        among, column = constraint.cells(policy.classes, decisions)
        among = exceptions(constraint, policy) if constraint.precision else among
        rows[k] = np.where(among, 1.0, DOUBT) * (constraint.total is None)
        on_itself = constraint.is_cap or constraint.precision
        counted[k] = (np.arange(len(decisions)) == column) == on_itself
    return rows, counted


def surcharges(
    policy: Policy, results: Sequence[ConstraintResult], credits: Floats | float = 0.0
) -> Floats:
    """Return what these constraints add to the costs (classes, decisions).

    `credits` are the shares of their prices that every row which they count gets back.
    """
    rows, counted = charged_cells(policy, [result.constraint for result in results])
    return np.asarray(((rows.T - credits) * [result.surcharge for result in results]) @ counted)


def with_results(
    policy: Policy, results: Sequence[ConstraintResult], gap: float, credits: Floats | float = 0.0
) -> Policy:
    """Return the policy that charges these constraints' surcharges."""
    added = surcharges(policy, results, credits)
    surcharge = added if added.any() else None
    return replace(policy, surcharge=surcharge, constraints=tuple(results), gap=gap)


def constrain(
    policy: Policy, constraints: Sequence[Constraint], held_out: HeldOut, *, spare: float = 0.0
) -> Policy:
    """Return `policy` with surcharges that keep `constraints`, or say what can be reached.

    They hold with the policy's confidence. `spare` is a share of their leeway to leave unused.
    """
    problem = _Problem(
        replace(policy, surcharge=None, constraints=()), constraints, held_out, spare
    )
    try:
        return problem.solve(problem.ordinary)
    except InputError:
        # A cost that is prohibitive in only some rows may have to be paid. One in all never is.
        payable = [x | x.any(axis=1, keepdims=True) for x in problem.ordinary]
        if all(map(np.array_equal, payable, problem.ordinary)):
            raise
        return problem.solve(payable)


class _Attempt(NamedTuple):
    """A search in which each precision pays `credits` back, and the prices that it found."""

    search: PriceSearch
    credits: Floats
    prices: Floats | None

    @property
    def cost(self) -> float:
        cases = self.search.cases
        return math.inf if self.prices is None else cases.cost(cases.choose(self.prices))


class _Problem:
    """The constraints as limits on shares, which must be kept on each of some samples."""

    def __init__(
        self, policy: Policy, constraints: Sequence[Constraint], held_out: HeldOut, spare: float
    ) -> None:
        self.policy, self.constraints, self.spare = policy, constraints, spare
        self.rows, self.counted = charged_cells(policy, constraints)
        self.sure, summaries = policy.confidence > ON_AVERAGE, [held_out]
        if held_out.trained is not None:
            summaries.append(held_out.trained)
            if self.sure:
                summaries.append(as_folds_predict(held_out.trained, held_out))
        self.totals = {k: x for k, x in enumerate(constraints) if x.total is not None}
        self.precise = np.array([x.precision for x in constraints])
        # A total is counted in mean amounts, so that its price is of the size of the others.
        self.units = np.ones(len(constraints))
        for k, total in self.totals.items():
            self.units[k] = max(self._mean_amount(total, x) for x in summaries) or 1.0
        self.samples = [self._cases(summary) for summary in summaries]
        self.n_measured = len(self.samples)
        self.margins = Margins(policy, held_out)
        # No sample shows that there will be no exception, so no row of any class may risk one.
        self.absolute = (
            np.array([self.sure and exception_share(x) == 0 for x in constraints]) & ~self.precise
        )
        if self.absolute.any():
            self.samples += [
                replace(x, actual=np.outer(self.absolute, x.weight)) for x in self.samples[:2]
            ]
        self.ordinary = [_ordinary(x) for x in self.samples]

    def _mean_amount(self, total: Constraint, held_out: HeldOut) -> float:
        if total.total not in held_out.amounts:
            raise InputError(
                f"{quote(str(total))} sums {quote(total.total)}, which the model did not keep for "
                "the rows on which its decisions are set. Fit it again with this constraint."
            )
        weights = self.policy.weigh(held_out)[1].sum(axis=1)
        return float(np.average(total.amounts(held_out.amounts), weights=weights))

    def _cases(self, held_out: HeldOut) -> Cases:
        proba, counts, cells = self.policy.weigh(held_out)
        costs = np.ascontiguousarray(expected_costs(proba, self.policy.adjusted(cells)).T)
        chance, actual = self.rows @ proba.T, (self.rows == 1) @ counts.T
        sizes = np.where(self.precise, counts.sum(), actual.sum(axis=1))
        for k, total in self.totals.items():
            chance[k] = total.amounts(held_out.amounts) / self.units[k]
            actual[k], sizes[k] = chance[k] * counts.sum(axis=1), counts.sum()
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
            chance,
            actual / sizes[:, None],
            self.counted,
            sizes / counts.sum(),
        )

    def solve(self, payable: Sequence[Bools]) -> Policy:
        """Return the policy, working in a unit that makes `payable` costs about 1."""
        dearest = [(x.costs * at).max(axis=0) for x, at in zip(self.samples, payable, strict=True)]
        unit = float(dearest[0] @ self.samples[0].weight) or 1.0
        self.scaled = [replace(x, costs=x.costs / unit) for x in self.samples]
        self.max_price = 4 * max(1.0, *(x.max() / unit for x in dearest)) / DOUBT
        if self.totals and self.sure:
            self._size_totals()
        attempts = self._attempts(self.constraints)
        search, credits, prices = best = min(attempts, key=lambda x: round(x.cost, 9))
        if prices is None:
            prices = self._rescue(search)
        multipliers, gap = search.bound(prices)
        if best is not attempts[0] and attempts[0].prices is not None:
            # Only the programme with credits bounds the cost, and prices one more exception.
            multipliers, gap = attempts[0].search.bound(attempts[0].prices)
            gap = max(0.0, gap + best.cost - attempts[0].cost)
        counted = self.counted[:, search.cases.choose(prices)]
        used = (counted * search.cases.actual).sum(axis=1) * self.units
        used /= np.where(self.precise, (counted @ search.cases.weight).clip(1e-300), 1)
        # These must also outweigh whatever a new row, with a larger amount, could gain.
        overriding = OVERRIDING * self.max_price + prices.sum() / DOUBT
        prices = np.where(self.absolute, overriding, prices)
        results = [
            ConstraintResult(x, _figure(x, share), float(multiplier), float(price))
            for x, share, multiplier, price in zip(
                self.constraints,
                used,
                multipliers * unit / self.units,
                prices * unit / self.units,
                strict=True,
            )
        ]
        return with_results(self.policy, results, gap * unit, credits)

    def _size_totals(self) -> None:
        """A total's margin depends on the rows that it sums, so solve once without one."""
        self.margins.sizes.clear()
        search, _, prices = min(self._attempts(self.constraints), key=lambda x: x.cost)
        choice = None if prices is None else search.cases.choose(prices)
        for k, total in self.totals.items():
            self.margins.observe(total, search.cases.weight > 0)
            if choice is not None:
                self.margins.observe(total, self.counted[k, choice])

    def _attempts(self, constraints: Sequence[Constraint]) -> list[_Attempt]:
        """Search for prices, in two ways if there is a precision.

        A row that is right makes room for others, so at least cost each gets the bound's share of
        the price back. But a high price then only picks the rows whose own chance is within the
        bound. If those are not precise enough, a price without credit can pick fewer.
        """
        limits = np.array([0.0 if x.precision else self.margins.limit(x) for x in constraints])
        if short := [x for x, limit in zip(constraints, limits, strict=True) if limit < 0]:
            raise self.margins.too_few(min(short, key=exception_share))
        limits *= (1 - self.spare) / self.units
        allowances = {k: self._allowance(x) for k, x in enumerate(constraints) if x.precision}
        full = np.array([exception_share(x) for x in constraints]) * self.precise
        attempts = []
        for credits in [full, 0 * full] if full.any() else [full]:
            samples = [
                replace(x, chance=x.chance - credits[:, None], allowances=allowances)
                for x in self.scaled
            ]
            search = PriceSearch(samples, limits, self.max_price)
            attempts.append(_Attempt(search, credits, prices := search.find()))
            if prices is not None and not prices[self.precise].any():
                break
        return attempts

    def _allowance(self, precision: Constraint) -> Allowance:
        whole = self.margins.allowance(precision)
        return lambda made: whole(made) * (1 - self.spare)

    def _rescue(self, search: PriceSearch) -> Floats:
        """Push each constraint as far as the others allow: that meets all, or shows the limit."""
        reachable = []
        for k, constraint in enumerate(self.constraints):
            if constraint.precision:
                # That takes many searches, and only a user's own bound needs the advice.
                reachable += [] if self.spare else self._most_precise(k)
            elif (prices := _furthest(search, k)) is not None:
                if not search.broken(prices).any():
                    return search.relax(prices)
                samples = search.samples[: self.n_measured]
                used = max(x.usage(x.choose(prices))[1][k] for x in samples)
                reachable.append(self._tightest(constraint, used * self.units[k]))
        raise self._conflict(reachable)

    def _conflict(self, reachable: Sequence[Constraint]) -> InputError:
        asked = " and ".join(quote(str(constraint)) for constraint in self.constraints)
        options = ", or ".join(
            quote(str(x)) for x in reachable if x.total or exception_share(x) != 1
        )
        how = f" with {100 * self.policy.confidence:g}% confidence" if self.sure else ""
        how += " on rows that the model has not seen."
        if len(self.constraints) == 1:
            remedy = f"It can reach {options}. Loosen it that far" if options else "Drop it"
            lower = advice(", add rows, or lower {confidence}.") if self.sure else "."
            return InputError(f"The constraint {asked} cannot be met{how} {remedy}", lower)
        if options:
            remedy = f"With the others kept, the model can reach {options}. Loosen one that far."
        elif reachable:
            remedy = f"Drop one of {listing(x.name for x in reachable)}, or loosen several."
        else:
            remedy = "Dropping any one is not enough. Loosen several."
        return InputError(f"The constraints {asked} cannot all be met{how} {remedy}")

    def _tightest(self, constraint: Constraint, used: float) -> Constraint:
        """Return the tightest bound whose limit allows `used`, to three digits."""
        if constraint.total is not None:
            bound = max(used * constraint.per, constraint.bound)
            while self.margins.limit(constraint.with_bound(bound)) < used:
                bound *= 1.005
            return constraint.with_bound(float(f"{bound * 1.01:.3g}"))

        def allows(steps: int) -> bool:
            return self.margins.limit(_loosened(constraint, steps)) >= used - SLACK

        return _loosened(constraint, bisect_left(range(1000), True, int(self.sure), key=allows))

    def _most_precise(self, k: int) -> list[Constraint]:
        """Return the tightest bound, in whole percent, that precision k can be given, if any."""
        constraints, precision = list(self.constraints), self.constraints[k]

        def is_met(percent: int) -> bool:
            constraints[k] = _loosened(precision, 10 * percent)
            return any(x.prices is not None for x in self._attempts(constraints))

        if not is_met(100):
            return []
        start = math.floor(100 * exception_share(precision))
        return [_loosened(precision, 10 * bisect_left(range(100), True, start, key=is_met))]


def _loosened(constraint: Constraint, steps: int) -> Constraint:
    """Return a bound on a share with so many tenths of a percent of leeway."""
    return constraint.with_bound((steps if constraint.is_cap else 1000 - steps) / 1000)


def _figure(constraint: Constraint, used: float) -> float:
    """Turn what is used of a constraint's leeway into the figure that it bounds."""
    if constraint.total is not None:
        return float(used * constraint.per)
    return float(np.clip(used if constraint.is_cap else 1 - used, 0, 1))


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
