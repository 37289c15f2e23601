"""The hull of two classes, exactly and by sorting. Points are (FPR, FNR), so lower is better."""

import numpy as np

from costhull._types import Floats, Ints
from costhull.roc._filter import Verdicts
from costhull.roc._space import HULL_TOLERANCE


def lower_hull(points: Floats) -> Ints:
    """Return the points that some costs make alone the cheapest, from left to right."""
    xs, ys = points.T.tolist()
    chain: list[int] = []
    for new in np.lexsort(points.T[::-1]).tolist():
        if chain and ys[new] >= ys[chain[-1]] - HULL_TOLERANCE:
            continue
        while chain and xs[chain[-1]] >= xs[new] - HULL_TOLERANCE:
            chain.pop()
        while len(chain) > 1:
            start, middle = chain[-2:]
            run, fall = xs[new] - xs[start], ys[start] - ys[new]
            below = (ys[start] - ys[middle]) * run - (xs[middle] - xs[start]) * fall
            if below > HULL_TOLERANCE * (run + fall):
                break
            chain.pop()
        chain.append(new)
    # Of points that coincide, the first one given stands for them all.
    x, y = points.T
    twins = (
        (abs(x - x[at]) <= HULL_TOLERANCE) & (abs(y - y[at]) <= HULL_TOLERANCE) for at in chain
    )
    return np.array([same.argmax() for same in twins])


def filter_plane(points: Floats) -> Verdicts:
    """Judge points as `filter_points` does, without a linear programme."""
    chain = lower_hull(points)
    steps = np.diff(points[chain], axis=0)
    # The share of the weight on FNR at which each edge's two ends cost the same.
    ties = np.concatenate([[0], steps[:, 0] / (steps[:, 0] - steps[:, 1]), [1]])
    verdicts = Verdicts()
    for index, share in zip(chain.tolist(), (ties[:-1] + ties[1:]) / 2, strict=True):
        verdicts.weights[index] = np.array([1 - share, share])
    # Going diagonally from a point, lowering both rates alike, leads to a mixture that beats it.
    across = points[:, 0] - points[:, 1]
    place = np.interp(across, across[chain], np.arange(len(chain)))
    for index in np.setdiff1d(np.arange(len(points)), chain).tolist():
        left, share = int(place[index]), float(place[index] % 1)
        ends = chain[left : left + 2].tolist()
        alone = [end for end in ends if (points[end] <= points[index] + HULL_TOLERANCE).all()]
        mixture = dict(zip(ends, (1 - share, share), strict=False))
        verdicts.mixtures[index] = {alone[0]: 1.0} if alone else mixture
    return verdicts
