"""Cross-validation folds, for tuning inside a model and for evaluating it."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import check_random_state

from costhull._errors import InputError
from costhull._inputs import encode_labels
from costhull._types import ColumnLike, Floats, Ints, TableLike
from costhull.estimators._counts import are_counts


@dataclass(frozen=True, eq=False)
class Fold:
    """Row numbers and weights for each side. A row that counts several cases can be on both."""

    train: Ints
    train_weights: Floats
    test: Ints
    test_weights: Floats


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


def make_folds(
    cv: Any,
    X: TableLike,
    codes: Ints,
    weights: Floats,
    groups: ColumnLike | None = None,
    random_state: Any = None,
    *,
    counts: bool | None = None,
) -> list[Fold]:
    """Return the folds that `cv` describes, less any with an empty side.

    A number gives shuffled folds, stratified by class, that keep each of `groups` whole. Without
    groups, weights that are `counts` (by default, `are_counts` judges) are shared out between the
    folds, as the repeated rows would be. Anything else is a scikit-learn splitter or its output.
    """
    if groups is not None and len(groups) != len(codes):
        raise InputError(f"groups has {len(groups):,} values, but there are {len(codes):,} rows.")
    if isinstance(cv, str | float):
        raise InputError(f"cv is {cv!r}. Give a number of folds, or a scikit-learn splitter.")
    if not isinstance(cv, Integral):
        splits = check_cv(cv, codes, classifier=True).split(X, codes, groups)
        pairs = [(np.asarray(train), np.asarray(test)) for train, test in splits]
        if any(len(side) and side.max() >= len(codes) for pair in pairs for side in pair):
            raise InputError(
                f"cv lists rows past the {len(codes):,} given, as when a model with fixed folds is "
                "itself cross-validated. Give a number of folds, or a splitter."
            )
    elif int(cv) < 2:
        raise InputError(f"cv is {cv}. Cross-validation needs at least 2 folds.")
    else:
        k = int(cv)
        rng = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
        heavy = groups is None and weights.max() > 1
        if heavy and (are_counts(X, codes, weights) if counts is None else counts):
            return _share_counts(weights, k, rng)
        fold = _deal_rows(codes, k, rng) if groups is None else _deal_groups(codes, groups, k, rng)
        rows = np.arange(len(codes), dtype=np.int32 if len(codes) < 2**31 else np.int64)
        pairs = [(rows[fold != at], rows[fold == at]) for at in range(k)]
    equal = weights.min() == weights.max()

    def weights_of(rows: Ints) -> Floats:
        # Equal weights, the usual case, need no memory.
        return np.broadcast_to(weights[0], len(rows)) if equal else weights[rows]

    folds = [Fold(train, weights_of(train), test, weights_of(test)) for train, test in pairs]
    return [fold for fold in folds if fold.train_weights.any() and fold.test_weights.any()]


def _deal_rows(codes: Ints, k: int, rng: np.random.Generator) -> Ints:
    order = rng.permutation(len(codes))
    order = order[np.argsort(codes[order].astype(np.uint16), kind="stable")]
    fold = np.empty(len(codes), dtype=np.int32)
    fold[order] = np.arange(len(codes), dtype=np.int32) % k
    return fold


def _deal_groups(codes: Ints, groups: ColumnLike, k: int, rng: np.random.Generator) -> Ints:
    """Deal groups by their rarest class, then from large to small, back and forth."""
    names, group = encode_labels(groups, "The group")
    rarity = np.argsort(np.argsort(np.bincount(codes)))
    rarest = np.full(len(names), len(rarity))
    np.minimum.at(rarest, group, rarity[codes])
    order = np.lexsort((rng.permutation(len(names)), -np.bincount(group), rarest))
    turn = np.arange(len(names)) % (2 * k)
    fold = np.empty(len(names), dtype=np.int32)
    fold[order] = np.minimum(turn, 2 * k - 1 - turn)
    return fold[group]


def _share_counts(weights: Floats, k: int, rng: np.random.Generator) -> list[Fold]:
    folds, left = [], weights.astype(np.int64)
    for remaining in range(k, 0, -1):
        held = rng.binomial(left, 1 / remaining)
        left -= held
        train, test = np.flatnonzero(weights > held), np.flatnonzero(held)
        if len(train) and len(test):
            folds.append(Fold(train, (weights - held)[train], test, held[test].astype(np.float64)))
    return folds
