"""Turning a tree's class counts into probabilities."""

import numpy as np

from costhull._types import Floats, Ints
from costhull.tree._grouping import weigh_classes
from costhull.tree._node_kernel import shrink
from costhull.tree._structure import Tree

STRENGTHS = np.array([1.0, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000])


def shrunk_probabilities(tree: Tree, strengths: Floats) -> Floats:
    """Return probabilities (nodes, strengths, classes) under hierarchical shrinkage."""
    proba = np.empty((tree.n_nodes, len(strengths), tree.counts.shape[1]))
    shrink(tree.splits, tree.counts, strengths, proba)
    return proba


def node_probabilities(tree: Tree, smoothing: float | str) -> Floats:
    """Return probabilities (nodes, classes), by "laplace", "none" or a strength of shrinkage."""
    if isinstance(smoothing, str) or smoothing == 0:
        proba = tree.counts + (smoothing == "laplace")
    else:
        proba = shrunk_probabilities(tree, np.array([smoothing], dtype=np.float64))[:, 0]
    if len(empty := tree.leaves[tree.leaf_counts.sum(axis=1) == 0]):
        proba[empty] = proba[multiway_heads(tree)[tree.parent[empty]]]
    return np.asarray(proba / proba.sum(axis=1, keepdims=True))


def multiway_heads(tree: Tree) -> Ints:
    """Return, for each node, the first node of the multiway split that it continues, or itself."""
    head = np.arange(tree.n_nodes)
    for parents, _, right in tree.levels():
        head[right] = np.where(tree.chained[right], head[parents], head[right])
    return head


def brier_scores(tree: Tree, leaves: Ints, classes: Ints, weights: Floats) -> Floats:
    """Return the summed Brier score, less a constant, of some rows at each of STRENGTHS."""
    n, c = tree.counts.shape
    counts = weigh_classes(leaves, classes, weights, (n, c))
    hit = np.flatnonzero(np.bincount(leaves, minlength=n))
    counts = counts[hit]
    sizes, scores = counts.sum(axis=1, keepdims=True), []
    for strength in STRENGTHS:
        proba = shrunk_probabilities(tree, np.array([strength]))[:, 0].take(hit, axis=0)
        scores.append((proba * (sizes * proba - 2 * counts)).sum())
    return np.array(scores)
