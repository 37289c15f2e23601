"""Forests and blends, which learn from a sample of a Dask frame."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import MISS_COSTS, risks

import costhull

MODELS = [
    costhull.CostForestClassifier(MISS_COSTS, n_estimators=20, random_state=0),
    costhull.CostBlendClassifier(MISS_COSTS, cv=2, random_state=0),
]


def test_a_small_table_is_taken_whole(make_table, spread, costs):
    X, y = make_table(600)
    model = costhull.CostForestClassifier(costs, n_estimators=5, random_state=0)
    found = clone(model).fit(*spread(3, X, y))
    np.testing.assert_array_equal(found.predict_proba(X), model.fit(X, y).predict_proba(X))
    assert costhull.evaluate(model, *spread(3, X, y), cv=2).savings > 0.1


@pytest.mark.parametrize("model", MODELS)
def test_a_sample_keeps_rare_rows_and_the_tables_class_shares(model, spread, monkeypatch, tmp_path):
    monkeypatch.setattr("costhull.cluster._sample.MOST_SAMPLED", 2500)
    X, y = risks(40_000, base=-7)
    truth, y = expit(X.to_numpy()[:, :3] @ [1.5, 1, -0.7] - 7), X.assign(y=y)["y"]
    model = clone(model).set_params(constraints="recall(bad) >= 80%").fit(*spread(4, X, y))
    n_bad = (y == "bad").sum()
    assert model.class_counts_.tolist() == [n_bad, 40_000 - n_bad]
    # The sample's share is 15 times the table's.
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(truth.mean(), rel=0.25)
    assert 0.8 <= truth[model.predict(X) == "bad"].sum() / truth.sum() < 0.95
    assert model._state.held_out.evidence[0] == pytest.approx(n_bad, rel=0.02)
    assert model._state.held_out.evidence[1] < 2500
    costhull.save(model, tmp_path / "model.json")
    loaded = costhull.load(tmp_path / "model.json")
    np.testing.assert_allclose(loaded.predict_proba(X[:99]), model.predict_proba(X[:99]))


def test_rules_are_searched_on_a_worker_and_counted_on_every_row(spread, monkeypatch):
    monkeypatch.setattr("costhull.cluster._sample.MOST_SAMPLED", 1500)
    X, y = risks(8000, base=-4)
    costs, lazy = {"good": {"bad": 1}, "bad": {"good": 15}}, spread(4, X, pd.Series(y))
    model = costhull.CostTreeClassifier(costs, max_rules=8, random_state=0).fit(*lazy)
    bad = np.bincount(model.rule_numbers(X), y == "bad")[1:]
    assert [rule.counts["bad"] for rule in model.rules()] == bad.tolist()
    assert model.tree_.counts[0].sum() == 8000
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx((y == "bad").mean(), rel=0.2)
    assert model.score(*risks(8000, base=-4, seed=1)) > 0.4

    capped = model.set_params(constraints="share(bad) <= 10%", cv=2).fit(*lazy)
    assert 0.06 < (capped.predict(risks(8000, base=-4, seed=1)[0]) == "bad").mean() <= 0.1


def test_a_users_teacher_gets_gaps_in_text_as_it_does_in_memory(dd):
    X, y = risks(400)
    X = X.assign(kind=pd.Series(np.where(X.x0 > 0, "high", "low"), dtype=object).where(X.x1 < 1))
    text = make_pipeline(SimpleImputer(strategy="constant"), OneHotEncoder())
    columns = make_column_transformer((text, ["kind"]), remainder="passthrough")
    teacher = make_pipeline(columns, LogisticRegression())
    model = costhull.CostTreeClassifier(MISS_COSTS, teacher=teacher, max_rules=4, random_state=0)
    lazy = dd.from_pandas(X.assign(y=y), npartitions=2)
    found = clone(model).fit(lazy[[*X]], lazy["y"])
    assert str(found.rules()) == str(model.fit(X, y).rules())
