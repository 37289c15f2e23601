"""Making a tree's probabilities monotone in the columns that must be."""

import numpy as np

from costhull._threads import poll
from costhull._types import Floats
from costhull.tree._order_kernel import Order, level
from costhull.tree._schema import Schema
from costhull.tree._structure import Tree

_ROUNDS, _SWEEPS = 8, 40


def in_order(tree: Tree, proba: Floats, schema: Schema) -> Floats:
    """Return the nearest probabilities (nodes, 2) at which no monotone column's effect reverses.

    This is isotonic regression on the leaves. Bounds that are passed down the nodes would also do,
    but they tie every leaf on one side of a split to every leaf on the other, and so cost more.
    """
    if not schema.directions[tree.used_features].any():
        return proba
    n_levels = np.array([len(x.categories) for x in schema.features], dtype=np.int32)
    order, nodes = Order(tree, schema.directions, n_levels), np.arange(tree.n_nodes, dtype=np.int32)
    values, weights = proba[:, 1].copy(), tree.counts.sum(axis=1)
    weights, pairs, pulls = (
        weights + 1e-6 * weights[0] / len(nodes),
        np.empty((0, 2), np.int32),
        np.empty(0),
    )
    for _ in range(_ROUNDS):
        poll()
        worst = order.worst_below(values)
        if not (wrong := values[worst] > values + 1e-4).any():
            break
        pairs = np.vstack([pairs, np.column_stack([worst[wrong], nodes[wrong]])])
        pulls = np.append(pulls, np.zeros(wrong.sum()))
        level(values, weights, pairs, pulls, _SWEEPS)
    # What little is left is raised. A forest's file has single precision.
    values = values.clip(0, 1).astype(np.float32).astype(np.float64)
    while ((worst := order.worst_below(values)) != nodes).any():
        poll()
        values = values[worst]
    return np.column_stack([1 - values, values])
