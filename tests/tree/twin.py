"""A plain NumPy search for the best split, written from the formulas, to check the kernel."""

from itertools import combinations

import numpy as np


def entropy(q):
    return -sum(x * np.log(x) for x in q if x > 0)


SHAPES = {
    "entropy": entropy,
    "gain_ratio": entropy,
    "gini": lambda q: 1 - (q**2).sum(),
    "accuracy": lambda q: 1 - q.max(),
    "dkm": lambda q: len(q) * q.prod() ** (1 / len(q)),
    "cost_entropy": entropy,
    "cost_gain_ratio": entropy,
    "cost_gini": lambda q: 2 * q.prod(),
    "cost_gini_sum": lambda q: 1 - (q**2).sum(),
    "cost_accuracy": lambda q: q.min(),
    "cost_accuracy_max": lambda q: 1 - q.max(),
    "cost_dkm": lambda q: len(q) * q.prod() ** (1 / len(q)),
}


def p3(n, C, smooth):
    labels = (n + smooth) @ (C - min(0, C.min()))
    inverse = (labels == 0) if (labels == 0).any() else 1 / labels
    return inverse / inverse.sum()


def expected_cost(n, C, estimate=3, smooth=False, smooth_p3=False):
    p2 = (n + 1) / (n.sum() + len(n))
    labels = n.sum() * p2 @ C if smooth else n @ C
    return [labels.min(), p2 @ labels, p3(n, C, smooth_p3) @ labels][estimate - 1]


def impurity(children, name, C=None, class_weight=1.0, **options):
    """Return the size-weighted impurity of some class counts."""
    if name == "combined":
        blind, alpha, beta = (options.pop(k) for k in ("with", "alpha", "beta"))
        cost = impurity(children, "expected_cost", C - min(0, C.min()), **options)
        return cost**alpha * impurity(children, blind) ** beta
    if name == "expected_cost":
        literal = options.pop("literal", False)
        return sum(expected_cost(n, C, **options) * (n.sum() if literal else 1) for n in children)
    total = 0
    for n in children:
        if name.startswith("cost_"):
            q = p3(n, C, options.get("smooth_p3", False))
        else:
            q = class_weight * (n + options.get("smooth", False))
        total += (class_weight * n).sum() * SHAPES[name](q / q.sum())
    return total


def candidates(column, categorical):
    """Yield every way of sending rows left, with the number of distinct values."""
    missing = np.isnan(column)
    values = np.unique(column[~missing])
    distinct = len(values) + missing.any()
    if categorical:
        groups = [column == value for value in values] + [missing] * missing.any().item()
        for size in range(1, len(groups)):
            for chosen in combinations(groups, size):
                yield np.any(chosen, axis=0), distinct
        return
    for value in values:
        for left in (column <= value, (column <= value) | missing):
            if not left.all():
                yield left, distinct


def children(left, y, w, n_classes):
    return [np.bincount(y[side], w[side], n_classes) for side in (left, ~left)]


def penalty(distinct, categorical):
    return (distinct - 2) * np.log(2) if categorical else np.log(distinct - 1)


def rows_by_node(tree, X):
    """Walk the tree in NumPy, and return each node's rows as a mask."""
    masks = np.zeros((tree.n_nodes, len(X)), dtype=bool)
    masks[0] = True
    for node in tree.splits:
        column = X[:, tree.feature[node]]
        if tree.category_set[node] >= 0:
            left = tree.left_codes(node)[np.nan_to_num(column).astype(int)]
        else:
            left = column <= tree.threshold[node]
        left = np.where(np.isnan(column), tree.missing_left[node], left)
        masks[tree.left[node]], masks[tree.left[node] + 1] = masks[node] & left, masks[node] & ~left
    return masks


def random_table(seed, n, n_classes, categorical=(), missing=0.0, levels=12):
    """Return columns of whole numbers, each of which takes all its values, and noisy classes."""
    rng = np.random.default_rng(seed)
    sizes = [5 if j in categorical else levels for j in range(4)]
    X = np.column_stack([rng.permutation(np.arange(n) % size) for size in sizes]).astype(float)
    score = X[:, 0] / sizes[0] + X[:, 1] % 2 / 2 + (X[:, 2] > 2) / 2
    signal = score.argsort(kind="stable").argsort() * n_classes // n
    y = np.where(rng.random(n) < 0.4, rng.integers(0, n_classes, n), signal)
    y[:n_classes] = np.arange(n_classes)
    X[rng.random(X.shape) < missing] = np.nan
    return X, y
