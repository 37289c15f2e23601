"""Probabilities from a forest, boosted trees and a smooth member together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from costhull._types import Array, Floats
from costhull.model._smooth import Smooth
from costhull.model._trees import Forest
from costhull.tree import Boosted, bin_block, scores_as_logs

MEMBERS = ("forest", "boosting", "smooth")
# No member can rule a class out by more than this.
LEAST_LOG = -14.0


def floored_logs(proba: Floats) -> Floats:
    """Return the logs of a member's probabilities."""
    return np.asarray(np.log(proba + np.exp(LEAST_LOG)))


@dataclass(frozen=True, eq=False)
class Stack:
    """A softmax of the members' logs, each times its weight, plus a `bias` for each class.

    In such a product, one member can all but rule out a rare, dear class that another sees. So
    each member of trees also gives its own probabilities, for `hedge` times its weight.
    """

    weights: dict[str, float]
    bias: Floats
    hedge: float = 0.0

    @property
    def shares(self) -> dict[str, float]:
        """Each member's share of the weights."""
        total, n = sum(self.weights.values()), len(self.weights)
        return {name: x / total if total else 1 / n for name, x in self.weights.items()}

    @property
    def hedges(self) -> dict[str, float]:
        """The share of the answer that each member's own probabilities have."""
        scale = self.hedge / max(sum(self.weights.values()), 1)
        return {name: x * scale for name, x in self.weights.items() if name != "smooth"}

    def proba(self, logs: Mapping[str, Floats]) -> Floats:
        """Combine the logs (rows, classes) of at least the members that have weights."""
        total = self.bias + sum(weight * logs[name] for name, weight in self.weights.items())
        hedges = self.hedges if self.hedge else {}
        proba: Floats = softmax(total, axis=1) * (1 - sum(hedges.values()))
        for name, share in hedges.items():
            proba += share * softmax(logs[name], axis=1)
        return proba


@dataclass(frozen=True, eq=False)
class Blend(Forest):
    """A forest with further members. One that was dropped is empty, or None.

    Attributes
    ----------
    edges : (columns, 256), which cut the columns for the boosted trees and the smooth member.
    boosted : sums of trees, whose scores are averaged.
    importance : the forest's `gains`, which stay if it is dropped.
    """

    edges: Floats
    boosted: list[Boosted]
    smooth: Smooth | None
    stack: Stack
    importance: Floats

    owner = "CostBlendClassifier"

    @cached_property
    def used_features(self) -> list[int]:
        """The columns that some member reads."""
        used = [tree.used_features for tree in self.trees]
        used += [x.columns.tolist() for x in self.boosted]
        used += [] if self.smooth is None else [self.smooth.bumps.columns.tolist()]
        return sorted({index for columns in used for index in columns})

    @property
    def gains(self) -> Floats:
        return self.importance

    @property
    def usage(self) -> Floats:
        used = np.isin(np.arange(len(self.importance)), self.used_features)
        return np.where(used, self.importance + 1e-9, 0)

    def vote(self, block: Array) -> Floats:
        codes, logs = bin_block(block, self.edges), {}
        if self.trees:
            logs["forest"] = floored_logs(super().vote(block))
        if self.boosted:
            scores = np.array([x.scores(codes) for x in self.boosted], np.float64).mean(axis=0)
            logs["boosting"] = scores_as_logs(scores, len(self.stack.bias)).clip(LEAST_LOG)
        if self.smooth is not None:
            logs["smooth"] = self.smooth.logs(codes)
        return self.stack.proba(logs)
