import json

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from support import plain_tree

from costhull import (
    CostMatrix,
    InputError,
    MinimumCostClassifier,
    TrainingCostSearchCV,
    cost_stability,
)

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

X, y = make_classification(500, 5, n_informative=3, n_classes=3, flip_y=0.1, random_state=0)
COSTS = CostMatrix([[0, 1, 4, 1], [7, 0, 2, 1], [3, 9, 0, 1]], [0, 1, 2], [0, 1, 2, "review"])


def moved(cell, value):
    costs = COSTS.to_dict()
    costs[cell[0]][cell[1]] = value
    return costs


def test_a_single_leaf_by_hand():
    labels = ["good"] * 7 + ["bad"] * 3
    model = plain_tree({"bad": {"good": 5}, "good": {"bad": 1}}).fit(np.zeros((10, 1)), labels)
    stability = cost_stability(model)
    assert stability.range("bad", "good") == pytest.approx((7 / 3, np.inf))
    assert stability.range("good", "bad") == pytest.approx((-np.inf, 15 / 7))
    assert "above 2.14" in str(stability) or "below 2.33" in str(stability)
    assert json.dumps(stability.to_dict(), allow_nan=False)


@pytest.mark.parametrize("share", [0, 0.05])
@pytest.mark.parametrize("kind", ["tree", "priors", "wrapped"])
def test_decisions_change_just_past_each_end(kind, share):
    if kind == "wrapped":
        model = MinimumCostClassifier(LogisticRegression(), COSTS, tune=False, calibration=False)
    else:
        model = plain_tree(
            COSTS, smoothing=10, priors=[0.6, 0.3, 0.1] if kind == "priors" else None
        )
    before = model.fit(X, y).predict(X)
    stability = cost_stability(model, None if kind == "tree" else X)
    for cell in [(0, 1), (1, 0), (2, 2), (1, "review")]:
        for end, outward in zip(stability.range(*cell, share), (-1e-6, 1e-6), strict=True):
            if np.isinf(end):
                end, outward = np.sign(end) * 1e6, 0
            inside, outside = (
                model.with_costs(moved(cell, end + x)).predict(X) for x in (-outward, outward)
            )
            assert np.mean(inside != before) <= share
            assert np.mean(outside != before) > share or not outward


def test_each_rule_as_a_whole():
    model = plain_tree(COSTS, smoothing=10, max_rules=8).fit(X, y)
    for rule, ranges in zip(model.rules(), cost_stability(model).rules, strict=True):
        proba, own = np.array(list(rule.proba.values())), COSTS.decisions.index(rule.decision)
        for cell in np.ndindex(3, 4):
            end, outward = (
                (ranges.high[cell], 1e-6) if cell[1] == own else (ranges.low[cell], -1e-6)
            )
            for step, kept in ((-outward, True), (outward, False)):
                cells = COSTS.values.copy()
                cells[cell] = end + step
                assert ((proba @ cells).argmin() == own) == kept


def test_bad_input():
    with pytest.raises(InputError, match="Wrap another library's"):
        cost_stability(LogisticRegression().fit(X, y))
    with pytest.raises(InputError, match="pass the rows"):
        cost_stability(MinimumCostClassifier(LogisticRegression(), COSTS, cv=2).fit(X, y))
    with pytest.raises(InputError, match="has constraints"):
        cost_stability(plain_tree(COSTS, constraints=["share(review) <= 5%"]).fit(X, y))
    with pytest.raises(InputError, match="no cell"):
        cost_stability(plain_tree(COSTS, smoothing=10).fit(X, y)).range(0, "x")


def test_it_says_when_the_rules_are_held_fixed():
    model = plain_tree(COSTS, smoothing=10).fit(X, y)
    assert cost_stability(model).notes == ()
    assert "rules are held fixed" in str(cost_stability(model.set_params(max_rules=4).fit(X, y)))


@pytest.mark.parametrize("estimator", [plain_tree(smoothing=10), LogisticRegression()])
def test_a_search_that_decides_by_least_cost(estimator):
    two, costs = (y == 0).astype(int), np.array([[0, 1.0], [4, 0]])
    search = TrainingCostSearchCV(estimator, costs, cv=2, margin=1e6, random_state=0).fit(X, two)
    stability, proba, made = cost_stability(search, X), search.predict_proba(X), search.predict(X)
    odds = proba[:, 0] / proba[:, 1]
    assert stability.range(1, 0) == pytest.approx((odds[made == 1].max(), odds[made == 0].min()))
    assert "choice of training costs is held fixed" in stability.notes[0]


def test_a_search_that_does_not():
    search = TrainingCostSearchCV(LinearSVC(), [[0, 1], [4, 0]], cv=2).fit(X, y == 0)
    with pytest.raises(InputError, match="does not decide by least expected cost"):
        cost_stability(search, X)
