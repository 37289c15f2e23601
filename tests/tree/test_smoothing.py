import numpy as np
import pytest
from sklearn.model_selection import KFold, cross_val_predict
from support import plain_tree
from tree import twin

from costhull._progress import listening
from costhull.tree import STRENGTHS


def test_shrinkage_follows_its_recursion():
    model = plain_tree(smoothing=7).fit(*twin.random_table(0, 200, 3))
    counts, parent = model.tree_.counts, model.tree_.parent
    shares = counts / counts.sum(axis=1, keepdims=True)
    expected = shares.copy()
    for node in range(1, len(counts)):
        up = parent[node]
        expected[node] = expected[up] + (shares[node] - shares[up]) / (1 + 7 / counts[up].sum())
    np.testing.assert_allclose(model.node_proba_, expected, atol=1e-14)


@pytest.mark.parametrize(
    ("smoothing", "proba"), [("laplace", [4 / 18, 3 / 18, 11 / 18]), ("none", [0.2, 2 / 15, 2 / 3])]
)
def test_laplace_and_no_smoothing(smoothing, proba):
    model = plain_tree(smoothing=smoothing).fit(np.zeros((15, 1)), np.repeat([0, 1, 2], [3, 2, 10]))
    np.testing.assert_allclose(model.predict_proba([[0]]), [proba])


@pytest.mark.parametrize("seed", range(3))
def test_auto_picks_the_strength_with_the_least_cross_validated_brier_score(seed):
    X, y = twin.random_table(seed, 300, 3, levels=6)
    cv = KFold(4, shuffle=True, random_state=0)

    def brier(strength):
        model = plain_tree(smoothing=strength)
        return (
            (cross_val_predict(model, X, y, cv=cv, method="predict_proba") - np.eye(3)[y]) ** 2
        ).sum()

    assert plain_tree(cv=cv).fit(X, y).smoothing_ == min(STRENGTHS, key=brier)


@pytest.mark.parametrize(("constraints", "n_trees"), [(None, 3), ("recall(0) >= 50%", 6)])
def test_a_large_table_uses_fewer_folds_unless_it_has_constraints(
    constraints, n_trees, monkeypatch
):
    monkeypatch.setattr("costhull.learners._greedy.ENOUGH_ROWS", 100)
    totals = set()
    with listening(lambda description, done, total: totals.add(total)):
        plain_tree(constraints=constraints).fit(*twin.random_table(0, 300, 3))
    assert totals == {n_trees}
