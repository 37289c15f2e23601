"""Results by period and by group, and the baseline that spends a budget at random."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import plain_tree

import costhull
from costhull import CostHullWarning, CostMatrix, InputError, evaluate
from costhull.evaluation import given_probabilities, with_groups

COSTS = CostMatrix({"no": {"no": 0, "yes": 8}, "yes": {"no": 0, "yes": -72}})
MODEL = given_probabilities(COSTS)
pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")


def campaign(n=1200, shifts=(0, 0, 0, 0), seed=0):
    """Months of equal size, in which the score's level moves by `shifts`."""
    rng = np.random.default_rng(seed)
    month = np.arange(n) * len(shifts) // n
    score = rng.normal(size=n) + np.array(shifts)[month]
    chance = 1 / (1 + np.exp(2.5 - score))
    X = pd.DataFrame({"score": score, "p_yes": chance, "sex": rng.choice(["f", "m"], n)})
    X["date"] = pd.to_datetime({"year": 2024, "month": month + 1, "day": rng.integers(1, 29, n)})
    return X, pd.Series(np.where(rng.random(n) < chance, "yes", "no"))


def paid(y, decided):
    return np.where(decided == "yes", np.where(y == "yes", -72.0, 8.0), 0.0)


def capped_tree():
    options = {"effort": "normal", "max_depth": 3, "smoothing": 10, "random_state": 0}
    return plain_tree(COSTS, constraints="share(yes) <= 20%", **options)


def test_periods_and_groups_are_the_figures_of_their_own_rows():
    X, y = campaign(shifts=(0, 1, -1, 0))
    summary = evaluate(MODEL, X, y, cv="prefit", time="date", by="sex", volume=1000)
    rows = X.assign(cost=paid(y, made := MODEL.predict(X)), called=made == "yes", y=y)
    assert [x.name for x in summary.periods] == ["2024-01", "2024-02", "2024-03", "2024-04"]
    for found, key in ((summary.periods, X["date"].dt.month), (summary.groups, "sex")):
        for segment, (_, own) in zip(found, rows.groupby(key), strict=True):
            assert segment.n_rows == len(own)
            assert segment.mean_cost == pytest.approx(own["cost"].mean())
            assert segment.decision_shares["yes"] == pytest.approx(own["called"].mean())
            wrong = own["called"][own["y"] == "no"]
            exact = stats.binomtest(int(wrong.sum()), len(wrong)).proportion_ci()
            assert segment.error_rates["no"] == pytest.approx(wrong.mean())
            assert segment.error_rate_intervals["no"] == pytest.approx(tuple(exact))
    document = json.loads(json.dumps(summary.to_dict(), allow_nan=False))
    assert document["periods"][0]["start"] == "2024-01-01"
    assert document["totals"]["cost"] == pytest.approx(1000 * rows["cost"].mean())
    assert "On 1,000 rows" in " ".join(str(summary).split())


def test_an_interval_over_periods_is_students_where_they_differ():
    X, y = campaign(4000, shifts=(0, 1.5, -1, 0.5))
    means = pd.Series(paid(y, MODEL.predict(X))).groupby(X["date"].dt.month).mean()
    timed = evaluate(MODEL, X, y, cv="prefit", time="date")
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert timed.mean_cost_interval[0] == pytest.approx(expected.low)
    low, high = evaluate(MODEL, X, y, cv="prefit").mean_cost_interval
    assert high - low < (expected.high - expected.low) / 4


def test_a_sliver_of_a_period_widens_nothing_and_is_named():
    X, y = campaign(2000, shifts=(0,))
    with pytest.warns(CostHullWarning, match="nearly all, of one period"):
        timed = evaluate(MODEL, X, y, cv="prefit", time=np.arange(2000) // 1990)
    assert timed.mean_cost_interval == pytest.approx(
        evaluate(MODEL, X, y, cv="prefit").mean_cost_interval
    )


def test_a_cap_that_holds_overall_but_not_in_one_period_has_not_held():
    X, y = campaign(2000)
    model = capped_tree().fit(X[["score"]], y)
    X, y = campaign(2000, shifts=(-2, -2, -2, 0.8), seed=1)
    assert evaluate(model, X[["score"]], y, cv="prefit").constraints[0].held
    with pytest.warns(CostHullWarning, match="did not hold in '2024-04'"):
        summary = evaluate(model, X[["score"]], y, cv="prefit", time=X["date"])
    (check,) = summary.constraints
    assert (check.held, check.verdict) == (False, "missed in 1 period")
    assert [x["constraints"][0]["held"] for x in summary.to_dict()["periods"]] == [1, 1, 1, 0]

    # At random, each month calls as many as the model did.
    rows = X.assign(called=model.predict(X[["score"]]) == "yes", cost=paid(y, np.array("yes")))
    months = rows.groupby(X["date"].dt.month)[["called", "cost"]].mean()
    assert [x.kind for x in summary.baselines] == ["random", "constant", "likeliest"]
    assert summary.baseline_cost == pytest.approx(months.prod(axis=1).mean())
    assert [x.baseline_cost for x in summary.periods] == pytest.approx(list(months.prod(axis=1)))


def test_folds_by_time_are_the_periods():
    X, y = campaign(600)
    summary = evaluate(capped_tree(), X[["score"]], y, cv=3, time=X["date"], by=X["sex"])
    assert summary.method == "time"
    for period, fold in zip(summary.periods, summary.folds, strict=True):
        dates = X["date"][fold.rows].dt.strftime("%Y-%m-%d")
        assert (period.name, period.n_rows) == (f"{dates.min()} to {dates.max()}", len(dates))
    assert sum(x.n_rows for x in summary.groups) == summary.confusion.total == 450
    again = with_groups(summary, "sex", X)
    for one, other in zip(again.groups, summary.groups, strict=True):
        assert one.saved_interval == pytest.approx(other.saved_interval)


def test_ratios_are_to_the_best_treated_group():
    X, y = campaign(6000, shifts=(0, -1))
    # A tiny group that is always called is no yardstick.
    by = np.where(X["score"].rank(ascending=False) <= 12, "tiny", X["date"].dt.month_name())
    groups = {x.name: x for x in evaluate(MODEL, X, y, cv="prefit", by=by).groups}
    assert groups["tiny"].decision_shares["yes"] == 1
    ratio, made = groups["February"].decision_ratios["yes"], MODEL.predict(X) == "yes"
    counts = [f(made[by == x]) for x in ("February", "January") for f in (sum, len)]
    katz = stats.contingency.relative_risk(*map(int, counts))
    assert (ratio.to, ratio.ratio) == ("January", pytest.approx(katz.relative_risk))
    # Either of two other groups might have been the best.
    assert ratio.interval == pytest.approx(tuple(katz.confidence_interval(0.975)), rel=0.01)
    assert groups["January"].error_ratios["no"].to == "February"
    assert groups["January"].decision_ratios["yes"].interval == (1, 1)


def test_parts_add_up_under_priors_and_weights():
    X, y = campaign(shifts=(0, 1, -1))
    options = {"priors": {"yes": 0.03}, "sample_weight": 1 + X["p_yes"], "time": "date"}
    summary = evaluate(MODEL, X, y, cv="prefit", by="score", **options)
    assert len(summary.groups) == 5
    for parts in (summary.periods, summary.groups):
        assert sum(x.n_rows for x in parts) == len(y)
        assert sum(x.share * x.mean_cost for x in parts) == pytest.approx(summary.mean_cost)
        assert sum(x.share * x.class_shares["yes"] for x in parts) == pytest.approx(0.03)


def test_a_class_of_few_rows_has_no_error_rate():
    X, y = campaign(300)
    by = np.where((y == "no") | (np.cumsum(y == "yes") <= 3), "most", "rest")
    most = evaluate(MODEL, X, y, cv="prefit", by=by).groups[0]
    assert list(most.error_rates) == list(most.error_ratios) == ["no"]


def test_the_page_has_both_sections(tmp_path):
    X, y = campaign(600)
    X["sex"] = X["sex"].replace("f", "<b>f")
    summary = evaluate(MODEL, X, y, cv="prefit", time="date", by="sex")
    costhull.write_report(summary, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert '<th scope="row">2024-03</th>' in page
    assert '<th scope="row">&lt;b&gt;f</th>' in page
    assert "<b>f" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "age"}, "by is 'age', but X has no such column"),
        ({"by": [1, 2]}, "100 rows but by has 2"),
        ({"period": "month"}, "needs time"),
        ({"volume": 2.5}, "volume is 2.5"),
        ({"time": "date", "groups": np.arange(100), "cv": 3}, "cannot keep groups together"),
        ({"time": [np.nan] * 100}, "time is missing"),
        ({"time": "date", "cv": 1}, "at least 2 folds"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(MODEL, *campaign(100), **{"cv": "prefit"} | options)
