"""A bounded sample of the rows, with the model's answers, for all that needs them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from costhull._types import Array, Bools, Floats, Ints
from costhull.data.rows import Batch, stacked

_MOST_ROWS, _MOST_CELLS, _LEAST_EACH = 60_000, 3_000_000, 100
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Reservoir:
    """Of each class, and of the rows without an outcome, those with the least `lots`.

    Attributes
    ----------
    rows : their `y` is the class's position, or the number of classes if it is not known.
    proba, decided, leaves : the model's answers. Without rules, every leaf is 0.
    lots : they follow from the row's place in the table, and are spread evenly over it.
    """

    rows: Batch
    proba: Floats
    decided: Ints
    leaves: Ints
    lots: Array

    @classmethod
    def of(cls, rows: Batch, proba: Floats, decided: Ints, leaves: Ints, start: int) -> Self:
        """Sample a batch whose first row has the place `start`."""
        lots = np.arange(start, start + len(decided), dtype=np.uint64) * _GOLDEN
        return cls.join([cls(rows, proba, decided, leaves, lots)])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Sample several together."""
        n_strata = parts[0].proba.shape[1] + 1
        width = (*getattr(parts[0].rows.X, "shape", ()), 1, 1)[1] + n_strata
        each = max(min(_MOST_ROWS, _MOST_CELLS // width) // n_strata, _LEAST_EACH)
        strata, lots, weights = (
            np.concatenate(x)
            for x in zip(*((p.rows.y, p.lots, p.rows.sample_weight) for p in parts), strict=True)
        )
        kept = np.split(least(strata, lots, weights > 0, each), np.cumsum([*map(len, parts)]))
        taken = [part.take(own) for part, own in zip(parts, kept, strict=False) if own.any()]
        if len(taken) < 2:
            return taken[0] if taken else parts[0].take(kept[0])
        names = ("proba", "decided", "leaves", "lots")
        arrays = {name: np.concatenate([vars(x)[name] for x in taken]) for name in names}
        return cls(stacked(x.rows for x in taken), **arrays)

    def __len__(self) -> int:
        return len(self.lots)

    def take(self, kept: Bools) -> Self:
        """Return some of the rows."""
        if kept.all():
            return self
        at = np.flatnonzero(kept)
        rows = self.rows.take(at, np.asarray(self.rows.sample_weight)[at])
        answers = {k: x[at] for k, x in vars(self).items() if k != "rows"}
        return replace(self, rows=rows, **answers)


def least(strata: Ints, lots: Array, among: Bools, each: int) -> Bools:
    """Mark, of the rows `among`, at most `each` of every stratum: those with the least lots."""
    kept = among.copy()
    for stratum in np.flatnonzero(np.bincount(strata[among]) > each):
        own = among & (strata == stratum)
        kept &= ~own | (lots <= np.partition(lots[own], each - 1)[each - 1])
    return kept
