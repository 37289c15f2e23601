import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import plain_tree, table

from costhull import (
    CostForestClassifier,
    InputError,
    MinimumCostClassifier,
    estimate_priors,
)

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
    weighted = estimate_priors(
        None, {"yes": [0.0, 1]}, sample_weight=[900, 100], counts=True, **shares
    )
    assert weighted == pytest.approx({"no": 0.9, "yes": 0.1}, abs=1e-3)
    assert 0 < estimate_priors(None, {"yes": np.zeros(500)}, **shares)["yes"] < 0.002


def test_the_scale_of_weights_changes_nothing():
    proba, weights = {"yes": [0.05, 0.05, 0.9] * 200}, np.tile([1.0, 2, 3], 200)
    small, large = (
        estimate_priors(
            None, proba, training_priors={"yes": 0.5, "no": 0.5}, sample_weight=weights * x
        )
        for x in (1e-6, 1e6)
    )
    assert small == pytest.approx(large)


def test_c10_an_estimate_too_uncertain_to_use_is_refused():
    with pytest.raises(InputError, match="cannot be estimated to within 10%"):
        estimate_priors(None, np.tile([0.7, 0.3], (5000, 1)), training_priors=[0.7, 0.3])
    # However many the new rows, 60 training rows say little of what each class looks like.
    model = plain_tree(random_state=0).fit(*draw([1 / 3] * 3, 60))
    with pytest.raises(InputError, match="cannot be estimated to within 10%"):
        estimate_priors(model, draw([1 / 3] * 3, 20_000, seed=1)[0])


MODELS = {
    "tree": plain_tree(random_state=0),
    "forest": CostForestClassifier(n_estimators=15, random_state=0),
    "any": MinimumCostClassifier(LogisticRegression(), random_state=0),
    "wrapped": MinimumCostClassifier(
        make_pipeline(StandardScaler(), plain_tree(smoothing=30)), random_state=0
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_c10_only_rows_that_changed_in_more_than_their_shares_are_refused(name):
    model = clone(MODELS[name]).fit(*draw([1 / 3] * 3, 4000))
    for shares, n_rows in (([0.7, 0.2, 0.1], 500), ([0.1, 0.1, 0.8], 50_000), ([1, 0, 0], 2000)):
        found = estimate_priors(model, draw(shares, n_rows, seed=1)[0])
        assert [*found.values()] == pytest.approx(shares, abs=0.08)
    X, _ = draw([1 / 3] * 3, 2000, seed=2)
    for changed in (X + 2, X / 4):
        with pytest.raises(InputError, match="changed in more than their class shares"):
            estimate_priors(model, changed)


def test_c10_probabilities_that_no_shares_explain_are_refused():
    shares = {"training_priors": {"yes": 0.05, "no": 0.95}}
    with pytest.raises(InputError, match="share of 'no' below 0"):
        estimate_priors(None, {"yes": np.linspace(0.1, 0.5, 1000)}, **shares)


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


@pytest.mark.parametrize("name", ["tree", "forest"])
def test_c10_a_bank_s_later_rows_are_refused(name):
    X, y = table("bank_marketing")
    X = X.drop(columns="duration")
    # The rows are in time order, and those of 2008 end here.
    end = int((X["month"] == "jan").argmax())
    model = clone(MODELS[name]).fit(X[:end], y[:end])
    for rows in (X[end:], X[40_000:42_500]):
        with pytest.raises(InputError, match="changed in more than their class shares"):
            estimate_priors(model, rows)
