"""Finding rows that are repeated far beyond chance, as after oversampling or a faulty join.

A model that is tested on a copy of a row that it learnt from is flattered. In a table of a few
categories, though, alike rows are separate cases, and keeping them together would be unfair to it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from costhull._errors import InputError
from costhull._inputs import all_whole
from costhull._types import Array, Bools, Floats, Ints, TableLike
from costhull.tree import IDENTIFIER_SHARE, Source

Hashes: TypeAlias = NDArray[np.uint64]

# A row is copied if it has this many times the twins that chance would give it.
OVER_CHANCE = 8
# Fewer distinct rows than this are the cells of a small table, however they are spelt.
LEAST_KINDS = 100
# So are rows of categories and whole numbers that occur more often than this on average.
MOST_MEAN_SIZE = 50
# A row that makes up more than this share of the table is a common kind of case.
COMMON_SHARE = 0.01
# A class has copies if they are this share of its rows, and this many.
LEAST_SHARE = 0.01
LEAST_COPIES = 5
# If this many of a class's distinct rows each occur a multiple of one number, it is no luck.
LEAST_MULTIPLES = 20
# Copies have one class. Twins that disagree this share as often as any two rows are separate cases.
MOST_DISAGREEMENT = 0.5

_SPARSE_COLUMNS = 32
# These rows are looked at first, which mostly saves looking at the rest.
_FIRST_ROWS = 2_000


@dataclass(eq=False)
class Keys:
    """A hash of each row's cells in the first half of the columns, and one of the rest.

    `measured` is whether any cell is a number with a fraction.
    """

    left: Hashes
    right: Hashes
    measured: bool = False

    @classmethod
    def of(cls, source: Source, skipped: Collection[int] = ()) -> Self:
        """Hash all columns but the `skipped`."""
        keys = cls(*np.zeros((2, source.n_rows), dtype=np.uint64))
        for index in sorted(set(range(source.n_columns)) - set(skipped)):
            keys.add(source.column(index), 2 * index >= source.n_columns)
        return keys

    def add(self, column: Any, right: bool) -> None:
        """Take one more column into a half."""
        half = self.right if right else self.left
        half ^= _hashes(column)
        _mix(half)
        self.measured |= not all_whole(np.nan_to_num(column.values[:_FIRST_ROWS]))

    @property
    def whole(self) -> Hashes:
        """A hash of all of each row's cells."""
        return _mixed(_mixed(self.left) ^ self.right)

    def take(self, rows: Ints) -> "Keys":
        """Return some rows' keys."""
        return Keys(self.left[rows], self.right[rows], self.measured)


def find_copies(X: TableLike, codes: Ints, cases: Floats) -> Ints | None:
    """Return the position of each copied row's first copy, and -1 for others; None if none is.

    `cases` is the number of times that each row stands in the table.
    """
    if X is None or not cases.any():
        return None
    try:
        source = _dense(X if isinstance(X, Source) else Source(X))
        keys = Keys(*np.zeros((2, source.n_rows), dtype=np.uint64))
        for index in range(source.n_columns):
            # An identifier is not learnt from, so rows that differ only there are still copies.
            if not _identifies(column := source.column(index)) or source.n_columns == 1:
                keys.add(column, 2 * index >= source.n_columns)
            if index & (index + 1) == 0 and cases.max() <= 1 and _differ(keys.left):
                return None
    except InputError:
        # Another library's model may read what costhull cannot, such as images.
        return None
    ordered = np.sort(whole := keys.whole)
    repeated = np.isin(whole, ordered[1:][ordered[1:] == ordered[:-1]]) | (cases > 1)
    if not (np.bincount(codes, cases * repeated) >= _least(np.bincount(codes, cases))).any():
        return None
    rows = np.flatnonzero(cases)
    keys = keys.take(rows)
    copied = are_copies(keys, codes[rows], cases[rows])
    if not copied.any():
        return None
    _, earliest, kind = np.unique(keys.whole[copied], return_index=True, return_inverse=True)
    first = np.full(len(codes), -1)
    first[rows[copied]] = rows[copied][earliest][kind]
    return first


def repeats(X: TableLike, codes: Ints, share: float) -> frozenset[int] | None:
    """Tell from a random `share` of a table's rows whether enough repeat for it to have copies.

    Return the positions of its identifiers if so, and otherwise None.
    """
    try:
        source = Source(X)
        ignored = frozenset(x for x in range(source.n_columns) if _identifies(source.column(x)))
    except InputError:
        return None
    ignored = ignored if len(ignored) < source.n_columns else frozenset()
    whole = Keys.of(source, ignored).whole
    twinned = np.bincount(codes, _sums(whole, np.ones(len(whole))) > 1)
    # A row's twin is in the sample only with the chance `share`.
    return ignored if (twinned > LEAST_SHARE * share * np.bincount(codes)).any() else None


def are_copies(keys: Keys, codes: Ints, cases: Floats, stands_for: Floats | None = None) -> Bools:
    """Tell which rows are repeated beyond chance, given their classes and numbers of cases.

    If the rows are a sample that keeps alike ones together, each `stands_for` so many like it.
    """
    whole, by_class = keys.whole, _mixed(codes.astype(np.uint64) + np.uint64(1))
    _, first, kind = np.unique(whole ^ by_class, return_index=True, return_inverse=True)
    sizes = np.bincount(kind, cases).astype(np.float64)
    if sizes.max(initial=0) <= 1:
        return np.zeros(len(codes), dtype=bool)
    scale = np.ones(len(first)) if stands_for is None else stands_for[first]
    kinds, classes = keys.take(first), codes[first]
    row = np.unique(whole[first], return_inverse=True)[1]

    suspect = np.bincount(row, _beyond_chance(kinds, classes, sizes, scale))[row] > 0
    totals = np.bincount(classes, sizes * scale)
    suspect &= not _disagree(row[suspect], classes[suspect], sizes[suspect], totals)
    return np.asarray(
        np.bincount(row, suspect | _multiples(kinds, classes, sizes, scale))[row][kind] > 0
    )


def _beyond_chance(kinds: Keys, classes: Ints, sizes: Floats, scale: Floats) -> Bools:
    """Chance pairs one half of a row with the other as if the two were unrelated."""
    mass = sizes * scale
    if scale.sum() < max(LEAST_KINDS, 0 if kinds.measured else mass.sum() / MOST_MEAN_SIZE):
        return np.zeros(len(sizes), dtype=bool)

    def expected(among: Ints, own: Floats) -> Floats:
        salt, every = _mixed(among.astype(np.uint64) + np.uint64(1)), own * scale
        left, right = (_sums(x ^ salt, every) - every + own for x in (kinds.left, kinds.right))
        return np.asarray(left * right / np.bincount(among, every)[among])

    # A class of few rows says little about chance, and the whole table then says more.
    twins = np.minimum(expected(classes, sizes), expected(np.zeros_like(classes), sizes))
    # Copies swell those counts, but not the chance that such a row occurs at all.
    occurs = expected(classes, np.ones(len(sizes)))
    sure = (occurs < 1) & (sizes <= COMMON_SHARE * mass.sum())
    # Where few rows occur just once, every kind has been seen, and this says nothing.
    sure &= np.average(sizes == 1, weights=scale) >= 1 / 3
    twins[sure] = np.minimum(twins[sure], -np.log1p(-occurs[sure]))
    suspect = sizes - 1 >= OVER_CHANCE * twins
    found = np.bincount(classes, suspect * (sizes - 1) * scale)
    by_luck = np.bincount(classes, np.minimum(twins, 1 / OVER_CHANCE) * scale) / 2
    least = _least(np.bincount(classes, mass))
    # Once a class is known to have copies, less is needed to be taken for one.
    return np.asarray((found >= np.maximum(least, 4 * by_luck))[classes] & (sizes - 1 >= 2 * twins))


def _multiples(kinds: Keys, classes: Ints, sizes: Floats, scale: Floats) -> Bools:
    """Find classes that were repeated whole, unless the table is a design with all cells full."""
    divisors = np.zeros(int(classes.max()) + 1, dtype=np.int64)
    np.gcd.at(divisors, classes, sizes.astype(np.int64))
    repeated = (divisors > 1) & (np.bincount(classes) >= LEAST_MULTIPLES)
    if repeated.any() and not kinds.measured:
        cells = len(np.unique(kinds.left)) * len(np.unique(kinds.right))
        repeated &= scale.sum() >= LEAST_KINDS and len(np.unique(kinds.whole)) < 0.9 * cells
    return np.asarray(repeated[classes])


def _disagree(row: Ints, classes: Ints, sizes: Floats, totals: Array) -> bool:
    """Tell whether twins differ in class too often to be copies."""
    alike = np.bincount(row, sizes)[row]
    twinned = sizes * (alike > 1)
    differing = twinned @ ((alike - sizes) / np.maximum(alike - 1, 1))
    return bool(differing > MOST_DISAGREEMENT * twinned @ (1 - totals / totals.sum())[classes])


def _least(class_sizes: Array) -> Floats:
    return np.asarray(np.maximum(LEAST_SHARE * class_sizes, LEAST_COPIES))


def _identifies(column: Any) -> bool:
    values = column.values if column.exact is None else column.exact[1]
    if column.labels is not None:
        return bool(len(column.labels) >= IDENTIFIER_SHARE * len(values))
    return column.kind == "number" and all_whole(values[:_FIRST_ROWS]) and _differ(values)


def _dense(source: Source) -> Source:
    """Fold a sparse table's columns into a few, in which rows that differ still do."""
    if source.sparse is None:
        return source
    rng, d = np.random.default_rng(0), source.n_columns
    places = np.arange(d), np.arange(d) * min(d, _SPARSE_COLUMNS) // d
    folding = sparse.csr_array((rng.integers(1, 2**20, d).astype(float), places))
    return Source((source.sparse @ folding).toarray())


def _hashes(column: Any) -> Hashes:
    """Return a number for each cell, which is the same for that value in any part of a table."""
    if column.exact is not None:
        return hash_labels(*column.exact)
    if column.labels is None:
        values = np.add(column.values, 0.0, dtype=np.float64)  # -0 becomes 0.
        values[np.isnan(values)] = np.nan
        return np.asarray(values.view(np.uint64))
    return hash_labels(column.labels, column.values)


def hash_labels(labels: list[Any], codes: Ints) -> Hashes:
    """Return a number for the text of each row's label. The code -1 is a missing one."""
    spelt = pl.Series([*map(str, labels)], dtype=pl.String).hash().to_numpy()
    return np.asarray(np.append(spelt, np.float64(np.nan).view(np.uint64))[codes])


def _differ(values: Array) -> bool:
    stages = (np.sort(values[:stop]) for stop in (_FIRST_ROWS, None))
    return all((ordered[1:] != ordered[:-1]).all() for ordered in stages)


def _sums(keys: Hashes, mass: Floats) -> Floats:
    """Give each item the mass of all those with its key."""
    at = np.unique(keys, return_inverse=True)[1]
    return np.asarray(np.bincount(at, mass)[at])


def _mixed(keys: Hashes) -> Hashes:
    _mix(keys := keys.copy())
    return keys


def _mix(keys: Hashes) -> None:
    # Round numbers differ only in their high bits, which a product alone would lose.
    keys ^= keys >> np.uint64(32)
    keys *= np.uint64(0x9E3779B97F4A7C15)
    keys ^= keys >> np.uint64(29)
