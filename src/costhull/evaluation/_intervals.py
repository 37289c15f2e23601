"""95% intervals that stay honest when the dearest mistake is rare, or was never seen.

Each limit is a quantile of the Bayesian bootstrap after adding one unseen row: the one, like some
row that was seen but decided otherwise, that moves the limit furthest. For a proportion that is
Clopper and Pearson's interval. The quantile comes from the first three cumulants, so nothing is
random.

Cross-validation measures other models than the one that is then fitted on all rows, so its
intervals are widened, by as much as benchmarks/coverage.py shows that they need. With
constraints, they are also stretched by how far the kept model is from the others on the same rows.

Periods differ, so an interval over several reaches at least as far as Student's, with each period
as one observation, and with an allowance for each being like the last.
"""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import optimize, special

from costhull._types import Array, Bools, Floats, Ints
from costhull.evaluation._refits import Refits
from costhull.evaluation._tally import Tallied

LEVEL = 0.95
TAIL = (1 - LEVEL) / 2
# A period of less than this share of the average size would show its own noise, and not how
# periods differ.
_SLIVER = 0.1
# A few periods cannot tell a higher correlation than this from a trend.
_MOST_MEMORY = 0.6
_LARGEST_RATIO = 1e9
# In cross-validation, the rows' spread is multiplied by the first. Costs need no more, as models
# that differ near a cut-off cost much the same. Their rates do differ, and so also get the
# second times the spread between the folds' models.
REFIT_ROWS = 4 / 3
_REFIT_MODELS = 1.5

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Measure:
    """A value for each cell, and the least and the most that such a row could have had.

    `drift` is how much higher its mean seems to be for the kept model than for the folds' models.
    """

    value: Floats
    least: Floats
    most: Floats
    drift: float = 0.0

    def minus(self, other: Self, times: float = 1.0) -> "Measure":
        """Subtract a multiple, which must not be negative, of another measure of the same rows."""
        return Measure(
            self.value - times * other.value,
            self.least - times * other.most,
            self.most - times * other.least,
            self.drift - times * other.drift,
        )

    def take(self, among: Bools) -> "Measure":
        """Return some cells' measure. The drift is known only of all."""
        return Measure(self.value[among], self.least[among], self.most[among])


class Population:
    """Cells as a sample of a population, whose class `shares` may be known.

    `mistaken` marks the cells that the model decided dearly. `refits` is given in
    cross-validation. `unseen` is the number of rows added at each limit, and `tail` the chance of
    lying beyond it. `period` is each cell's, if the population is of more periods than these.
    """

    def __init__(
        self,
        cells: Tallied,
        grouped: bool,
        shares: Floats | None,
        mistaken: Bools,
        refits: Refits | None = None,
        unseen: float = 1.0,
        *,
        period: Ints | None = None,
        tail: float = TAIL,
    ) -> None:
        self.cells, self.grouped, self.unseen = cells, grouped, unseen
        self.refits, self.period = refits, period
        self.upper, self.normal = 1 - tail, float(special.ndtri(1 - tail))
        self.refit = 1.0 if refits is None else REFIT_ROWS
        # With known shares, each class is a sample of its own.
        self.stratum: Ints = np.zeros(len(cells), np.intp) if shares is None else cells.actual
        self.shares = np.ones(1) if shares is None else shares
        self.totals = np.bincount(self.stratum, cells.weight, len(self.shares))
        self.unseen_weight = cells.weight / cells.units
        self.widening = 1.0
        if grouped:
            self.unseen_weight = np.maximum(self.unseen_weight, _weight_in_group(cells, mistaken))
            freedom = max(len(np.unique(cells.group)) - 1, 1)
            self.widening = float(special.stdtrit(freedom, self.upper)) / self.normal

    @property
    def weights(self) -> Floats:
        """Each cell's share of the population."""
        return np.asarray(self.cells.weight * self._per_weight(self.totals)[self.stratum])

    @property
    def n_periods(self) -> int:
        """How many periods show how periods differ."""
        if self.period is None:
            return 1
        return int(_telling(np.bincount(self.period, self.weights)).sum())

    def between_periods(self, weights: Floats, deviations: Floats) -> float:
        """Return the half-width of Student's interval of a mean whose `weights` sum to 1."""
        if self.period is None:
            return 0.0
        shares, sums = (np.bincount(self.period, x) for x in (weights, weights * deviations))
        return period_margin(shares, sums, self.upper)

    def mean(self, values: Array) -> float:
        """Estimate the population's mean."""
        return float(self.shares @ self._means(self.stratum, self.cells.weight, values))

    def drift(self, actual: int | None = None, decision: int = -1) -> float:
        """Return the kept model's drift in a decision's rate, or else in its cost."""
        if self.refits is None:
            return 0.0
        return float(self._among(actual, self.refits.drift[:, decision]))

    def _among(self, actual: int | None, by_class: Floats) -> Floats:
        """Reduce figures (..., classes) to those of one class, or of the population."""
        if actual is not None:
            return by_class[..., actual]
        return by_class @ np.bincount(self.cells.actual, self.weights, by_class.shape[-1])

    def interval(self, measure: Measure) -> Interval:
        """Return the interval of a mean."""
        return self._lower(measure), self._upper(measure)

    def ratio_interval(self, top: Measure, bottom: Measure) -> Interval:
        """Return the interval of a ratio of means, neither negative, by Fieller's method."""
        base = self.mean(bottom.value)
        if base <= 0:
            return float("nan"), float("nan")
        ratio = self.mean(top.value) / base
        if self.period is not None:
            # With few periods, Fieller's method would doubt even that the divisor is positive.
            alone = copy.copy(self)
            alone.period = None
            low, high = alone.ratio_interval(top, bottom)
            values = top.value - ratio * bottom.value
            means = self._means(self.stratum, self.cells.weight, values)
            between = self.between_periods(self.weights, values - means[self.stratum]) / base
            return max(min(low, ratio - between), 0.0), max(high, ratio + between)

        def lower(times: float) -> float:
            return self._lower(top.minus(bottom, times))

        def upper(times: float) -> float:
            return self._upper(top.minus(bottom, times))

        low = optimize.brentq(lower, 0, ratio, xtol=1e-9) if lower(0) > 0 > lower(ratio) else 0.0
        if upper(ratio) <= 0:
            return low, ratio
        far = 2 * ratio + 1
        while upper(far) > 0:
            if far > _LARGEST_RATIO:
                return low, float("inf")
            far *= 8
        return low, optimize.brentq(upper, ratio, far, xtol=1e-9)

    def rate(self, actual: int | None, decision: int, hit: Bools) -> tuple[float, Interval]:
        """Estimate the share of one class, or of all, that gets a decision: the cells `hit`."""
        if actual is None:
            measure = Measure(hit.astype(np.float64), np.zeros(len(hit)), np.ones(len(hit)))
            share, (low, high), extra = self.mean(measure.value), self.interval(measure), 0.0
            between = 0.0
        elif (among := self.cells.actual == actual).any():
            share, (low, high), variance = self._proportion(among, hit)
            extra, weights = (self.refit**2 - 1) * variance, self.cells.weight * among
            between = self.between_periods(weights / weights.sum(), np.subtract(hit, share))
        else:
            return float("nan"), (0.0, 1.0)
        by_model, drift = np.empty(0), self.drift(actual, decision)
        if self.refits is not None:
            by_model = self._among(actual, self.refits.folds[:, :, decision])
        low, high = self.stretched(share, (low, high), by_model, drift, extra)
        return share, (max(min(low, share - between), 0.0), min(max(high, share + between), 1.0))

    def stretched(
        self, figure: float, interval: Interval, by_model: Floats, drift: float, extra: float = 0.0
    ) -> Interval:
        """Add to an interval `extra` variance, how the folds' models differ, and the drift."""
        if len(by_model) > 1:
            extra += _REFIT_MODELS**2 * by_model.var(ddof=1)
        margins = np.hypot(np.subtract(interval, figure), self.normal * np.sqrt(extra))
        below, above = (margins + np.maximum([-drift, drift], 0.0)).tolist()
        return figure - below, figure + above

    def _proportion(self, among: Bools, hit: Bools) -> tuple[float, Interval, float]:
        """Return a share, Clopper and Pearson's interval, and the share's variance."""
        weight = self.cells.weight[among]
        share = float(weight[hit[among]].sum() / weight.sum())
        n = self.effective_rows(among, hit)
        low, high = exact_limits(share * n, n, self.upper)
        return share, (float(low), float(high)), share * (1 - share) / n

    def effective_rows(self, among: Bools, hit: Bools) -> float:
        """Return how many independent, equal rows would say as much about `hit` as these cells."""
        weight, hit = self.cells.weight[among], hit[among]
        total = weight.sum()
        if_independent = float(total**2 / (weight**2 / self.cells.units[among]).sum())
        if not self.grouped:
            return if_independent
        group = np.unique(self.cells.group[among], return_inverse=True)[1]
        sizes, hits = np.bincount(group, weight), np.bincount(group, weight * hit)
        # The variance, over p(1 − p), if each group's rows always fared alike. It counts for as
        # much as one group that shows how they do fare.
        variance = (sizes**2).sum() / total**2
        if evidence := min(len(np.unique(group[hit])), len(np.unique(group[~hit]))):
            share = hits.sum() / total
            seen = ((hits - share * sizes) ** 2).sum() / total**2 / (share * (1 - share))
            variance = (variance + evidence * seen * self.widening**2) / (1 + evidence)
        return min(float(1 / variance), if_independent)

    def _per_weight(self, totals: Array) -> Floats:
        return np.asarray(self.shares / np.where(totals > 0, totals, 1))

    def _means(self, stratum: Ints, weight: Floats, values: Floats) -> Floats:
        totals = np.bincount(stratum, weight, len(self.shares))
        sums = np.bincount(stratum, weight * values, len(self.shares))
        return np.asarray(sums / np.where(totals > 0, totals, 1))

    def _lower(self, measure: Measure) -> float:
        return -self._limit(-measure.value, -measure.least, -measure.drift) + 0.0

    def _upper(self, measure: Measure) -> float:
        return self._limit(measure.value, measure.most, measure.drift)

    def _limit(self, values: Floats, most: Floats, drift: float) -> float:
        """Return the upper limit of the mean of `values`."""
        cells = self.cells
        means = self._means(self.stratum, cells.weight, values)
        estimate = float(self.shares @ means)
        pull = self._per_weight(self.totals)[self.stratum] * self.unseen_weight
        like = int(np.argmax(pull * (most - means[self.stratum])))
        between = 0.0
        if self.period is not None:
            between = self.between_periods(self.weights, values - means[self.stratum])

        stratum = np.append(self.stratum, self.stratum[like])
        weight = np.append(cells.weight, self.unseen * self.unseen_weight[like])
        units = np.append(cells.units, self.unseen or 1.0)
        values = np.append(values, most[like])
        means = self._means(stratum, weight, values)
        totals = np.bincount(stratum, weight, len(self.shares))
        influence = self._per_weight(totals)[stratum] * weight * (values - means[stratum])
        influence[:-1] *= self.refit
        if self.grouped:
            influence = np.append(np.bincount(cells.group, influence[:-1]), influence[-1])
            units = np.append(np.ones(len(influence) - 1), units[-1])
        margin = self.widening * _quantile(influence, units, self.upper)
        stretch = max(drift, 0.0)
        limit = max(float(self.shares @ means) + margin + stretch, estimate + between)

        ceiling = np.full(len(self.shares), most.min())
        np.maximum.at(ceiling, self.stratum, most)
        return max(estimate + stretch, min(limit, float(self.shares @ ceiling)))


def exact_limits(k: Any, n: Any, upper: float = 1 - TAIL) -> tuple[Floats, Floats]:
    """Return Clopper and Pearson's limits for `k` of `n` rows."""
    low = np.where(k > 0, special.betaincinv(k, n - k + 1, 1 - upper), 0.0)
    return low, np.where(k < n, special.betaincinv(k + 1, n - k, upper), 1.0)


def period_margin(shares: Array, sums: Array, upper: float) -> float:
    """Return the half-width for a mean, given each period's share of the rows and part in it.

    If each period is like the last, their spread is too small and their mean is less sure. Both
    are put right as for an AR(1) series, whose correlation is estimated with Kendall's (1954)
    correction for short series, and is never taken to be negative.
    """
    if (k := int((telling := _telling(shares)).sum())) < 2:
        return 0.0
    gaps = sums[telling] / shares[telling]
    gaps = gaps - gaps.mean()
    if not (squares := gaps @ gaps):
        return 0.0
    seen = gaps[1:] @ gaps[:-1] / squares
    memory, lags = np.clip(seen + (1 + 3 * seen) / k, 0, _MOST_MEMORY), np.arange(1, k)
    # The mean correlation of two periods: 1 / k if they are independent.
    alike = (k + 2 * (k - lags) @ memory**lags) / k**2
    variance = squares * alike / (1 - alike) * (shares**2).sum()
    return float(special.stdtrit(k - 1, upper) * np.sqrt(variance))


def _telling(shares: Array) -> Bools:
    return np.asarray(shares >= _SLIVER / np.count_nonzero(shares))


def ratio_of(top: tuple[float, Interval], bottom: tuple[float, Interval]) -> tuple[float, Interval]:
    """Divide independent estimates, neither negative, by Donner and Zou's (2012) method."""

    def least(a: float, low: float, b: float, high: float) -> float:
        # The root of: a − r·b = √((a − low)² + r²(high − b)²).
        free = max(low, 0.0) * (2 * a - low)
        divisor = a * b + np.sqrt(max((a * b) ** 2 - free * high * (2 * b - high), 0.0))
        return float(free / divisor) if divisor > 0 else 0.0

    (a, (a_low, a_high)), (b, (b_low, b_high)) = top, bottom
    inverse = least(b, b_low, a, a_high)
    ratio = a / b if b > 0 else float("inf") if a > 0 else float("nan")
    return ratio, (least(a, a_low, b, b_high), 1 / inverse if inverse > 0 else float("inf"))


def _quantile(influence: Floats, units: Floats, upper: float) -> float:
    """Return the upper quantile of a centred sum of gamma variables, as Pearson's type III."""
    scale = float(np.abs(influence).max())
    if scale == 0:
        return 0.0
    each = influence / scale / units
    spread = float(np.sqrt(units @ each**2))
    skew = float(2 * units @ (each * each * each)) / spread**3
    if abs(skew) < 1e-4:
        return scale * spread * float(special.ndtri(upper))
    shape = 4 / skew**2
    point = special.gammaincinv(shape, upper if skew > 0 else 1 - upper)
    return scale * spread * float(point - shape) * skew / 2


def _weight_in_group(cells: Tallied, mistaken: Bools) -> Floats:
    """Return how much of a group's rows of one class an unseen mistake might take at once.

    It is all of them if no mistake was seen, and less for each group that shows how they cluster.
    """
    n_classes = int(cells.actual.max()) + 1
    pairs, pair = np.unique(cells.group * n_classes + cells.actual, return_inverse=True)
    wrong, right = (
        np.bincount(pairs % n_classes, np.bincount(pair, side) > 0)
        for side in (mistaken, ~mistaken)
    )
    evidence = np.minimum(wrong, right)[cells.actual]
    return np.asarray(np.bincount(pair, cells.weight)[pair] / (1 + evidence))
