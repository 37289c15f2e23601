"""Precisions and totals as evaluate, compare and the pages measure them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import costhull

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

COSTS = {"bad": {"good": 3}, "good": {"bad": 1}}
CAP, PRECISE = "total(amount -> good) <= 300,000 per 1,000", "precision(good) >= 95%"


def loans(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"p_bad": rng.beta(0.6, 1.5, n), "amount": rng.lognormal(6.5, 0.5, n)})
    return X, np.where(rng.random(n) < X["p_bad"], "bad", "good")


(X, y), (NEW, TRUTH) = loans(1500, 0), loans(1200, 1)


@pytest.fixture(scope="module")
def model():
    return costhull.MinimumCostClassifier(None, COSTS, constraints=[CAP, PRECISE]).fit(X, y)


def test_figures_and_intervals_on_test_rows(model):
    summary = costhull.evaluate(model, NEW, TRUTH, cv="prefit")
    total, precision = summary.constraints
    lent = model.predict(NEW) == "good"
    amounts, right = 1000 * NEW["amount"] * lent, TRUTH[lent] == "good"
    assert total.share == pytest.approx(amounts.mean())
    normal = stats.norm.interval(0.95, amounts.mean(), stats.sem(amounts))
    assert total.share_interval == pytest.approx(normal, rel=0.02)
    assert precision.share == pytest.approx(right.mean())
    exact = stats.binomtest(int(right.sum()), len(right)).proportion_ci()
    assert precision.share_interval == pytest.approx(tuple(exact), abs=0.002)
    assert f"{amounts.mean():,.0f}" in str(summary)
    assert CAP in str(summary)


def test_weights_and_class_shares_count(model):
    weights = np.random.default_rng(0).uniform(0.2, 3, len(NEW))
    given = {"sample_weight": weights, "priors": {"bad": 0.1}}
    total, precision = costhull.evaluate(model, NEW, TRUTH, cv="prefit", **given).constraints
    bad, lent = TRUTH == "bad", model.predict(NEW) == "good"
    shares = weights * np.where(bad, 0.1 / weights[bad].sum(), 0.9 / weights[~bad].sum())
    assert total.share == pytest.approx(1000 * (shares * NEW["amount"])[lent].sum())
    assert precision.share == pytest.approx(shares[lent & ~bad].sum() / shares[lent].sum())


def test_baselines_are_held_to_a_total(model):
    capped = model.with_costs({"bad": {"good": 1}, "good": {"bad": 1}}, constraints=CAP)
    summary = costhull.evaluate(capped, X, y, cv="prefit")
    by_lot, single, likeliest = summary.baselines
    part = np.average(capped.predict(X) == "good", weights=X["amount"])
    assert by_lot.mean_cost == pytest.approx(np.where(y == "bad", part, 1 - part).mean())
    assert (single.decision, single.obeys_constraints) == ("bad", True)
    assert by_lot.obeys_constraints
    assert not likeliest.obeys_constraints


def test_compare_measures_every_model(model, tmp_path):
    result = costhull.compare(
        {"capped": model, "free": model.with_costs(constraints=None)}, NEW, TRUTH
    )
    alone = costhull.evaluate(model, NEW, TRUTH, cv="prefit").constraints
    for own, found in zip(alone, result.results["capped"].constraints, strict=True):
        assert (found.share, *found.share_interval) == pytest.approx(
            (own.share, *own.share_interval)
        )
    assert [x.verdict for x in result.results["free"].constraints] == ["missed"] * 2
    assert f"The constraint {CAP}" in str(result)
    assert PRECISE in json.dumps(result.to_dict())
