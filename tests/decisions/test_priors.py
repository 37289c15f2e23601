import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from costhull import CostHullWarning, InputError, MinimumCostClassifier, estimate_priors

MEANS = np.array([-2.0, 0, 2])


def draw(shares, n, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n, p=shares)
    return (MEANS[y] + rng.normal(size=n))[:, None], y


def test_it_is_the_fixed_point_of_saerens_iteration():
    X, _ = draw([0.7, 0.2, 0.1], 5000)
    learnt = np.array([0.2, 0.3, 0.5])
    proba = softmax(np.log(learnt) - (X - MEANS) ** 2 / 2, axis=1)
    shares = learnt
    for _ in range(300):
        moved = proba * shares / learnt
        shares = (moved / moved.sum(axis=1, keepdims=True)).mean(axis=0)
    found = estimate_priors(None, proba, training_priors=learnt)
    np.testing.assert_allclose([*found.values()], shares, atol=5e-4)
    np.testing.assert_allclose(shares, [0.7, 0.2, 0.1], atol=0.02)


def test_any_model_serves_and_its_own_priors_do_not_matter():
    X, y = draw([1 / 3] * 3, 3000)
    new, _ = draw([0.1, 0.1, 0.8], 3000, seed=1)
    model = MinimumCostClassifier(LogisticRegression(), random_state=0).fit(X, y)
    found = estimate_priors(model, new)
    assert found == pytest.approx({0: 0.1, 1: 0.1, 2: 0.8}, abs=0.03)
    assert estimate_priors(model.with_costs(priors=found), new) == found
    plain = estimate_priors(model.estimator_, new, training_priors=np.bincount(y) / 3000)
    assert plain == pytest.approx(found, abs=0.01)


def test_weights_count_rows_and_no_class_is_ruled_out():
    shares = {"training_priors": {"yes": 0.5, "no": 0.5}}
    weighted = estimate_priors(None, {"yes": [0.0, 1]}, sample_weight=[900, 100], **shares)
    assert weighted == pytest.approx({"no": 0.9, "yes": 0.1}, abs=1e-3)
    assert 0 < estimate_priors(None, {"yes": np.zeros(500)}, **shares)["yes"] < 0.002


def test_a_model_that_knows_nothing_gets_a_warning():
    with pytest.warns(CostHullWarning, match="give or take"):
        estimate_priors(None, np.tile([0.7, 0.3], (5000, 1)), training_priors=[0.7, 0.3])


@pytest.mark.parametrize(
    ("model", "X", "shares", "message"),
    [
        (None, [[0.5, 0.5]], None, "Give training_priors"),
        (None, np.empty((0, 2)), [0.5, 0.5], "no rows"),
        (None, [[0.5, 0.5]], [50, 50], "training_priors must be shares"),
        (LogisticRegression(), [[0.0]], [0.5, 0.5], "not a fitted classifier"),
    ],
)
def test_bad_input_is_refused(model, X, shares, message):
    with pytest.raises(InputError, match=message):
        estimate_priors(model, X, training_priors=shares)
