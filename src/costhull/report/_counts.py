"""The counts from which a summary's page prices other costs."""

from typing import Any

import numpy as np

from costhull._types import Bools, Floats, Ints
from costhull.decisions import (
    FEWEST_ROWS,
    are_few,
    group_means,
    neighbours,
    positions,
    single_decisions_within,
)
from costhull.evaluation import FoldResult, Summary
from costhull.evaluation.diagnostics import Outcomes, interval_widening
from costhull.model import RuleModel, find_fitted, find_rules
from costhull.report._editor import Editor, why_off
from costhull.report._page_tree import PageTree, shortened

# Past this many leaves × classes × decisions in the model's tree, an edit would take seconds.
_MOST_CELLS = 20_000_000
_MOST_LEAVES = 100_000
_ROUGH = 0.5
_SCRIPTS = ("labelling", "intervals", "pricing", "listing", "rules", "summary")

_RELABELLED = (
    "Change any figure in the matrix. The tree decides afresh, the rules that change are marked, "
    "and the result is measured again on the same rows."
)
_NOT_REGROWN = (
    " Its splits were chosen for the fitted matrix and stay as they are, so fitting again "
)
_MAY_PAY = "under yours may do better."
_TOLD = "can give other rules. The page says when those would be much better."
_REPRICED = (
    "Change any figure in the matrix to see what these same decisions would then come to. The "
    "decisions themselves stay as they are, because {}. Deciding again may do better."
)


def summary_editor(outcomes: Outcomes) -> Editor:
    """Relabel the trees if the page can do that, or else reprice their decisions."""
    summary = outcomes.summary
    costs, shares = summary.costs, outcomes.class_shares
    if reason := why_off(costs, any(fold.row_costs is not None for fold in summary.folds)):
        return Editor(costs, shares, reason)
    bounds = [*(x.constraint for x in summary.constraints), *(x.limit for x in summary.capacity)]
    overall = [x.overall for x in summary.constraints] + [1.0] * len(summary.capacity)
    allowed = single_decisions_within(bounds, costs, overall)
    data: dict[str, Any] = {
        "assumed": summary.priors is not None,
        "current": outcomes.current is not None,
        "allowed": np.flatnonzero(allowed | ~allowed.any()).tolist(),
        "widening": interval_widening(outcomes),
        "tree": None,
        "folds": [],
        "pooled": False,
        "rough": False,
    }
    # The rows whose decisions stay as they are, counted as one confusion matrix.
    fixed = np.ones(len(outcomes.rows), dtype=bool)
    if reason := _why_fixed(summary, shares):
        data["fixed"] = _counted(outcomes, np.flatnonzero(fixed), outcomes.decided)
        return Editor(costs, shares, _REPRICED.format(reason), data, _SCRIPTS)

    model = find_rules(summary.model)
    assert model is not None
    shown = PageTree.of(model)
    data["tree"] = _classes(model, summary) | shown.figures() | shown.words()
    data["pooled"] = not shown.exact
    # The rows that do not follow an edit by their own leaf.
    blurred = np.zeros(len(fixed), dtype=bool)
    for fold, span in outcomes.by_fold():
        enough = ~are_few(np.bincount(fold.decided, outcomes.sizes[span]))
        kept = enough[fold.decided] & (outcomes.sizes[span] > 0)
        if kept.any():
            tree, places, exact, blurred[span[kept]] = _placed(
                fold, kept, outcomes.sizes[span][kept], summary
            )
            data["folds"].append({"tree": tree, "held": _counted(outcomes, span[kept], places)})
            data["pooled"] |= not exact
        fixed[span] = ~kept & (outcomes.sizes[span] > 0)
    data["fixed"] = _counted(outcomes, np.flatnonzero(fixed), outcomes.decided[fixed])
    data["pooled"] |= bool(fixed.any())
    data["rough"] = _is_rough(outcomes, blurred | fixed)
    blind = not model.shaped and not hasattr(summary.model, "best_estimator_")
    regrown = _NOT_REGROWN + (_MAY_PAY if model.grown.outlook is None or data["rough"] else _TOLD)
    return Editor(costs, shares, _RELABELLED + regrown * (not blind), data, _SCRIPTS)


def _is_rough(outcomes: Outcomes, blurred: Bools) -> bool:
    """Tell whether so much of some class is `blurred` that making it dear could go far astray."""
    rows = np.bincount(outcomes.actual, outcomes.sizes)
    return bool((np.bincount(outcomes.actual, outcomes.sizes * blurred) > _ROUGH * rows).any())


def _why_fixed(summary: Summary, shares: Floats) -> str | None:
    tree = find_rules(summary.model)
    if summary.constraints:
        return "under constraints they take a search that this page cannot run"
    if summary.capacity:
        return "under a capacity the rows compete for places, and the page holds no rows"
    if tree is None:
        return "this model gives each row chances of its own, and the page holds no rows"
    if (fitted := find_fitted(summary.model)) and fitted.chosen:
        return f"the {fitted.chosen} was made for the fitted matrix"
    if tree.policy.scale is not None:
        return "its cut-offs were tuned for the fitted matrix"
    if any(fold.leaves is None and fold.model is not None for fold in summary.folds):
        return "the measured rows were not counted leaf by leaf"
    policy = tree.policy
    if policy.costs != summary.costs or (policy.priors is None) != (summary.priors is None):
        return "the tree decides by another matrix or other shares than those that price it here"
    if policy.priors is not None:
        own = dict(zip(policy.classes, policy.priors, strict=True))
        if not np.allclose([own.get(x, 0) for x in summary.costs.classes], shares):
            return "the tree decides by other shares than those that price it here"
    if any(x.policy.costs != summary.costs for f in summary.folds if (x := find_rules(f.model))):
        return "each fold's tree decides by a matrix of its own"
    if summary.confusion.total < 2 * FEWEST_ROWS * len(summary.folds):
        return "too few rows were measured at a time to be counted leaf by leaf"
    n_leaves = tree.tree.n_leaves
    if n_leaves > _MOST_LEAVES or n_leaves * summary.costs.values.size > _MOST_CELLS:
        return f"a tree of {n_leaves:,} leaves is too large to relabel in a page"
    return None


def _counted(outcomes: Outcomes, among: Ints, places: Ints) -> list[float]:
    """Count rows by place, class and decision in use, as pairs: a step to the cell, its sum."""
    c, d = outcomes.summary.costs.values.shape
    cells = places.astype(np.intp) * c + outcomes.actual[among]
    if outcomes.current is not None:
        cells = cells * d + outcomes.current[among]
    used, position = np.unique(cells, return_inverse=True)
    sums = np.bincount(position, outcomes.cases[among])
    pairs = zip(np.diff(used, prepend=0).tolist(), sums.tolist(), strict=True)
    return [x for step, total in pairs for x in (step, int(total) if total % 1 == 0 else total)]


def _placed(
    fold: FoldResult, kept: Bools, sizes: Floats, summary: Summary
) -> tuple[dict[str, Any], Ints, bool, Bools]:
    """Return what decides a fold's `kept` rows, each one's leaf in it, and whether that is exact.

    Leaves with a few of the rows are pooled with others that have the same decision. The last
    result marks their rows.
    """
    model = find_rules(fold.model)
    if model is None or fold.leaves is None:
        return (
            _sure(fold, summary),
            np.zeros(len(sizes), dtype=np.intp),
            True,
            np.zeros(len(sizes), bool),
        )
    shown = PageTree.of(model) if model.limits else None
    reached = fold.leaves[kept] if shown is None else shown.leaf_of[fold.leaves[kept]]
    leaves, first, leaf = np.unique(reached, return_index=True, return_inverse=True)
    rows, decided = np.bincount(leaf, sizes).astype(np.float64), fold.decided[kept][first]
    exact, pooled = not are_few(rows).any(), are_few(rows)[leaf]
    if shown is None:
        # Each leaf decides alone, so the splits are not needed.
        proba = model.grown.node_proba[leaves]
        group = neighbours(positions([proba], [], rows), rows, decided, proba.argmax(axis=1))
        tree = _loose(shortened(group_means(proba, group, rows), model))
        return _classes(model, summary) | tree, group[leaf], exact, pooled
    if model.limits.max_rules is None:
        # Few splits are given up, so leaves of like probabilities mostly decide alike.
        proba = shown.mass[leaves] / shown.mass[leaves].sum(axis=1, keepdims=True).clip(1e-300)
        place = positions([proba], [], rows)
    else:
        # Leaves that are near in the tree are cut back together.
        place = model.tree.left_to_right[shown.tops[leaves]][:, None].astype(np.float64)
    group = neighbours(place, rows, decided)
    fullest = leaves[np.lexsort((rows, group))][np.bincount(group).cumsum() - 1]
    tree = _classes(model, summary) | shown.figures()
    return tree, fullest[group[leaf]], exact and shown.exact, pooled


def _classes(model: RuleModel, summary: Summary) -> dict[str, Any]:
    policy = model.policy
    return {
        "classes": [summary.costs.classes.index(label) for label in policy.classes],
        "classOf": policy.class_of.tolist(),
        "classCounts": policy.class_counts.tolist(),
    }


def _loose(leaves: list[list[float]]) -> dict[str, Any]:
    """Describe leaves that have no tree above them."""
    shape = {"splits": "0" * len(leaves), "leaves": leaves, "pools": {}}
    return shape | {"minSaving": 0, "maxRules": None}


def _sure(fold: FoldResult, summary: Summary) -> dict[str, Any]:
    """Describe a fold that learnt from one class, and so is sure of it."""
    assert fold.proba is not None
    only, costs = int(fold.proba[0].argmax()), summary.costs
    class_of = [0 if label == costs.classes[only] else -1 for label in costs.decisions]
    return {"classes": [only], "classOf": class_of, "classCounts": [1]} | _loose([[1]])
