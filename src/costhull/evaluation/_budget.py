"""What a capacity did, and what other budgets would have done."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from costhull._types import Label
from costhull.decisions import Constraint


@dataclass(frozen=True)
class BudgetPoint:
    """The outcome with one decision capped at `budget`.

    Attributes
    ----------
    budget : a share of each period's rows (a float), or a number of them (an int).
    share : the share of rows that then got the decision.
    mean_cost, random_cost : the cost per row, and that with as many places given at random.
    """

    budget: float
    share: float
    mean_cost: float
    random_cost: float


@dataclass(frozen=True)
class Budget:
    """One decision's capacity. It applied in each period, or else to all the measured rows.

    Attributes
    ----------
    decision, budget : as given; `budget` is as in a BudgetPoint.
    places : the share of all rows that there were places for.
    tied : the share of the given places that fell among rows which the model cannot tell apart.
    ties : "earlier" if those went to the earlier rows, as in `predict`; "shared" if the rows
        shared them evenly, because they are weighted or are sorted by class.
    curve : a BudgetPoint for each budget that was tried, up to one that is never used up.
    time, period : the column and the unit of the periods, where they have a name.
    """

    decision: Label
    budget: float
    places: float
    tied: float
    ties: Literal["earlier", "shared"]
    curve: tuple[BudgetPoint, ...]
    time: str | None = None
    period: str | None = None

    @property
    def best(self) -> BudgetPoint:
        """The smallest budget of the lowest cost on these rows."""
        costs = [point.mean_cost for point in self.curve]
        enough = min(costs) + 1e-9 * (max(costs) - min(costs))
        return next(point for point in self.curve if point.mean_cost <= enough)

    @property
    def limit(self) -> Constraint:
        """The bound that this sets on all rows together."""
        return Constraint(decision=self.decision, at_most=min(self.places, 1.0))

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain data."""
        return asdict(self) | {"best": asdict(self.best)}
