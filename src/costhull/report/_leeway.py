"""How far a summary's costs can move before its decisions change."""

from dataclasses import dataclass, replace

import numpy as np

from costhull._errors import InputError, unwarned
from costhull._types import Label, TableLike
from costhull.costs import CostMatrix
from costhull.evaluation import Summary
from costhull.evaluation.comparison import Stability, cost_stability
from costhull.model import RuleModel, find_rules
from costhull.tree import in_use

SHARES = (0.01, 0.05)
# Trying a cell labels a tree some sixty times, so a large tree has fewer tried.
_MOST_CELLS, _MOST_NODES = 10, 20_000
# The moves that are tried, in spreads of the costs, and how often the last step is halved.
_MOVES, _HALVINGS = np.geomspace(0.001, 25, 20), 10


@dataclass(frozen=True, eq=False)
class _Relabelled(Stability):
    """The ranges for a tree that chooses its rules again, as it does under an edit."""

    tree: RuleModel

    def range(self, actual: Label, decision: Label, share: float = 0.0) -> tuple[float, float]:
        tree, costs, leaves = self.tree, self.tree.policy.costs, self.tree.tree.leaves
        cell = costs.classes.index(actual), costs.decisions.index(decision)
        weights = in_use(tree.tree.leaf_counts, tree.policy).sum(axis=1)

        def is_too_far(move: float) -> bool:
            values = costs.values.copy()
            values[cell] += move
            other = replace(tree.policy, costs=CostMatrix(values, costs.classes, costs.decisions))
            decided = replace(tree, policy=other).within(tree.limits).labelling.decision
            return bool(
                weights @ (decided != tree.labelling.decision)[leaves] > share * weights.sum()
            )

        ends = []
        for side in (-1, 1):
            moves = [0.0, *(side * np.ptp(costs.values) * _MOVES)]
            at = next((at for at in range(1, len(moves)) if is_too_far(moves[at])), None)
            near, far = (side * np.inf,) * 2 if at is None else moves[at - 1 : at + 1]
            for _ in range(_HALVINGS if at else 0):
                middle = (near + far) / 2
                near, far = (near, middle) if is_too_far(middle) else (middle, far)
            ends.append(float(costs.values[cell] + near))
        return ends[0], ends[1]


def leeway(summary: Summary, X: TableLike) -> dict[tuple[Label, Label], list[str]]:
    """Word the ranges in which the commonest mistakes' costs change at most SHARES of the rows."""
    tree = find_rules(summary.model)
    if summary.folds[0].row_costs is not None:
        return {}
    try:
        with unwarned():
            stability = cost_stability(summary.model, X if tree is None else None)
    except InputError:
        return {}
    costs, made = stability.costs, summary.confusion.to_dict()
    if costs != summary.costs.select(costs.classes):
        return {}
    cells = [(a, d) for a in costs.classes for d in costs.decisions if a != d or costs[a, d]]
    cells.sort(key=lambda cell: -abs(float(costs[cell])) * (made[cell[0]][cell[1]] + 0.5))
    shown = cells[:_MOST_CELLS]
    if tree is not None and tree.limits:
        stability = _Relabelled(**vars(stability), tree=tree)
        shown = shown[: _MOST_NODES // tree.tree.n_nodes]
    return {cell: [stability.worded(*cell, x) for x in SHARES] for cell in shown}
