import numpy as np
import pytest
from support import plain_tree

from costhull import CostForestClassifier, InputError, TimeFolds, evaluate
from costhull.data.rows._folds import make_folds
from costhull.data.rows._target import read_examples

CODES = np.repeat([0, 1, 2], [70, 25, 5])


def folds_of(cv, weights=None, groups=None, X=None):
    target = read_examples(X, CODES, weights, groups, counts=weights is not None, n_rows=100)
    return make_folds(cv, X, target, groups, 0)


def test_folds_hold_out_each_row_once_and_every_class_evenly():
    folds = folds_of(5)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(100))
    for fold in folds:
        assert np.bincount(CODES[fold.test]).tolist() == [14, 5, 1]
        assert not set(fold.train) & set(fold.test)


def test_groups_stay_whole_and_those_of_a_rare_class_are_spread():
    groups = np.append(np.arange(95) % 20, np.arange(5))
    for fold in folds_of(5, groups=groups):
        assert not set(groups[fold.train]) & set(groups[fold.test])
        assert (CODES[fold.test] == 2).sum() == 1


def test_counts_are_shared_out_between_the_folds():
    weights = np.arange(100.0)
    folds = folds_of(4, weights, X=np.arange(100)[:, None] % 50)
    held = [np.bincount(fold.test, fold.test_weights, 100) for fold in folds]
    np.testing.assert_array_equal(sum(held), weights)
    for fold, test in zip(folds, held, strict=True):
        np.testing.assert_array_equal(
            np.bincount(fold.train, fold.train_weights, 100) + test, weights
        )
        assert test.sum() == pytest.approx(weights.sum() / 4, rel=0.1)


def test_time_folds_train_on_the_past_only():
    times = np.random.default_rng(0).integers(0, 30, 100)
    folds = list(TimeFolds(4).split(None, groups=times))
    assert len(folds) == 4
    for train, test in folds:
        assert times[train].max() < times[test].min()
        assert len(train) + len(test) == (times <= times[test].max()).sum()
    with pytest.raises(InputError, match="groups="):
        next(TimeFolds().split(None))


@pytest.mark.parametrize("by_class", [True, False])
def test_whole_importances_do_not_put_a_row_on_both_sides(by_class):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 4)), rng.integers(0, 2, 400)
    X, weights = (X.round(), 4 + y) if by_class else (X, rng.integers(2, 7, 400))
    # The classes are noise, so an honest estimate is that of a coin.
    model = plain_tree(smoothing="none")
    assert evaluate(model, X, y, sample_weight=weights).mean_cost > 0.4
    assert CostForestClassifier(n_estimators=20, random_state=0).fit(X, y, weights).oob_cost_ > 0.37


def test_fixed_folds_that_do_not_fit_the_rows_get_a_message():
    with pytest.raises(InputError, match="past the 100 given"):
        folds_of([([0, 1], [100])])
