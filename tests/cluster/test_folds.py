"""The folds that partitions draw for themselves."""

import numpy as np
import pytest

from costhull import TimeFolds

pytestmark = pytest.mark.usefixtures("dd")


def test_folds_are_stratified_and_seeded(make_table, folds_of):
    X, y = make_table(1003)
    tests = [test for _, test in folds_of(X, y)]
    assert sorted(np.concatenate(tests)) == list(range(len(y)))
    for label in set(y):
        assert np.ptp([(y[test] == label).sum() for test in tests]) <= 1
    other = folds_of(X, y, random_state=1)[0][1]
    assert 0.1 < np.isin(tests[0], other).mean() < 0.3


@pytest.mark.parametrize("n_groups", [5, 6000])
@pytest.mark.parametrize("kind", [int, str])
def test_groups_stay_whole_and_fill_every_fold(make_table, folds_of, n_groups, kind):
    X, y = make_table(12_000)
    groups = (X.index.to_series() % n_groups).astype(kind)
    for train, test in folds_of(X, y, groups=groups):
        assert set(groups[train]).isdisjoint(groups[test])
        assert len(test) == pytest.approx(len(y) / 5, rel=0.1)


def test_many_times_are_cut_into_periods_of_about_equal_size(make_table, folds_of):
    X, y = make_table(12_000)
    folds = folds_of(X, y, groups=X["noise"], cv=TimeFolds(3))
    for number, (train, test) in enumerate(folds, start=1):
        assert X["noise"][train].max() < X["noise"][test].min()
        assert (len(train), len(test)) == pytest.approx((3000 * number, 3000), abs=5)
