import pickle

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_wine
from sklearn.ensemble import StackingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import plain_tree, weight_checks

import costhull
from costhull import CostHullWarning, CostTreeClassifier, InputError

COSTS = {"a": {"b": 1, "c": 4}, "b": {"a": 6, "c": 2}, "c": {"a": 3, "b": 9}}


@pytest.fixture(scope="module")
def wine():
    X, y = load_wine(return_X_y=True, as_frame=True)
    return X, y.map(dict(enumerate("abc")))


@parametrize_with_checks(
    [plain_tree(), plain_tree(counts=True), CostTreeClassifier.c45(counts=True)],
    expected_failed_checks=weight_checks,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def constant(costs, **counts):
    y = np.repeat(list(counts), list(counts.values()))
    return plain_tree(costs).fit(np.zeros((len(y), 1)), y), y


@pytest.mark.parametrize(
    ("costs", "counts", "decision"),
    [
        ([[0, 1], [10, 0]], {"a": 92, "b": 8}, "a"),
        ([[0, 1], [10, 0]], {"a": 90, "b": 10}, "b"),
        ({"good": {"bad": 1}, "bad": {"good": 5}}, {"good": 7, "bad": 3}, "bad"),
        ({"bad": {"good": 5}, "good": {"bad": 1}}, {"good": 7, "bad": 3}, "bad"),
        ([[2, 3], [5, 0]], {"a": 80, "b": 20}, "b"),
        ([[0, 0.2], [1, 0]], {"a": 70, "b": 30}, "b"),
        ([[0, 1, 4], [1, 0, 1], [4, 1, 0]], {"a": 4, "b": 2, "c": 4}, "b"),
    ],
)
def test_a_constant_feature_gives_the_cheapest_single_decision(costs, counts, decision):
    assert constant(costs, **counts)[0].predict([[0]])[0] == decision


@pytest.mark.parametrize("pruning", [None, "expected_cost", "pessimistic"])
def test_costs_are_not_transposed_in_cross_validation_or_pruning(pruning):
    costs, X, y = [[0, 1], [10, 0]], np.zeros((100, 1)), ["a"] * 80 + ["b"] * 20
    decisions = cross_val_predict(plain_tree(costs, pruning=pruning), X, y)
    assert costhull.mean_cost(y, decisions, costs) == pytest.approx(0.8)


def test_a_decision_that_can_never_pay_gets_a_warning():
    X, y = np.arange(40)[:, None], np.arange(40) // 20
    with pytest.warns(CostHullWarning, match="1 can never be the cheaper choice"):
        model = plain_tree([[0, 1], [0, 0]]).fit(X, y)
    assert not model.predict(X).any()
    assert np.isfinite(model.score(X, y))


@pytest.mark.parametrize("labels", [["pos", "neg"], ["1", "2"], [1, 2], [True, False]])
def test_decisions_keep_the_labels_type(labels):
    dear, other = labels
    costs = {str(dear): {str(other): 9}, str(other): {str(dear): 1}}
    model = plain_tree(costs).fit(np.zeros((10, 1)), [dear] * 2 + [other] * 8)
    (decision,) = model.predict([[0]]).tolist()
    assert (decision, type(decision)) == (dear, type(dear))


def test_integer_classes_beside_a_text_decision_keep_their_types():
    costs = {0: {1: 5, "review": 1}, 1: {0: 9, "review": 1}}
    X, y = np.repeat([0, 1, 2], 40)[:, None], np.repeat([0, 0, 1, 1], [40, 20, 20, 40])
    model = plain_tree(costs, smoothing="none").fit(X, y)
    assert model.predict([[0], [1], [2]]).tolist() == [0, "review", 1]
    assert model.decisions_.tolist() == [0, 1, "review"]
    assert costhull.total_cost(y, model.predict(X), costs) == 40


def test_a_class_that_the_costs_lack_is_an_error_and_one_that_the_rows_lack_is_not(wine):
    with pytest.raises(InputError, match="no row for the class 'c'"):
        plain_tree({"a": {"b": 1}, "b": {"a": 2}}).fit(*wine)
    hedge = {"a": {"b": 9, "c": 1}, "b": {"a": 9, "c": 1}, "c": {"a": 9, "b": 9}}
    assert constant(hedge, a=5, b=5)[0].predict([[0]])[0] == "c"


@pytest.mark.parametrize("params", [{}, {"min_saving": 0.05}, {"max_rules": 3}])
def test_with_costs_equals_a_refit_and_leaves_the_model_alone(wine, params):
    X, y = wine
    model = plain_tree(random_state=0, **params).fit(X, y)
    before, other = model.rules(), model.with_costs(COSTS)
    assert other.rules() == plain_tree(COSTS, random_state=0, **params).fit(X, y).rules()
    assert model.rules() == before != other.rules()


def test_equal_row_costs_give_the_tree_of_one_matrix():
    X, y, costs = np.arange(100)[:, None], np.arange(100) >= 50, np.array([[0, 1], [5, 0]])
    rows = np.tile(costs, (100, 1, 1))
    model = plain_tree(random_state=0).fit(X, y, row_costs=rows)
    single = plain_tree(costs, random_state=0).fit(X, y)
    np.testing.assert_array_equal(model.node_proba_, single.node_proba_)
    np.testing.assert_array_equal(model.predict(X, row_costs=rows), y)


def test_it_works_with_labelled_costs_in_scikit_learns_tools(wine):
    X, y = wine
    model = plain_tree(COSTS, random_state=0)
    pipeline = make_pipeline(StandardScaler(), model)
    search = GridSearchCV(pipeline, {"costtreeclassifier__max_depth": [0, 3]}, cv=3).fit(X, y)
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(0)
    assert search.best_score_ > 0.5
    proba = cross_val_predict(model, X, y, method="predict_proba")
    assert (np.array(list("abc"))[proba.argmax(axis=1)] == y).mean() > 0.8
    assert CalibratedClassifierCV(model, cv=3).fit(X, y).score(X, y) > 0.9
    stack = StackingClassifier([("tree", model)], cv=3).fit(X, y)
    assert stack.score(X, y) > 0.9
    with pytest.raises(InputError, match="MinimumCostClassifier"):
        stack.estimators_[0].predict(X)
    assert pickle.loads(pickle.dumps(model.fit(X, y))).rules() == model.rules()


def test_groups_keep_near_copies_from_flattering_the_tree():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 10)
    X, y = rng.normal(size=(80, 3))[groups], rng.integers(0, 2, 80)[groups]
    X += rng.normal(0, 1e-6, X.shape)
    assert plain_tree(random_state=0).fit(X, y).smoothing_ <= 3
    assert plain_tree(random_state=0).fit(X, y, groups=groups).smoothing_ >= 300


def test_feature_importances_equal_scikit_learns():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 20, (3000, 4)).astype(float)
    y = np.digitize(X[:, 0] + X[:, 2] / 2 + rng.normal(0, 3, 3000), [10, 18])
    ours = plain_tree(smoothing=1, split_penalty=0, max_depth=3).fit(X, y)
    theirs = DecisionTreeClassifier(criterion="entropy", max_depth=3).fit(X, y)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    assert not hasattr(plain_tree(), "feature_importances_")
