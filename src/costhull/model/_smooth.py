"""Probabilities that change smoothly with the columns: a sum of bumps around some centres."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from costhull._types import Array, Floats, Ints

# Rows whose distances to every centre are held at once.
BLOCK_ROWS = 512
# A class's probability bends toward 0 from about this share of its usual one.
_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class Bumps:
    """A space in which near rows are alike, and centres in it. No centre is a training row.

    Attributes
    ----------
    columns : the column that each axis reads.
    places : (axes, 256), where each of that column's bins lies on the axis.
    centres : (centres, axes).
    """

    columns: Ints
    places: Floats
    centres: Floats

    def locate(self, codes: NDArray[np.uint8]) -> Floats:
        """Return the points (rows, axes) of some rows, given their bins as (columns, rows)."""
        return np.take_along_axis(self.places, codes[self.columns], axis=1).T

    def heights(self, points: Floats) -> Floats:
        """Return each bump's height at each point, by Matérn's kernel of order 3/2."""
        ones, centres = np.ones((len(points), 1)), self.centres
        left = np.hstack([points, (points * points).sum(axis=1, keepdims=True), ones])
        right = np.vstack([-2 * centres.T, np.ones(len(centres)), (centres * centres).sum(axis=1)])
        apart: Array = np.abs(left @ right, dtype=np.float32)
        fall = np.exp(-np.sqrt(apart, out=apart))
        apart += 1
        return np.asarray(np.multiply(apart, fall, dtype=np.float64))


@dataclass(frozen=True, eq=False)
class Smooth:
    """The classes' `shares`, plus bumps of these `sizes` (centres, classes)."""

    bumps: Bumps
    sizes: Floats
    shares: Floats

    def logs(self, codes: NDArray[np.uint8]) -> Floats:
        """Return rough logs of probabilities (rows, classes), given bins as (columns, rows)."""
        blocks = np.array_split(codes, codes.shape[1] // BLOCK_ROWS + 1, axis=1)
        sums = [self.bumps.heights(self.bumps.locate(block)) @ self.sizes for block in blocks]
        return soft_logs(np.concatenate(sums), self.shares)


def soft_logs(departures: Floats, shares: Floats) -> Floats:
    """Return the logs of shares plus departures, which are first bent to stay above 0."""
    rough = shares + departures
    return np.asarray(np.log(_FLOOR * shares) + np.arcsinh(rough / (2 * _FLOOR * shares)))
