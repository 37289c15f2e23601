"""Cross-validation folds, for tuning inside a model and for evaluating it."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit, check_cv
from sklearn.utils import check_random_state

from costhull._errors import InputError
from costhull._types import ColumnLike, Floats, Ints, TableLike
from costhull.data.rows._target import Target
from costhull.data.rows._time_folds import TimeFolds


@dataclass(frozen=True, eq=False)
class Fold:
    """Row numbers and weights for each side. A row that counts several cases can be on both."""

    train: Ints
    train_weights: Floats
    test: Ints
    test_weights: Floats


def make_folds(
    cv: Any, X: TableLike, target: Target, groups: ColumnLike | None, random_state: Any
) -> list[Fold]:
    """Return the folds that `cv` describes, less any with an empty side.

    A number gives shuffled folds, stratified by class, that keep each group whole and share out
    counts of cases as the repeated rows would be. Anything else is a scikit-learn splitter or its
    output. Either way, copies go where the first of them goes.
    """
    codes, weights, units = target.codes, target.weights, target.units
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
        # A copy from a later time is one that the model would meet in use too.
        if units.leaders is not None and not isinstance(cv, TimeFolds):
            pairs = [
                (_led_by(train, units.leaders), _led_by(test, units.leaders))
                for train, test in pairs
            ]
    elif int(cv) < 2:
        raise InputError(f"cv is {cv}. Cross-validation needs at least 2 folds.")
    else:
        k = int(cv)
        rng = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
        numbers = units.numbers
        fold = (
            _deal_rows(codes, k, rng) if numbers is None else _deal_groups(codes, numbers, k, rng)
        )
        if (divisible := units.divisible) is not None and weights[divisible].max(initial=0) > 1:
            return _share_counts(weights, np.where(divisible, -1, fold), k, rng)
        rows = np.arange(len(codes), dtype=np.int32 if len(codes) < 2**31 else np.int64)
        pairs = [(rows[fold != at], rows[fold == at]) for at in range(k)]
    equal = weights.min() == weights.max()

    def weights_of(rows: Ints) -> Floats:
        # Equal weights, the usual case, need no memory.
        return np.broadcast_to(weights[0], len(rows)) if equal else weights[rows]

    folds = [Fold(train, weights_of(train), test, weights_of(test)) for train, test in pairs]
    return [fold for fold in folds if fold.train_weights.any() and fold.test_weights.any()]


def _led_by(rows: Ints, leaders: Ints) -> Ints:
    return np.flatnonzero(np.isin(leaders, rows))


def _deal_rows(codes: Ints, k: int, rng: np.random.Generator) -> Ints:
    order = rng.permutation(len(codes))
    order = order[np.argsort(codes[order].astype(np.uint16), kind="stable")]
    fold = np.empty(len(codes), dtype=np.int32)
    fold[order] = np.arange(len(codes), dtype=np.int32) % k
    return fold


def _deal_groups(codes: Ints, group: Ints, k: int, rng: np.random.Generator) -> Ints:
    """Deal groups by their rarest class, then from large to small, back and forth."""
    n_groups = int(group.max()) + 1
    rarity = np.argsort(np.argsort(np.bincount(codes)))
    rarest = np.full(n_groups, len(rarity))
    np.minimum.at(rarest, group, rarity[codes])
    order = np.lexsort((rng.permutation(n_groups), -np.bincount(group), rarest))
    turn = np.arange(n_groups) % (2 * k)
    fold = np.empty(n_groups, dtype=np.int32)
    fold[order] = np.minimum(turn, 2 * k - 1 - turn)
    return fold[group]


def _share_counts(weights: Floats, fixed: Ints, k: int, rng: np.random.Generator) -> list[Fold]:
    """Deal each row's cases one by one, unless a fold is `fixed` for it."""
    folds, left = [], weights.astype(np.int64)
    for remaining in range(k, 0, -1):
        held = rng.binomial(left, np.where(fixed < 0, 1 / remaining, fixed == k - remaining))
        left -= held
        train, test = np.flatnonzero(weights > held), np.flatnonzero(held)
        if len(train) and len(test):
            folds.append(Fold(train, (weights - held)[train], test, held[test].astype(np.float64)))
    return folds


def hold_out(share: float, target: Target, seed: Any) -> list[tuple[Ints, Ints]]:
    """Return one split that tests on this share of the rows."""
    if not 0 < share < 1:
        raise InputError(f"cv is {share}. Give a whole number of folds, or a share below 1.")
    codes, group = target.codes, target.units.group
    splitter = StratifiedShuffleSplit if group is None else GroupShuffleSplit
    try:
        return list(splitter(1, test_size=share, random_state=seed).split(codes, codes, group))
    except ValueError as error:
        raise InputError(f"These rows cannot be split for a hold-out. {error}") from None
