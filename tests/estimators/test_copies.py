"""Copies of a row share a fold; rows that are alike by chance do not."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from support import MISS_COSTS, plain_tree, risks

import costhull
from costhull import CostForestClassifier
from costhull.data.rows._copies import find_copies

N = 2000
REPEATS = {
    "four times": lambda y: np.repeat(np.arange(N), 4),
    "twice, end to end": lambda y: np.tile(np.arange(N), 2),
    "a fifth, 20 times": lambda y: np.repeat(np.arange(N), np.where(np.arange(N) % 5, 1, 20)),
    "oversampled": lambda y: np.append(
        np.arange(N), np.random.default_rng(0).choice(np.flatnonzero(y == "bad"), N)
    ),
}


def categories(columns, levels, n=N, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.integers(0, levels, (n, columns))).add_prefix("c")


def copies(X, y):
    return find_copies(X, np.unique(y, return_inverse=True)[1], np.ones(len(y)))


def true_cost(model, base=-4):
    X, y = risks(50_000, base, seed=9)
    return costhull.mean_cost(y, model.predict(X.assign(order_id=0)), MISS_COSTS)


@pytest.mark.parametrize("identified", [False, True])
@pytest.mark.parametrize("how", list(REPEATS)[:3])
@pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
def test_c3_copies_do_not_flatter(how, identified):
    X, y = risks(N, -4)
    rows = REPEATS[how](y)
    copied = X.iloc[rows].assign(**{"order_id": np.arange(len(rows))} if identified else {})
    summary = costhull.evaluate(plain_tree(MISS_COSTS, random_state=0), copied, y[rows])
    low, high = summary.mean_cost_interval
    assert low < true_cost(summary.model) < high
    assert summary.method == "folds"


@pytest.mark.parametrize("how", REPEATS)
@pytest.mark.parametrize("form", ["numbers", "categories", "sparse"])
def test_copies_are_found_and_nothing_else_much(how, form):
    X, y = risks(N)
    X = categories(5, 5).astype(str) if form == "categories" else X
    rows = REPEATS[how](y)
    first = copies(sparse.csr_array(X.iloc[rows]) if form == "sparse" else X.iloc[rows], y[rows])
    copied = np.bincount(rows)[rows] > 3 - 2 * (form != "categories" or "twice" in how)
    assert (first[copied] >= 0).mean() > (0.7 if form == "categories" else 0.999)
    assert (X.to_numpy()[rows[first[first >= 0]]] == X.to_numpy()[rows[first >= 0]]).all()
    if form != "categories":
        assert (first[~copied] < 0).all()


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("one_hot", [False, True])
@pytest.mark.parametrize("shape", [(1, 300), (2, 3), (3, 6), (4, 8), (5, 5), (6, 7)])
def test_chance_repeats_stay_independent(shape, one_hot, exact):
    X = categories(*shape, n=4000)
    y = (X["c0"] % 3 == 0) ^ (np.random.default_rng(1).random(4000) < 0.2 * (not exact))
    first = copies(pd.get_dummies(X.astype(str)) if one_hot else X, y)
    assert first is None or (one_hot and exact and (first >= 0).mean() < 0.05)


def test_a_design_with_replicates_has_no_copies():
    X = pd.DataFrame([(a, b) for a in range(15) for b in range(12)] * 3)
    assert copies(X, X[0] > X[1]) is None


def test_a_place_and_its_figures_are_no_copy():
    rng = np.random.default_rng(0)
    place = rng.integers(0, 400, 4000)
    assert copies(rng.normal(size=(400, 4))[place], rng.random(4000) < 0.3) is None


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"cv": StratifiedKFold(3, shuffle=True, random_state=0)},
        {"groups": np.arange(2 * N) // 2},
    ],
    ids=["folds", "splitter", "groups"],
)
def test_a_model_that_only_remembers_gains_nothing(how):
    X, y = risks(N)
    y = np.random.default_rng(0).permutation(y)
    rows = REPEATS["twice, end to end"](y)
    summary = costhull.evaluate(
        KNeighborsClassifier(1), X.iloc[rows], y[rows], costs=MISS_COSTS, **how
    )
    assert summary.savings < 0.05


def test_copies_say_no_more_than_their_first():
    X, y = risks(N)
    model, rows = plain_tree(MISS_COSTS).fit(*risks(500, seed=3)), REPEATS["four times"](y)
    once = costhull.evaluate(model, X, y, cv="prefit")
    copied = costhull.evaluate(model, X.iloc[rows], y[rows], cv="prefit")
    assert copied.mean_cost_interval == pytest.approx(once.mean_cost_interval)


@pytest.mark.parametrize("counted", [False, True])
def test_copies_are_out_of_bag_together(counted):
    X, y = risks(N)
    rows = REPEATS["four times"](y)
    forest = CostForestClassifier(MISS_COSTS, n_estimators=30, counts=counted, random_state=0)
    forest.fit(*((X, y, np.full(N, 4)) if counted else (X.iloc[rows], y[rows])))
    assert forest.oob_cost_ == pytest.approx(true_cost(forest, -2), rel=0.15)


def test_inner_folds_smooth_for_new_rows_and_count_each_row_once():
    X, y = risks(N)
    rows = REPEATS["four times"](y)
    model = plain_tree(MISS_COSTS, constraints="recall(bad) >= 80%", random_state=0)
    model.fit(X.iloc[rows], y[rows])
    assert model.smoothing_ >= 50
    np.testing.assert_allclose(
        model._state.held_out.evidence, [(y == "bad").sum(), (y == "good").sum()]
    )
