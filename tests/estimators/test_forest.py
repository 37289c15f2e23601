import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import plain_tree

import costhull
from costhull import CostForestClassifier, InputError

COSTS = [[0, 1, 4], [6, 0, 2], [3, 9, 0]]
RANDOM = "weights and repeated rows draw different bootstrap samples"


@parametrize_with_checks(
    [CostForestClassifier(n_estimators=5, smoothing=1)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": RANDOM,
        "check_sample_weight_equivalence_on_sparse_data": RANDOM,
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def data():
    X, y = make_classification(
        12_000, 10, n_informative=6, n_classes=3, flip_y=0.1, weights=[0.6, 0.3], random_state=0
    )
    return X[:2000], y[:2000], X[2000:], y[2000:]


@pytest.fixture(scope="module")
def forest(data):
    return CostForestClassifier(COSTS, n_estimators=60, random_state=0).fit(*data[:2])


def test_it_is_cheaper_than_one_tree(data, forest):
    tree = plain_tree(COSTS, random_state=0).fit(*data[:2])
    assert forest.score(*data[2:]) > tree.score(*data[2:]) + 0.05


def test_the_out_of_bag_cost_is_that_of_new_rows_under_any_costs(data, forest):
    for costs in (COSTS, np.transpose(COSTS)):
        model = forest.with_costs(costs)
        held_out = costhull.mean_cost(data[3], model.predict(data[2]), costs)
        trained = costhull.mean_cost(data[1], model.predict(data[0]), costs)
        assert model.oob_cost_ == pytest.approx(held_out, rel=0.15)
        assert trained < 0.7 * model.oob_cost_
        assert (model.oob_confusion_.counts * costs).sum() / 2000 == pytest.approx(model.oob_cost_)


def test_calibration_lowers_the_log_loss_of_new_rows(data, forest):
    raw = CostForestClassifier(n_estimators=60, calibration=False, random_state=0).fit(*data[:2])
    losses = [log_loss(data[3], model.predict_proba(data[2])) for model in (forest, raw)]
    assert losses[0] < losses[1]


def test_threads_and_costs_do_not_change_the_probabilities(data, forest):
    other = CostForestClassifier(n_estimators=60, n_jobs=2, random_state=0).fit(*data[:2])
    np.testing.assert_array_equal(other.predict_proba(data[2]), forest.predict_proba(data[2]))
    np.testing.assert_array_equal(other.with_costs(COSTS).predict(data[2]), forest.predict(data[2]))


def test_a_constraint_added_later_holds_on_new_rows(data, forest):
    model = forest.with_costs(constraints="recall(2) >= 85%")
    assert (forest.predict(data[2])[data[3] == 2] == 2).mean() < 0.75
    assert (model.predict(data[2])[data[3] == 2] == 2).mean() == pytest.approx(0.85, abs=0.06)


def test_groups_are_left_out_whole():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 6)
    X, y = rng.normal(size=(100, 3))[groups], rng.integers(0, 2, 100)[groups]
    X += rng.normal(0, 1e-6, X.shape)
    model = CostForestClassifier(n_estimators=30, random_state=0)
    assert model.fit(X, y).oob_cost_ < 0.1
    assert model.fit(X, y, groups=groups).oob_cost_ > 0.3


def test_counts_give_the_shares_of_the_repeated_rows():
    X, y, counts = [[1], [1], [2], [2]], [0, 1, 0, 1], [100, 900, 800, 200]
    model = CostForestClassifier(counts=True, random_state=0).fit(X, y, counts)
    np.testing.assert_allclose(model.predict_proba([[1], [2]])[:, 1], [0.9, 0.2], atol=0.01)
    assert model.oob_cost_ == pytest.approx(0.15)


def test_costs_that_differ_by_row_price_the_out_of_bag_rows(data):
    X, y = pd.DataFrame(data[0]).add_prefix("x").assign(amount=4.0), data[1]
    formula = [[0, 1, "amount"], [6, 0, "amount / 2"], [3, 9, 0]]
    by_row = CostForestClassifier(formula, n_estimators=20, random_state=0).fit(X, y)
    assert by_row.oob_cost_ == pytest.approx(by_row.with_costs(COSTS).oob_cost_)


@pytest.mark.parametrize("params", [{"n_estimators": 0}, {"max_features": 2.5}, {"smoothing": "x"}])
def test_a_wrong_parameter_is_named(data, params):
    with pytest.raises(InputError, match=next(iter(params))):
        CostForestClassifier(**params).fit(*data[:2])
