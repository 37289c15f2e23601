import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from costhull import InputError, cheapest_decisions
from costhull.decisions._capacity import check_capacity, fill_places

COSTS = {"ok": {"fraud": 4, "review": 1}, "fraud": {"ok": 20, "review": 1}}


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_an_assignment_solver(seed):
    rng = np.random.default_rng(seed)
    n, d = int(rng.integers(1, 120)), int(rng.integers(2, 6))
    # Whole numbers tie often, and near-copies of one column make rows hop to and fro.
    expected = rng.integers(0, 4, (n, d)).astype(float) if seed % 2 else rng.normal(size=(n, d))
    if seed % 3 == 0:
        expected[:, 0] -= 5
        expected[:, 1] = expected[:, 0] + rng.normal(size=n) * 0.01
    places = rng.multinomial(n + seed % 4, rng.dirichlet(np.ones(d)))
    choice = fill_places(expected, expected.argmin(axis=1), places)
    seats = expected[:, np.repeat(np.arange(d), places)]
    assert (np.bincount(choice, minlength=d) <= places).all()
    best = seats[linear_sum_assignment(seats)].sum()
    assert expected[np.arange(n), choice].sum() == pytest.approx(best)


@pytest.mark.parametrize("cap", [2, 0.4, "40%", "2", 0.59])
def test_places_go_to_the_rows_that_gain_most(cap):
    proba = {"fraud": [0.06, 0.17, 0.7, 0.3, 0.01]}
    assert cheapest_decisions(proba, COSTS).tolist() == ["review"] * 4 + ["ok"]
    capped = cheapest_decisions(proba, COSTS, capacity={"review": cap})
    assert capped.tolist() == ["ok", "review", "fraud", "review", "ok"]


def test_earlier_rows_keep_tied_places_and_spare_places_stay_empty():
    proba = {"fraud": [0.1, 0.1, 0.1, 0.0]}
    for cap, n in [(2, 2), (100, 3), (0, 0)]:
        decisions = cheapest_decisions(proba, COSTS, capacity={"review": cap})
        assert decisions.tolist() == ["review"] * n + ["ok"] * (4 - n)


def test_a_share_is_not_lost_to_rounding():
    assert check_capacity({"a": 0.29}, ["a", "b"], 100).tolist() == [29, 100]


def test_no_rows():
    assert len(cheapest_decisions(np.empty((0, 2)), COSTS, capacity={"review": 0.1})) == 0


@pytest.mark.parametrize(
    ("capacity", "message"),
    [
        (0.1, "capacity must be"),
        ({"reveiw": 0.1}, "names 'reveiw'"),
        ({"review": 10.5}, "Give a share"),
        ({"review": -1}, "Give a share"),
        ({"review": 0, "ok": 1, "fraud": 0}, "1 places for 2 rows"),
    ],
)
def test_bad_capacity_is_refused(capacity, message):
    with pytest.raises(InputError, match=message):
        cheapest_decisions({"fraud": [0.1, 0.2]}, COSTS, capacity=capacity)
