"""ROC space: a classifier is its rate of each kind of mistake, and costs are weights on those."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from costhull._errors import InputError, listing
from costhull._inputs import sort_labels
from costhull._types import Bools, CostsLike, Floats, Ints, Label
from costhull.costs import CostMatrix, as_costs, fixed_values, match_labels
from costhull.decisions import check_priors

# Rates that differ by no more than this are the same.
HULL_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Space:
    """The rows and columns of the confusion matrices. Each cell that is not right is an axis.

    `absent` are classes that the models know, but of which there are no rows. `unsorted` is the
    order in which the user gave the classes, if it leaves that of bare costs or shares in doubt.
    """

    classes: tuple[Label, ...]
    decisions: tuple[Label, ...]
    absent: tuple[Label, ...] = ()
    unsorted: tuple[Label, ...] = ()

    @cached_property
    def errors(self) -> Bools:
        """(classes, decisions): which cells are axes, in row-major order."""
        return np.array([[actual != d for d in self.decisions] for actual in self.classes])

    @property
    def axes(self) -> tuple[tuple[Label, Label], ...]:
        """Each axis as (actual, decision)."""
        return tuple((self.classes[a], self.decisions[d]) for a, d in np.argwhere(self.errors))

    @property
    def is_square(self) -> bool:
        return self.classes == self.decisions

    @property
    def is_binary(self) -> bool:
        return self.is_square and len(self.classes) == 2

    def coordinates(self, confusions: Floats) -> Floats:
        """Turn counts (..., classes, decisions) into points (..., axes)."""
        return rates_of(confusions)[..., self.errors]

    def point(self, values: Any, name: str) -> Floats:
        """Read a user's point: one number an axis, a matrix, or `{(actual, decision): number}`."""
        if isinstance(values, Mapping):
            if set(values) != set(self.axes):
                raise InputError(
                    f"{name} needs a number for each (actual, decision): {listing(self.axes)}. "
                    f"It has {listing(values)}."
                )
            values = [values[axis] for axis in self.axes]
        point = as_numbers(values, name)
        if point.shape == self.errors.shape:
            point = point[self.errors]
        if point.shape != (len(self.axes),):
            raise InputError(
                f"{name} has shape {point.shape}. It needs {len(self.axes)} numbers, one for each "
                f"(actual, decision): {listing(self.axes)}."
            )
        if not (np.isfinite(point) & (point >= 0)).all():
            raise InputError(f"{name} must hold finite numbers, none negative: {listing(point)}.")
        return point

    def for_matching(self) -> list[Label]:
        """Return every class, in the order by which `CostMatrix.match` judges a bare array."""
        labels = self.classes + self.absent
        found = match_labels(self.unsorted, labels)
        given = [labels[at] for at in found if at is not None]
        return given + sort_labels([label for label in labels if label not in given])

    def check_labelled(self, priors: Any) -> None:
        """Refuse a bare list of class shares whose order is in doubt."""
        if self.unsorted and isinstance(priors, list | tuple | np.ndarray):
            raise InputError(
                f"priors is a bare list, whose order may be that of {listing(self.unsorted)} or "
                "the sorted one. Label it: {class: share}."
            )

    def match(self, costs: CostsLike, purpose: str) -> tuple[Floats, "Space"]:
        """Return the costs' cells, and this space with any further decisions that they offer."""
        matrix = as_costs(costs, self.for_matching()).select(self.classes)
        found = match_labels(self.decisions, matrix.decisions)
        if None in found:
            lacking = [d for d, at in zip(self.decisions, found, strict=True) if at is None]
            raise InputError(
                f"The costs have no column for the decision {listing(lacking)}; their columns are "
                f"{listing(matrix.decisions)}. Add the column, or correct the spelling."
            )
        further = [at for at in range(len(matrix.decisions)) if at not in found]
        decisions = self.decisions + tuple(matrix.decisions[at] for at in further)
        cells = fixed_values(matrix, purpose)[:, np.array(found + further, dtype=int)]
        return cells, replace(self, decisions=decisions)

    def shares(self, priors: Any, default: Floats) -> Floats:
        """Read class shares. A bare list is in sorted class order, as everywhere."""
        if priors is None:
            return default
        self.check_labelled(priors)
        ordered = sort_labels(list(self.classes))
        return check_priors(priors, ordered)[[ordered.index(label) for label in self.classes]]

    def cells(self, weights: Floats, shares: Floats) -> Floats:
        """Return the costs under which, at these class shares, a point x costs `weights @ x`."""
        cells = np.zeros(self.errors.shape)
        cells[self.errors] = weights
        return cells / shares[:, None]

    def costs(self, cells: Floats) -> CostMatrix:
        return CostMatrix(cells, self.classes, self.decisions)

    @property
    def class_of(self) -> Ints:
        """Each decision's index among the classes, or -1."""
        return np.array(
            [self.classes.index(d) if d in self.classes else -1 for d in self.decisions]
        )


def first_unsorted(orders: Iterable[Sequence[Label]]) -> tuple[Label, ...]:
    """Return the first of these orders of the classes that is not the sorted one, or nothing."""
    return next((tuple(x) for x in orders if list(x) != sort_labels(list(x))), ())


def rates_of(confusions: Floats) -> Floats:
    """Divide each class's row by its sum. A class without rows gets NaN."""
    with np.errstate(invalid="ignore"):
        return np.asarray(confusions / confusions.sum(axis=-1, keepdims=True))


def tally(counts: Floats, chosen: Ints, n_decisions: int) -> Floats:
    """Return the confusion when each group of `counts` (groups, classes) gets one decision."""
    return np.array([np.bincount(chosen, column, n_decisions) for column in counts.T], dtype=float)


def mean_costs(confusions: Floats, cells: Floats, shares: Floats) -> Floats:
    """Return the cost per row of confusions (..., classes, decisions) at these class shares."""
    return np.asarray((np.nan_to_num(rates_of(confusions)) * cells).sum(axis=-1) @ shares)


def as_numbers(values: Any, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers only, in rows of equal length.") from None


def check_classes(classes: Sequence[Label] | None, count: int, of: str) -> tuple[Label, ...]:
    """Return `count` distinct labels, by default 0, 1, ..."""
    labels = range(count) if classes is None else classes
    plain = tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
    if len(plain) != count or len(set(plain)) != count:
        raise InputError(f"{of} need {count} different labels, not {listing(plain)}.")
    return plain


def make_rng(random_state: Any) -> np.random.Generator:
    """Return the generator that a seed stands for."""
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(
            f"random_state is {random_state!r}. Give a whole number from 0 up, or None."
        ) from None


def check_count(value: Any, name: str, least: int, most: int) -> int:
    """Return a whole number that lies within its limits."""
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least:,} to {most:,}.")
    return int(value)
