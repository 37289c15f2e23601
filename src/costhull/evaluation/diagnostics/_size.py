"""What fewer rules would cost."""

import copy
import warnings
from dataclasses import dataclass

import numpy as np

from costhull._errors import CostHullWarning
from costhull._types import Ints
from costhull.estimators._tree import CostTreeClassifier
from costhull.evaluation._summary import FoldResult
from costhull.evaluation.diagnostics._outcomes import Outcomes, tree_of

_SIZES = (1, 2, 3, 4, 6, 8, 12, 20, 30, 50, 100)
# Each size takes a pass over all the rules, so a tree with more than _MANY gets fewer.
_FEW_SIZES, _MANY = (1, 2, 4, 8, 20, 50, 150), 200


@dataclass(frozen=True)
class SizeCurve:
    """The held-out cost per row with `max_rules` at each of `sizes`. The last has no limit."""

    sizes: tuple[int, ...]
    costs: tuple[float, ...]

    def fewest(self, share: float, baseline: float) -> int | None:
        """Return the first point with this share of the best saving on a cost, if any saves."""
        best = baseline - min(self.costs)
        if best <= 1e-12 * abs(baseline):
            return None
        return next(at for at, cost in enumerate(self.costs) if baseline - cost >= share * best)


def size_curve(outcomes: Outcomes) -> SizeCurve | None:
    """Cut back every fold's tree, as `max_rules` would.

    There is no curve for a model that is no tree, or has constraints, tuned cut-offs or an array
    of rows' costs, since those are simplified only by fitting again.
    """
    summary = outcomes.summary
    tree = tree_of(summary.model)
    folds = [fold for fold in summary.folds if fold.model is not None]
    if tree is None or tree.constraints_ or tree.costs_ != summary.costs:
        return None
    if tree._fitted_policy.scale is not None:
        return None
    if any(fold.leaves is None or fold.row_costs is not None for fold in folds):
        return None
    whole = _limited(tree, None).get_n_leaves()
    if whole == 1:
        return None
    sizes = [size for size in (_FEW_SIZES if whole > _MANY else _SIZES) if size < whole]
    costs = []
    for size in (*sizes, None):
        decided = np.concatenate([_decide(fold, size) for fold in summary.folds])
        costs.append(float(outcomes.shares @ outcomes.price(decided)))
    return SizeCurve((*sizes, whole), tuple(costs))


def _limited(tree: CostTreeClassifier, max_rules: int | None) -> CostTreeClassifier:
    other = copy.copy(tree)
    other.max_rules, other.min_saving = max_rules, 0.0
    with warnings.catch_warnings(action="ignore", category=CostHullWarning):
        return other.with_costs()


def _decide(fold: FoldResult, max_rules: int | None) -> Ints:
    if fold.leaves is None or (tree := tree_of(fold.model)) is None:
        return fold.decided
    labelling = _limited(tree, max_rules)._fitted_labelling
    if labelling.by_amount is None:
        return np.asarray(labelling.decision[fold.leaves])
    amounts = np.column_stack([fold.amounts[name] for name in tree.costs_.columns])
    return labelling.by_amount.decide(fold.leaves, amounts)
