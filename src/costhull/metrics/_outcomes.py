"""Actual classes and decisions, matched by label with the rows and columns of the costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from costhull._errors import InputError, Keyword, listing
from costhull._inputs import check_weights, encode_labels, sort_labels
from costhull._types import ColumnLike, CostsLike, Floats, Ints, Label
from costhull.costs import CostMatrix, as_costs, match_labels
from costhull.decisions import check_priors, prior_weights


@dataclass(frozen=True, eq=False)
class Paired:
    """For each row, its row and column in `costs` and its weight."""

    costs: CostMatrix
    actual: Ints
    decided: Ints
    weights: Floats


def read_outcomes(
    y: ColumnLike, decisions: ColumnLike, costs: CostsLike, sample_weight: ColumnLike | None
) -> Paired:
    """Check the rows, and find each in the costs."""
    classes, codes = encode_labels(y)
    chosen, chosen_codes = encode_labels(decisions, "The decision")
    if len(codes) != len(chosen_codes):
        raise InputError(
            f"y has {len(codes):,} rows but there are {len(chosen_codes):,} decisions. "
            "They must be equal."
        )
    if not len(codes):
        raise InputError("There are no rows to measure.")
    matrix = None if costs is None else CostMatrix(costs)
    if matrix is not None and matrix.labelled:
        matrix = matrix.match(classes)
    else:
        # A class may be decided without occurring in these rows.
        found = match_labels(chosen, classes)
        labels = classes + [x for x, at in zip(chosen, found, strict=True) if at is None]
        if matrix is None and len(labels) == 1:
            matrix = CostMatrix([[0, 1]], labels, [*labels, f"not {labels[0]}"])
        matrix = as_costs(matrix, sort_labels(labels))
    rows = np.array([matrix.classes.index(label) for label in classes])
    columns = find_decisions(chosen, matrix.decisions)
    weights = check_weights(sample_weight, len(codes))
    return Paired(matrix, rows[codes], columns[chosen_codes], weights)


def find_classes(labels: Sequence[Label], classes: Sequence[Label]) -> Ints:
    """Return the position of each of `labels` among the costs' `classes`."""
    return _find(labels, classes, "class", "row")


def find_decisions(labels: Sequence[Label], decisions: Sequence[Label]) -> Ints:
    """Return the position of each of `labels` among the costs' `decisions`."""
    return _find(labels, decisions, "decision", "column")


def _find(labels: Sequence[Label], among: Sequence[Label], kind: str, axis: str) -> Ints:
    found = match_labels(labels, among)
    if lacking := [label for label, at in zip(labels, found, strict=True) if at is None]:
        raise InputError(
            f"The costs have no {axis} for the {kind} {listing(lacking)}; their {axis}s are "
            f"{listing(among)}. Add the {axis}, or correct the spelling."
        )
    return np.array(found, dtype=np.intp)


def weights_for_priors(priors: Any, classes: Sequence[Label], class_counts: Floats) -> Floats:
    """Return the weight, by class, that gives rows with these counts the shares `priors`.

    `priors` need not mention classes that have no rows.
    """
    if priors is None:
        return np.ones(len(classes))
    priors = priors.to_dict() if hasattr(priors, "to_dict") else priors
    among = np.flatnonzero(class_counts > 0)
    if isinstance(priors, Mapping):
        named = match_labels(list(priors), classes)
        priors = {
            label if at is None else classes[at]: share
            for (label, share), at in zip(priors.items(), named, strict=True)
        }
        among = np.union1d(among, [at for at in named if at is not None]).astype(np.intp)
    elif np.size(priors) != len(among):
        among = np.arange(len(classes))
    shares = np.zeros(len(classes))
    shares[among] = check_priors(priors, [classes[at] for at in among.tolist()])
    if empty := [x for x, s, n in zip(classes, shares, class_counts, strict=True) if s and not n]:
        raise InputError(
            Keyword("priors"),
            f" gives a share to {listing(empty)}, but no row here is "
            "of that class, so its cost cannot be measured. Measure on rows that include it.",
        )
    return prior_weights(class_counts, shares)
