"""A lesson's columns as the search for rules reads them, and its trees as others do."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from costhull._types import Array, Ints
from costhull.tree._binning import Bins
from costhull.tree._schema import MISSING, OTHER
from costhull.tree._structure import LEAF, Tree

Codes = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Slots:
    """Some columns, each with slot 0 for missing values and then one for each bin in use.

    Attributes
    ----------
    columns : their positions in the table.
    codes : (rows, columns), each cell's slot.
    slot_of, bin_of : (columns, 256). An unused bin has the slot before it, or 255 if nominal.
    offsets : where each column's slots begin in a histogram.
    directions : each column's, if it is monotone.
    nameless : the slot of each column's pooled categories, or -1.
    """

    columns: Ints
    codes: Codes
    slot_of: Codes
    bin_of: Codes
    offsets: NDArray[np.int32]
    nominal: Codes
    nameless: NDArray[np.int32]
    directions: NDArray[np.int32]

    @classmethod
    def of(cls, codes: Codes, bins: Bins, columns: Ints) -> Self:
        """Number the bins that these rows use."""
        nominal = np.array([bins.schema.features[at].nominal for at in columns])
        slot_of, bin_of = np.full((2, len(columns), MISSING + 1), MISSING, dtype=np.uint8)
        slots = np.empty((len(codes), len(columns)), dtype=np.uint8)
        sizes, nameless = np.zeros((2, len(columns)), dtype=np.int32)
        for at, column in enumerate(codes.T[columns]):
            used = np.bincount(column, minlength=MISSING + 1)[:MISSING] > 0
            ranks, sizes[at] = np.cumsum(used), used.sum() + 1
            slot_of[at, :MISSING] = np.where(used | ~nominal[at], ranks.clip(1), MISSING)
            slot_of[at, MISSING], bin_of[at, 1 : sizes[at]] = 0, np.flatnonzero(used)
            nameless[at] = ranks[OTHER] if used[OTHER] else -1
            slots[:, at] = slot_of[at].take(column)
        offsets = np.append(0, np.cumsum(sizes)).astype(np.int32)
        return cls(
            columns,
            slots,
            slot_of,
            bin_of,
            offsets,
            nominal.view(np.uint8),
            nameless,
            bins.schema.directions[columns],
        )

    def on_bins(self, nodes: Array) -> Tree:
        """Return the kernel's tree as one that reads bins, with no rows counted yet."""
        split = nodes["column"] != LEAF
        at = np.where(split, nodes["column"], 0)
        by_set = split & (self.nominal[at] != 0)
        left = np.unpackbits(nodes["goes_left"], axis=1, bitorder="little")
        sets = np.take_along_axis(left[by_set], self.slot_of[at[by_set]].astype(np.intp), axis=1)
        sets[:, MISSING] = 0
        # A cut after the last slot sends only missing values right.
        cut, last = nodes["cut"], np.diff(self.offsets)[at] - 1
        threshold = np.where(cut == last, MISSING, self.bin_of[at, cut]).astype(np.float64)
        return Tree(
            np.where(split, self.columns[at], LEAF).astype(np.int32),
            np.where(split & ~by_set, threshold, 0.0),
            left[:, 0] != 0,
            np.where(by_set, np.cumsum(by_set) - 1, -1).astype(np.int32),
            np.packbits(sets, axis=1, bitorder="little"),
            np.zeros(len(nodes), dtype=bool),
            np.zeros((np.count_nonzero(~split), 0)),
        )
