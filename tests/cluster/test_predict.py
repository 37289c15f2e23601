"""Lazy predictions against those in memory."""

from functools import partial

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from support import plain_tree

from costhull import (
    CostForestClassifier,
    InputError,
    MinimumCostClassifier,
    TrainingCostSearchCV,
)


@pytest.mark.parametrize("model", [plain_tree(), CostForestClassifier(n_estimators=3)])
def test_predictions_equal_those_in_memory(client, make_table, spread, costs, model):
    X, y = make_table(600)
    X.index = X.index[::-1] * 2
    model.set_params(costs=costs, priors={"high": 0.3, "low": 0.4, "mid": 0.3}).fit(X, y)
    (lazy,) = spread([0, 100, 100, 400], X)
    decisions, proba = model.predict(lazy).compute(), model.predict_proba(lazy).compute()
    assert decisions.tolist() == model.predict(X).tolist()
    assert decisions.index.equals(X.index)
    assert proba.columns.tolist() == ["high", "low", "mid"]
    np.testing.assert_array_equal(proba, model.predict_proba(X))
    for method in (model.decide, partial(model.explain, fixed="noise", contributions=True)):
        found, expected = method(lazy), method(X)
        assert found.dtypes.equals(found.compute().dtypes)
        assert_frame_equal(found.compute(), expected.astype(found.dtypes.to_dict()))


def test_nothing_is_read_until_it_is_asked_for(dd, make_table):
    X, y = make_table(200)
    y, read = (y == "low").astype(int), []
    costs = {0: {0: 0, 1: "amount / 50", "ask": 0.6}, 1: {0: 2, 1: 0, "ask": 0.6}}
    model = plain_tree(costs).fit(X, y)
    lazy = dd.from_map(lambda at: read.append(at) or X[at::2], [0, 1], meta=X[:0])
    decided = lazy.assign(decision=model.predict(lazy))
    assert read == []
    expected = [*map(str, model.predict(X[1::2]))]
    assert decided.partitions[1].compute()["decision"].tolist() == expected
    assert set(decided.compute()["decision"]) == {"0", "1", "ask"}


def test_decisions_can_be_written_to_parquet(dd, make_table, costs, tmp_path):
    X, y = make_table(200)
    model, lazy = plain_tree(costs).fit(X, y), dd.from_pandas(X, npartitions=2)
    model.predict_proba(lazy).assign(decision=model.predict(lazy)).to_parquet(tmp_path)
    assert dd.read_parquet(tmp_path).compute()["decision"].tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("kind", [int, bool])
@pytest.mark.parametrize("review", [{}, {"review": 0.4}])
def test_c32_any_classes_can_be_written_to_parquet(dd, make_table, tmp_path, kind, review):
    X, y = make_table(200)
    no, yes = kind(0), kind(1)
    costs = {no: {yes: 1, **review}, yes: {no: 2, **review}}
    model = plain_tree(costs, random_state=0).fit(X, (y == "low").astype(kind))
    lazy = dd.from_pandas(X, npartitions=2)
    model.predict_proba(lazy).assign(decision=model.predict(lazy)).to_parquet(tmp_path)
    saved, expected = dd.read_parquet(tmp_path).compute(), model.predict(X).tolist()
    assert ("review" in expected) == bool(review)
    assert saved["decision"].tolist() == ([*map(str, expected)] if review else expected)
    np.testing.assert_array_equal(saved[[str(no), str(yes)]], model.predict_proba(X))


def test_bad_columns_are_named(make_table, spread):
    X, y = make_table(200)
    model = plain_tree().fit(X, y)
    with pytest.raises(InputError, match="lacks the column 'size'"):
        model.predict(spread(2, X.drop(columns="size"))[0])
    X.loc[150, "size"] = np.inf
    with pytest.raises(InputError, match="Partition 1: Column 'size' is infinite in data row 51"):
        model.predict(spread(2, X)[0]).compute()


@pytest.mark.parametrize("wrapper", [MinimumCostClassifier, TrainingCostSearchCV])
def test_a_wrapped_model_leaves_the_rows_on_the_workers(make_table, spread, costs, wrapper):
    X, y = make_table(300)
    X = X[["noise", "amount"]]
    model = wrapper(LogisticRegression(), costs, cv=2, random_state=0).fit(X, y)
    lazy, classes = spread(3, X, y)
    assert model.predict(lazy).compute().tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(model.predict_proba(lazy).compute(), model.predict_proba(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(lazy[["amount", "noise"]]).compute()
    with pytest.raises(InputError, match="needs its rows in memory"):
        model.score(lazy, classes)
    with pytest.raises(InputError, match="capacity ranks all rows in memory"):
        model.decide(lazy, capacity={"low": 5})
