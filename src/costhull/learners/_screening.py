"""Leaving out columns of many categories that say nothing of the class, such as surnames."""

from dataclasses import replace

import numpy as np

from costhull._types import Floats, Ints
from costhull.learners._learner import Training
from costhull.tree import MANY_CATEGORIES, MISSING

_SHUFFLES = 20
_MOST_ROWS = 100_000
# A column is kept if its chi-squared lies this many standard deviations above its shuffles'.
_SURE = 4.0


def screened(training: Training, rng: np.random.Generator) -> Training:
    """Return the table with such columns made constant. Some set would fit by luck."""
    binned, target = training.binned, training.target
    many = [
        index
        for index, x in enumerate(binned.bins.schema.features)
        if x.nominal and (x.pooled or len(x.categories) > MANY_CATEGORIES)
    ]
    if not many:
        return training
    rows, leaders = np.flatnonzero(target.weights), target.units.leaders
    rows = rng.permutation(rows if leaders is None else np.unique(leaders[rows]))[:_MOST_ROWS]
    classes, c = target.codes[rows], len(target.classes)
    cases = target.weights[rows] if target.units.counted else None
    noise = []
    for index in many:
        codes = binned.codes[rows, index].astype(np.intp)
        found = _departures(codes, classes, cases, c)
        if cases is None:
            lucky = [
                _departures(codes, rng.permutation(classes), None, c) for _ in range(_SHUFFLES)
            ]
        else:
            sizes, shares = np.bincount(codes, cases).astype(int), np.bincount(classes, cases)
            lucky = [
                _chi_squared(rng.multinomial(sizes, shares / shares.sum()))
                for _ in range(_SHUFFLES)
            ]
        total, largest = np.transpose(lucky)
        if found[0] <= total.mean() + _SURE * total.std() and found[1] <= 2 * largest.max():
            noise.append(index)
    if not noise:
        return training
    codes = binned.codes.copy()
    codes[:, noise] = codes[rows[0], noise]
    return replace(training, binned=replace(binned, codes=codes))


def _departures(codes: Ints, classes: Ints, cases: Floats | None, c: int) -> tuple[float, float]:
    return _chi_squared(np.bincount(codes * c + classes, cases, (MISSING + 1) * c).reshape(-1, c))


def _chi_squared(table: Floats | Ints) -> tuple[float, float]:
    """Return the statistic of a table (categories, classes), and the largest category's part."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0) / table.sum())
    parts = ((table - expected) ** 2 / (expected + 0.5)).sum(axis=1)
    return float(parts.sum()), float(parts.max())
