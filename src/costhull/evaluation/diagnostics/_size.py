"""What fewer rules would cost."""

from dataclasses import dataclass

import numpy as np

from costhull._types import Ints
from costhull.decisions import decider
from costhull.estimators.choice import Chooser
from costhull.evaluation._summary import FoldResult
from costhull.evaluation.diagnostics._outcomes import Outcomes
from costhull.learners import TAUGHT
from costhull.model import Limits, find_rules

_SIZES = (1, 2, 3, 4, 6, 8, 12, 20, 30, 50, 100)
# Each size takes a pass over all the rules, so a tree with more than _MANY gets fewer.
_FEW_SIZES, _MANY = (1, 2, 4, 8, 20, 50, 150), 200


@dataclass(frozen=True)
class SizeCurve:
    """The held-out cost per row with `max_rules` at each of `sizes`."""

    sizes: tuple[int, ...]
    costs: tuple[float, ...]

    def fewest(self, share: float, baseline: float) -> int | None:
        """Return the first point with this share of the best saving on a cost, if any saves."""
        best = baseline - min(self.costs)
        if best <= 1e-12 * abs(baseline):
            return None
        return next(at for at, cost in enumerate(self.costs) if baseline - cost >= share * best)


def size_curve(outcomes: Outcomes) -> SizeCurve | None:
    """Take the summary's `sizes`, or else cut back every fold's tree as `max_rules` would.

    There is no curve for a model that is no tree, was searched for, or has constraints, tuned
    cut-offs or an array of rows' costs, since only fitting again gives its sizes; nor under a
    capacity.
    """
    summary = outcomes.summary
    if summary.sizes:
        points = {x.max_rules: x.mean_cost for x in summary.sizes if x.max_rules is not None}
        points = dict(sorted((points | {summary.n_rules or 1: summary.mean_cost}).items()))
        return SizeCurve(tuple(points), tuple(points.values())) if len(points) > 1 else None
    tree = find_rules(summary.model)
    folds = [fold for fold in summary.folds if fold.model is not None]
    if tree is None or tree.policy.constraints or tree.policy.costs != summary.costs:
        return None
    if (
        summary.capacity
        or tree.grown.smoothing == TAUGHT
        or tree.policy.scale is not None
        or isinstance(decider(summary.model), Chooser)
    ):
        return None
    if any(fold.leaves is None or fold.row_costs is not None for fold in folds):
        return None
    whole = tree.within(Limits()).n_rules
    if whole == 1:
        return None
    sizes = [size for size in (_FEW_SIZES if whole > _MANY else _SIZES) if size < whole]
    costs = []
    for size in (*sizes, None):
        decided = np.concatenate([_decide(fold, size) for fold in summary.folds])
        costs.append(float(outcomes.shares @ outcomes.price(decided)))
    return SizeCurve((*sizes, whole), tuple(costs))


def _decide(fold: FoldResult, max_rules: int | None) -> Ints:
    if fold.leaves is None or (tree := find_rules(fold.model)) is None:
        return fold.decided
    return tree.within(Limits(max_rules=max_rules)).decide_at(fold.leaves, fold.amounts)
