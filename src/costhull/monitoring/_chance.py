"""Telling a change from chance, where both the training rows and the new ones are samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri

from costhull._types import Floats

# A change matters if it moves the cost by this share of what better decisions could avoid.
MATERIAL = 0.05
# A figure from folds varies more than one from as many fresh rows, as the folds' models share rows.
FOLD_VARIANCE = 1.25


@dataclass(frozen=True)
class Estimate:
    """A figure and its standard error."""

    value: float
    error: float

    @property
    def interval(self) -> tuple[float, float]:
        """Its 95% interval."""
        return self.value - 1.96 * self.error, self.value + 1.96 * self.error

    def above(self, errors: float) -> bool:
        """Tell whether it is above 0 by more than this many standard errors."""
        return self.value > errors * self.error

    def reaches(self, size: float) -> bool:
        """Tell whether it is about `size` or more. Of that, doubt may make up at most half."""
        return self.value > 0 and self.value + min(self.error, size / 2) >= size


def loses_skill(fall: Estimate, skill: float, shares_changed: bool) -> bool:
    """Tell whether a fall in some skill is beyond chance, and of 4% of it or more.

    Chance is given 2%. It gets 0.5% if the rows are so few that they could show only a collapse,
    and less still if new class shares already account for a change.
    """
    errors = 3.0 if shares_changed else 2.05 if fall.error < 0.06 * skill else 2.58
    return fall.above(errors) and fall.value > 0.04 * skill > 0


def equal_cases(shares: Floats, cases: Floats) -> float:
    """Return the plain rows that say as much as these cases of each class, mixed in `shares`."""
    spread = float((shares**2 / np.maximum(cases, 1)).sum())
    return 1 / spread if spread else np.inf


@dataclass(frozen=True)
class Psi:
    """The population stability index of two sets of shares, with what chance alone gives.

    That is `usual` on average, and under `most` 999 times in 1,000.
    """

    psi: float
    usual: float
    most: float

    @classmethod
    def of(cls, old: Floats, new: Floats, n_old: float, n_new: float) -> "Psi":
        """Compare shares. Every bin gains half a case of the smaller side, so none is empty."""
        used, pad = old + new > 0, 0.5 / min(n_old, n_new)
        old, new = ((x[used] + pad) / (1 + pad * used.sum()) for x in (old, new))
        free, noise = max(int(used.sum()) - 1, 1), 1 / n_old + 1 / n_new
        psi = float((new - old) @ np.log(new / old))
        return cls(psi, free * noise, float(chdtri(free, 0.001)) * noise)

    def exceeds(self, size: float) -> bool:
        """Tell whether it is beyond chance, and by `size` or more above what chance adds."""
        return self.psi > self.most and self.psi - self.usual >= size


def same_odds(pairs: Sequence[tuple[Floats, Floats]]) -> Floats:
    """Return, for each pair of counts (bins, classes), the p-value that their odds ratios agree.

    Neither other class shares nor other shares of the bins change those; only another relation
    between bin and class does. It is Pearson's test of the log-linear model without a three-way
    term, and half a case in each divisor keeps nearly empty cells from ruling it.
    """
    size = max(len(old) for old, _ in pairs)
    seen = np.zeros((2, size, pairs[0][0].shape[1], len(pairs)))
    for at, pair in enumerate(pairs):
        seen[:, : len(pair[0]), :, at] = pair
    # A bin or a class that either side lacks says nothing.
    bins, classes = (seen.any(axis=axis, keepdims=True).all(axis=0) for axis in (2, 1))
    seen *= bins * classes
    fit, margins = np.ones_like(seen), [seen.sum(axis=axis, keepdims=True) for axis in range(3)]
    for _ in range(60):
        for axis, margin in enumerate(margins):
            fit *= margin / np.maximum(fit.sum(axis=axis, keepdims=True), 1e-300)
    free = (bins.sum(axis=(0, 1)) - 1).clip(1) * (classes.sum(axis=(0, 1)) - 1).clip(1)
    return np.asarray(chdtrc(free, ((seen - fit) ** 2 / (fit + 0.5)).sum(axis=(0, 1, 2))))


def are_related(counts: Floats) -> bool:
    """Tell whether bins and classes go together, by Pearson's test at one in a thousand."""
    bins, classes = counts.sum(axis=1), counts.sum(axis=0)
    even = np.outer(bins, classes) / (counts.sum() or 1)
    free = max((np.count_nonzero(bins) - 1) * (np.count_nonzero(classes) - 1), 1)
    return bool(((counts - even) ** 2 / (even + 0.5)).sum() > chdtri(free, 0.001))


def area_under_curve(proba: Floats, counts: Floats) -> tuple[float, Floats]:
    """Return the mean AUC of each class against the rest, for groups of rows (groups, classes).

    The classes weigh the same, so their shares change nothing. With it comes the variance that
    one case of each class adds (DeLong, DeLong and Clarke-Pearson 1988).
    """
    mass, c = counts / counts.sum(axis=0).clip(1e-300), counts.shape[1]
    influence, areas, total = np.zeros_like(mass), [], mass.sum(axis=1)
    for at in range(1 if c == 2 else c):
        rank = np.unique(proba[:, at], return_inverse=True)[1]
        own = np.bincount(rank, mass[:, at])
        rest = (np.bincount(rank, total) - own) / (c - 1)
        beats, beaten = np.cumsum(rest) - rest / 2, 1 - np.cumsum(own) + own / 2
        areas.append(float(own @ beats))
        influence += (beaten / (c - 1))[rank, None]
        influence[:, at] += (beats - beaten / (c - 1))[rank]
    influence = (influence - (mass * influence).sum(axis=0)) / len(areas)
    return float(np.mean(areas)), (mass * influence**2).sum(axis=0)


def tilt_to(proba: Floats, weights: Floats, shares: Floats) -> Floats:
    """Return the factor on each class's odds at which the rows' mean probabilities are `shares`."""
    tilt, proba, weights = np.ones(len(shares)), proba + 1e-9, weights / weights.sum()
    for _ in range(100):
        step = shares / (tilt * ((weights / (proba @ tilt)) @ proba))
        tilt = (tilt * step / (tilt * step).max()).clip(1e-9)
        if np.abs(step - 1).max() < 1e-4:
            break
    return tilt
