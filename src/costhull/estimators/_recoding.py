"""Classes that arrive as 0, 1, and so on, in place of their labels."""

from typing import TYPE_CHECKING

from costhull._errors import InputError, listing
from costhull._inputs import sort_labels
from costhull._types import Array, Label
from costhull.costs import CostMatrix, match_labels
from costhull.estimators._callers import classes_are_binarised, classes_are_codes

if TYPE_CHECKING:
    from costhull.estimators._base import CostClassifier

_BY_CLASS = ("priors", "training_priors", "growth_weight")


def recoded_labels(model: "CostClassifier", classes: Array) -> list[Label] | None:
    """Return the labels that y's classes are positions among, or None if they are their own.

    The list is empty if nothing tells which labels they are, and no probability depends on it.
    """
    costs = None if model.costs is None else CostMatrix(model.costs)
    decides = costs is not None or model.constraints
    if decides and classes_are_binarised():
        raise InputError(
            "One-against-the-rest and one-against-one classifiers decide by probability, and would "
            "ignore the costs. Use the model itself, which takes any number of classes, or for "
            "several labels MultiOutputClassifier."
        )
    codes, given = classes.tolist(), [getattr(model, name, None) for name in _BY_CLASS]
    by_label = [[*x.keys()] for x in given if x is not None and hasattr(x, "keys")]
    priced = list(costs.classes) if costs is not None and costs.labelled else []
    if not all(type(x) is int and x >= 0 for x in codes):
        return None
    if any(
        len(x) == len(codes) and None not in match_labels(codes, x) for x in (priced, *by_label)
    ):
        return None
    if classes_are_codes():
        known = [x for x in (priced, *by_label) if len(x) == codes[-1] + 1]
        if not known and not by_label:
            return [] if priced or model.constraints else None
    elif codes[-1] < len(priced) and None in match_labels(codes, priced):
        known = [priced] if len(priced) == codes[-1] + 1 else []
    else:
        return None
    if known and _sort_one_way(labels := sort_labels(known[0])):
        return (
            None if match_labels([*range(len(labels))], labels) == [*range(len(labels))] else labels
        )
    if by_label:
        raise InputError(
            f"scikit-learn has recoded y to {listing(codes)}, so there is no telling which class "
            f"is {listing(by_label[0])}. Name every class of y, and no other, in the priors or the "
            "costs, with labels of y's type."
        )
    return []


def _sort_one_way(labels: list[Label]) -> bool:
    """Tell whether labels such as "2" and "10" come in one order, as text and as numbers."""
    try:
        return sorted(labels, key=float) == labels
    except ValueError:
        return True
