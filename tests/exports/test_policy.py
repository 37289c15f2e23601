"""A policy around another library's model: saved apart from it, and run in each export."""

import json
import sqlite3

import duckdb
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

import costhull
from costhull import FrozenBooster, InputError, MinimumCostClassifier

COSTS = {
    "bad": {"good": "0.6 * amount", "review": "40 + 0.01 * amount"},
    "good": {"bad": "0.1 * amount", "review": "40 + 0.01 * amount"},
}
CAPS = ["share(review) <= 10%", "total(amount -> good) <= 200,000 per 1,000"]
SMALL = {"verbose": -1, "num_threads": 1, "num_leaves": 6}


def loans(n, seed):
    rng = np.random.default_rng(seed)
    town = pd.Categorical(rng.choice(["Ayr", "Ely", "Rye"], n))
    X = pd.DataFrame({"debt ratio": rng.normal(size=n), "town": town})
    X["amount"] = rng.lognormal(6.5, 0.6, n).round()
    odds = np.exp(2 * X["debt ratio"] + (X["town"] == "Ely") - 2)
    return X, np.where(rng.random(n) < odds / (1 + odds), "bad", "good")


(OLD, OLD_Y), (X, y), (NEW, _) = (loans(1500, seed) for seed in range(3))
FEATURES = ["debt ratio", "town"]


def by_exports(model, table):
    """Return the decisions of Python, SQLite and DuckDB."""
    code = {}
    exec(costhull.export(model, "python"), code)
    found = [[code["decide"](row) for row in table.to_dict("records")]]
    return found + [in_sql(model, table, dialect) for dialect in ("sqlite", "duckdb")]


def in_sql(model, table, dialect):
    query = f"SELECT {costhull.export(model, 'sql', dialect=dialect)} FROM t"
    db = sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect()
    table.to_sql("t", db) if dialect == "sqlite" else db.register("t", table)
    try:
        return [row[0] for row in db.execute(query).fetchall()]
    finally:
        db.close()


@pytest.fixture(scope="module")
def booster():
    data = lightgbm.Dataset(OLD[FEATURES], OLD_Y == "bad")
    return lightgbm.train({"objective": "binary", **SMALL}, data, 15)


@pytest.mark.parametrize(
    "settings",
    [
        {"constraints": CAPS},
        {"constraints": [*CAPS, "precision(good) >= 96%"], "priors": {"bad": 0.15}},
        {"training_priors": {"bad": 0.5}, "priors": {"bad": 0.1}, "tune": True},
    ],
)
def test_lightgbm_with_costs_by_row_and_caps(booster, settings, tmp_path):
    frozen = FrozenBooster(booster, ["good", "bad"])
    model = MinimumCostClassifier(frozen, COSTS, scores={"bad": "pd"}, **settings).fit(X, y)
    expected = model.predict(NEW).tolist()
    assert model.calibration_ is not None
    assert len(set(expected)) == 3
    assert all(x.surcharge for x in model.constraints_[:2])
    scored = pd.DataFrame({"pd": booster.predict(NEW[FEATURES]), "amount": NEW["amount"]})
    costhull.save(model, path := tmp_path / "policy.json")
    assert json.loads(path.read_text())["model"]["estimator"] is None
    assert costhull.load(path).predict(scored).tolist() == expected
    assert costhull.load(path, estimator=frozen).predict(NEW).tolist() == expected
    assert by_exports(model, scored) == [expected] * 3
    assert costhull.export(costhull.load(path), "sql") == costhull.export(model, "sql")


def test_a_model_that_was_fitted_here_is_not_dropped_silently(tmp_path):
    light = lightgbm.LGBMClassifier(n_estimators=10, **SMALL)
    model = MinimumCostClassifier(light, COSTS, constraints=CAPS, cv=2, random_state=0).fit(X, y)
    with pytest.raises(InputError, match=r"save model\.policy_"):
        costhull.save(model, tmp_path / "policy.json")
    costhull.save(model.policy_, tmp_path / "policy.json")
    again = costhull.load(tmp_path / "policy.json", estimator=model.estimator_)
    assert again.predict(NEW).tolist() == model.predict(NEW).tolist()
    scored = NEW[["amount"]].assign(p_good=model.estimator_.predict_proba(NEW)[:, 1])
    assert by_exports(model, scored) == [model.predict(NEW).tolist()] * 3


@pytest.mark.parametrize(
    ("costs", "priors"),
    [
        (None, None),
        ([[0, 1, 1], [4, 0, 1], [9, 3, 0]], None),
        ([[-1, 0, 0], [9, 0, 0], [0, 0, 0]], None),
        ([[0, 1, 1e12], [4, 0, 1e12], [9, 3, 1e12]], None),
        ([[0, 1, 1], [4, 0, 1], [9, 3, 0]], [0.5, 0.5, 0]),
    ],
)
@pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
def test_ties_fall_alike(costs, priors):
    votes = [(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)]
    table = pd.DataFrame(np.array(votes) / 20, columns=["prob_0", "prob_1", "prob_2"])
    classes = np.resize([0, 1, 2, 2, 1, 2], len(table))
    options = {"calibration": False, "tune": False, "priors": priors}
    model = MinimumCostClassifier(None, costs, **options).fit(table, classes)
    assert by_exports(model, table) == [model.predict(table).tolist()] * 3


@pytest.mark.parametrize(
    ("score", "amount"), [(None, 5.0), (1.5, 5.0), ("high", 5.0), (0.5, None), (0.5, -5.0)]
)
def test_every_route_stops_at_a_bad_cell(score, amount):
    name = 'it\'s "pd"'
    scores = pd.DataFrame({name: 1 / (1 + np.exp(-X["debt ratio"])), "amount": X["amount"]})
    model = MinimumCostClassifier(None, COSTS, scores={"bad": name}, constraints=CAPS[1])
    model.fit(scores[:400], y[:400])
    row, code = {name: score, "amount": amount}, {}
    exec(costhull.export(model, "python"), code)
    with pytest.raises(ValueError, match=r"pd|amount"):
        code["decide"](row)
    with pytest.raises(InputError):
        model.predict(pd.DataFrame([row]))
    for dialect in ("sqlite", "duckdb"):
        with pytest.raises((sqlite3.Error, duckdb.Error), match="costhull: "):
            in_sql(model, pd.DataFrame([row]), dialect)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_bare_booster_gives_its_own_probabilities(library, n_classes):
    old, classes = (np.digitize(x["debt ratio"], [0, 1][: n_classes - 1]) for x in (OLD, X))
    more = {"num_class": 3} if n_classes == 3 else {}
    if library == "lightgbm":
        params = {"objective": "multiclass" if more else "binary", **SMALL, **more}
        trained = lightgbm.train(params, lightgbm.Dataset(OLD[FEATURES], old), 3)
        own = trained.predict(NEW[FEATURES])
    else:
        params = {"objective": "multi:softprob" if more else "binary:logistic", "nthread": 1}
        data = xgboost.DMatrix(OLD[FEATURES], old, enable_categorical=True)
        trained = xgboost.train(params | more, data, 3)
        own = trained.predict(xgboost.DMatrix(NEW[FEATURES], enable_categorical=True))
    for given in (trained, FrozenEstimator(trained)):
        model = clone(MinimumCostClassifier(given, calibration=False, tune=False)).fit(X, classes)
        proba = model.predict_proba(NEW[["amount", "town", "debt ratio"]])
        assert (proba if more else proba[:, 1]) == pytest.approx(own, abs=1e-6)
        assert model.score(X, classes) > 0.5


def test_text_from_polars_is_a_category_to_lightgbm(booster):
    table = pl.DataFrame({"town": NEW["town"].tolist(), "debt ratio": NEW["debt ratio"].tolist()})
    found = FrozenBooster(booster).predict_proba(table)[:, 1]
    assert np.array_equal(found, booster.predict(NEW[FEATURES]))


def test_evaluate_refits_the_policy_and_never_the_booster(booster):
    model = MinimumCostClassifier(FrozenBooster(booster, ["good", "bad"]), COSTS)
    with pytest.warns(costhull.CostHullWarning, match="frozen"):
        summary = costhull.evaluate(model, X, y, cv=2)
    assert [fold.model.estimator_.booster for fold in summary.folds] == [booster] * 2


def test_refusals(booster, tmp_path):
    with pytest.raises(InputError, match=r"Say which is which: FrozenBooster"):
        MinimumCostClassifier(booster, COSTS).fit(X, y)
    with pytest.raises(InputError, match="has 2 classes"):
        FrozenBooster(booster, ["good", "bad", "worse"])
    with pytest.raises(InputError, match="'regression', which gives no probabilities"):
        FrozenBooster(lightgbm.train(SMALL, lightgbm.Dataset(X[FEATURES], X["amount"]), 1))
    frozen = FrozenBooster(booster, ["good", "bad"])
    with pytest.raises(InputError, match="trained on the column 'town'"):
        frozen.predict(X.drop(columns="town"))
    with pytest.raises(InputError, match="scores names 'fraud', but the classes are"):
        MinimumCostClassifier(frozen, scores={"fraud": "pd"}).fit(X, y)
    model = MinimumCostClassifier(frozen, scores={"bad": "pd"}).fit(X, y)
    with pytest.raises(InputError, match="read from the column 'pd'"):
        model.policy_.predict(pd.DataFrame({"bad": [1.0]}))
    with pytest.raises(InputError, match="Export it as sql or python"):
        costhull.export(model, "dot")
    costhull.save(model, tmp_path / "policy.json")
    with pytest.raises(InputError, match="The policy has the classes"):
        costhull.load(tmp_path / "policy.json", estimator=booster)
