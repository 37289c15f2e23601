"""What a tree's hull answers with."""

from dataclasses import dataclass

import numpy as np

from costhull._types import Array, Floats
from costhull.costs import CostMatrix
from costhull.metrics import Confusion
from costhull.roc._space import rates_of


@dataclass(frozen=True, eq=False, kw_only=True)
class Labelling:
    """A decision for each leaf, and its results. What does not apply is None.

    Attributes
    ----------
    labels : each leaf's decision; for a randomised leaf, its most frequent one.
    shares : (leaves, decisions), how often each leaf makes each decision.
    confusion, point : the results on the rows, as counts and as rates of each kind of mistake.
    planned : the confusion that the tree's probabilities expect, by which it was chosen.
    cost : the cost per row, from `best`.
    miss : from steering, how far `planned` is from the aim, by the measure that was asked for.
    angle : from `steer`, the angle in radians between `point` and the direction.
    exact : False if a search may have missed a better labelling.
    """

    labels: Array
    shares: Floats
    confusion: Confusion
    point: Floats
    planned: Confusion
    cost: float | None = None
    miss: float | None = None
    angle: float | None = None
    exact: bool = True

    @property
    def accuracy(self) -> float:
        """The share of the rows that are decided as their class."""
        return self.confusion.accuracy

    @property
    def profile(self) -> Floats:
        """(classes, decisions): how each class's mistakes divide. NaN for a class without any."""
        return rates_of(self.confusion.counts * (1 - np.eye(*self.confusion.counts.shape)))


@dataclass(frozen=True, eq=False)
class Reach:
    """Whether a tree can reach a point, with the proof. It is true if it can.

    Attributes
    ----------
    gap : how much the nearest labelling exceeds the point, on its worst axis. At most 0 if reached.
    labelling : that labelling, with randomised leaves.
    costs : if the point is out of reach, costs under which it is cheaper than every labelling.
    """

    gap: float
    labelling: Labelling
    costs: CostMatrix | None

    def __bool__(self) -> bool:
        return self.costs is None
