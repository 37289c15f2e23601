"""Bootstrap samples, and what a forest says about the rows that they left out."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from scipy.special import pdtr
from sklearn.utils.parallel import Parallel, delayed

from costhull._progress import track
from costhull._threads import count_threads, map_threads
from costhull._types import Bools, Floats, Ints
from costhull.data.rows import Units
from costhull.decisions import Calibration, fit_calibration, log_loss
from costhull.learners._learner import Training
from costhull.tree import Grown, Recipe, add_votes, grow

_GROWING = "Growing trees"
# A table turns 16 random bits into a Poisson(1) draw, several times faster than sampling one.
_POISSON = np.searchsorted(pdtr(np.arange(12), 1), (np.arange(65536) + 0.5) / 65536).astype(float)


@dataclass(frozen=True, eq=False)
class Bagged:
    """A tree on bins, and the rows that it did not see, as packed bits."""

    grown: Grown
    unseen: np.ndarray[tuple[int], np.dtype[np.uint8]]

    def unseen_among(self, rows: Ints) -> Ints:
        """Return the positions in `rows` of those that the tree did not see."""
        return np.flatnonzero(np.unpackbits(self.unseen).view(bool)[rows])


def draw_bag(weights: Floats, units: Units, rng: np.random.Generator) -> tuple[Floats, Bools]:
    """Return a Poisson bootstrap's weights, and which rows are out of it.

    Copies, and the rows of a group, go in or out together. Of a row that counts several cases,
    each case is drawn on its own, and the first says whether the row is out.
    """
    numbers = units.numbers
    n_units = len(weights) if numbers is None else int(numbers.max()) + 1
    draws = _POISSON.take(rng.integers(0, 65536, n_units, dtype=np.uint16))
    draws = draws if numbers is None else draws[numbers]
    bag = draws * weights
    if (divisible := units.divisible) is not None:
        others = rng.poisson(np.maximum(weights - 1, 0))
        bag = np.where(divisible, draws * (weights > 0) + others, bag)
    return (bag, draws == 0) if bag.any() else (weights, np.zeros(len(weights), dtype=bool))


@dataclass(frozen=True, eq=False)
class Bagging:
    """All that a member needs but its seed."""

    training: Training
    recipe: Recipe

    def grow(self, seeds: list[int], n_jobs: int | None) -> list[Bagged]:
        """Grow a member for each seed: on threads, or on the joblib backend that is in force."""
        n_threads = count_threads(n_jobs)
        backend, _ = get_active_backend(prefer="threads")
        if getattr(backend, "supports_sharedmem", False):
            return map_threads(self._member, seeds, n_threads, _GROWING)
        # The table travels with every task, so each worker gets only a few.
        shares = np.array_split(seeds, min(len(seeds), 2 * max(effective_n_jobs(n_jobs), 1)))
        tasks = (delayed(self._members)(share.tolist()) for share in shares)
        streams = getattr(backend, "supports_return_generator", False)
        results = Parallel(n_jobs, return_as="generator" if streams else "list")(tasks)
        return [member for share in track(results, _GROWING, len(shares)) for member in share]

    def _members(self, seeds: list[int]) -> list[Bagged]:
        return [self._member(seed) for seed in seeds]

    def _member(self, seed: int) -> Bagged:
        training, rng = self.training, np.random.default_rng(seed)
        bag, unseen = draw_bag(training.target.weights, training.target.units, rng)
        grown = grow(self.recipe, training.binned.bins, training.sample(weights=bag), seed=seed)
        return Bagged(grown, np.packbits(unseen))


def out_of_bag(
    members: list[Bagged], training: Training, rows: Ints, probas: Iterable[Floats]
) -> tuple[Bools, Floats]:
    """Return which of `rows` a tree left out, and the mean of such trees' `probas` for them.

    Each tree's are (nodes, ways of smoothing, classes).
    """
    total = None
    for member, proba in zip(members, probas, strict=True):
        total = np.zeros((len(rows), *proba.shape[1:])) if total is None else total
        at = member.unseen_among(rows)
        leaves = member.grown.on_bins.apply(training.binned.codes, rows[at])
        add_votes(proba.reshape(len(proba), -1), leaves, total.reshape(len(rows), -1), at)
    assert total is not None
    votes = total.sum(axis=2, keepdims=True)
    voted = votes[:, 0, 0] > 0
    return voted, total[voted] / votes[voted]


def tune_forest(
    members: list[Bagged],
    training: Training,
    probas: Iterable[Floats],
    calibrate: bool,
    n_rows: int,
) -> tuple[int, Calibration | None]:
    """Choose the way of smoothing, and the calibration, with the least out-of-bag log loss."""
    target = training.target
    # Every class keeps its share of the weight, and a rare one all of its rows.
    quota = max(n_rows // len(training.by_class), 200)
    kept = [rows[target.weights[rows] > 0] for rows in training.by_class]
    steps = [max(1, len(rows) // quota) for rows in kept]
    rows = np.concatenate([rows[::step] for rows, step in zip(kept, steps, strict=True)])
    voted, proba = out_of_bag(members, training, rows, probas)
    codes = target.codes[rows[voted]]
    weights = target.weights[rows[voted]] * np.array(steps)[codes]
    if len(np.unique(codes)) < 2:
        return proba.shape[1] // 2, None
    results = []
    for at in range(proba.shape[1]):
        calibration = fit_calibration(proba[:, at], codes, weights) if calibrate else None
        final = proba[:, at] if calibration is None else calibration.apply(proba[:, at])
        results.append((log_loss(final, codes, weights), at, calibration))
    return min(results, key=lambda result: result[0])[1:]
