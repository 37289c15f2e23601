"""Checking the classes and weights that a model is fitted on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from costhull._errors import InputError, advice, listing, quote
from costhull._inputs import as_vector, check_weights, count_rows, encode_labels, label_array
from costhull._types import Array, ColumnLike, Floats, Ints, TableLike
from costhull.data.rows._time_folds import TimeFolds
from costhull.data.rows._units import Units

MAX_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Target:
    """The sorted classes, each row's index among them and weight, and each class's weight."""

    classes: Array
    codes: Ints
    weights: Floats
    class_counts: Floats
    units: Units


def read_target(y: ColumnLike, sample_weight: ColumnLike | None, n_rows: int) -> Target:
    """Encode the classes of `n_rows` rows, or say why they cannot be learnt."""
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None.")
    shape = np.shape(y) if isinstance(y, list) else getattr(y, "shape", ())
    vector = as_vector(column_or_1d(y, warn=True) if len(shape) == 2 else y, "y")
    if len(vector) != n_rows:
        raise InputError(f"X has {n_rows:,} rows but y has {len(vector):,}. They must be equal.")
    if n_rows == 0:
        raise InputError("There are no rows to learn from (0 samples).")
    if vector.dtype.kind == "c":
        raise InputError("Complex data not supported: y must hold classes.")
    labels, codes = encode_labels(vector)
    odd = [label for label in labels if isinstance(label, float) and not label.is_integer()]
    if odd:
        raise InputError(
            f"Unknown label type: y looks continuous ({listing(odd, 3)}). costhull decides "
            "between classes, so cut the numbers into ranges first."
        )
    if len({isinstance(label, str) for label in labels}) > 1:
        raise InputError(f"y mixes text and numbers ({listing(labels)}). Use one or the other.")
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"y has {len(labels):,} classes, and the limit is {MAX_CLASSES:,}. Check that it is "
            "the right column, or merge classes."
        )
    weights = check_weights(sample_weight, n_rows)
    class_counts = np.bincount(codes, weights, len(labels)).astype(np.float64)
    if np.count_nonzero(class_counts) < 2:
        raise InputError(
            f"There is only one class, {quote(labels[int(class_counts.argmax())])}, so there is "
            "nothing to decide. Add rows of another class."
        )
    plain = vector.dtype.kind == "O"
    return Target(
        label_array(labels) if plain else np.array(labels, dtype=vector.dtype),
        codes,
        weights,
        class_counts,
        Units(weights),
    )


def read_examples(
    X: TableLike,
    y: ColumnLike,
    sample_weight: ColumnLike | None,
    groups: ColumnLike | None,
    *,
    counts: bool,
    cv: Any = None,
    n_rows: int | None = None,
) -> Target:
    """Do as `read_target` does, with the weights on their proper scale and the rows' `units`."""
    check_counts(counts)
    n_rows = count_rows(X) if n_rows is None else n_rows
    weights = (
        None
        if sample_weight is None
        else scale_weights(check_weights(sample_weight, n_rows), counts)
    )
    target = read_target(y, weights, n_rows)
    # Times say which rows come first, and not which belong together.
    groups = None if isinstance(cv, TimeFolds) else groups
    counted = counts and weights is not None
    return replace(target, units=Units.of(X, target.codes, target.weights, counted, groups))


def check_counts(counts: Any) -> None:
    """Refuse the counts themselves in place of the switch."""
    if not isinstance(counts, bool | np.bool_):
        raise InputError("counts must be True or False. The counts themselves go in sample_weight.")


def scale_weights(weights: Floats, counts: bool, mean: float | None = None) -> Floats:
    """Check counts of cases; or divide other weights by the `mean` of those above 0."""
    if counts:
        for row in np.flatnonzero((weights != np.floor(weights)) | (weights >= 2**53))[:1]:
            raise InputError(
                advice("{counts=} needs whole numbers in {sample_weight}", counts=True),
                f", but it is {weights[row]:g} at position {row}. ",
                advice("If it says how much each row matters, leave {counts} out."),
            )
        return weights
    if mean is None:
        weights = weights / weights.max()
        mean = float(weights.sum() / np.count_nonzero(weights))
    # Rounding takes out the last bits, in which one scale's quotients differ from another's.
    mantissa, exponent = np.frexp(weights / mean)
    return np.asarray(np.ldexp(np.round(mantissa * 2**36), exponent - 36))
