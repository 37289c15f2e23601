"""Boosting on the table's bins: preparing the kernel's arrays, and keeping the trees it grows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from costhull._types import Array, Floats, Ints
from costhull.tree._binning import Binned
from costhull.tree._boost_kernel import Booster, add_trees
from costhull.tree._schema import MISSING

Codes = NDArray[np.uint8]


@dataclass(frozen=True)
class Pace:
    """How boosted trees grow.

    Attributes
    ----------
    rate : the share of Newton's step that a leaf takes; `max_step` bounds the whole step.
    ridge : the curvature added to every leaf, and `least` the least that one may have.
    penalty : a split must gain this many times what one would by chance.
    sample : about how many rows, at most, choose a tree's splits; `columns`, how many columns.
    bins : the most ranges into which a column of numbers is cut.
    """

    rate: float
    ridge: float
    penalty: float
    max_leaves: int
    sample: float
    columns: int
    bins: int
    max_step: float = 3.0
    least: float = 0.01
    single: float = 0.5


@dataclass(frozen=True, eq=False)
class Boosted:
    """A sum of trees that gives each class's log-odds.

    Attributes
    ----------
    recode : (columns, 256), the code that the trees see for each of the table's.
    splits : every tree's, as the kernel's SPLIT; `sizes` has their number in each tree.
    values : (leaves, scores), tree after tree. They are added to `start`.
    """

    recode: Codes
    splits: Array
    sizes: Codes
    values: NDArray[np.float32]
    start: NDArray[np.float32]

    def scores(self, codes: Codes) -> NDArray[np.float32]:
        """Return the scores of some rows, given their bins as (columns, rows)."""
        scores = np.tile(self.start, (codes.shape[1], 1))
        seen = _recoded(self.recode, codes)
        add_trees(seen, self.splits.view(np.uint8), self.sizes, self.values, scores)
        return scores


def as_logs(scores: Array, n_classes: int) -> Floats:
    """Turn the kernel's scores into the logs of probabilities (rows, classes)."""
    logits = scores * [-0.5, 0.5] if n_classes == 2 else scores[:, :n_classes].astype(np.float64)
    return np.asarray(log_softmax(logits, axis=1))


class Boosting:
    """One sum of trees as it grows, with its scores for some rows that it does not see."""

    def __init__(
        self, binned: Binned, classes: Ints, n_classes: int, train: Ints, weights: Floats,
        test: Ints, pace: Pace, seed: int,
    ) -> None:
        self._pace, self._n_classes, self._rng = pace, n_classes, np.random.default_rng(seed)
        codes = binned.codes[np.concatenate([train, test])].T
        nominal = np.array([x.nominal for x in binned.bins.schema.features], dtype=np.uint8)
        counts = np.bincount(classes[train], weights, n_classes) + 0.5
        self._recode = np.array([
            _order_categories(column[: len(train)], classes[train], weights, counts)
            if is_nominal else _coarsen(column[: len(train)], pace.bins)
            for column, is_nominal in zip(codes, nominal, strict=True)
        ])
        n_bins = self._recode.max(axis=1).astype(np.int32) + 1
        codes = _recoded(self._recode, codes)
        self._usable = np.flatnonzero(np.ptp(codes[:, : len(train)], axis=1)).astype(np.int32)
        self._unseen, n = np.ascontiguousarray(codes[:, len(train) :]), len(train)
        # The kernel takes classes four at a time.
        shares = np.append(counts / counts.sum(), [0] * (-n_classes % 4)).astype(np.float32)
        self._start = self._narrow(np.log(shares.clip(1e-30))[None])[0]
        self._scores = np.tile(self._start, (len(test), 1))
        self._booster = Booster(
            np.ascontiguousarray(codes[:, :n]), n_bins, nominal, classes[train].astype(np.int32),
            weights.astype(np.float32), np.tile(shares, (n, 1)), self._rng.random(2 * n, np.float32), pace,
        )
        self._n_rows = n
        self._steps: list[tuple[Array, Codes, NDArray[np.float32]]] = []

    def _narrow(self, values):
        return np.diff(values[:, :2]) if self._n_classes == 2 else values

    def advance(self, n_trees: int) -> NDArray[np.float32]:
        """Grow some more trees, and return the unseen rows' scores."""
        rng, usable = self._rng, self._usable if len(self._usable) else np.zeros(1, np.int32)
        columns = rng.permuted(np.tile(usable, (n_trees, 1)), axis=1)[:, : self._pace.columns]
        c = self._n_classes
        ranks = rng.permuted(np.tile(np.arange(c), (n_trees, 1)), axis=1)
        directions = np.zeros((n_trees, 2, c + -c % 4), dtype=np.float32)
        size = max(1, int(c * self._pace.single))
        shift = max(1, size // 2)
        directions[:, 0, :c] = ranks < size
        directions[:, 1, :c] = (ranks >= shift) & (ranks < size + shift) & (c > 2)
        draws = rng.integers(self._n_rows, size=n_trees)
        splits, sizes, values = self._booster.grow(np.ascontiguousarray(columns), directions, draws)
        values = self._narrow(values)
        self._steps.append((splits, sizes, values))
        add_trees(self._unseen, splits.view(np.uint8), sizes, values, self._scores)
        return self._scores.copy()

    def kept(self, n_steps: int) -> Boosted:
        """Return the trees of the first few calls of `advance`."""
        splits, sizes, values = map(np.concatenate, zip(*self._steps[:n_steps], strict=True))
        return Boosted(self._recode, splits, sizes, values, self._start)


def _recoded(recode: Codes, codes: Codes) -> Codes:
    seen = np.empty(codes.shape, dtype=np.uint8)
    for table, column, out in zip(recode, codes, seen, strict=True):
        table.take(column, out=out, mode="wrap")
    return seen


def _coarsen(column: Codes, most: int) -> Codes:
    """Number the bins that some rows use from 1, merging neighbours if there are too many."""
    used = np.bincount(column, minlength=MISSING + 1)[:MISSING] > 0
    rank = np.maximum(np.cumsum(used) - 1, 0)
    rank = rank * min(most, used.sum()) // max(used.sum(), 1)
    return np.append(rank + 1, 0).astype(np.uint8)


def _order_categories(column: Codes, classes: Ints, weights: Floats, counts: Floats) -> Codes:
    """Number the categories from 1, so that neighbours have like shares of the classes."""
    c, shares = len(counts), counts / counts.sum()
    table = np.bincount(column.astype(np.intp) * c + classes, weights, (MISSING + 1) * c)
    table = table.reshape(-1, c)[:MISSING]
    sizes = table.sum(axis=1, keepdims=True)
    used = np.flatnonzero(sizes)
    recode = np.zeros(MISSING + 1, dtype=np.uint8)
    if len(used):
        departures = (table - sizes * shares) / (sizes + 20) / np.sqrt(shares)
        axis = np.linalg.svd((departures * np.sqrt(sizes))[used], full_matrices=False)[2][0]
        places = departures[used] @ (axis * np.sign(axis[np.abs(axis).argmax()]))
        recode[used[np.argsort(places, kind="stable")]] = np.arange(1, len(used) + 1)
        # A category that these rows lack goes with the one that is most like all rows.
        recode[:MISSING][sizes[:, 0] == 0] = recode[used[np.abs(places).argmin()]]
    return recode
