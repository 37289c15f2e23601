"""The volume under the ROC surface (Ferri, Hernández-Orallo and Salido 2003), by Monte Carlo."""

import math
from dataclasses import dataclass

import numpy as np

from costhull._errors import InputError
from costhull._progress import track
from costhull._types import Bools, Floats
from costhull.roc._filter import Frontier
from costhull.roc._space import HULL_TOLERANCE, Space

MAX_VOLUME_CLASSES = 10
MIN_HITS = 25
_BATCH = 5000
# The work allowed to the programmes, in pivots times axes: some tens of seconds at worst.
_BUDGET = 3e6


@dataclass(frozen=True)
class Volume:
    """The share of all possible classifiers that the hull beats.

    Attributes
    ----------
    value : that share. For two classes it is the hull's AUC.
    standard_error : of `value`; 0 if it is exact.
    raw, raw_standard_error : the same as volumes. The valid region's is 1 / ((c − 1)!)^c.
    n_draws : the random classifiers tried; 0 if the value is exact.
    """

    value: float
    standard_error: float
    raw: float
    raw_standard_error: float
    n_draws: int

    def __float__(self) -> float:
        return self.value


def make_volume(value: float, error: float, n_classes: int, n_draws: int) -> Volume:
    region = math.exp(-n_classes * math.lgamma(n_classes))
    return Volume(value, error, value * region, error * region, n_draws)


def estimate_volume(
    space: Space, vertices: Floats, n_draws: int, rng: np.random.Generator
) -> Volume:
    c = len(space.classes)
    if not vertices.any(axis=1).all():
        return make_volume(1.0, 0.0, c, 0)
    if c > MAX_VOLUME_CLASSES:
        raise InputError(
            f"The volume can be estimated for at most {MAX_VOLUME_CLASSES} classes, and there are "
            f"{c}. "
            "Use hand_till, or compare the classifiers under a range of costs."
        )
    judge, hits, tried = _Judge(vertices), 0, 0
    sizes = np.diff([*range(0, n_draws, _BATCH // c), n_draws])
    for size in track(sizes.tolist(), "Estimating the volume", len(sizes)):
        if judge.work < _BUDGET:
            hits += int(judge.beaten(rng.dirichlet(np.ones(c), (size, c))[:, space.errors]).sum())
            tried += size
    if hits < MIN_HITS:
        more = "Raise n_draws, use" if tried == n_draws else "Use"
        raise InputError(
            f"The volume is too small to estimate: the hull beat {hits} of {tried:,} random "
            f"classifiers of {c} classes, and {MIN_HITS} are needed. {more} hand_till, or compare "
            "the classifiers under a range of costs."
        )
    # Half a hit and half a miss keep the error above 0 when every sample is a hit.
    share = (hits + 0.5) / (tried + 1)
    return make_volume(hits / tried, math.sqrt(share * (1 - share) / tried), c, tried)


class _Judge:
    """Each programme's answer settles many other samples: its weights, or its mixture."""

    def __init__(self, vertices: Floats) -> None:
        self.frontier, self.vertices = Frontier(vertices), vertices
        self.cuts = list(np.eye(vertices.shape[1]))
        self.mixtures = list(vertices)
        self.work = 0

    def beaten(self, samples: Floats) -> Bools:
        beaten = np.zeros(len(samples), dtype=bool)
        cuts = np.array(self.cuts).T
        pending = np.flatnonzero((samples @ cuts >= (self.vertices @ cuts).min(axis=0)).all(axis=1))
        for mixture in self.mixtures[:1000]:
            under = (mixture <= samples[pending]).all(axis=1)
            beaten[pending[under]], pending = True, pending[~under]
        while len(pending):
            gap, shares, weights = self.frontier.test(samples[pending[0]])
            self.work += self.frontier.pivots * samples.shape[1]
            if gap > HULL_TOLERANCE:
                self.cuts.append(weights)
                settled = samples[pending] @ weights < (self.vertices @ weights).min()
                settled[0] = True
            else:
                self.mixtures.append(shares @ self.vertices)
                settled = (self.mixtures[-1] <= samples[pending]).all(axis=1)
                settled[0] = True
                beaten[pending[settled]] = True
            pending = pending[~settled]
        return beaten
