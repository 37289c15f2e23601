"""Unfitted models are cross-validated on the same folds."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier
from support import plain_tree

import costhull
from costhull import CostForestClassifier, InputError, TimeFolds, compare

COSTS = {"good": {"bad": 1}, "bad": {"good": 4}}
pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"])
y = np.where(X["a"] + rng.normal(size=400) > 0.8, "bad", "good")


def tree(costs=None, **params):
    return plain_tree(costs, smoothing=10, random_state=0, **params)


@pytest.mark.parametrize(
    ("params", "options"),
    [
        ({}, {}),
        ({"priors": {"bad": 0.1}}, {}),
        ({}, {"sample_weight": rng.random(400)}),
        ({}, {"sample_weight": rng.integers(0, 4, 400), "counts": True}),
        ({}, {"groups": np.arange(400) // 7}),
        ({}, {"groups": np.arange(400), "cv": TimeFolds(3)}),
        ({}, {"cv": ShuffleSplit(3, test_size=0.6, random_state=1)}),
        ({"constraints": ["share(bad) <= 30%"], "cv": 2}, {}),
    ],
)
def test_each_model_has_the_cost_that_evaluate_gives_it(params, options):
    options = {"cv": 2} | options
    models = {"tree": tree(COSTS, **params), "stump": tree(COSTS, max_depth=1, **params)}
    found = compare(models, X, y, n_draws=100, **options)
    summaries = {name: costhull.evaluate(x, X, y, **options) for name, x in models.items()}
    # Under a cap, all share the baseline of the model that spends most.
    baseline = max(summaries.values(), key=lambda x: x.decision_shares["bad"]).baseline_cost
    for name, model in models.items():
        summary = summaries[name]
        assert found.results[name].mean_cost == pytest.approx(summary.mean_cost)
        assert found.results[name].savings == pytest.approx(1 - summary.mean_cost / baseline)
        assert found.results[name].n_rules == summary.n_rules
        assert not hasattr(model, "classes_")


def test_other_libraries_models_and_columns_take_part():
    cv, current = KFold(3), np.where(X["b"] > 0, "bad", "good")
    proba = cross_val_predict(LogisticRegression(), X, y, cv=cv, method="predict_proba")
    models = {"logistic": LogisticRegression(), "by hand": proba}
    found = compare(models, X, y, costs=COSTS, cv=cv, baseline=current, n_draws=100)
    assert found.results["by hand"].same_as == "logistic"
    in_use = found.results["policy in use"].mean_cost
    assert in_use == pytest.approx(costhull.mean_cost(y, current, COSTS))


def test_a_splitter_that_shuffles_anew_gives_all_the_same_folds():
    forest = CostForestClassifier(n_estimators=3, random_state=0)
    found = compare({"a": forest, "b": forest}, X, y, costs=COSTS, cv=KFold(2, shuffle=True))
    assert found.results["b"].same_as == "a"


def test_models_learn_with_each_range_at_its_middle():
    ranged = {"good": {"bad": -1}, "bad": {"good": "-8..-2"}}
    found = compare({"t": tree()}, X, y, costs=ranged, benefits=True, cv=2, n_draws=100)
    assert found.summaries["t"].model.costs_["bad", "good"] == pytest.approx(4)
    assert "earns -8 to -2" in str(found)


def test_a_lead_that_comes_from_one_period_wins_nothing():
    times, rows = np.arange(3000), np.random.default_rng(1).random((3000, 1))
    actual = np.where(rows[:, 0] > 0.5, "bad", "good")
    erring = np.where(times >= 2500, "good", actual)
    models = {"tree": DecisionTreeClassifier(max_depth=1), "erring": erring}
    assert compare(models, rows, actual, costs=COSTS, n_draws=100).winner == "tree"
    by_time = compare(models, rows, actual, costs=COSTS, cv=TimeFolds(5), groups=times)
    assert (by_time.best, by_time.winner) == ("tree", None)


def test_bad_input():
    with pytest.raises(InputError, match="No model is left to fit"):
        compare({"a": y}, X, y, cv=3)
    with pytest.raises(InputError, match="'short' has 10 rows"):
        compare({"t": tree(), "short": y[:10]}, X, y, cv=2)
    with pytest.raises(InputError, match="different costs"):
        compare({"a": tree(COSTS), "b": tree([[0, 1], [1, 0]])}, X, y)
