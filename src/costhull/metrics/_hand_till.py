"""The area under the ROC curve, and its mean over pairs of classes (Hand and Till 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from costhull._errors import InputError, listing
from costhull._inputs import as_frame, check_weights, encode_labels
from costhull._types import ColumnLike, Floats, Ints, Label, TableLike
from costhull.costs import match_labels, positive_of
from costhull.decisions import named_class


@dataclass(frozen=True)
class HandTill:
    """Hand and Till's M, which for two classes is the AUC. It ignores costs.

    Attributes
    ----------
    value : the mean of the pairs that are defined: 0.5 for chance, 1 for a perfect ranking.
    pairs : for each ordered pair (i, j), the chance that a row of class i has a higher score for
        i than a row of class j, ties counting half. NaN if either class has no rows.
    absent : the classes that have scores but no rows.
    """

    value: float
    pairs: dict[tuple[Label, Label], float]
    absent: tuple[Label, ...]

    @property
    def gini(self) -> float:
        """2 × value − 1."""
        return 2 * self.value - 1

    def __float__(self) -> float:
        return self.value


def hand_till(
    y: ColumnLike,
    scores: TableLike,
    *,
    classes: Sequence[Label] | None = None,
    sample_weight: ColumnLike | None = None,
    positive: Label | None = None,
) -> HandTill:
    """Measure how well scores rank the classes.

    `scores` has a column for each of `classes`, which default to a DataFrame's column names, or
    else to the sorted classes of y. Scores need not sum to 1. With two classes, one column of
    scores is enough: name its class as `positive`, unless the classes are 0 and 1, or booleans.

    Examples
    --------
    >>> hand_till([1, 0, 0, 1], [2, 5, 10, 10]).value
    0.375
    """
    present, codes = encode_labels(y)
    frame = as_frame(scores)
    if classes is None:
        classes = present if frame is None or len(frame.columns) == 1 else frame.columns
    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    if positive is None and (at := named_class(scores, labels)) is not None:
        positive = labels[at]
    table = scores if frame is None else frame.to_numpy()
    values = _check_scores(table, len(codes), labels, positive)
    found = match_labels(present, labels)
    if None in found:
        lacking = [label for label, at in zip(present, found, strict=True) if at is None]
        raise InputError(
            f"There are no scores for the class {listing(lacking)}; the columns are "
            f"{listing(labels)}. Name them with classes=."
        )
    columns = np.array(found, dtype=np.intp)
    for label, at in zip(present, columns, strict=True):
        labels[at] = label
    codes, weights = columns[codes], check_weights(sample_weight, len(codes))
    sizes = np.bincount(codes, weights, len(labels))
    if np.count_nonzero(sizes) < 2:
        raise InputError("A ranking can be measured only on rows of two or more classes.")
    sizes = np.where(sizes > 0, sizes, np.nan)
    pairs: dict[tuple[Label, Label], float] = {}
    for i, label in enumerate(labels):
        areas = _outranked(values[:, i], codes, weights, i, len(labels)) / (sizes[i] * sizes)
        pairs |= {(label, other): float(areas[j]) for j, other in enumerate(labels) if j != i}
    absent = tuple(label for label, size in zip(labels, sizes, strict=True) if np.isnan(size))
    return HandTill(float(np.nanmean(list(pairs.values()))), pairs, absent)


def _check_scores(
    scores: TableLike, n_rows: int, labels: list[Label], positive: Label | None
) -> Floats:
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("scores must hold numbers.") from None
    if values.shape in ((n_rows,), (n_rows, 1)) and len(labels) <= 2:
        own = labels[0] if len(labels) == 1 else positive_of(labels, positive, "The score")
        values = np.column_stack([values if label == own else -values for label in labels])
    if values.shape != (n_rows, len(labels)):
        raise InputError(
            f"scores has shape {values.shape}, but there are {n_rows:,} rows and {len(labels)} "
            f"classes ({listing(labels)}). Give a column for each, and name them with classes=."
        )
    if np.isnan(values).any():
        position = np.argwhere(np.isnan(values))[0, 0]
        raise InputError(f"scores is NaN at position {position}. Fill it in, or drop that row.")
    return values


def _outranked(scores: Floats, codes: Ints, weights: Floats, i: int, n_classes: int) -> Floats:
    """For each class, weigh the pairs of its rows and class i's in which i's scores higher."""
    _, level = np.unique(scores, return_inverse=True)
    tied = np.bincount(level, weights * (codes == i))
    above = np.cumsum(tied[::-1])[::-1] - tied / 2
    return np.bincount(codes, weights * above[level], n_classes).astype(np.float64)
