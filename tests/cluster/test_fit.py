"""A fit on partitions against the same fit in memory."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold
from support import plain_tree

import costhull
from costhull import InputError, TimeFolds

pytestmark = pytest.mark.usefixtures("small_nodes")


def test_equals_the_tree_in_memory_on_a_cluster(
    client, make_table, spread, costs, folds_of, assert_same_tree
):
    # Enough rows that the edges come from a sample.
    X, y = make_table(45_000)
    model = plain_tree(costs, cv=3, random_state=0)
    expected = clone(model).set_params(cv=folds_of(X, y, cv=3)).fit(X, y)
    assert expected.tree_.n_leaves > 1000
    assert_same_tree(model.fit(*spread(5, X, y)), expected)


@pytest.mark.parametrize(
    "params",
    [
        {"criterion": "gini", "min_samples_leaf": 7},
        {"criterion": "gain_ratio", "pruning": "pessimistic"},
        {"criterion": "expected_cost", "pruning": "expected_cost"},
        {"max_depth": 2},
        {"max_depth": 0},
        {"growth_weight": "costs", "categorical_features": ["shop"]},
        {"priors": {"high": 0.3, "low": 0.5, "mid": 0.2}, "max_rules": 6},
        {"constraints": ["recall(high) >= 90%", "share(review) <= 10%"]},
        {"constraints": ["recall(high) >= 80%"], "min_saving": 0.003, "pruning": "pessimistic"},
    ],
    ids=str,
)
def test_parameters_mean_the_same(make_table, spread, costs, folds_of, assert_same_tree, params):
    X, y = make_table()
    model = plain_tree(costs, cv=2, random_state=0, **params)
    expected = clone(model).set_params(cv=folds_of(X, y, cv=2)).fit(X, y)
    assert_same_tree(model.fit(*spread(3, X, y)), expected)
    assert model.constraints_ == expected.constraints_
    if model._state.held_out is not None:
        np.testing.assert_array_equal(model._state.held_out.counts, expected._state.held_out.counts)
        np.testing.assert_array_equal(model._state.held_out.proba, expected._state.held_out.proba)


def test_whole_weights_and_groups(make_table, spread, costs, folds_of, assert_same_tree):
    X, y = make_table()
    rng = np.random.default_rng(1)
    weights, groups = X["shop"] * 0 + rng.integers(0, 4, len(X)), X["amount"].round()
    weights[:1000] = 0
    model = plain_tree(costs, counts=True, cv=3, random_state=0)
    expected = clone(model).set_params(cv=folds_of(X, y, weights, groups, 3)).fit(X, y, weights)
    *lazy, lazy_groups = spread(3, X, y, weights, groups)
    assert_same_tree(model.fit(*lazy, groups=lazy_groups), expected)


def test_whole_weights_give_the_tree_in_memory_and_are_all_held_out(make_table, spread, costs):
    X, y = make_table(600)
    weights = X["shop"] + 1
    model = plain_tree(
        costs, constraints=["recall(high) >= 70%"], counts=True, cv=3, random_state=0
    )
    model.fit(*spread(2, X, y, weights))
    expected = clone(model).fit(X, y, weights)
    np.testing.assert_array_equal(model.tree_.counts, expected.tree_.counts)
    np.testing.assert_array_equal(model._state.held_out.counts.sum(axis=0), expected.class_counts_)


def test_fractional_weights_differ_only_by_rounding(make_table, spread, costs):
    X, y = make_table()
    weights = (X["amount"] / X["amount"].mean()).where(X["shop"] > 2, 1.0)
    model = plain_tree(costs, smoothing=10).fit(*spread(4, X, y, weights))
    expected = clone(model).fit(X, y, weights)
    np.testing.assert_array_equal(model.tree_.threshold, expected.tree_.threshold)
    np.testing.assert_allclose(model.tree_.counts, expected.tree_.counts)


def test_folds_by_time(make_table, spread, costs, assert_same_tree):
    X, y = make_table()
    model = plain_tree(costs, cv=TimeFolds(3), constraints=["recall(high) >= 80%"])
    expected = clone(model).fit(X, y, groups=X["day"])
    lazy, lazy_y = spread(3, X, y)
    assert_same_tree(model.fit(lazy, lazy_y, groups=lazy["day"]), expected)
    np.testing.assert_array_equal(model._state.held_out.counts, expected._state.held_out.counts)


def test_the_partitioning_does_not_matter(make_table, spread, costs, assert_same_tree, monkeypatch):
    X, y = make_table(1500)
    model = plain_tree(costs, cv=2, constraints=["share(high) <= 20%"], random_state=3)
    whole = clone(model).fit(*spread(1, X, y))
    # One histogram at a time, as for a very wide table.
    monkeypatch.setattr("costhull.cluster._growth.HISTOGRAM_BYTES", 1)
    assert_same_tree(model.fit(*spread(11, X, y)), whole)
    np.testing.assert_array_equal(model._state.held_out.proba, whole._state.held_out.proba)


def test_empty_partitions_and_ones_without_a_class_or_a_value(
    make_table, spread, costs, assert_same_tree
):
    X, y = make_table()
    order = np.lexsort((X["colour"].fillna("").to_numpy(), y))
    X, y = X.iloc[order], y.iloc[order]
    X = X.assign(size=X["size"].mask(np.arange(len(X)) < 700))
    assert X["colour"][:3].isna().all()
    model = plain_tree(costs, smoothing=5)
    lazy = spread([0, 3, 3, 4, 700, 1500, len(X)], X, y)
    assert_same_tree(clone(model).fit(*lazy), model.fit(X, y))


def test_formula_costs(make_table, spread, assert_same_tree):
    X, y = make_table()
    y = y.where(y == "high", "low")
    costs = {"high": {"low": "2 + 0.1 * amount"}, "low": {"high": "3 + shop"}}
    model = plain_tree(costs, smoothing=20, max_rules=8, categorical_features=["shop"])
    expected = clone(model).fit(X, y)
    assert_same_tree(model.fit(*spread(3, X, y)), expected)
    np.testing.assert_array_equal(model.predict(X), expected.predict(X))


def test_the_result_is_an_ordinary_model(make_table, spread, costs, tmp_path):
    X, y = make_table(800)
    model = plain_tree(costs, cv=2, constraints=["recall(high) >= 80%"], random_state=0)
    costhull.save(model.fit(*spread(2, X, y)), tmp_path / "model.json")
    loaded = costhull.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    stricter = loaded.with_costs(constraints=["recall(high) >= 96%"])
    assert (stricter.predict(X) == "high").sum() > (model.predict(X) == "high").sum()


@pytest.mark.parametrize("labels", [[0, 1], [False, True], [1.0, 2.0]])
def test_classes_keep_their_type(make_table, spread, labels):
    X, y = make_table(200)
    y = (y == "low").map(dict(zip((False, True), labels, strict=True)))
    model = plain_tree(smoothing=1).fit(*spread(2, X, y))
    assert model.classes_.tolist() == labels
    assert model.classes_.dtype == y.dtype


def test_narrow_columns_of_parquet_files_stay_with_their_rows(
    dd, make_table, costs, assert_same_tree, tmp_path
):
    X, y = make_table(900)
    dd.from_pandas(X.assign(risk=y), npartitions=6).to_parquet(tmp_path)
    frame, model = dd.read_parquet(tmp_path), plain_tree(costs, smoothing=3)
    expected = clone(model).fit(X[["size", "colour"]], y)
    assert_same_tree(model.fit(frame[["size", "colour"]], frame["risk"]), expected)


@pytest.mark.parametrize("scale", [1e-3, 1000])
def test_c2_weights_have_no_scale_on_a_cluster(make_table, spread, scale):
    X, y = make_table(400)
    model, weights = plain_tree(smoothing=1), X["shop"] + 1
    expected = clone(model).fit(X, y, weights)
    model.fit(*spread(2, X, y, weights * scale))
    np.testing.assert_array_equal(model.tree_.leaf_rows, expected.tree_.leaf_rows)
    np.testing.assert_allclose(model.node_proba_, expected.node_proba_)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"multiway": True}, "multiway=True needs all rows in memory"),
        ({"cv": KFold(3)}, "cv is a KFold, which cannot be used"),
        ({"cv": 1}, "at least 2 folds"),
        ({"cv": TimeFolds()}, "needs each row's time"),
        ({"costs": {"low": {"mid": 1}, "mid": {"low": 2}}}, "'high'"),
        ({"categorical_features": ["absent"]}, "'absent', which is not a column"),
        (
            {
                "costs": {"a": {"b": "amount"}, "b": {"a": 1}},
                "constraints": ["recall(a) >= 90%"],
            },
            "Constraints with costs that depend on 'amount'",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(make_table, spread, params, message):
    with pytest.raises(InputError, match=message):
        plain_tree(**params).fit(*spread(2, *make_table(100)))


def test_rows_are_never_gathered_behind_the_users_back(make_table, spread):
    X, y = make_table(100)
    lazy, lazy_y = spread(2, X, y)
    with pytest.raises(InputError, match="needs its rows in memory"):
        costhull.MinimumCostClassifier(plain_tree()).fit(lazy, lazy_y)
    with pytest.raises(InputError, match="needs its rows in memory"):
        costhull.TrainingCostSearchCV(plain_tree(), costs=None).fit(lazy, lazy_y)
    with pytest.raises(InputError, match="row_costs cannot be used"):
        plain_tree().fit(lazy, lazy_y, row_costs=np.ones((100, 3, 3)))
    model = plain_tree().fit(X, y)
    for method in (model.apply, model.rule_numbers):
        with pytest.raises(InputError, match="map_partitions"):
            method(lazy)
    with pytest.raises(InputError, match="must be a Dask DataFrame"):
        plain_tree().fit(lazy[["size"]].to_dask_array(), lazy_y)
