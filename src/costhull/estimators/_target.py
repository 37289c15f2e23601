"""Checking the classes and weights that a model is fitted on."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import column_or_1d

from costhull._errors import InputError, listing, quote, warn
from costhull._inputs import as_vector, check_weights, encode_labels, label_array
from costhull._types import Array, ColumnLike, Floats, Ints

MAX_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Target:
    """The sorted classes, each row's index among them and weight, and each class's weight."""

    classes: Array
    codes: Ints
    weights: Floats
    class_counts: Floats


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
    )


def warn_unless_counts(weights: Floats) -> None:
    """Warn if weights look like a rescaling: a tree takes them as numbers of rows."""
    used = weights[weights > 0]
    mean = used.mean()
    if (used == np.floor(used)).all():
        suspect = len(used) >= 30 and (used.min() >= 10 or used.min() == used.max() > 1)
    else:
        suspect = not 0.5 <= mean <= 2
    if suspect:
        warn(
            f"sample_weight averages {mean:.4g}, and is taken as the number of cases that each "
            "row stands for. If it only says how much each row matters, divide it by its mean."
        )
