"""Turning a tree's class counts into probabilities."""

from collections.abc import Iterator

import numpy as np

from costhull._types import Floats, Ints
from costhull.tree._structure import LEAF, Tree

STRENGTHS = np.array([1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0])


def _shrunk_levels(tree: Tree, strengths: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield each level's nodes and their probabilities (nodes, strengths, classes).

    Hierarchical shrinkage (Agarwal and others 2022): a child keeps N / (N + strength) of its
    difference from its parent, N being the parent's weight.
    """
    sizes = tree.counts.sum(axis=1)
    shares = tree.counts / np.where(sizes > 0, sizes, 1)[:, None]
    nodes, proba = slice(0, 1), np.repeat(shares[:1, None], len(strengths), axis=1)
    yield nodes, proba
    for parents, left, right in tree.levels():
        above = np.repeat(parents, 2)
        inherited = proba[above - nodes.start]
        nodes = slice(left.start, right.stop)
        kept = sizes[above, None] / (sizes[above, None] + strengths)
        step = (shares[nodes] - shares[above]) * (sizes[nodes, None] > 0)
        proba = inherited + kept[:, :, None] * step[:, None, :]
        yield nodes, proba


def shrunk_probabilities(tree: Tree, strengths: Floats) -> Floats:
    """Return probabilities (nodes, strengths, classes) under hierarchical shrinkage."""
    return np.maximum(np.concatenate([level for _, level in _shrunk_levels(tree, strengths)]), 0)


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


def brier_scores(tree: Tree, held_out: Floats, strengths: Floats) -> Floats:
    """Return each strength's summed Brier score, less a constant, on counts (nodes, classes)."""
    scores = np.zeros(len(strengths))
    sizes = held_out.sum(axis=1)
    for nodes, proba in _shrunk_levels(tree, strengths):
        hit = np.flatnonzero((sizes[nodes] > 0) & (tree.feature[nodes] == LEAF))
        p, counts = proba[hit], held_out[nodes][hit]
        scores += np.einsum("nsc,nsc,n->s", p, p, sizes[nodes][hit])
        scores -= 2 * np.einsum("nsc,nc->s", p, counts)
    return scores
