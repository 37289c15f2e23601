"""Growing one tree: preparing the kernel's arrays, and turning its nodes into a Tree."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from threading import Lock
from typing import Self

import numpy as np
from numpy.typing import NDArray

from costhull._inputs import all_whole
from costhull._threads import poll, thread_pool
from costhull._types import Array, Bools, Floats, Ints
from costhull.tree._binning import Bins, midpoints
from costhull.tree._criteria import Criterion
from costhull.tree._grouping import with_weight
from costhull.tree._growth_kernel import Grower
from costhull.tree._schema import MISSING, OTHER, Schema
from costhull.tree._structure import LEAF, Tree

UNLIMITED = 2**31 - 1
ELSEWHERE = -2
# Fewer rows than this are not worth a thread.
_LEAST_HANDED = 2_000

# The kernel's nodes, and its leaves' class counts.
Piece = tuple[Array, Floats]


@dataclass(frozen=True, eq=False)
class Recipe:
    """How to grow. Sizes are in weight, so a row of weight 3 is three rows."""

    criterion: Criterion
    split_penalty: float = 1.0
    min_samples_leaf: float = 1
    max_depth: int | None = None
    max_features: int | None = None
    multiway: bool = False
    class_weight: Floats | None = None


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows to grow on, as the kernel takes them. Growth reorders `rows`.

    Attributes
    ----------
    rows : row numbers sorted by class, and `sizes` their number in each class.
    weights : each row's weight, by row number, or None if all are 1.
    counts : the same as whole multiples of `unit`, for exact sums.
    """

    codes: NDArray[np.uint8]
    rows: Ints
    spare_rows: Ints
    sizes: Ints
    class_counts: Floats
    weights: Floats | None = None
    counts: NDArray[np.uint32] | None = None
    unit: float = 1.0

    @classmethod
    def of(
        cls,
        codes: NDArray[np.uint8],
        by_class: list[Ints],
        weights: Floats | None,
        unit: float | None = None,
    ) -> Self:
        """Take the rows of positive weight, from a list of row numbers for each class.

        Rows that are only a part of a tree's need the `unit` that was chosen for all of them.
        Without `weights`, every row counts 1.
        """
        if weights is not None:
            by_class = with_weight(by_class, weights)
        rows = np.concatenate(by_class, dtype=np.int32)
        sizes = np.array([len(part) for part in by_class], dtype=np.int32)
        plain = cls(codes, rows, np.empty_like(rows), sizes, sizes.astype(np.float64))
        if weights is None:
            return plain
        total = float(weights.sum())
        if weights.max() == 1 and total == np.count_nonzero(weights) and unit in (None, 1):
            return plain
        unit = unit or choose_unit(total, all_whole(weights))
        return replace(
            plain,
            class_counts=np.array([weights[part].sum() for part in by_class]),
            weights=np.ascontiguousarray(weights),
            counts=np.maximum(np.rint(weights / unit), 1).astype(np.uint32),
            unit=unit,
        )


def choose_unit(total: float, whole: bool) -> float:
    """Return the weight of one count: 1 for whole weights, else as fine as 31 bits allow."""
    return 1.0 if whole and total < 2**31 else 2.0 ** (math.ceil(math.log2(total)) - 31)


@dataclass(frozen=True, eq=False)
class Plan:
    """A recipe in the kernel's terms, for one table."""

    criterion: Criterion
    categorical: NDArray[np.uint8]
    n_bins: Ints
    class_weight: Floats
    unit: float = 1.0
    penalty: float = 0.0
    min_leaf: int = 1
    max_depth: int = UNLIMITED
    max_features: int = 1
    multiway: bool = False

    @classmethod
    def of(cls, recipe: Recipe, bins: Bins, class_counts: Floats, unit: float) -> Self:
        """Translate a recipe for rows with these class counts."""
        weight = np.ones(len(class_counts))
        if recipe.class_weight is not None and np.ptp(recipe.class_weight) > 0:
            # The total stays the same, so that the penalty keeps its meaning.
            weight = np.maximum(recipe.class_weight, 1e-9 * recipe.class_weight.max())
            weight = weight * (class_counts.sum() / (weight @ class_counts))
        features = bins.schema.features
        least = math.ceil(min(recipe.min_samples_leaf / unit * (1 - 1e-7), UNLIMITED))
        return cls(
            recipe.criterion,
            np.array([feature.nominal for feature in features], dtype=np.uint8),
            bins.n_bins,
            weight,
            unit,
            recipe.split_penalty,
            max(1, least),
            UNLIMITED if recipe.max_depth is None else min(recipe.max_depth, UNLIMITED),
            min(recipe.max_features or len(features), len(features)),
            recipe.multiway,
        )


def node_masses(criterion: Criterion, counts: Floats) -> Floats:
    """Return size times impurity for each row of class counts; with costs, positivated ones."""
    one = np.ones(1, dtype=np.int32)
    plan = Plan(criterion, np.zeros(1, dtype=np.uint8), one, np.ones(counts.shape[1]))
    return Grower(plan).masses(np.ascontiguousarray(counts, dtype=np.float64))


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree that reads bins, with the occupied bins on either side of each cut."""

    on_bins: Tree
    last_left: NDArray[np.uint8]
    first_right: NDArray[np.uint8]

    def cut_at(self, marked: Bools) -> "Grown":
        """Return the tree in which the marked nodes are leaves."""
        kept = self.on_bins.survivors(marked)
        return Grown(self.on_bins.cut_at(marked), self.last_left[kept], self.first_right[kept])

    def on_values(self, bins: Bins) -> Tree:
        """Return the same tree with thresholds between the training values."""
        tree = self.on_bins
        nodes = tree.splits[tree.category_set[tree.splits] < 0]
        columns, right = tree.feature[nodes], self.first_right[nodes]
        below, above = bins.highs[columns, self.last_left[nodes]], bins.lows[columns, right]
        threshold = np.zeros(tree.n_nodes)
        threshold[nodes] = np.where(right == MISSING, np.inf, midpoints(below, above))
        return levels_as_sets(replace(tree, threshold=threshold), bins.schema)


def levels_as_sets(tree: Tree, schema: Schema) -> Tree:
    """Turn the cuts of ordered categories, which grew as numbers do, into sets of them."""
    ordered = np.array([feature.ordered for feature in schema.features])
    nodes = tree.splits[ordered[tree.feature[tree.splits]]]
    if not len(nodes):
        return tree
    left = np.arange(MISSING + 1) <= tree.threshold[nodes, None]
    weight, child = tree.counts.sum(axis=1), tree.left[nodes]
    # Pooled levels grew among the missing values. A new one otherwise goes with most rows.
    pooled = np.array([feature.pooled for feature in schema.features])[tree.feature[nodes]]
    left[:, OTHER] = np.where(pooled, tree.missing_left[nodes], weight[child] > weight[child + 1])
    left[:, MISSING] = False
    sets, nominal = np.zeros((tree.n_nodes, 32), dtype=np.uint8), tree.category_set >= 0
    sets[nominal] = tree.category_sets[tree.category_set[nominal]]
    sets[nodes] = np.packbits(left, axis=1, bitorder="little")
    by_set = nominal.copy()
    by_set[nodes] = True
    return replace(
        tree,
        threshold=np.where(by_set, 0.0, tree.threshold),
        category_set=np.where(by_set, np.cumsum(by_set) - 1, -1).astype(np.int32),
        category_sets=sets[by_set],
    )


def grow(
    recipe: Recipe,
    bins: Bins,
    sample: Sample,
    n_threads: int = 1,
    *,
    seed: int = 0,
    pruning: Callable[[Tree, Floats], Bools] | None = None,
) -> Grown:
    """Grow a tree. It is the same for any number of threads; `seed` draws `max_features`."""
    plan = Plan.of(recipe, bins, sample.class_counts, sample.unit)
    grown = assemble(_grow_pieces(plan, sample, n_threads, seed), plan)
    return grown if pruning is None else grown.cut_at(pruning(grown.on_bins, plan.class_weight))


def _grow_pieces(plan: Plan, sample: Sample, n_threads: int, seed: int) -> list[Piece]:
    least = max(_LEAST_HANDED, len(sample.rows) // (16 * n_threads))
    if n_threads == 1 or plan.max_features < len(plan.n_bins) or len(sample.rows) < 4 * least:
        return [Grower(plan).grow(sample, 0, sample.sizes, 0, seed, poll)]

    pieces: list[Future[Piece]] = []
    lock = Lock()
    with thread_pool(n_threads) as pool:

        def work(start: int, sizes: Ints, depth: int, counted: bytes | None) -> Piece:
            grower = Grower(plan)
            return grower.grow(sample, start, sizes, depth, seed, poll, hand_over, least, counted)

        def hand_over(start: int, sizes: Ints, depth: int, counted: bytes | None) -> int:
            with lock:
                pieces.append(pool.submit(work, start, sizes, depth, counted))
                return len(pieces) - 1

        hand_over(0, sample.sizes, 0, None)
        # The list grows while it is read: a piece hands over all it will before it ends.
        return [piece.result() for piece in pieces]


def assemble(pieces: list[Piece], plan: Plan) -> Grown:
    """Join subtrees, of which the first holds the root, and number the nodes level by level."""
    nodes = pieces[0][0]
    if pieces[1:]:
        # Records would be copied field by field.
        nodes = np.concatenate([piece[0].view(np.uint8) for piece in pieces]).view(nodes.dtype)
    feature, link = nodes["feature"].copy(), nodes["left"].astype(np.intp)
    sizes = np.array([[len(part) for part in piece] for piece in pieces])
    node_base, leaf_base = (np.cumsum(sizes, axis=0) - sizes).T
    stands_for = np.arange(len(nodes))
    stands_for[feature == ELSEWHERE] = node_base[link[feature == ELSEWHERE]]
    link += np.where(feature == LEAF, *(np.repeat(b, sizes[:, 0]) for b in (leaf_base, node_base)))

    levels = [stands_for[:1]]
    while len(first := link[levels[-1][feature[levels[-1]] != LEAF]]):
        levels.append(stands_for[(first[:, None] + (0, 1)).ravel()])
    order = np.concatenate(levels)
    nodes, feature, link = nodes.take(order), feature[order], link[order]

    split = feature != LEAF
    by_category = split & (plan.categorical[feature] != 0)
    last, following = nodes["last_left"].copy(), nodes["first_right"].copy()
    tree = Tree(
        feature,
        np.where(following == MISSING, MISSING, (last + following.astype(np.float64) - 1) / 2),
        nodes["goes_left"][:, -1] >= 128,
        np.where(by_category, np.cumsum(by_category) - 1, -1).astype(np.int32),
        np.ascontiguousarray(nodes["goes_left"][by_category]),
        nodes["chained"].copy(),
        np.concatenate([piece[1] for piece in pieces])[link[~split]],
    )
    # What a node has not seen goes to its larger child, or to a multiway split's empty leaf.
    weight = tree.counts.sum(axis=1)
    unseen_left = np.zeros(tree.n_nodes, dtype=bool)
    unseen_left[split] = (weight[1::2] > weight[2::2]) & (weight[2::2] > 0)
    tree.missing_left[unseen_left & ~nodes["saw_missing"]] = True
    widened = unseen_left & by_category
    tree.category_sets[tree.category_set[widened]] |= ~nodes["seen"][widened]
    tree.category_sets[:, -1] &= 127
    return Grown(tree, last, following)
