"""Finding copies among partitions, from a sample that keeps alike rows together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from pandas.util import hash_array

from costhull._inputs import as_vector
from costhull._types import Array, Bools, Floats
from costhull.cluster._census import Census, Place
from costhull.cluster._parts import Part
from costhull.cluster._tasks import fetch
from costhull.data.rows import Batch, Hashes, Keys, are_copies
from costhull.tree import Schema, Source

SAMPLE_KINDS = 200_000
# A row that is this common among a partition's first rows is always in the sample.
_FIRST_ROWS, _COMMON = 10_000, 10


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
    """

    ignored: frozenset[int]
    separate: Hashes | None
    straddle: bool
    factors: Floats
    case_weights: Floats

    @classmethod
    def find(cls, parts: Sequence[Part], census: Census, schema: Schema, counted: bool) -> Self:
        """Read every partition once."""
        ignored = frozenset(at for at, x in enumerate(schema.features) if x.kind == "ignored")
        sizes = census.class_sizes.sum(axis=0)
        rates = np.minimum(SAMPLE_KINDS / len(sizes) / sizes.clip(1), 1)
        draw = partial(_draw, ignored, rates, counted)
        drawn = fetch(*(parts[x.number].run("copies", partial(draw, x)) for x in census.places()))
        left, right, measured, group, classes, cases, weight, spread, scale = map(
            np.hstack, zip(*drawn, strict=True)
        )
        keys = Keys(left, right, bool(measured.any()))
        copied = are_copies(keys, classes, cases, scale)
        _, first, row = np.unique(keys.whole, return_index=True, return_inverse=True)
        kind = np.unique(row * len(sizes) + classes, return_inverse=True)[1]
        together = np.where(copied, weight * np.bincount(kind, weight)[kind], spread)
        total, plain, true = (
            np.bincount(classes, x * scale, len(sizes)).clip(1e-300)
            for x in (weight, spread, together)
        )
        separate = np.unique(keys.whole[~copied & (np.bincount(row, cases)[row] > 1)])
        straddle = bool((copied & (group != group[first][row])).any())
        return cls(
            ignored, separate if copied.any() else None, straddle, true / plain, true / total
        )

    def keys(self, batch: Batch, rows: Array) -> tuple[Hashes, Bools]:
        """Return some rows' hashes, and which of them must stay with all that are alike."""
        assert self.separate is not None
        whole = Keys.of(Source(batch.X), self.ignored).whole[rows]
        return whole, ~np.isin(whole, self.separate)


def _draw(
    ignored: frozenset[int], rates: Floats, counted: bool, place: Place, batch: Batch
) -> tuple[Array, ...]:
    """Return a partition's sampled rows, with those that are alike in all ways merged."""
    rows = place.label(batch)
    keys = Keys.of(Source(batch.X), ignored).take(rows.rows)
    whole, rate = keys.whole, rates[rows.classes]
    kinds, sizes = np.unique(whole[:_FIRST_ROWS], return_counts=True)
    common = np.isin(whole, kinds[sizes >= _COMMON])
    at = np.flatnonzero(common | (whole <= rate * 2.0**64))
    group = np.zeros(len(at), dtype=np.uint64)
    if batch.groups is not None:
        group = hash_groups(batch.groups)[rows.rows[at]]
    alike = np.column_stack([whole[at], group, rows.classes[at].astype(np.uint64)])
    _, first, kind = np.unique(alike, axis=0, return_index=True, return_inverse=True)
    weights, one = rows.weights[at], at[first]
    cases, spread = (weights, weights) if counted else (None, weights**2)
    return (
        keys.left[one],
        keys.right[one],
        np.array([keys.measured]),
        group[first],
        rows.classes[one].astype(np.intp),
        *(np.bincount(kind, x).astype(np.float64) for x in (cases, weights, spread)),
        np.where(common[one], 1, 1 / rate[one]),
    )


def hash_groups(groups: Array) -> Hashes:
    """Return a number for each row's group, which is the same in every partition."""
    values = as_vector(groups, "groups")
    # One partition may hold as integers what another holds as floats.
    return np.asarray(
        hash_array(values.astype(np.float64) if values.dtype.kind in "iuf" else values)
    )
