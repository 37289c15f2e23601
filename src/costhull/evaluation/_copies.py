"""Copies of a row on both sides of a fold, which test a model on what it has learnt."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from costhull._errors import InputError, listing
from costhull._types import Floats, Ints, Label, TableLike
from costhull.estimators._counts import are_counts
from costhull.tree import Source, group_rows

# A class is suspect if this share of its distinct rows is repeated,
_REPEATED = 0.25
# and that is this many times the share with its columns shuffled, which is what chance gives.
_OVER_CHANCE = 4
_LEAST_ROWS = 20

_COUNTED_COPIES = (
    "The rows stand for several cases each, but nearly all differ, so they do not look like a "
    "summary of separate cases. Folds share out a row's cases: if those are one case counted "
    "again, the figures flatter the model. Then give them as weights and not as counts."
)


def copy_warnings(
    X: TableLike, labels: list[Label], codes: Ints, weights: Floats, declared_counts: bool
) -> list[str]:
    """Warn if many rows are repeated, as after oversampling or a faulty join."""
    if declared_counts and not are_counts(X, codes, weights):
        return [_COUNTED_COPIES]
    if hasattr(X, "tocsr") or (keys := _row_keys(X)) is None:
        return []
    by_class = group_rows(codes, range(len(labels)))
    repeated = _repeated(keys, by_class)
    if repeated.max() < _REPEATED:
        return []
    rng, order = np.random.default_rng(0), np.empty(len(codes), dtype=np.intp)

    def within_classes() -> Ints:
        for rows in by_class:
            order[rows] = rng.permutation(rows)
        return order

    shuffled = _row_keys(X, within_classes)
    assert shuffled is not None
    suspect = repeated >= np.maximum(_REPEATED, _OVER_CHANCE * _repeated(shuffled, by_class))
    if not suspect.any():
        return []
    return [
        f"Many rows of {listing(labels[at] for at in np.flatnonzero(suspect))} are exact copies of "
        "others, so folds test the model on rows that it has learnt. If they come from "
        "oversampling or a join, the figures flatter it: remove the copies, or put each row's "
        "copies in one group."
    ]


def _repeated(keys: NDArray[np.uint64], by_class: list[Ints]) -> Floats:
    """Return, for each class, the share of its distinct rows that occur more than once."""
    sizes = (np.unique(keys[rows], return_counts=True)[1] for rows in by_class)
    return np.array([(x > 1).sum() / max(len(x), _LEAST_ROWS) for x in sizes])


def _row_keys(X: TableLike, order: Callable[[], Ints] | None = None) -> NDArray[np.uint64] | None:
    """Return a hash of each row's cells, with each column's rows in a new `order` if one is given.

    Another library's model may read what costhull cannot, such as documents. Then it is None.
    """
    try:
        source = Source(X)
        keys = np.zeros(source.n_rows, dtype=np.uint64)
        for index in range(source.n_columns):
            values = np.add(source.column(index).values, 0.0, dtype=np.float64)  # -0 becomes 0.
            values[np.isnan(values)] = np.nan
            keys ^= (values if order is None else values[order()]).view(np.uint64)
            # Round numbers differ only in their high bits, which a product alone would lose.
            keys ^= keys >> np.uint64(32)
            keys *= np.uint64(0x9E3779B97F4A7C15)
            keys ^= keys >> np.uint64(29)
    except InputError:
        return None
    return keys
