import numpy as np
import pytest

from costhull.decisions import Calibration, calibration_pays, fit_calibration


def sample(truth, n, seed=0):
    rng = np.random.default_rng(seed)
    proba = rng.dirichlet(np.full(3, 0.3), n)
    real = proba if truth is None else truth.apply(proba)
    return proba, (real.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1), np.ones(n)


def test_recovers_a_planted_distortion():
    truth = Calibration(0.05, 2.0, (0.7, 0.0, -0.7))
    rows = sample(truth, 40_000)
    found = fit_calibration(*rows)
    assert found.floor == pytest.approx(0.05, abs=0.015)
    assert found.power == pytest.approx(2, abs=0.15)
    assert found.bias == pytest.approx(truth.bias, abs=0.06)
    assert calibration_pays(found, *rows)


def test_right_probabilities_are_seldom_touched():
    samples = [sample(None, 500, seed) for seed in range(20)]
    assert sum(calibration_pays(fit_calibration(*rows), *rows) for rows in samples) <= 4


def test_weights_count_rows():
    proba, codes, _ = sample(Calibration(0.05, 2.0, (0.7, 0.0, -0.7)), 300)
    times = np.arange(300) % 4
    weighted = fit_calibration(proba, codes, times.astype(float))
    repeated = fit_calibration(proba.repeat(times, axis=0), codes.repeat(times), np.ones(450))
    np.testing.assert_allclose(weighted.apply(proba), repeated.apply(proba), atol=1e-6)


def test_certainty_becomes_the_rate_of_being_right():
    codes = np.repeat([0, 1, 0, 1], [900, 100, 200, 800])
    proba = np.eye(2)[np.repeat([0, 1], 1000)]
    found = fit_calibration(proba, codes, np.ones(2000))
    np.testing.assert_allclose(found.apply(np.eye(2))[:, 1], [0.1, 0.8], atol=0.005)
