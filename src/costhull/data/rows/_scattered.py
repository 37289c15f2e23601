"""Finding copies among batches, from a sample that keeps alike rows together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from costhull._inputs import encode_labels
from costhull._types import Array, Bools, Floats, Ints
from costhull.data.rows._batch import Batch
from costhull.data.rows._copies import Hashes, Keys, are_copies, hash_labels
from costhull.data.rows._source import RowSource
from costhull.tree import Source

SAMPLE_KINDS = 200_000
# A row that is this common among a batch's first rows is always in the sample.
_FIRST_ROWS, _COMMON = 10_000, 10

Classify = Callable[[Batch], Ints]


@dataclass(frozen=True, eq=False)
class Copies:
    """What the sample showed.

    Attributes
    ----------
    ignored : the columns that are not learnt from.
    separate : the rows that are alike by chance, or None if the table has no copies.
    straddle : whether any row's copies are in different groups.
    factors : by class, how many times fewer cases the rows are worth for their copies.
    case_weights : by class, the mean of what `Units.case_weights` would be.
    copied : if the sample held every row, the copies' sorted keys and the weight of each set.
    """

    ignored: frozenset[int]
    separate: Hashes | None
    straddle: bool
    factors: Floats
    case_weights: Floats
    copied: tuple[Hashes, Floats] | None = None

    @classmethod
    def find(
        cls,
        rows: RowSource[Batch],
        classify: Classify,
        sizes: Array,
        ignored: frozenset[int],
        counted: bool,
    ) -> Self:
        """Read every batch once. `classify` gives each row's place among the classes' `sizes`."""
        complete = sizes.sum() <= SAMPLE_KINDS
        rates = np.maximum(np.minimum(SAMPLE_KINDS / len(sizes) / sizes.clip(1), 1), complete)
        drawn = rows.reduce(partial(_draw, classify, ignored, rates, counted), _joined)
        left, right, measured, group, classes, cases, weight, spread, scale = drawn
        keys = Keys(left, right, bool(measured.any()))
        copied, whole = are_copies(keys, classes, cases, scale), keys.whole
        _, first, row = np.unique(whole, return_index=True, return_inverse=True)
        kind = np.unique(row * len(sizes) + classes, return_inverse=True)[1]
        together = np.where(copied, weight * np.bincount(kind, weight)[kind], spread)
        total, plain, true = (
            np.bincount(classes, x * scale, len(sizes)).clip(1e-300)
            for x in (weight, spread, together)
        )
        if not copied.any():
            return cls(ignored, None, False, true / plain, true / total)
        separate = np.unique(whole[~copied & (np.bincount(row, cases)[row] > 1)])
        straddle = bool((copied & (group != group[first][row])).any())
        sets, at = np.unique(_with_class(whole, classes)[copied], return_inverse=True)
        exact = (sets, np.bincount(at, weight[copied]).astype(np.float64)) if complete else None
        return cls(ignored, separate, straddle, true / plain, true / total, exact)

    def keys(self, batch: Batch, rows: Array) -> tuple[Hashes, Bools]:
        """Return some rows' hashes, and which of them must stay with all that are alike."""
        assert self.separate is not None
        whole = Keys.of(Source(batch.X), self.ignored).whole[rows]
        return whole, ~np.isin(whole, self.separate)

    def weigh(self, batch: Batch, classes: Ints, counted: bool) -> Floats:
        """Return a batch's `Units.case_weights`: exactly, or else by their classes' means."""
        alone = np.ones(len(classes)) if counted else batch.weights()
        if self.copied is None:
            return np.asarray(alone * self.factors[classes])
        sets, weights = self.copied
        keys = _with_class(Keys.of(Source(batch.X), self.ignored).whole, classes)
        at = np.searchsorted(sets, keys).clip(max=len(sets) - 1)
        return np.where(sets[at] == keys, weights[at], alone)


def _with_class(whole: Hashes, classes: Ints) -> Hashes:
    return whole + classes.astype(np.uint64)


def _draw(
    classify: Classify, ignored: frozenset[int], rates: Floats, counted: bool, batch: Batch
) -> tuple[Array, ...]:
    """Return a batch's sampled rows, with those that are alike in all ways merged."""
    if not len(rows := np.flatnonzero(weights := batch.weights())):
        return ()
    keys, classes = Keys.of(Source(batch.X), ignored).take(rows), classify(batch)[rows]
    whole, rate = keys.whole, rates[classes]
    kinds, sizes = np.unique(whole[:_FIRST_ROWS], return_counts=True)
    common = np.isin(whole, kinds[sizes >= _COMMON])
    at = np.flatnonzero(common | (whole <= rate * 2.0**64))
    group = np.zeros(len(at), dtype=np.uint64)
    if batch.groups is not None:
        names, codes = encode_labels(batch.groups, "The group")
        # One batch may hold as integers what another holds as floats.
        names = [int(x) if isinstance(x, float) and x.is_integer() else x for x in names]
        group = hash_labels(names, codes[rows[at]])
    alike = np.column_stack([whole[at], group, classes[at].astype(np.uint64)])
    _, first, kind = np.unique(alike, axis=0, return_index=True, return_inverse=True)
    weights, one = weights[rows[at]], at[first]
    cases, spread = (weights, weights) if counted else (None, weights**2)
    return (
        keys.left[one],
        keys.right[one],
        np.array([keys.measured]),
        group[first],
        classes[one].astype(np.intp),
        *(np.bincount(kind, x).astype(np.float64) for x in (cases, weights, spread)),
        np.where(common[one], 1, 1 / rate[one]),
    )


def _joined(drawn: Iterable[tuple[Array, ...]]) -> tuple[Array, ...]:
    return tuple(map(np.hstack, zip(*filter(None, drawn), strict=True)))
