"""Binned rows as the workers hold them, and what one tree takes from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from costhull._types import Array, Floats, Ints
from costhull.cluster._folds import Folds


@dataclass(frozen=True, eq=False)
class Block:
    """Rows of positive weight. `weights` is None if all are 1; `dealt` is from `Folds.deal`."""

    codes: NDArray[np.uint8]
    classes: Ints
    weights: Floats | None
    dealt: Array | None

    def __len__(self) -> int:
        return len(self.codes)

    def __sizeof__(self) -> int:
        """Dask places tasks and spills to disk by this size."""
        return sum(array.nbytes for array in vars(self).values() if array is not None)

    def take(self, rows: Ints) -> Self:
        """Return a copy of some rows."""
        arrays = vars(self).items()
        return replace(self, **{k: v.take(rows, axis=0) for k, v in arrays if v is not None})

    @classmethod
    def join(cls, *blocks: Self) -> Self:
        """Return the rows of several blocks, in order."""
        names = [name for name, array in vars(blocks[0]).items() if array is not None]
        joined = {name: np.concatenate([getattr(x, name) for x in blocks]) for name in names}
        return replace(blocks[0], **joined)


@dataclass(frozen=True, eq=False)
class Share:
    """The rows of one tree: those of a fold, or all if there are no `folds`."""

    folds: Folds | None = None
    fold: int = 0

    def side(self, block: Block, rows: Ints, *, held_out: bool = False) -> Ints:
        """Return those of a block's `rows` that the tree trains on, or holds out."""
        if self.folds is None or block.dealt is None:
            return rows[:0] if held_out else rows
        return rows[self.folds.sides(block.dealt.take(rows), self.fold)[held_out]]
