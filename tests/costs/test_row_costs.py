"""Costs by row and by label give what an array in the right order does, wherever they go."""

from functools import partial

import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from support import plain_tree

import costhull
from costhull import InputError, RowCosts

# Text labels for integer classes, in an order that is sorted neither as text nor as numbers.
COSTS = {"10": {"review": 2, "9": 8, "2": 5}, "2": {"10": 1, "9": 2, "review": 1}}
COSTS["9"] = {"review": 1.5, "2": 3, "10": 4}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 2))
Y = np.array([2, 9, 10])[np.digitize(X[:, 0] + RNG.normal(size=300), [0, 1])]
AMOUNT = RNG.gamma(1, 10, 300)
LABELLED = RowCosts(COSTS | {"10": {"review": 2, "9": AMOUNT, "2": 2 * AMOUNT}})
ARRAY = np.array([[[0, 2, 1, 1], [3, 0, 4, 1.5], [2 * x, x, 0, 2]] for x in AMOUNT])
TREE = plain_tree(COSTS, random_state=0)
MODELS = [
    TREE,
    plain_tree(COSTS, constraints="share(review) <= 10%", random_state=0),
    costhull.CostForestClassifier(COSTS, n_estimators=5, random_state=0),
    costhull.MinimumCostClassifier(LogisticRegression(), COSTS, random_state=0),
    costhull.BestOfClassifier({"tree": TREE, "line": LogisticRegression()}, COSTS, random_state=0),
    costhull.TrainingCostSearchCV(LogisticRegression(), COSTS, cv=2, random_state=0),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_every_estimator_decides_as_with_the_array(model):
    labelled, bare = (
        sklearn.clone(model).fit(X, Y, row_costs=given).predict(X, row_costs=given).tolist()
        for given in (LABELLED, ARRAY)
    )
    assert labelled == bare
    assert labelled != sklearn.clone(model).fit(X, Y).predict(X).tolist()


def test_they_are_split_with_the_rows():
    ours = [costhull.evaluate(TREE, X, Y, row_costs=x).mean_cost for x in (LABELLED, ARRAY)]
    assert ours[0] == ours[1]
    with sklearn.config_context(enable_metadata_routing=True):
        theirs = [cross_validate(TREE, X, Y, params={"row_costs": x}) for x in (LABELLED, ARRAY)]
    np.testing.assert_array_equal(theirs[0]["test_score"], theirs[1]["test_score"])
    assert np.isfinite(theirs[0]["test_score"]).all()


def test_rows_that_lack_a_class_are_priced():
    given = RowCosts({"a": {"b": [1, 2], "c": 9}, "b": {"a": [30, 40], "c": 9}, "c": {"a": 9}})
    assert costhull.total_cost(["a", "b"], ["b", "a"], None, row_costs=given) == 41


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"a": {"b": [1, 2]}}, "nothing for the class 'b'"),
        ({"a": {"b": [1, 2]}, "b": {"b": 1}}, "deciding 'a' when it is 'b' is missing"),
        ({"a": {"b": [1, 2], "revew": 1}, "b": {"a": 1}}, "the decision 'revew'"),
        ({"a": {"b": [1, 2]}, "b": {"a": [1, 2, 3]}}, "have 2.* 3 rows"),
        ({"a": {"b": [1, 2, 3]}, "b": {"a": 1}}, "3"),
        ({"a": {"b": [1, None]}, "b": {"a": 1}}, "missing or infinite at position 1"),
        ({"a": {"b": "amount"}, "b": {"a": 1}}, "a number or a column of numbers"),
        ({"a": {"b": 2}, "b": {"a": 1}}, "Pass them as costs="),
        ({"a": [1, 2]}, "a dict of dicts"),
    ],
)
def test_bad_cells_are_named(cells, message):
    with pytest.raises(InputError, match=message):
        costhull.total_cost(["a", "b"], ["b", "a"], None, row_costs=RowCosts(cells))


def test_they_are_no_matrix():
    with pytest.raises(InputError, match="goes to row_costs="):
        costhull.mean_cost(Y, Y, LABELLED)


def test_a_plain_dict_is_told_the_way():
    for call in (sklearn.clone(TREE).fit, partial(costhull.evaluate, TREE)):
        with pytest.raises(InputError, match=r"Wrap it: costhull\.RowCosts"):
            call(X, Y, row_costs=COSTS)
