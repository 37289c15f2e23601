"""Where to cut a column of numbers into bins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Array, Floats, Ints
from costhull.tree._edge_kernel import tally_values
from costhull.tree._grouping import with_weight

MAX_EDGES = 254
SAMPLE_ROWS = 32_768
# A class keeps at least this many of its rows in the sample, so a rare one is there whole.
CLASS_SAMPLE_ROWS = 2_048
# The share of the bins that goes to quantiles in which every class weighs the same.
BALANCED_SHARE = 0.25
# The smallest classes get edges at their extremes: one under RARE_SHARE of the rows always, and any
# other where it ends sharply, as at an exact threshold. A lone row in its tail gets no edge, since
# the folds share the bins and would then know of that row.
MAX_EDGED_CLASSES = 16
RARE_SHARE = 0.05
SHARP_ROWS = 10
PROFILE_POINTS = 16


@dataclass(frozen=True, eq=False)
class EdgeSample:
    """The rows that place the edges, sorted by class.

    Attributes
    ----------
    weights : the weight that each row stands for.
    masses : the same with rare classes raised; edges are at equal steps of it.
    smallest : the stretches of `rows` that hold the smallest classes.
    whole : whether every row is in the sample.
    """

    rows: Ints
    weights: Floats
    masses: Floats
    smallest: list[slice]
    whole: bool

    @classmethod
    def draw(cls, by_class: list[Ints], weights: Floats, totals: Floats) -> Self:
        """Sample each class's rows of positive weight, given the weight of each class."""
        by_class = with_weight(by_class, weights)
        sizes = np.array([len(members) for members in by_class])
        chosen = [rows[ranks] for rows, ranks in zip(by_class, cls.choose(sizes), strict=True)]
        return cls.of(chosen, weights, totals, int(sizes.sum()))

    @staticmethod
    def choose(sizes: Ints) -> list[Ints]:
        """Say which of each class's rows to take. The seed is fixed, so the data alone decide."""
        rng, n_rows = np.random.default_rng(0), int(sizes.sum())
        least = min(CLASS_SAMPLE_ROWS, 2 * SAMPLE_ROWS // int(np.count_nonzero(sizes)))
        ranks = []
        for size in sizes.tolist():
            keep = max(SAMPLE_ROWS * size // n_rows, least)
            drawn = rng.choice(size, keep, replace=False) if keep < size else np.arange(size)
            ranks.append(np.sort(drawn))
        return ranks

    @classmethod
    def of(cls, chosen: list[Ints], weights: Floats, totals: Array, n_rows: int) -> Self:
        """Weigh the rows chosen from each class, given all `n_rows` rows' weight in each."""
        shares, n_classes = totals / totals.sum(), np.count_nonzero(totals)
        stands_for, masses = [], []
        for members, share in zip(chosen, shares, strict=True):
            within = weights[members] / (weights[members].sum() or 1)
            stands_for.append(within * share)
            masses.append(within * ((1 - BALANCED_SHARE) * share + BALANCED_SHARE / n_classes))
        ends = np.cumsum([len(members) for members in chosen])
        rarest = [a for a in np.argsort(shares, kind="stable") if shares[a]][:MAX_EDGED_CLASSES]
        spans = [slice(ends[a] - len(chosen[a]), ends[a]) for a in rarest]
        whole = bool(ends[-1] == n_rows)
        return cls(np.concatenate(chosen), np.hstack(stands_for), np.hstack(masses), spans, whole)

    def edges(self, values: Array) -> tuple[Floats, Floats]:
        """Return the edges for a column's sampled values, and the column's `profile`.

        A bin holds the values above one edge, up to and including the next.
        """
        values = np.ascontiguousarray(values, dtype=np.float64)
        distinct, sums = tally_values(values, self.weights, self.masses)
        if len(distinct) == 0:
            return np.empty(0), np.empty(0)
        profile, mass = sorted_profile(distinct, sums[0]), sums[1]
        if self.whole and len(distinct) <= MAX_EDGES + 1:
            return distinct[:-1], profile
        if 2 * len(distinct) <= MAX_EDGES:
            # Values that the sample missed get bins of their own, between these.
            return np.union1d(distinct, _just_below(distinct)), profile
        if len(distinct) <= MAX_EDGES + 1:
            return distinct[:MAX_EDGES], profile

        below = np.append(0, np.cumsum(sums[0]))
        fixed = [
            edge
            for span in self.smallest
            for edge in _class_ends(values[span], self.weights[span], distinct, below)
        ]
        # A value that fills several bins gets one, and leaves the others to the rest.
        while len(fixed) < MAX_EDGES // 2 and mass.max() > 4 * mass.sum() / MAX_EDGES:
            heavy = mass.argmax()
            fixed += [_just_below(distinct[heavy]), distinct[heavy]]
            mass[heavy] = 0
        steps, cumulative = MAX_EDGES - len(fixed) + 1, np.cumsum(mass)
        # The nudge keeps rounding from moving an edge that falls exactly between two values.
        targets = np.arange(1, steps) * (cumulative[-1] / steps * (1 - 1e-9))
        return np.union1d(distinct[np.searchsorted(cumulative, targets)], fixed), profile


def _class_ends(own: Floats, weights: Floats, distinct: Floats, below: Floats) -> list[Array]:
    """Return the edges at one class's extremes, given all rows' weight `below` each value.

    It ends sharply if its last few rows are most of the rows there, and as many lie beyond them.
    """
    if not (rare := weights.sum() < RARE_SHARE):
        # In most columns hardly any row lies beyond the class, which needs no sorting to tell.
        extremes = np.searchsorted(distinct, [np.fmin.reduce(own), np.fmax.reduce(own)])
        start, stop = below.take(extremes + np.arange(2), mode="clip")
        if max(start, below[-1] - stop) < (SHARP_ROWS - 1) * weights.min():
            return []
    known = ~np.isnan(own)
    own, weights = own[known], weights[known]
    if len(own) < (1 if rare else SHARP_ROWS):
        return []
    if rare:
        return [_just_below(own.min()), own.max()]
    ordered, ends = np.sort(own), []
    for low, high, least in ((0, SHARP_ROWS - 1, True), (-SHARP_ROWS, -1, False)):
        first, last = ordered[[low, high]]
        start, stop = below[np.searchsorted(distinct, [first, last]) + np.arange(2)]
        inside = weights[(first <= own) & (own <= last)].sum()
        if stop - start < 2 * inside and (start if least else below[-1] - stop) > inside:
            ends.append(_just_below(first) if least else last)
    return ends


def _just_below(values: Array) -> Array:
    return np.asarray(np.nextafter(values, -np.inf))


def sorted_profile(ordered: Floats, weights: Floats) -> Floats:
    """Return typical values of a sorted column: the middles of equal shares of its weight."""
    cumulative = np.cumsum(weights)
    middles = (np.arange(PROFILE_POINTS) + 0.5) / PROFILE_POINTS * (1 - 1e-9)
    return np.asarray(ordered[np.searchsorted(cumulative, middles * cumulative[-1])])
