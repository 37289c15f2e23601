import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from support import Example

from costhull import Confusion, CostHullWarning, InputError, ROCHull, mean_cost

COSTS = np.array([[0, 1, 4], [7, 0, 2], [3, 9, 0]])


def hull_of(matrices, **options):
    return ROCHull.from_confusions(dict(enumerate(matrices)), **options)


def brute_force(points):
    """The distinct points that no mixture of the others matches, by one fresh programme each."""
    distinct = np.unique(points.round(10), axis=0)
    kept = set()
    for at, point in enumerate(distinct):
        others = np.delete(distinct, at, axis=0)
        ones = np.ones((1, len(others)))
        if linprog(0 * ones[0], A_ub=others.T, b_ub=point, A_eq=ones, b_eq=[1]).status == 2:
            kept.add(tuple(point))
    return kept


def check_certificates(hull):
    rates = np.array([point.confusion.rates for point in hull.points])
    for at, proof in enumerate(hull.certificates):
        assert proof.kept == hull.on_hull[at]
        if proof.kept:
            assert proof.costs.is_reasonable()
            prices = (rates * proof.costs.values).sum(axis=2) @ hull.priors
            differs = np.abs(rates - rates[at]).max(axis=(1, 2)) > 1e-9
            assert (prices[differs] > prices[at]).all()
        else:
            parts, shares = zip(*proof.mixture, strict=True)
            members = [hull.points.index(part) for part in parts]
            assert hull.on_hull[members].all()
            assert min(shares) > 0
            assert sum(shares) == pytest.approx(1)
            assert (shares @ hull.coordinates[members] <= hull.coordinates[at] + 1e-8).all()


@pytest.mark.parametrize("seed", range(24))
def test_agrees_with_brute_force_on_coarse_and_repeated_counts(seed):
    rng = np.random.default_rng(seed)
    c, count, rows = 2 + seed % 3, rng.integers(1, 30), rng.integers(2, 12)
    matrices = rng.multinomial(rows, (1 + 2 * np.eye(c)) / (c + 2), (count, c)).astype(float)
    midpoints = (matrices + rng.permutation(matrices))[:5]
    hull = hull_of([*matrices, *matrices[:3], *midpoints])
    assert {tuple(x) for x in hull.coordinates[hull.on_hull].round(10)} == brute_force(
        hull.coordinates
    )
    assert hull.on_hull.sum() == len(np.unique(hull.coordinates[hull.on_hull], axis=0))
    check_certificates(hull)


@pytest.mark.parametrize("c", [3, 4, 6])
def test_screens_change_no_verdict(c):
    rng = np.random.default_rng(c)
    good = np.stack([rng.dirichlet(1 + 9 * row, 40) for row in np.eye(c)], axis=1)
    mixed = np.einsum("kp,pad->kad", rng.dirichlet(np.full(40, 0.1), 40), good)
    hull = hull_of([*good, *mixed[:10], *(mixed[10:] + 0.01 * (1 - np.eye(c))), *good[:4]])
    assert {tuple(x) for x in hull.coordinates[hull.on_hull].round(10)} == brute_force(
        hull.coordinates
    )
    check_certificates(hull)


@pytest.mark.parametrize("c", [2, 3, 7])
@pytest.mark.parametrize("count", [1, 2, 60])
def test_near_twins_keep_the_first(c, count):
    base = 1 + 9 * np.eye(c)
    hull = hull_of(base + np.random.default_rng(0).uniform(0, 1e-14, (count, c, c)))
    assert hull.discarded == list(range(1, count))
    check_certificates(hull)


def test_collinear_points_leave_the_trivial_hull():
    hull = hull_of([[[1, 0], [1, 0]], [[1, 1], [1, 1]], [[0, 1], [0, 1]]])
    assert hull.kept == ["always 0", "always 1"]
    assert hull.auc == 0.5
    assert str(hull.certificate(1)) == (
        "Drop 1: a random mix of 50% always 0 and 50% always 1 makes no kind of mistake more often."
    )


def test_a_perfect_classifier_is_the_whole_hull():
    hull = hull_of([np.ones((3, 3)), np.eye(3)])
    assert hull.kept == [1]
    check_certificates(hull)


@pytest.mark.parametrize("seed", range(5))
def test_best_is_the_cheapest_even_under_costs_that_reward_mistakes(seed):
    rng = np.random.default_rng(seed)
    matrices = rng.multinomial(30, (1 + 3 * np.eye(3)) / 6, (12, 3))
    costs, priors = rng.normal(size=(3, 3)), rng.dirichlet(np.ones(3))
    prices = [*((matrices / 30 * costs).sum(axis=2) @ priors), *(priors @ costs)]
    assert hull_of(matrices).best(costs, priors).cost == pytest.approx(min(prices))


def test_matrices_and_costs_meet_by_label():
    hull = ROCHull.from_confusions(
        {
            "a": Confusion([[565, 20], [54, 204]], ["good", "bad"]),
            "b": {"bad": {"bad": 250, "good": 8}, "good": {"good": 400, "bad": 185}},
            "c": pd.DataFrame([[200, 385], [8, 250]], ["good", "bad"], ["good", "bad"]),
        }
    )
    assert hull.discarded == ["c"]
    best = hull.best({"good": {"bad": 1}, "bad": {"good": 5}})
    assert (best.name, best.cost) == ("b", pytest.approx((185 + 40) / 843))
    assert hull.best({"good": {"bad": 1}, "bad": {"good": 1000}}).name == "always bad"


def test_decisions_may_include_a_review():
    y = list("aaabbb")
    made = {"careful": ["a", "a", "review", "review", "b", "b"], "bold": list("aabbbb")}
    hull = ROCHull.from_decisions(y, made, sample_weight=[1, 1, 2, 1, 1, 1])
    assert hull.decisions == ("a", "b", "review")
    costs = {"a": {"b": 5, "review": 1}, "b": {"a": 9, "review": 1}}
    assert (hull.best(costs).name, hull.best(costs).cost) == ("careful", pytest.approx(3 / 7))
    check_certificates(hull)
    with pytest.raises(InputError, match="no column for the decision 'review'"):
        hull.best({"a": {"b": 5}, "b": {"a": 9}})
    with pytest.raises(InputError, match="one decision for each class"):
        hull.volume()


@pytest.fixture(scope="module")
def scored():
    rng = np.random.default_rng(0)
    proba = rng.dirichlet([0.5, 0.3, 0.2], 1500)
    y = (rng.random((1500, 1)) > proba.cumsum(axis=1)).sum(axis=1)
    return y, proba, rng.permutation(proba)


def test_scores_of_three_classes_are_pooled(scored):
    y, good, noise = scored
    hull = ROCHull.from_scores(y, {"good": good, "noise": noise}, n_costs=30)
    assert hull.approximate
    assert "approximate" in repr(hull)
    check_certificates(hull)
    best = hull.best(COSTS)
    assert best.name == "good"
    assert best.cost <= mean_cost(y, (good @ COSTS).argmin(axis=1), COSTS) + 1e-12


@pytest.mark.parametrize("priors", [None, [0.1, 0.2, 0.7]])
def test_the_choice_says_how_to_repeat_it(scored, priors):
    y, proba, _ = scored
    best = ROCHull.from_scores(y, proba, n_costs=3).best(COSTS, priors)
    again = (proba @ best.costs.values).argmin(axis=1)
    assert mean_cost(y, again, COSTS, priors=priors) == pytest.approx(best.cost)


def test_an_absent_class_is_reported_and_the_others_computed():
    scores = pd.DataFrame([[0.6, 0.3, 0.1], [0.2, 0.5, 0.3]], columns=["1", "2", "3"])
    with pytest.warns(CostHullWarning, match="class '3', so its rates are undefined"):
        hull = ROCHull.from_scores([1, 2], scores)
    assert (hull.absent, hull.classes, hull.auc) == (("3",), (1, 2), 1)
    assert hull.best(COSTS).cost == 0


def test_cobweb_example():
    example = Example("cobweb-points")
    cobweb = hull_of(example.given["ratio_matrices"]).cobweb()
    example.check(points=cobweb.radii, third_ratio_matrix=cobweb.points[2].confusion.rates)
    assert cobweb.axes[:3] == ((0, 1), (0, 2), (1, 0))
    assert cobweb.angles[3] == pytest.approx(np.pi)


def test_lattice_example():
    example = Example("lattice-dominance")
    rates = np.zeros((3, 3, 3))
    rates[:, ~np.eye(3, dtype=bool)] = example.given["points"]
    hull = hull_of(rates + np.eye(3) * (1 - rates.sum(axis=2, keepdims=True)))
    lattice = hull.lattice()
    names = ["bottom", *(node[0].name for node in lattice.nodes[1:-1]), "top"]
    edges = [[names[better], names[worse]] for better, worse in lattice.edges]
    example.check(
        dominates=[[better.name, worse.name] for better, worse in hull.dominance()],
        discarded=[point.name for point in lattice.discarded],
        cover_edges=sorted(edges, key=lambda edge: edge[1] == "top"),
    )


def test_equal_points_share_a_node_and_a_perfect_one_is_the_bottom():
    lattice = hull_of([[[9, 1], [2, 8]], [[18, 2], [2, 8]], np.eye(2), [[5, 5], [5, 5]]]).lattice()
    assert [[point.name for point in node] for node in lattice.nodes] == [[2], [0, 1], [3], []]
    assert lattice.edges == ((0, 1), (1, 2), (2, 3))
    assert lattice.levels.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hull_of([]), "no confusion matrices"),
        (lambda: ROCHull.from_confusions([np.eye(2)]), "with names"),
        (lambda: hull_of([[[1, 2], [0, 0]]]), "0 has no rows of the class 1"),
        (lambda: hull_of([[[1, -2], [0, 1]]]), "0: .* not negative"),
        (lambda: hull_of([np.eye(2), np.eye(3)]), "Every matrix needs the same"),
        (lambda: hull_of([np.eye(51)]), "at most 50"),
        (lambda: hull_of([np.eye(3)]).auc, "needs two classes"),
        (lambda: hull_of([np.eye(2)]).certificate("x"), "no classifier 'x'"),
        (lambda: hull_of([np.eye(2)]).best({0: {1: "amount"}, 1: {0: 1}}), "one cost matrix"),
        (lambda: ROCHull.from_scores([0, 1], [0.1, np.nan]), "missing or infinite at position 1"),
        (lambda: ROCHull.from_scores([0, 0], [0.1, 0.2]), "only the class 0"),
        (lambda: ROCHull.from_scores([0, 1], [0.1]), "y has 2 rows"),
        (lambda: ROCHull.from_scores([0, 1], ["a", "b"]), "numbers only"),
        (lambda: ROCHull.from_scores([0, 1], [1, 2], positive=5), "positive is 5"),
        (lambda: ROCHull.from_scores([0, 1], [1, 2], sample_weight=[1, 0]), "weight 0"),
        (lambda: ROCHull.from_scores([0, 1, 2], [1, 2, 3]), "one column"),
        (lambda: ROCHull.from_scores([0, 1, 2], -np.eye(3)), "negative"),
        (lambda: ROCHull.from_scores([0, 1], np.eye(2), classes=["a", "b"]), "classes of y are"),
        (lambda: ROCHull.from_scores([0, 1, 2], np.eye(3), n_costs=10**6), "n_costs is"),
        (lambda: ROCHull.from_decisions(["a", "b"], [0, 1]), "Spell them as the classes"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(InputError, match=message):
        make()
