import numpy as np
import polars as pl
import pytest
from scipy import stats

from costhull import CostMatrix, evaluate
from costhull.data.rows import Batch
from costhull.evaluation import Measurement, _tally, given_probabilities

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")


def measure(y, decisions, costs, **more):
    model = given_probabilities(CostMatrix(costs, [0, 1]))
    proba = np.eye(2)[np.asarray(decisions, dtype=int)]
    return evaluate(model, proba, y, cv="prefit", **more)


@pytest.mark.parametrize(("wrong", "rows"), [(0, 50), (1, 50), (7, 50), (3, 2000), (500, 2000)])
def test_a_proportion_gets_clopper_and_pearson_s_interval(wrong, rows):
    exact = stats.binomtest(wrong, rows).proportion_ci()
    summary = measure([1] * rows, np.arange(rows) >= wrong, [[0, 1], [1, 0]])
    assert summary.mean_cost_interval == pytest.approx(exact, abs=0.02 * (exact.high - exact.low))
    assert summary.class_results[0].recall_interval == pytest.approx(
        (1 - exact.high, 1 - exact.low)
    )


def test_the_limit_is_the_bayesian_bootstrap_s_with_one_dearest_row():
    y, decisions = [0] * 200 + [1] * 12, [0] * 170 + [1] * 40 + [0] * 2
    draws = np.random.default_rng(0).dirichlet([180, 30, 2 + 1], 100_000) @ [0, 1, 40]
    high = measure(y, decisions, [[0, 1], [40, 0]]).mean_cost_interval[1]
    assert high == pytest.approx(np.quantile(draws, 0.975), rel=0.02)


def test_many_rows_get_the_paired_normal_interval():
    rng = np.random.default_rng(0)
    y = rng.random(100_000) < 0.3
    ours, today = y ^ (rng.random(len(y)) < 0.1), y ^ (rng.random(len(y)) < 0.12)
    costs = np.array([[-1, 1], [5, 0]])
    summary = measure(y.astype(int), ours, costs, baseline=today.astype(int))
    saved = costs[y * 1, today * 1] - costs[y * 1, ours * 1]
    expected = stats.norm.interval(0.95, saved.mean(), stats.sem(saved))
    assert summary.baselines[0].saved_interval == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("priors", [None, [0.9, 0.1]])
def test_a_rare_dear_class_is_covered(priors):
    rng = np.random.default_rng(0)
    share = 0.01 if priors is None else priors[1]
    truth, covered = share * 0.1 * 300 + (1 - share) * 0.05, []
    for _ in range(60):
        y = np.r_[0, 1, rng.random(800) < 0.01].astype(int)
        decisions = y ^ (rng.random(len(y)) < np.where(y, 0.1, 0.05))
        low, high = measure(y, decisions, [[0, 1], [300, 0]], priors=priors).mean_cost_interval
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.95


@pytest.mark.parametrize("grouped", [False, True])
def test_batches_give_the_same_figures_in_bounded_memory(monkeypatch, grouped):
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"p_1": rng.random(30_000), "amount": rng.lognormal(size=30_000)})
    y = (rng.random(len(X)) < X["p_1"].to_numpy()).astype(int)
    groups = rng.integers(12, size=len(X)) if grouped else None
    model = given_probabilities(CostMatrix({0: {1: 1}, 1: {0: "amount"}})).with_costs(
        priors=[0.8, 0.2]
    )
    whole = evaluate(model, X, y, cv="prefit", groups=groups)

    monkeypatch.setattr(_tally, "MAX_CELLS", 2500)
    measurement = Measurement(model, counted=True)
    for rows in np.split(np.arange(len(X)), 30):
        measurement.add(Batch(X[rows], y[rows], groups=None if groups is None else groups[rows]))
        assert sum(map(len, measurement.tally.parts)) < 7000
    streamed = measurement.summary()
    assert streamed.mean_cost == pytest.approx(whole.mean_cost, rel=1e-12)
    assert streamed.savings == pytest.approx(whole.savings, rel=1e-12)
    assert streamed.savings_interval == pytest.approx(whole.savings_interval, rel=0.005)
    assert streamed.confusion == whole.confusion


def test_periods_that_are_each_like_the_last_widen_the_interval():
    from scipy import stats

    from costhull.evaluation._intervals import period_margin

    shares, student = np.full(6, 1 / 6), stats.t.ppf(0.975, 5) * stats.sem(np.arange(6))
    assert period_margin(shares, shares * [2, 5, 0, 4, 1, 3], 0.975) == pytest.approx(student)
    # The same means in a row: the variance of an AR(1) series' mean, over what its spread shows.
    alike = (0.6 ** np.abs(np.subtract.outer(range(6), range(6)))).mean()
    wider = student * np.sqrt(5 * alike / (1 - alike))
    assert period_margin(shares, shares * np.arange(6), 0.975) == pytest.approx(wider)
