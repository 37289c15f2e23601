"""The counts from which a summary's page prices other costs."""

from typing import Any

import numpy as np

from costhull._types import Floats, Ints
from costhull.estimators._tree import CostTreeClassifier
from costhull.evaluation import FoldResult, Summary
from costhull.evaluation.diagnostics import Outcomes, assumed_shares, interval_widening, tree_of
from costhull.files import printable
from costhull.plots import branch_conditions
from costhull.report._html._editor import Editor, why_off
from costhull.tree import COST_BLIND, LEAF, node_probabilities

# Past this many leaves × classes × decisions in the model's tree, an edit would take seconds.
_MOST_CELLS = 20_000_000
_MOST_LEAVES = 100_000
_SCRIPTS = ("labelling", "intervals", "pricing", "rules", "summary")

_RELABELLED = (
    "Change a cost or a share. The tree decides afresh, the rules that change are marked, and "
    "the result is measured again on rows that it had not seen."
)
_NOT_REGROWN = (
    " Its splits were chosen for the fitted costs and stay as they are, so fitting again under "
    "yours may do better."
)
_REPRICED = (
    "Change a cost or a share to see what these same decisions would then cost. The decisions "
    "themselves stay as they are, because {}. Deciding again under your costs may do better."
)


def summary_editor(outcomes: Outcomes) -> Editor:
    """Relabel the trees if the page can do that exactly, or else reprice their decisions."""
    summary = outcomes.summary
    costs, shares = summary.costs, assumed_shares(summary)
    if reason := why_off(costs, any(fold.row_costs is not None for fold in summary.folds)):
        return Editor(costs, shares, reason)
    current = summary.baselines[0].kind == "current"
    data: dict[str, Any] = {
        "assumed": summary.priors is not None,
        "current": current,
        "allowed": _allowed_constants(summary),
        "widening": interval_widening(outcomes),
        "tree": None,
    }
    width = len(costs.decisions) if current else 1

    def held_out(fold: FoldResult, here: Ints, places: Ints) -> list[float]:
        """Count a fold's rows by place, class and decision in use."""
        cell = (places.astype(np.intp) * len(costs.classes) + fold.actual) * width
        cell = cell if fold.current is None else cell + fold.current
        return _sparse(cell.astype(np.intp), outcomes.cases[here])

    if reason := _why_fixed(summary):
        data["folds"] = [
            {"tree": None, "held": held_out(fold, here, fold.decided)}
            for fold, here in outcomes.by_fold()
        ]
        return Editor(costs, shares, _REPRICED.format(reason), data, _SCRIPTS)

    model = tree_of(summary.model)
    assert model is not None
    data["tree"], data["folds"] = _tree(model, summary) | _conditions(model), []
    for fold, here in outcomes.by_fold():
        tree = tree_of(fold.model)
        shape: dict[str, Any] | str
        places: Ints
        if tree is None or fold.leaves is None:
            shape, places = _stump(fold), np.zeros(len(here), dtype=np.intp)
        else:
            shape, places = "own" if tree is model else _tree(tree, summary), fold.leaves
        data["folds"].append({"tree": shape, "held": held_out(fold, here, places)})
    blind = model.criterion in COST_BLIND and model.effort == "normal"
    blind &= not hasattr(summary.model, "best_estimator_")
    blind &= model.growth_weight != "costs" and model.pruning != "expected_cost"
    return Editor(costs, shares, _RELABELLED + _NOT_REGROWN * (not blind), data, _SCRIPTS)


def _why_fixed(summary: Summary) -> str | None:
    tree = tree_of(summary.model)
    if summary.constraints:
        return "under constraints they take a search that this page cannot run"
    if tree is None:
        return "this model gives each row chances of its own, and the page holds no rows"
    if tree._fitted_policy.scale is not None:
        return "its cut-offs were tuned for the fitted costs"
    if any(fold.leaves is None and fold.model is not None for fold in summary.folds):
        return "the measured rows were not counted leaf by leaf"
    if tree.costs_ != summary.costs or (tree.priors is None) != (summary.priors is None):
        return "the tree decides by other costs or shares than those that price it here"
    if tree._fitted_policy.priors is not None:
        own = dict(zip(tree._fitted_policy.classes, tree._fitted_policy.priors, strict=True))
        if not np.allclose([own.get(x, 0) for x in summary.costs.classes], assumed_shares(summary)):
            return "the tree decides by other shares than those that price it here"
    if any(x.costs_ != summary.costs for f in summary.folds if (x := tree_of(f.model))):
        return "each fold's tree decides by costs of its own"
    n_leaves = tree.tree_.n_leaves
    if n_leaves > _MOST_LEAVES or n_leaves * summary.costs.values.size > _MOST_CELLS:
        return f"a tree of {n_leaves:,} leaves is too large to relabel in a page"
    return None


def _allowed_constants(summary: Summary) -> list[int]:
    """List the single decisions that obey the constraints, or all if none does."""
    costs = summary.costs
    rules = [
        (x.constraint, x.constraint.cells(costs.classes, costs.decisions)[1])
        for x in summary.constraints
    ]
    every = list(range(len(costs.decisions)))
    allowed = [at for at in every if all(x.holds(float(at == column)) for x, column in rules)]
    return allowed or every


def _sparse(cells: Ints, weights: Floats) -> list[float]:
    """Sum weights by cell, as pairs of the step from the last cell and the sum."""
    used, position = np.unique(cells, return_inverse=True)
    sums = np.bincount(position, weights)
    pairs = zip(np.diff(used, prepend=0).tolist(), sums.tolist(), strict=True)
    return [x for step, total in pairs for x in (step, int(total) if total % 1 == 0 else total)]


def _tree(model: CostTreeClassifier, summary: Summary) -> dict[str, Any]:
    """Describe a tree by its shape and its counts. It names no column and no value."""
    tree, policy = model.tree_, model._fitted_policy
    leaves, classes = np.nonzero(tree.leaf_counts)
    cells = tree.leaves[leaves] * len(policy.classes) + classes
    # The page smooths the counts itself, which is far smaller than the probabilities.
    plain = np.array_equal(node_probabilities(tree, model.smoothing_), model.node_proba_)
    plain &= bool(tree.leaf_counts.any(axis=1).all())
    return {
        "splits": "".join(np.where(tree.feature == LEAF, "0", "1")),
        "classes": [summary.costs.classes.index(label) for label in policy.classes],
        "classOf": policy.class_of.tolist(),
        "classCounts": policy.class_counts.tolist(),
        "counts": _sparse(cells, tree.leaf_counts[leaves, classes]),
        "smoothing": model.smoothing_
        if isinstance(model.smoothing_, str)
        else float(model.smoothing_),
        "proba": None
        if plain
        else (model.node_proba_ * (tree.feature == LEAF)[:, None]).ravel().tolist(),
        "minSaving": float(model.min_saving),
        "maxRules": None if model.max_rules is None else int(model.max_rules),
    }


def _stump(fold: FoldResult) -> dict[str, Any]:
    """Describe a fold that learnt from one class, and so is sure of it."""
    assert fold.proba is not None
    return {"only": int(fold.proba[0].argmax())}


def _conditions(model: CostTreeClassifier) -> dict[str, Any]:
    tree = model.tree_
    texts = branch_conditions(tree, model._schema, tree.feature != LEAF) | {0: "All rows"}
    numbers = {text: at for at, text in enumerate(dict.fromkeys(texts.values()))}
    return {
        "texts": [*map(printable, numbers)],
        "textOf": [numbers[texts[node]] for node in range(tree.n_nodes)],
        "columns": tree.feature[tree.splits].tolist(),
    }
