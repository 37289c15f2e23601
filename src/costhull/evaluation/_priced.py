"""What each policy's decisions cost in each cell."""

import numpy as np

from costhull._types import Floats, Ints
from costhull.costs import CostMatrix
from costhull.evaluation._intervals import Measure
from costhull.evaluation._tally import Tallied

# The columns of `Tallied.decided`, and of `Tallied.segment`.
MODEL, LIKELIEST, CURRENT = range(3)
PERIOD, GROUP = range(2)


class Regrets:
    """The cells' costs, and their regrets: costs less that of each row's cheapest decision."""

    def __init__(self, cells: Tallied, costs: CostMatrix) -> None:
        self.cells = cells
        self.row: Ints
        # With one matrix, a class's cells share a row of costs.
        if cells.row_costs.shape[1]:
            self.row, options = np.arange(len(cells)), cells.row_costs[:, :-1]
            floor = cells.row_costs[:, -1]
        else:
            self.row, options, floor = cells.actual, costs.values, costs.values.min(axis=1)
        self.regrets = np.maximum(options - floor[:, None], 0.0)
        self.floor: Floats = floor[self.row]
        # The decisions that are some row's cheapest. One that means "never" is not among them.
        self.sensible = np.flatnonzero((self.regrets == 0).any(axis=0))

    def regret(self, policy: int) -> Measure:
        """An unseen row may get any decision that was made; if just one was, any sensible one."""
        decided = self.cells.decided[:, policy]
        made = np.unique(decided)
        possible = self.regrets[:, made if len(made) > 1 else np.union1d(made, self.sensible)]
        least, most = possible.min(axis=1)[self.row], possible.max(axis=1)[self.row]
        return Measure(self.regrets[self.row, decided], least, most)

    def constant(self, decision: int) -> Measure:
        regret = self.regrets[self.row, decision]
        return Measure(regret, regret, regret)

    def by_lot(self, chances: Floats) -> Measure:
        """Each period's rows get the decisions with these chances (periods, decisions)."""
        regret = (self.regrets[self.row] * chances[self.cells.segment[:, PERIOD]]).sum(axis=1)
        return Measure(regret, regret, regret)

    def cost(self, regret: Measure) -> Measure:
        value, least, most = (self.floor + x for x in (regret.value, regret.least, regret.most))
        return Measure(value, least, most, regret.drift)
