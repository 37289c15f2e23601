"""How uneven a cost matrix is (Ferri, Flach and Hernández-Orallo 2002)."""

from dataclasses import dataclass

import numpy as np

from costhull._types import Floats


@dataclass(frozen=True)
class Irregularity:
    """Six measures of a square matrix; each is 0 for a constant one.

    Attributes
    ----------
    sd, standardised_sd : the sample standard deviation of the cells, raw and standardised.
    horizontal, vertical : the mean standard deviation of the rows, or columns, scaled to sum 1.
    sensitivity : the mean absolute difference between two cells of one row.
    relative_sensitivity : sensitivity scaled so that a single non-zero cell gives 1.
    """

    sd: float
    standardised_sd: float
    horizontal: float
    vertical: float
    sensitivity: float
    relative_sensitivity: float


def measure_irregularity(values: Floats) -> Irregularity:
    """Measure a square array of costs."""
    c = len(values)
    positive = values - min(0.0, values.min())
    total = positive.sum()
    # The paper omits the absolute value, which makes its sensitivity always 0.
    sensitivity = sum(np.abs(row[:, None] - row).sum() for row in values) / (c * c * (c - 1))
    return Irregularity(
        sd=float(values.std(ddof=1)),
        standardised_sd=_mean_spread(positive.reshape(1, -1)),
        horizontal=_mean_spread(positive),
        vertical=_mean_spread(positive.T),
        sensitivity=float(sensitivity),
        relative_sensitivity=float(c * c * sensitivity / (2 * total)) if total else 0.0,
    )


def _mean_spread(rows: Floats) -> float:
    sums = rows.sum(axis=1, keepdims=True)
    return float((rows / np.where(sums > 0, sums, 1)).std(axis=1, ddof=1).mean())
