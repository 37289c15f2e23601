"""Fitting the smooth member: ridge regression of the classes on bumps around made-up centres."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import ndtri

from costhull._threads import map_threads, poll
from costhull._types import Floats, Ints
from costhull.data.rows import Fold
from costhull.decisions import FEWEST_ROWS
from costhull.learners._learner import Training
from costhull.model import BLOCK_ROWS, Bumps, Smooth, soft_logs
from costhull.tree import MISSING

_MOST_AXES = 200
_MOST_CATEGORIES = 32
_RIDGES = (0.01, 0.1, 1.0, 10.0)
# The rows' spread about their middle, in the kernel's units.
_SPREAD = 1.15
# A centre is moved by the sum of this many rows' offsets, so that it gives none of them away.
_OFFSETS = 20


def place_bumps(
    training: Training, importance: Floats, n_centres: int, rng: np.random.Generator
) -> Bumps | None:
    """Scale each column by the root of its importance, and spread centres among the rows.

    Return None if the rows are too few, or no column matters.
    """
    rows = np.flatnonzero(training.target.weights)
    leaders = training.target.units.leaders
    different = rows if leaders is None else np.unique(leaders[rows])
    axes: list[tuple[int, Floats, float]] = []
    for index in np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)].tolist():
        places = _axes(training, index, different)
        size = importance[index] / max(len(places), 1)
        axes += [(index, x * np.sqrt(importance[index]), size) for x in places]
        if len(axes) >= _MOST_AXES:
            break
    if not axes or len(different) < 2 * _OFFSETS:
        return None
    columns, places, sizes = (np.array(x) for x in zip(*axes, strict=True))
    bumps = Bumps(columns, _stored(places * _SPREAD / np.sqrt(sizes.sum())), np.empty(0))
    sample = rng.permutation(different)[: 2 * FEWEST_ROWS * n_centres]
    points = bumps.locate(training.binned.codes[sample].T)
    centres = _centres(points, min(n_centres, len(sample)), rng)
    return Bumps(columns, bumps.places, _stored(centres))


def _stored(values: Floats) -> Floats:
    """Round to the precision that a model file has."""
    return values.astype(np.float16).astype(np.float64)


def _axes(training: Training, index: int, rows: Ints) -> Floats:
    """Return where a column's bins lie (axes, 256), with mean 0 and a variance of 1 in all."""
    bins = training.binned.bins
    counts = np.bincount(training.binned.codes[rows, index], minlength=MISSING + 1)
    known = np.flatnonzero(counts[:MISSING])

    def standard(places: Floats, among: Ints) -> Floats:
        shares = counts[among] / counts[among].sum()
        places = places - (places[:, among] @ shares)[:, None]
        return np.asarray(places / (np.sqrt((places[:, among] ** 2 @ shares).sum()) or np.inf))

    if bins.schema.features[index].nominal or len(known) < 2:
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        marks = np.eye(MISSING + 1)[commonest[counts[commonest] >= FEWEST_ROWS]]
        return standard(marks, np.flatnonzero(counts))
    # Half by value and half by rank, so that neither outliers nor ties decide the distances.
    middles = bins.lows[index, known] / 2 + bins.highs[index, known] / 2
    values = np.interp(np.arange(MISSING + 1), known, middles / np.abs(middles).max())
    ranks = (np.cumsum(counts) - counts / 2) / counts[:MISSING].sum()
    scores = standard(values[None], known).clip(-4, 4)
    places = standard(scores + standard(ndtri(ranks.clip(1e-3, 0.999))[None], known), known)
    places[:, MISSING] = 0
    return places


def _centres(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Cut the points into groups of at least five, and scatter centres around the groups' means."""
    groups, means, offsets = [points], [], []
    while groups:
        group = groups.pop()
        apart = group - (mean := group.mean(axis=0))
        if len(group) < 2 * FEWEST_ROWS:
            means.append(mean)
            offsets.append(apart)
            continue
        # One step toward the direction in which the group is widest is enough.
        along = apart @ (apart.T @ (apart @ apart[rng.integers(len(group))]))
        half = len(group) // (2 * FEWEST_ROWS) * FEWEST_ROWS
        groups += np.split(group[np.argsort(along, kind="stable")], [half])
    drawn = rng.choice(np.concatenate(offsets), (count, _OFFSETS))
    scatter = np.einsum("co,coa->ca", rng.normal(size=(count, _OFFSETS)), drawn)
    around = np.array(means)[np.resize(rng.permutation(len(means)), count)]
    return np.asarray(around + scatter / np.sqrt(_OFFSETS))


def fit_smooth(
    training: Training, bumps: Bumps, folds: list[Fold], n_threads: int
) -> tuple[Smooth, Floats]:
    """Return the member, and its logs for the folds' test rows, end to end."""
    target, codes, m = training.target, training.binned.codes, len(bumps.centres)
    shares = (target.class_counts + 0.5) / (target.class_counts + 0.5).sum()
    aims = np.eye(len(shares)) - shares

    def heights(rows: Ints) -> Floats:
        poll()
        return bumps.heights(bumps.locate(codes[rows].T))

    def moments(weights: Floats) -> Floats:
        """Return the bumps' products with each other, and then with the classes."""
        rows, total = np.flatnonzero(weights), np.zeros((m, m + len(shares)))
        for block in np.array_split(rows, len(rows) // (4 * BLOCK_ROWS) + 1):
            root = np.sqrt(weights[block, None])
            scaled = heights(block) * root
            total[:, :m] += scaled.T @ scaled
            total[:, m:] += scaled.T @ (aims[target.codes[block]] * root)
        return total

    # A fold's training side is the table less the rest, which is usually the smaller part.
    left_out = [(target.weights - training.within(x).target.weights).clip(0) for x in folds]
    rest = map_threads(moments, left_out, n_threads)
    shared_out = np.allclose(np.sum(left_out, axis=0), target.weights)
    whole = np.sum(rest, axis=0) if shared_out else moments(target.weights)
    roughness = bumps.heights(bumps.centres) + 1e-4 * np.eye(m)
    # Rounding in the sums must not outweigh the ridge, however many cases they count.
    guard = 1e-12 * np.trace(whole[:, :m]) * np.eye(m)

    def solve(sums: Floats, ridge: float) -> Floats:
        factor = cho_factor(sums[:, :m] + ridge * roughness + guard, check_finite=False)
        return np.asarray(cho_solve(factor, sums[:, m:], check_finite=False))

    def test(at: int) -> Floats:
        sums, rows = whole - rest[at], folds[at].test
        sizes = np.hstack([solve(sums, ridge) for ridge in _RIDGES])
        blocks = np.array_split(rows, len(rows) // BLOCK_ROWS + 1)
        found = np.concatenate([heights(block) @ sizes for block in blocks])
        return found.reshape(len(rows), len(_RIDGES), -1)

    found = np.concatenate(map_threads(test, range(len(folds)), n_threads))
    misses = found - aims[target.codes[np.concatenate([x.test for x in folds])], None]
    weights = np.concatenate([x.test_weights for x in folds])
    best = int(np.einsum("r,rsc,rsc->s", weights, misses, misses).argmin())
    sizes = solve(whole, _RIDGES[best]).astype(np.float32).astype(np.float64)
    return Smooth(bumps, sizes, shares), soft_logs(found[:, best], shares)
