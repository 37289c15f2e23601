"""What each constraint comes to on measured rows, with its interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from costhull._types import Array, Bools, Floats, TableLike
from costhull.costs import CostMatrix
from costhull.decisions import Constraint, single_decisions_within
from costhull.evaluation._intervals import Interval, Measure, Population
from costhull.evaluation._summary import ConstraintCheck

# A constraint that was set with this confidence has a margin for the noise of setting it.
SURE = 0.9


def summed_amounts(constraints: Sequence[Constraint], X: TableLike) -> list[Floats]:
    """Return the column that each total sums, as a `Tally` takes them."""
    return [x.amounts(X) for x in constraints if x.total is not None]


@dataclass(frozen=True, eq=False)
class Checker:
    """Measures `constraints` on a sample whose cells have their `summed_amounts`."""

    constraints: Sequence[Constraint]
    sample: Population
    costs: CostMatrix

    def check(
        self, constraint: Constraint, policy: int, price: float = 0.0, confidence: float = 0.0
    ) -> ConstraintCheck:
        """Measure one of the tally's policies, which set the constraint with that confidence."""
        among, column = constraint.cells(self.costs.classes, self.costs.decisions)
        hit = self.sample.cells.decided[:, policy] == column
        if constraint.total is not None:
            share, interval = self._total(constraint, column, hit)
        elif constraint.precision:
            share, interval = self._precision(among, column, hit)
        else:
            actual = None if constraint.actual is None else int(among.argmax())
            share, interval = self.sample.rate(actual, column, hit)
        # A bound that was set with little margin is met by the measured rows as often as not,
        # whatever the truth, so then only the interval can vouch for it.
        holds = constraint.holds
        held = holds(share) and (confidence >= SURE or all(map(holds, interval)))
        return ConstraintCheck(constraint, share, interval, price, held, self._overall(constraint))

    def obeys(self, chance_of: Callable[[int], Array]) -> bool:
        """Tell whether all are kept if each cell has this chance of each decision."""
        figures = ((x, self._figure(x, chance_of)) for x in self.constraints)
        return all(np.isnan(figure) or x.holds(figure) for x, figure in figures)

    def single_decisions(self) -> Bools:
        """Tell of each decision whether making it for every row would keep them all."""
        overall = [self._overall(x) for x in self.constraints]
        return single_decisions_within(self.constraints, self.costs, overall)

    def amounts(self, total: Constraint) -> Floats:
        """Return what each cell's rows would add to a total."""
        at = [x for x in self.constraints if x.total is not None].index(total)
        return self.sample.cells.summed[:, at] * total.per

    def _overall(self, constraint: Constraint) -> float:
        figure = self._figure(constraint, lambda _: np.ones(len(self.sample.cells)))
        return 1.0 if np.isnan(figure) else figure

    def _figure(self, constraint: Constraint, chance_of: Callable[[int], Array]) -> float:
        among, column = constraint.cells(self.costs.classes, self.costs.decisions)
        mean, made, counted = self.sample.mean, chance_of(column), among[self.sample.cells.actual]
        if constraint.total is not None:
            return mean(made * self.amounts(constraint))
        whole = mean(made if constraint.precision else counted)
        return mean(made * counted) / whole if whole else float("nan")

    def _total(self, total: Constraint, decision: int, hit: Bools) -> tuple[float, Interval]:
        sample, amounts = self.sample, self.amounts(total)
        # An unseen row may be as large as the largest that got the decision.
        most = np.minimum(amounts, amounts[hit].max() if hit.any() else np.inf)
        measure = Measure(amounts * hit, np.zeros(len(hit)), most)
        figure = sample.mean(measure.value)
        each = figure / (sample.mean(hit) or 1.0)
        by_model, drift = (x.sum(axis=-1) * each for x in self._by_model(decision))
        spread = sample.stretched(figure, sample.interval(measure), by_model, float(drift))
        return figure, (max(spread[0], 0.0), spread[1])

    def _precision(self, among: Bools, decision: int, hit: Bools) -> tuple[float, Interval]:
        sample, counted = self.sample, among[self.sample.cells.actual]
        if not (made := sample.mean(hit)):
            return float("nan"), (0.0, 1.0)
        share = min(sample.mean(hit & counted) / made, 1.0)

        def excess(bound: float, side: int) -> float:
            """Return a limit of how far the decision's rows are above a bound (Fieller)."""
            above = counted - bound
            measure = Measure(hit * above, np.minimum(above, 0), np.maximum(above, 0))
            return sample.interval(measure)[side]

        low, high = (
            optimize.brentq(excess, end, share, (side,), xtol=1e-7)
            if excess(end, side) * excess(share, side) < 0
            else end
            for side, end in enumerate((0.0, 1.0))
        )
        by_model, drift = (x @ (among - share) / made for x in self._by_model(decision))
        low, high = sample.stretched(share, (low, high), by_model, float(drift))
        return share, (max(low, 0.0), min(high, 1.0))

    def _by_model(self, decision: int) -> tuple[Floats, Floats]:
        """Return, by class, the share of all rows that each fold's model gives the decision.

        The second is how much more the kept model does.
        """
        sample, c = self.sample, len(self.costs.classes)
        if sample.refits is None:
            return np.empty((0, c)), np.zeros(c)
        shares = np.bincount(sample.cells.actual, sample.weights, c)
        folds, drift = sample.refits.folds[:, :, decision], sample.refits.drift[:, decision]
        return folds * shares, drift * shares
