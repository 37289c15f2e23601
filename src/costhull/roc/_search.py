"""Steering with one label a leaf (Ferri, Flach and Hernández-Orallo 2002): aims, and the search."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from costhull._types import Floats, Ints
from costhull.roc._space import rates_of

# How far each of some rate matrices (..., classes, classes) is from what is wanted.
Aim = Callable[[Floats], Floats]

MAX_ENUMERATED = 100_000
_MAX_PASSES = 30
_BLOCK_CELLS = 1_000_000
_TIE = 1e-9
# Searches end this far apart by chance, so among them the price decides.
_NEAR = 0.005


@dataclass(frozen=True, eq=False)
class Ray:
    """The angle to a direction, or the area of the triangle of a point and its shadow on it."""

    direction: Floats
    measure: str

    def __call__(self, rates: Floats) -> Floats:
        point = rates[..., ~np.eye(rates.shape[-1], dtype=bool)]
        unit = self.direction / np.linalg.norm(self.direction)
        along = point @ unit
        across = np.linalg.norm(point - along[..., None] * unit, axis=-1)
        if self.measure == "area":
            return np.asarray(along * across / 2)
        # Running sums leave dust where a perfect labelling has zeros, and dust has any angle.
        return np.where(np.hypot(along, across) < 1e-12, 0, np.arctan2(across, along))


@dataclass(frozen=True, eq=False)
class ErrorProfile:
    """The share of a class's mistakes that would have to move, averaged over the classes."""

    wanted: Floats

    def __call__(self, rates: Floats) -> Floats:
        mistakes = np.where(rates > 1e-12, rates, 0) * (1 - np.eye(rates.shape[-1]))
        gaps = np.nan_to_num(np.abs(rates_of(mistakes) - self.wanted))
        return np.asarray(gaps.sum(axis=-1).mean(axis=-1) / 2)


def profile_of(cells: Floats) -> Floats:
    """Divide each row's mistakes in inverse proportion to their costs. Free ones take them all."""
    mistakes = ~np.eye(len(cells), dtype=bool)
    positive = cells - min(0.0, cells.min())
    free = mistakes & (positive == 0)
    inverse = mistakes / np.where(positive > 0, positive, 1)
    return rates_of(np.where(free.any(axis=1, keepdims=True), free, inverse))


def can_enumerate(n_leaves: int, n_classes: int) -> bool:
    return n_leaves * math.log(n_classes) <= math.log(MAX_ENUMERATED) + 1e-9


def search(leaf_rates: Floats, aim: Aim, prices: Floats, starts: list[Ints]) -> tuple[Ints, float]:
    """Return the labelling nearest to the aim, and its miss. Ties go to the lowest price.

    Without `starts`, every labelling is tried.
    """
    n, c = leaf_rates.shape
    if not starts:
        tried = np.indices((c,) * n).reshape(n, -1).T
    else:
        tried = np.array([_descend(leaf_rates, aim, start) for start in starts])
    misses, totals = [], []
    for block in np.array_split(tried, len(tried) * c * max(n, c) // _BLOCK_CELLS + 1):
        rates = leaf_rates.T @ np.eye(c)[block]
        misses.append(aim(rates))
        totals.append((rates * prices).sum(axis=(1, 2)))
    miss = np.concatenate(misses)
    at = np.where(
        miss <= miss.min() + (_NEAR if starts else _TIE), np.concatenate(totals), np.inf
    ).argmin()
    return tried[at], float(miss[at])


def _descend(leaf_rates: Floats, aim: Aim, start: Ints) -> Ints:
    """Change one label at a time, largest leaves first, while that comes nearer."""
    c = leaf_rates.shape[1]
    labels, eye = start.copy(), np.eye(c)
    order = np.argsort(-leaf_rates.sum(axis=1), kind="stable")
    # Several leaves' moves are tried at once, since most lead nowhere.
    width = max(1, 8000 // c**3)
    for _ in range(_MAX_PASSES):
        rates = leaf_rates.T @ eye[labels]
        miss = before = float(aim(rates))
        position = 0
        while position < len(order):
            block = order[position : position + width]
            change = eye - eye[labels[block]][:, None]
            moved = rates + leaf_rates[block, None, :, None] * change[:, :, None, :]
            misses = aim(moved)
            better = np.flatnonzero(misses.min(axis=1) < miss - _TIE)
            if len(better):
                at = better[0]
                label = labels[block[at]] = misses[at].argmin()
                rates, miss = moved[at, label], misses[at, label]
            position += better[0] + 1 if len(better) else width
        if miss == before:
            break
    return labels
