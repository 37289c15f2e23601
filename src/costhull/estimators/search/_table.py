"""The table of training against evaluation costs (Ciraco, Rogalewski and Weiss 2005)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from costhull._errors import InputError, quote
from costhull._types import CostsLike, Floats, Ints, Label
from costhull.costs import CostMatrix, as_costs, fixed_values, format_number, regrets_of


def ratio_grid(steps: Sequence[int] = range(2, 11)) -> list[str]:
    """Return ratios from 1:n to n:1; by default the paper's 19."""
    return [*(f"1:{n}" for n in reversed(steps)), "1:1", *(f"{n}:1" for n in steps)]


def ratio_name(false_alarm: float, miss: float) -> str:
    """Write a ratio with 1 on its smaller side."""
    unit = min(false_alarm, miss) or max(false_alarm, miss) or 1.0
    return ":".join(format_number(x / unit, 3).replace(",", "") for x in (false_alarm, miss))


def ratio_costs(ratio: str, pair: Sequence[Label] = (0, 1)) -> CostMatrix:
    """Read "x:y": a false positive costs x and a false negative y. `pair` is negative, positive."""
    try:
        false_alarm, miss = map(float, ratio.split(":"))
    except ValueError:
        false_alarm = miss = 0.0
    if not (0 < false_alarm < np.inf and 0 < miss < np.inf):
        raise InputError(
            f"{quote(ratio)} is not a cost ratio. Write two positive numbers, the false "
            "positive's cost and the false negative's, such as '1:5'."
        )
    return CostMatrix([[0, false_alarm], [miss, 0]], pair)


def log_distance(one: Floats, other: Floats) -> float:
    """Return how far two sets of regrets or weights are from being multiples of each other."""
    used = (one > 0) | (other > 0)
    if not used.any():
        return 0.0
    first, second = (np.log(np.maximum(x[used] / (x.max() or 1), 1e-9)) for x in (one, other))
    # Rounded, so that two ratios on either side of a third are equally near.
    return round(float(np.std(first - second)), 9)


@dataclass(frozen=True, eq=False)
class TrainingCostTable:
    """Held-out confusion matrices, one for each way of training; they serve any evaluation costs.

    Attributes
    ----------
    names : each row's training costs in words: a ratio such as "1:5" if there are two classes.
    weights : in words, the class weights that each row learnt with, or "" if `names` says all.
    costs : each row's training costs; those of an average row if they differ by row.
    confusions : (rows, classes, decisions) in the order of those costs, under the shares in use.
    pair : the negative and the positive class if ratios apply, or else None.
    """

    names: tuple[str, ...]
    weights: tuple[str, ...]
    costs: tuple[CostMatrix, ...]
    confusions: Floats
    pair: tuple[Label, Label] | None

    @classmethod
    def from_ratios(cls, confusions: Mapping[str, ArrayLike]) -> Self:
        """Build from `{training ratio: [[TN, FP], [FN, TP]]}`."""
        counts = np.array(list(confusions.values()), dtype=np.float64)
        if counts.shape[1:] != (2, 2) or not (np.isfinite(counts) & (counts >= 0)).all():
            raise InputError("Each training ratio needs four counts: [[TN, FP], [FN, TP]].")
        names = tuple(confusions)
        return cls(names, ("",) * len(names), tuple(map(ratio_costs, names)), counts, (0, 1))

    @property
    def labels(self) -> list[str]:
        """Each row's name, with its weights if it has any of its own."""
        rows = zip(self.names, self.weights, strict=True)
        return [f"{name} ({weights})" if weights else name for name, weights in rows]

    def evaluations(self) -> dict[str, CostMatrix]:
        """Return the costs that the table is shown against: each of its own training costs."""
        return dict(zip(self.names, self.costs, strict=True))

    def total_costs(self, evaluation: CostsLike | str) -> Floats:
        """Return each row's total cost under a cost matrix or a ratio: an ECR curve."""
        return np.asarray(np.einsum("kad,ad->k", self.confusions, self.cells(evaluation)))

    def mean_costs(self, evaluation: CostsLike | str) -> Floats:
        """Return each row's cost per held-out case."""
        return np.asarray(self.total_costs(evaluation) / self.confusions.sum(axis=(1, 2)))

    def by_nearness(self, evaluation: CostsLike | str) -> Ints:
        """Return the rows, from those trained nearest to these costs; ties keep their order."""
        wanted = regrets_of(self.cells(evaluation))
        distances = [log_distance(regrets_of(costs.values), wanted) for costs in self.costs]
        return np.argsort(distances, kind="stable")

    def cheapest(self, evaluation: CostsLike | str) -> list[int]:
        """Return every row that ties for the least cost, those trained nearest first."""
        totals = self.total_costs(evaluation)
        tied = totals <= totals.min() + 1e-12 * np.abs(totals).max()
        return [int(row) for row in self.by_nearness(evaluation) if tied[row]]

    def to_dict(self) -> dict[str, Any]:
        """Return the table as JSON holds it."""
        rows = zip(self.names, self.weights, self.costs, self.confusions, strict=True)
        return {
            "classes": list(self.costs[0].classes),
            "decisions": list(self.costs[0].decisions),
            "positive": None if self.pair is None else self.pair[1],
            "rows": [
                {"name": name, "weights": weights, "costs": costs.cells(), "confusion": m.tolist()}
                for name, weights, costs, m in rows
            ],
        }

    def cells(self, evaluation: CostsLike | str) -> Floats:
        """Return a cost matrix or a ratio as an array in the order of the confusions."""
        if isinstance(evaluation, str):
            if self.pair is None:
                raise InputError("A ratio needs two classes and two decisions. Give a cost matrix.")
            evaluation = ratio_costs(evaluation, self.pair)
        return like(evaluation, self.costs[0], "The table").values


def like(costs: CostsLike, model: CostMatrix, purpose: str) -> CostMatrix:
    """Return other costs with the rows and columns of `model`, in its order."""
    matrix = as_costs(costs, model.classes).select(model.classes)
    if set(matrix.decisions) != set(model.decisions):
        raise InputError(
            f"{purpose} has the decisions {list(model.decisions)}, but these costs have "
            f"{list(matrix.decisions)}. Give them the same columns."
        )
    columns = [matrix.decisions.index(label) for label in model.decisions]
    return CostMatrix(fixed_values(matrix, purpose)[:, columns], model.classes, model.decisions)
