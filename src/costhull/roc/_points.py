"""What hulls answer with: operating points, choices, certificates and labellings."""

from dataclasses import dataclass

import numpy as np

from costhull._errors import quote
from costhull._types import Array, Floats, Label
from costhull.costs import CostMatrix, format_number
from costhull.metrics import Confusion
from costhull.roc._space import HULL_TOLERANCE, rates_of


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OperatingPoint:
    """One way to use one classifier. At most one of the last three attributes says how.

    Attributes
    ----------
    name : the classifier's name. A trivial one is named "always " and its decision.
    confusion : its results.
    labelling : for a tree, the decision of each leaf, in the order of `TreeHull.leaves`.
    threshold : for two classes, decide the positive one when the score is at least this.
    bands : for two classes with further decisions, (lowest score, decision) from high to low.
    costs : for probabilities, take the least-cost decision under these costs.
    """

    name: Label
    confusion: Confusion
    labelling: Array | None = None
    threshold: float | None = None
    bands: tuple[tuple[float, Label], ...] | None = None
    costs: CostMatrix | None = None

    def __str__(self) -> str:
        if self.threshold is not None:
            return f"{self.name} at a threshold of {format_number(self.threshold)}"
        if self.bands is not None:
            cuts = (f"{quote(label)} from {format_number(low)}" for low, label in self.bands[:-1])
            return f"{self.name}, deciding {', '.join([*cuts, f'else {quote(self.bands[-1][1])}'])}"
        return str(self.name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cheapest(OperatingPoint):
    """The operating point to use under some costs, and its `cost` per row."""

    cost: float

    def __str__(self) -> str:
        return f"{super().__str__()}: {format_number(self.cost)} a row"


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """Why an operating point is kept or discarded, in a form that can be checked by hand.

    Attributes
    ----------
    point : the operating point.
    costs : if it is kept, costs under which it alone is cheapest, at the hull's `priors`.
    mixture : if not, (point, share) pairs. Using each for that share of the rows, at random,
        makes no kind of mistake more often.
    """

    point: OperatingPoint
    costs: CostMatrix | None
    mixture: tuple[tuple[OperatingPoint, float], ...]

    @property
    def kept(self) -> bool:
        """Whether the point is on the hull."""
        return self.costs is not None

    @property
    def reason(self) -> str:
        """The certificate in a few words."""
        if self.costs is not None:
            return f"it is the cheapest under some costs, in which {self.costs.dearest()}"
        if len(self.mixture) == 1:
            other = self.mixture[0][0]
            if np.allclose(other.confusion.rates, self.point.confusion.rates, 0, HULL_TOLERANCE):
                return f"it is the same as {other}"
            return f"{other} makes no kind of mistake more often"
        # One classifier's settings are named alike, if they differ only in their costs.
        alike: dict[str, list[float]] = {}
        for point, share in self.mixture:
            alike.setdefault(str(point), []).append(share)
        if len(alike) == 1:
            mix = f"{len(self.mixture)} settings of {next(iter(alike))}"
            return f"a random mix of {mix} makes no kind of mistake more often"
        parts = [f"{format_number(100 * sum(x), 3)}% {name}" for name, x in alike.items()]
        if len(parts) > 4:
            parts[3:] = [f"{len(parts) - 3} more"]
        listed = f"{', '.join(parts[:-1])} and {parts[-1]}"
        return f"a random mix of {listed} makes no kind of mistake more often"

    def __str__(self) -> str:
        return f"{'Keep' if self.kept else 'Drop'} {self.point}: {self.reason}."

    def __repr__(self) -> str:
        return f"<Certificate: {self}>"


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
