"""Suggested changes: each gives its decision, and on small trees none is smaller."""

import itertools
import json

import numpy as np
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import plain_tree, risks

import costhull
from costhull import (
    CostBlendClassifier,
    CostForestClassifier,
    MinimumCostClassifier,
    RowCosts,
)

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

COSTS = {"ok": {"bad": 1, "review": 0.45}, "bad": {"ok": 3, "review": 0.6}}
BY_AMOUNT = {"ok": {"bad": 1, "review": 0.45}, "bad": {"ok": "0.03 * amount", "review": 0.6}}


def tree(costs=COSTS, **options):
    return plain_tree(costs, **{"effort": "normal", "cv": 2, "random_state": 0} | options)


def forest(costs=COSTS, **options):
    return CostForestClassifier(costs, n_estimators=8, random_state=0, **options)


def regression():
    columns = make_column_transformer(
        (OneHotEncoder(), ["job", "grade"]),
        (make_pipeline(SimpleImputer(), StandardScaler()), ["debt", "owner", "amount"]),
    )
    return make_pipeline(columns, LogisticRegression())


def wrapped(estimator, costs=COSTS, **options):
    return MinimumCostClassifier(estimator, costs, cv=2, random_state=0, **options)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (tree(), {}),
        (tree(), {"toward": "review", "fixed": ["a"]}),
        (tree(max_rules=5, priors={"bad": 0.2}), {"toward": "ok"}),
        (tree({"ok": {"bad": 1}, "bad": {"ok": "0.3 * amount"}}), {}),
        (tree({"ok": {"bad": "1 + 0.2 * a"}, "bad": {"ok": "0.3 * amount"}}), {"fixed": "a"}),
        (wrapped(tree(None, max_depth=4), constraints="share(review) <= 15%"), {}),
    ],
)
def test_on_small_trees_no_change_is_smaller(model, options):
    values = {"a": range(7), "b": range(6), "kind": "xyz", "amount": range(12)}
    every = pl.DataFrame([*itertools.product(*values.values())], [*values], orient="row")
    X = every.sample(900, with_replacement=True, seed=0)
    risk = X["a"] / 2 - (X["b"] - 2).abs() + 1.5 * (X["kind"] == "y") + X["amount"] / 6
    y = np.where(risk.to_numpy() + np.random.default_rng(0).logistic(size=900) > 2, "bad", "ok")
    decided = model.fit(X, y).predict(every)
    rows = every.sample(150, seed=1)
    explained = model.explain(rows, **options)
    # A number moves in units of the range that holds the middle four fifths of the rows.
    spreads = {x.name: np.ptp(x.edges) for x in model._fitted.reference.columns if len(x.edges)}
    cells = {name: every[name].to_numpy() for name in values}

    def sizes(row):
        steps = [
            np.abs(x - row[name]) / spreads[name] if name in spreads else x != row[name]
            for name, x in cells.items()
        ]
        return sum(1000 * (step > 0) + step for step in steps)

    for row, found in zip(rows.to_dicts(), explained.to_dicts(), strict=True):
        allowed = decided != found["decision"]
        allowed &= decided == options.get("toward", decided)
        for name in options.get("fixed", ()):
            allowed &= cells[name] == row[name]
        if found["decision"] == options.get("toward") or not allowed.any():
            assert found["changes"] is None or json.loads(found["changes"])["amount"] > 11
            continue
        new = row | json.loads(found["changes"])
        assert model.predict(new) == found["would_decide"] != found["decision"]
        there = np.all([x == new[name] for name, x in cells.items()], axis=0)
        if there.any():
            assert allowed[there].all()
            assert sizes(row)[there] == pytest.approx(sizes(row)[allowed].min())
        else:
            # An amount beyond any in training may do with fewer columns, or as few.
            assert new["amount"] > 11
            assert len(json.loads(found["changes"])) <= sizes(row)[allowed].min() // 1000


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (tree(BY_AMOUNT, constraints="recall(bad) >= 60%"), {}),
        (tree(constraints="total(amount -> ok) <= 30000 per 1000"), {"fixed": "debt"}),
        (forest(constraints="total(amount -> ok) <= 30000 per 1000"), {"fixed": "debt"}),
        (forest(BY_AMOUNT, priors={"bad": 0.2}), {"toward": "ok", "fixed": ["job", "since"]}),
        (forest(), {"effort": "high", "toward": "review"}),
        (CostBlendClassifier(BY_AMOUNT, cv=2, random_state=0), {}),
        (wrapped(forest(None), tune=True), {}),
        (wrapped(regression(), BY_AMOUNT), {"fixed": "owner"}),
        (
            costhull.TrainingCostSearchCV(regression(), COSTS, cv=2, random_state=0),
            {"toward": "ok"},
        ),
    ],
)
def test_every_change_gives_its_decision(applicants, applied, model, options):
    X, y = applicants
    rows = X[:60]
    explained = model.fit(X, y).explain(rows, **options)
    assert explained["decision"].to_list() == model.predict(rows).tolist()
    after = explained["would_decide"].fill_null(explained["decision"])
    assert model.predict(applied(rows, explained)).tolist() == after.to_list()
    sought = explained.filter(pl.col("decision") != options.get("toward", ""))
    assert sought["would_change"].is_not_null().mean() > 0.85
    assert (sought["would_decide"] != sought["decision"]).all()
    assert (sought["would_decide"] == options.get("toward", sought["would_decide"])).all()
    touched = {name for text in explained["changes"].drop_nulls() for name in json.loads(text)}
    assert touched.isdisjoint(np.atleast_1d(options.get("fixed", [])))
    # A row's answer does not hang on the rows that come with it.
    words = explained.columns[:8]
    assert model.explain(rows.row(7, named=True), **options)[words].equals(explained[7][words])


@pytest.mark.parametrize(
    ("model", "capacity"),
    [
        (tree(), {"review": 4}),
        (tree(constraints="share(review) <= 25%"), {"review": 0.1}),
        (forest(BY_AMOUNT), {"review": 4}),
        (forest(), {"review": 3, "bad": 30}),
        (forest(), {"review": 3, "ok": 20}),
    ],
)
def test_under_a_capacity_a_change_holds_among_the_other_rows(applicants, applied, model, capacity):
    X, y = applicants
    rows = X[:40]
    explained, free = model.fit(X, y).explain(rows, capacity=capacity), model.predict(rows)
    displaced = explained["decision"].to_numpy() != free
    no_place = explained["reason_1"].str.starts_with("there was no place left for")
    assert displaced.any()
    assert no_place.to_list() == displaced.tolist()
    assert explained["changes"].is_not_null().mean() > 0.3
    for at, record in enumerate(applied(rows, explained)):
        if (promised := explained["would_decide"][at]) is not None:
            batch = pl.concat([rows[:at], pl.DataFrame([record], rows.schema), rows[at + 1 :]])
            assert model.decide(batch, capacity=capacity)["decision"][at] == promised


@pytest.mark.parametrize("model", [tree(), forest()])
def test_a_rows_own_costs_stay_with_it(applicants, applied, model):
    X, y = applicants
    rows, dear = X[:50], np.geomspace(0.3, 30, 50)
    costs = RowCosts({"ok": COSTS["ok"], "bad": {"ok": dear, "review": 0.6}})
    explained = model.fit(X, y).explain(rows, row_costs=costs)
    after = explained["would_decide"].fill_null(explained["decision"])
    assert model.predict(applied(rows, explained), row_costs=costs).tolist() == after.to_list()
    assert explained["changes"].null_count() < 10


def test_a_regressions_change_is_the_one_that_its_formula_gives():
    X, y = risks(600, base=-1)
    costs = {"good": {"bad": 1}, "bad": {"good": 3}}
    model = wrapped(LogisticRegression(), costs, calibration=False).fit(X.to_numpy(), y)
    rows, inner = X.to_numpy()[:30], model.estimator_
    turning = rows[:, 0] + (np.log(3) - inner.decision_function(rows)) / inner.coef_[0, 0]
    changes = model.explain(rows, fixed=["x1", "x2", "x3", "x4"])["changes"]
    near = np.abs(turning) < 1.3
    assert near.sum() > 15
    found = [json.loads(text)["x0"] for text in changes.filter(near)]
    assert found == pytest.approx(turning[near], abs=2e-3)


@pytest.mark.parametrize("both", [False, True])
def test_given_probabilities_change_to_their_cut_off(both):
    p = np.linspace(0.01, 0.99, 40)
    X = pl.DataFrame({"p_bad": p} | ({"p_ok": 1 - p} if both else {}))
    costs = {"ok": {"bad": 1}, "bad": {"ok": 2}}
    model = wrapped(None, costs, calibration=False).fit(X, np.where(p > 0.5, "bad", "ok"))
    first, last = model.explain(X[[0, -1]]).to_dicts()
    assert (last["reason_1"], last["reason_2"]) == ("the probability of bad is 99%", None)
    assert last["would_change"] == "the decision would be ok if p_bad were 0.3333 instead of 0.99"
    assert json.loads(first["changes"])["p_bad"] == 0.3334


def test_a_change_survives_32_bit_floats():
    X = np.repeat([[0.1], [0.2], [0.4], [0.5]], 10, axis=0)
    model = tree(None).fit(X, np.repeat([0, 0, 1, 1], 10))
    explained = model.explain(X[[0, -1]].astype(np.float32))
    new = np.float32([[json.loads(text)["x0"]] for text in explained["changes"]])
    assert model.predict(new).tolist() == explained["would_decide"].to_list() == [1, 0]
