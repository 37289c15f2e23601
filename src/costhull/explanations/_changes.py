"""The smallest change found so far for each row, and the changes of amount that are worth trying.

One change is smaller than another if it touches fewer columns, or as many by less in all. A number
moves in units of its column's spread. Another category counts 1, and so does filling in a gap.
"""

import numpy as np

from costhull._types import Bools, Floats, Ints
from costhull.explanations._probe import Probe, Reply, differ

MOST_COLUMNS = 6
# What a column adds to a size, which is more than any distance can.
COLUMN = 2.0**20


class Changes:
    """Some `rows` of a batch, which are numbered from 0 here.

    Attributes
    ----------
    own, now : the rows' values, and the model's answer to them.
    wanted : the decision to reach, or -1 for any other.
    movable : which axes may change.
    values, made, size : the best change's values, its decision or -1, and its size.
    """

    def __init__(self, probe: Probe, rows: Ints, now: Reply, wanted: int, movable: Bools) -> None:
        self.probe, self.rows, self.now, self.wanted = probe, rows, now, wanted
        self.own, self.movable = probe.values.take(rows, axis=0), movable
        self.values = self.own.copy()
        self.made, self.size = np.full(len(rows), -1), np.full(len(rows), np.inf)
        self.spreads = np.array([axis.spread for axis in probe.axes], dtype=np.float64)
        self.limits = np.array([1.0 if x.is_category else COLUMN / 16 for x in probe.axes])

    @property
    def open(self) -> Ints:
        """The rows for which a change is sought."""
        return np.flatnonzero((self.now.made != self.wanted) & self.movable.any())

    def suits(self, which: Ints, made: Ints | int) -> Bools:
        """Tell whether these decisions are what some rows seek."""
        other = (made != self.now.made[which]) & (np.asarray(made) >= 0)
        return np.asarray(other if self.wanted < 0 else other & (made == self.wanted))

    def measure(self, which: Ints, values: Floats) -> Floats:
        """Return the sizes of some changes."""
        own = self.own.take(which, axis=0)
        rows, axes = np.nonzero(differ(own, values))
        apart = np.abs(values[rows, axes] - own[rows, axes]) / self.spreads[axes]
        apart = np.where(np.isnan(apart), 1, np.minimum(apart, self.limits[axes]))
        return np.bincount(rows, COLUMN + apart, len(which)).astype(np.float64)

    def keep(self, which: Ints, values: Floats, made: Ints, size: Floats) -> None:
        """Keep those of some changes that suit and are smaller. Of equals, the first stays."""
        better = np.flatnonzero(self.suits(which, made) & (size < self.size[which]) & (size > 0))
        if (np.diff(which[better]) <= 0).any():
            better = better[np.lexsort((size[better], which[better]))]
            better = better[np.diff(which[better], prepend=-1) > 0]
        rows = which[better]
        self.values[rows], self.made[rows] = values.take(better, axis=0), made[better]
        self.size[rows] = size[better]

    def attempt(self, which: Ints, values: Floats, size: Floats | None = None) -> Reply:
        """Put some changes to the model, and keep the best."""
        answer = self.probe.ask(self.rows[which], values)
        self.keep(which, values, answer.made, self.measure(which, values) if size is None else size)
        return answer

    def rivals(self) -> tuple[Ints, Ints]:
        """Return the decision that stands in each row's way, and the one to bring past it."""
        if self.wanted < 0:
            return self.now.made, self.now.cheapest_but(self.now.made)
        rival = np.full(len(self.rows), self.wanted)
        return self.now.cheapest_but(rival), rival

    def move_amounts(self, which: Ints, values: Floats, answer: Reply, rounds: int = 1) -> None:
        """Try each amount just past where, at these probabilities, two decisions cost the same.

        The probabilities may move with it, so further `rounds` go on from those that failed.
        """
        probe = self.probe
        slopes = {} if probe.row_costs is not None else probe.places.policy.deciding_costs.slopes
        for at, axis in enumerate(probe.axes):
            if self.movable[at] and axis.name in slopes and not axis.is_category:
                self._move(at, slopes[axis.name], which, values, answer, rounds)

    def _move(
        self, at: int, slopes: Floats, which: Ints, values: Floats, answer: Reply, rounds: int
    ) -> None:
        axis, rows = self.probe.axes[at], np.arange(len(which))
        pivot = self.now.made[which] if self.wanted < 0 else np.full(len(which), self.wanted)
        expected, slope = answer.expected, answer.proba @ slopes
        with np.errstate(all="ignore"):
            way = (expected - expected[rows, pivot, None]) / (slope[rows, pivot, None] - slope)
        rows, other = np.nonzero(np.abs(way) < COLUMN * axis.spread + 1e12)
        crossing = values[rows, at] + way[rows, other]
        # At the crossing itself, a tie may go either way.
        sides = crossing + np.outer([-1e-12, 1e-12], np.abs(crossing))
        rises = crossing >= self.own[which[rows], at]
        amounts = np.where(rises, axis.above(sides), axis.at_most(sides))
        most = 1 if axis.feature.kind == "boolean" else np.inf
        fit = (amounts >= axis.floor) & (amounts <= most)
        fit[1] &= amounts[0] != amounts[1]
        rows = np.tile(rows, (2, 1))[fit]
        if not len(rows):
            return
        which, values = which[rows], values[rows]
        values[:, at] = amounts[fit]
        answer = self.attempt(which, values)
        if rounds > 1 and (failed := ~self.suits(which, answer.made)).any():
            again = np.flatnonzero(failed)[np.unique(which[failed], return_index=True)[1]]
            self._move(at, slopes, which[again], values[again], answer[again], rounds - 1)
