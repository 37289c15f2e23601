"""Rows as dicts get the checks and the results that a frame gets."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from support import plain_tree

from costhull import (
    CostForestClassifier,
    CostHullWarning,
    InputError,
    MinimumCostClassifier,
)

COSTS = {"ok": {"bad": 1, "review": 0.5}, "bad": {"ok": "0.05 * amount", "review": 0.6}}
START = datetime.datetime(2020, 1, 1)


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 600
    hours, job, code = rng.integers(0, 9000, n), rng.choice(["cook", "vet"], n), rng.choice(3, n)
    debt, owner = rng.normal(size=n), rng.random(n) < 0.5
    times = [START + datetime.timedelta(hours=int(x)) for x in hours]
    X = pd.DataFrame({"debt": debt, "job": job, "code": pd.Categorical(code), "owner": owner})
    X = X.assign(at=times, day=pd.Series(times[::-1]).dt.floor("D"), amount=rng.integers(1, 99, n))
    risk = debt + (job == "cook") + (code == 1) + owner + (hours + hours[::-1]) / 4000
    X.loc[::9, "debt"] = X.loc[::11, "job"] = None
    return X, np.where(risk > 3.7, "bad", "ok")


@pytest.fixture(scope="module")
def model(table):
    return CostForestClassifier(COSTS, n_estimators=5, random_state=0).fit(*table)


@pytest.mark.parametrize("kind", ["tree", "forest", "wrapped", "foreign"])
def test_records_get_what_a_frame_gets(table, model, kind):
    X, y = table
    tree = plain_tree(COSTS, random_state=0)
    kept = make_column_transformer(("passthrough", ["debt", "code", "owner"]))
    boosted = HistGradientBoostingClassifier(max_iter=5)
    foreign = make_pipeline(kept.set_output(transform="pandas"), boosted)
    if kind != "forest":
        inner = {"wrapped": tree, "foreign": foreign}.get(kind)
        model = (tree if inner is None else MinimumCostClassifier(inner, COSTS, cv=2)).fit(X, y)
    rows = X[:25]
    records = [dict(reversed(record.items()), note=[]) for record in rows.to_dict("records")]
    for method in (model.predict, model.predict_proba):
        expected = method(rows)
        np.testing.assert_array_equal(method(records), expected)
        np.testing.assert_array_equal(method(records[:5]), expected[:5])
        np.testing.assert_array_equal(np.concatenate([*map(method, records[:12])]), expected[:12])
    assert model.decide(records).to_dicts() == model.decide(rows).to_dict("records")
    assert model.score(records, y[:25]) == model.score(rows, y[:25])


def outcome(call):
    try:
        return call().tolist()
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("name", ["debt", "job", "code", "owner", "at", "day", "amount"])
def test_odd_values_fare_as_in_a_frame(table, model, name):
    record = table[0].iloc[1].to_dict()
    odd = [None, np.nan, pd.NA, pd.NaT, np.inf, -1, 1, 1.0, 2**60, True, np.float32(2), Decimal(1)]
    for value in [*odd, "1", "pilot", START, START.date(), [1], b"x"]:
        changed = record | {name: value}
        frame = pd.DataFrame({key: pd.Series([x], dtype=object) for key, x in changed.items()})
        for method in (model.predict, model.predict_proba):
            assert outcome(lambda: method(changed)) == outcome(lambda: method(frame))  # noqa: B023


def test_a_key_that_is_left_out_is_no_missing_value(table, model):
    first, second = table[0][1:3].to_dict("records")
    del second["job"]
    with pytest.raises(InputError, match="lacks the column 'job'"):
        model.predict(second)
    with pytest.raises(InputError, match="Record 2 lacks 'job'"):
        model.predict([first, second])


def test_records_get_a_frames_warnings(table, model):
    record = table[0].iloc[1].to_dict()
    with pytest.warns(CostHullWarning, match="differ only in case"):
        model.predict(record | {"job": "COOK"})
    with pytest.warns(CostHullWarning, match="new category in 30 of 30 rows"):
        model.predict([record | {"job": "pilot"}] * 30)


@pytest.mark.parametrize("model", [plain_tree(), MinimumCostClassifier(LogisticRegression())])
def test_an_arrays_columns_are_named_and_never_taken_in_order(model):
    X = np.random.default_rng(0).normal(size=(100, 2))
    model.set_params(random_state=0).fit(X, X[:, 0] > 0)
    assert model.predict([{"x1": -1, "x0": 1}] * 30).all()
    assert model.predict({"x1": -1, "x0": 1}).all()
    with pytest.raises(InputError, match="the records lack 'x0', 'x1'"):
        model.predict({"a": 1, "b": 2})


def test_a_model_that_learnt_from_dicts_gets_dicts():
    records, y = [{"a": at % 7, "b": "xy"[at % 2]} for at in range(60)], np.arange(60) % 7 > 3
    model = MinimumCostClassifier(make_pipeline(DictVectorizer(), LogisticRegression()))
    assert model.fit(records, y).predict({"a": 6}).tolist() == [True]
    assert model.explain({"a": 6})["reason_1"][0].startswith("the probability of True is")


def test_decide_gives_a_frame_of_the_kind_that_it_got(table):
    X, y = table[0][["debt", "amount"]].set_axis(range(1200, 0, -2)), (table[1] == "bad") * 1
    costs = {0: {1: 1, "review": 0.3}, 1: {0: 2, "review": 0.3}}
    model = plain_tree(costs, random_state=0).fit(X, y)
    found = model.decide(X)
    assert found.columns.tolist() == ["decision", "expected_cost", "rule", "p_0", "p_1"]
    assert found.index.equals(X.index)
    assert found["decision"].tolist() == found.labels.tolist() == model.predict(X).tolist()
    assert found["rule"].tolist() == model.rule_numbers(X).tolist()
    assert found.expected_costs == pytest.approx(found.proba @ [[0, 1, 0.3], [2, 0, 0.3]])
    assert model.decide(pl.from_pandas(X))["decision"].to_list() == [*map(str, found.labels)]
