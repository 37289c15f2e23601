"""What a searched tree keeps of its teacher, to tell when other costs deserve a new search."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import entr

from costhull._types import Floats
from costhull.decisions import FEWEST_ROWS, Policy, neighbours, positions
from costhull.tree import Profile, in_use, node_regrets

_CELLS, _FEWEST_GROUPS, _MOST_ROWS = 1_000, 100, 10_000


@dataclass(frozen=True, eq=False)
class Outlook:
    """The teacher's rows in groups of like probabilities, and how near the rules came to it.

    Attributes
    ----------
    mass : (groups, classes), each group's share of all rows, by class.
    excess : the rules' expected regret over the groups', under the costs that they were found for.
    """

    mass: Floats
    excess: float = 1.0

    @classmethod
    def of(cls, mass: Floats, people: float) -> Self:
        """Pool a lesson's rows, most finely where they are least certain, given the real ones."""
        mass = mass[:: len(mass) // _MOST_ROWS + 1]
        mass = mass[mass.any(axis=1)]
        weights = mass.sum(axis=1)
        proba = mass / weights[:, None]
        doubt = (entr(proba).sum(axis=1) + 0.01) * weights
        n_groups = min(max(_CELLS // mass.shape[1], _FEWEST_GROUPS), people / FEWEST_ROWS)
        rows = doubt * (n_groups * FEWEST_ROWS / doubt.sum())
        group = neighbours(positions([proba], [], weights), rows, proba.argmax(axis=1))
        sums = np.column_stack([np.bincount(group, x) for x in mass.T]) / weights.sum()
        return cls(np.array([[float(f"{x:.3g}") for x in row] for row in sums]))

    def regret(self, policy: Policy, profiles: dict[str, Profile]) -> float:
        """Return the expected regret a row if each group gets its own cheapest decision."""
        return float(node_regrets(in_use(self.mass, policy), policy.deciding_costs, profiles).sum())
