"""Rows with a teacher's probabilities, and a searched tree's way back from them to the table."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from costhull._types import Array, Bools, Floats, Ints
from costhull.tree._binning import Bins
from costhull.tree._growth import levels_as_sets
from costhull.tree._rounding import Ruler
from costhull.tree._schema import MISSING, OTHER
from costhull.tree._searching import Ground, deepen
from costhull.tree._slots import Codes
from costhull.tree._structure import LEAF, Tree

# It returns a tree on values with the table's rows counted, and each of its leaves' support.
Counter = Callable[[Tree], tuple[Tree, Floats]]


@dataclass(frozen=True, eq=False)
class Lesson:
    """Rows in `bins`, with each one's weight times its probabilities: `mass`, (rows, classes)."""

    bins: Bins
    codes: Codes
    mass: Floats
    ground: Ground

    def on_bins(self, nodes: Array) -> Tree:
        """Return a searched tree as one that reads bins, and whose counts are `mass`."""
        tree = self.ground.slots.on_bins(nodes)
        leaves = tree.apply(self.codes)
        tree = self._weighed(tree, leaves)
        # What the rows at a split do not show goes the way that most of them went.
        weight, left = tree.counts.sum(axis=1), np.zeros(tree.n_nodes, dtype=bool)
        left[tree.splits] = weight[1::2] > weight[2::2]
        for index in tree.used_features:
            here, gaps = tree.feature == index, leaves[self.codes[:, index] == MISSING]
            unseen = here & (tree.sum_up(np.bincount(gaps, minlength=len(left))[tree.leaves]) == 0)
            tree.missing_left[unseen] = left[unseen]
            feature = self.bins.schema.features[index]
            if feature.nominal and not feature.pooled:
                sets, bit = tree.category_set[here], 1 << OTHER % 8
                last = tree.category_sets[sets, OTHER // 8]
                tree.category_sets[sets, OTHER // 8] = np.where(
                    left[here], last | bit, last & 255 - bit
                )
        return replace(tree)

    def on_values(self, rules: Array, count: Counter, deep: bool) -> tuple[Tree, Floats, Ints]:
        """Return a tree with round thresholds, its nodes' probabilities, and its rules' nodes.

        If `deep`, it grows on beneath the rules, so that other costs can label it.
        """
        plain = rules, np.flatnonzero(rules["column"] == LEAF)
        nodes, ends = deepen(self.ground, rules, self.mass) if deep else plain
        binned = self.on_bins(nodes)
        is_rule = np.isin(np.arange(len(nodes)), ends)
        exact = np.zeros(len(nodes), dtype=bool)
        for last in (False, False, True):
            on_bins, values = self._rounded(binned, nodes, exact)
            tree, support = count(values)
            thin = tree.sum_up(support) < 0.999
            # A threshold above a rule that is now too thin is rounded without moving any row.
            above = tree.sum_up((thin[tree.topmost(is_rule)])[tree.leaves]) > 0
            if last or not above.any():
                break
            exact |= above | exact.any()
        cut = np.zeros(len(nodes), dtype=bool)
        cut[tree.splits] = thin[1::2] | thin[2::2]
        kept, mass = tree.survivors(cut), self._weighed(on_bins, on_bins.apply(self.codes)).counts
        for parents, *sides in tree.levels():
            for side in sides:
                mass[side] = np.where(
                    mass[side].any(axis=1, keepdims=True), mass[side], mass[parents]
                )
        proba = mass[kept] / mass[kept].sum(axis=1, keepdims=True)
        return tree.cut_at(cut), proba, np.flatnonzero(is_rule[kept])

    def _weighed(self, tree: Tree, leaves: Ints) -> Tree:
        sums = [np.bincount(leaves, x, tree.n_nodes)[tree.leaves] for x in self.mass.T]
        return replace(tree, leaf_counts=np.column_stack(sums))

    def _rounded(self, tree: Tree, nodes: Array, exact: Bools) -> tuple[Tree, Tree]:
        """Return the tree on bins and on values. An `exact` threshold stays between its bins."""
        slots, cuts, values = self.ground.slots, tree.threshold.copy(), np.zeros(tree.n_nodes)
        rulers = {index: Ruler(self.bins, index) for index in tree.used_features}
        for node in tree.splits[tree.category_set[tree.splits] < 0].tolist():
            split, ruler = nodes[node], rulers[tree.feature[node]]
            if cuts[node] == MISSING:
                values[node] = np.inf
                continue
            bin_of, cut = slots.bin_of[split["column"]], int(split["cut"])
            around = bin_of[[split["least_cut"], cut, cut + 1, int(split["most_cut"]) + 1]].tolist()
            values[node] = ruler.between(*around[1:3]) if exact[node] else ruler.near(*around)
            cuts[node] = ruler.last_left(values[node])
        on_values = levels_as_sets(replace(tree, threshold=values), self.bins.schema)
        return replace(tree, threshold=cuts), on_values
