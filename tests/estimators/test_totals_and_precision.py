"""Every model keeps a total and a precision, and all that reads a model follows them."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import costhull
from costhull import CostForestClassifier, CostTreeClassifier, InputError, RowCosts

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

COSTS = {"bad": {"good": 3, "review": 0.9}, "good": {"bad": 1, "review": 0.9}}
BOTH = ["total(amount -> good) <= 250,000 per 1,000", "precision(bad) >= 75%"]
SETTINGS = {"constraints": BOTH, "random_state": 0}


def loans(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": rng.normal(size=n), "amount": rng.lognormal(6.5, 0.6, n).round()})
    return X, np.where(rng.random(n) < 1 / (1 + np.exp(1.5 - 2.5 * X["debt"])), "bad", "good")


(X, y), (NEW, TRUTH) = loans(2000, 0), loans(8000, 1)
MODELS = {
    "tree": CostTreeClassifier(COSTS, max_rules=4, cv=2, constraints=BOTH[:1], random_state=0),
    "forest": CostForestClassifier(COSTS, n_estimators=15, max_depth=5, **SETTINGS),
    "blend": costhull.CostBlendClassifier(COSTS, cv=2, **SETTINGS),
    "wrapped": costhull.MinimumCostClassifier(
        CostTreeClassifier(effort="normal"), COSTS, cv=2, **SETTINGS
    ),
}


def figures(decided, weights=None):
    lent = 1000 * np.average(NEW["amount"] * (decided == "good"), weights=weights)
    flagged = decided == "bad"
    return lent, np.average(
        TRUTH[flagged] == "bad", weights=None if weights is None else weights[flagged]
    )


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param].fit(X, y)


def test_they_hold_on_new_rows_and_after_saving(model, tmp_path):
    lent, precision = figures(decided := model.predict(NEW))
    assert 150_000 < lent < 255_000
    assert precision > 0.73 or BOTH[1] not in model.constraints
    assert all(result.surcharge for result in model.constraints_)
    assert np.array_equal(model.decide(NEW)["decision"], decided)
    costhull.save(model, tmp_path / "model.json")
    loaded = costhull.load(tmp_path / "model.json")
    assert np.array_equal(loaded.predict(NEW), decided)
    shifted = loaded.with_costs(priors={"bad": 0.4}, constraints=BOTH[0].replace("250", "180"))
    weights = np.where(TRUTH == "bad", 0.4, 0.6) / np.where(
        TRUTH == "bad", *np.unique(TRUTH, return_counts=True)[1]
    )
    assert 120_000 < figures(shifted.predict(NEW), weights)[0] < 185_000


def test_a_trees_rules_exports_and_notes_name_the_amount():
    tree = CostTreeClassifier(COSTS, effort="normal", cv=3, **SETTINGS).fit(X, y)
    assert figures(tree.predict(NEW))[1] > 0.73
    rows, code = NEW[:500], {}
    assert "amount" in str(tree.rules())
    exec(costhull.export(tree, "python"), code)
    assert [code["decide"](row) for row in rows.to_dict("records")] == tree.predict(rows).tolist()
    with sqlite3.connect(":memory:") as db:
        rows.to_sql("t", db)
        found = db.execute(f"SELECT {costhull.export(tree, 'sql')} FROM t").fetchall()
    assert [x for (x,) in found] == tree.predict(rows).tolist()
    assert "on each unit of amount" in " ".join(tree.explain(rows)["why"])


def test_with_row_costs_weights_and_a_capacity():
    def priced(table):
        return RowCosts({"bad": {"good": table["amount"] / 200}, "good": {"bad": 1}})

    model = costhull.MinimumCostClassifier(
        LogisticRegression(), constraints=BOTH[0], cv=2, random_state=0
    )
    model.fit(X, y, 1 + (X["amount"] > 700), row_costs=priced(X))
    decided = model.predict(NEW, row_costs=priced(NEW))
    assert 210_000 < figures(decided, np.asarray(1 + (NEW["amount"] > 700)))[0] < 255_000
    fewer = model.decide(NEW, row_costs=priced(NEW), capacity={"good": 1000})["decision"]
    assert (fewer == "good").sum() == 1000
    assert (decided[fewer == "good"] == "good").all()


def test_amounts_must_be_there_and_as_given():
    forest = CostForestClassifier(COSTS, n_estimators=2, **SETTINGS)
    for table, message in [
        (X.to_numpy(), "no such column"),
        (X.assign(amount=X["amount"] - 300), "missing, negative or infinite"),
        (X.assign(amount=X["amount"].where(X["debt"] < 2)), "missing, negative or infinite"),
    ]:
        with pytest.raises(InputError, match=message):
            forest.fit(table, y)
    scaler = StandardScaler(with_mean=False).set_output(transform="pandas")
    with pytest.raises(InputError, match="A total sums 'amount', which an earlier step"):
        make_pipeline(scaler, forest).fit(X, y)
    with pytest.raises(InputError, match="Fit it again with this constraint"):
        forest.set_params(constraints=None).fit(X, y).with_costs(constraints=BOTH[0])
