"""Warnings of tables on which held-out figures are too good."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from costhull import (
    CostTreeClassifier,
    MinimumCostClassifier,
    evaluate,
)

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

COSTS = {0: {1: 1}, 1: {0: 4}}
TREE = CostTreeClassifier(COSTS, smoothing=30)


def table(n=1500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.random(n).round(2) for name in ("risk", "noise", "amount")})
    return X, (rng.random(n) < X["risk"] ** 2).astype(int).to_numpy()


def doubts(X, y, model=TREE, cv=3, **options):
    return " ".join(evaluate(model, X, y, cv=cv, **options).warnings)


@pytest.mark.parametrize("kind", ["number", "category", "gap", "sorted_id", "none"])
def test_leaks(kind):
    X, y = table()
    flipped = np.where(np.arange(len(y)) % 200 == 0, 1 - y, y)
    X["late"] = {
        "number": flipped * 10 + X["noise"],
        "category": np.where(flipped, "written off", np.where(X["noise"] > 0.5, "open", "paid")),
        "gap": X["noise"].where(flipped == 1),
        "sorted_id": np.argsort(np.argsort(y, kind="stable")),
        "none": y + 3 * X["noise"],
    }[kind]
    found = doubts(X, y)
    assert found.count("gives the class away") == found.count("'late'") == (kind != "none")


def test_a_column_that_the_model_does_not_read_is_no_leak():
    X, y = table()
    X["late"] = y
    for columns, leaks in ((["risk"], False), (["risk", "late"], True)):
        model = make_pipeline(
            make_column_transformer(("passthrough", columns)), LogisticRegression()
        )
        assert ("'late'" in doubts(X, y, model, costs=COSTS)) == leaks


def test_good_probabilities_are_no_leak():
    X, y = table()
    proba = pd.DataFrame({"p_1": 0.8 * y + 0.2 * X["noise"]})
    assert "gives the class away" not in doubts(proba, y, MinimumCostClassifier(None, COSTS))


def test_copies():
    X, y = table()
    rows = np.append(np.arange(len(y)), np.flatnonzero(y))
    assert "Many rows of 1 are exact copies" in doubts(X.iloc[rows], y[rows])
    assert not doubts(X.iloc[rows], y[rows], groups=rows)
    assert not doubts(X, y)


def test_rows_that_are_alike_by_chance_are_no_copies():
    X, y = table()
    assert X.round(1).duplicated().mean() > 0.3
    assert not doubts(X.round(1), y)


def test_counts_on_rows_that_all_differ():
    X, y = table()
    weights = np.arange(len(y)) % 3 + 1
    assert "not as counts" in doubts(X, y, sample_weight=weights, counts=True)
    assert not doubts(X, y, sample_weight=weights)
    assert not doubts(X.round(), y, sample_weight=weights, counts=True)


def test_other_terms_than_the_models_own():
    X, y = table()
    assert "other priors" in doubts(X, y, priors={1: 0.05})
    assert "other costs" in doubts(X, y, costs={0: {1: 2}, 1: {0: 4}})
    own = CostTreeClassifier(COSTS, smoothing=30, priors={0: 0.95})
    assert not doubts(X, y, own, priors={1: 0.05}, costs=COSTS)
