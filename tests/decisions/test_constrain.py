import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.stats import binom

from costhull import Constraint, CostMatrix, InputError
from costhull.decisions import (
    ConstraintResult,
    HeldOut,
    Policy,
    as_constraints,
    cheapest_decisions,
    constrain,
    tune,
)
from costhull.decisions._constrain import with_results


def leaves(seed, n=300, c=3, distortion=1.0):
    """Return a policy with a `review` decision, and groups whose true shares are known."""
    rng = np.random.default_rng(seed)
    truth = rng.dirichlet(np.full(c, 0.4), n)
    counts = truth * rng.integers(1, 50, n)[:, None]
    proba = truth**distortion / (truth**distortion).sum(axis=1, keepdims=True)
    cells = np.column_stack([rng.uniform(2, 10, (c, c)) * (1 - np.eye(c)), np.full(c, 0.9)])
    classes = tuple(range(c))
    costs = CostMatrix(cells, classes, (*classes, "review"))
    return Policy(costs, classes, counts.sum(axis=0)), HeldOut(proba, counts, {})


def outcome(policy, held_out, constraints):
    """Return the mean cost and the constraints' shares, by deciding every group."""
    proba, counts, cells = policy.weigh(held_out)
    made = np.eye(cells.shape[-1])[policy.decide(proba, cells)]
    cost = (counts[:, :, None] * cells * made[:, None, :]).sum() / counts.sum()
    labels = policy.classes, policy.costs.decisions
    return cost, [x.measure(counts.T @ made, *labels) for x in as_constraints(constraints)]


def full_programme(policy, held_out, constraints):
    """Solve with a variable for every group and decision; return the cost and case prices."""
    _, counts, cells = policy.weigh(held_out)
    counts = counts / counts.sum()
    n, d = len(counts), cells.shape[-1]
    rows, limits = [], []
    for constraint in as_constraints(constraints):
        among, column = constraint.cells(policy.classes, policy.costs.decisions)
        sign = 1 if constraint.is_cap else -1
        rows.append(sign * np.outer(counts @ among, np.eye(d)[column]).ravel())
        limits.append(sign * constraint.bound * counts[:, among].sum())
    one_each = sparse.kron(sparse.eye(n), np.ones((1, d)))
    costs = (counts[:, :, None] * cells).sum(axis=1).ravel()
    result = linprog(costs, rows, limits, one_each, np.ones(n))
    return result.fun, -result.ineqlin.marginals


SETS = [
    ["recall(0) >= 90%"],
    ["share(review) <= 5%"],
    ["share(2) >= 45%"],
    ["recall(0) >= 80%", "share(review) <= 10%", "rate(2 -> 1) <= 3%"],
    ["recall(0) >= 65%", "recall(1) >= 65%", "recall(2) >= 65%"],
]


@pytest.mark.parametrize("constraints", SETS)
@pytest.mark.parametrize("variant", ["plain", "priors", "row costs", "formula"])
def test_agrees_with_the_full_linear_programme(constraints, variant):
    policy, held_out = leaves(1)
    rng = np.random.default_rng(0)
    if variant == "priors":
        policy = replace(policy, priors=np.array([0.25, 0.4, 0.35]))
    elif variant == "row costs":
        cells = policy.costs.values * rng.uniform(0.5, 2, (300, 3, 4))
        held_out = replace(held_out, row_costs=cells)
    elif variant == "formula":
        cells = policy.costs.to_dict()
        cells[0][1] = "1 + amount"
        policy = replace(policy, costs=CostMatrix(cells))
        held_out = replace(held_out, amounts={"amount": rng.exponential(5, 300)})
    solved = constrain(policy, as_constraints(constraints), held_out)
    cost, shares = outcome(solved, held_out, constraints)
    bound, prices = full_programme(policy, held_out, constraints)

    assert all(
        x.constraint.holds(share) for x, share in zip(solved.constraints, shares, strict=True)
    )
    assert [x.share for x in solved.constraints] == pytest.approx(shares)
    assert cost - solved.gap == pytest.approx(bound, rel=1e-4)
    assert bound - 1e-9 <= cost <= 1.03 * bound
    assert prices.any()
    assert [x.price for x in solved.constraints] == pytest.approx(prices, rel=0.05, abs=1e-6)


@pytest.mark.parametrize("distortion", [0.4, 3])
def test_holds_on_actual_classes_when_probabilities_are_off(distortion):
    policy, held_out = leaves(2, n=2000, distortion=distortion)
    solved = constrain(policy, as_constraints(SETS[3]), held_out)
    _, shares = outcome(solved, held_out, SETS[3])
    for result, share in zip(solved.constraints, shares, strict=True):
        assert result.constraint.holds(share)
        assert result.surcharge == 0 or abs(share - result.constraint.bound) < 0.005


@pytest.mark.parametrize("seed", range(30))
def test_finds_a_rule_wherever_one_was_planted(seed):
    rng = np.random.default_rng(seed)
    policy, held_out = leaves(seed, int(rng.choice([6, 40, 300])), 4, rng.choice([0.5, 1, 2]))
    kinds = as_constraints(["recall(0) >= 0", "share(review) <= 1", "rate(1 -> 2) <= 1"])
    planted = with_results(
        policy, [ConstraintResult(x, 0, 0, rng.exponential(4)) for x in kinds], 0
    )
    wanted = [
        x.with_bound(share)
        for x, share in zip(kinds, outcome(planted, held_out, kinds)[1], strict=True)
    ]
    _, shares = outcome(constrain(policy, wanted, held_out), held_out, wanted)
    assert all(map(Constraint.holds, wanted, shares))


def test_a_slack_constraint_changes_nothing():
    policy, held_out = leaves(3)
    solved = constrain(policy, as_constraints(["recall(0) >= 1%", "share(1) <= 100%"]), held_out)
    assert solved.surcharge is None
    assert [x.price for x in solved.constraints] == [0, 0]
    assert solved.gap == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_cost_only_scales_the_prices(unit):
    policy, held_out = leaves(4)
    scaled = replace(policy, costs=policy.costs.adjust(unit))
    plain, other = (constrain(x, as_constraints(SETS[3]), held_out) for x in (policy, scaled))
    np.testing.assert_allclose(other.surcharge, plain.surcharge * unit, rtol=1e-4)


def two_classes(p, counts, cells=((0, 1), (2, 0))):
    counts = np.array(counts, float)
    policy = Policy(CostMatrix(cells, (0, 1)), (0, 1), counts.sum(axis=0))
    return policy, HeldOut(np.column_stack([1 - np.array(p), p]), counts, {})


def test_reaches_rows_that_the_model_rules_out():
    policy, held_out = two_classes([0, 0.9], [[80, 10], [2, 18]])
    solved = constrain(policy, as_constraints("recall(1) >= 90%"), held_out)
    assert outcome(solved, held_out, "recall(1) >= 90%")[1] == [1]


def test_a_tie_cannot_break_a_constraint():
    policy, held_out = two_classes([0.25, 0.9], [[30, 10], [2, 18]], [[0, 1], [3, 0]])
    solved = constrain(policy, as_constraints("recall(1) >= 90%"), held_out)
    assert outcome(solved, held_out, "recall(1) >= 90%")[1] == [1]


def test_holds_on_the_final_models_leaves_too():
    policy, folds = two_classes([0.08, 0.12, 0.13, 0.9], [[30, 4], [30, 3], [30, 3], [10, 90]])
    _, final = two_classes([0.09, 0.9], [[90, 10], [10, 90]])
    wanted = as_constraints("recall(1) >= 95%")
    assert outcome(constrain(policy, wanted, folds), final, wanted)[1] == [0.9]
    solved = constrain(policy, wanted, replace(folds, trained=final))
    assert outcome(solved, final, wanted)[1] == [1]


@pytest.mark.parametrize("confidence", [0.5, 0.9])
@pytest.mark.parametrize("priors", [None, np.array([0.45, 0.05, 0.5])])
def test_impossible_constraints_say_what_is_reachable(confidence, priors):
    policy, held_out = leaves(5)
    policy = replace(policy, confidence=confidence, priors=priors)
    held_out = replace(held_out, trained=held_out)
    asked = as_constraints(["recall(0) >= 95%", "share(0) <= 40%"])
    with pytest.raises(InputError, match="cannot all be met") as caught:
        constrain(policy, asked, held_out)
    offers = as_constraints(re.findall(r"'(.*?)'", str(caught.value).split("can reach")[1]))
    for offer, other in zip(offers, asked[::-1], strict=True):
        constrain(policy, [offer, other], held_out)
        further = offer.with_bound(offer.bound + (-0.005 if offer.is_cap else 0.005))
        with pytest.raises(InputError):
            constrain(policy, [further, other], held_out)


def test_several_impossible_pairs():
    policy, held_out = leaves(5)
    asked = as_constraints([f"share({label}) >= 60%" for label in range(3)])
    with pytest.raises(InputError, match="Loosen several"):
        constrain(policy, asked, held_out)


def test_a_rule_that_cannot_split_its_rows_is_told_to_drop_one():
    policy, held_out = two_classes([0.3], [[70, 30]])
    with pytest.raises(InputError, match=r"Drop one of 'recall\(0\)', 'recall\(1\)'"):
        constrain(policy, as_constraints(["recall(0) >= 40%", "recall(1) >= 40%"]), held_out)


def test_a_constraint_that_changes_decisions_has_a_price():
    # The model expects 1 case among the first rows, which the leeway would cover, but 10 are there.
    policy, held_out = two_classes([0.01, 0.9], [[90, 10], [10, 90]])
    (result,) = constrain(policy, as_constraints("recall(1) >= 95%"), held_out).constraints
    assert result.price == pytest.approx((0.99 * 1 - 0.01 * 2) / 0.01, rel=1e-3)


def test_a_class_without_rows_is_refused():
    policy, held_out = two_classes([0.1, 0.9], [[5, 0], [5, 0]])
    with pytest.raises(InputError, match="no held-out row of the class '1'"):
        constrain(policy, as_constraints("recall(1) >= 50%"), held_out)


def sure(policy):
    return replace(policy, confidence=0.9)


def ranked(n, weight=1.0):
    """Return n groups with one row of each class, so that a floor can be met to the row."""
    return two_classes(np.linspace(0.01, 0.3, n), np.full((n, 2), weight))


@pytest.mark.parametrize("n", [45, 76, 77, 400])
@pytest.mark.parametrize("weight", [1.0, 1e-3, 50.0])
def test_allows_the_exceptions_that_the_binomial_does(n, weight):
    policy, held_out = ranked(n, weight)
    held_out = replace(held_out, evidence=None if weight == 1 else np.full(2, float(n)))
    (result,) = constrain(sure(policy), as_constraints("recall(1) >= 95%"), held_out).constraints
    most = np.flatnonzero(binom.cdf(np.arange(n), n, 0.05) <= 0.1).max()
    assert result.share == pytest.approx(1 - most / n)


def test_too_few_rows_are_told_the_number_needed():
    wanted = as_constraints("recall(1) >= 95%")
    policy, held_out = ranked(44)
    with pytest.raises(InputError, match=r"at least 45 held-out rows of the class '1'.* only 44\."):
        constrain(sure(policy), wanted, held_out)
    assert constrain(policy, wanted, held_out).constraints[0].share == pytest.approx(42 / 44)
    policy, held_out = ranked(400)
    with pytest.raises(InputError, match=r"at least 45 .* worth only 20 equal"):
        constrain(sure(policy), wanted, replace(held_out, evidence=np.array([400, 20.5])))


def test_a_cap_holds_when_priors_make_a_few_rows_count_for_much():
    # Class 1 has 60 rows but half of the weight, and scores uniform above all of class 0's.
    rng, met = np.random.default_rng(0), []
    for _ in range(100):
        p = np.append(0.001, rng.uniform(0.5, 1, 60))
        policy, held_out = two_classes(p, [[3000, 0]] + [[0, 1]] * 60)
        policy = replace(sure(policy), priors=np.array([0.5, 0.5]))
        policy = constrain(policy, as_constraints("share(1) <= 10%"), held_out)
        new = np.linspace(0.5, 1, 1000)
        flagged = policy.decide(policy.shift(np.column_stack([1 - new, new])), policy.costs.values)
        met.append(flagged.mean() / 2 <= 0.1)
    assert 0.88 <= np.mean(met) < 1


@pytest.mark.parametrize(
    ("text", "made"),
    [
        ("recall(0) >= 100%", {0}),
        ("rate(0 -> 1) <= 0%", {0, 2, 3}),
        ("share(review) <= 0%", {0, 1, 2}),
    ],
)
def test_a_bound_without_leeway_is_met_for_certain(text, made):
    policy, held_out = leaves(6, 40)
    solved = constrain(sure(policy), as_constraints([text, "share(2) <= 20%"]), held_out)
    new = np.vstack([np.eye(3), np.random.default_rng(0).dirichlet(np.full(3, 0.2), 2000)])
    assert set(solved.decide(new, 500 * policy.costs.values)) == made


def test_a_leaf_that_its_own_rows_flatter_is_judged_by_the_folds():
    # The final leaf at 0.05 shows 2% of class 1. Held-out rows of that probability had five times
    # as many, and the folds' trees, which gave it to fewer rows, still met the floor.
    policy, folds = two_classes([0.05, 0.1, 0.9], [[380, 20], [1600, 180], [20, 800]])
    _, final = two_classes([0.05, 0.9], [[1980, 20], [20, 980]])
    wanted, folds = as_constraints("recall(1) >= 95%"), replace(folds, trained=final)
    assert outcome(constrain(policy, wanted, folds), final, wanted)[1] == [0.98]
    assert outcome(constrain(sure(policy), wanted, folds), final, wanted)[1] == [1]


@pytest.mark.parametrize("never", [1e6, 1e12, 1e30])
@pytest.mark.parametrize("constraints", [SETS[0], SETS[3], SETS[4]])
def test_c8_a_decision_that_means_never_changes_nothing(constraints, never):
    policy, held_out = leaves(1)
    cells = np.column_stack([policy.costs.values, np.full(3, never)])
    wider = replace(policy, costs=CostMatrix(cells, (0, 1, 2), (0, 1, 2, "review", "never")))
    plain, other = (
        constrain(sure(x), as_constraints(constraints), held_out) for x in (policy, wider)
    )
    assert outcome(other, held_out, [])[0] == pytest.approx(outcome(plain, held_out, [])[0])
    assert other.gap == pytest.approx(plain.gap, abs=1e-6)


def test_c8_a_prohibitive_cost_in_some_rows_is_paid_only_if_it_must_be():
    policy, held_out = leaves(1)
    cells = np.repeat(policy.costs.values[None], 300, axis=0)
    found = []
    for never in (500, 1e12):
        cells[::2, :, 3] = never
        rows = replace(held_out, row_costs=cells)
        found.append(outcome(constrain(policy, as_constraints(SETS[3]), rows), rows, [])[0])
    assert found[1] == pytest.approx(found[0], rel=0.005)
    forced = as_constraints("share(review) >= 70%")
    assert outcome(constrain(policy, forced, rows), rows, forced)[1][0] >= 0.7


def test_c8_ties_tuning_and_capacity_ignore_a_decision_that_means_never():
    policy, held_out = leaves(2, n=1000, distortion=3)
    cells = np.column_stack([policy.costs.values, np.full(3, 1e12)])
    wider = replace(policy, costs=CostMatrix(cells, (0, 1, 2), (0, 1, 2, "review", "never")))
    plain, other = (tune(x, held_out, guarded=False) for x in (policy, wider))
    np.testing.assert_allclose(other.scale, plain.scale)
    for capacity in (None, {"review": 0.1, 0: 0.2}):
        np.testing.assert_array_equal(
            cheapest_decisions(held_out.proba, wider.costs, capacity=capacity),
            cheapest_decisions(held_out.proba, policy.costs, capacity=capacity),
        )


def test_the_scale_of_weights_does_not_sway_guarded_tuning():
    policy, held_out = leaves(2, n=20, distortion=2)
    cases = held_out.counts.sum(axis=0) / 10
    heavy = replace(held_out, counts=held_out.counts * 1000)
    assert tune(policy, heavy, guarded=True).scale is not None
    assert tune(policy, replace(heavy, evidence=cases), guarded=True).scale is None
