"""Tables on which held-out figures are too good."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from support import MISS_COSTS, plain_tree, risks

from costhull import (
    MinimumCostClassifier,
    evaluate,
    mean_cost,
)

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

COSTS = {0: {1: 1}, 1: {0: 4}}
TREE = plain_tree(COSTS, smoothing=30)


def table(n=1500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.random(n).round(2) for name in ("risk", "noise", "amount")})
    return X, (rng.random(n) < X["risk"] ** 2).astype(int).to_numpy()


def doubts(X, y, model=TREE, cv=3, **options):
    return " ".join(evaluate(model, X, y, cv=cv, **options).warnings)


@pytest.mark.parametrize("kind", ["number", "category", "gap", "sorted_id", "none"])
def test_leaks(kind):
    X, y = table()
    flipped = np.where(np.arange(len(y)) % 200 == 0, 1 - y, y)
    X["late"] = {
        "number": flipped * 10 + X["noise"],
        "category": np.where(flipped, "written off", np.where(X["noise"] > 0.5, "open", "paid")),
        "gap": X["noise"].where(flipped == 1),
        "sorted_id": np.argsort(np.argsort(y, kind="stable")),
        "none": y + 3 * X["noise"],
    }[kind]
    found = doubts(X, y)
    assert found.count("given away") == found.count("'late'") == (kind != "none")


def test_a_column_that_the_model_does_not_read_is_no_leak():
    X, y = table()
    X["late"] = y
    for columns, leaks in ((["risk"], False), (["risk", "late"], True)):
        model = make_pipeline(
            make_column_transformer(("passthrough", columns)), LogisticRegression()
        )
        assert ("'late'" in doubts(X, y, model, costs=COSTS)) == leaks


def test_good_probabilities_are_no_leak():
    X, y = table()
    proba = pd.DataFrame({"p_1": 0.8 * y + 0.2 * X["noise"]})
    assert "given away" not in doubts(proba, y, MinimumCostClassifier(None, COSTS))


def with_leak(n=3000, filled=0.95, usual=np.nan, seed=0):
    X, y = risks(n, seed=seed)
    rng = np.random.default_rng(seed)
    late = (y == "bad") & (rng.random(n) < filled)
    return X.assign(late=np.where(late, rng.lognormal(size=n), usual)), y


@pytest.mark.parametrize(("filled", "usual"), [(0.95, np.nan), (0.6, np.nan), (0.7, 0)])
def test_c13_a_partial_leak_is_named_beside_the_saving_without_it(filled, usual):
    X, y = with_leak(filled=filled, usual=usual)
    model = plain_tree(MISS_COSTS, random_state=0)
    summary, clean = evaluate(model, X, y), evaluate(model, X.drop(columns="late"), y)
    assert summary.leak.columns == ("late",)
    assert summary.leak.savings == pytest.approx(clean.savings)
    assert clean.leak is None
    assert summary.to_dict()["leak"]["mean_cost"] == pytest.approx(clean.mean_cost)
    ending = " ".join(repr(summary).split("\n\n")[-1].split())
    assert ending.startswith("But 'late' alone all but gives the class away. Without it")
    assert f"{clean.savings:.0%} better" in ending


def test_a_leaks_twin_is_left_out_with_it():
    X, y = with_leak()
    summary = evaluate(plain_tree(MISS_COSTS), X.assign(twin=X["late"] * 2), y, cv=3)
    assert set(summary.leak.columns) == {"late", "twin"}
    assert summary.leak.savings < 0.6


def test_on_test_rows_a_leak_is_measured_as_not_yet_filled_in():
    model, (X, y) = plain_tree(MISS_COSTS).fit(*with_leak()), with_leak(seed=1)
    expected = mean_cost(y, model.predict(X.assign(late=np.nan)), MISS_COSTS)
    assert evaluate(model, X, y, cv="prefit").leak.mean_cost == pytest.approx(expected)


def test_c11_a_small_tree_is_held_against_a_cost_blind_one_of_its_size():
    (X, y), (new, actual) = risks(3000), risks(3000, seed=1)
    model = plain_tree(MISS_COSTS, max_rules=3, random_state=0).fit(X, y)
    blind = plain_tree(max_rules=3, random_state=0).fit(X, y)
    ignoring = evaluate(model, new, actual, cv="prefit").baselines[-1]
    assert ignoring.mean_cost == pytest.approx(mean_cost(actual, blind.predict(new), MISS_COSTS))
    assert ignoring.saved > 0


def test_other_terms_than_the_models_own():
    X, y = table()
    assert "other priors" in doubts(X, y, priors={1: 0.05})
    assert "other costs" in doubts(X, y, costs={0: {1: 2}, 1: {0: 4}})
    own = plain_tree(COSTS, smoothing=30, priors={0: 0.95})
    assert not doubts(X, y, own, priors={1: 0.05}, costs=COSTS)
