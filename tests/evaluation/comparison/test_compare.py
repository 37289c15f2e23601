import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from support import plain_tree

from costhull import (
    Confusion,
    CostHullWarning,
    CostMatrix,
    InputError,
    compare,
    evaluate,
    mean_cost,
    savings,
)
from costhull.costs import costs_for_rows
from costhull.decisions import shift_priors
from costhull.evaluation.comparison._uncertainty import cost_ends, draw_scenarios

BASELINE = "best single decision"
COSTS = np.array([[0, 1, 4], [7, 0, 2], [3, 9, 0]])
TWO = [[0, 1], [5, 0]]
MATRICES = {"bold": [[7000, 3000], [100, 900]], "shy": [[9800, 200], [500, 500]]}


def calibrated(n, c, seed=0):
    rng = np.random.default_rng(seed)
    proba = rng.dirichlet(np.full(c, 0.4), n)
    return (rng.random((n, 1)) > proba.cumsum(axis=1)).sum(axis=1), proba


def scenarios(costs, counts, priors=None, factors=(1, 1), n_draws=100):
    ends = cost_ends(costs, list(range(len(counts))))
    return draw_scenarios(
        ends, priors, np.array(counts, float), factors, n_draws, np.random.default_rng(0)
    )


@pytest.mark.parametrize("priors", [None, {0: 0.7, 1: 0.2}])
def test_todays_figures_are_the_metrics(priors):
    y, proba = calibrated(600, 3)
    weights = np.random.default_rng(1).uniform(0.5, 2, 600)
    models = {"proba": proba, "likeliest": proba.argmax(axis=1)}
    result = compare(models, y=y, costs=COSTS, priors=priors, sample_weight=weights, n_draws=100)
    shifted = (
        proba
        if priors is None
        else shift_priors(proba, np.bincount(y, weights), np.array([0.7, 0.2, 0.1]))
    )
    for name, decided in {
        "proba": (shifted @ COSTS).argmin(axis=1),
        "likeliest": models["likeliest"],
    }.items():
        terms = {"sample_weight": weights, "priors": priors}
        assert result.results[name].mean_cost == pytest.approx(
            mean_cost(y, decided, COSTS, **terms)
        )
        assert result.results[name].savings == pytest.approx(savings(y, decided, COSTS, **terms))
    assert result.results[BASELINE].savings == 0
    assert result.remade is None


def test_hand_till_agrees_with_scikit_learn():
    y, proba = calibrated(400, 3)
    found = compare({"a": proba}, y=y, costs=COSTS, n_draws=100).results["a"].hand_till
    assert found.value == pytest.approx(roc_auc_score(y, proba, multi_class="ovo"), abs=1e-12)


@pytest.mark.parametrize("by_row", [False, True])
def test_frozen_and_remade_costs_equal_pricing_each_draw(by_row):
    y, proba = calibrated(300, 3)
    X = pd.DataFrame({"amount": np.random.default_rng(2).uniform(0, 4, 300)})
    costs = [[0, "0.5..3", 4], ["2 + amount" if by_row else 7, 0, 2], [3, 9, -1]]
    result = compare(
        {"a": proba.round(1) / proba.round(1).sum(axis=1, keepdims=True), "b": proba},
        X,
        y,
        costs=costs,
        cost_factor=1.5,
        prior_factor=2,
        n_draws=100,
    )
    drawn = scenarios(costs, np.bincount(y), factors=(1.5, 2))
    today = np.broadcast_to(costs_for_rows(drawn.costs, X), (300, 3, 3))
    frozen, remade = [], []
    for scale, shift, shares in zip(drawn.scale, drawn.shift, drawn.drawn_shares, strict=True):
        true, shifted = today * scale + shift, shift_priors(proba, np.bincount(y), shares)
        for paid, p, cells in ((frozen, proba, today), (remade, shifted, true)):
            decided = np.einsum("ra,rad->rd", p, cells).argmin(axis=1)
            paid.append(mean_cost(y, decided, COSTS, priors=shares, row_costs=true))
    assert result.frozen.standings["b"].mean_cost == pytest.approx(np.mean(frozen))
    assert result.remade.standings["b"].mean_cost == pytest.approx(np.mean(remade))
    assert remade != frozen


def test_remaking_can_change_the_answer():
    y, proba = calibrated(6000, 2)
    blurred = (proba + np.random.default_rng(1).dirichlet([1, 1], 6000) / 2) / 1.5
    models = {"sharp decisions": proba.argmax(axis=1), "blurred": blurred}
    result = compare(models, y=y, costs=[[0, 1], ["0.03..30", 0]], n_draws=300)
    assert (result.frozen.leader, result.remade.leader) == ("sharp decisions", "blurred")


def test_wins_follow_the_break_even_cost():
    # The two cost the same when a miss costs 7, which is 0.544 of the way from 2 to 20 in ratio.
    result = compare(MATRICES, costs=[[0, 1], ["2..20", 0]], n_draws=3000)
    assert result.frozen.standings["shy"].wins == pytest.approx(np.log(3.5) / np.log(10), abs=0.03)
    assert (result.winner, result.frozen.doubt) == (None, "costs")
    assert result.costs[1, 0] == pytest.approx(40**0.5)
    assert compare(MATRICES, costs=[[0, 1], ["2..5", 0]]).winner == "shy"


@pytest.mark.parametrize(("lead", "winner"), [(0, None), (1, None), (2, None), (8, "a")])
def test_a_few_lucky_rows_decide_nothing(lead, winner):
    y = np.arange(400) % 2
    worse = np.where((y == 1) & (np.arange(400) < 2 * lead), 0, y)
    result = compare({"a": y, "b": worse}, y=y, costs=TWO)
    assert result.winner == winner
    assert result.frozen.doubt == (None if winner else "rows")
    assert ("Too close to call" in str(result)) == (winner is None and lead > 0)
    assert ("It is a tie" in str(result)) == (lead == 0)


def test_equally_good_models_are_seldom_told_apart():
    rng, calls = np.random.default_rng(0), 0
    for _ in range(60):
        y = (rng.random(300) < 0.15).astype(int)
        models = {name: y ^ (rng.random(300) < 0.1) for name in "ab"}
        calls += compare(models, y=y, costs=TWO, n_draws=100).winner is not None
    assert calls <= 10


def test_the_interval_is_that_of_the_paired_difference():
    y, proba = calibrated(3000, 2)
    a, b = (proba[:, 1] > 1 / 6).astype(int), proba.argmax(axis=1)
    differences = np.array(TWO)[y, b] - np.array(TWO)[y, a]
    low, high = compare({"a": a, "b": b}, y=y, costs=TWO).results["b"].extra_cost_interval
    assert (high - low) / 2 == pytest.approx(1.96 * differences.std() / 3000**0.5, rel=0.12)


def test_counts_narrow_the_interval_and_groups_do_not():
    y, proba = calibrated(300, 2)
    models = {"a": (proba[:, 1] > 1 / 6).astype(int), "b": proba.argmax(axis=1)}
    repeated = {name: np.repeat(made, 16) for name, made in models.items()}

    def width(models, y, **more):
        return np.ptp(compare(models, y=y, costs=TWO, **more).results["b"].extra_cost_interval)

    plain = width(models, y)
    assert width(models, y, sample_weight=16) == plain
    assert width(models, y, sample_weight=16, counts=True) == pytest.approx(plain / 4, rel=0.2)
    grouped = width(repeated, np.repeat(y, 16), groups=np.repeat(np.arange(300), 16))
    assert grouped == pytest.approx(plain, rel=0.2)


@pytest.fixture(scope="module")
def split():
    X, y = make_classification(1500, 6, weights=[0.75], flip_y=0.05, random_state=0)
    y = np.array(["good", "bad"])[y]
    return X[:700], y[:700], X[700:], y[700:]


def test_models_of_every_kind_with_a_review(split):
    X, y, new, actual = split
    costs = {"bad": {"good": 5, "review": 0.5}, "good": {"bad": 1, "review": 0.5}}
    tree, svm = plain_tree(smoothing=30).fit(X, y), LinearSVC().fit(X, y)
    models = {
        "tree": tree,
        "capped": plain_tree(costs, constraints=["share(review) <= 5%"], random_state=0).fit(X, y),
        "logistic": LogisticRegression().fit(X, y),
        "svm": svm,
        "margin": -svm.decision_function(new),
        "asks": np.where(new[:, 0] > 0, "review", "good"),
    }
    result = compare(models, new, actual, positive="bad", cost_factor=2, n_draws=100)
    assert result.costs == CostMatrix(costs)
    decided = tree.with_costs(costs).predict(new)
    assert result.results["tree"].mean_cost == pytest.approx(mean_cost(actual, decided, costs))
    assert result.results["tree"].n_rules == tree.with_costs(costs).get_n_leaves()
    auc = roc_auc_score(actual == "bad", models["margin"])
    assert result.results["margin"].hand_till.value == pytest.approx(auc)
    assert result.results["margin"].savings > 0.3
    for name in ("capped", "svm"):
        assert result.remade.standings[name].mean_cost == result.frozen.standings[name].mean_cost
    assert "calibrated on these rows" in " ".join(str(result).split())
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["best"] == result.best


def test_training_rows_are_noticed(split):
    X, y, *_ = split
    with pytest.warns(CostHullWarning, match="looks better than it is") as caught:
        result = compare({"tree": plain_tree(smoothing=30).fit(X, y)}, X, y, n_draws=100)
    assert result.warnings == (str(caught[0].message),)


def test_a_class_without_rows_is_left_out():
    y, proba = calibrated(300, 3)
    costs = CostMatrix(COSTS, [0, 1, 2])
    with pytest.warns(CostHullWarning, match="No row is of the class 2"):
        result = compare({"a": proba[y < 2]}, y=y[y < 2], costs=costs, prior_factor=2, n_draws=100)
    expected = mean_cost(y[y < 2], (proba[y < 2] @ COSTS).argmin(axis=1), costs)
    assert result.results["a"].mean_cost == pytest.approx(expected)


def test_rates_are_not_resampled():
    result = compare(
        {"a": [[0.9, 0.1], [0.3, 0.7]], "b": [[0.9, 0.1], [0.31, 0.69]]},
        costs=TWO,
        priors=[0.9, 0.1],
    )
    assert (result.resampling, result.winner, result.hull.discarded) == (None, "a", ["b"])
    assert result.results["a"].mean_cost == pytest.approx(0.09 + 0.15)


def test_drawn_shares_keep_to_their_ranges():
    drawn = scenarios(COSTS, [5, 5, 5], {0: "1%..10%", 1: "0.3..0.6", 2: "40..55%"}, n_draws=500)
    np.testing.assert_allclose(drawn.drawn_shares.sum(axis=1), 1)
    assert (drawn.drawn_shares >= np.array([0.01, 0.3, 0.4]) - 1e-9).all()
    assert (drawn.drawn_shares <= np.array([0.1, 0.6, 0.55]) + 1e-9).all()
    odds = np.divide(*scenarios(TWO, [5, 5], factors=(1, 3), n_draws=2000).drawn_shares.T)
    assert 1 / 3 <= odds.min() < 0.4
    assert 2.5 < odds.max() <= 3


def test_ranges_in_a_frame():
    frame = pd.DataFrame([[0, "-1..3"], ["2..8", 0]], [0, 1], ["0", "1"])
    assert scenarios(frame, [5, 5]).costs.values.tolist() == [[0, 1], [4, 0]]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ({}, {}, "from 1 to"),
        (MATRICES, {"costs": [[0, "8..2"], [1, 0]]}, "runs downwards"),
        (MATRICES, {"cost_factor": 0.5}, "from 1 .exact."),
        (MATRICES, {"priors": {1: "1..5"}}, "shares from 0 to 1"),
        (MATRICES, {"priors": {7: "1..5%"}}, "priors names 7"),
        (MATRICES, {"priors": {0: "1..5%", 1: "1..5%"}}, "never sum to 1"),
        (MATRICES, {"priors": {1: "1..5%"}, "prior_factor": 2}, "both ranges and a factor"),
        (MATRICES, {"n_draws": 10**9}, "n_draws is"),
        ({"a": LogisticRegression()}, {}, "y is needed"),
        ({"a": LogisticRegression()}, {"y": [0, 1]}, "Pass X"),
        ({"a": [0.1, np.nan]}, {"y": [0, 1]}, "missing or infinite at position 1"),
        ({"a": [0.1, 0.8]}, {"y": ["ok", "fraud"]}, "Name it with positive="),
        ({"a": Confusion([[9, 1], [2, 8]], ["ok", "fraud"])}, {"costs": TWO}, "bare array"),
        ({"a": Confusion([[9, 1], [2, 8]], ["ok", "fraud"])}, {"priors": [0.9, 0.1]}, "bare list"),
        (MATRICES, {"training_priors": {1: 0.5}}, "hold no probabilities"),
        ({"a": [0.1]}, {"y": [0, 1]}, "'a': It has 1 rows"),
        ({"a": ["x", "y"]}, {"y": [0, 1]}, "'a': The costs have no column"),
        ({"a": [[0.1, 0.2], [0.3, 0.4]]}, {"y": [0, 1]}, "'a': The probabilities"),
        ({"a": [0.1, 0.2, 0.3]}, {"y": [0, 1, 2]}, "one column"),
    ],
)
def test_bad_input(models, options, message):
    with pytest.raises(InputError, match=message):
        compare(models, **options)


def test_the_hulls_thresholds_are_in_the_scores_own_units():
    y, proba = calibrated(300, 2)
    scores = 1000 * proba[:, 1] - 200
    hull = compare({"points": scores}, y=y, costs=[[0, 9], [1, 0]], n_draws=100).hull
    point = hull.certificate("points").point
    assert point.confusion.counts[1, 1] == ((scores >= point.threshold) & (y == 1)).sum() > 0


def test_a_models_own_priors_are_inherited_or_replaced(split):
    X, y, new, actual = split
    tree = plain_tree(smoothing=30, priors={"bad": 0.02}).fit(X, y)
    result = compare({"t": tree}, new, actual, n_draws=100)
    expected = mean_cost(actual, tree.predict(new), None, priors={"bad": 0.02})
    assert result.results["t"].mean_cost == pytest.approx(expected)
    assert result.priors == {"bad": 0.02, "good": 0.98}
    with pytest.raises(InputError, match="different class shares"):
        compare({"t": tree, "u": tree.with_costs(priors={"bad": 0.5})}, new, actual)
    result = compare({"t": tree}, new, actual, priors={"bad": 0.6}, n_draws=100)
    decided = tree.with_costs(priors={"bad": 0.6}).predict(new)
    expected = mean_cost(actual, decided, None, priors={"bad": 0.6})
    assert result.results["t"].mean_cost == pytest.approx(expected)


REVIEW = {"bad": {"good": 5, "review": 0.5}, "good": {"bad": 1, "review": 0.5}}


def test_a_tree_of_few_rules_is_judged_by_its_rules(split):
    X, y, new, actual = split
    few = plain_tree([[0, 5], [1, 0]], smoothing=30, max_rules=2).fit(X, y)
    result = compare({"few": few}, new, actual, cost_factor=1.01, n_draws=100)
    flagged = few.predict(new) == "bad"
    auc = roc_auc_score(actual == "bad", flagged)
    assert auc < roc_auc_score(actual == "bad", few.predict_proba(new)[:, 0]) - 0.005
    assert result.results["few"].hand_till.value == pytest.approx(auc)
    assert result.hull.auc == pytest.approx(auc)
    assert result.remade.standings["few"].mean_cost == result.frozen.standings["few"].mean_cost
    assert "rules that 'few' has today are held fixed" in result.notes[0]


def test_the_positive_class_is_the_dearer_in_typical_rows():
    y, proba = calibrated(300, 2)
    X = pd.DataFrame({"amount": np.random.default_rng(2).uniform(50, 150, 300)})
    for costs, dear in (([[0, "0.5 * amount"], [9, 0]], 0), ([[0, "0.05 * amount"], [9, 0]], 1)):
        assert compare({"a": proba}, X, y, costs=costs, n_draws=100).hull.classes[1] == dear


@pytest.mark.parametrize("with_policy", [False, True])
def test_savings_and_their_interval_are_those_of_evaluate(split, with_policy):
    X, y, new, actual = split
    tree = plain_tree(REVIEW, smoothing=300).fit(X, y)
    policy = np.where(new[:, 0] > 0, "review", "bad") if with_policy else None
    theirs = evaluate(tree, new, actual, cv="prefit", baseline=policy).baselines[0]
    result = compare({"t": tree}, new, actual, baseline=policy, n_draws=4000)
    ours = result.results[result.baseline]
    assert (ours.kind, ours.decision, ours.savings) == (theirs.kind, theirs.decision, 0)
    assert result.results["t"].savings == pytest.approx(theirs.savings)
    width = np.ptp(theirs.saved_interval)
    assert ours.extra_cost_interval == pytest.approx(theirs.saved_interval, abs=0.1 * width)


def test_a_model_wins_just_when_the_intervals_lie_above_0():
    y, winners = np.arange(400) % 2, set()
    for lead, seed in np.ndindex(8, 5):
        worse = np.where((y == 1) & (np.arange(400) < 2 * lead), 0, y)
        result = compare({"a": y, "b": worse}, y=y, costs=TWO, n_draws=100, random_state=seed)
        assert (result.winner == "a") == (result.results["b"].extra_cost_interval[0] > 0)
        winners.add(result.winner)
    assert winners == {"a", None}


def test_probabilities_are_moved_from_the_shares_that_they_were_learnt_on():
    y, proba = calibrated(600, 2)
    now, then = {1: 0.05}, {1: 0.2}
    result = compare({"a": proba}, y=y, costs=TWO, priors=now, training_priors=then, n_draws=100)
    decided = (proba * [0.95 / 0.8, 0.05 / 0.2] @ TWO).argmin(axis=1)
    assert result.results["a"].mean_cost == pytest.approx(mean_cost(y, decided, TWO, priors=now))
    document = result.to_dict()
    assert document["priors"] == {0: 0.95, 1: 0.05}
    assert json.dumps(document["classes"]) == json.dumps(dict(enumerate(np.bincount(y).tolist())))
    assert document["n_rows"] == 600


def test_matrices_of_different_rows():
    with pytest.warns(CostHullWarning, match=r"1 is from 9.1% to 50.0%.*pooled 15.4%"):
        result = compare({"a": [[700, 300], [10, 90]], "b": [[98, 2], [50, 50]]}, costs=TWO)
    assert "2 models on 200 to 1,100 rows each" in str(result)
    assert (result.n_rows, result.classes) == (None, {0: None, 1: None})
    assert compare(MATRICES, costs=TWO).classes == {0: 10_000, 1: 1000}


def test_models_with_the_same_probabilities_are_called_the_same():
    y, proba = calibrated(600, 2)
    result = compare({"a": proba, "b": proba.copy()}, y=y, costs=TWO, cost_factor=2, n_draws=100)
    assert (result.winner, result.results["b"].same_as) == ("a", "a")
    assert result.results["b"].extra_cost_interval == (0, 0)
    assert "'b' is the same as 'a'" in str(result)
    assert "Off the hull" not in str(result)
    assert "Drop" not in str(result)
    assert f"{result.results['a'].mean_cost:.2f}" in str(result).split("The ROC hull")[0]


def test_too_many_classes_for_a_hull_are_compared_without_one():
    y = np.arange(510) % 51
    made = {"right": y, "off": np.where(y < 20, y + 1, y)}
    matrices = {name: Confusion.from_decisions(y, x) for name, x in made.items()}
    for found in (compare(made, y=y, n_draws=100), compare(matrices, n_draws=100)):
        assert (found.winner, found.hull) == ("right", None)
        assert "at most 50 classes" in found.notes[-1]
