import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from costhull import Constraint, CostHullWarning, CostMatrix, InputError
from costhull.decisions import (
    ConstraintResult,
    HeldOut,
    Policy,
    as_constraints,
    constrain,
    with_results,
)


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


@pytest.mark.filterwarnings("ignore:.*too few to allow")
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


def test_impossible_constraints_say_what_is_reachable():
    policy, held_out = leaves(5)
    asked = as_constraints(["recall(0) >= 95%", "share(0) <= 40%"])
    with pytest.raises(InputError, match="cannot all be met") as caught:
        constrain(policy, asked, held_out)
    offers = as_constraints(re.findall(r"'(.*?)'", str(caught.value).split("can reach")[1]))
    for offer, other in zip(offers, asked[::-1], strict=True):
        constrain(policy, [offer, other], held_out)
        further = offer.with_bound(offer.bound + (-0.002 if offer.is_cap else 0.002))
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


def test_too_few_rows_get_a_warning():
    policy, held_out = two_classes([0.1, 0.9], [[50, 1], [5, 7]])
    with pytest.warns(CostHullWarning, match="only 8 rows"):
        constrain(policy, as_constraints("recall(1) >= 95%"), held_out)
