"""Folds that each partition can work out for its own rows."""

from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from pandas.util import hash_array
from sklearn.utils import check_random_state

from costhull._errors import InputError, Keyword, advice
from costhull._inputs import as_vector, encode_labels, label_array
from costhull._types import Array, Bools, ColumnLike, Floats, Ints, Label
from costhull.cluster._census import Census, Place, Weighed
from costhull.data.rows import Batch, Copies, TimeFolds
from costhull.tree import weigh_classes


def check_cv(cv: Any) -> None:
    """Refuse folds that would need all rows in one place."""
    if not isinstance(cv, Integral | TimeFolds):
        shown = repr(cv) if isinstance(cv, str | float | None) else f"a {type(cv).__name__}"
        raise InputError(
            Keyword("cv"),
            f" is {shown}, which cannot be used with a Dask DataFrame. ",
            advice("Give a number of folds, with {groups=} for rows that must stay together, or "),
            "TimeFolds.",
        )
    if isinstance(cv, Integral) and int(cv) < 2:
        raise InputError(Keyword("cv"), f" is {cv}. Cross-validation needs at least 2 folds.")


@dataclass(frozen=True, eq=False)
class Folds:
    """`k` folds of "rows" by class, of "groups" or by "time".

    `table` gives each group's fold if the groups are few, or the period that ends at each time.
    Folds of rows keep any `copies` together, and share out other rows' cases if they are `counted`.
    """

    kind: Literal["rows", "groups", "time"]
    k: int
    seed: int
    table: dict[Label, int] = field(default_factory=dict)
    copies: Copies | None = None
    counted: bool = False

    @classmethod
    def of(cls, cv: Any, census: Census, copies: Copies, counts: bool, random_state: Any) -> Self:
        """Plan the folds that `make_folds` would make of rows in memory, but for the draw."""
        check_cv(cv)
        seed, groups = int(check_random_state(random_state).randint(2**31 - 1)), census.groups
        # With the same draw, a fold's training rows would again all fall on one side.
        seed += sum(census.lengths)
        if isinstance(cv, TimeFolds):
            if groups is None:
                raise InputError("TimeFolds needs each row's time. Pass the times as groups=.")
            sizes = np.array(list(groups.values()))
            periods = (np.cumsum(sizes) - sizes / 2) * (cv.n_splits + 1) // sizes.sum()
            return cls("time", cv.n_splits, seed, dict(zip(groups, map(int, periods), strict=True)))
        k = int(cv)
        if groups is None:
            together = None if copies.separate is None else copies
            return cls("rows", k, seed, copies=together, counted=counts and census.heaviest > 1)
        if copies.straddle:
            raise InputError(
                "Many rows have exact copies in other groups, and folds on a cluster cannot keep ",
                advice("both together. Drop the copies, or leave {groups} out."),
            )
        if not census.every_group:
            return cls("groups", k, seed)
        # A few groups are dealt from large to small, as a hash could leave folds empty.
        lots = np.random.default_rng(seed).permutation(len(groups))
        order, names = np.lexsort((lots, -np.array(list(groups.values())))), list(groups)
        turns = np.arange(len(order)) % (2 * k)
        folds = np.minimum(turns, 2 * k - 1 - turns).tolist()
        return cls("groups", k, seed, {names[at]: x for at, x in zip(order, folds, strict=True)})

    @property
    def read_cells(self) -> bool:
        """Whether `deal` is not enough, and the rows must be dealt by `pieces`."""
        return self.counted or self.copies is not None

    def pieces(self, place: Place, batch: Batch) -> tuple[Ints, Ints, Floats, Array]:
        """Return the row, class, weight and fold of each piece. A count makes one for each fold."""
        rows = place.label(batch)
        dealt, fixed = self.deal(rows, batch.groups), np.zeros(len(rows.rows), dtype=bool)
        if self.copies is not None:
            keys, fixed = self.copies.keys(batch, rows.rows)
            dealt[fixed] = self._draw(keys[fixed])
        if not self.counted:
            return rows.rows, rows.classes, rows.weights, dealt
        rng, cases = np.random.default_rng([self.seed, place.number]), rows.weights.astype(np.int64)
        shares = rng.multinomial(np.where(fixed, 0, cases), np.full(self.k, 1 / self.k))
        shares[fixed, dealt[fixed]] = cases[fixed]
        at, fold = np.nonzero(shares)
        return rows.rows[at], rows.classes[at], shares[at, fold].astype(np.float64), fold

    def in_pieces(self, place: Place, batch: Batch) -> Batch:
        """Return the pieces as rows, whose groups are their folds."""
        rows, _, weights, dealt = self.pieces(place, batch)
        return replace(batch.take(rows, weights), groups=dealt)

    def of_pieces(self) -> "Folds":
        """Return these folds, for the rows that `in_pieces` gives."""
        return Folds("groups", self.k, self.seed, {fold: fold for fold in range(self.k)})

    def deal(self, rows: Weighed, groups: ColumnLike | None) -> Array:
        """Return each row's fold."""
        if self.kind == "rows":
            # Each run of k rows of a class goes round the folds, from a random start.
            fold = np.empty(len(rows.rows), dtype=np.min_scalar_type(self.k))
            for at, (members, before) in enumerate(zip(rows.by_class, rows.before, strict=True)):
                first, skipped = divmod(int(before), self.k)
                runs = first + np.arange((skipped + len(members)) // self.k + 1)
                turns = (self._draw(runs << 16 | at)[:, None] + np.arange(self.k)) % self.k
                fold[members] = turns.ravel()[skipped : skipped + len(members)]
        else:
            fold = self._of_groups(groups)[rows.rows]
        return np.asarray(fold, dtype=np.min_scalar_type(self.k))

    def sides(self, dealt: Array, fold: int) -> tuple[Bools, Bools]:
        """Tell which rows are in one fold's training, and which in its test."""
        if self.kind == "time":
            return dealt <= fold, dealt == fold + 1
        return dealt != fold, dealt == fold

    def totals(self, dealt: Array, classes: Ints, weights: Floats, n_classes: int) -> Floats:
        """Return the weights (folds, training and test, classes)."""
        lots = np.arange(self.k + 1)
        cells = weigh_classes(dealt, classes, weights, (len(lots), n_classes))
        return np.array(
            [[cells[x].sum(axis=0) for x in self.sides(lots, k)] for k in range(self.k)]
        )

    def _draw(self, keys: Array) -> Ints:
        mixed = hash_array(hash_array(keys) ^ np.uint64(self.seed))
        return np.asarray(mixed % np.uint64(self.k), dtype=np.intp)

    def _of_groups(self, groups: ColumnLike) -> Ints:
        if not self.table:
            values = as_vector(groups, "groups")
            # One partition may hold as integers what another holds as floats.
            return self._draw(
                hash_array(values.astype(float) if values.dtype.kind in "iuf" else values)
            )
        names, codes = encode_labels(groups, "The group")
        if self.kind == "groups":
            return np.array([self.table[name] for name in names])[codes]
        ends = np.searchsorted(label_array(self.table), label_array(names))
        return np.array(list(self.table.values()))[ends[codes]]


def usable(totals: Floats) -> list[int]:
    """List the folds with weight on both sides, given their `Folds.totals`."""
    return [int(fold) for fold in np.flatnonzero(totals.sum(axis=2).min(axis=1))]
