"""Thresholds that a person would write: 16.8, and not 16.795."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from costhull._types import Floats
from costhull.tree._binning import Bins, midpoints
from costhull.tree._schema import MISSING
from costhull.tree._source import SECONDS_A_DAY

_MOST_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Ruler:
    """One column's training values, by which a cut between its bins is placed."""

    bins: Bins
    index: int

    @cached_property
    def _used(self) -> tuple[Floats, Floats]:
        lows, highs = (x[self.index, :MISSING] for x in (self.bins.lows, self.bins.highs))
        return np.where(lows <= highs, lows, np.nan), np.where(lows <= highs, highs, np.nan)

    @cached_property
    def _middles(self) -> Floats:
        return np.asarray(self._used[0] / 2 + self._used[1] / 2)

    @cached_property
    def _decimals(self) -> int | None:
        """The decimal places that the values have, if they are few."""
        values = np.nan_to_num(self._used)
        with np.errstate(over="ignore"):
            places = range(_MOST_DECIMALS + 1)
            return next((x for x in places if np.array_equal(values.round(x), values)), None)

    def between(self, left: int, right: int) -> float:
        """Return the roundest threshold that lies between two bins' values."""
        below, above = self._used[1][left], self._used[0][right]
        return next(self._rounded(below, self._middle(left, right), above))

    def near(self, least: int, left: int, right: int, most: int) -> Iterator[float]:
        """Yield thresholds near that one, from bin `least` to bin `most`, roundest first."""
        return self._rounded(self._middles[least], self._middle(left, right), self._middles[most])

    def last_left(self, threshold: float) -> int:
        """Return the last bin that lies mostly at or under a threshold."""
        return int(np.flatnonzero(self._middles <= threshold).max(initial=0))

    def _middle(self, left: int, right: int) -> float:
        return float(midpoints(self._used[1][[left]], self._used[0][[right]])[0])

    def _rounded(self, low: float, best: float, high: float) -> Iterator[float]:
        # Only half of the way to either end, since new values may fall anywhere between.
        low, high = low / 2 + best / 2, high / 2 + best / 2
        kind, tries = self.bins.schema.features[self.index].kind, []
        if kind in ("date", "datetime"):
            low, tries = math.floor(low), _round_times(best, SECONDS_A_DAY if kind == "date" else 1)
        elif kind == "number":
            if (places := self._decimals) is not None and abs(low) < 1e9:
                # No value lies between a threshold and the last step of the column's own scale.
                low, best = (math.floor(round(x * 10**places, 3)) / 10**places for x in (low, best))
            size = math.floor(math.log10(max(abs(low), abs(high), 1e-300)))
            digits, centres = (
                range(-min(size + 1, 307), 15 - size),
                (best, float(low / 2 + high / 2)),
            )
            tries = [round(x, n) + 0.0 for n in digits for x in centres]
        return iter(dict.fromkeys([*(x for x in tries if low <= x <= high), best]))


def _round_times(best: float, unit: int) -> list[float]:
    """List times near one, from the roundest. A date is the last day of its year or month."""
    moment, tries = np.datetime64(math.floor(best * unit), "s"), []
    for step in ("Y", "M", "D") + ("h", "m") * (unit == 1):
        starts = (moment.astype(f"M8[{step}]") + np.arange(2)).astype("M8[s]").astype(np.int64)
        tries += sorted((starts // unit - (unit > 1)).tolist(), key=lambda x: abs(x - best))
    return [float(x) for x in tries]
