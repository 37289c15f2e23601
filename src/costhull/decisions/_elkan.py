"""Elkan's (2001) two ways to respect a two-class cost matrix."""

from costhull._errors import InputError
from costhull._types import CostsLike, Label
from costhull.costs import CostMatrix, positive_of, square_values


def elkan_threshold(costs: CostsLike, positive: Label | None = None) -> float:
    """Return the probability of `positive` from which deciding it is the cheaper choice.

    `positive` may be left out if the classes are 0 and 1, or booleans, or the costs a bare array.
    """
    matrix = CostMatrix(costs)
    matrix = matrix.match(matrix.classes)
    values = square_values(matrix, "Elkan's threshold")
    if len(values) != 2:
        raise InputError(
            f"Elkan's threshold is for two classes, but the costs have {len(values)}. "
            "Use cheapest_decisions."
        )
    if not matrix.is_reasonable():
        raise InputError(
            "Elkan's threshold needs each mistake to cost more than being right. Otherwise one "
            "decision is always as cheap; check the costs."
        )
    one = matrix.classes.index(positive_of(matrix.classes, positive, "Elkan's threshold"))
    false_alarm = values[1 - one, one] - values[1 - one, 1 - one]
    miss = values[one, 1 - one] - values[one, one]
    return float(false_alarm / (false_alarm + miss))


def elkan_weight(
    costs: CostsLike, positive: Label | None = None, *, learner_threshold: float = 0.5
) -> float:
    """Return the weight for negative rows that makes a cost-blind learner decide by `costs`.

    The learner decides `positive` from the probability `learner_threshold`. Use the weight or
    the threshold, never both: that applies the costs twice.
    """
    if not 0 < learner_threshold < 1:
        raise InputError(f"learner_threshold is {learner_threshold}. It must lie between 0 and 1.")
    threshold = elkan_threshold(costs, positive)
    return threshold / (1 - threshold) * (1 - learner_threshold) / learner_threshold
