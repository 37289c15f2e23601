"""The three strategies of Ciraco, Rogalewski and Weiss (2005), and what they save."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from costhull._types import Floats
from costhull.estimators.search._table import TrainingCostTable, ratio_costs


def savings_percent(default: ArrayLike, other: ArrayLike) -> Floats:
    """Return the saving on the default's cost; 0 where both are 0, and NaN where only it is."""
    default, other = np.asarray(default, np.float64), np.asarray(other, np.float64)
    undefined = np.where(other == 0, 0.0, np.nan)
    return np.asarray(np.divide(100 * (default - other), default, undefined, where=default != 0))


def mean_saving(savings: ArrayLike) -> float:
    """Average savings over ratios or tables, leaving out the undefined; 0 if none remain."""
    values = np.asarray(savings, np.float64)
    values = values[~np.isnan(values)]
    return float(values.mean()) if len(values) else 0.0


@dataclass(frozen=True)
class Savings:
    """A strategy against the default, over the evaluation ratios. Means are in percent."""

    mean: float
    mean_without_ties: float
    mean_up_to_even: float
    wins: int
    losses: int
    ties: int

    @classmethod
    def of(cls, ratios: Sequence[str], default: ArrayLike, other: ArrayLike) -> Self:
        """Compare two strategies' total costs, one for each evaluation ratio."""
        saved, sign = savings_percent(default, other), np.sign(np.subtract(default, other))
        dear_misses = [x.values[0, 1] <= x.values[1, 0] for x in map(ratio_costs, ratios)]
        wins, losses, ties = (int((sign == side).sum()) for side in (1, -1, 0))
        every, untied, dear = map(mean_saving, (saved, saved[sign != 0], saved[dear_misses]))
        return cls(every, untied, dear, wins, losses, ties)

    @classmethod
    def overall(cls, tables: Sequence[Self]) -> Self:
        """Average several tables' means, and add their counts."""
        return cls(
            mean_saving([x.mean for x in tables]),
            mean_saving([x.mean_without_ties for x in tables]),
            mean_saving([x.mean_up_to_even for x in tables]),
            sum(x.wins for x in tables),
            sum(x.losses for x in tables),
            sum(x.ties for x in tables),
        )


@dataclass(frozen=True)
class Strategies:
    """The three ways to choose a training ratio, for one evaluation `ratio`.

    Attributes
    ----------
    default : the test cost of training with the evaluation ratio.
    identified, identified_ratio : that of the ratio that was cheapest on the hold-out.
    omniscient, omniscient_ratios : that of the cheapest on the test rows, with all that tie.
    rank : the identified ratio's place by test cost, from 1; ties share the best place.
    """

    ratio: str
    default: float
    identified: float
    identified_ratio: str
    omniscient: float
    omniscient_ratios: tuple[str, ...]
    rank: int

    @classmethod
    def of(cls, holdout: TrainingCostTable, test: TrainingCostTable, ratio: str) -> Self:
        """Choose on `holdout` and price on `test`, two tables of the same models."""
        totals, chosen = test.total_costs(ratio), holdout.cheapest(ratio)[0]
        return cls(
            ratio,
            float(totals[test.by_nearness(ratio)[0]]),
            float(totals[chosen]),
            holdout.names[chosen],
            float(totals.min()),
            tuple(test.names[row] for row in sorted(test.cheapest(ratio))),
            1 + int((totals < totals[chosen]).sum()),
        )
