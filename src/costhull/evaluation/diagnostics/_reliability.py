"""Whether the chances that a model gives come true."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Bools, Floats, Label
from costhull.decisions import are_few
from costhull.evaluation._intervals import exact_limits
from costhull.evaluation.diagnostics._outcomes import Outcomes

# The bands are narrow near the ends, where uneven costs put their cut-offs.
_EDGES = (0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
_LEAST_ROWS = 20
_MOST_CLASSES = 3


@dataclass(frozen=True, eq=False)
class Reliability:
    """One class's held-out rows, in bands of the chance that they were given.

    Attributes
    ----------
    predicted, observed : each band's mean chance, and the share of it that was of the class.
    low, high : the 95% interval of `observed`, if the rows are independent.
    shares : each band's share of the rows.
    """

    label: Label
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    shares: Floats

    @classmethod
    def of(
        cls, label: Label, chance: Floats, hit: Bools, weights: Floats, cases: Floats, sizes: Floats
    ) -> Self:
        """Band rows by their `chance`, given the share, the cases and the people that each is."""
        band = np.searchsorted(_EDGES, chance)
        merged, number, held = [], 0, 0.0
        for size in np.bincount(band, sizes):
            merged.append(number)
            number, held = (
                (number + 1, 0.0) if held + size >= _LEAST_ROWS else (number, held + size)
            )
        # The rows left over at the top join the last full band.
        band = np.minimum(merged, max(number - 1, 0))[band]
        shares = np.bincount(band, weights)
        predicted, observed = (np.bincount(band, weights * x) / shares for x in (chance, hit))
        n = shares**2 / np.bincount(band, weights**2 / np.maximum(cases, 1))
        low, high = exact_limits(observed.clip(0, 1) * n, n)
        return cls(label, predicted, observed, low, high, shares.astype(np.float64))

    @property
    def gap(self) -> float:
        """The mean distance between the chance that was given and what came true."""
        return float(self.shares @ np.abs(self.predicted - self.observed))


def reliability(outcomes: Outcomes) -> list[Reliability]:
    """Check the dearer of two classes, or of more the few with the most at stake in all."""
    proba = outcomes.proba()
    if proba is None or are_few(outcomes.sizes.sum()):
        return []
    classes = outcomes.summary.costs.classes
    shares = np.bincount(outcomes.actual, outcomes.shares, len(classes))
    present, stakes = np.flatnonzero(shares).tolist(), outcomes.at_stake()
    chosen = sorted(present, key=lambda at: -stakes[at] * shares[at])[:_MOST_CLASSES]
    chosen = chosen if len(present) > 2 else [outcomes.dearer]
    used = outcomes.shares > 0
    rows = outcomes.shares[used], outcomes.cases[used], outcomes.sizes[used]
    actual = outcomes.actual[used]
    return [Reliability.of(classes[at], proba[used, at], actual == at, *rows) for at in chosen]
