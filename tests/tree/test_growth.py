import numpy as np
import pytest
from sklearn.datasets import make_classification
from support import plain_tree
from tree import twin


def same_tree(one, other):
    for name in ("feature", "threshold", "missing_left", "category_sets", "leaf_counts"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), err_msg=name)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
@pytest.mark.parametrize(
    ("n", "weights", "split_penalty", "min_leaf", "missing", "growth"),
    [
        (60, "none", 0, 1, 0.0, False),
        (60, "whole", 1, 4, 0.1, False),
        (80, "fractional", 0.5, 2, 0.1, False),
        (80, "none", 1, 1, 0.1, True),
        (700, "none", 2, 10, 0.05, False),  # Large enough for histograms to be subtracted.
        (700, "fractional", 1, 1, 0.05, False),
        (700, "large", 200, 1, 0.0, False),  # Counts beyond the table of n ln n.
    ],
)
def test_every_split_is_the_best_by_brute_force(
    n_classes, n, weights, split_penalty, min_leaf, missing, growth
):
    X, y = twin.random_table(n_classes, n, n_classes, categorical=[1], missing=missing)
    rng = np.random.default_rng(1)
    w = {
        "none": np.ones(n),
        "whole": rng.integers(1, 4, n).astype(float),
        "fractional": rng.uniform(0.2, 2, n),
        "large": rng.integers(100, 400, n).astype(float),
    }[weights]
    by_class = rng.uniform(1, 9, n_classes) if growth else np.ones(n_classes)
    tree = (
        plain_tree(
            smoothing="none",
            split_penalty=split_penalty,
            min_samples_leaf=min_leaf,
            max_depth=4 if n > 100 else None,
            categorical_features=[1],
            counts=weights != "fractional",
            growth_weight=dict(enumerate(by_class)),
        )
        .fit(X, y, w)
        .tree_
    )
    w = w / w.mean() if weights == "fractional" else w
    by_class *= w.sum() / (by_class[y] @ w)
    masks = twin.rows_by_node(tree, X)
    assert len(tree.splits) >= 3

    def gain(rows, left, distinct, column):
        sides = twin.children(left, y[rows], w[rows], n_classes)
        if min(side.sum() for side in sides) < min_leaf:
            return -np.inf
        before, after = (twin.impurity(n, "entropy", None, by_class) for n in ([sum(sides)], sides))
        return before - after - split_penalty * twin.penalty(distinct, column == 1)

    for node, rows in enumerate(masks):
        np.testing.assert_allclose(tree.counts[node], np.bincount(y[rows], w[rows], n_classes))
        if len(set(y[rows])) == 1 or (n > 100 and tree.left[node] < 0):
            assert tree.left[node] == -1
            continue
        options = [(j, *c) for j in range(4) for c in twin.candidates(X[rows, j], j == 1)]
        best = max((gain(rows, left, m, j) for j, left, m in options), default=-np.inf)
        if tree.left[node] < 0:
            assert best <= -2 + 1e-6
            continue
        column = tree.feature[node]
        distinct = next(m for j, _, m in options if j == column)
        chosen = gain(rows, masks[tree.left[node]][rows], distinct, column)
        assert chosen == pytest.approx(best, abs=1e-6)
        assert chosen > -2


def test_sorting_many_categories_finds_the_best_subset_for_two_classes():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 10, 300).astype(float)
    y = (rng.random(300) < rng.random(10)[x.astype(int)]).astype(int)
    model = plain_tree(max_depth=1, categorical_features=[0]).fit(x[:, None], y)
    best = min(
        twin.impurity(twin.children(left, y, np.ones(300), 2), "entropy")
        for left, _ in twin.candidates(x, True)
    )
    assert twin.impurity(model.tree_.leaf_counts, "entropy") == pytest.approx(best)


def test_92_categories_of_three_classes_are_separated_without_trying_subsets():
    x = np.arange(92 * 30) % 92
    y = np.random.default_rng(0).integers(0, 3, 92)[x]
    model = plain_tree().fit([[f"c{value}"] for value in x], y)
    assert model.tree_.n_leaves == 3
    np.testing.assert_array_equal(model.predict([[f"c{value}"] for value in x]), y)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_kernel_descends_as_numpy_does(dtype, order):
    X, y = twin.random_table(0, 500, 3, missing=0.1, levels=400)
    model = plain_tree(split_penalty=0).fit(np.asarray(X / 7, dtype, order), y)
    new = np.asarray(twin.random_table(1, 333, 3, missing=0.2, levels=400)[0] / 7, dtype, order)
    masks = twin.rows_by_node(model.tree_, new.astype(float))[model.tree_.leaves]
    np.testing.assert_array_equal(model.apply(new), model.tree_.leaves[masks.argmax(axis=0)])


def test_training_rows_reach_the_leaves_that_counted_them():
    X, y = make_classification(50_000, 6, n_informative=4, flip_y=0.1, random_state=0)
    X[::7, 0], X[:, 1], X[:, 2] = np.nan, np.exp(20 * X[:, 1]), 1e9 + X[:, 2] * 1e-6
    model = plain_tree(smoothing=1).fit(X, y)
    counts = np.bincount(2 * model.apply(X) + y, minlength=2 * model.tree_.n_nodes).reshape(-1, 2)
    np.testing.assert_array_equal(counts[model.tree_.leaves], model.tree_.leaf_counts)


@pytest.mark.parametrize("weighted", [False, True])
def test_threads_do_not_change_the_tree(weighted):
    X, y = make_classification(30_000, 8, n_informative=5, n_classes=3, random_state=0)
    w = np.random.default_rng(0).uniform(0.5, 1.5, len(y)) if weighted else None
    one, three = (plain_tree(n_jobs=n, random_state=0).fit(X, y, w) for n in (1, 3))
    same_tree(one.tree_, three.tree_)
    assert one.smoothing_ == three.smoothing_


def test_counts_are_repeated_rows():
    X, y, w = np.array([[1], [1], [2], [2]]), np.array([0, 1, 0, 1]), [100, 900, 800, 200]
    weighted = plain_tree(smoothing="none", counts=True).fit(X, y, w)
    repeated = plain_tree(smoothing="none").fit(X.repeat(w, axis=0), y.repeat(w))
    same_tree(weighted.tree_, repeated.tree_)
    np.testing.assert_allclose(weighted.predict_proba([[1], [2]])[:, 1], [0.9, 0.2])
    # Folds share out each row's cases; holding out whole rows would choose the most smoothing.
    assert plain_tree(random_state=0, counts=True).fit(X, y, w).smoothing_ <= 100


def test_counts_are_repeated_rows_when_there_are_more_values_than_bins():
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(900, 3)), rng.integers(0, 4, 900)
    y = (X[:, 0] + rng.normal(size=900) > 0).astype(int)
    weighted = plain_tree(smoothing=10, min_samples_leaf=5, counts=True).fit(X, y, w)
    repeated = plain_tree(smoothing=10, min_samples_leaf=5)
    same_tree(weighted.tree_, repeated.fit(X.repeat(w, axis=0), y.repeat(w)).tree_)


@pytest.mark.parametrize("side", [1, -1])
def test_a_rare_class_in_a_far_tail_is_found(side):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 200_000, 3))
    cut = np.sort(side * X[:, 1])[-61]
    costs = {False: {True: 1}, True: {False: 100}}
    model = plain_tree(costs, random_state=0).fit(X, side * X[:, 1] > cut)
    assert model.get_n_leaves() == 2
    np.testing.assert_array_equal(model.predict(X), side * X[:, 1] > cut)
    assert (model.predict(new) != (side * new[:, 1] > cut)).sum() <= 3


def test_a_value_that_fills_most_rows_leaves_the_bins_to_the_rest():
    x = np.concatenate([np.zeros(20_000), np.arange(1.0, 501)])
    y = x // 10 % 2
    assert plain_tree(smoothing="none").fit(x[:, None], y).score(x[:, None], y) > 0.997


def test_parity_is_learnt_although_no_first_split_gains():
    X = np.array([[a, b] for a in (0, 1) for b in (0, 1)] * 10)
    y = X[:, 0] ^ X[:, 1]
    assert plain_tree(smoothing="none").fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (0.1, 0.2, 0.15),
        (0, 1001, 500.5),
        (-1.7e308, 1.7e308, 0),
        (1.0, np.nextafter(1.0, 2), 1.0),
        (1e15, 1e15 + 1, 1e15 + 0.5),
    ],
)
def test_a_value_on_the_printed_threshold_goes_left(low, high, cut):
    model = plain_tree().fit([[low], [high]] * 20, ["a", "b"] * 20)
    printed = float(model.rules()[0].when.removeprefix("x0 <= "))
    assert printed == cut
    assert list(model.predict([[printed], [np.nextafter(printed, np.inf)]])) == ["a", "b"]


def test_a_cut_lies_midway_across_the_values_that_the_node_lacks():
    rows = [[0, 0, "a"], [0, 10, "b"]] * 20 + [[1, value, "c"] for value in (1, 2, 3, 9)] * 20
    model = plain_tree().fit([row[:2] for row in rows], [row[2] for row in rows])
    assert model.rules()[0].when == "x0 <= 0.5 and x1 <= 5"
