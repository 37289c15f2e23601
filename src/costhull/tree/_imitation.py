"""Growing a small tree that makes a stronger model's decisions, where they matter most."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from costhull._types import Floats
from costhull.costs import CostMatrix
from costhull.tree._amounts import Profile
from costhull.tree._binning import Bins
from costhull.tree._grouping import group_rows, weigh_classes
from costhull.tree._growth import Grown, Recipe, Sample, grow
from costhull.tree._simplifying import node_regrets, simplify, typical_regrets
from costhull.tree._structure import Tree

# A rule must save this share of the tree's expected regret. Less buys little but rules.
LEAST_SAVING = 0.001
_LEAST_WEIGHT = 3


@dataclass(frozen=True, eq=False)
class Lesson:
    """Rows in bins, with each one's weight times its probabilities (rows, classes)."""

    codes: NDArray[np.uint8]
    mass: Floats

    def node_mass(self, tree: Tree) -> Floats:
        """Sum `mass` in every node."""
        leaves = tree.apply(self.codes)
        sums = [np.bincount(leaves, column, tree.n_nodes)[tree.leaves] for column in self.mass.T]
        return tree.sum_up(np.column_stack(sums))


def imitate(
    lesson: Lesson,
    real: Sample,
    bins: Bins,
    recipe: Recipe,
    costs: CostMatrix,
    profiles: dict[str, Profile],
    rng: np.random.Generator,
) -> tuple[Grown, Floats]:
    """Return a tree that counts the `real` rows, and its nodes' probabilities by the lesson.

    Each row of the lesson is labelled with its cheapest decision, and weighs what the other
    decisions would lose on average. So splits see the whole cost matrix, and no noisy classes.
    """
    regrets = typical_regrets(costs, profiles)
    expected = np.empty((len(lesson.mass), regrets.shape[2]))
    drawn = rng.integers(len(regrets), size=len(expected))
    for index, regret in enumerate(regrets):
        expected[drawn == index] = lesson.mass[drawn == index] @ regret
    stake = expected.mean(axis=1) - expected.min(axis=1)
    stake = np.maximum(stake / stake.mean(), 1e-6) if stake.mean() > 0 else np.ones(len(stake))
    cheapest = expected.argmin(axis=1)
    sample = Sample.of(lesson.codes, group_rows(cheapest, range(cheapest.max() + 1)), stake)
    grown = grow(replace(recipe, split_penalty=0, min_samples_leaf=_LEAST_WEIGHT), bins, sample)

    tree = grown.on_bins
    tree = replace(tree, leaf_counts=_real_counts(tree, real))
    grown, sizes_real = replace(grown, on_bins=tree), tree.counts.sum(axis=1)
    # Every rule must rest on real rows.
    thin = np.zeros(tree.n_nodes, dtype=bool)
    least = max(recipe.min_samples_leaf * (1 - 1e-7), 1e-300)
    thin[tree.splits] = np.minimum(sizes_real[1::2], sizes_real[2::2]) < least
    grown = grown.cut_at(thin)

    tree, mass = grown.on_bins, lesson.node_mass(grown.on_bins)
    stops = simplify(tree, node_regrets(mass, costs, profiles), LEAST_SAVING, None)
    marked = np.isin(np.arange(tree.n_nodes), stops)
    mass = mass[tree.survivors(marked)]
    return grown.cut_at(marked), mass / mass.sum(axis=1, keepdims=True)


def _real_counts(tree: Tree, real: Sample) -> Floats:
    c = len(real.sizes)
    leaves, classes = tree.apply(real.codes, real.rows), np.repeat(range(c), real.sizes)
    weights = None if real.weights is None else real.weights[real.rows]
    return weigh_classes(leaves, classes, weights, (tree.n_nodes, c))[tree.leaves]
