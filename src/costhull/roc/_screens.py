"""Searches, by matrix products, for many points' proofs at once.

They give up when they stop paying, and report only what they have checked. So their step sizes
decide how much is left for the linear programme, and never a verdict.
"""

from collections.abc import Iterator

import numpy as np

from costhull._types import Floats, Ints
from costhull.roc._space import HULL_TOLERANCE

_BLOCK_CELLS = 2_000_000


def _blocks(indices: Ints, width: int) -> list[Ints]:
    return list(np.array_split(indices, len(indices) * width // _BLOCK_CELLS + 1))


def find_winners(points: Floats) -> dict[int, Floats]:
    """Search for every point's weights at once, a block of points at a time."""
    spread = points.std(axis=0)
    # Trivial classifiers lie far out, and would set the scale of every axis.
    quartiles = np.subtract(*np.quantile(points, [0.75, 0.25], axis=0))
    spread = np.where(quartiles > 0.01 * spread, quartiles, spread) + 1e-6
    scaled = (points - np.median(points, axis=0)) / spread
    found: dict[int, Floats] = {}
    for block in _blocks(np.arange(len(points)), len(points)):
        found |= _perceptron(scaled, block, spread)
    return found


def _perceptron(scaled: Floats, seeking: Ints, spread: Floats) -> dict[int, Floats]:
    """Move each point's weights away from its closest rival, for as long as that finds winners."""
    found: dict[int, Floats] = {}
    weights = np.maximum(-scaled[seeking], 0) + 1e-3
    idle = 0
    while len(seeking) and idle < 6:
        weights /= (weights / spread).sum(axis=1, keepdims=True)
        costs = weights @ scaled.T
        rows = np.arange(len(seeking))
        own = costs[rows, seeking]
        costs[rows, seeking] = np.inf
        rival = costs.argmin(axis=1)
        lead = costs[rows, rival] - own
        wins = lead > 10 * HULL_TOLERANCE
        found.update(zip(seeking[wins].tolist(), weights[wins] / spread, strict=True))
        idle = 0 if wins.sum() > len(seeking) / 200 else idle + 1
        seeking, weights, rival, lead = (x[~wins] for x in (seeking, weights, rival, lead))
        away = scaled[rival] - scaled[seeking]
        away[(weights == 0) & (away < 0)] = 0
        length = np.linalg.norm(away, axis=1) + 1e-12
        reach = -1.5 * lead / length + 0.02 * np.linalg.norm(weights, axis=1)
        weights = np.maximum(weights + (reach / length)[:, None] * away, 0)
        weights[~weights.any(axis=1)] = 1
    return found


def find_mixtures(
    points: Floats, members: list[int], seeking: Ints
) -> Iterator[tuple[int, Floats]]:
    """Yield some of `seeking`, each with shares of `members` that are no worse on any axis."""
    for block in _blocks(seeking, len(members)):
        yield from _frank_wolfe(points[members], points[block], block)


def _frank_wolfe(members: Floats, targets: Floats, ids: Ints) -> Iterator[tuple[int, Floats]]:
    """Move share from each mixture's worst member to the best, to shrink its excess."""
    shares = np.zeros((len(ids), len(members)))
    nearest = ((members**2).sum(axis=1) - 2 * targets @ members.T).argmin(axis=1)
    shares[np.arange(len(ids)), nearest] = 1
    excess, idle = members[nearest] - targets, 0
    while len(ids) and idle < members.shape[1]:
        worst = excess.max(axis=1, keepdims=True)
        done = worst[:, 0] <= 0
        idle = 0 if done.any() else idle + 1
        if done.any():
            yield from zip(ids[done].tolist(), shares[done], strict=True)
            ids, shares, excess, worst = (x[~done] for x in (ids, shares, excess, worst))
        # Aiming below the target gets there in finitely many steps.
        pressure = np.maximum(excess + worst / 2, 0)
        prices, rows = pressure @ members.T, np.arange(len(ids))
        to, away = prices.argmin(axis=1), np.where(shares > 0, prices, -np.inf).argmax(axis=1)
        move = members[to] - members[away]
        curvature = (move**2 * (pressure > 0)).sum(axis=1) + 1e-30
        step = np.minimum(
            0.7 * (prices[rows, away] - prices[rows, to]) / curvature, shares[rows, away]
        )
        shares[rows, to] += step
        shares[rows, away] -= step
        excess += step[:, None] * move
