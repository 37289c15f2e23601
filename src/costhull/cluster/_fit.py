"""Fitting CostTreeClassifier on partitions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from costhull._errors import InputError, quote
from costhull._progress import track
from costhull._types import Floats, Ints
from costhull.cluster._binning import Cuts, bin_parts, place_edges
from costhull.cluster._blocks import Block, Share
from costhull.cluster._census import Census, take_census
from costhull.cluster._copies import Copies
from costhull.cluster._folds import Folds, check_cv, usable
from costhull.cluster._growth import grow_spread
from costhull.cluster._parts import Part
from costhull.cluster._subtrees import Job
from costhull.cluster._survey import Survey, take_survey
from costhull.cluster._tasks import fetch, task
from costhull.costs import CostMatrix
from costhull.decisions import as_constraints
from costhull.estimators._target import Target, check_counts
from costhull.estimators._time_folds import TimeFolds
from costhull.estimators._tree import CostTreeClassifier
from costhull.estimators._tree_folds import FoldTree, choose_strength, enough_folds
from costhull.estimators._units import Units
from costhull.tree import (
    Bins,
    Grown,
    Plan,
    Profile,
    Tree,
    amount_profiles,
    brier_scores,
    choose_unit,
    make_pruning,
)


def fit_tree(model: CostTreeClassifier, parts: Sequence[Part]) -> None:
    """Fit `model` as on the same rows in memory. Only the folds are drawn otherwise."""
    costs = None if model.costs is None else CostMatrix(model.costs)
    _refuse_unsupported(model, costs)
    check_counts(model.counts)
    steps = track(range(3), "Reading the partitions", 3)
    next(steps)
    survey = take_survey(parts, model.categorical_features, costs, counts=model.counts)
    parts, census = survey.census.weighed(parts, model.counts)
    target = census.target
    # The survey has checked the rows' amounts; these stand in for them.
    amounts = {name: np.zeros(len(target.codes)) for name in (costs.columns if costs else ())}
    model._begin_fit(amounts, target, None)
    recipe, total = model._recipe(), float(target.class_counts.sum())
    pruning = make_pruning(model.pruning, model.pruning_options, model._growth_costs())
    schema, folds, copies = survey.schema(), None, None
    if model._wants_folds(total):
        copies = Copies.find(parts, census, schema, model.counts)
        folds = Folds.of(model.cv, census, copies, model.counts, model.random_state)
    next(steps)
    cuts = place_edges(parts, census, schema, costs)
    next(steps)
    dealt = census
    if folds is not None and folds.read_cells:
        parts = [parts[x.number].then(partial(folds.in_pieces, x)) for x in census.places()]
        dealt, folds = take_census(parts), folds.of_pieces()
        # A class whose rows all weigh nothing keeps its place.
        dealt = replace(dealt, totals=census.totals, dtypes=census.dtypes)
    table = bin_parts(parts, dealt, cuts.bins, folds)
    next(steps, None)
    model._set_schema(table.bins.schema)
    model._profiles = _profiles(table.bins, cuts, survey)
    used = usable(table.fold_totals)
    model._check_folds(len(used))
    used = used if model._needs_held_out() else enough_folds(used, table.n_rows)

    def grow(share: Share, class_counts: Floats) -> tuple[Grown, Floats | None]:
        unit = choose_unit(float(class_counts.sum()), census.whole)
        job = Job(Plan.of(recipe, table.bins, class_counts, unit), share)
        grown, held_out = grow_spread(table, job, class_counts, "Growing subtrees")
        if pruning is None:
            return grown, held_out
        tree = grown.on_bins
        marked = pruning(tree, job.plan.class_weight)
        pruned = grown.cut_at(marked)
        if held_out is not None:
            held_out = tree.sum_up(held_out)[tree.survivors(marked)][pruned.on_bins.leaves]
        return pruned, held_out

    scores, fold_trees = [], []
    for fold in track(used, "Growing a tree on each fold", len(used)):
        held = _fold_tree(*grow(Share(folds, fold), table.fold_totals[fold, 0]))
        scores.append(brier_scores(held.tree, held.leaves, held.rows, held.weights))
        fold_trees += [held] if model._needs_held_out() else []
    grown = grow(Share(), target.class_counts)[0]
    model.tree_ = grown.on_values(table.bins)
    if copies is not None and copies.separate is not None:
        people = grown.on_bins.leaf_counts @ (1 / copies.case_weights)
        model.tree_ = replace(model.tree_, leaf_rows=people)
    elif census.weighted and not model.counts:
        count = partial(_rows_by_leaf, grown.on_bins)
        sizes = fetch(*(task("count-rows", count, block) for block in table.blocks))
        model.tree_ = replace(model.tree_, leaf_rows=np.sum(sizes, axis=0, dtype=np.float64))
    model._smooth(choose_strength(scores))
    merged, leaves = _merged_rows(model.tree_, target)
    if copies is not None:
        merged = replace(merged, units=Units(_case_weights(census, copies, model.cv)[merged.codes]))
    model._settle(fold_trees, None, merged, None, leaves)


def _refuse_unsupported(model: CostTreeClassifier, costs: CostMatrix | None) -> None:
    for name, plain in (("effort", "normal"), ("multiway", False)):
        if getattr(model, name) != plain:
            raise InputError(
                f"{name}={getattr(model, name)!r} needs all rows in memory, so it cannot be used "
                f"on a cluster. Use {name}={plain!r}, or fit on a sample."
            )
    constrained = bool(as_constraints(model.constraints))
    if constrained and costs is not None and costs.columns:
        raise InputError(
            f"Constraints with costs that depend on {quote(costs.columns[0])} are set row by row, "
            "so they cannot be used on a cluster. Drop the constraints or the formulas, or fit on "
            "a sample."
        )
    if constrained or model.smoothing == "auto":
        check_cv(model.cv)


def _case_weights(census: Census, copies: Copies, cv: Any) -> Floats:
    """Return the weight of one independent case of each class, as if a group fared alike."""
    if census.groups is None or isinstance(cv, TimeFolds):
        return copies.case_weights
    sizes = np.array(list(census.groups.values()), dtype=np.float64)
    in_a_group = census.target.class_counts * (sizes @ sizes) / sizes.sum() ** 2
    return np.asarray(np.maximum(copies.case_weights, in_a_group))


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
