import itertools

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from support import Example, plain_tree

import costhull
from costhull import Confusion, CostHullWarning, CostMatrix, InputError, ROCHull, TreeHull

COSTS = np.array([[0, 1, 4], [7, 0, 2], [3, 9, 0]])
DIRECTION = np.array([0.2, 0.2, 0.6, 0.1, 0.35, 0.15])


def random_tree(seed, leaves=5, c=3, most=12):
    counts = np.random.default_rng(seed).integers(0, most, (leaves, c))
    return TreeHull.from_counts(counts + np.eye(leaves, c))


def every_labelling(tree):
    return [tree.labelling(x) for x in itertools.product(tree.classes, repeat=len(tree.leaves))]


def angle(point, direction):
    cosine = point @ direction / np.linalg.norm(point) / np.linalg.norm(direction)
    return np.arccos(min(cosine, 1))


def mistakes(matrix):
    return np.asarray(matrix)[~np.eye(3, dtype=bool)].reshape(3, 2)


def test_labelling_counts_example():
    example = Example("labelling-counts")
    sizes = example.given["leaves"]
    trees = [TreeHull.from_counts([[k + 1, 20 - k] for k in range(n)]) for n in sizes]
    example.check(
        two_class_all_plus_origin=[2**n + 1 for n in sizes],
        three_class_all_plus_origin=[3**n + 1 for n in sizes],
        two_class_hull_plus_origin=[len(tree.vertices()) + 1 for tree in trees],
    )
    assert [len(tree.curve().fpr) for tree in trees] == [n + 1 for n in sizes]


@pytest.mark.parametrize("name", ["three-class-vertex-counts-a", "three-class-vertex-counts-b"])
def test_vertex_counts_examples(name):
    example = Example(name)
    trees = [TreeHull.from_counts(example.given["leaf_counts"][:n]) for n in range(1, 7)]
    example.check(
        polytope_vertices=[len(tree.vertices("all")) for tree in trees],
        cost_optimal_vertices=[len(tree.vertices()) for tree in trees],
    )


def test_ten_leaf_examples():
    printed = Example("ten-leaf-printed-labels")
    tree = TreeHull.from_counts(printed.given["leaf_counts"])
    result = tree.labelling(printed.given["labels"])
    printed.check(
        confusion=result.confusion.counts,
        accuracy=result.accuracy,
        error_vectors=mistakes(result.confusion),
        total_cost=result.confusion.total_cost(printed.given["cost"]),
    )
    relabelled = Example("ten-leaf-relabelled")
    result = tree.labelling(relabelled.given["labels"])
    relabelled.check(confusion=result.confusion.counts, accuracy=result.accuracy)
    profiled = Example("ten-leaf-relabelled-profile")
    result = tree.labelling(profiled.given["labels"])
    profiled.check(
        confusion=result.confusion.counts,
        accuracy=result.accuracy,
        error_vectors=mistakes(result.confusion),
        profile=mistakes(result.profile),
    )
    desired = Example("desired-error-profile")
    desired.check(profile=mistakes(tree.error_profile(desired.given["cost"])))


def test_point_on_ray_example():
    example = Example("point-on-target-ray")
    # Each column of the confusion is a leaf, so that labelling them 0, 1, 2 gives it back.
    tree = TreeHull.from_counts(np.transpose(example.given["confusion"]))
    result = tree.steer(example.given["direction"], measure="area")
    example.check(
        ratio=result.confusion.rates,
        point=result.point,
        scale=result.point[0] / example.given["direction"][0],
        triangle_area=result.miss,
    )


@pytest.mark.parametrize("seed", range(8))
def test_vertices_are_the_hull_of_all_labellings(seed):
    # Small counts give pure, empty and proportional leaves.
    tree = random_tree(seed, *[(4, 3), (6, 2)][seed % 2], most=3)
    hull = ROCHull.from_confusions({k: x.confusion for k, x in enumerate(every_labelling(tree))})
    found = sorted(tuple(vertex.point.round(9)) for vertex in tree.vertices())
    assert found == sorted(tuple(point) for point in hull.coordinates[hull.on_hull].round(9))


@pytest.mark.parametrize("seed", range(3))
def test_best_is_the_cheapest_labelling(seed):
    tree, priors = random_tree(seed), [0.6, 0.3, 0.1]
    prices = [x.confusion.with_priors(priors).mean_cost(COSTS) for x in every_labelling(tree)]
    assert tree.best(COSTS, priors).cost == pytest.approx(min(prices))


def test_reachable_agrees_with_mixing_all_labellings():
    tree, rng = random_tree(0, 4), np.random.default_rng(0)
    labellings = every_labelling(tree)
    points, ones = np.array([x.point for x in labellings]), np.ones((1, 81))
    answers = []
    for point in rng.uniform(0.1, 0.5, (25, 6)):
        reach = tree.reachable(point)
        answers.append(bool(reach))
        assert bool(reach) == linprog(0 * ones[0], points.T, point, ones, [1]).success
        if reach:
            assert (reach.labelling.point <= point + 1e-9).all()
        else:
            rates = np.zeros((3, 3))
            rates[~np.eye(3, dtype=bool)] = point
            own = (rates * reach.costs.values).sum(axis=1) @ tree.class_counts
            assert own < min(x.confusion.total_cost(reach.costs) for x in labellings)
    assert 0 < sum(answers) < 25


@pytest.mark.parametrize("seed", range(3))
def test_steering_agrees_with_brute_force(seed):
    tree = random_tree(seed)
    points = np.array([x.point for x in every_labelling(tree)])
    plain = tree.steer(DIRECTION)
    assert plain.exact
    assert plain.angle == pytest.approx(min(angle(point, DIRECTION) for point in points))
    objective, ones = np.eye(244)[-1], [[*np.ones(243), 0]]
    least = linprog(objective, np.column_stack([points.T, -DIRECTION]), np.zeros(6), ones, [1]).fun
    assert (tree.steer(DIRECTION, randomised=True).point / DIRECTION).max() == pytest.approx(least)


def test_a_large_tree_is_steered_near_the_exact_answer():
    tree = random_tree(0, 300, most=30)
    assert (tree.steer(DIRECTION, randomised=True).shares.max(axis=1) < 1).sum() <= 7
    rates = np.kron(tree.counts.T / tree.class_counts[:, None], np.eye(3))[[1, 2, 3, 5, 6, 7]]
    rows = np.block(
        [[rates, -DIRECTION[:, None]], [np.kron(np.eye(300), np.ones(3)), np.zeros((300, 1))]]
    )
    on_ray = linprog(np.eye(901)[-1], A_eq=rows, b_eq=[0] * 6 + [1] * 300).fun
    plain = tree.steer(DIRECTION)
    assert not plain.exact
    assert plain.angle < 0.01
    np.testing.assert_allclose(plain.point, on_ray * DIRECTION, atol=0.02)


@pytest.mark.parametrize("leaves", [6, 300])
def test_steering_to_a_profile(leaves):
    tree = random_tree(1, leaves, most=40)
    costs = [[1, 5, 4], [12, 2, 6], [4, 7, 0]]
    wanted = tree.error_profile(costs)
    exact = tree.steer_to_profile(costs=costs, randomised=True)
    plain = tree.steer_to_profile(wanted)
    assert plain.miss < np.abs(tree.best(costs).profile - wanted).sum() / 6
    if leaves == 6:
        gaps = [np.nansum(np.abs(x.profile - wanted)) / 6 for x in every_labelling(tree)]
        assert plain.miss == pytest.approx(min(gaps))
    else:
        np.testing.assert_allclose(exact.profile, wanted, atol=1e-7)
        assert plain.miss < 0.005


def fitted(c, seed=0, **options):
    X, y = make_classification(1600, 6, n_informative=4, n_classes=c, flip_y=0.1, random_state=seed)
    model = plain_tree(smoothing=30, **options).fit(X[:800], y[:800])
    return model, X[800:], y[800:]


def test_new_rows_give_only_the_results():
    model, X, y = fitted(3)
    costs = CostMatrix(np.column_stack([COSTS, [0.9] * 3]), [0, 1, 2], [0, 1, 2, "review"])
    decided = model.with_costs(costs).predict(X)
    best = TreeHull(model, X, y).best(costs)
    assert best.confusion == Confusion.from_decisions(y, decided, costs)
    assert best.labels.tolist() == TreeHull(model, X, y[::-1]).best(costs).labels.tolist()
    chosen = ROCHull.from_tree(model, X, y, n_costs=20).best(costs)
    assert chosen.cost == pytest.approx(costhull.mean_cost(y, decided, costs))
    assert chosen.labelling.tolist() == best.labels.tolist()
    assert TreeHull(model, raw=True).best(COSTS).cost < TreeHull(model).best(COSTS).cost


def test_two_class_trees_are_compared_by_their_curves():
    model, X, y = fitted(2)
    hull = ROCHull.from_tree({"full": model, "stump": fitted(2, max_depth=1)[0]}, X, y)
    expected = roc_auc_score(y, model.predict_proba(X)[:, 1])
    assert hull.curve("full").auc == pytest.approx(expected, abs=1e-12)
    assert TreeHull(model, X, y).curve().auc == pytest.approx(expected, abs=1e-12)
    assert hull.discarded == ["stump"]
    point = hull.certificate("full").point
    assert TreeHull(model, X, y).labelling(point.labelling).confusion == point.confusion


def test_new_rows_may_lack_a_class():
    model, X, y = fitted(3)
    X, y = X[y < 2], y[y < 2]
    expected = costhull.mean_cost(y, model.with_costs(COSTS).predict(X), COSTS)
    assert TreeHull(model, X, y).best(COSTS).cost == pytest.approx(expected)
    with pytest.warns(CostHullWarning, match="No row is of the class 2"):
        assert ROCHull.from_tree(model, X, y).classes == (0, 1)
    with pytest.raises(InputError, match="knows only 0, 1, 2"):
        TreeHull(model, X, y + 5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: random_tree(0, 2000, 7).vertices(), "more than 2,000 vertices"),
        (lambda: random_tree(0, 5).vertices(limit=30), "more than 30 vertices"),
        (lambda: random_tree(0, 50, 2).vertices(limit=5), "more than 5 vertices"),
        (lambda: random_tree(0).vertices("some"), "kind is"),
        (lambda: random_tree(0).curve(), "needs two classes"),
        (lambda: random_tree(0).reachable([0.1]), "needs 6 numbers"),
        (lambda: random_tree(0).reachable([5] * 6), "from 0 to 1"),
        (lambda: random_tree(0).steer([0] * 6), "0 on every axis"),
        (lambda: random_tree(0).steer([1, 0, 0, 0, 0, 0], randomised=True), "sets to 0"),
        (lambda: random_tree(0).steer_to_profile(), "Give a profile"),
        (lambda: random_tree(0).labelling([0, 1]), "each of the 5 leaves"),
        (lambda: TreeHull.from_counts([[1, 0], [2, 0]]).steer([1, 1]), "No row is of the class 1"),
        (lambda: TreeHull.from_counts([[1, -1]]), "not negative"),
        (lambda: TreeHull(object()), "fitted costhull model"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(("leaves", "c"), [(300, 2), (400, 3), (250, 5)])
def test_generating_moves_finds_the_whole_programmes_optimum(leaves, c, monkeypatch):
    tree = random_tree(c, leaves, c, most=4)
    direction = np.random.default_rng(c).uniform(0.2, 1, c * (c - 1))

    def answers():
        steered = tree.steer(direction, randomised=True)
        profiled = tree.steer_to_profile(direction, randomised=True)
        gap = tree.reachable(direction / 20).gap
        return gap, (steered.point / direction).max(), steered.point.sum(), profiled.accuracy

    generated = answers()
    monkeypatch.setattr("costhull.roc._randomised._SMALL", 1000)
    assert generated == pytest.approx(answers(), abs=1e-6)


@pytest.mark.parametrize("limit", [{"max_rules": 4}, {"min_saving": 0.05}])
def test_a_simplified_trees_leaves_are_its_rules(limit):
    X, y = make_classification(2000, 5, n_informative=4, n_redundant=0, n_classes=3, random_state=0)
    tree = plain_tree(COSTS, smoothing=10, **limit).fit(X[:1000], y[:1000])
    X, y = X[1000:], y[1000:]
    paid = costhull.mean_cost(y, tree.predict(X), COSTS)
    assert len(TreeHull(tree).leaves) == tree.get_n_leaves() < tree.tree_.n_leaves
    assert TreeHull(tree, X, y).best(COSTS).cost == pytest.approx(paid)
    assert ROCHull.from_tree(tree, X, y).best(COSTS).cost == pytest.approx(paid)
    assert TreeHull(tree, raw=True).counts.sum() == 1000


def test_bare_costs_and_shares_are_refused_beside_classes_in_another_order():
    counts, bare, order = [[90, 10], [4, 6]], [[0, 1], [5, 0]], ["ok", "fraud"]
    y, proba = ["ok", "fraud"], [[0.9, 0.1], [0.2, 0.8]]
    tree = TreeHull.from_counts(counts, order)
    hulls = [
        tree,
        ROCHull.from_tree(tree),
        ROCHull.from_confusions({"a": counts}, classes=order),
        ROCHull.from_confusions({"a": counts}, classes=order, positive="ok"),
        ROCHull.from_scores(y, proba, classes=order),
    ]
    for hull in hulls:
        with pytest.raises(InputError, match="bare array"):
            hull.best(bare)
        with pytest.raises(InputError, match="bare list"):
            hull.best(CostMatrix(bare, order), [0.9, 0.1])
    assert hulls[2].best(CostMatrix(bare, order)).cost == pytest.approx(30 / 110)
    # Naming the positive class gives no order, so the array is in the sorted one.
    hull = ROCHull.from_confusions({"a": counts}, positive=0)
    assert hull.best(bare).cost == pytest.approx(30 / 110)
