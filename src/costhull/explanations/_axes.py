"""The columns along which a row can be explained or changed, and what is usual in each.

All that is known of a column comes from the model's thresholds and its histogram, in which no bin
has under five rows. So nothing that is said of it can be a training row's own.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from costhull._inputs import as_frame
from costhull._types import Bools, Floats, Ints, TableLike
from costhull.costs import match_labels
from costhull.decisions import probability_columns
from costhull.model import MOST_CATEGORIES, Blend, Fitted, Histogram, Trees, given_rows
from costhull.tree import MISSING, SECONDS_A_DAY, Feature

_MOST_TRIED = 64
# A value is written to at most this many digits of its column's spread, or roughly to one fewer.
_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Axis:
    """One column, in the numbers that trees see.

    Attributes
    ----------
    place : its position among the model's columns, or -1 if only the costs read it.
    cuts : the model's thresholds, sorted, each as often as it is used.
    histogram : the training rows, if the model has kept their counts.
    """

    feature: Feature
    place: int
    cuts: Floats
    histogram: Histogram | None

    @property
    def name(self) -> str:
        """The column's name."""
        return self.feature.name

    @property
    def is_category(self) -> bool:
        """Whether its numbers are the codes of categories."""
        return self.feature.kind == "category"

    @cached_property
    def _bins(self) -> tuple[Floats, Floats]:
        """The edges, and the share of the rows in each bin and then missing."""
        if (own := self.histogram) is not None and len(own.edges) and own.counts.any():
            return own.edges, own.counts.sum(axis=1) / own.counts.sum()
        known = self.cuts if len(self.cuts) else np.array([0.5])
        edges = np.unique(np.quantile(known, np.linspace(0.1, 0.9, 9), method="nearest"))
        return edges, np.append(np.full(len(edges) + 1, 1 / (len(edges) + 1)), 0)

    @cached_property
    def popularity(self) -> Floats:
        """The weight of each category's rows, by code; 0 for one that is too rare to be named."""
        found, own, n = np.zeros(MISSING + 1), self.histogram, len(self.feature.categories)
        if own is None or len(own.categories) >= MOST_CATEGORIES:
            found[:n] = 1e-9
        if own is not None:
            sizes = own.counts.sum(axis=1)
            codes = match_labels(own.categories, self.feature.categories)
            found[[code for code in codes if code is not None]] = [
                size for code, size in zip(codes, sizes, strict=False) if code is not None
            ]
        return found

    @cached_property
    def spread(self) -> float:
        """The change that counts as much as one of category: most rows' range, or any at all."""
        if self.is_category:
            return max(len(self.feature.categories) - 1, 1) if self.feature.ordered else 1.0
        edges = self._bins[0]
        widths = (np.ptp(edges), np.ptp(np.append(self.cuts, edges)), 2 * abs(edges[0]), 1.0)
        return 1.0 if self.feature.kind == "boolean" else float(next(filter(None, widths)))

    @cached_property
    def floor(self) -> float:
        """0 if nothing shows that the column can be negative."""
        return 0.0 if np.append(self.cuts, self._bins[0]).min() >= 0 else -math.inf

    @cached_property
    def digits(self) -> int:
        """The decimals that its values seem to have. Thresholds lie halfway between them."""
        if self.feature.kind != "number":
            return 0
        doubled = 2 * np.unique(np.append(self.cuts, self._bins[0]))
        most = min(max(_DIGITS - 1 - math.floor(math.log10(self.spread)), 0), 300)
        for digits in range(most):
            scaled = doubled * 10.0**digits
            if np.allclose(scaled, np.rint(scaled), rtol=1e-9, atol=0):
                return digits
        return most

    @cached_property
    def rough_digits(self) -> int:
        """The decimals for a value that need not be exact. They are below 0 for tens or more."""
        most = _DIGITS - 2 - math.floor(math.log10(self.spread))
        return min(self.digits, most) if self.feature.kind == "number" else 0

    def above(self, bounds: Floats, digits: int | None = None) -> Floats:
        """Return the least round values above some bounds."""
        bounds, digits = np.asarray(bounds), self.digits if digits is None else digits
        steps = np.floor(_shifted(bounds, digits)) + 1
        found = _shifted(steps + (_least(_shifted(steps, -digits)) <= bounds), -digits)
        return np.where(found > bounds, found, np.nextafter(bounds, np.inf))

    def at_most(self, bounds: Floats, digits: int | None = None) -> Floats:
        """Return the greatest round values that are not above some bounds."""
        bounds, digits = np.asarray(bounds), self.digits if digits is None else digits
        steps = np.floor(_shifted(bounds, digits))
        found = _shifted(steps - (-_least(-_shifted(steps, -digits)) > bounds), -digits)
        return np.asarray(np.minimum(found, bounds) + 0.0)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """About how far the first and the last bin reach."""
        edges, cuts = self._bins[0], self.cuts
        if self.feature.kind == "boolean":
            return 0.0, 1.0
        gaps = np.diff(edges) if len(edges) > 1 else [abs(edges[0]) or 1.0]
        lower, higher = cuts[cuts < edges[0]], cuts[cuts > edges[-1]]
        low = np.quantile(lower, 0.25) if len(lower) else edges[0] - gaps[0]
        high = np.quantile(higher, 0.75) if len(higher) else edges[-1] + gaps[-1]
        return max(float(low), self.floor), float(high)

    def typical(self, n: int) -> Floats:
        """Make up values, in order, at the middles of `n` equal shares of the training rows."""
        middles = (np.arange(n) + 0.5) / n
        if self.is_category:
            total = np.cumsum(self.popularity)
            return np.asarray(np.searchsorted(total, middles * total[-1]), np.float64)
        (edges, shares), (low, high) = self._bins, self._ends
        total = np.append(0, np.cumsum(shares[:-1]))
        values = np.interp(middles, total, [low, *edges, high])
        bins = np.searchsorted(total[1:], middles)
        least = np.append(-np.inf, self.above(edges))[bins.clip(max=len(edges))]
        values = np.maximum(self.at_most(values), least)
        if low == 0 and shares[0] > 1.5 / 10:
            # So many rows just above 0 are nearly always at 0.
            values[bins == 0] = 0
        return np.where(bins > len(edges), np.nan, values)

    @cached_property
    def middle(self) -> float:
        """A usual value."""
        values = self.typical(15)
        values = values[~np.isnan(values)]
        return float(values[len(values) // 2] if len(values) else self.above(self._bins[0])[0])

    def standing(self, values: Floats) -> Ints:
        """Return 1 for a value above most training rows' values, 2 for one below, and else 0."""
        if self.histogram is None or not len(self.histogram.edges):
            return np.zeros(len(values), np.intp)
        edges, shares = self._bins
        shares = shares[:-1] / (shares[:-1].sum() or 1)
        upto = np.cumsum(shares)
        marks = np.select([upto - shares > 0.65, upto < 0.35], [1, 2])
        return np.asarray(marks[np.searchsorted(edges, values)] * ~np.isnan(values))

    @cached_property
    def grid(self) -> Floats:
        """The values that are tried in it, in order: common categories, or round numbers."""
        if self.is_category:
            common = np.argsort(-self.popularity, kind="stable")[:MOST_CATEGORIES]
            return np.sort(common[self.popularity[common] > 0]).astype(np.float64)
        if self.feature.kind == "boolean":
            return np.array([0.0, 1.0])
        digits, bounds = self.rough_digits, np.sort(np.append(self.cuts, self._bins[0]))
        for most in (len(bounds), _MOST_TRIED // 2):
            some = np.unique(bounds[np.linspace(0, len(bounds) - 1, most).astype(np.intp)])
            grid = np.union1d(self.at_most(some, digits), self.above(some, digits))
            if not len(self.cuts):
                grid = np.union1d(
                    self.above(some, digits), self.at_most(np.array(self._ends), digits)
                )
            if self.feature.kind == "datetime" and self.spread > 100 * SECONDS_A_DAY:
                grid = np.unique(np.rint(grid / SECONDS_A_DAY) * SECONDS_A_DAY)
            if len(grid) <= _MOST_TRIED:
                break
        return np.asarray(grid[self.is_firm(grid) & (grid >= self.floor)])

    def is_firm(self, values: Floats) -> Bools:
        """Tell which values a table of 32-bit floats would not take across a threshold."""
        low, high = (np.searchsorted(self.cuts, x) for x in (_least(values), -_least(-values)))
        return np.asarray(low == high)


def _shifted(values: Floats, digits: int) -> Floats:
    """Move the decimal point. Dividing gives 0.3, where multiplying by 0.1 would not."""
    with np.errstate(over="ignore"):
        return values * 10.0**digits if digits >= 0 else values / 10.0**-digits


def _least(values: Floats) -> Floats:
    """Return the lesser of each fraction and what a 32-bit float would make of it."""
    small = np.where(np.abs(values) < 2**16, values, np.inf)
    return np.asarray(np.minimum(values, small.astype(np.float32)))


def score_names(fitted: Fitted, X: TableLike) -> list[str]:
    """Name the columns of X that hold two classes' probabilities, if the model reads any such."""
    frame = as_frame(X)
    if frame is None or len(fitted.classes) != 2 or not fitted.reads_scores:
        return []
    if not all(isinstance(name, str) for name in frame.columns):
        return []
    names = probability_columns(frame.columns, fitted.classes.tolist(), fitted.score_columns)
    return [name for name in names if name is not None]


def innermost(fitted: Fitted) -> Fitted:
    """Return the model inside any wrappers."""
    return fitted if (inner := fitted.inner) is None else innermost(inner)


def find_axes(fitted: Fitted, amounts: Sequence[str]) -> list[Axis]:
    """List the columns that a model reads, and then any other `amounts`."""
    grown, empty = fitted.grown, np.empty(0)
    reference = given_rows(fitted) if grown is None else innermost(fitted).reference
    histograms = {} if reference is None else {x.name: x for x in reference.columns}
    if grown is not None:
        features, cuts = grown.schema.features, _cuts(grown)
        axes = [
            Axis(features[at], at, cuts.get(at, empty), histograms.get(features[at].name))
            for at in grown.used_features
        ]
    elif reference is None or fitted.reads_scores:
        axes = []
    else:
        places = reference.positions or range(len(histograms))
        axes = [
            Axis(Feature(x.name, x.kind, x.categories, pooled=True), at, empty, x)
            for at, x in zip(places, histograms.values(), strict=True)
            if x.categories or len(x.edges)
        ]
    numbers = {x.name for x in axes if x.feature.kind in ("number", "boolean")}
    for name in (name for name in amounts if name not in numbers):
        own = histograms.get(name)
        own = own if own is not None and own.kind in ("number", "boolean") else None
        axes.append(Axis(Feature(name, "number" if own is None else own.kind), -1, empty, own))
    return axes


def axis_at(axes: Sequence[Axis], n_columns: int) -> Ints:
    """Return the axis of each of a model's columns, or 0 for one that it does not read."""
    found = np.zeros(n_columns + 1, np.intp)
    found[[axis.place for axis in axes]] = range(len(axes))
    return found[:-1]


def made_up_rows(axes: Sequence[Axis], n: int) -> Floats:
    """Return rows (n, axes) in which each column is as in training, and none depends on another."""
    rng = np.random.default_rng(0)
    return np.array([rng.permutation(axis.typical(n)) for axis in axes]).reshape(-1, n).T


def _cuts(grown: Trees) -> dict[int, Floats]:
    found: dict[int, list[Floats]] = defaultdict(list)
    if grown.trees:
        columns = np.concatenate([tree.feature[tree.splits] for tree in grown.trees])
        cuts = np.concatenate([tree.threshold[tree.splits] for tree in grown.trees])
        for at in grown.used_features:
            found[at].append(cuts[columns == at])
    if isinstance(grown, Blend):
        for boosted in grown.boosted:
            splits = boosted.splits
            for own, at in enumerate(boosted.columns.tolist()):
                last = (splits["low"] + splits["width"])[splits["column"] == own]
                bins = np.searchsorted(boosted.recode[own, :MISSING], last, "right")
                found[at].append(grown.edges[at, bins[(bins > 0) & (bins < MISSING)] - 1])
        for at in () if grown.smooth is None else set(grown.smooth.bumps.columns.tolist()):
            found[at].append(grown.edges[at])
    features = grown.schema.features
    joined = {at: np.concatenate(x) for at, x in found.items() if features[at].kind != "category"}
    return {at: np.sort(x[np.isfinite(x)]) for at, x in joined.items()}
