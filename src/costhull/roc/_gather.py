"""Putting classifiers of any kind, measured on the same classes, into one space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Floats, Label, TableLike
from costhull.decisions import are_probabilities, named_class
from costhull.metrics import Confusion
from costhull.roc._curves import ROCCurve
from costhull.roc._reading import (
    Truth,
    align,
    as_probabilities,
    positive_last,
    read_scores,
    warn_absent,
)
from costhull.roc._sources import (
    Contender,
    Fixed,
    Leaves,
    Probabilities,
    Thresholded,
    sample_weights,
)
from costhull.roc._space import Space, check_count, first_unsorted, make_rng
from costhull.roc._tree_hull import TreeHull

HULL_CLASSES = 50
MAX_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class Gathered:
    """Classifiers by name, with the rows of each class that they were measured on."""

    space: Space
    class_counts: Floats
    sources: dict[Label, Contender]


def gather_confusions(confusions: Mapping[Label, Confusion], positive: Label | None) -> Gathered:
    space, aligned = align(confusions)
    if positive is not None:
        order = positive_last(space.classes, positive)
        space, aligned = align(confusions, [space.classes[at] for at in order])
    _check_size(space, len(aligned))
    class_counts = np.mean([confusion.class_counts for confusion in aligned.values()], axis=0)
    return Gathered(space, class_counts, {name: Fixed(name, m) for name, m in aligned.items()})


def gather_scores(
    rows: Truth,
    scores: Mapping[Label, TableLike],
    classes: Sequence[Label] | None,
    positive: Label | None,
    n_costs: int,
    random_state: int | None,
    confusions: Mapping[Label, Confusion] | None = None,
) -> Gathered:
    """Gather models' scores, beside the `confusions` of any that give only decisions."""
    order = positive_last(rows.classes, positive)
    labels, class_counts = tuple(rows.classes[at] for at in order), rows.class_counts[order]
    space, aligned = align(confusions, labels) if confusions else (Space(labels, labels), {})
    read = {name: read_scores(name, values, rows, classes) for name, values in scores.items()}
    absent = tuple(dict.fromkeys(label for _, lacking, _ in read.values() for label in lacking))
    warn_absent(absent)
    space = Space(labels, space.decisions, absent, first_unsorted(x for *_, x in read.values()))
    weights = _sample(space, class_counts, len(scores), n_costs, random_state)
    sources: dict[Label, Contender] = {}
    for name, (values, lacking, _) in read.items():
        if values.ndim == 1 and named_class(scores[name], labels) == 0:
            values = 1 - values if are_probabilities(values) else -values
        if values.ndim == 1 and not space.is_binary:
            values = np.column_stack([1 - values, values])
        elif values.ndim == 2:
            values = values[:, order]
        if not space.is_binary:
            proba, counts = as_probabilities(name, values), rows.counts()[:, order]
            sources[name] = Probabilities(name, space, proba, counts, class_counts, weights)
            continue
        if values.ndim == 2:
            values = (as_probabilities(name, values) if lacking else values)[:, 1]
        if rows.weights is None:
            curve = ROCCurve.from_rows(values, rows.codes == order[1])
        else:
            curve = ROCCurve.from_groups(values, rows.counts()[:, order])
        sources[name] = Thresholded(name, space, curve, class_counts)
    return Gathered(space, class_counts, sources | {n: Fixed(n, m) for n, m in aligned.items()})


def gather_trees(
    trees: Mapping[Label, TreeHull], positive: Label | None, n_costs: int, random_state: int | None
) -> Gathered:
    first = next(iter(trees.values()))
    for name, tree in trees.items():
        if tree.classes != first.classes:
            raise InputError(
                f"The classes of {quote(name)} are {listing(tree.classes)}, but the others' are "
                f"{listing(first.classes)}. Every tree needs the same."
            )
    present = np.all(
        [tree.counts.any(axis=0) & tree.planned.any(axis=0) for tree in trees.values()], axis=0
    )
    if present.sum() < 2:
        raise InputError("ROC analysis needs rows of two or more classes.")
    absent = tuple(first.classes[at] for at in np.flatnonzero(~present))
    warn_absent(absent)
    columns = np.flatnonzero(present)
    columns = columns[positive_last(tuple(first.classes[at] for at in columns), positive)]
    labels = tuple(first.classes[at] for at in columns)
    space = Space(labels, labels, absent, first_unsorted([first.classes]))
    class_counts = np.mean([tree.counts.sum(axis=0)[columns] for tree in trees.values()], axis=0)
    weights = _sample(space, class_counts, len(trees), n_costs, random_state)
    sources: dict[Label, Contender] = {}
    for name, tree in trees.items():
        proba = tree.proba[:, columns]
        proba = as_probabilities(name, proba) if absent else proba
        counts, basis = tree.counts[:, columns], tree.class_counts[columns]
        sources[name] = Leaves(name, space, proba, counts, basis, weights)
    return Gathered(space, class_counts, sources)


def _sample(
    space: Space, class_counts: Floats, n_models: int, n_costs: int, random_state: int | None
) -> Floats:
    n_costs = check_count(n_costs, "n_costs", 1, MAX_POINTS)
    _check_size(space, n_models * n_costs)
    shares = class_counts / class_counts.sum()
    return sample_weights(space, shares, n_costs, make_rng(random_state))


def _check_size(space: Space, n_points: int) -> None:
    if len(space.classes) > HULL_CLASSES:
        raise InputError(
            f"There are {len(space.classes):,} classes, and a hull takes at most {HULL_CLASSES}. "
            "Merge classes, or compare the classifiers under given costs."
        )
    if n_points > MAX_POINTS and not space.is_binary:
        raise InputError(
            f"That makes {n_points:,} operating points, and beyond two classes a hull takes at "
            f"most {MAX_POINTS:,}. Give fewer classifiers, or lower n_costs."
        )
