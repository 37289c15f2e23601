"""Calibration of probabilities with a few numbers, for any number of classes."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from costhull._types import Floats, Ints

_LOG_FLOORS = (np.log(1e-9), np.log(10.0))
_LOG_POWERS = (np.log(0.02), np.log(50.0))
# Standard deviations of the normal priors that hold the numbers near "no change".
_POWER_SPREAD = 1.0
_BIAS_SPREAD = 1.0
# A class is all but ruled out below this share of its usual chance.
_RULED_OUT = 0.05
_FEW_FLUKES = 5


@dataclass(frozen=True)
class Calibration:
    """Replaces each probability p by `exp(bias[class]) * (p + floor) ** power`, scaled to sum 1.

    The power sharpens a timid model or softens a rash one, the floor gives a chance to classes
    that the model rules out, and the biases undo class weights or resampling.
    """

    floor: float
    power: float
    bias: tuple[float, ...]

    def apply(self, proba: Floats) -> Floats:
        """Return calibrated probabilities (rows, classes)."""
        logits = self.power * np.log(proba + self.floor) + np.array(self.bias)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def log_loss(proba: Floats, codes: Ints, weights: Floats) -> float:
    """Return the weighted mean of minus the log of the actual class's probability."""
    given = np.maximum(proba[np.arange(len(codes)), codes], 1e-15)
    return float(-np.log(given) @ weights / weights.sum())


def fit_calibration(proba: Floats, codes: Ints, weights: Floats) -> Calibration:
    """Return the calibration of least log loss on probabilities for rows the model did not see.

    `codes` are the rows' class indices, and `weights` count cases.
    """
    c, share = proba.shape[1], weights / weights.sum()
    columns, rows = np.ascontiguousarray(proba.T), np.arange(len(codes))
    stiffness = np.array([0.0, _POWER_SPREAD**-2, *[_BIAS_SPREAD**-2] * c]) / _cases(weights)

    def loss(numbers: Floats) -> tuple[float, Floats]:
        floor, power = np.exp(numbers[:2])
        lifted = columns + floor
        logs = np.log(lifted)
        logits = power * logs + numbers[2:, None]
        logits -= logits.max(axis=0)
        error = np.exp(logits)
        norm = error.sum(axis=0)
        value = (np.log(norm) - logits[codes, rows]) @ share
        error *= share / norm
        error[codes, rows] -= share
        slopes = [power * floor * (error / lifted).sum(), power * np.vdot(error, logs)]
        gradient = np.concatenate([slopes, error.sum(axis=1)])
        return value + stiffness @ numbers**2 / 2, gradient + stiffness * numbers

    start = np.array([np.log(0.01), 0.0, *[0.0] * c])
    bounds = [_LOG_FLOORS, _LOG_POWERS, *[(None, None)] * c]
    options = {"ftol": 1e-11, "gtol": 1e-7, "maxiter": 200}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return Calibration(float(np.exp(best[0])), float(np.exp(best[1])), tuple(best[2:].tolist()))


def calibration_pays(calibration: Calibration, proba: Floats, codes: Ints, weights: Floats) -> bool:
    """Tell whether it should lower the log loss on new rows too, by Akaike's criterion."""
    gain = log_loss(proba, codes, weights) - log_loss(calibration.apply(proba), codes, weights)
    # The floor, the power, and every bias but one are free.
    return gain * _cases(weights) > len(calibration.bias) + 1


def _cases(weights: Floats) -> float:
    """Count the cases, taking no row for less than one on average."""
    return max(float(weights.sum()), float(np.count_nonzero(weights)))


def without_flukes(proba: Floats, codes: Ints, weights: Floats) -> Floats:
    """Return the weights with 0 for the rows whose class was all but ruled out, if they are few.

    One or two such rows would set the floor for all, and a dear class is then decided everywhere.
    """
    c = proba.shape[1]
    shares = np.bincount(codes, weights, c) / weights.sum()
    ruled_out = (proba[np.arange(len(codes)), codes] < _RULED_OUT * shares[codes]) & (weights > 0)
    rows, flukes = (np.bincount(codes, x, c) for x in (weights > 0, ruled_out))
    few = (flukes < _FEW_FLUKES) & (2 * flukes < rows)
    return np.where(ruled_out & few[codes], 0.0, weights)
