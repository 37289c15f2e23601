"""What the workers do for one tree: count large nodes, exchange rows, and grow small nodes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._threads import poll
from costhull._types import Array, Floats, Ints
from costhull.cluster._blocks import Block, Share
from costhull.tree import Grower, Piece, Plan, Sample, Tree, assemble, group_rows, weigh_classes


@dataclass(frozen=True, eq=False)
class Counted:
    """The rows at some nodes of a tree's top, and the histograms of some of those."""

    rows: Ints
    histograms: Array

    @classmethod
    def join(cls, *parts: Self) -> Self:
        """Add up blocks. The counts are whole numbers, so their order does not matter."""
        histograms = parts[0].histograms.copy()
        for part in parts[1:]:
            histograms += part.histograms
        return cls(np.sum([part.rows for part in parts], axis=0), histograms)


@dataclass(frozen=True, eq=False)
class Growing:
    """One tree's plan and rows. Its methods are the workers' tasks."""

    plan: Plan
    share: Share

    def count(self, families: list[list[int]], block: Block, reached: Ints) -> Counted:
        """Count a block's rows at some families of nodes, with a histogram for each one's first."""
        n_rows = [np.count_nonzero(reached == node) for family in families for node in family]
        firsts = group_rows(reached, [family[0] for family in families])
        c, grower = len(self.plan.class_weight), Grower(self.plan)
        lists = [own for rows in firsts for own in self._by_class(block, rows)]
        histograms = np.zeros((len(families), c, len(self.plan.n_bins), 256), dtype=np.uint32)
        if any(map(len, lists)):
            # One sample, whose classes are each node's in turn, serves them all.
            sample = Sample.of(block.codes, lists, block.weights, self.plan.unit)
            sizes = sample.sizes.reshape(-1, c)
            starts = np.cumsum(sizes.sum(axis=1)) - sizes.sum(axis=1)
            for histogram, start, own in zip(histograms, starts, sizes, strict=True):
                histogram[:] = grower.histogram(sample, start, own)
        return Counted(np.array(n_rows), histograms)

    def weigh(self, n_nodes: int, block: Block, reached: Ints) -> Floats:
        """Return a block's weight (training and held out, nodes, classes) at the top's leaves."""
        every = np.arange(len(block), dtype=np.int32)
        sides = (self.share.side(block, every, held_out=held) for held in (False, True))
        return np.array([self._weigh(block, rows, reached.take(rows), n_nodes) for rows in sides])

    def extract(self, nodes: list[int], block: Block, reached: Ints) -> list[Block]:
        """Return a block's rows at each of `nodes`."""
        return [block.take(rows) for rows in group_rows(reached, nodes)]

    def finish(self, depths: list[int], *extracts: list[Block]) -> list[tuple[Piece, Floats]]:
        """Grow some nodes' subtrees. Each comes with the held-out weight (leaves, classes)."""
        return [
            self._grow(Block.join(*blocks), depth)
            for depth, *blocks in zip(depths, *extracts, strict=True)
        ]

    def _grow(self, block: Block, depth: int) -> tuple[Piece, Floats]:
        every = np.arange(len(block), dtype=np.int32)
        sample = Sample.of(block.codes, self._by_class(block, every), block.weights, self.plan.unit)
        piece = Grower(self.plan).grow(sample, 0, sample.sizes, depth, 0, poll)
        if self.share.folds is None:
            return piece, np.empty((0, piece[1].shape[1]))
        tree = assemble([piece], self.plan).on_bins
        rows = self.share.side(block, every, held_out=True)
        counts = self._weigh(block, rows, tree.apply(block.codes, rows), tree.n_nodes)
        return piece, counts[tree.leaves]

    def _by_class(self, block: Block, rows: Ints) -> list[Ints]:
        """Return the training rows among `rows`, as a list for each class."""
        rows, classes = self.share.side(block, rows), range(len(self.plan.class_weight))
        return [rows.take(own) for own in group_rows(block.classes.take(rows), classes)]

    def _weigh(self, block: Block, rows: Ints, nodes: Ints, n_nodes: int) -> Floats:
        weights = None if block.weights is None else block.weights.take(rows)
        shape = (n_nodes, len(self.plan.class_weight))
        return weigh_classes(nodes, block.classes.take(rows), weights, shape)


def step_down(top: Tree, block: Block, reached: Ints | None = None) -> Ints:
    """Move a block's rows from the nodes that they `reached`, or the root, through one split."""
    return top.step_down(
        block.codes, np.zeros(len(block), np.uint8) if reached is None else reached
    )
