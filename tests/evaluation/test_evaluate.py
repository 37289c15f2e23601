import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from support import plain_tree

import costhull
from costhull import CostHullWarning, CostTreeClassifier, InputError, TimeFolds, evaluate
from costhull.costs import costs_for_rows
from costhull.decisions import least_cost

CREDIT = {"good": {"bad": 1}, "bad": {"good": 5}}
REVIEW = {"good": {"bad": 2, "review": 0.6}, "bad": {"good": 8, "review": 0.7}}


def draw(n=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n), "amount": rng.integers(1, 30, n)})
    return X, np.where(X["x"] + rng.normal(size=n) > 0.7, "bad", "good")


def tree(costs=CREDIT, **params):
    return plain_tree(costs, **{"smoothing": 10, "random_state": 0} | params)


def figures(summary):
    return [summary.mean_cost, *summary.mean_cost_interval, *summary.savings_interval]


@pytest.mark.parametrize("priors", [None, {"bad": 0.1}])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "costs", [REVIEW, {"good": {"good": "-amount / 9", "bad": 0}, "bad": {"good": "amount / 2"}}]
)
def test_it_prices_scikit_learn_s_out_of_fold_decisions(costs, weighted, priors):
    X, y = draw()
    rng = np.random.default_rng(1)
    weights, today = (
        rng.uniform(0.5, 1.5, 400) if weighted else None,
        rng.choice(["good", "bad"], 400),
    )
    model, folds = tree(costs, priors=priors), KFold(4)
    summary = evaluate(model, X, y, cv=folds, sample_weight=weights, baseline=today)
    decisions, likeliest = np.empty((2, 400), dtype=object)
    for train, test in folds.split(X):
        fitted = clone(model).fit(X.iloc[train], y[train], weights[train] if weighted else None)
        decisions[test] = fitted.predict(X.iloc[test])
        likeliest[test] = fitted.with_costs(None).predict(X.iloc[test])

    def cost(decided, measure=costhull.mean_cost):
        return pytest.approx(measure(y, decided, costs, sample_weight=weights, priors=priors, X=X))

    current, constant, blind = summary.baselines
    assert summary.mean_cost == cost(decisions)
    assert summary.baseline_cost == current.mean_cost == cost(today)
    assert constant.mean_cost == cost([constant.decision] * 400)
    assert constant.savings == cost(decisions, costhull.savings)
    assert blind.mean_cost == cost(likeliest)
    for baseline in summary.baselines:
        assert baseline.saved == pytest.approx(baseline.mean_cost - summary.mean_cost)
        assert baseline.saved_interval[0] < baseline.saved < baseline.saved_interval[1]
        assert baseline.savings_interval[0] < baseline.savings < baseline.savings_interval[1]
        assert (baseline.saved_interval[0] > 0) == (baseline.savings_interval[0] > 0)
    assert sum(result.cost_share for result in summary.class_results) == pytest.approx(1)
    assert not hasattr(model, "classes_")


def test_a_constant_feature_costs_what_the_cheapest_decision_does():
    y = ["a"] * 80 + ["b"] * 20
    with pytest.warns(CostHullWarning, match="'b' is dear to get wrong.* only 20 rows"):
        summary = evaluate(plain_tree([[0, 1], [10, 0]]), np.zeros((100, 1)), y)
    assert summary.mean_cost == summary.baseline_cost == pytest.approx(0.8)
    assert summary.savings == 0
    assert summary.savings_interval[0] < 0 < summary.savings_interval[1]
    assert summary.baselines[-1].mean_cost == pytest.approx(2)


def test_a_rare_class_that_was_never_missed_still_has_its_risk():
    x = np.r_[np.zeros(990), np.ones(10)]
    with pytest.warns(CostHullWarning, match="only 10 rows"):
        summary = evaluate(tree([[0, 1], [500, 0]], smoothing="none"), x[:, None], x.astype(int))
    assert summary.mean_cost == 0
    # By Clopper and Pearson, a mistake unseen in 1,000 rows may still happen 3.7 times in 1,000.
    assert summary.mean_cost_interval == (0, pytest.approx(500 * 0.00368, rel=0.01))
    assert summary.class_results[1].recall_interval == (pytest.approx(0.025**0.1), 1)
    assert [result.too_few for result in summary.class_results] == [False, True]


def test_a_perfect_baseline_leaves_nothing_to_save():
    X, y = draw()
    with pytest.warns(CostHullWarning) as caught:
        summary = evaluate(tree([[0, 0], [1, 0]]), X, y)
    assert any("nothing to save" in str(warning.message) for warning in caught)
    document = json.loads(json.dumps(summary.to_dict(), allow_nan=False))
    assert (document["savings"], document["savings_interval"]) == (0, [None, None])


class Spy(ClassifierMixin, BaseEstimator):
    """Says 'good', and keeps what it was fitted with."""

    def __init__(self, cv=3):
        self.cv = cv

    def fit(self, X, y, groups=None):
        self.classes_, self.groups_, self.rows_ = np.unique(y), np.asarray(groups), X.index
        return self

    def predict(self, X):
        return np.full(len(X), "good")


def test_groups_stay_whole_and_reach_the_model():
    X, y = draw()
    groups = np.arange(400) % 40
    summary = evaluate(Spy(), X, y, costs=CREDIT, groups=groups)
    assert summary.method == "groups"
    for fold in summary.folds:
        assert not set(fold.model.groups_) & set(groups[fold.rows])
        assert len(fold.model.rows_) + len(fold.rows) == 400


def test_time_folds_test_on_the_future_inside_and_out():
    X, y = draw()
    times = np.random.default_rng(0).permutation(400)
    summary = evaluate(Spy(), X, y, costs=CREDIT, cv=TimeFolds(3), groups=times)
    assert (summary.n_rows, summary.confusion.total) == (400, 300)
    for fold in summary.folds:
        assert times[fold.model.rows_].max() < times[fold.rows].min()
        assert isinstance(fold.model.cv, TimeFolds)


def test_a_fitted_model_is_measured_without_a_refit(monkeypatch):
    model, (X, y) = tree().fit(*draw()), draw(seed=1)
    monkeypatch.setattr(CostTreeClassifier, "fit", lambda *_, **__: pytest.fail("refitted"))
    summary = evaluate(model, X, y, cv="prefit")
    assert summary.savings == pytest.approx(model.score(X, y))
    assert summary.confusion == costhull.Confusion.from_decisions(y, model.predict(X))
    assert (summary.model, summary.n_rules) == (model, model.get_n_leaves())


def test_counts_are_repeated_rows_and_other_weights_have_no_scale():
    model, (X, y) = tree().fit(*draw()), draw(seed=1)
    counts = np.random.default_rng(0).integers(0, 9, 400)
    counted = evaluate(model, X, y, cv="prefit", sample_weight=counts, counts=True)
    repeated = evaluate(model, X.iloc[np.arange(400).repeat(counts)], y.repeat(counts), cv="prefit")
    assert figures(counted) == pytest.approx(figures(repeated))
    assert counted.classes == repeated.classes
    small, large = (
        evaluate(model, X, y, cv="prefit", sample_weight=counts * x) for x in (0.01, 7.3)
    )
    assert figures(small) == pytest.approx(figures(large))


def test_copies_of_a_row_in_one_group_add_no_evidence():
    model, (X, y) = tree().fit(*draw()), draw(seed=1)
    rows = np.arange(400).repeat(10)
    once = evaluate(model, X, y, cv="prefit")
    copied = evaluate(model, X.iloc[rows], y[rows], cv="prefit", groups=rows)
    assert figures(copied) == pytest.approx(figures(once), rel=0.08)
    assert copied.class_results[0].recall_interval == pytest.approx(
        once.class_results[0].recall_interval, rel=0.01
    )


def test_testing_a_row_again_adds_no_evidence():
    X, y = draw()
    splits = list(KFold(4).split(X))
    once, thrice = (evaluate(tree(), X, y, cv=splits * times) for times in (1, 3))
    assert figures(thrice) == pytest.approx(figures(once))


def test_row_costs_equal_the_formula():
    X, y = draw()
    formula = costhull.CostMatrix({"bad": {"good": "amount / 3"}, "good": {"bad": 1}})
    by_array = evaluate(tree(), X, y, row_costs=costs_for_rows(formula, X))
    assert figures(by_array) == pytest.approx(figures(evaluate(tree(formula), X, y)))


def test_constraints_are_set_in_each_fold_and_bind_the_baseline():
    X, y = draw(1500)
    summary = evaluate(tree(REVIEW, constraints=["share(review) <= 10%"]), X, y)
    (check,) = summary.constraints
    assert evaluate(tree(REVIEW), X, y).baselines[0].decision == "review"
    assert summary.baselines[0].decision == "bad"
    assert check.share == pytest.approx(summary.confusion.decision_counts[2] / 1500)
    assert check.share_interval[0] < min(check.share, 0.1)
    assert check.price == summary.model.constraints_[0].price > 0
    assert len({fold.model.constraints_[0].price for fold in summary.folds}) > 1


def test_a_constraint_that_fails_on_new_rows_gets_a_warning():
    X, y = draw(1500)
    model = tree(constraints=["recall(bad) >= 90%", "share(bad) <= 80%"]).fit(X, y)
    with pytest.warns(CostHullWarning, match=r"'recall\(bad\) >= 90%' did not hold"):
        summary = evaluate(model, X.assign(x=X["x"] - 2)[1:], y[1:], cv="prefit")
    assert [check.held for check in summary.constraints] == [False, True]
    assert not summary.baselines[0].obeys_constraints


@pytest.mark.parametrize("priors", [None, {"bad": 0.1}])
def test_the_folds_price_other_costs_without_a_refit(priors):
    X, y = draw()
    summary, other = evaluate(tree(priors=priors), X, y), np.array([[0, 2.1], [1, 0]])
    total = 0
    for fold in summary.folds:
        decided = least_cost(fold.held_out.proba, other)
        total += (fold.held_out.counts * other.T[decided]).sum()
    assert total / 400 == pytest.approx(evaluate(tree(other), X, y).mean_cost)


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        LinearSVC(),
        make_pipeline(StandardScaler(), tree()),
        GridSearchCV(tree(), {"max_depth": [1, 3]}, cv=2),
        costhull.MinimumCostClassifier(LogisticRegression(), costs=CREDIT, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_any_classifier(model):
    X, y = draw(200)
    summary = evaluate(model, X, y, cv=KFold(2), costs=CREDIT, sample_weight=np.ones(200))
    decisions = [clone(model).fit(X.iloc[a], y[a]).predict(X.iloc[b]) for a, b in KFold(2).split(X)]
    expected = costhull.mean_cost(y, np.concatenate(decisions), CREDIT)
    assert summary.mean_cost == pytest.approx(expected)
    assert f"{summary.mean_cost:.2f}" in str(summary)


def test_frames_and_threads_change_nothing():
    X, y = draw()
    expected = evaluate(tree(), X, y).to_dict()
    assert evaluate(tree(), pl.DataFrame(X), pl.Series(y), n_jobs=2).to_dict() == expected
    assert evaluate(tree(), X, y, random_state=1).mean_cost != expected["mean_cost"]


@pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
@pytest.mark.parametrize("priors", [None, [0.5, 0.3, 0.2]])
def test_a_class_that_a_fold_lacks(priors):
    X, y = np.arange(41.0)[:, None], [0] * 20 + [1] * 20 + [2]
    summary = evaluate(tree([[0, 1, 1], [1, 0, 1], [9, 9, 0]], priors=priors), X, y)
    assert summary.class_results[2].recall == 0
    assert all(fold.proba.shape[1] == 3 for fold in summary.folds)


def test_a_fold_of_one_class():
    with pytest.warns(CostHullWarning, match="only 1 row"):
        summary = evaluate(tree([[0, 1], [9, 0]]), np.zeros((40, 1)), [0] * 39 + [1])
    assert summary.mean_cost == pytest.approx(9 / 40)


def test_costs_only_price_a_model_that_has_its_own():
    X, y = draw()
    with pytest.warns(CostHullWarning, match="decides by other costs"):
        summary = evaluate(tree(None), X, y, costs=CREDIT, cv=KFold(3))
    decisions = cross_val_predict(tree(None), X, y, cv=KFold(3))
    assert summary.mean_cost == pytest.approx(costhull.mean_cost(y, decisions, CREDIT))


@pytest.mark.parametrize(
    ("model", "more", "message"),
    [
        (tree(), {"cv": "prefit"}, "Fit it first"),
        (tree(), {"cv": "loo"}, "number of folds"),
        (tree(), {"cv": 1}, "at least 2"),
        (tree(), {"groups": np.zeros(400)}, "one group"),
        (tree(), {"groups": [1, 2]}, "groups has 2"),
        (tree(), {"baseline": ["maybe"] * 400}, "baseline cannot be priced"),
        (tree(), {"baseline": "x"}, "the column itself"),
        (tree(), {"priors": {"bad": 0.5, "good": 0.2}}, "sum to 1"),
        (KNeighborsClassifier(), {"sample_weight": np.ones(400)}, "cannot be fitted with"),
        (StandardScaler(), {}, "must be a classifier"),
    ],
)
def test_bad_input_is_refused(model, more, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, *draw(), **more)


@pytest.mark.parametrize("first", [[[0, 1], [6, 0]], None])
def test_a_relabelled_model_is_cross_validated_as_it_was_made(first):
    rng, costs, priors = np.random.default_rng(0), [[0, 3], [1, 0]], [0.3, 0.7]
    X = rng.normal(size=(200, 2))
    y = (X.sum(axis=1) + rng.normal(size=200) > 0).astype(int)
    before = costhull.evaluate(costhull.CostTreeClassifier(first, random_state=0), X, y, cv=2)
    after = costhull.evaluate(before.model.with_costs(costs, priors=priors), X, y, cv=2)
    for old, new in zip(before.folds, after.folds, strict=True):
        expected = old.model.with_costs(costs, priors=priors)
        assert str(new.model.rules()) == str(expected.rules())
