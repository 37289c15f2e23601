"""Boosting on the table's bins: preparing the kernel's arrays, and keeping the trees it grows."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from costhull._types import Array, Floats, Ints
from costhull.tree._binning import Binned
from costhull.tree._boost_kernel import Booster, add_trees
from costhull.tree._credit_kernel import CREDIT_WIDTH, credit_trees, weigh_splits
from costhull.tree._schema import MISSING
from costhull.tree._slots import Codes

# A category's shares of the classes are drawn toward the whole table's, as if by this many rows.
_CATEGORY_ROWS = 20


@dataclass(frozen=True)
class Pace:
    """How boosted trees grow. Trees stay small by themselves where larger ones would fit noise.

    Attributes
    ----------
    rate : the share of Newton's step that a leaf takes.
    sample : about how many rows choose a tree's splits, and `columns` among how many columns.
    bins : the most ranges into which a column of numbers is cut.
    penalty : a split must gain this many times what one would by chance.
    caution : times the mean error, this is added to each leaf's curvature. So a noisy table takes
        short steps, and a clean one is fitted closely.
    """

    rate: float
    max_leaves: int
    sample: float
    columns: int
    bins: int
    penalty: float
    caution: float

    @classmethod
    def of(cls, n_rows: int, n_columns: int, n_classes: int) -> Self:
        """Return the pace for a table. More rows bear longer steps, larger trees and finer bins."""
        root = math.sqrt(n_rows)
        return cls(
            # With two classes each takes a step, and so the log-odds take two.
            min(max(root / 1500, 0.1), 0.25) / (2 if n_classes == 2 else 1),
            int(min(max(root / 2, 32), 128)),
            max(min(0.4 * n_rows, 100 * root), min(2 * n_rows, 3000)),
            round(math.pow(n_columns, 0.85)),
            int(min(2 * root + 1, MISSING)),
            # The best of more possible splits gains more by chance.
            min(max(math.log(n_rows / 300), 3.0), 6.0),
            min(2000 / root, 20.0),
        )


def score_width(n_classes: int) -> int:
    """Return the numbers in a leaf: the log-odds of two classes, or else scores in fours."""
    return 1 if n_classes == 2 else n_classes + -n_classes % 4


def scores_as_logs(scores: Array, n_classes: int) -> Floats:
    """Turn boosted scores into the logs of probabilities (rows, classes)."""
    if n_classes == 2:
        odds = scores.astype(np.float64)
        first = -np.maximum(odds, 0) - np.log1p(np.exp(-np.abs(odds)))
        return np.hstack([first, first + odds])
    return np.asarray(log_softmax(scores[:, :n_classes].astype(np.float64), axis=1))


@dataclass(frozen=True, eq=False)
class Boosted:
    """A sum of trees that scores each class.

    Attributes
    ----------
    columns : those that the trees read, by whose positions here the splits name them.
    recode : (columns, 256), the code that the trees see for each of a column's bins.
    splits : every tree's, as the kernel's SPLIT; `sizes` has their number in each tree.
    values : (leaves, scores), tree after tree. They are added to `start`.
    """

    columns: Ints
    recode: Codes
    splits: Array
    sizes: Codes
    values: NDArray[np.float32]
    start: NDArray[np.float32]

    def scores(self, codes: Codes) -> NDArray[np.float32]:
        """Return the scores of some rows, given their bins as (columns, rows)."""
        scores = np.tile(self.start, (codes.shape[1], 1))
        add_trees(*self._routes(codes), self.values, scores)
        return scores

    def steps(self, codes: Codes) -> tuple[Array, Floats]:
        """Return how each split moves the mean scores of some usual rows, and those means."""
        steps, roots = weigh_splits(*self._routes(codes), self.values)
        return steps, roots + self.start

    def credits(self, codes: Codes, steps: Array, pairs: Ints) -> Array:
        """Return each of `columns`' part (rows, columns) in the log-odds of each row's two classes.

        With the means that came with the `steps`, a row's parts add up to its scores. Of two
        classes, they are always those of the second against the first.
        """
        n, bands = len(pairs), -(-len(self.columns) // CREDIT_WIDTH)
        banded = np.zeros((bands, n, CREDIT_WIDTH), np.float32)
        credit_trees(*self._routes(codes), steps, np.ascontiguousarray(pairs, np.int32), banded)
        return banded.transpose(1, 0, 2).reshape(n, bands * CREDIT_WIDTH)[:, : len(self.columns)]

    def _routes(self, codes: Codes) -> tuple[Array, Array, Array]:
        return _recoded(self.recode, codes[self.columns]), self.splits.view(np.uint8), self.sizes


class Boosting:
    """One sum of trees as it grows, with its `scores` for the `test` rows, which it never sees."""

    def __init__(
        self,
        binned: Binned,
        classes: Ints,
        n_classes: int,
        rows: tuple[Ints, Floats, Ints],
        pace: Pace,
        seed: int,
    ) -> None:
        """`rows` are those to train on, their weights, and those to test."""
        train, weights, test = rows
        self._pace, self._n_classes, self._rng = pace, n_classes, np.random.default_rng(seed)
        classes, codes = classes[train].astype(np.int32), binned.codes[train].T.copy()
        nominal = np.array([x.nominal for x in binned.bins.schema.features], dtype=np.uint8)
        counts = np.bincount(classes, weights, n_classes) + 0.5
        shares = np.asarray(counts / counts.sum(), dtype=np.float64)
        tables = [
            _order_categories(x, classes, weights, shares) if named else _coarsen(x, pace.bins)
            for x, named in zip(codes, nominal, strict=True)
        ]
        self._recode, self._n_rows = np.array(tables), len(train)
        codes = _recoded(self._recode, codes)
        self._unseen = _recoded(self._recode, binned.codes[test].T)
        # With no column that varies, the first stands in, and no tree splits it.
        varied = np.ptp(codes, axis=1)
        self._usable = np.flatnonzero(varied if varied.any() else [1]).astype(np.int32)
        proba = np.append(shares, [0] * (-n_classes % 4)).astype(np.float32)
        self._start = self._narrow(np.log(np.where(proba > 0, proba, 1))[None])[0]
        self.scores = np.tile(self._start, (len(test), 1))
        self._booster = Booster(
            codes,
            self._recode.max(axis=1).astype(np.int32) + 1,
            nominal,
            binned.bins.schema.directions,
            classes,
            weights.astype(np.float32),
            np.tile(proba, (len(train), 1)),
            self._rng.random(2 * len(train), np.float32),
            pace,
        )
        self._steps: list[tuple[Array, Array, Array]] = []

    def _narrow(self, values: Array) -> Array:
        """Keep what `score_width` says, to the precision that a model file has."""
        values = np.diff(values[:, :2]) if self._n_classes == 2 else values
        return np.asarray((np.rint(values * 1024) / 1024).astype(np.float16), dtype=np.float32)

    def advance(self, n_trees: int) -> None:
        """Grow some more trees. Each tells two random halves of the classes from the rest."""
        rng, c = self._rng, self._n_classes
        columns = rng.permuted(np.tile(self._usable, (n_trees, 1)), axis=1)[:, : self._pace.columns]
        ranks, shift = rng.permuted(np.tile(np.arange(c), (n_trees, 1)), axis=1), max(1, c // 4)
        directions = np.zeros((n_trees, 2, c + -c % 4), dtype=np.float32)
        directions[:, 0, :c] = ranks < c // 2
        directions[:, 1, :c] = (ranks >= shift) & (ranks < shift + c // 2) & (c > 2)
        draws = rng.integers(self._n_rows, size=n_trees)
        splits, sizes, values = self._booster.grow(columns.copy(), directions, draws)
        self._steps.append((splits, sizes, values := self._narrow(values)))
        add_trees(self._unseen, splits.view(np.uint8), sizes, values, self.scores)

    def kept(self, n_steps: int) -> Boosted:
        """Return the trees of the first few calls of `advance`."""
        splits, sizes, values = map(np.concatenate, zip(*self._steps[:n_steps], strict=True))
        columns, splits["column"] = np.unique(splits["column"], return_inverse=True)
        return Boosted(columns, self._recode[columns], splits, sizes, values, self._start)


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
    return np.asarray(np.append(rank + 1, 0), dtype=np.uint8)


def _order_categories(column: Codes, classes: Ints, weights: Floats, shares: Floats) -> Codes:
    """Number the categories from 1, so that neighbours have like shares of the classes."""
    c = len(shares)
    cells = np.bincount(column.astype(np.intp) * c + classes, weights, (MISSING + 1) * c)
    table = cells.reshape(-1, c)[:MISSING]
    sizes = table.sum(axis=1, keepdims=True)
    used = np.flatnonzero(sizes)
    recode = np.zeros(MISSING + 1, dtype=np.uint8)
    if len(used):
        departures = (table - sizes * shares) / (sizes + _CATEGORY_ROWS) / np.sqrt(shares)
        axis = np.linalg.svd((departures * np.sqrt(sizes))[used], full_matrices=False)[2][0]
        places = departures[used] @ (axis * np.sign(axis[np.abs(axis).argmax()]))
        recode[used[np.argsort(places, kind="stable")]] = np.arange(1, len(used) + 1)
        # A category that these rows lack goes with the one that is most like all rows.
        recode[:MISSING][sizes[:, 0] == 0] = recode[used[np.abs(places).argmin()]]
    return recode
