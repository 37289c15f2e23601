import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_auc_score, roc_curve
from support import Example

from costhull import CostMatrix, InputError, ROCHull, mean_cost
from costhull.roc import longest_edges


def sample(seed, n=3000, digits=6):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < 0.3).astype(int)
    return y, (rng.normal(size=n) + y).round(digits), rng.integers(0, 4, n) * 0.7


def test_roc_point_example():
    example = Example("roc-point")
    hull = ROCHull.from_confusions({"a": example.given["confusion"]})
    curve = hull.curve("a")
    example.check(
        tpr=curve.tpr[1],
        fpr=curve.fpr[1],
        fnr=curve.fnr[1],
        roc_point=[curve.fpr[1], curve.tpr[1]],
        inverse_point=hull.coordinates[0],
    )


def test_one_point_area_example():
    example = Example("one-point-hull-area")
    ((fpr, tpr),) = example.given["roc_points"]
    curve = ROCHull.from_confusions({"a": [[1 - fpr, fpr], [1 - tpr, tpr]]}).curve()
    example.check(
        hull=np.column_stack([curve.fpr, curve.tpr]),
        auc=curve.auc,
        inverse_area=np.trapezoid(curve.fnr, curve.fpr),
    )


def test_normalising_examples():
    printed = Example("two-class-normalise-as-printed")
    costs = CostMatrix(printed.given["cost"])
    printed.check(
        normalised=costs.normalise().values,
        reasonable=costs.is_reasonable(),
        dominated_predictions=costs.dominated_decisions(),
    )
    restored = Example("two-class-normalise-sign-restored")
    costs = CostMatrix(restored.given["cost"])
    line = ROCHull.from_confusions({"a": [[9, 1], [3, 7]]}).iso_line(
        costs, restored.given["priors"]
    )
    restored.check(normalised=costs.normalise().values, iso_slope=line.slope)
    assert (line.fpr, line.tpr) == pytest.approx((0.1, 0.7))


def test_next_target_example():
    example = Example("next-target")
    edges = longest_edges(np.array(example.given["inverse_points"]))
    paper, normal = edges[0].weights(normal=False), edges[0].weights(normal=True)
    example.check(
        segment_lengths=[edge.length for edge in reversed(edges)],
        target=edges[0].midpoint,
        cost=[[0, paper[0]], [paper[1], 0]],
        midpoint_slope=paper[0] / paper[1],
        segment_slope=normal[0] / normal[1],
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [1, 6])
def test_curve_and_hull_agree_with_peers(weighted, digits):
    y, scores, weights = sample(digits, digits=digits)
    weights = weights if weighted else None
    hull = ROCHull.from_scores(y, scores, sample_weight=weights)
    expected = roc_auc_score(y, scores, sample_weight=weights)
    assert hull.curve("model").auc == pytest.approx(expected, abs=1e-12)
    fpr, tpr, _ = roc_curve(y, scores, sample_weight=weights)
    qhull = ConvexHull(np.column_stack([[*fpr, 1], [*tpr, 0]]))
    assert hull.auc == pytest.approx(qhull.volume, abs=1e-12)
    assert len(hull.curve().fpr) == len(qhull.vertices) - 1
    assert hull.volume().value == hull.auc
    assert not hull.approximate


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0]])
def test_tied_scores_make_one_step(order):
    hull = ROCHull.from_scores(np.array([1, 0, 0, 1])[order], np.array([2, 5, 10, 10])[order])
    assert (hull.curve("model").auc, hull.auc) == (0.375, 0.5)
    assert hull.discarded == ["model"]


def test_scores_that_are_always_wrong_are_accepted():
    hull = ROCHull.from_scores(["cat", "dog", "cat"], [[0.3, 0.7], [0.8, 0.2], [0.6, 0.4]])
    assert hull.curve("model").auc == 0


@pytest.mark.parametrize("costs", [[[0, 1], [5, 0]], [[-1, 3], [1, 0.5]], [[0, 1], [0, 0]]])
def test_best_threshold_is_the_cheapest_of_all(costs):
    y, scores, _ = sample(1, 200)
    best = ROCHull.from_scores(y, scores).best(costs)
    prices = [mean_cost(y, (scores >= cut).astype(int), costs) for cut in [*scores, np.inf]]
    assert best.cost == pytest.approx(min(prices))
    if best.name == "model":
        assert mean_cost(y, (scores >= best.threshold).astype(int), costs) == pytest.approx(
            best.cost
        )


def test_positive_may_be_the_first_class():
    y, scores, _ = sample(2, 300)
    labels = np.where(y == 1, "bad", "good")
    hull = ROCHull.from_scores(labels, scores, positive="bad")
    plain = ROCHull.from_scores(y, scores).best([[0, 1], [5, 0]], [0.9, 0.1])
    # Bare arrays stay in sorted class order.
    best = hull.best([[0, 5], [1, 0]], [0.1, 0.9])
    assert hull.classes == ("good", "bad")
    assert (best.threshold, best.cost) == pytest.approx((plain.threshold, plain.cost))


def test_a_review_gets_the_best_band_of_scores():
    y, scores, _ = sample(3, 300, digits=1)
    costs = CostMatrix([[0, 4, 1], [9, 0, 1]], [0, 1], [0, 1, "review"])
    best = ROCHull.from_scores(y, scores).best(costs)

    def price(high, low):
        return costs.values[y, np.where(scores >= high, 1, np.where(scores >= low, 2, 0))].mean()

    cuts = [*np.unique(scores), np.inf]
    assert [decision for _, decision in best.bands] == [1, "review", 0]
    assert best.cost == pytest.approx(min(price(high, low) for high in cuts for low in cuts))
    assert best.cost == pytest.approx(price(best.bands[0][0], best.bands[1][0]))


def test_each_vertex_is_best_within_its_cost_ratios():
    y, scores, _ = sample(4, 400)
    hull = ROCHull.from_scores(
        y, {"a": scores, "b": y + np.random.default_rng(0).laplace(size=400)}
    )
    ranges = hull.cost_ratios([0.8, 0.2])
    assert len(ranges) == hull.on_hull.sum() > 5
    for point, low, high in ranges:
        for ratio in (low * 1.001 + 1e-6, min(high * 0.999, 1e6)):
            best = hull.best([[0, 1], [ratio, 0]], [0.8, 0.2])
            assert (best.name, best.threshold) == (point.name, point.threshold)


def test_cost_curve_is_the_lower_envelope():
    y, scores, _ = sample(5, 500)
    hull = ROCHull.from_scores(y, scores)
    curve, (fpr, tpr, _) = hull.cost_curve("model"), roc_curve(y, scores)
    x = np.linspace(0, 1, 2001)
    envelope = (np.outer(1 - x, fpr) + np.outer(x, 1 - tpr)).min(axis=1)
    np.testing.assert_allclose(
        np.interp(x, curve.probability_cost, curve.cost), envelope, atol=1e-12
    )
    assert hull.cost_curve().area == pytest.approx(np.trapezoid(envelope, x), abs=1e-6)
    assert hull.cost_curve("always 0").area == 0.25


def test_a_free_miss_gives_a_vertical_line():
    line = ROCHull.from_confusions({"a": [[9, 1], [3, 7]]}).iso_line([[0, 1], [0, 0]])
    assert (line.slope, line.fpr) == (np.inf, 0)


def test_a_lone_score_needs_its_class_unless_the_labels_say():
    y, scores, _ = sample(0, 300)
    auc, named = roc_auc_score(y, scores), np.where(y, "fraud", "ok")
    for labels in (y, 2 * y - 1, y == 1):
        assert ROCHull.from_scores(labels, scores).curve("model").auc == pytest.approx(auc)
    for labels, given in ((named, scores), (y + 1, scores[:, None]), (named, scores.tolist())):
        with pytest.raises(InputError, match="Name it with positive="):
            ROCHull.from_scores(labels, given)
    hull = ROCHull.from_scores(named, scores, positive="fraud")
    assert hull.curve("model").auc == pytest.approx(auc)


def test_a_copy_is_called_the_same():
    y, scores, _ = sample(0, 300)
    hull = ROCHull.from_scores(y, {"a": scores, "copy": scores, "coarse": scores.round()})
    assert hull.same == {"copy": "a"}
    assert hull.certificate("copy").reason.startswith("it is the same as a")
