"""Costs that were given as gains are computed as costs, and spoken of as profit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from costhull.costs._words import format_number

_T = TypeVar("_T")


@dataclass(frozen=True)
class Wording:
    """The words and signs for a reader: `say = costs.wording`. Every text and page uses it.

    Pass it costs. A difference, such as a saving or a regret, keeps its sign either way.

    Examples
    --------
    >>> say = Wording(benefits=True)
    >>> f"{say.noun} a row: {say.amount(-3.0)}, within {say.interval((-4.0, -2.0))}"
    'profit a row: 3.0, within (2.0, 4.0)'
    >>> f"It {say.outcome(-3.0)}, and {say('saves', 'adds')} 1."
    'It earns 3, and adds 1.'
    """

    benefits: bool = False

    def __call__(self, of_costs: _T, of_gains: _T) -> _T:
        """Choose between two ways to put something."""
        return of_gains if self.benefits else of_costs

    @property
    def noun(self) -> str:
        """What decisions come to."""
        return self("cost", "profit")

    @property
    def cells(self) -> str:
        """What the matrix holds."""
        return self("costs", "gains")

    @property
    def better(self) -> str:
        """Of lower cost."""
        return self("cheaper", "more profitable")

    @property
    def best(self) -> str:
        """Of the lowest cost."""
        return self("cheapest", "most profitable")

    def amount(self, cost: float) -> float:
        """Return a cost with the reader's sign."""
        return self(cost, 0.0 - cost)

    def interval(self, costs: tuple[float, float]) -> tuple[float, float]:
        """Return an interval of costs with the reader's signs, from low to high."""
        return self(costs, (self.amount(costs[1]), self.amount(costs[0])))

    def outcome(self, cost: float, write: Callable[[float], str] = format_number) -> str:
        """Put a cost as a verb and a size: `costs 3`, `earns 3` or `loses 3`."""
        if cost < 0 or (cost == 0 and self.benefits):
            return f"earns {write(0.0 - cost)}"
        return f"{self('costs', 'loses')} {write(cost)}"
