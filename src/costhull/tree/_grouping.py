"""Rows grouped by a small key, such as their class or their node."""

from collections.abc import Sequence

import numpy as np

from costhull._types import Floats, Ints
from costhull.tree._group_kernel import sort_rows


def group_rows(keys: Ints, wanted: Sequence[int]) -> list[Ints]:
    """Return, for each of the distinct `wanted` keys, the rows that have it, in order."""
    groups = np.full(max(wanted) + 1, len(wanted), dtype=np.int32)
    groups[list(wanted)] = np.arange(len(wanted))
    rows, ends = sort_rows(np.ascontiguousarray(keys), groups, len(wanted))
    return np.split(rows, ends[:-1])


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
