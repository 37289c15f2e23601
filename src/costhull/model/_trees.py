"""Probabilities from costhull's own trees: one, or a forest."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from costhull._threads import count_threads, map_threads
from costhull._types import Array, Floats, Ints, TableLike
from costhull.data.rows import refuse_lazy
from costhull.decisions import Calibration
from costhull.model._outlook import Outlook
from costhull.model._screen import screen
from costhull.tree import Profile, Schema, Source, Tree, add_votes

# Rows that go down every tree before the next do, so that they stay in cache.
_BLOCK_ROWS = 32_768


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees on a table's values, with each node's probabilities under the training shares."""

    schema: Schema
    trees: list[Tree]
    node_probas: list[Floats]
    smoothing: float | str

    # The estimator, as scikit-learn's message about the number of columns names it.
    owner: ClassVar[str]

    @cached_property
    def used_features(self) -> list[int]:
        """The columns that some tree splits."""
        return sorted({index for tree in self.trees for index in tree.used_features})

    @property
    def gains(self) -> Floats:
        """The information that each column's splits gain."""
        each = [tree.information_gains(len(self.schema.features)) for tree in self.trees]
        return np.asarray(np.sum(each, axis=0))

    @property
    def usage(self) -> Floats:
        """How much each column is used: the weight of the rows that it splits."""
        total = np.zeros(len(self.schema.features))
        for tree in self.trees:
            np.add.at(total, tree.feature[tree.splits], tree.counts[tree.splits].sum(axis=1))
        return total

    def matrices(self, X: TableLike) -> Iterator[Array]:
        """Yield X's rows, in blocks, as the numbers that the trees see."""
        refuse_lazy(X, "This method")
        blocks = self.schema.matrices(Source(X), self.used_features, self.owner)
        return (screen(self.schema, self.used_features, block) for block in blocks)

    def proba(self, X: TableLike) -> Floats:
        """Return probabilities (rows, classes)."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class OneTree(Trees):
    """A single tree. `profiles` describe the columns that costs may name.

    One that was searched for has an `outlook`.
    """

    profiles: dict[str, Profile]
    outlook: Outlook | None = None

    owner = "CostTreeClassifier"

    @property
    def tree(self) -> Tree:
        """The splits, as grown."""
        return self.trees[0]

    @property
    def node_proba(self) -> Floats:
        """Each node's probabilities (nodes, classes)."""
        return self.node_probas[0]

    def apply(self, X: TableLike) -> Ints:
        """Return the node at which each row ends."""
        return np.concatenate([self.tree.apply(block) for block in self.matrices(X)])

    def proba(self, X: TableLike) -> Floats:
        return self.node_proba.take(self.apply(X), axis=0)


@dataclass(frozen=True, eq=False)
class Forest(Trees):
    """The calibrated mean of many trees. If they saw a sample, `lift` undoes its class shares."""

    calibration: Calibration | None
    n_jobs: int | None
    lift: Floats | None = field(default=None, kw_only=True)

    owner = "CostForestClassifier"

    def calibrated(self, proba: Floats) -> Floats:
        """Apply any calibration to the trees' mean."""
        return proba if self.calibration is None else self.calibration.apply(proba)

    def vote(self, block: Array) -> Floats:
        """Return the probabilities of rows that are already what the trees see."""
        total = np.zeros((len(block), self.node_probas[0].shape[1]))
        for tree, proba in zip(self.trees, self.node_probas, strict=True):
            add_votes(proba, tree.apply(block), total)
        return self.calibrated(total / len(self.trees))

    def proba(self, X: TableLike) -> Floats:
        parts = []
        for matrix in self.matrices(X):
            blocks = np.array_split(matrix, len(matrix) // _BLOCK_ROWS + 1)
            parts += map_threads(self.vote, blocks, count_threads(self.n_jobs))
        return lifted(np.concatenate(parts), self.lift)


def lifted(proba: Floats, factors: Floats | None) -> Floats:
    """Return probabilities with each class's odds multiplied by its factor."""
    return proba if factors is None else np.asarray(proba * factors / (proba @ factors)[:, None])
