"""Pruning as part of growth: by expected cost, and pessimistically as in C4.5."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from costhull._errors import InputError, listing, quote
from costhull._types import Bools, Floats
from costhull.costs import CostMatrix, fixed_values
from costhull.tree._criteria import Criterion, make_criterion, read_options
from costhull.tree._growth import node_masses
from costhull.tree._structure import Tree

PRUNINGS = ("expected_cost", "pessimistic")


@dataclass(frozen=True, eq=False)
class Pruning:
    """Collapses a node whose loss is at most `factor` times its leaves', plus `slack`.

    The loss is an expected cost if there is a `criterion`, or else a pessimistic count of errors.
    """

    factor: float = 1.0
    slack: float = 0.0
    criterion: Criterion | None = None
    confidence: float = 0.25

    def __call__(self, tree: Tree, class_weight: Floats) -> Bools:
        """Return the nodes that become leaves."""
        if self.criterion is not None:
            own = node_masses(self.criterion, tree.counts)
        else:
            own = pessimistic_errors(tree.counts * class_weight, self.confidence)
        loss, collapsed = own.copy(), np.zeros(tree.n_nodes, dtype=bool)
        for parents, left, right in tree.levels(upward=True):
            below = loss[left] + loss[right]
            # A multiway split goes whole or not at all.
            cut = (own[parents] <= self.factor * below + self.slack) & ~tree.chained[parents]
            collapsed[parents], loss[parents] = cut, np.where(cut, own[parents], below)
        return collapsed


def make_pruning(
    name: str | None, options: Mapping[str, Any] | None, costs: CostMatrix | None
) -> Pruning | None:
    """Look up a way of pruning. `costs` has one row for each of the tree's classes."""
    if name is None:
        return None
    if name not in PRUNINGS:
        raise InputError(f"pruning is {quote(name)}. Use None or one of {listing(PRUNINGS)}.")
    what = f"pruning {quote(name)}"
    if name == "pessimistic":
        confidence = read_options(what, options, {"confidence": 0.25})["confidence"]
        if not 0 < confidence <= 0.5:
            raise InputError(f"The option confidence is {confidence}. Use above 0, up to 0.5.")
        # C4.5 prefers the smaller tree within a tenth of an error.
        return Pruning(slack=0.1, confidence=confidence)
    if costs is None:
        raise InputError(
            f"The {what} needs costs. Give costs labelled like y, or use 'pessimistic'."
        )
    defaults = {"factor": 1.05, "estimate": 1, "smooth": True, "smooth_p3": False}
    chosen = read_options(what, options, defaults)
    factor = chosen.pop("factor")
    # The factor needs costs from 0 up, so each class's cheapest cell becomes 0.
    regrets = costs.adjust(shift=-fixed_values(costs, f"The {what}").min(axis=1, keepdims=True))
    return Pruning(factor * (1 + 1e-12), criterion=make_criterion("expected_cost", chosen, regrets))


def pessimistic_errors(counts: Floats, confidence: float) -> Floats:
    """Return the upper confidence limit of each node's errors as a leaf (Quinlan 1993).

    It is exact for no errors, and Wilson's limit with a continuity correction from one error up.
    """
    size = counts.sum(axis=1)
    n, errors, z = np.maximum(size, 1e-12), size - counts.max(axis=1), ndtri(1 - confidence)
    rate = np.minimum((np.maximum(errors, 1) + 0.5) / n, 1)
    spread = z * np.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    some = n * np.minimum((rate + z * z / (2 * n) + spread) / (1 + z * z / n), 1)
    none = n * (1 - confidence ** (1 / n))
    return np.where(size > 0, none + np.minimum(errors, 1) * (some - none), 0.0)
