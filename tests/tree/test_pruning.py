import numpy as np
import pytest
from scipy.stats import binom
from support import plain_tree
from tree import twin

from costhull import CostTreeClassifier
from costhull.tree._pruning import pessimistic_errors

COSTS = np.array([[-1.0, 3, 2], [10, 0, 4], [2, 5, -2]])


@pytest.mark.parametrize("factor", [1.0, 1.05, 1.3])
def test_expected_cost_pruning_equals_the_recursion(factor):
    X, y = twin.random_table(0, 300, 3)
    full = plain_tree(COSTS, smoothing="laplace").fit(X, y).tree_
    normalised = COSTS - np.diag(COSTS)[:, None]

    def prune(node):
        own = twin.expected_cost(full.counts[node], normalised, estimate=1, smooth=True)
        if full.left[node] >= 0:
            (a, left), (b, right) = prune(full.left[node]), prune(full.left[node] + 1)
            if own > factor * (a + b) + 1e-9:
                return a + b, left + right
        return own, [full.counts[node].tolist()]

    pruned = plain_tree(
        COSTS, smoothing="laplace", pruning="expected_cost", pruning_options={"factor": factor}
    ).fit(X, y)
    assert sorted(pruned.tree_.leaf_counts.tolist()) == sorted(prune(0)[1])
    assert pruned.tree_.n_leaves < full.n_leaves


def test_pessimistic_errors_are_the_binomial_upper_limit():
    counts = np.array([[6.0, 0], [9, 0], [1, 0], [15, 1], [70, 30], [600, 400]])
    sizes, errors = counts.sum(axis=1), counts.min(axis=1)
    chance = binom.cdf(errors, sizes, pessimistic_errors(counts, 0.25) / sizes)
    np.testing.assert_allclose(chance[:3], 0.25)
    np.testing.assert_allclose(chance[3:], 0.25, atol=0.02)


def test_a_multiway_split_that_does_not_pay_is_pruned_whole():
    X = [["n"]] * 6 + [["y"]] * 9 + [["u"]]
    y = ["a"] * 15 + ["b"]
    assert CostTreeClassifier.c45(pruning=None).fit(X, y).tree_.n_leaves == 3
    assert CostTreeClassifier.c45().fit(X, y).tree_.n_leaves == 1


def test_a_multiway_split_has_a_branch_for_each_category_and_is_one_level():
    X = [[colour] for colour in "rgbk" for _ in range(10)] + [[None]] * 10
    y = list(np.repeat([0, 1, 2, 3, 4], 10))
    model = CostTreeClassifier.c45(max_depth=1).fit(X, y)
    assert model.tree_.n_leaves == 5
    assert list(model.predict(X)) == y


def test_a_category_that_a_multiway_split_has_not_seen_gets_the_parents_counts():
    rows = [("p", "r", 0)] * 9 + [("p", "g", 1)] * 3 + [("q", colour, 2) for colour in "rgb"] * 9
    model = CostTreeClassifier.c45().fit([row[:2] for row in rows], [row[2] for row in rows])
    np.testing.assert_allclose(model.predict_proba([["p", "b"]]), [[0.75, 0.25, 0]])


def test_the_multiway_column_is_the_best_by_brute_force():
    for seed in range(5):
        X, y = twin.random_table(seed, 90, 3, categorical=range(4))
        after = [
            twin.impurity([np.bincount(y[x == value], minlength=3) for value in range(5)], "gini")
            for x in X.T
        ]
        model = plain_tree(criterion="gini", multiway=True, categorical_features=range(4))
        assert after[model.fit(X, y).tree_.feature[0]] == pytest.approx(min(after))
