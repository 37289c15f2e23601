"""Rows grouped by a small key, such as their class or their node."""

from collections.abc import Sequence

import numpy as np

from costhull._types import Floats, Ints

# Up to this many keys, a pass over the rows for each is quicker than a sort.
_FEW_KEYS = 16


def group_rows(keys: Ints, wanted: Sequence[int]) -> list[Ints]:
    """Return, for each of the distinct `wanted` keys, the rows that have it, in order."""
    if len(wanted) <= _FEW_KEYS:
        return [np.flatnonzero(keys == key).astype(np.int32) for key in wanted]
    # NumPy sorts keys of up to 16 bits in linear time.
    keys = keys.astype(np.min_scalar_type(keys.max(initial=0)), copy=False)
    rows = np.argsort(keys, kind="stable").astype(np.int32)
    starts = np.append(0, np.cumsum(np.bincount(keys, minlength=max(wanted) + 1)))
    return [rows[starts[key] : starts[key + 1]] for key in wanted]


def with_weight(groups: list[Ints], weights: Floats) -> list[Ints]:
    """Return the groups without their rows of weight 0."""
    if weights.all():
        return groups
    used = weights > 0
    return [rows[used[rows]] for rows in groups]


def weigh_classes(
    keys: Ints, classes: Ints, weights: Floats | None, shape: tuple[int, int]
) -> Floats:
    """Sum the rows' weights (keys, classes)."""
    cells = keys.astype(np.intp) * shape[1] + classes
    return np.bincount(cells, weights, shape[0] * shape[1]).astype(np.float64).reshape(shape)
