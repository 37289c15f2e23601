"""Rows with a teacher's probabilities, and a searched tree's way back from them to the table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from costhull._types import Array, Bools, Floats, Ints
from costhull.tree._binning import Bins
from costhull.tree._growth import levels_as_sets
from costhull.tree._rounding import Ruler
from costhull.tree._schema import MISSING, OTHER
from costhull.tree._searching import Ground, deepen
from costhull.tree._slots import Codes
from costhull.tree._structure import LEAF, Tree

# How many rounder thresholds are tried at a split, when the roundest leaves a rule too thin.
_TRIES = 4


@dataclass(frozen=True, eq=False)
class Lesson:
    """Rows in `bins`, with each one's weight times its probabilities: `mass`, (rows, classes).

    The first rows are real, and `values` has them as a tree on values sees them.
    """

    bins: Bins
    codes: Codes
    values: Array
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

    def on_values(self, rules: Array, deep: bool) -> tuple[Tree, Floats, Ints]:
        """Return a tree with round thresholds, its nodes' probabilities, and its rules' nodes.

        If `deep`, it grows on beneath the rules, so that other costs can label it.
        """
        plain = rules, np.flatnonzero(rules["column"] == LEAF)
        nodes, ends = deepen(self.ground, rules, self.mass) if deep else plain
        on_bins, is_rule = self.on_bins(nodes), np.isin(np.arange(len(nodes)), ends)
        rulers = {index: Ruler(self.bins, index) for index in on_bins.used_features}
        values = self._rounded(on_bins, nodes, rulers, is_rule)
        tree, cuts = self._with(on_bins, values), on_bins.threshold.copy()
        for node in self._cutting(on_bins):
            cuts[node] = rulers[tree.feature[node]].last_left(values[node])
        on_bins, thin = replace(on_bins, threshold=cuts), self._thin(tree)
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

    def _cutting(self, tree: Tree) -> list[int]:
        """List the splits of a tree on bins that have a threshold to place."""
        splits = tree.splits[tree.category_set[tree.splits] < 0]
        return [node for node in splits.tolist() if tree.threshold[node] != MISSING]

    def _with(self, on_bins: Tree, values: Floats) -> Tree:
        return levels_as_sets(replace(on_bins, threshold=values), self.bins.schema)

    def _thin(self, tree: Tree) -> Bools:
        """Tell which nodes of a tree on values have too few real rows."""
        leaves, support = tree.apply(self.values), self.ground.support[: len(self.values)]
        return tree.sum_up(np.bincount(leaves, support, tree.n_nodes)[tree.leaves]) < 0.999

    def _rounded(
        self, tree: Tree, nodes: Array, rulers: dict[int, Ruler], is_rule: Bools
    ) -> Floats:
        """Return each split's threshold: the roundest that leaves every rule enough rows."""

        def around(node: int) -> list[int]:
            split, cut = nodes[node], int(nodes["cut"][node])
            slots = [split["least_cut"], cut, cut + 1, int(split["most_cut"]) + 1]
            return [int(x) for x in self.ground.slots.bin_of[split["column"], slots]]

        def near(node: int) -> Iterator[float]:
            return rulers[tree.feature[node]].near(*around(node))

        def too_thin() -> bool:
            return bool(self._thin(self._with(tree, values))[is_rule].any())

        values, cutting = np.where(tree.threshold == MISSING, np.inf, 0.0), self._cutting(tree)
        values[cutting] = [next(near(node)) for node in cutting]
        if not too_thin():
            return values
        # So start from thresholds that move no row, and round one at a time.
        under = tree.topmost(is_rule)
        above = [node for node in cutting if under[node] < 0]
        values[above] = [rulers[tree.feature[x]].between(*around(x)[1:3]) for x in above]
        for node in above:
            exact = values[node]
            for rounder in (*islice(near(node), _TRIES), exact):
                values[node] = rounder
                if rounder == exact or not too_thin():
                    break
        return values
