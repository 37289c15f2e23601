"""Who wins over the draws, and how clearly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from costhull._types import Bools, Floats, Label

BASELINE, RANDOM = "best single decision", "same budget at random"
# A leader is clear if it is cheaper than each rival in this share of the draws, which is when the
# two-sided 95% interval of their difference lies above 0.
CLEAR = 0.975


def interval_of(draws: Floats) -> tuple[float, float]:
    """Return the 95% interval that leaves out, at each end, the draws that `CLEAR` forgives."""
    ordered, beyond = np.sort(draws), int((1 - CLEAR + 1e-12) * len(draws))
    return float(ordered[beyond]), float(ordered[-1 - beyond])


@dataclass(frozen=True)
class Standing:
    """One contestant over all the draws. Its regret is its cost a row above the draw's cheapest.

    Attributes
    ----------
    wins : the share of the draws in which it is the cheapest; a tie is shared.
    mean_cost, mean_regret, high_regret : the means, and the regret's 95th percentile.
    beats_leader : the share of the draws in which it is cheaper than the leader; a tie is half.
    """

    name: Label
    wins: float
    mean_cost: float
    mean_regret: float
    high_regret: float
    beats_leader: float


@dataclass(frozen=True, eq=False)
class Contest:
    """Who wins over the draws.

    Attributes
    ----------
    standings : by name, from the lowest mean cost up. The first is the leader.
    rivals : those that the leader does not clearly beat. If there are any, it is too close to call.
    doubt : the larger part of the doubt, and so what may settle it: more "rows", or surer "costs".
    draws : (draws, contestants), the costs a row, in the order of `standings`.
    """

    standings: dict[Label, Standing]
    rivals: tuple[Label, ...]
    doubt: Literal["rows", "costs"] | None
    draws: Floats = field(repr=False)

    @classmethod
    def of(
        cls,
        names: Sequence[Label],
        fixed: Floats,
        resampled: Floats,
        *,
        barred: Bools,
        same_as: Mapping[Label, Label],
    ) -> Self:
        """Judge costs (draws, contestants) on the rows as they are, and on resampled rows.

        Those that are `barred` are listed last, and never win. A copy of the leader is no rival.
        """
        tie = 1e-12 * np.abs(resampled).max()
        means = fixed.mean(axis=0)
        order = np.lexsort((np.round(means / (np.abs(means).max() or 1), 12), barred))
        fixed, resampled, competes = fixed[:, order], resampled[:, order], ~barred[order]
        regret = resampled - resampled[:, competes].min(axis=1, keepdims=True)
        cheapest = (regret <= tie) & competes
        wins = (cheapest / cheapest.sum(axis=1, keepdims=True)).mean(axis=0)
        behind = resampled - resampled[:, :1]
        beats = ((behind < -tie) + (np.abs(behind) <= tie) / 2).mean(axis=0)
        originals = [same_as.get(names[at], names[at]) for at in order]
        beats[[name == originals[0] for name in originals]] = 0
        figures = wins, means[order], regret.mean(axis=0), np.quantile(regret, 0.95, axis=0), beats
        standings = {
            names[at]: Standing(names[at], *values)
            for at, values in zip(order, np.transpose(figures).tolist(), strict=True)
        }
        close = competes & (beats > 1 - CLEAR + 1e-12)
        by_draw = (fixed - fixed[:, :1])[:, close]
        by_costs = by_draw.var(axis=0) > (behind[:, close] - by_draw).var(axis=0) + tie**2
        doubt: Any = None if not close.any() else "costs" if by_costs.any() else "rows"
        return cls(standings, tuple(names[at] for at in order[close]), doubt, resampled)

    @property
    def leader(self) -> Label:
        """The contestant with the lowest mean cost."""
        return next(iter(self.standings))

    @property
    def winner(self) -> Label | None:
        """The leader, or None if it is too close to call."""
        return None if self.rivals else self.leader
