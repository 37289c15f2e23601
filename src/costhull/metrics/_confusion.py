"""Confusion matrices and their derived forms (Ferri, Flach and Hernández-Orallo 2002)."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from costhull._errors import InputError, listing, quote
from costhull._inputs import encode_labels, sort_labels
from costhull._types import ColumnLike, CostsLike, Floats, Label
from costhull.costs import (
    CostMatrix,
    as_costs,
    check_sorted,
    fixed_values,
    format_matrix,
    format_number,
    match_labels,
)
from costhull.metrics._outcomes import find_decisions, read_outcomes, weights_for_priors

_SUMMARIES = {"mean": np.mean, "product": np.prod, "max": np.max, "min": np.min}


class Confusion:
    """How many rows of each actual class got each decision.

    Parameters
    ----------
    counts : array (classes, decisions). Counts may be fractional.
    classes, decisions : labels for the rows and columns. `classes` defaults to 0, 1, ... and
        `decisions` to `classes`. A decision need not be a class.

    Examples
    --------
    >>> confusion = Confusion([[565, 20], [54, 204]], ["good", "bad"])
    >>> confusion.total_cost({"good": {"bad": 1}, "bad": {"good": 1000}})
    54020.0
    """

    def __init__(
        self,
        counts: ArrayLike,
        classes: Sequence[Label] | None = None,
        decisions: Sequence[Label] | None = None,
    ) -> None:
        try:
            self.counts: Floats = np.array(counts, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError("A confusion matrix must be rows of numbers, all as long.") from None
        if self.counts.ndim != 2 or not self.counts.size:
            raise InputError(
                f"A confusion matrix is (classes, decisions), but its shape is {self.counts.shape}."
            )
        if not np.isfinite(self.counts).all() or (self.counts < 0).any():
            raise InputError("A confusion matrix's counts must be finite and not negative.")
        self.counts.flags.writeable = False
        n_rows, n_columns = self.counts.shape
        self.classes = _labels(range(n_rows) if classes is None else classes, n_rows, "classes")
        self.decisions = _labels(
            self.classes if decisions is None else decisions, n_columns, "decisions"
        )

    @classmethod
    def from_decisions(
        cls,
        y: ColumnLike,
        decisions: ColumnLike,
        costs: CostsLike = None,
        *,
        sample_weight: ColumnLike | None = None,
    ) -> Self:
        """Count rows. With `costs`, the rows and columns are theirs, used or not."""
        if costs is None:
            classes, chosen = encode_labels(y)[0], encode_labels(decisions, "The decision")[0]
            found = match_labels(chosen, classes)
            columns = classes + [x for x, at in zip(chosen, found, strict=True) if at is None]
            if len(columns) > 1:
                costs = CostMatrix(np.zeros((len(classes), len(columns))), classes, columns)
        outcomes = read_outcomes(y, decisions, costs, sample_weight)
        c, d = outcomes.costs.values.shape
        counts = np.bincount(outcomes.actual * d + outcomes.decided, outcomes.weights, c * d)
        width = 1 if costs is None else d
        return cls(
            counts.reshape(c, d)[:, :width],
            outcomes.costs.classes,
            outcomes.costs.decisions[:width],
        )

    @property
    def total(self) -> float:
        """The number of rows."""
        return float(self.counts.sum())

    @property
    def class_counts(self) -> Floats:
        """The rows of each actual class."""
        return np.asarray(self.counts.sum(axis=1))

    @property
    def decision_counts(self) -> Floats:
        """The rows that got each decision."""
        return np.asarray(self.counts.sum(axis=0))

    @property
    def rates(self) -> Floats:
        """The ratio matrix: each row divided by its sum. A class without rows gives NaN."""
        return _ratio(self.counts, self.class_counts[:, None])

    @property
    def correct(self) -> Floats:
        """For each class, the rows that were decided as that class."""
        return np.asarray((self.counts * self._right).sum(axis=1))

    def incorrect(self, side: Literal["actual", "predicted"] = "actual") -> Floats:
        """Count the rows not decided as their class: by class, or by decision if `predicted`."""
        if side not in ("actual", "predicted"):
            raise InputError(f"side is {quote(side)}. Use 'actual' or 'predicted'.")
        return np.asarray((self.counts * ~self._right).sum(axis=1 if side == "actual" else 0))

    @property
    def recall(self) -> Floats:
        """Each class's accuracy: the share of its rows that were decided as that class."""
        return _ratio(self.correct, self.class_counts)

    @property
    def accuracy(self) -> float:
        """The share of all rows that were decided as their class."""
        return float(_ratio(self.correct.sum(), self.counts.sum()))

    def balanced_accuracy(self, how: Literal["mean", "product", "max", "min"] = "mean") -> float:
        """Summarise `recall` over the classes that have rows."""
        if how not in _SUMMARIES:
            raise InputError(f"how is {quote(how)}. Use one of {listing(_SUMMARIES)}.")
        recall = self.recall[self.class_counts > 0]
        return float(_SUMMARIES[how](recall)) if len(recall) else float("nan")  # type: ignore[operator]

    def smoothed(self, strength: float = 1.0) -> "Confusion":
        """Apply Laplace's correction: add `strength` to each cell, and keep the total."""
        if not 0 <= strength < np.inf:
            raise InputError(f"strength is {strength}. It must be finite and not negative.")
        padded = self.counts + strength
        scale = self.total / padded.sum() if self.total else 0.0
        return Confusion(padded * scale, self.classes, self.decisions)

    def with_priors(self, priors: Any) -> "Confusion":
        """Reweight the classes to the shares `{class: share}`, keeping the total."""
        weights = weights_for_priors(priors, self.classes, self.class_counts)
        return Confusion(self.counts * weights[:, None], self.classes, self.decisions)

    def cell_costs(self, costs: CostsLike) -> Floats:
        """Return the resulting matrix: each count times its cost."""
        matrix = None if costs is None else CostMatrix(costs)
        if matrix is None:
            return np.asarray(self.counts * ~self._right)
        for given in () if matrix.labelled else (self.classes, self.decisions):
            check_sorted(given)
        labels = self.classes if matrix.labelled else {*self.classes, *self.decisions}
        matrix = as_costs(matrix, sort_labels(list(labels))).select(self.classes)
        # A decision that was never made needs no cost.
        used = np.flatnonzero(self.decision_counts > 0)
        columns = find_decisions([self.decisions[at] for at in used], matrix.decisions)
        cells = np.zeros_like(self.counts)
        cells[:, used] = fixed_values(matrix, "Pricing a confusion matrix")[:, columns]
        return self.counts * cells + 0.0

    def total_cost(self, costs: CostsLike) -> float:
        """Return the sum of `cell_costs`."""
        return float(self.cell_costs(costs).sum())

    def mean_cost(self, costs: CostsLike) -> float:
        """Return the cost per row."""
        return float(_ratio(self.total_cost(costs), self.total))

    def to_dict(self) -> dict[Label, dict[Label, float]]:
        """Return `{actual: {decision: count}}`."""
        rows = (dict(zip(self.decisions, row, strict=True)) for row in self.counts.tolist())
        return dict(zip(self.classes, rows, strict=True))

    @property
    def _right(self) -> Any:
        return np.array([[x == decision for decision in self.decisions] for x in self.classes])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.counts, dtype=dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Confusion) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((frozenset(self.classes), frozenset(self.decisions)))

    def __str__(self) -> str:
        cells = (map(format_number, row) for row in self.counts)
        return format_matrix(self.classes, self.decisions, cells)

    def __repr__(self) -> str:
        return f"Confusion({self.counts.tolist()}, {[*self.classes]}, {[*self.decisions]})"


def _labels(labels: Sequence[Label], count: int, kind: str) -> tuple[Label, ...]:
    plain = tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
    if len(plain) != count or len(set(plain)) != count:
        raise InputError(
            f"The confusion matrix needs {count} distinct {kind}, but has {listing(plain)}. "
            "Name them: Confusion(counts, classes=[...], decisions=[...])."
        )
    return plain


def _ratio(part: Any, whole: Any) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, np.nan), dtype=np.float64)
