"""The options that say how a model will be used, and how to split what is measured."""

from dataclasses import dataclass
from typing import Any

from costhull.cli._options import Text, Texts, capacities, member

_MEASURING = "Measuring"


@dataclass(frozen=True)
class Budgeting:
    """The places that there will be, and the periods that they are for."""

    capacity: Texts = member(
        _MEASURING,
        "DECISION=CAP",
        "Give a decision to at most this share or number of each period's rows, as predict "
        "would: call=15% or call=500. Repeatable.",
    )
    period: Text = member(
        _MEASURING, "UNIT", "With --time: day, week, month, quarter, year, or each distinct time."
    )

    def check(self, time: Text, scheduler: Text = None) -> None:
        """Refuse, before any work, what cannot be measured."""
        from costhull.data.rows import check_period, refuse_capacity

        check_period(self.period, time is not None or bool(self.capacity))
        if scheduler is not None:
            refuse_capacity(capacities(self.capacity))

    def arguments(self, time: Any) -> dict[str, Any]:
        """Return these as `evaluate` takes them."""
        return vars(self) | {"time": time, "capacity": capacities(self.capacity)}


@dataclass(frozen=True)
class Measuring(Budgeting):
    """What `fit` and `evaluate` measure, beyond the cost of all rows together."""

    by: Text = member(_MEASURING, "COLUMN", "Give the outcomes of each of this column's groups.")
    volume: int | None = member(_MEASURING, "ROWS", "Give totals for this many rows.", min=1)
