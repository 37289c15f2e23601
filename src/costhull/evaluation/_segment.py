"""The results for one period, or one group."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from costhull._types import Label
from costhull.evaluation._intervals import Interval

if TYPE_CHECKING:
    from costhull.evaluation._summary import ConstraintCheck


@dataclass(frozen=True)
class Ratio:
    """A group's figure over that of the best-treated group, which is named `to`.

    The interval allows for that group's having been picked from several.
    """

    ratio: float
    interval: Interval
    to: str


@dataclass(frozen=True, eq=False)
class Segment:
    """How the measured rows of one period or group fared, under the summary's class shares.

    Attributes
    ----------
    name : such as "2009 Q3", or the group's value.
    n_rows, share : its measured rows, or cases if the weights are counts, and its share of all.
    mean_cost, mean_cost_interval : its cost per row.
    baseline_cost, saved, savings : as in the summary's first Baseline, on these rows.
    decision_shares : `{decision: share of its rows}`.
    class_shares : `{class: share of its rows}`.
    error_rates : `{class: share of its rows that missed their cheapest decision}`, for the
        classes with five rows or more.
    """

    name: str
    n_rows: int
    share: float
    mean_cost: float
    mean_cost_interval: Interval
    baseline_cost: float
    saved: float
    saved_interval: Interval
    savings: float
    savings_interval: Interval
    decision_shares: dict[Label, float]
    decision_share_intervals: dict[Label, Interval]
    class_shares: dict[Label, float]
    error_rates: dict[Label, float]
    error_rate_intervals: dict[Label, Interval]

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain data."""
        return asdict(self)


@dataclass(frozen=True, eq=False)
class Period(Segment):
    """A Segment with its first and last time, and a ConstraintCheck for each constraint.

    The checks' intervals are wide enough to hold in all periods at once.
    """

    start: Any
    end: Any
    constraints: tuple[ConstraintCheck, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain data."""
        checks = [check.to_dict() | {"held": not check.missed} for check in self.constraints]
        return vars(self) | {"constraints": checks}


@dataclass(frozen=True, eq=False)
class Group(Segment):
    """A Segment with its Ratios to the best-treated groups.

    Attributes
    ----------
    cost_ratio : its avoidable cost over the lowest.
    decision_ratios : for each decision, its share over the highest.
    error_ratios : for each class, its error rate over the lowest.
    """

    cost_ratio: Ratio
    decision_ratios: dict[Label, Ratio]
    error_ratios: dict[Label, Ratio]
