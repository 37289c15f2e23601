"""A random sample of a table that comes in batches, for the checks that need rows side by side."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl

from costhull._types import Floats
from costhull.data.rows._batch import Batch

MOST_ROWS = 50_000
_MOST_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Each row of a frame draws a lot, and those with the least `lots` are kept."""

    rows: Batch
    lots: Floats

    @classmethod
    def of(cls, rows: Batch) -> "Excerpt":
        """Sample one batch."""
        return cls(rows, np.random.default_rng(len(rows.y)).random(len(rows.y))).thinned()

    @classmethod
    def join(cls, excerpts: Iterable["Excerpt"]) -> "Excerpt":
        """Sample several batches together."""
        batches, lots = zip(*((x.rows, x.lots) for x in excerpts), strict=True)
        return cls(stacked(batches), np.concatenate(lots)).thinned()

    def thinned(self) -> "Excerpt":
        """Return a copy of as many rows as are kept."""
        most = min(MOST_ROWS, _MOST_CELLS // self.rows.X.shape[1], len(self.lots))
        kept = np.sort(np.argpartition(self.lots, most - 1)[:most])
        return Excerpt(self.rows.take(kept, self.rows.weights()[kept]), self.lots[kept])


def stacked(batches: Iterable[Batch]) -> Batch:
    """Put batches of frames end to end."""
    names = ("X", "y", "sample_weight", "groups", "baseline", "time", "by")
    columns = zip(*map(attrgetter(*names), batches), strict=True)
    return Batch(**dict(zip(names, map(_stacked, columns), strict=True)))


def _stacked(parts: tuple[Any, ...]) -> Any:
    first = parts[0]
    if first is None:
        return None
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)
    if isinstance(first, pl.Series):
        return _stacked(tuple(part.to_frame() for part in parts)).to_series()
    if isinstance(first, pl.DataFrame):
        # Nothing is learnt from lists, and those of two files may have no type in common.
        flat = (x.with_columns(c.is_null() for c in x if c.dtype.is_nested()) for x in parts)
        return pl.concat(flat, how="vertical_relaxed")
    import pandas as pd

    return pd.concat(parts, ignore_index=True)
