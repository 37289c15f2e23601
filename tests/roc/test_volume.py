import numpy as np
import pytest
from scipy.optimize import linprog

from costhull import InputError, ROCHull


def test_trivial_classifiers_of_three_classes():
    volume = ROCHull.from_confusions({"guess": np.ones((3, 3))}).volume()
    assert 0 < volume.raw_standard_error < 0.0002
    assert volume.raw == pytest.approx(1 / 180, abs=3 * volume.raw_standard_error)
    assert volume.value == pytest.approx(8 * volume.raw)


def test_a_perfect_classifier():
    volume = ROCHull.from_confusions({"perfect": np.eye(3)}).volume()
    assert (volume.value, volume.standard_error, volume.raw) == (1, 0, pytest.approx(1 / 8))


def test_a_nearly_perfect_one_still_has_an_error():
    volume = ROCHull.from_confusions({"a": 1 + 1e8 * np.eye(3)}).volume(1000)
    assert volume.value == 1
    assert volume.standard_error > 0


def test_agrees_with_a_programme_for_every_sample():
    rng = np.random.default_rng(1)
    hull = ROCHull.from_confusions(dict(enumerate(rng.integers(1, 9, (8, 3, 3)) + 25 * np.eye(3))))
    samples = np.random.default_rng(0).dirichlet(np.ones(3), (300, 3))[:, ~np.eye(3, dtype=bool)]
    ones = np.ones((1, len(hull.points)))
    beaten = [
        linprog(0 * ones[0], A_ub=hull.coordinates.T, b_ub=x, A_eq=ones, b_eq=[1]).success
        for x in samples
    ]
    assert hull.volume(300).value == pytest.approx(np.mean(beaten))


@pytest.mark.parametrize(("c", "message"), [(5, "too small to estimate"), (11, "at most 10")])
def test_refuses_what_it_cannot_estimate(c, message):
    with pytest.raises(InputError, match=message):
        ROCHull.from_confusions({"guess": np.ones((c, c))}).volume()
