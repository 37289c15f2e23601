"""Measuring under a capacity."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from support import plain_tree

import costhull
from costhull import CostMatrix, InputError, evaluate
from costhull.decisions import share_places
from costhull.evaluation import given_probabilities

COSTS = CostMatrix({"no": {"no": 0, "yes": 8}, "yes": {"no": 0, "yes": -72}})
REVIEW = CostMatrix({"no": {"yes": 3, "review": 1}, "yes": {"no": "amount", "review": 1}})
MODEL = given_probabilities(COSTS)
pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")


def campaign(n=900, seed=0):
    rng = np.random.default_rng(seed)
    month = np.arange(n) * 3 // n
    score = rng.normal(size=n) + month / 2
    chance = 1 / (1 + np.exp(2.5 - score))
    X = pd.DataFrame({"score": score, "amount": rng.integers(5, 30, n)})
    return X, pd.Series(np.where(rng.random(n) < chance, "yes", "no")), month, chance


def tree(costs=COSTS, **options):
    return plain_tree(costs, max_depth=3, smoothing=10, **options)


@pytest.mark.parametrize(
    ("model", "capacity"),
    [
        (tree(), {"yes": 0.15}),
        (tree(constraints="share(yes) <= 20%", random_state=0), {"yes": "45"}),
        (tree(REVIEW), {"review": 20, "yes": "10%"}),
    ],
)
def test_every_budget_costs_what_deciding_each_period_under_it_costs(model, capacity):
    model.fit(*campaign(seed=1)[:2])
    X, y, month, _ = campaign()

    def cost(caps):
        made = [model.decide(X[month == at], capacity=caps).labels for at in range(3)]
        return costhull.mean_cost(y, np.concatenate(made), model.costs_, X=X)

    summary = evaluate(model, X, y, cv="prefit", time=month, capacity=capacity)
    assert summary.mean_cost == pytest.approx(cost(capacity))
    assert summary.baselines[0].kind == "random"
    for budget in summary.capacity:
        for point in budget.curve[::3]:
            cap = "100%" if point.budget == 1.0 and type(point.budget) is float else point.budget
            assert point.mean_cost == pytest.approx(cost(capacity | {budget.decision: cap}))
        (own,) = (x for x in budget.curve if x.budget == budget.budget)
        assert own.random_cost == pytest.approx(summary.baseline_cost)
        assert budget.best.mean_cost == pytest.approx(min(x.mean_cost for x in budget.curve))


def test_the_random_baseline_and_the_words():
    _, y, _, chance = campaign()
    summary = evaluate(MODEL, pd.DataFrame({"p_yes": chance}), y, cv="prefit", capacity={"yes": 90})
    cost = np.where(y == "yes", -72, 8)
    assert summary.mean_cost == pytest.approx(cost[np.argsort(-chance)[:90]].sum() / 900)
    random, single, _ = summary.baselines
    assert (random.mean_cost, random.decision) == (pytest.approx(0.1 * cost.mean()), "no")
    # Calling everyone would be cheaper, but there is no room for that.
    assert (single.decision, cost.mean() < 0) == ("no", True)
    text = " ".join(str(summary).split())
    assert "With room for 'yes' on 90 rows in all, 10.0% got it." in text
    assert np.diff([x.budget for x in summary.capacity[0].curve]).min() >= 5
    assert "The best budget on these rows is" in text


def test_folds_share_a_number_of_places_exactly():
    X, y, month, _ = campaign()
    assert evaluate(tree(), X, y, capacity={"yes": 7}).confusion.counts[:, 1].sum() == 7
    model = LogisticRegression(class_weight="balanced")
    summary = evaluate(model, X, y, costs=COSTS, time=month, cv=2, capacity={"yes": 7})
    assert [x.decision_shares["yes"] * x.n_rows for x in summary.periods] == pytest.approx([7, 7])


def test_rows_sorted_by_class_do_not_win_the_ties():
    y, proba = np.repeat(["yes", "no"], [100, 300]), np.tile([0.75, 0.25], (400, 1))
    summary = evaluate(MODEL, proba, y, cv="prefit", capacity={"yes": 0.25})
    assert summary.baselines[0].saved == pytest.approx(0)
    assert (summary.capacity[0].ties, summary.capacity[0].tied) == ("shared", 1)


def test_counts_are_cases_and_priors_are_the_batch_in_use():
    proba, y = np.array([[0.5, 0.5]] * 2 + [[0.8, 0.2]] * 2), ["yes", "no"] * 2
    options = {"cv": "prefit", "sample_weight": [50, 50, 180, 720], "counts": True}
    summary = evaluate(MODEL, proba, y, capacity={"yes": 190}, **options)
    # The first hundred, and a tenth of the others.
    assert summary.confusion.counts[:, 1] == pytest.approx([50 + 72, 50 + 18])
    assert summary.capacity[0].tied == pytest.approx(90 / 190)
    summary = evaluate(MODEL, proba, y, capacity={"yes": 0.15}, priors={"yes": 0.5}, **options)
    assert summary.decision_shares["yes"] == pytest.approx(0.15)


@pytest.mark.parametrize("seed", range(10))
def test_shared_places_keep_every_cap_and_cost_little_more_than_a_linear_programme(seed):
    rng = np.random.default_rng(seed)
    expected, sizes = rng.random((60, 4)), rng.random(60) * 3
    places = np.array([5, 12, 200 if seed % 2 else 15, 200])
    loss = expected - expected.min(axis=1, keepdims=True)
    flow = share_places(loss, expected.argmin(axis=1), sizes, places) * sizes[:, None]
    rows, columns = np.kron(np.eye(60), np.ones(4)), np.tile(np.eye(4), 60)
    best = linprog(loss.ravel(), columns, places, rows, sizes).fun
    assert flow.sum(axis=1) == pytest.approx(sizes)
    assert (flow.sum(axis=0) <= places + 1e-6).all()
    assert (flow * loss).sum() == pytest.approx(best, rel=0.02)


@pytest.mark.parametrize("options", [{}, {"priors": {"yes": 0.1}}, {"time": campaign()[2]}])
def test_compare_agrees_with_evaluate(options):
    X, y, _, chance = campaign()
    given = {"capacity": {"yes": 40}, "cv": 2} | options
    model = tree(priors=options.get("priors"), random_state=0)
    models = {"tree": model, "truth": pd.Series(chance, name="p_yes"), "all": ["yes"] * 900}
    results = costhull.compare(models, X, y, n_draws=100, **given).results
    summary = evaluate(model, X, y, **given)
    assert results["tree"].mean_cost == pytest.approx(summary.mean_cost)
    (random,) = (x for x in results.values() if x.kind == "random")
    assert random.mean_cost == pytest.approx(summary.baseline_cost, rel=0.02)
    assert random.savings == 0
    if "priors" not in options:
        places = 80 if options else 40
        assert results["all"].confusion.counts[:, 1].sum() == pytest.approx(places)
        assert results["truth"].mean_cost < random.mean_cost


def test_the_page_and_its_groups(tmp_path):
    X, y, month, _ = campaign(450)
    summary = evaluate(tree(), X, y, cv=2, capacity={"yes": 0.1}, sample_weight=X["amount"])
    costhull.write_report(summary, tmp_path / "r.html", X=X, by=month)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "With room for “yes” on 10% of the rows, 10.0% got it." in page
    assert "the rows compete for places" in page
    assert 'id="size"' not in page


@pytest.mark.parametrize(
    ("model", "capacity", "message"),
    [
        (tree(), {"call": 5}, "names 'call', but the decisions are"),
        (tree(), {}, "names no decision"),
        (tree(), {"yes": 0.1, "no": 0.1}, "leaves 20 places for 100 rows"),
        (LinearSVC(), {"yes": 5}, "LinearSVC gives none"),
    ],
)
def test_refusals(model, capacity, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, *campaign(100)[:2], costs=COSTS, cv=2, capacity=capacity)
