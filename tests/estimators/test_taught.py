"""The default tree: a page of rules that a teacher's probabilities choose."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from support import MISS_COSTS, plain_tree, risks

import costhull
from costhull import CostHullWarning, CostTreeClassifier, InputError, RowCosts
from costhull.learners import _taught

REVIEW = {"good": {"bad": 1, "review": 0.3}, "bad": {"good": 5, "review": 0.3}}
X, Y = risks(1500)
NEW = risks(20_000, seed=1)[0]
CHANCE = expit(-2 + NEW.to_numpy()[:, :3] @ [1.5, 1, -0.7])


def tree(costs=MISS_COSTS, **params):
    return CostTreeClassifier(costs, random_state=0, **params)


def true_cost(model, miss=5, X=NEW, **more):
    made = model.predict(X, **more)
    return np.select([made == "good", made == "bad"], [miss * CHANCE, 1 - CHANCE], 0.3).mean()


@pytest.fixture(scope="module")
def model():
    return tree().fit(X, Y)


def test_it_is_cheaper_than_the_plain_tree_with_fewer_rules_on_enough_rows(model):
    plain = plain_tree(MISS_COSTS, random_state=0).fit(X, Y)
    assert true_cost(model) < 0.97 * true_cost(plain)
    assert model.get_n_leaves() <= 30
    assert min(rule.rows for rule in model.rules()) >= 5
    counted = np.bincount(model.rule_numbers(X))[1:]
    assert [rule.rows for rule in model.rules()] == counted.tolist()
    bounds = [x for rule in model.rules() for test in rule.conditions for _, x in test.bounds]
    assert np.mean([round(x, 2) == x for x in bounds]) > 0.9
    assert all(round(x, 3) == x for x in bounds)


def test_the_rules_figures_do_not_flatter(model):
    promised = np.array([rule.expected_cost for rule in model.rules()])[model.rule_numbers(NEW) - 1]
    assert promised.mean() == pytest.approx(true_cost(model), rel=0.1)


def test_it_is_the_default_only_with_costs_and_no_other_way_of_growing(model):
    assert model.smoothing_ == "teacher"
    others = [tree(None), tree(criterion="gini"), tree(effort="normal"), tree(smoothing=3)]
    assert "teacher" not in [x.fit(X[:200], Y[:200]).smoothing_ for x in others]
    assert tree().fit(X[:15], Y[:15]).smoothing_ != "teacher"
    later = others[0].with_costs(MISS_COSTS)
    assert later.rules().to_dicts() == others[2].rules().to_dicts()


def test_threads_change_nothing(model):
    assert tree(n_jobs=2).fit(X, Y).rules().to_dicts() == model.rules().to_dicts()


def test_a_few_searched_rules_beat_as_many_pruned_ones():
    # The best first split by itself is on x2, and leaves too few rules for the pair that matters.
    gains = []
    for seed in range(3):
        X = risks(1500, seed=seed)[0]
        pair = (X.x0 > -0.2) ^ (X.x1 > 0.3)
        y, planted = (np.where(x, "bad", "good") for x in (pair | (X.x2 > 1.7), pair))
        few, pruned = (x(MISS_COSTS, max_rules=4).fit(X, y) for x in (tree, plain_tree))
        least, *paid = (
            costhull.mean_cost(y, x, MISS_COSTS)
            for x in (planted, few.predict(X), pruned.predict(X))
        )
        assert few.get_n_leaves() == 4
        assert paid[0] < 1.1 * least
        gains.append(paid[1] / paid[0])
    assert np.mean(gains) > 1.5


def test_other_costs_need_no_refit_and_far_ones_are_told_to(model):
    with warnings.catch_warnings(action="error"):
        assert model.with_costs(MISS_COSTS).rules().to_dicts() == model.rules().to_dicts()
        near = model.with_costs({"good": {"bad": 1}, "bad": {"good": 3}})
    plain = plain_tree({"good": {"bad": 1}, "bad": {"good": 3}}, random_state=0).fit(X, Y)
    assert true_cost(near, 3) < true_cost(plain, 3)

    sides = np.select([X.x0 > 0.8, X.x1 > 0.8], ["a", "b"], "c")
    first, second = (
        {x: {z: 9 if x == dear else 0.1 for z in "abc" if z != x} for x in "abc"} for dear in "ab"
    )
    first["c"]["a"], second["c"]["b"] = 9, 9
    small = tree(first, max_rules=2).fit(X, sides)
    with pytest.warns(CostHullWarning, match="Fitting again under these would lose about"):
        stale = small.with_costs(second)
    assert tree(second, max_rules=2).fit(X, sides).score(X, sides) > stale.score(X, sides) + 0.15
    with pytest.warns(CostHullWarning, match="Fitting again"):
        costhull.TreeHull(small).best(second)


def test_a_saved_model_keeps_its_rules_and_its_leaves_beneath_them(model, tmp_path):
    costhull.save(model, tmp_path / "m.json")
    loaded = costhull.load(tmp_path / "m.json")
    assert str(loaded.rules()) == str(model.rules())
    assert (loaded.with_costs(REVIEW).predict(NEW) == model.with_costs(REVIEW).predict(NEW)).all()


def test_a_relabelled_model_is_the_same_once_saved(model, tmp_path):
    relabelled = model.with_costs({"good": {"bad": 1}, "bad": {"good": 3}})
    costhull.save(relabelled, tmp_path / "m.json")
    loaded, fold = costhull.load(tmp_path / "m.json"), [(np.arange(500), np.arange(500, 1500))]
    assert str(loaded.with_costs(MISS_COSTS).rules()) == str(model.rules())
    made = tree().fit(X[:500], Y[:500]).with_costs(relabelled.costs).predict(X[500:])
    assert (
        loaded.decisions_[costhull.evaluate(loaded, X, Y, cv=fold).folds[0].decided] == made
    ).all()


def test_the_search_sees_class_shares_and_each_rows_costs():
    rare = tree(priors={"bad": 0.02}, max_rules=3).fit(X, Y)
    assert 0 < (rare.predict(NEW) == "bad").mean() < 0.1

    # Only where x4 is high does a miss cost anything, and there the cut-off on x0 must be fine.
    def amounts(X):
        return X.assign(amount=np.where(X.x4 > 0, 20.0, 0.01))

    miss = amounts(NEW).amount.to_numpy()
    formula = tree({"good": {"bad": 1}, "bad": {"good": "amount"}}, max_rules=4).fit(amounts(X), Y)
    best = np.minimum(miss * CHANCE, 1 - CHANCE).mean()
    assert true_cost(formula, miss, amounts(NEW)) < 1.3 * best

    def by_row(X):
        return RowCosts({"good": {"bad": 1}, "bad": {"good": amounts(X).amount}})

    arrays = tree(None, max_rules=4).fit(X, Y, row_costs=by_row(X))
    assert arrays.smoothing_ == "teacher"
    assert true_cost(arrays, miss, row_costs=by_row(NEW)) < 1.3 * best


def test_a_small_tree_uses_its_review_budget_and_keeps_its_recall_floor():
    X, y = risks(3000)
    capped = tree(REVIEW, constraints="share(review) <= 10%", max_rules=4, cv=3).fit(X, y)
    assert 0.06 < (capped.predict(NEW) == "review").mean() <= 0.10
    floor = tree(constraints="recall(bad) >= 95%", max_rules=4, cv=3).fit(X, y)
    caught = floor.predict(NEW) == "bad"
    assert CHANCE[caught].sum() / CHANCE.sum() >= 0.95
    assert caught.mean() < 0.8


class Oracle(ClassifierMixin, BaseEstimator):
    """Says "bad" just where x3 is over 1 or the kind is "b", whatever it is fitted on."""

    def fit(self, X, y):
        self.classes_, self.kinds_ = np.unique(y), (type(X), list(X.dtypes))
        return self

    def predict_proba(self, X):
        assert (type(X), list(X.dtypes)) == self.kinds_
        bad = np.asarray((X["x3"] > 1) | (X["kind"] == "b"), dtype=float)
        return np.column_stack([bad, 1 - bad])


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_the_rules_sum_up_the_users_teacher(library, tmp_path):
    table = X[:400].assign(kind=pd.Categorical(list("abcd") * 100)).iloc[::-1]
    # The rows' own classes have a second cause, x0, of which the teacher knows nothing.
    y = np.where((table.x3 > 1) | (table.kind == "b") | (table.x0 > 1.5), "bad", "good")
    taught = tree(teacher=Oracle()).fit(library(table), y)
    listed = [x.strip() for x in taught.rules().as_list().split("\n") if " if " in x]
    by_kind, by_number = sorted(listed)
    assert by_kind == "if kind is b"
    assert float(by_number.removeprefix("if x3 > ")) == pytest.approx(1, abs=0.02)
    costhull.save(taught, tmp_path / "m.json")
    with pytest.raises(InputError, match="a Oracle that was not saved"):
        costhull.load(tmp_path / "m.json").fit(table, Y[:400])


@pytest.mark.parametrize("frozen", [False, True])
def test_a_teacher_with_class_weights_does_not_tilt_the_rules(frozen):
    tilted = LogisticRegression(class_weight={"bad": 8, "good": 1})
    model = tree(teacher=FrozenEstimator(tilted.fit(X, Y)) if frozen else tilted).fit(X, Y)
    assert model.predict_proba(NEW)[:, 0].mean() == pytest.approx(CHANCE.mean(), rel=0.12)
    assert true_cost(model) < 1.15 * np.minimum(5 * CHANCE, 1 - CHANCE).mean()


def test_a_frozen_teacher_is_not_fitted_again_and_a_wrong_one_is_refused():
    backwards = FrozenEstimator(LogisticRegression().fit(-X.to_numpy(), Y))
    made = tree(teacher=backwards, max_rules=8).fit(X.to_numpy(), Y).predict(NEW.to_numpy())
    assert CHANCE[made == "bad"].mean() < CHANCE.mean() / 2
    with pytest.raises(InputError, match="has predict_proba"):
        tree(teacher=SVC()).fit(X, Y)
    with pytest.raises(InputError, match="without a teacher"):
        tree(teacher=backwards, effort="normal").fit(X, Y)


@pytest.mark.parametrize("seed", range(3))
def test_surnames_and_the_order_of_zip_codes_do_not_reach_the_rules(seed):
    (X, y), rng = risks(600, seed=seed), np.random.default_rng(seed)
    names = rng.zipf(1.2, 600) % 400
    X = X.assign(
        Surname=[f"name{x}" for x in names], zip_code=10_001 + 997 * rng.integers(60, size=600)
    )
    rules = tree().fit(X, y).rules()
    assert {test.column for rule in rules for test in rule.conditions} <= set(NEW.columns)


def test_a_column_of_many_categories_that_matters_gives_short_sets():
    rng = np.random.default_rng(0)
    town = rng.integers(60, size=3000)
    y = np.where(rng.random(3000) < np.where(town < 3, 0.8, 0.05), "bad", "good")
    rules = tree().fit(pd.DataFrame({"zip": town + 10_000}), y).rules()
    assert next(x.when for x in rules if x.decision == "bad") == "zip in {10000, 10001, 10002}"
    assert max(len(x.when) for x in rules) < 80


def test_exact_thresholds_are_found_as_the_plain_tree_finds_them():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(100, size=(2000, 6)) / 10).add_prefix("x")
    y = np.where((X.x0 > 6) & (X.x1 <= 6.4) & (X.x2 > 1.5), "bad", "good")
    (bad,) = (x for x in tree().fit(X, y).rules() if x.decision == "bad")
    assert {str(x) for x in bad.conditions} == {"x0 > 6", "x1 <= 6.4", "x2 > 1.5"}


def test_a_long_table_is_sampled_with_its_rare_class_and_counted_whole(monkeypatch):
    monkeypatch.setattr(_taught, "_MOST_ROWS", 2000)
    X, y = risks(20_000, base=-6)
    model = tree({"good": {"bad": 1}, "bad": {"good": 60}}, max_rules=6).fit(X, y)
    assert model.tree_.counts[0].tolist() == np.unique(y, return_counts=True)[1].tolist()
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx((y == "bad").mean(), rel=0.25)
    assert model.score(*risks(20_000, base=-6, seed=1)) > 0.4


def test_under_a_constraint_each_size_costs_what_a_fit_of_that_size_does():
    def measured(max_rules):
        model = tree(REVIEW, max_rules=max_rules, constraints="share(review) <= 10%", cv=2)
        return costhull.evaluate(model, X, Y, cv=[(np.arange(700), np.arange(700, 1500))])

    costs = {x.max_rules: x.mean_cost for x in measured(6).sizes}
    assert costs[4] == pytest.approx(measured(4).mean_cost)
    assert costs[None] < costs[4] < costs[2]


@pytest.mark.filterwarnings("ignore:The model holds a frozen")
def test_under_a_capacity_the_teacher_has_as_few_places():
    oracle = FrozenEstimator(LogisticRegression(C=100).fit(X, Y))
    folds = [(np.arange(1000), np.arange(1000, 1500))]
    summary = costhull.evaluate(tree(teacher=oracle), X, Y, cv=folds, capacity={"bad": "10%"})
    called = np.argsort(-oracle.predict_proba(X[1000:])[:, 0]).argsort() < 50
    paid = np.where(Y[1000:] == "bad", 5 * ~called, called)
    assert [(x.max_rules, x.mean_cost) for x in summary.sizes] == [
        (None, pytest.approx(paid.mean()))
    ]


def test_evaluate_gives_the_price_of_readability():
    summary = costhull.evaluate(tree(max_rules=6), X, Y, cv=2)
    costs = {x["max_rules"]: x["mean_cost"] for x in summary.to_dict()["sizes"]}
    assert [*costs] == [2, 4, 12, None]
    assert costs[2] == pytest.approx(
        costhull.evaluate(tree(max_rules=2), X, Y, cv=2).mean_cost, rel=0.03
    )
    assert costs[None] < summary.mean_cost < costs[2]
    assert f"by size: 2 rules {costs[2]:.3f}, 4 rules" in str(summary)
