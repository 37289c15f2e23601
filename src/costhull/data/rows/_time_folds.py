"""Folds that follow time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from costhull._errors import InputError
from costhull._inputs import encode_labels
from costhull._types import Ints


class TimeFolds(BaseCrossValidator):  # type: ignore[misc]
    """Folds that train on the past and test on what follows. Pass the times as `groups`.

    The rows are cut into `n_splits + 1` periods of about equal size, keeping equal times
    together. Each period but the first is tested once, after training on all earlier ones.
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int = 5) -> None:
        self.n_splits = n_splits

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return `n_splits`. Too few distinct times give fewer folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and test rows of each fold, oldest first."""
        if groups is None:
            raise InputError("TimeFolds needs each row's time. Pass the times as groups=.")
        _, moment = encode_labels(groups, "The time")
        sizes = np.bincount(moment)
        period = ((np.cumsum(sizes) - sizes / 2) * (self.n_splits + 1) // len(moment))[moment]
        for current in np.unique(period)[1:]:
            yield np.flatnonzero(period < current), np.flatnonzero(period == current)
