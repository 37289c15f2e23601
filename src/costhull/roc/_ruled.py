"""A tree that gave up splits for `max_rules` or `min_saving` is judged by its rules."""

from typing import Any

import numpy as np

from costhull._types import Floats, Ints, TableLike
from costhull.decisions import decider, reach
from costhull.tree import pool


def _stops(tree: Any) -> Ints:
    labelling = getattr(tree, "_labelling", None)
    return np.empty(0, dtype=np.intp) if labelling is None else labelling.stops


def _gave_up_splits(model: Any) -> bool:
    """Tell whether this is such a tree, whose `predict_proba` knows more than its rules do."""
    return len(_stops(model)) > 0


def pooled_nodes(tree: Any) -> tuple[Floats, Ints]:
    """Return each node's probabilities at the training shares, and the node that decides for it."""
    if _gave_up_splits(tree):
        return pool(tree.tree_, tree.node_proba_, _stops(tree))
    return tree.node_proba_, np.arange(len(tree.node_proba_))


def rule_probabilities(model: Any, X: TableLike) -> Floats | None:
    """Return what such a tree, or a pipeline or search around one, decides by; or else None."""
    inner = decider(model)
    if hasattr(inner, "best_costs_"):
        return rule_probabilities(inner.best_estimator_, reach(model, X)[1])
    if not _gave_up_splits(inner):
        return None
    return np.asarray(inner._fitted_labelling.proba[inner.apply(reach(model, X)[1])])
