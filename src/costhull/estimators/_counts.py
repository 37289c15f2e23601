"""Telling a table of counts from rows that have been given whole-number importances.

A row that counts several cases must be shared out between folds, as its copies would be. Sharing
out a row that is one important case would test a model on what it was trained on.
"""

import numpy as np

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
    group, share = np.zeros(len(weights), dtype=np.int64), 1.0
    try:
        source = Source(X)
        for index in range(source.n_columns):
            labels, values = source.column(index).coded()
            keys = group * (len(labels) + 1) + values + 1
            _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
            share = float(weights[sizes[group] > 1].sum() / weights.sum())
            if share < REPEATED_SHARE:
                break
    except InputError:
        # Another library's model may read what costhull cannot, such as documents.
        return 0.0
    return share
