"""Weighing members by what they said about rows that they had not seen."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from costhull._types import Floats, Ints
from costhull.model import Stack

# What the weights are taken to be before any row is seen, and the standard deviations with which
# they may differ, their sum may change, and a class's bias may. So a few rare rows move little.
_USUAL = {"forest": 0.45, "boosting": 0.35, "smooth": 0.2}
_WEIGHT_SPREAD, _SUM_SPREAD, _BIAS_SPREAD = 0.3, 0.5, 1.0
# A member with less than this share of the weights is not worth its time and its bytes.
_LEAST_SHARE = 0.06
_HEDGE = 1 / 3


def fit_stack(logs: Mapping[str, Floats], codes: Ints, cases: Floats) -> Stack:
    """Return the stack of least log loss, without the members that do not help."""
    stack = _least_loss(logs, codes, cases)
    weakest = min(reversed(stack.weights), key=stack.weights.__getitem__)
    if len(logs) > 1 and (stack.shares[weakest] < _LEAST_SHARE or not stack.weights[weakest]):
        return fit_stack({name: x for name, x in logs.items() if name != weakest}, codes, cases)
    return replace(stack, hedge=_HEDGE if len(logs) > 1 else 0.0)


def forest_alone(n_classes: int) -> Stack:
    """Return the stack that gives the forest's own probabilities."""
    return Stack({"forest": 1.0}, np.zeros(n_classes))


def _least_loss(logs: Mapping[str, Floats], codes: Ints, cases: Floats) -> Stack:
    m, c = len(logs), next(iter(logs.values())).shape[1]
    counts = np.bincount(codes, cases, c)
    # Measured from the classes' shares, a weight of 0 needs no bias to mean "knows nothing".
    base = np.log((counts + 0.5) / (counts + 0.5).sum())
    said = np.stack([(x - base).T for x in logs.values()]).astype(np.float64, order="C")
    observed = np.append(said[:, codes, np.arange(len(codes))] @ cases, counts)
    usual = np.array([_USUAL[name] for name in logs])
    start = np.append(usual / usual.sum(), np.zeros(c))
    stiffness = np.diag([*[_WEIGHT_SPREAD**-2] * m, *[_BIAS_SPREAD**-2] * c])
    stiffness[:m, :m] += _SUM_SPREAD**-2 - _WEIGHT_SPREAD**-2 / m
    total = cases.sum()

    def loss(numbers: Floats) -> tuple[float, Floats]:
        odds = np.tensordot(numbers[:m], said, 1)
        odds += (numbers[m:] + base)[:, None]
        top = odds.max(axis=0)
        norm = np.exp(np.subtract(odds, top, out=odds), out=odds).sum(axis=0)
        odds *= cases / norm
        expected = np.append(said.reshape(m, -1) @ odds.ravel(), odds.sum(axis=1))
        pull = stiffness @ (numbers - start)
        value = (np.log(norm) + top) @ cases - observed @ numbers - counts @ base
        return (value + pull @ (numbers - start) / 2) / total, (expected - observed + pull) / total

    bounds = [*[(0, None)] * m, *[(None, None)] * c]
    options = {"ftol": 1e-8, "gtol": 1e-7, "maxiter": 60}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    weights = dict(zip(logs, best[:m].tolist(), strict=True))
    return Stack(weights, best[m:] + base * (1 - best[:m].sum()))
