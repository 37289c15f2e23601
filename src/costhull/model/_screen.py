"""A glance at rows on their way down the trees, so that only odd ones are searched for drift."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

from costhull._types import Array, TableLike
from costhull.tree import OTHER, Feature, Schema

T = TypeVar("T")

# A few new or missing values are usual. More than this share of the rows gets a warning.
USUAL_SHARE = 0.1
# Fewer rows than this may by chance all be empty, or new, or far from the usual size.
SCREENED_ROWS = 20
# The places of the rows that are looked at. The golden ratio keeps them out of step with any cycle.
_PLACES = np.sort(np.arange(128) * (5**0.5 - 1) / 2 % 1)

_odd: ContextVar[list[Feature] | None] = ContextVar("odd", default=None)


def screening(answer: Callable[[TableLike], T], X: TableLike) -> tuple[T, bool]:
    """Return `answer(X)`, and whether the trees saw many values that training did not have."""
    if _odd.get() is not None:
        # A wrapper has asked, and it speaks for the model that it wraps.
        return answer(X), False
    odd: list[Feature] = []
    token = _odd.set(odd)
    try:
        return answer(X), bool(odd)
    finally:
        _odd.reset(token)


def screen(schema: Schema, used: list[int], block: Array) -> Array:
    """Return a block of the numbers that trees see, having noted its odd columns."""
    if len(block) < SCREENED_ROWS or (odd := _odd.get()) is None:
        return block
    some = block if len(block) <= len(_PLACES) else block[(_PLACES * len(block)).astype(np.intp)]
    if schema.all_numbers and not math.isnan(some.max()):
        return block
    n_gaps, n_new = (np.count_nonzero(x, axis=0).tolist() for x in (np.isnan(some), some == OTHER))
    for at in used:
        feature = schema.features[at]
        unknown = n_new[at] if feature.kind == "category" else 0
        unusual = (0 if feature.had_missing else n_gaps[at]) + (0 if feature.pooled else unknown)
        if n_gaps[at] + unknown == len(some) or unusual > USUAL_SHARE / 3 * len(some):
            odd.append(feature)
    return block
