"""Weights say how much rows matter; counts are declared, and act as repeated rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import MISS_COSTS, plain_tree, risks

import costhull
from costhull import CostForestClassifier, InputError, MinimumCostClassifier

MODELS = {
    "tree": lambda **x: plain_tree(MISS_COSTS, random_state=0, **x),
    "forest": lambda **x: CostForestClassifier(MISS_COSTS, n_estimators=10, random_state=0, **x),
    "wrapper": lambda **x: MinimumCostClassifier(
        LogisticRegression(C=0.01), MISS_COSTS, random_state=0, **x
    ),
    "best of": lambda **x: costhull.BestOfClassifier(
        {"tree": MODELS["tree"]()}, MISS_COSTS, random_state=0, **x
    ),
    "search": lambda **x: costhull.TrainingCostSearchCV(
        LogisticRegression(C=0.01), MISS_COSTS, random_state=0, **x
    ),
}


def summary_table():
    """Twelve cells, each with cases of both classes."""
    cells = pd.DataFrame([(a, b) for a in "pqrs" for b in "xyz"] * 2, columns=["a", "b"])
    bad = np.arange(12) * 15 + 10
    return cells, np.repeat(["bad", "good"], 12), np.append(bad, 400 - bad)


def test_c1_whole_weights_on_noise_save_nothing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abcde"), (2000, 5)), columns=list("vwxyz"))
    y, weights = rng.choice(["good", "bad"], 2000), rng.integers(1, 100, 2000)
    summary = costhull.evaluate(MODELS["tree"](), X, y, sample_weight=weights)
    assert summary.savings < 0.02
    assert summary.mean_cost == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("name", MODELS)
def test_c2_the_scale_of_weights_changes_nothing(name):
    X, y = risks(600)
    weights = np.random.default_rng(1).integers(1, 1001, len(y))
    first, *others = (
        MODELS[name]().fit(X, y, weights / by).predict_proba(X)
        for by in (1, weights.sum(), weights.mean(), 1e-200)
    )
    for other in others:
        np.testing.assert_array_equal(other, first)


def test_equal_weights_are_no_weights():
    X, y = risks(400)
    plain = costhull.evaluate(MODELS["tree"](), X, y)
    weighted = costhull.evaluate(MODELS["tree"](), X, y, sample_weight=np.full(400, 7))
    assert weighted.mean_cost_interval == pytest.approx(plain.mean_cost_interval)


@pytest.mark.parametrize("cv", [5, "prefit"])
def test_counts_are_measured_as_the_repeated_rows_are(cv):
    X, y, counts = summary_table()
    rows = np.repeat(np.arange(24), counts)
    model = MODELS["tree"]().fit(X.iloc[rows[::2]], y[rows[::2]])
    counted = costhull.evaluate(model, X, y, sample_weight=counts, counts=True, cv=cv)
    repeated = costhull.evaluate(model, X.iloc[rows], y[rows], cv=cv)
    assert counted.classes == repeated.classes
    assert counted.mean_cost_interval == pytest.approx(repeated.mean_cost_interval, abs=0.02)
    weighted = costhull.evaluate(model, X, y, sample_weight=counts, cv=cv)
    assert np.ptp(weighted.mean_cost_interval) > 5 * np.ptp(counted.mean_cost_interval)


@pytest.mark.parametrize("inside", [False, True])
def test_a_wrapper_and_its_model_agree_on_counts(inside):
    X, y, counts = summary_table()
    model = MinimumCostClassifier(MODELS["tree"](counts=inside), MISS_COSTS, counts=not inside)
    model.fit(X, y, counts)
    assert model.class_counts_.sum() == model.estimator_.class_counts_.sum() == 4800


@pytest.mark.parametrize("name", MODELS)
def test_counts_must_be_whole_and_in_sample_weight(name):
    X, y = risks(50)
    with pytest.raises(InputError, match=r"whole numbers.* 1\.5 at position 0"):
        MODELS[name](counts=True).fit(X, y, np.full(50, 1.5))
    with pytest.raises(InputError, match="go in sample_weight"):
        MODELS[name](counts=np.ones(50)).fit(X, y)
