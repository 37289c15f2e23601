import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from support import plain_tree

from costhull import MinimumCostClassifier

COSTS = {"ok": {"bad": 1, "review": 0.4}, "bad": {"ok": 4, "review": 0.5}}


def explain(model, X, capacity=None):
    return model.explain(X, capacity=capacity).select("why", "runner_up", "runner_up_cost")


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"u": rng.normal(size=1500), "v": rng.normal(size=1500)})
    return X, np.where(X["u"] + X["v"] + rng.normal(size=1500) > 1, "bad", "ok")


def test_missing_values_and_new_categories_are_named():
    X = pl.DataFrame({"job": ["a"] * 20 + ["b"] * 30, "age": [1, 2] * 10 + [1, 1, 2] * 10})
    y = np.where((X["job"] == "b") & (X["age"] == 1), "bad", "ok")
    model = plain_tree(COSTS, smoothing="none").fit(X, y)
    found = explain(model, pl.DataFrame({"job": ["b", "z", None], "age": [1, 1, None]}))
    assert [why.split(": ")[1] for why in found["why"]] == [
        "job is b and age <= 1.5.",
        "job is 'z' (new, so it goes with job is b) and age <= 1.5.",
        "job is missing (goes with job is b) and age is missing (goes with age <= 1.5).",
    ]
    assert found.row(0)[1:] == ("review", 0.5)
    assert explain(model, X[:0]).schema == found.schema


def test_an_amount_is_set_against_its_cut_off():
    X = pl.DataFrame({"amount": [1.0, 2.0, 3.0] * 9})
    costs = {"a": {"b": 1}, "b": {"a": "0.7 * amount"}}
    model = plain_tree(costs, max_depth=0, smoothing="none").fit(X, ["a", "a", "b"] * 9)
    found = explain(model, pl.DataFrame({"amount": [2.0, 6.0, 2.857141]}))
    assert found["why"][0].endswith("amount 2, not above the cut-off 2.85714, the rule gives a.")
    assert found["why"][1].endswith("amount 6, above the cut-off 2.85714, the rule gives b.")
    assert "amount 2.857141, not above the cut-off 2.857142857" in found["why"][2]
    assert found["runner_up_cost"].to_list() == pytest.approx([2 / 3, 0.7 * 6 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("params", "capacity", "words"),
    [
        ({"constraints": ["share(review) <= 5%"]}, None, "share(review) <= 5% puts a price"),
        ({"constraints": ["recall(bad) >= 97%"]}, None, "recall(bad) >= 97% puts a price"),
        ({"min_saving": 0.03}, None, "min_saving merged"),
        ({}, {"review": 10}, "It would be review, but its capacity"),
    ],
)
def test_just_the_rows_that_miss_their_cheapest_say_why(rows, params, capacity, words):
    X, y = rows
    model = plain_tree(COSTS, random_state=0, **params).fit(X, y)
    decisions, found = model.decide(X, capacity=capacity), explain(model, X, capacity)
    dearer = decisions.labels != model.decisions_[decisions.expected_costs.argmin(axis=1)]
    assert dearer.any()
    assert found["why"].str.contains(words, literal=True).to_list() == dearer.tolist()
    ranked = np.sort(decisions.expected_costs, axis=1)
    assert found["runner_up_cost"].to_list() == np.where(dearer, *ranked.T[:2]).tolist()
    for why, number in zip(found["why"], model.rule_numbers(X), strict=True):
        assert why.startswith(f"Rule {number}: ")


def test_a_model_without_rules_gives_its_figures(rows):
    X, y = rows
    model = MinimumCostClassifier(LogisticRegression(), costs=COSTS, random_state=0).fit(X, y)
    row = pl.DataFrame({"u": [0.0], "v": [-1.0]})
    bad, ok = model.predict_proba(row)[0]
    assert explain(model, row)["why"][0] == (
        f"Probabilities: ok {ok:.4g}, bad {bad:.4g}. Expected costs: ok {4 * bad:.4g}, "
        f"review {0.4 * ok + 0.5 * bad:.4g}, bad {ok:.4g}."
    )


def test_words_need_no_figures_and_no_templates():
    script = "import sys, costhull.explanations, costhull.evaluation; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"matplotlib", "jinja2", "costhull.report"}.isdisjoint(loaded)
