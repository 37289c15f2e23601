"""A grown tree: its splits, and the class counts in every node."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from costhull._types import Array, Bools, Floats, Ints
from costhull.tree._credit_kernel import credit_paths
from costhull.tree._node_kernel import sum_up
from costhull.tree._row_kernel import STEP, descend, step_down

LEAF = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered level by level from the root, so `feature` alone fixes the shape.

    Attributes
    ----------
    feature : each node's column, or LEAF.
    threshold : a number goes left if it is at most this.
    missing_left : whether a missing value goes left.
    category_set : the node's row of `category_sets`, or -1 if it splits no category.
    category_sets : (sets, 32), a bit for each code that goes left, the lowest bit first.
    chained : whether the node continues its parent's multiway split.
    leaf_counts : (leaves, classes), the weight of the training rows, in the order of `leaves`.
    leaf_rows : (leaves,), the number of those rows, or None if the weights say that.
    """

    feature: NDArray[np.int32]
    threshold: Floats
    missing_left: Bools
    category_set: NDArray[np.int32]
    category_sets: NDArray[np.uint8]
    chained: Bools
    leaf_counts: Floats
    leaf_rows: Floats | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def n_nodes(self) -> int:
        """The number of splits and leaves."""
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        """The number of leaves as grown."""
        return len(self.leaf_counts)

    @property
    def depth(self) -> int:
        """The most splits on any path."""
        return len(self._level_starts) - 2

    @cached_property
    def leaves(self) -> Ints:
        """The leaves' node numbers."""
        return np.flatnonzero(self.feature == LEAF)

    @cached_property
    def splits(self) -> Ints:
        """The other nodes' numbers. The children of splits[i] are 2i + 1 and 2i + 2."""
        return np.flatnonzero(self.feature != LEAF)

    @cached_property
    def left(self) -> Ints:
        """Each node's left child, or -1. The right child is the next node."""
        left = np.full(self.n_nodes, -1, dtype=np.int32)
        left[self.splits] = 2 * np.arange(len(self.splits)) + 1
        return left

    @property
    def parent(self) -> Ints:
        """Each node's parent, or -1."""
        return np.append(-1, np.repeat(self.splits, 2))

    @cached_property
    def counts(self) -> Floats:
        """The weight of the training rows (nodes, classes)."""
        return self.sum_up(self.leaf_counts)

    @cached_property
    def rows(self) -> Floats:
        """Each node's training rows, whatever they weigh."""
        return self.counts.sum(axis=1) if self.leaf_rows is None else self.sum_up(self.leaf_rows)

    @cached_property
    def left_to_right(self) -> Ints:
        """For each node, the number of leaves to its left."""
        below, before = self.sum_up(np.ones(self.n_leaves)), np.zeros(self.n_nodes)
        for parents, left, right in self.levels():
            before[left], before[right] = before[parents], before[parents] + below[left]
        return before.astype(np.intp)

    @cached_property
    def used_features(self) -> list[int]:
        """The columns that some node splits."""
        return [int(index) for index in np.unique(self.feature[self.splits])]

    @cached_property
    def _level_starts(self) -> list[int]:
        starts, splits_before = [0, 1], np.cumsum(self.feature != LEAF)
        while starts[-1] < self.n_nodes:
            starts.append(2 * int(splits_before[starts[-1] - 1]) + 1)
        return starts

    def levels(self, *, upward: bool = False) -> Iterator[tuple[Ints, slice, slice]]:
        """Yield each level's splits, with the node numbers of their left and right children."""
        starts = self._level_starts
        spans = list(pairwise(starts[1:]))
        for first, stop in reversed(spans) if upward else spans:
            parents = self.splits[first // 2 : stop // 2]
            yield parents, slice(first, stop, 2), slice(first + 1, stop, 2)

    def sum_up(self, at_leaves: Array) -> Floats:
        """Give every node the sum of a quantity over the leaves below it."""
        total = np.zeros((self.n_nodes, *at_leaves.shape[1:]))
        total[self.leaves] = at_leaves
        sum_up(self.splits, total.reshape(self.n_nodes, -1))
        return total

    def topmost(self, marked: Bools) -> Ints:
        """Return, for each node, the highest marked node at or above it, or -1."""
        top = np.where(marked, np.arange(self.n_nodes), -1)
        for parents, left, right in self.levels():
            above = top[parents]
            top[left] = np.where(above >= 0, above, top[left])
            top[right] = np.where(above >= 0, above, top[right])
        return top

    def survivors(self, marked: Bools) -> Bools:
        """Tell which nodes have no marked node above them."""
        top = self.topmost(marked)
        return np.asarray((top < 0) | (top == np.arange(self.n_nodes)))

    def cut_at(self, marked: Bools) -> "Tree":
        """Return the tree in which the marked nodes are leaves."""
        kept = self.survivors(marked)
        split = (self.feature != LEAF)[kept] & ~marked[kept]
        sets = np.where(split, self.category_set[kept], -1)
        return Tree(
            np.where(split, self.feature[kept], LEAF).astype(np.int32),
            np.where(split, self.threshold[kept], 0.0),
            split & self.missing_left[kept],
            np.where(sets >= 0, np.cumsum(sets >= 0) - 1, -1).astype(np.int32),
            self.category_sets[sets[sets >= 0]],
            split & self.chained[kept],
            self.counts[kept][~split],
            None if self.leaf_rows is None else self.rows[kept][~split],
        )

    def information_gains(self, n_features: int) -> Floats:
        """Return, for each column, the entropy of the training rows that its splits remove."""
        mass = entr(self.counts).sum(axis=1) - entr(self.counts.sum(axis=1))
        gains = np.maximum(mass[self.splits] - mass[1::2] - mass[2::2], 0.0)
        return np.bincount(self.feature[self.splits], gains, n_features).astype(np.float64)

    def left_codes(self, node: int) -> Bools:
        """Return, for each of the 256 codes, whether a category's split sends it left."""
        bits = np.unpackbits(self.category_sets[self.category_set[node]], bitorder="little")
        return bits.astype(bool)

    @cached_property
    def _steps(self) -> NDArray[np.uint8]:
        steps = np.empty(self.n_nodes, dtype=STEP)
        steps["threshold"], steps["feature"] = self.threshold, self.feature
        steps["left"], steps["category_set"] = np.maximum(self.left, 0), self.category_set
        steps["missing_right"] = ~self.missing_left
        return steps.view(np.uint8)

    def apply(self, X: Array, rows: Ints | None = None) -> NDArray[np.int32]:
        """Return the leaf that each row reaches. X holds the numbers of `Schema.matrices`."""
        if self.used_features and self.used_features[-1] >= X.shape[1]:
            raise IndexError(f"The tree reads column {self.used_features[-1]} of {X.shape[1]}.")
        leaves = np.empty(len(X if rows is None else rows), dtype=np.int32)
        chosen = None if rows is None else np.ascontiguousarray(rows, dtype=np.int32)
        descend(X, self._steps, self.category_sets, leaves, chosen)
        return leaves

    def credit(self, nodes: Ints, values: Floats, pairs: Ints, places: Ints, total: Floats) -> None:
        """Add to `total` (rows, places, 2) how each column's splits change `values` above `nodes`.

        `values` is (nodes, classes), and `pairs` names two classes for each row. `places` gives
        each of the table's columns its place in `total`.
        """
        ints = (nodes, self.parent, places[self.feature], pairs)
        nodes, parent, place, pairs = (np.ascontiguousarray(x, np.int32) for x in ints)
        credit_paths(nodes, parent, place, np.ascontiguousarray(values), pairs, total)

    def step_down(self, codes: NDArray[np.uint8], nodes: Ints) -> Ints:
        """Return where rows of bins are one split below their `nodes`; a leaf keeps its rows."""
        moved = nodes.astype(np.min_scalar_type(self.n_nodes))
        step_down(codes, self._steps, self.category_sets, moved)
        return moved
