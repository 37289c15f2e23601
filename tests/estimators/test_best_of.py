import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import plain_tree

import costhull
from costhull import (
    BestOfClassifier,
    CostHullWarning,
    CoverClassifier,
    InputError,
    mean_cost,
)
from costhull.roc import regret_bounds

MISS, ALARM = [[0, 1], [20, 0]], [[0, 20], [1, 0]]
REVIEW = {0: {1: 3, "review": 0.6}, 1: {0: 5, "review": 0.6}}


def rows(seed, n=1500):
    """One column finds sure negatives, and the other sure positives."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n)
    sure = rng.random(n) < 0.6
    columns = {"clear": sure & (y == 0), "alarm": sure & (y == 1), "amount": rng.uniform(1, 40, n)}
    return pd.DataFrame(columns).astype(float), y


def tree(**options):
    return plain_tree(smoothing=10, **options)


@pytest.fixture(scope="module")
def members():
    X, y = rows(0)
    return {name: tree().fit(X[[name]], y) for name in ("clear", "alarm")}


@parametrize_with_checks(
    [
        BestOfClassifier({"a": LogisticRegression()}, counts=True, cv=2),
        CoverClassifier(tree(), counts=True, n_estimators=2, cv=2),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_costs_choose_the_member(members):
    X, y = rows(1)
    model = BestOfClassifier(members, MISS).fit(X, y)
    other = model.with_costs(ALARM)
    assert (model.best_name_, other.best_name_) == ("clear", "alarm")
    assert model.estimators_["clear"] is members["clear"]
    for name, member in members.items():
        expected = mean_cost(y, member.with_costs(ALARM).predict(X), ALARM)
        assert other.held_out_costs_[name] == pytest.approx(expected)
    np.testing.assert_array_equal(other.predict(X), other.best_estimator_.predict(X))
    assert model.with_costs(None, priors=[0.95, 0.05]).best_name_ == "alarm"


def test_frozen_members_survive_cloning(members):
    frozen = [(name, FrozenEstimator(member)) for name, member in members.items()]
    assert clone(BestOfClassifier(frozen, ALARM)).fit(*rows(1)).estimators_ == members


def test_unfitted_members_are_cross_validated():
    X, y = make_classification(300, 5, random_state=0)
    cv, cells = KFold(3), np.array(MISS)
    model = BestOfClassifier({"tree": tree(), "line": LogisticRegression()}, MISS, cv=cv).fit(X, y)
    proba = cross_val_predict(LogisticRegression(), X, y, cv=cv, method="predict_proba")
    assert model.held_out_costs_["line"] == pytest.approx(
        mean_cost(y, (proba @ cells).argmin(axis=1), MISS)
    )


def test_constraints_and_formulas_choose_too(members):
    X, y = rows(1)
    model = BestOfClassifier(members, {0: {1: "amount"}, 1: {0: 1}}).fit(X, y)
    assert model.best_name_ == "alarm"
    assert model.held_out_costs_["alarm"] == pytest.approx(
        mean_cost(y, model.predict(X), model.costs_, X=X)
    )
    caught = model.with_costs(None, constraints=["recall(1) >= 95%"])
    assert caught.best_name_ == "clear"
    assert caught.predict(X)[y == 1].mean() >= 0.95


def test_members_fitted_on_the_same_rows_are_noticed(members):
    with pytest.warns(CostHullWarning, match="look better than it is"):
        BestOfClassifier(members, MISS).fit(*rows(0))


@pytest.mark.parametrize("strategy", ["regret", "random", "midpoint", "normal", "angles", "axis"])
def test_a_cover_of_stumps_beats_relabelling_one(strategy):
    X, y = rows(0)
    cover = CoverClassifier(
        tree(max_depth=1), n_estimators=6, strategy=strategy, cv=2, random_state=0
    ).fit(X, y)
    single, (new, actual) = tree(max_depth=1).fit(X, y), rows(1)
    np.testing.assert_allclose(
        cover.estimators_["tree 1"].predict_proba(new), single.predict_proba(new)
    )
    paid = [
        sum(mean_cost(actual, model.with_costs(c).predict(new), c) for c in (MISS, ALARM))
        for model in (cover, single)
    ]
    assert paid[0] < 0.7 * paid[1]
    assert len({str(costs) for costs in cover.training_costs_.values()}) > 2


def test_growing_ignores_the_costs_in_force():
    X, y = make_classification(300, 6, n_informative=4, n_classes=3, random_state=0)
    costs = [[0, 1, 4], [7, 0, 2], [3, 9, 0]]
    cover = CoverClassifier(tree(), n_estimators=3, cv=2, random_state=0)
    refit = clone(cover).set_params(costs=costs).fit(X, y)
    assert cover.fit(X, y).with_costs(costs).held_out_costs_ == refit.held_out_costs_


def test_regret_bounds_hold_and_vanish_at_the_targets():
    rng = np.random.default_rng(0)
    points, probes = rng.random((40, 6)), rng.dirichlet(np.ones(6), 50)
    least = (probes @ points.T).min(axis=1)
    found = (probes @ points[(probes[:8] @ points.T).argmin(axis=1)].T).min(axis=1)
    bounds = regret_bounds(probes, found, probes[:8], least[:8])
    assert (bounds >= found - least - 1e-9).all()
    np.testing.assert_allclose(bounds[:8], 0, atol=1e-9)


@pytest.mark.parametrize("kind", ["best_of", "cover"])
def test_a_loaded_model_chooses_as_the_saved_one(kind, members, tmp_path):
    X, y = rows(1)
    cover = CoverClassifier(tree(max_depth=1), REVIEW, n_estimators=3, cv=2, random_state=0)
    model = (cover if kind == "cover" else BestOfClassifier(members, REVIEW)).fit(X, y)
    costhull.save(model, tmp_path / "m.json")
    loaded = costhull.load(tmp_path / "m.json")
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    for costs in (MISS, ALARM):
        assert loaded.with_costs(costs).held_out_costs_ == model.with_costs(costs).held_out_costs_
    if kind == "cover":
        assert clone(loaded).fit(X, y).held_out_costs_ == model.held_out_costs_
    document = json.loads((tmp_path / "m.json").read_text())
    document["model"]["best"] = "another"
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"damaged: model\.best must be one of"):
        costhull.load(tmp_path / "m.json")


def test_a_foreign_member_cannot_be_saved(tmp_path):
    model = BestOfClassifier({"line": LogisticRegression()}, cv=2).fit(*rows(0))
    with pytest.raises(InputError, match="The member 'line'"):
        costhull.save(model, tmp_path / "m.json")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (BestOfClassifier([]), "one or more"),
        (BestOfClassifier([("a", tree()), ("a", tree())]), "different names"),
        (BestOfClassifier({"svm": LinearSVC()}), "'svm' is no classifier with predict_proba"),
        (CoverClassifier(LogisticRegression()), "cannot be grown for given costs"),
        (CoverClassifier(strategy="best"), "use one of 'regret'"),
        (CoverClassifier(n_estimators=0), "n_estimators is 0"),
    ],
)
def test_bad_settings(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*rows(0, 50))
