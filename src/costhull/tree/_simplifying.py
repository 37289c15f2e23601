"""Giving up rules that save little: `min_saving` and `max_rules`."""

import numpy as np

from costhull._errors import InputError, listing
from costhull._types import Bools, Floats, Ints
from costhull.costs import CostMatrix, costs_at
from costhull.tree._amounts import Profile
from costhull.tree._structure import LEAF, Tree


def typical_regrets(costs: CostMatrix, profiles: dict[str, Profile]) -> Floats:
    """Return the costs less each class's cheapest: once, or for each of some typical amounts."""
    unknown = [name for name in costs.columns if name not in profiles]
    if unknown:
        raise InputError(
            f"min_saving and max_rules need to know the size of {listing(unknown)}, which this "
            "model did not see in training. Refit with these costs."
        )
    matrices = costs.values[None]
    if costs.columns:
        matrices = costs_at(
            costs, np.column_stack([profiles[name].typical for name in costs.columns])
        )
    return np.asarray(matrices - matrices.min(axis=2, keepdims=True))


def node_regrets(mass: Floats, costs: CostMatrix, profiles: dict[str, Profile]) -> Floats:
    """Return each node's expected regret as one rule, from its expected rows of each class.

    With formulas it is the mean over typical amounts, for each of which the rule decides afresh.
    """
    regrets = typical_regrets(costs, profiles)
    return np.asarray(np.mean([(mass @ regret).min(axis=1) for regret in regrets], axis=0))


def simplify(tree: Tree, regret: Floats, min_saving: float, max_rules: int | None) -> Ints:
    """Return the splits to give up, so that regret plus a charge for each rule is least."""
    # The floor merges subtrees whose rules differ by rounding alone.
    charge = max(min_saving * regret[tree.leaves].sum(), 1e-12 * regret[0])
    best, stop = regret + charge, tree.feature == LEAF
    for parents, left, right in tree.levels(upward=True):
        below = best[left] + best[right]
        stop[parents] = best[parents] <= below
        best[parents] = np.minimum(best[parents], below)
    top = tree.topmost(stop)
    stop = top == np.arange(tree.n_nodes)
    if max_rules is not None and stop.sum() > max_rules:
        stop = _best_of_size(tree, regret + charge, stop, np.flatnonzero(top < 0), max_rules)
    return np.flatnonzero(stop & (tree.feature != LEAF))


def _best_of_size(tree: Tree, loss: Floats, ends: Bools, above: Ints, max_rules: int) -> Bools:
    """Solve the knapsack over the tree: least[node][r] is the least loss with r + 1 rules."""
    least = {int(node): loss[node : node + 1] for node in np.flatnonzero(ends)}
    for node in above[::-1].tolist():
        small, large = sorted((least[tree.left[node]], least[tree.left[node] + 1]), key=len)
        table = np.full(len(small) + len(large), np.inf)
        table[0] = loss[node]
        for used, value in enumerate(small):
            window = table[used + 1 : used + 1 + len(large)]
            np.minimum(window, value + large, out=window)
        least[node] = table[:max_rules]

    stop = np.zeros(tree.n_nodes, dtype=bool)
    pending = [(0, int(least[0].argmin()))]
    while pending:
        node, extra = pending.pop()
        if extra == 0:
            stop[node] = True
            continue
        child = int(tree.left[node])
        left, right = least[child], least[child + 1]
        shares = np.arange(max(0, extra - len(right)), min(extra, len(left)))
        share = int(shares[(left[shares] + right[extra - 1 - shares]).argmin()])
        pending += [(child, share), (child + 1, extra - 1 - share)]
    return stop
