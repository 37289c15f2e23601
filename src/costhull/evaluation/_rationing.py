"""Measuring under a capacity: each period's places go to its rows that gain most."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, Keyword, listing
from costhull._types import ColumnLike, Floats, Ints, Label
from costhull.costs import CostMatrix, costs_for_rows, options_of
from costhull.data.rows import Batch, Cut
from costhull.decisions import (
    Constraint,
    alike_rows,
    are_few,
    bids,
    check_capacity,
    expected_costs,
    fill_places,
    read_capacity,
    share_places,
    tied_places,
)
from costhull.evaluation._budget import Budget, BudgetPoint
from costhull.evaluation._models import Answer
from costhull.metrics import find_decisions
from costhull.model import Classifier, find_fitted

# The budgets that are tried, as multiples of the one that was given.
_MULTIPLES = (0, 0.2, 0.4, 0.6, 0.8, 1.25, 1.5, 2, 2.5, 3, 4, 6)
# Rows are sorted by class if it changes less often than this share of what chance gives.
_SORTED = 0.2

_Caps = dict[int, float]
# From each decision's places, out of so many rows, to the rows' expected costs and first choices.
_Offers = Callable[[Ints, int], tuple[Floats, Ints]]


@dataclass(frozen=True, eq=False)
class Spent:
    """One batch's sums, in weights under the assumed class shares.

    Attributes
    ----------
    period, cases, weight : its period, its rows or cases, and their weight.
    options : (decisions,), the cost of each decision for all its rows.
    places, tied : (decisions,), the places, and those that were given among equal rows.
    made, paid : for each capped decision and each of its budgets, the decisions and their cost.
    """

    period: int
    cases: int
    weight: float
    options: Floats
    places: Floats
    tied: Floats
    made: dict[int, Floats]
    paid: dict[int, Floats]


@dataclass(frozen=True, eq=False)
class Rationing:
    """A capacity, and what is known of all the measured rows before any is decided.

    Attributes
    ----------
    caps : by decision's position, a share (a float) or a number of rows (an int).
    cases : each period's rows or cases.
    class_weights : what a row of each class weighs under the assumed class shares.
    in_order : whether ties go to the earlier rows, as in `predict`.
    tries_others : whether other budgets are measured too.
    """

    costs: CostMatrix
    caps: _Caps
    cases: Ints
    class_weights: Floats
    in_order: bool
    tries_others: bool = True

    @classmethod
    def of(
        cls,
        capacity: Any,
        costs: CostMatrix,
        actual: Ints,
        weights: Floats,
        cases: Ints,
        class_weights: Floats,
    ) -> Self:
        """Plan for rows of these classes and weights, of which each period has `cases`."""
        caps = read_capacity(capacity, costs.decisions)
        if not caps:
            raise InputError(Keyword("capacity"), " names no decision. Give one, or leave it out.")
        for size in np.unique(cases[cases > 0]).tolist():
            check_capacity(capacity, costs.decisions, size)
        sizes = weights * class_weights[actual]
        single = np.allclose(sizes, sizes[0]) and weights[0] < 1.5
        # The earlier rows would then be the ones known to be of one class.
        by_chance = len(actual) - (np.bincount(actual) ** 2).sum() / len(actual)
        by_class = np.count_nonzero(np.diff(actual)) < _SORTED * by_chance
        return cls(costs, caps, cases, class_weights, bool(single and not by_class))

    def budgets_for(self, decision: int) -> list[float]:
        """List the budgets to try, in the form of the one that was given."""
        cap = self.caps[decision]
        if not self.tries_others:
            return [cap]
        most = int(self.cases.max()) if isinstance(cap, int) else 1.0
        round_ = [x * 10.0**power for power in range(-4, 13) for x in (1, 2, 5)]
        tried = [float(f"{cap * x:.2g}") for x in _MULTIPLES] + [x for x in round_ if x > 6 * cap]
        tried += [] if isinstance(cap, int) else [tenth / 10 for tenth in range(1, 10)]
        # Budgets a row or two apart would show what those rows came to.
        rows_in_one, kept = self.cases.max() / most, {cap}
        for budget in (type(cap)(x) for x in tried if x < most):
            if not are_few(np.abs(budget - np.array([*kept])) * rows_in_one).any():
                kept.add(budget)
        return sorted(kept | {most})

    def apply(
        self,
        model: Classifier | None,
        rows: Batch,
        answer: Answer,
        weights: Floats,
        cases: Floats,
        period: Ints,
        spent: list[Spent],
    ) -> Floats:
        """Return the share (rows, decisions) of each row that gets each decision.

        What each period's batch came to is added to `spent`, which holds the earlier ones.
        """
        actual, shares = rows.actual(self.costs), np.eye(len(self.costs.decisions))[answer.decided]
        options = options_of(costs_for_rows(self.costs, rows.X, rows.row_costs), actual)
        sizes = weights * self.class_weights[actual]
        for at in np.unique(period[sizes > 0]).tolist():
            some = np.flatnonzero((period == at) & (sizes > 0))
            offers = self._offers(model, rows.take(some, weights[some]), answer.take(some))
            before = sum(x.cases for x in spent if x.period == at)
            batch = _Batch(self, at, before, max(round(cases[some].sum()), 1), sizes[some], offers)
            shares[some] = batch.decide(self.caps)
            spent.append(batch.spent(shares[some], options[some]))
        return shares

    def _offers(self, model: Classifier | None, rows: Batch, answer: Answer) -> _Offers:
        labels = self.costs.decisions
        if (fitted := find_fitted(model)) is None:
            if answer.proba is None:
                raise InputError(
                    Keyword("capacity"),
                    f" ranks the rows by their probabilities, and {type(model).__name__} gives "
                    "none. Use a model with predict_proba.",
                )
            cells = costs_for_rows(self.costs, rows.X, rows.row_costs)
            offer = expected_costs(answer.proba, cells), answer.decided
            return lambda *_: offer
        X = fitted.prepare(rows.X)
        if rows.row_costs is None and find_fitted(fitted.proxy) is not None:
            return self._offers(fitted.proxy, replace(rows, X=X), answer)
        own = find_decisions(fitted.decisions.tolist(), labels)
        if lacking := [label for at, label in enumerate(labels) if at not in own]:
            raise InputError(
                Keyword("capacity"),
                f" needs a model that can make every decision, and this cannot make "
                f"{listing(lacking)}. Give it these costs, with model.with_costs.",
            )
        made, cells = fitted.decide(rows.X, rows.row_costs), fitted.policy.cells(X, rows.row_costs)

        def offers(places: Ints, n_rows: int) -> tuple[Floats, Ints]:
            room = dict(zip(fitted.policy.costs.decisions, places[own].tolist(), strict=True))
            expected, choice, _ = bids(
                fitted.policy, made.proba, cells, made.index, room, n_rows, X
            )
            return expected[:, np.argsort(own)], own[choice]

        return offers

    def budgets(
        self, spent: Sequence[Spent], constraints: Sequence[Constraint], rest: Label | None
    ) -> tuple[Budget, ...]:
        """Sum up the batches. At random, the rows without a place get the decision `rest`."""
        classes, labels = self.costs.classes, self.costs.decisions
        caps = [x.cells(classes, labels)[1] for x in constraints if x.is_cap and x.actual is None]
        capped = np.isin(np.arange(len(labels)), [*caps, *self.caps])
        periods = sorted({x.period for x in spent})
        by_period = [[x for x in spent if x.period == at] for at in periods]
        options = np.array([sum(x.options for x in own) for own in by_period])
        found = []
        for (at, cap), limit in zip(self.caps.items(), self.limits(spent), strict=True):
            tried = self.budgets_for(at)
            made = np.array([sum(x.made[at] for x in own) for own in by_period])
            sizes = made.sum(axis=2, keepdims=True)
            total, used = sum(x.weight for x in spent), made[:, :, at].sum(axis=0)
            chances = made / sizes * capped
            chances[:, :, 0 if rest is None else labels.index(rest)] += 1 - chances.sum(axis=2)
            random = np.einsum("pbd,pd->b", chances, options)
            paid = np.sum([x.paid[at] for x in spent], axis=0)
            figures = (np.column_stack([used, paid, random]) / total).tolist()
            points = [BudgetPoint(x, *row) for x, row in zip(tried, figures, strict=True)]
            # Past the last budget that changes anything, only the given one is of interest.
            changes = np.flatnonzero(~np.isclose(used, used[-1]) | ~np.isclose(paid, paid[-1]))
            needed = changes.max(initial=-1) + 1
            curve = [x for n, x in enumerate(points) if n <= needed or x.budget == cap]
            given = used[tried.index(cap)]
            found.append(
                Budget(
                    self.costs.decisions[at],
                    cap,
                    limit.bound,
                    float(sum(x.tied[at] for x in spent) / given) if given else 0.0,
                    "earlier" if self.in_order else "shared",
                    tuple(x for x in curve if not np.isnan(x.mean_cost)),
                )
            )
        return tuple(found)

    def limits(self, spent: Sequence[Spent]) -> list[Constraint]:
        """Return the bounds that the places set on all the rows together."""
        total = sum(x.weight for x in spent)
        places = (np.sum([x.places for x in spent], axis=0) / total).clip(max=1.0).tolist()
        return [
            Constraint(decision=self.costs.decisions[at], at_most=places[at]) for at in self.caps
        ]


def period_cases(periods: Cut | None, time: ColumnLike | None, cases: Floats) -> tuple[Ints, Ints]:
    """Return each row's period, and the cases that each period's places are for."""
    period: Ints = np.zeros(len(cases), np.intp)
    if periods is not None:
        period, cases = periods.assign(time), cases * ~periods.precede(time)
    return period, np.bincount(period, cases).round().astype(np.intp)


class _Batch:
    """The rows of one period that one model decides, which come after `before` of its cases."""

    def __init__(
        self,
        plan: Rationing,
        period: int,
        before: int,
        cases: int,
        sizes: Floats,
        offers: _Offers,
    ) -> None:
        self.plan, self.period, self.before, self.cases = plan, period, before, cases
        self.sizes, self.offers = sizes, offers
        self._merged: tuple[Floats, tuple[Floats, Ints, Ints]] | None = None

    def places(self, caps: _Caps) -> Ints | None:
        """Return its part of the period's places, so that the parts add up; None if too few."""
        labels, whole = self.plan.costs.decisions, max(int(self.plan.cases[self.period]), 1)
        given = {labels[at]: "100%" if x == 1 and type(x) is float else x for at, x in caps.items()}
        try:
            all_ = check_capacity(given, labels, whole).tolist()
        except InputError:
            return None
        start, end = self.before, self.before + self.cases
        places = np.array([x * end // whole - x * start // whole for x in all_])
        places[places.argmax()] += max(self.cases - places.sum(), 0)
        return places

    def kinds(self, expected: Floats, choice: Ints) -> tuple[Floats, Ints, Ints]:
        # They change only where a budget takes over from a constraint.
        if self._merged is None or not np.array_equal(self._merged[0], expected):
            self._merged = expected, alike_rows(expected, choice)
        return self._merged[1]

    def decide(self, caps: _Caps) -> Floats:
        """Return each row's share of each decision, or NaN if the places are too few."""
        d = len(self.plan.costs.decisions)
        if (places := self.places(caps)) is None:
            return np.full((len(self.sizes), d), np.nan)
        expected, choice = self.offers(places, self.cases)
        if self.plan.in_order:
            return np.eye(d)[fill_places(expected, choice, places)]
        loss, first, kind = self.kinds(expected, choice)
        sizes = np.bincount(kind, self.sizes) * (self.cases / self.sizes.sum())
        return share_places(loss, first, sizes, places)[kind]

    def spent(self, shares: Floats, options: Floats) -> Spent:
        """Sum up the decisions that were made, and those of every other budget."""
        caps, places = self.plan.caps, self.places(self.plan.caps)
        assert places is not None
        kind = self.kinds(*self.offers(places, self.cases))[2]
        tied = tied_places(kind, self.sizes[:, None] * shares)
        made, paid = {}, {}
        for at in caps:
            tried = (self.decide(caps | {at: x}) for x in self.plan.budgets_for(at))
            sums = np.array([[*self.sizes @ x, (self.sizes @ (x * options)).sum()] for x in tried])
            made[at], paid[at] = sums[:, :-1], sums[:, -1]
        room = places * (self.sizes.sum() / self.cases)
        weight = float(self.sizes.sum())
        return Spent(self.period, self.cases, weight, self.sizes @ options, room, tied, made, paid)
