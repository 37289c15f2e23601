import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import costhull
from costhull import (
    CostHullWarning,
    CostMatrix,
    CostTreeClassifier,
    InputError,
    TrainingCostSearchCV,
    estimate_priors,
)
from costhull import TrainingCostSearchCV as Search
from costhull.costs import costs_for_rows
from costhull.estimators.search._table import ratio_grid

COSTS = {"good": {"bad": 1}, "bad": {"good": 4}}
REVIEW = {"good": {"bad": 2, "review": 0.6}, "bad": {"good": 8, "review": 0.7}}
PROFIT = {"good": {"good": -1, "bad": 7}, "bad": {"good": 2}}
THREE = CostMatrix([[0, 1, 9], [6, 0, 1], [2, 12, 0]], ["a", "b", "c"])
TREE = DecisionTreeClassifier(min_samples_leaf=10, random_state=0)


def draw(n=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": rng.normal(size=n), "amount": rng.integers(1, 20, n)})
    return X, np.where(rng.random(n) < 1 / (1 + np.exp(1.5 - 2 * X["debt"])), "bad", "good")


def draw_three(n=600, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 3, n)
    return rng.normal(size=(n, 3)) + np.eye(3)[codes], np.array(["a", "b", "c"])[codes]


class Timid(ClassifierMixin, BaseEstimator):
    """Knows the true chances, but takes a miss to cost `heed` times what it is told."""

    fits = 0

    def __init__(self, class_weight=None, heed=0.25):
        self.class_weight, self.heed = class_weight, heed

    def fit(self, X, y):
        Timid.fits += 1
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        odds = np.exp(2 * X["debt"] - 1.5) * self.class_weight["bad"] / self.class_weight["good"]
        return np.where(odds * self.heed > 1, "bad", "good")


def test_it_finds_the_training_costs_that_undo_a_learners_bias():
    X, y = draw(20_000)
    search = Search(Timid(), CostMatrix(COSTS), random_state=0).fit(X, y)
    assert search.table_.names[search.default_index_] == "1:4"
    assert search.table_.names[search.best_index_] == "1:8"
    search.set_params(training_costs=["1:2", "1:16", "1:64"]).fit(X, y)
    assert search.table_.names == ("1:64", "1:16", "1:4", "1:2")
    assert search.best_costs_["bad", "good"] == 16
    assert not hasattr(search, "predict_proba")


def test_noise_seldom_moves_it_from_costs_that_are_right():
    def moves(margin):
        search = Search(Timid(heed=1), COSTS, training_costs=ratio_grid()[:10], margin=margin, cv=2)
        fitted = (clone(search).fit(*draw(300, seed)) for seed in range(12))
        return sum(x.best_index_ != x.default_index_ for x in fitted)

    assert moves(0) >= 8
    assert moves(1) <= 3


def test_the_table_is_that_of_plain_cross_validation():
    X, y = draw()
    cv = KFold(3, shuffle=True, random_state=0)
    search = Search(TREE, COSTS, training_costs="ratios", cv=cv).fit(X, y)
    assert list(search.table_.names) == ratio_grid()
    default = None
    for ratio in ("1:4", "3:1"):
        alarm, miss = map(float, ratio.split(":"))
        weights = np.where(y == "bad", miss, alarm)
        params = {"sample_weight": weights / weights.mean()}
        decided = cross_val_predict(TREE, X, y, cv=cv, params=params)
        at = ratio_grid().index(ratio)
        spent = np.where(decided == y, 0, np.where(y == "bad", 4, 1))
        default = spent if default is None else default
        assert search.cv_results_["mean_cost"][at] == pytest.approx(spent.mean())
        assert search.table_.total_costs(PROFIT)[at] == pytest.approx(
            costhull.total_cost(y, decided, PROFIT)
        )
    error = np.sqrt(len(y) * np.var(default - spent) + 4**2) / len(y)
    assert search.cv_results_["standard_error"][at] == pytest.approx(error)


@pytest.mark.parametrize("learner", [TREE, CostTreeClassifier.c45()])
def test_the_papers_protocol_keeps_the_model_that_won_its_one_holdout(learner):
    X, y = draw(700)
    search = Search.paper(learner, COSTS).fit(X, y)
    assert search.table_.confusions.sum(axis=(1, 2)).tolist() == [300] * 19
    assert search.best_index_ == search.table_.cheapest("1:4")[0]
    train, test = np.arange(400), np.arange(400, 700)
    search.set_params(cv=[(train, test)]).fit(X, y)
    cost = costhull.mean_cost(y[test], search.predict(X.iloc[test]), COSTS)
    assert cost == pytest.approx(search.cv_results_["mean_cost"].min())


@pytest.mark.parametrize("learner", [TREE, RidgeClassifier(), CostTreeClassifier(smoothing=10)])
@pytest.mark.parametrize("many", [False, True])
def test_each_candidate_predicts_what_was_measured(learner, many):
    (X, y), costs = (draw_three(), THREE) if many else (draw(), COSTS)
    priors = {"a": 0.6, "b": 0.3} if many else {"bad": 0.1}
    cv, test = [(np.arange(300), np.arange(300, 600))], slice(300, 600)
    search = Search(learner, costs, priors=priors, cv=cv, refit=False, margin=0).fit(X, y)
    cost = costhull.mean_cost(y[test], search.predict(X[test]), costs, priors=priors)
    assert cost == pytest.approx(search.cv_results_["mean_cost"].min())
    assert search.table_.mean_costs(costs) == pytest.approx(search.cv_results_["mean_cost"])


def test_a_whole_matrix_reaches_a_learner_that_takes_only_weights():
    X, y = draw_three(3000)
    new, actual = draw_three(20_000, 1)
    learner = LogisticRegression()
    search = Search(learner, THREE, cv=3, random_state=0).fit(X, y)
    weighted = Search(learner, THREE, cv=3, use_proba=False, margin=1e9).fit(X, y)
    plain = clone(learner).set_params(class_weight=THREE.to_weights(), C=3).fit(X, y)
    assert (weighted.predict(new) == plain.predict(new)).mean() > 0.99
    exact = np.exp(new) / np.exp(new).sum(axis=1, keepdims=True)
    least = costhull.mean_cost(
        actual, np.array(["a", "b", "c"])[(exact @ THREE.values).argmin(1)], THREE
    )
    assert costhull.mean_cost(actual, search.predict(new), THREE) < 1.03 * least
    assert costhull.mean_cost(actual, weighted.predict(new), THREE) > 1.15 * least
    assert abs(search.predict_proba(new) - exact).mean() < 0.02


def test_other_true_costs_need_no_fit():
    X, y = draw(2000)
    search = Search(Timid(), COSTS, training_costs="ratios", random_state=0).fit(X, y)
    other = {"good": {"bad": 3}, "bad": {"good": 1}}
    again = clone(search).set_params(costs=other).fit(X, y)
    before, chosen = Timid.fits, search.best_index_
    moved = search.with_costs(other)
    assert Timid.fits == before
    assert (moved.default_index_, moved.best_index_) == (11, again.best_index_)
    assert (moved.predict(X) == again.predict(X)).all()
    assert search.best_index_ == chosen != moved.best_index_
    with pytest.warns(CostHullWarning, match="No candidate was trained near"):
        search.with_costs({"good": {"bad": 1}, "bad": {"good": 500}})
    with pytest.raises(InputError, match="Fit again"):
        search.with_costs(priors={"bad": 0.01})


def test_probabilities_serve_far_costs_new_decisions_and_new_shares():
    X, y = draw()
    tree = CostTreeClassifier(smoothing=30)
    search = Search(tree, COSTS, margin=1e9, random_state=0).fit(X, y)
    moved = search.with_costs(REVIEW, priors={"bad": 0.1})
    direct = clone(tree).set_params(costs=REVIEW, priors={"bad": 0.1}).fit(X, y)
    assert "review" in moved.predict(X)
    assert (moved.predict(X) == direct.predict(X)).all()
    np.testing.assert_allclose(moved.predict_proba(X), direct.predict_proba(X))


@pytest.mark.parametrize("params", [{}, {"max_rules": 4}, {"criterion": "cost_entropy"}])
def test_a_chosen_tree_reports_the_true_costs_and_saves_its_decisions(params, tmp_path):
    X, y = draw()
    tree = CostTreeClassifier(smoothing="none", **params)
    search = Search(tree, COSTS, training_costs=["1:9", "1:2", "1:1", "2:1"], margin=0)
    search.set_params(random_state=0).fit(X, y)
    # Whichever was chosen for these costs, costs between two candidates choose other ones.
    search = search.with_costs({"good": {"bad": 1}, "bad": {"good": 6}})
    trained = clone(tree).set_params(costs=search.best_costs_).fit(X, y)
    costhull.save(search.best_estimator_, tmp_path / "model.json")
    loaded = costhull.load(tmp_path / "model.json")
    assert loaded.costs_ == search.costs_ != search.best_costs_
    assert (loaded.predict(X) == trained.predict(X)).all()


@pytest.mark.parametrize("learner", [LogisticRegression(), CostTreeClassifier(smoothing=30)])
def test_formulas_and_row_costs_agree(learner):
    X, y = draw()
    costs = CostMatrix({"good": {"bad": 3}, "bad": {"good": "amount"}})
    cells = costs_for_rows(costs.match(["bad", "good"]), X)
    by_formula = Search(learner, costs, random_state=0).fit(X, y)
    by_array = Search(learner, COSTS, random_state=0).fit(X, y, row_costs=cells)
    np.testing.assert_allclose(*(x.cv_results_["mean_cost"] for x in (by_formula, by_array)))
    decided = by_formula.predict(X)
    assert (decided == by_array.predict(X, row_costs=cells)).all()
    assert (decided == "bad")[X["amount"] > 15].mean() > 2 * (decided == "bad")[
        X["amount"] < 3
    ].mean()
    with pytest.raises(InputError, match="'debt', which the search did not keep"):
        by_formula.with_costs({"good": {"bad": 3}, "bad": {"good": "debt"}})


def test_copies_of_a_row_are_one_piece_of_evidence():
    X, y = draw(300)
    search = Search(Timid(), COSTS, random_state=0)
    single = clone(search).fit(X, y).cv_results_["standard_error"]
    rows = np.repeat(np.arange(300), 9)
    grouped = clone(search).fit(X.iloc[rows], y[rows], groups=rows).cv_results_["standard_error"]
    apart = clone(search).fit(X.iloc[rows], y[rows]).cv_results_["standard_error"]
    np.testing.assert_allclose(grouped, single, rtol=0.4)
    np.testing.assert_allclose(apart, grouped)


def test_sample_weights_price_the_rows():
    X, y = draw()
    weights = X["amount"].to_numpy() / 10
    cv = KFold(3)
    search = Search(TREE, COSTS, cv=cv).fit(X, y, weights)
    by_class = np.where(y == "bad", 4, 1) * weights
    params = {"sample_weight": by_class * weights.sum() / by_class.sum()}
    decided = cross_val_predict(TREE, X, y, cv=cv, params=params)
    assert search.cv_results_["mean_cost"][search.default_index_] == pytest.approx(
        costhull.mean_cost(y, decided, COSTS, sample_weight=weights), rel=0.02
    )


@pytest.mark.parametrize(
    "learner",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(StandardScaler(), CostTreeClassifier(smoothing=30)),
        GridSearchCV(TREE, {"max_depth": [2]}, cv=2),
        costhull.MinimumCostClassifier(TREE, calibration=False, tune=False),
        CostTreeClassifier(constraints=["share(review) <= 30%"], cv=2, random_state=0),
        costhull.CostForestClassifier(n_estimators=5, random_state=0),
    ],
)
def test_it_wraps_other_estimators(learner):
    X, y = draw()
    search = Search(learner, REVIEW, cv=2, random_state=0).fit(X, y)
    search = pickle.loads(pickle.dumps(search))
    new, actual = draw(2000, 1)
    # Without the review, the cheapest single decision costs about 1.45.
    assert costhull.mean_cost(actual, search.predict(new), REVIEW) < 0.8
    assert "review" in search.predict(X)


def test_evaluate_measures_the_whole_search():
    X, y = draw()
    summary = costhull.evaluate(Search(TREE, COSTS, cv=2, random_state=0), X, y, cv=2)
    assert summary.savings > 0.2


def test_a_class_that_a_fold_or_the_table_lacks():
    X, y = draw_three(200)
    y[0] = "d"
    costs = CostMatrix(1 + np.arange(25).reshape(5, 5) % 3 - 4 * np.eye(5), list("Aabcd"))
    for learner in (
        TREE,
        CostTreeClassifier(smoothing=3),
        CostTreeClassifier(max_rules=5, smoothing=3),
    ):
        search = Search(learner, costs, cv=2, margin=0, random_state=0).fit(X, y)
        assert search.score(X, y) > 0.2


def test_the_result_does_not_depend_on_the_jobs():
    X, y = draw()
    search = Search(CostTreeClassifier(random_state=0), COSTS, random_state=0)
    one, two = (clone(search).set_params(n_jobs=n).fit(X, y) for n in (1, 2))
    assert (one.table_.confusions == two.table_.confusions).all()


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (Search(KNeighborsClassifier(), COSTS), "takes no costs, class_weight or sample_weight"),
        (Search(COSTS), "first and the costs second"),
        (Search(FrozenEstimator(TREE), COSTS), "frozen model cannot be trained"),
        (Search(CostTreeClassifier(COSTS)), "Pass them to the search"),
        (Search(RidgeClassifier(), REVIEW), "can decide only classes"),
        (Search(TREE, REVIEW, training_costs="ratios"), "two classes and no other decision"),
        (Search(TREE, COSTS, training_costs="grid"), "Use 'auto', 'ratios', or a list"),
        (Search(TREE, COSTS, training_costs=[REVIEW]), "same columns"),
        (Search.paper(TREE, COSTS | {"bad": {"good": "amount"}}), "needs one cost matrix"),
        (Search(TREE, COSTS, margin=-1), "margin is -1"),
        (Search(TREE, COSTS, cv=1.5), "share below 1"),
        (Search(TREE, COSTS, refit=False), "fitted on one split"),
    ],
)
def test_misuse_is_explained(search, message):
    with pytest.raises(InputError, match=message):
        search.fit(*draw(60))


def test_class_weights_are_not_applied_twice():
    X, y = draw()
    tilted = clone(TREE).set_params(class_weight="balanced")
    with pytest.warns(CostHullWarning, match="class_weight is replaced"):
        search = Search(tilted, COSTS, random_state=0).fit(X, y)
    assert (search.predict(X) == Search(TREE, COSTS, random_state=0).fit(X, y).predict(X)).all()


@parametrize_with_checks([Search(DecisionTreeClassifier(random_state=0), cv=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_class_shares_are_estimated_through_a_search_and_row_costs_are_missed():
    rng = np.random.default_rng(0)
    y, later = (rng.random(4000) < share for share in (0.4, 0.1))
    X, new = ((2 * labels + rng.normal(size=4000))[:, None] for labels in (y, later))
    cells = np.broadcast_to([[0, 1], [5, 0]], (4000, 2, 2))
    search = TrainingCostSearchCV(LogisticRegression(), cells[0], cv=2, random_state=0)
    search.fit(X, y, row_costs=cells)
    for model in (search, Pipeline([("same", "passthrough"), ("search", search)])):
        assert estimate_priors(model, new)[True] == pytest.approx(0.1, abs=0.02)
    with pytest.raises(InputError, match="fitted with row_costs"):
        search.predict(new)
