"""The search for rules, against brute force and against its own account of its trees."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from costhull.data.rows import read_examples
from costhull.learners import Training
from costhull.tree import MISSING, Ground, Search, Slots, Source
from costhull.tree._rounding import Ruler


def binned(X):
    target = read_examples(
        None, np.arange(len(X)) % 2, None, None, counts=False, cv=5, n_rows=len(X)
    )
    return Training.of(Source(X), target, None, 1).binned


def random_table(rng, n):
    columns = {"a": rng.integers(5, size=n), "b": rng.integers(4, size=n) * 1.0}
    columns["b"][rng.random(n) < 0.15] = np.nan
    return binned(pd.DataFrame(columns | {"c": rng.choice(list("wxyz"), n)}))


def searched(table, regrets, most, fewest=1, max_depth=None):
    slots = Slots.of(table.codes, table.bins, np.arange(table.codes.shape[1]))
    ground = Ground(slots, np.full(len(regrets), 1 / fewest), max_depth, most, 0.0, False, False)
    nodes = Search(ground, regrets).best()
    tree = slots.on_bins(nodes)
    leaves = tree.apply(table.codes)
    return tree, leaves, regrets[np.arange(len(leaves)), nodes["decision"][leaves]].sum()


def brute_force(table, regrets, most):
    """Return the least cost of any tree, with sets of rows as the bits of integers."""
    a, b, c = table.codes.T
    sides = [a <= x for x in range(4)] + [
        np.isin(c, x) for k in (1, 2) for x in combinations(range(4), k)
    ]
    sides += [(b <= x) | (gaps & (b == MISSING)) for x in range(4) for gaps in (False, True)]

    @cache
    def least(rows, size):
        inside = np.frombuffer(rows, dtype=bool)
        costs = [regrets[inside].sum(axis=0).min()]
        for side in sides if size > 1 else ():
            left, right = (inside & side).tobytes(), (inside & ~side).tobytes()
            costs += [least(left, k) + least(right, size - k) for k in range(1, size)]
        return min(costs)

    return least(np.ones(len(regrets), dtype=bool).tobytes(), most)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("most", [2, 3, 4])
def test_it_is_within_a_hundredth_of_brute_force_even_on_noise(seed, most):
    rng = np.random.default_rng(seed)
    table, c = random_table(rng, 80), 2 + seed % 3
    costs = rng.uniform(1, 6, (c, c)) * (1 - np.eye(c))
    regrets = costs[rng.integers(c, size=80)]
    tree, _, cost = searched(table, regrets, most)
    best = brute_force(table, regrets, most)
    assert tree.n_leaves <= most
    assert best * (1 - 1e-9) <= cost <= 1.01 * best


@pytest.mark.parametrize("seed", range(4))
def test_it_keeps_to_its_limits_and_more_rules_never_cost_more(seed):
    rng = np.random.default_rng(seed)
    table, regrets = random_table(rng, 300), rng.exponential(size=(300, 3)) * [1, 1.1, 0.9]
    costs = []
    for most in (1, 3, 6, 40):
        tree, leaves, cost = searched(table, regrets, most, fewest=12, max_depth=3)
        assert (tree.n_leaves <= most, tree.depth <= 3) == (True, True)
        assert np.bincount(leaves, minlength=tree.n_nodes)[tree.leaves].min() >= 12
        costs.append(cost)
    assert costs == sorted(costs, reverse=True)
    assert costs[0] == pytest.approx(regrets.sum(axis=0).min())


def test_it_finds_what_no_single_split_shows():
    X = np.random.default_rng(0).integers(6, size=(600, 8))
    bad = (X[:, 3] < 3) ^ (X[:, 6] < 2)
    tree, _, cost = searched(binned(X * 1.0), np.array([[0, 1], [4, 0.0]])[bad * 1], 4)
    assert (cost, tree.used_features) == (0, [3, 6])


def test_a_decision_that_means_never_does_not_drown_the_others():
    rng = np.random.default_rng(0)
    table, regrets = random_table(rng, 200), rng.exponential(size=(200, 2))
    with_never = np.column_stack([regrets, np.full(200, 1e15)])
    assert searched(table, with_never, 4)[2] == pytest.approx(
        searched(table, regrets, 4)[2], rel=0.01
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([16.77, 16.82], 16.8),
        ([37, 38], 37),
        ([0.1357, 0.1359], 0.1358),
        ([10, 19.9], 15),
        ([-3.3, 4.1], 0),
        ([4650, 5013], 4800),
        ([1.00000012, 1.00000019], 1.00000015),
        ([1e300, 3e300], 2e300),
    ],
)
def test_a_threshold_is_the_roundest_in_the_middle_of_its_gap(values, expected):
    found = Ruler(binned(np.array(values * 2, dtype=float)[:, None]).bins, 0).between(0, 1)
    assert found == pytest.approx(expected, rel=2e-8)
    assert values[0] <= found < values[1]


def test_a_date_is_cut_at_the_end_of_a_year_or_a_month():
    for days, expected in (
        ("2019-11-20 2020-02-03", "2019-12-31"),
        ("2020-03-25 2020-04-09", "2020-03-31"),
    ):
        X = pd.DataFrame({"day": pd.to_datetime(days.split() * 2)})
        found = Ruler(binned(X).bins, 0).between(0, 1)
        assert np.datetime64(int(found), "D") == np.datetime64(expected)
