"""What one row of a batch would get under a capacity, if it changed and the others did not."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from costhull._types import Floats, Ints
from costhull.decisions import Policy, expected_costs

_MARGIN = 1e-9


@dataclass(frozen=True, eq=False)
class Places:
    """The decisions that are `capped` and full, and the `policy` that holds beside those caps.

    With one such, a row keeps a place if it gains more from it than `last_in`, the last of the rows
    to get one, and loses it if it gains less than `first_out`. With more, only the other
    decisions are certain.
    """

    policy: Policy
    capped: tuple[int, ...] = ()
    last_in: float = np.inf
    first_out: float = -np.inf

    @classmethod
    def of(cls, policy: Policy, places: Ints, made: Ints, free: Ints, expected: Floats) -> Self:
        """Describe a batch, given its decisions, and those that it would get `free` of the caps."""
        # One row's change takes at most one more place of any decision.
        full = (np.bincount(made, minlength=len(places)) >= places) & (places < len(made))
        capped = tuple(np.flatnonzero(full).tolist())
        if len(capped) != 1:
            return cls(policy, capped)
        gains = np.sort(_leaving(expected[free == capped[0]], capped[0])[0])[::-1]
        ranked, room = np.concatenate([[np.inf], gains, [-np.inf] * 2]), places[capped[0]]
        return cls(policy, capped, *ranked.take([room, room + 1], mode="clip").tolist())

    @cached_property
    def tolls(self) -> Floats:
        """What each decision must gain before it is worth a place."""
        tolls = np.zeros(len(self.policy.costs.decisions))
        if np.isfinite(self.first_out):
            tolls[self.capped[0]] = self.last_in if np.isfinite(self.last_in) else self.first_out
        return tolls

    def given(self, free: Ints, proba: Floats, cells: Floats) -> Ints:
        """Return what rows would get that would otherwise get `free`; -1 if that is in doubt."""
        if len(self.capped) != 1:
            return np.where(np.isin(free, self.capped), -1, free) if self.capped else free
        gains, next_best = _leaving(expected_costs(proba, cells), self.capped[0])
        safe = (free != self.capped[0]) | (gains * (1 - _MARGIN) > self.last_in)
        return np.select([safe, gains * (1 + _MARGIN) < self.first_out], [free, next_best], -1)


def _leaving(expected: Floats, decision: int) -> tuple[Floats, Ints]:
    """Return what rows lose by giving up a decision, and which they take, as in `fill_places`."""
    loss = np.maximum(expected - expected[:, [decision]], 0.0)
    loss[:, decision] = np.inf
    return loss.min(axis=1), loss.argmin(axis=1)
