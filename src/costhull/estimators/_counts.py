"""Telling a table of counts from rows that have been given whole-number importances.

A row that counts several cases must be shared out between folds, as its copies would be. Sharing
out a row that is one important case would test a model on what it was trained on.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from costhull._errors import InputError
from costhull._inputs import all_whole
from costhull._types import Floats, Ints, TableLike
from costhull.tree import Source

# Fewer rows than this with whole weights can only be a summary.
FEW_ROWS = 30
# In a table of counts, at least this share of the weight has the features of some other row.
REPEATED_SHARE = 0.25


def are_counts(X: TableLike, codes: Ints, weights: Floats) -> bool:
    """Tell whether weights are numbers of independent cases. In doubt, they are not."""
    if weights.max() >= 2**53 or not all_whole(weights):
        return False
    if weights.max() <= 1 or len(weights) < FEW_ROWS:
        return True
    return not _follow_the_class(codes, weights) and _repeated_share(X, weights) >= REPEATED_SHARE


def _follow_the_class(codes: Ints, weights: Floats) -> bool:
    """Tell whether all rows of each class weigh the same, as with class weights."""
    used = weights > 0
    own = np.zeros(int(codes.max()) + 1)
    own[codes[used]] = weights[used]
    return bool((own[codes[used]] == weights[used]).all())


def _repeated_share(X: TableLike, weights: Floats) -> float:
    if (keys := row_keys(X)) is None:
        return 0.0
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return float(weights[sizes[group] > 1].sum() / weights.sum())


def row_keys(X: TableLike, order: Callable[[], Ints] | None = None) -> NDArray[np.uint64] | None:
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
