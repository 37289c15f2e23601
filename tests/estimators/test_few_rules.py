"""A tree of few rules under constraints."""

import pytest
from support import plain_tree, table

from costhull import CostHullWarning, evaluate, mean_cost

COSTS = {"no": {"yes": 1}, "yes": {"no": 2}}


@pytest.fixture(scope="module")
def bank():
    X, y = table("bank_marketing")
    return X.sample(9000, random_state=0), y.sample(9000, random_state=0)


def tree(max_rules):
    constraint = "recall(yes) >= 85%"
    return plain_tree(
        COSTS, constraints=constraint, max_rules=max_rules, confidence=0.5, random_state=0
    )


def test_rules_that_just_miss_the_bound_give_way_to_others(bank):
    X, y = bank
    decided = tree(6).fit(X[:6000], y[:6000]).predict(X[6000:])
    # Always deciding yes costs 0.88.
    assert mean_cost(y[6000:], decided, COSTS) < 0.35
    assert (decided[y[6000:] == "yes"] == "yes").mean() > 0.81


def test_the_interval_holds_the_cost_of_a_tree_that_collapses(bank):
    X, y = bank
    with pytest.warns(CostHullWarning, match="one rule for every row"):
        summary = evaluate(tree(4), X[:6000], y[:6000])
    assert summary.n_rules == 1
    # The folds' trees mostly do not collapse, but the one that is kept saves nothing.
    assert summary.mean_cost < 0.75
    assert summary.mean_cost_interval[1] > mean_cost(y, summary.model.predict(X), COSTS) > 0.85
    assert summary.constraints[0].share_interval[1] == 1
    assert summary.savings_interval[0] < 0
