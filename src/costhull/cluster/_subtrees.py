"""What the workers do for one tree: count large nodes, exchange rows, and grow small nodes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._threads import poll
from costhull._types import Array, Floats, Ints
from costhull.cluster._blocks import Block, Share
from costhull.tree import Grower, Piece, Plan, Sample, Tree, assemble, rows_by_class


@dataclass(frozen=True, eq=False)
class Counted:
    """The rows at each node of a tree's top, and the histograms of some of them."""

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
class Job:
    """One tree's plan and rows. Its methods are the workers' tasks."""

    plan: Plan
    share: Share

    def count(self, top: Tree, nodes: list[int], block: Block) -> Counted:
        """Count a block's rows at the top's leaves, with a histogram for each of `nodes`."""
        reached, grower = top.apply(block.codes), Grower(self.plan)
        weights, c = self.share.sides(block)[0], len(self.plan.class_weight)
        place = np.full(top.n_nodes, -1, dtype=np.int32)
        place[nodes] = np.arange(len(nodes))
        # One sort by node, then by class, serves every node.
        at = place.take(reached)
        rows = np.flatnonzero((at >= 0) & (weights > 0)).astype(np.int32)
        order, sizes = rows_by_class(at.take(rows) * c + block.classes.take(rows), None)
        sizes = np.pad(sizes, (0, len(nodes) * c - len(sizes))).reshape(-1, c)
        histograms = np.zeros((len(nodes), c, len(self.plan.n_bins), 256), dtype=np.uint32)
        if len(rows):
            sample = Sample.of(block.codes, [rows.take(order)], weights, self.plan.unit)
            starts = np.cumsum(sizes.sum(axis=1)) - sizes.sum(axis=1)
            for histogram, start, own in zip(histograms, starts, sizes, strict=True):
                histogram[:] = grower.histogram(sample, start, own)
        return Counted(np.bincount(reached, minlength=top.n_nodes), histograms)

    def route(self, top: Tree, block: Block) -> Ints:
        """Return the leaf of the top that each of a block's rows reaches."""
        return top.apply(block.codes).astype(np.min_scalar_type(top.n_nodes))

    def weigh(self, n_nodes: int, block: Block, reached: Ints) -> Floats:
        """Return a block's weight (training and held out, nodes, classes) at the top's leaves."""
        sides = self.share.sides(block)
        return np.array([self._counts(reached, block.classes, side, n_nodes) for side in sides])

    def extract(self, nodes: list[int], block: Block, reached: Ints) -> list[Block]:
        """Return a block's rows at each of `nodes`."""
        return [block.take(np.flatnonzero(reached == node)) for node in nodes]

    def finish(self, depths: list[int], *extracts: list[Block]) -> list[tuple[Piece, Floats]]:
        """Grow some nodes' subtrees. Each comes with the held-out weight (leaves, classes)."""
        return [
            self._grow(Block.join(*blocks), depth)
            for depth, *blocks in zip(depths, *extracts, strict=True)
        ]

    def _grow(self, block: Block, depth: int) -> tuple[Piece, Floats]:
        train, test = self.share.sides(block)
        sample = self._sample(block, np.flatnonzero(train), train)
        piece = Grower(self.plan).grow(sample, 0, sample.sizes, depth, 0, poll)
        if self.share.folds is None:
            return piece, np.empty((0, piece[1].shape[1]))
        tree, rows = assemble([piece], self.plan).on_bins, np.flatnonzero(test)
        reached = tree.apply(block.codes, rows)
        counts = self._counts(reached, block.classes[rows], test[rows], tree.n_nodes)
        return piece, counts[tree.leaves]

    def _sample(self, block: Block, rows: Ints, weights: Floats) -> Sample:
        order, sizes = rows_by_class(block.classes[rows], None)
        rows = rows[order]
        ends = np.cumsum(np.pad(sizes, (0, len(self.plan.class_weight) - len(sizes))))
        by_class: list[Ints] = np.split(np.arange(len(rows), dtype=np.int32), ends[:-1])
        return Sample.of(block.codes.take(rows, axis=0), by_class, weights[rows], self.plan.unit)

    def _counts(self, nodes: Ints, classes: Ints, weights: Floats, n_nodes: int) -> Floats:
        c = len(self.plan.class_weight)
        cells = np.bincount(nodes.astype(np.intp) * c + classes, weights, n_nodes * c)
        return cells.reshape(n_nodes, c).astype(np.float64)
