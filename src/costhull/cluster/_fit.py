"""Learning a tree on partitions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np

from costhull._progress import track
from costhull._types import Floats, Ints
from costhull.cluster._binning import Cuts, Spread, bin_parts, place_edges
from costhull.cluster._blocks import Block, Share
from costhull.cluster._census import Census, Place, take_census
from costhull.cluster._folds import Folds, usable
from costhull.cluster._growth import grow_spread
from costhull.cluster._parts import Part, Parts
from costhull.cluster._reference import describe
from costhull.cluster._subtrees import Growing
from costhull.cluster._survey import Survey, take_survey
from costhull.cluster._tasks import fetch, task
from costhull.costs import CostMatrix
from costhull.data.rows import Batch, Copies, Target, TimeFolds, Units, check_counts
from costhull.learners import FoldTree, Greedy, enough_folds
from costhull.model import OneTree, Reference
from costhull.tree import (
    Bins,
    Grown,
    Plan,
    Profile,
    Tree,
    amount_profiles,
    brier_scores,
    choose_unit,
)


@dataclass(frozen=True, eq=False)
class SpreadTable:
    """Partitions that have been read once, with their weights on their proper scale."""

    parts: Sequence[Part]
    census: Census
    surveyed: Survey
    costs: CostMatrix | None
    counts: bool

    @classmethod
    def survey(
        cls, parts: Sequence[Part], categorical: Any, costs: CostMatrix | None, counts: bool
    ) -> Self:
        """Learn the classes and the columns."""
        check_counts(counts)
        survey = take_survey(parts, categorical, costs, counts=counts)
        return cls(*survey.census.weighed(parts, counts), survey, costs, counts)

    @property
    def amounts(self) -> dict[str, Floats]:
        """Stand-ins for the columns that the costs name, which the survey has checked."""
        columns = self.costs.columns if self.costs else ()
        return {name: np.zeros(len(self.census.target.codes)) for name in columns}

    def learn(
        self, learner: Greedy, cv: Any, constrained: bool
    ) -> tuple[OneTree, list[FoldTree], Target, Ints, Reference]:
        """Return the tree, the folds' trees, rows that stand for all, their leaves, and counts."""
        census, schema, folds, copies = self.census, self.surveyed.schema(), None, None
        steps = track(range(3), "Reading the partitions", 3)
        next(steps)
        if constrained or learner.wants_folds(float(census.target.class_counts.sum())):
            copies = census.copies(self.parts, schema, self.counts)
            folds = Folds.of(cv, census, copies, self.counts, learner.random_state)
        next(steps)
        cuts, parts, dealt = place_edges(self.parts, census, schema, self.costs), self.parts, census
        next(steps)
        if folds is not None and folds.read_cells:
            parts = [parts[x.number].then(partial(folds.in_pieces, x)) for x in census.places()]
            # A class whose rows all weigh nothing keeps its place.
            dealt = replace(take_census(parts), totals=census.totals, dtypes=census.dtypes)
            folds = folds.of_pieces()
        table = bin_parts(parts, dealt, cuts.bins, folds)
        next(steps, None)

        used, scores, fold_trees = usable(table.fold_totals), [], []
        used = used if constrained else enough_folds(used, table.n_rows)
        grow = partial(_grow, learner, table, census.whole)
        for fold in track(used, "Growing a tree on each fold", len(used)):
            held = _fold_tree(*grow(Share(folds, fold), table.fold_totals[fold, 0]))
            scores.append(brier_scores(held.tree, held.leaves, held.rows, held.weights))
            fold_trees += [held] if constrained else []
        grown = grow(Share(), census.target.class_counts)[0]
        tree = grown.on_values(table.bins)
        if copies is not None and copies.copied is not None:
            alone = OneTree(table.bins.schema, [tree], [], 0, {})
            people = partial(_people_by_leaf, alone, copies, census.places()[0], self.counts)
            rows: Parts[Batch] = Parts(self.parts)
            tree = replace(tree, leaf_rows=rows.reduce(people, partial(reduce, np.add)))
        elif copies is not None and copies.separate is not None:
            tree = replace(tree, leaf_rows=tree.leaf_counts @ (1 / copies.case_weights))
        elif census.weighted and not self.counts:
            count = partial(_rows_by_leaf, grown.on_bins)
            sizes = fetch(*(task("count-rows", count, block) for block in table.blocks))
            tree = replace(tree, leaf_rows=np.sum(sizes, axis=0, dtype=np.float64))
        learnt, profiles = (
            learner.smoothed(tree, scores, []),
            _profiles(table.bins, cuts, self.surveyed),
        )
        merged, leaves = _merged_rows(tree, census.target)
        case_weights = None if copies is None else _case_weights(census, copies, cv)
        if case_weights is not None:
            merged = replace(merged, units=Units(case_weights[merged.codes]))
        whole = OneTree(table.bins.schema, [tree], [learnt.node_proba], learnt.smoothing, profiles)
        return whole, fold_trees, merged, leaves, describe(table, census, case_weights, self.counts)


def _grow(
    learner: Greedy, table: Spread, whole: bool, share: Share, class_counts: Floats
) -> tuple[Grown, Floats | None]:
    unit = choose_unit(float(class_counts.sum()), whole)
    job = Growing(Plan.of(learner.recipe, table.bins, class_counts, unit), share)
    grown, held_out = grow_spread(table, job, class_counts, "Growing subtrees")
    if learner.pruning is None:
        return grown, held_out
    tree = grown.on_bins
    marked = learner.pruning(tree, job.plan.class_weight)
    pruned = grown.cut_at(marked)
    if held_out is not None:
        held_out = tree.sum_up(held_out)[tree.survivors(marked)][pruned.on_bins.leaves]
    return pruned, held_out


def _case_weights(census: Census, copies: Copies, cv: Any) -> Floats:
    """Return the weight of one independent case of each class, as if a group fared alike."""
    if census.groups is None or isinstance(cv, TimeFolds):
        return copies.case_weights
    sizes = np.array(list(census.groups.values()), dtype=np.float64)
    in_a_group = census.target.class_counts * (sizes @ sizes) / sizes.sum() ** 2
    return np.asarray(np.maximum(copies.case_weights, in_a_group))


def _people_by_leaf(
    grown: OneTree, copies: Copies, place: Place, counted: bool, rows: Batch
) -> Any:
    if not len(rows.y):
        return 0
    people = rows.weights() / copies.weigh(rows, place.label_of(rows), counted).clip(1e-300)
    return np.bincount(grown.apply(rows.X), people, grown.tree.n_nodes)[grown.tree.leaves]


def _rows_by_leaf(tree: Tree, block: Block) -> Ints:
    return np.bincount(tree.apply(block.codes), minlength=tree.n_nodes)[tree.leaves]


def _profiles(bins: Bins, cuts: Cuts, survey: Survey) -> dict[str, Profile]:
    profiles = amount_profiles(bins, None, None, np.empty(0))
    least = () if survey.least_amounts is None else survey.least_amounts
    for (name, typical), lowest in zip(cuts.amounts.items(), least, strict=True):
        profiles[name] = Profile(bins.profiles.get(name, typical), bool(lowest < 0)).rounded()
    return profiles


# Rows of one class in one leaf are alike to the smoothing and the constraints, so one weighted row
# stands for them. A fold's rows refer to a table whose first rows are the classes, in order.


def _fold_tree(grown: Grown, held_out: Floats | None) -> FoldTree:
    assert held_out is not None
    leaves, classes = np.nonzero(held_out)
    return FoldTree(grown.on_bins, classes, held_out[leaves, classes], grown.on_bins.leaves[leaves])


def _merged_rows(tree: Tree, target: Target) -> tuple[Target, Ints]:
    leaves, classes = np.nonzero(tree.leaf_counts)
    none = np.zeros(len(target.classes), dtype=np.intp)
    weights = np.append(np.zeros(len(none)), tree.leaf_counts[leaves, classes])
    merged = replace(target, codes=np.append(np.arange(len(none)), classes), weights=weights)
    return merged, tree.leaves[np.append(none, leaves)]
