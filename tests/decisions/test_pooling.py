import numpy as np
import pytest
from scipy.special import expit, softmax

from costhull import CostMatrix
from costhull.decisions import HeldOut, Policy, as_constraints, constrain, neighbours


def policy_for(held_out, cells):
    classes = tuple(range(len(cells)))
    return Policy(CostMatrix(cells).match(classes), classes, held_out.counts.sum(axis=0))


def frauds(n, base, seed=0):
    rng = np.random.default_rng(seed)
    amount = rng.lognormal(3, 1.3, n)
    p = expit(base + 2 * rng.normal(size=n) + 0.3 * (np.log(amount) - 3))
    y = (rng.random(n) < p).astype(int)
    return HeldOut.from_rows(np.column_stack([1 - p, p]), y, np.ones(n), {"amount": amount})


def test_two_clumps_become_their_weighted_means():
    p = np.array([0.1, 0.8, 0.1, 0.9, 0.2, 0.7, 0.2, 0.9, 0.3, 0.7])
    weights = np.array([100.0, 1, 100, 1, 50, 1, 50, 1, 100, 1])
    y = np.array([0, 1, 0, 1, 0, 0, 0, 1, 1, 1])
    pooled = HeldOut.from_rows(np.column_stack([1 - p, p]), y, weights).pooled(None)
    order = pooled.proba[:, 1].argsort()
    assert pooled.proba[order, 1] == pytest.approx([70 / 400, 0.8])
    assert pooled.counts[order].tolist() == [[300, 100], [1, 4]]
    assert pooled.rows.tolist() == [5, 5]


@pytest.mark.parametrize("seed", range(20))
def test_every_group_has_five_rows_whatever_the_ties_kinds_and_sizes(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 200))
    rows = rng.choice([1 / 3, 1, 1, 2, 7], n)
    points = rng.integers(0, 1 + seed, (n, 1 + seed % 3)).astype(float)
    group = neighbours(points, rows, *rng.geometric(0.3, (seed % 4, n)))
    sizes = np.bincount(group, rows)
    assert sizes.min() > 4.999 or (len(sizes) == 1 and rows.sum() < 5)
    assert sizes.max() < 20


def test_groups_that_are_large_enough_keep_their_exact_numbers():
    p = np.repeat([0.1, 1 / 3, 0.7, 0.71], [9, 6, 8, 1])
    rows = HeldOut.from_rows(np.column_stack([1 - p, p]), np.arange(24) % 2, np.ones(24))
    pooled = rows.pooled(None)
    assert sorted(pooled.proba[:, 1])[:2] == [0.1, 1 / 3]
    assert pooled.pooled(None).proba is pooled.proba


@pytest.mark.parametrize(("n", "base", "alarm"), [(3000, -2, 5), (20_000, -7, 0.1)])
def test_costs_and_constraints_barely_move_also_with_a_rare_dear_class(n, base, alarm):
    rows, new = frauds(n, base), frauds(20_000, base, 1)
    policy = policy_for(rows, [[0, alarm], ["amount", 0]])
    pooled = rows.pooled(policy)
    assert len(pooled.proba) <= n / 5
    assert pooled.counts.sum(axis=0).tolist() == rows.counts.sum(axis=0).tolist()
    assert pooled.rows @ pooled.amounts["amount"] == pytest.approx(rows.amounts["amount"].sum())
    assert policy.held_out_cost(pooled)[0] == pytest.approx(policy.held_out_cost(rows)[0], 0.02)
    floor = as_constraints("recall(1) >= 90%")
    ours, exact = (constrain(policy, floor, x).held_out_cost(new)[0] for x in (pooled, rows))
    assert ours == pytest.approx(exact, 0.02)


def test_many_classes_keep_their_cost():
    rng = np.random.default_rng(0)
    scores = 3 * rng.normal(size=(3000, 20))
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    rows = HeldOut.from_rows(softmax(scores, axis=1), y, np.ones(3000))
    policy = policy_for(rows, (1 - np.eye(20)) * rng.uniform(1, 4, (20, 20)))
    cost = policy.held_out_cost(rows)[0]
    assert policy.held_out_cost(rows.pooled(policy))[0] == pytest.approx(cost)
