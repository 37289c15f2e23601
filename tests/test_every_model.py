"""Every kind of model and wrapper, through everything that takes a model."""

import json
import pickle
import sqlite3
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import MISS_COSTS as COSTS
from support import risks

import costhull
from costhull import InputError

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

X, y = risks(600, base=-1)
NEW, TRUTH = risks(300, base=-1, seed=1)


def tree(costs=COSTS, **options):
    return costhull.CostTreeClassifier(costs, cv=2, random_state=0, **options)


def wrapped(estimator):
    return costhull.MinimumCostClassifier(estimator, COSTS, cv=2, random_state=0)


def best_of(member):
    return costhull.BestOfClassifier({"one": member}, COSTS, cv=2, random_state=0)


def search(estimator):
    return costhull.TrainingCostSearchCV(estimator, COSTS, cv=2, random_state=0)


def scaled(last):
    return make_pipeline(StandardScaler().set_output(transform="pandas"), last)


# Each model, and whether it has rules, can be exported and can be saved.
MODELS = {
    "tree": (tree(), "rules export save"),
    "small tree": (tree(max_rules=4), "rules export save"),
    "constrained tree": (tree(constraints="recall(bad) >= 80%"), "rules export save"),
    "shaped tree": (tree(effort="high", max_depth=3), "rules export save"),
    "forest": (costhull.CostForestClassifier(COSTS, n_estimators=8, random_state=0), "save"),
    "blend": (costhull.CostBlendClassifier(COSTS, cv=2, random_state=0), "save"),
    "wrapped tree": (wrapped(tree(None)), "save"),
    "wrapped regression": (wrapped(LogisticRegression()), "policy"),
    "best of trees": (best_of(tree(None)), "rules export save"),
    "best of regressions": (best_of(LogisticRegression()), ""),
    "cover": (
        costhull.CoverClassifier(tree(None), COSTS, n_estimators=2, cv=2, random_state=0),
        "rules export save",
    ),
    "search over a tree": (search(tree(None)), "rules export save"),
    "search over a regression": (search(LogisticRegression()), ""),
    "pipeline of one step": (make_pipeline(tree()), "rules export save"),
    "pipeline": (scaled(tree()), "rules"),
    "grid search": (GridSearchCV(tree(), {"max_depth": [2, 3]}, cv=2), "rules export save"),
    "frozen": (FrozenEstimator(tree().fit(X, y)), "rules export save"),
}


@cache
def fitted(name):
    return MODELS[name][0].fit(X, y)


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


@pytest.fixture
def model(name):
    return fitted(name)


@pytest.fixture
def can(name):
    return MODELS[name][1].split()


def cost_of(model):
    decided = model.predict(NEW)
    return np.mean((decided != TRUTH) * np.where(TRUTH == "bad", 5, 1))


def test_evaluate(model, can):
    summary = costhull.evaluate(model, NEW, TRUTH, cv="prefit")
    assert summary.mean_cost == pytest.approx(cost_of(model))
    assert (summary.n_rules is not None) == ("rules" in can)
    assert summary.to_dict()["mean_cost"] == summary.mean_cost


def test_compare(model, can):
    result = costhull.compare({"it": model}, NEW, TRUTH, n_draws=100).results["it"]
    assert result.mean_cost == pytest.approx(cost_of(model))
    assert (result.n_rules is not None) == ("rules" in can)


def test_stability(name, model, can):
    if name == "constrained tree":
        with pytest.raises(InputError, match="has constraints"):
            costhull.cost_stability(model, NEW)
        return
    stability = costhull.cost_stability(model, NEW).to_dict()
    assert bool(stability["rules"]) == ("rules" in can)


def test_hull(name, model, can):
    if "rules" not in can:
        with pytest.raises(InputError, match="needs a fitted"):
            costhull.TreeHull(model)
        return
    best = costhull.TreeHull(model, NEW, TRUTH).best(COSTS)
    # It labels every leaf, also beneath searched rules, and knows of no constraint or tilt.
    cheapest = costhull.cheapest_decisions(model.predict_proba(NEW), COSTS, classes=["bad", "good"])
    by_leaves = costhull.mean_cost(TRUTH, cheapest, COSTS)
    assert best.cost == pytest.approx(cost_of(model) if name == "small tree" else by_leaves)


def test_export(model, can):
    if "policy" in can:
        scores = pd.DataFrame({"p_good": model.estimator_.predict_proba(NEW)[:, 1]})
        exec(costhull.export(model, "python"), code := {})
        assert [code["decide"](x) for x in scores.to_dict("records")] == model.predict(NEW).tolist()
        return
    if "export" not in can:
        with pytest.raises(InputError, match="earlier steps" if "rules" in can else "has no rules"):
            costhull.export(model, "sql")
        return
    with sqlite3.connect(":memory:") as db:
        NEW.to_sql("t", db)
        found = db.execute(f"SELECT {costhull.export(model, 'sql', dialect='sqlite')} FROM t")
        assert [row[0] for row in found] == model.predict(NEW).tolist()


def test_save(model, can, tmp_path):
    assert pickle.loads(pickle.dumps(model)).predict(NEW).tolist() == model.predict(NEW).tolist()
    if "save" not in can:
        with pytest.raises(InputError, match="cannot be saved"):
            costhull.save(model, tmp_path / "model.json")
        return
    costhull.save(model, tmp_path / "model.json")
    loaded = costhull.load(tmp_path / "model.json")
    assert loaded.predict(NEW).tolist() == model.predict(NEW).tolist()
    np.testing.assert_allclose(loaded.predict_proba(NEW), model.predict_proba(NEW))


def test_report(model, can, tmp_path):
    summary = costhull.evaluate(model, NEW, TRUTH, cv="prefit")
    costhull.write_report(summary, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert ('id="rule-table"' in page) == ("rules" in can)


def test_explain(model, can):
    if not hasattr(model, "explain"):
        model = wrapped(FrozenEstimator(model)).fit(X, y)
        can = ""
    rows = NEW[:40]
    explained = model.explain(rows)
    assert explained["decision"].tolist() == model.predict(rows).tolist()
    assert (explained["runner_up"] != explained["decision"]).all()
    assert explained["why"].str.startswith("Rule " if "rules" in can else "Probabilities").all()
    assert explained["reason_1"].str.match("x[0-4] is ").mean() > 0.9
    changed = explained.dropna(subset="changes")
    records = [rows.loc[at].to_dict() | json.loads(x) for at, x in changed["changes"].items()]
    assert len(records) > 30
    assert model.predict(records).tolist() == changed["would_decide"].tolist()
