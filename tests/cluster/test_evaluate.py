"""`evaluate` on partitions against the same in memory."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import MISS_COSTS, plain_tree, risks

from costhull import (
    InputError,
    MinimumCostClassifier,
    TimeFolds,
    evaluate,
)

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")


def assert_alike(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif isinstance(theirs, float):
        assert ours == pytest.approx(theirs, rel=1e-6, nan_ok=True)
    else:
        assert ours == theirs


def test_any_fitted_classifier(make_table, spread, costs):
    X, y = make_table(500)
    X = X[["noise", "shop", "flag"]]
    model = LogisticRegression().fit(X, y)
    ours = evaluate(model, *spread(3, X, y), cv="prefit", costs=costs)
    assert_alike(ours.to_dict(), evaluate(model, X, y, cv="prefit", costs=costs).to_dict())


def test_cross_validation_on_the_same_folds(client, make_table, spread, costs, folds_of):
    X, y = make_table(1500)
    model = plain_tree(costs, smoothing=10)
    ours = evaluate(model, *spread([0, 700], X, y), cv=3)
    theirs = evaluate(model, X, y, cv=folds_of(X, y, cv=3))
    assert_alike(ours.to_dict(), theirs.to_dict())
    assert repr(ours) == repr(theirs)
    assert not hasattr(model, "tree_")


def test_cross_validation_by_time_where_early_folds_lack_classes(make_table, spread, costs):
    X, y = make_table(900)
    times = X.index.to_series()
    y = y.mask(times < 225, "low").mask((times < 450) & (y == "high"), "low")
    model = plain_tree(costs, cv=2, priors={"high": 0.2, "low": 0.5, "mid": 0.3})
    lazy, lazy_y, lazy_times = spread(2, X, y, times)
    ours = evaluate(model, lazy, lazy_y, groups=lazy_times, cv=TimeFolds(3))
    assert_alike(ours.to_dict(), evaluate(model, X, y, groups=times, cv=TimeFolds(3)).to_dict())


def test_every_case_of_a_counted_row_is_tested_once(make_table, spread, costs):
    X, y = make_table(300)
    lazy, lazy_y = spread(2, X, y)
    model = plain_tree(costs, smoothing=3)
    summary = evaluate(model, lazy, lazy_y, sample_weight=lazy["shop"], counts=True, cv=2)
    expected = X["shop"].groupby(y).sum()
    np.testing.assert_allclose(np.sum(summary.confusion.counts, axis=1), expected)
    assert summary.classes == expected.to_dict()


def test_refusals(make_table, spread):
    X, y = spread(2, *make_table(100))
    with pytest.raises(InputError, match="MinimumCostClassifier cannot be fitted on a cluster"):
        evaluate(MinimumCostClassifier(plain_tree()), X, y)
    with pytest.raises(InputError, match="Fit it first"):
        evaluate(plain_tree(), X, y, cv="prefit")
    with pytest.raises(InputError, match="cannot be cut into folds"):
        evaluate(plain_tree(), X, y, groups=X["shop"] * 0)


@pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
@pytest.mark.parametrize("sampled", [False, True])
def test_c3_copies_in_other_partitions_do_not_flatter(spread, monkeypatch, sampled):
    monkeypatch.setattr("costhull.data.rows._scattered.SAMPLE_KINDS", 600 if sampled else 10**6)
    X, y = risks(1000, -3)
    X = pd.concat([X] * 4, ignore_index=True).assign(order_id=np.arange(4000))
    y, model = pd.Series(np.tile(y, 4)), plain_tree(MISS_COSTS, cv=2, random_state=0)
    ours, theirs = evaluate(model, *spread(3, X, y), cv=2), evaluate(model, X, y, cv=2)
    assert ours.mean_cost_interval == pytest.approx(theirs.mean_cost_interval, rel=0.25)
    rows = [x.model.tree_.rows for x in (ours, theirs)]
    assert rows[0][0] == pytest.approx(rows[1][0], rel=0.2) if sampled else np.allclose(*rows)
    with pytest.raises(InputError, match="copies in other groups"):
        model.fit(*spread(3, X, y), groups=spread(3, X, X["order_id"])[1])


def test_counts_are_shared_out_between_the_folds(spread):
    X = pd.DataFrame({"x": [1, 1, 2, 2], "cases": [100, 900, 800, 200]})
    lazy, y = spread(2, X, pd.Series([0, 1, 0, 1]))
    model = plain_tree(counts=True, cv=2)
    summary = evaluate(model, lazy[["x"]], y, sample_weight=lazy["cases"], cv=2)
    assert summary.mean_cost == pytest.approx(0.15)


@pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
def test_a_leak_is_named_on_a_cluster(spread):
    X, y = risks(1000)
    X["late"] = np.where(y == "bad", X["x4"], np.nan)
    model = plain_tree(MISS_COSTS, smoothing=30)
    summary = evaluate(model, *spread(2, X, pd.Series(y)), cv=2)
    assert summary.leak.columns == ("late",)
    assert summary.leak.savings < 0.6 < 0.99 < summary.savings
