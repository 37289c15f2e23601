"""Class shares from rows whose classes are unknown (Saerens, Latinne and Decaestecker 2002)."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
from scipy.optimize import minimize

from costhull._errors import InputError, advice, quote
from costhull._inputs import check_weights, sort_labels
from costhull._types import ColumnLike, Floats, Label, TableLike
from costhull.decisions import check_priors, read_probabilities
from costhull.model._classifier import Classifier
from costhull.model._fitted import find_fitted
from costhull.model._mixture import ERRORS, find_misfit, training_sizes

# The widest 95% margin on a share that is of use.
MAX_MARGIN = 0.1
# The share of the rows that may lie elsewhere than a change of shares explains, beyond chance.
MAX_MISFIT = 0.02
_CHANGED = "The rows have changed in more than their class shares, so those cannot be estimated"
_REMEDY = "Give the shares yourself, or fit again on labelled rows like these."


def estimate_priors(
    model: Classifier | None,
    X: TableLike,
    *,
    training_priors: Any = None,
    sample_weight: ColumnLike | None = None,
    counts: bool = False,
) -> dict[Label, float]:
    """Return the likeliest `{class: share}` of unlabelled rows, to pass as `priors`.

    It needs calibrated probabilities, and rows that differ from the training rows only in their
    class shares. It refuses rows that show other changes, or that say too little.

    Parameters
    ----------
    model : a fitted classifier, or None if X itself holds probabilities.
    X : the rows.
    training_priors : `{class: share}` of the rows that the model learnt from. A costhull model
        knows them.
    sample_weight : how much each row matters; the scale changes nothing.
    counts : whether `sample_weight` is the number of cases that each row stands for.
    """
    fitted = find_fitted(model)
    if fitted is not None and training_priors is None:
        classes, proba = fitted.classes.tolist(), fitted.learnt_proba(X)
        learnt = fitted.class_counts / fitted.class_counts.sum()
    else:
        classes, proba, learnt = _read_other(model, X, training_priors)
    if not len(proba):
        raise InputError("There are no rows from which to estimate the class shares.")
    weights = check_weights(sample_weight, len(proba))
    if not counts:
        # They then sum to the number of equal rows that would say as much.
        weights = weights / weights.max()
        weights = weights * (weights.sum() / (weights @ weights))
    seen = learnt > 0
    # Each row's likelihood under each class, up to a factor of its own.
    likelihood = np.maximum(proba[:, seen], 1e-12) / learnt[seen]
    shares = np.zeros(len(classes))
    shares[seen] = _maximise(likelihood, weights, learnt[seen])

    # Both these rows and each class's training rows are samples.
    sizes, noise = None if fitted is None else training_sizes(fitted), 1 / weights.sum()
    if fitted is not None and sizes is not None:
        noise += (shares**2 / np.maximum(sizes, 1)).sum()
        misfit = find_misfit(fitted, X, weights, shares, noise)
        if misfit.excess > MAX_MISFIT:
            raise InputError(
                f"{_CHANGED}: {misfit.found:.0%} of them are of a kind that the likeliest shares "
                f"would make {misfit.expected:.0%}. {_REMEDY}"
            )
    margins = _margins(likelihood, weights, shares[seen]) * np.sqrt(noise * weights.sum())
    if margins.max() > MAX_MARGIN:
        worst = int(np.flatnonzero(seen)[margins.argmax()])
        raise InputError(
            f"The share of {quote(classes[worst])} cannot be estimated to within "
            f"{MAX_MARGIN:.0%}, only {min(margins.max(), 1):.1%}: these rows or the training rows "
            f"are too few, or the model tells the classes apart too poorly. {_REMEDY}"
        )
    if sizes is None:
        _check_edge([*compress(classes, seen)], proba[:, seen], likelihood, weights, shares[seen])
    return dict(zip(classes, shares.tolist(), strict=True))


def _read_other(
    model: Classifier | None, X: TableLike, training_priors: Any
) -> tuple[list[Label], Floats, Floats]:
    """Return the classes, the probabilities and the training shares, given these last."""
    if model is not None and not (hasattr(model, "predict_proba") and hasattr(model, "classes_")):
        raise InputError(
            f"{type(model).__name__} is not a fitted classifier with predict_proba. Pass one, or "
            "pass None with the probabilities as X."
        )
    if training_priors is None:
        raise InputError(
            advice(
                "Give {training_priors}, each class's share of the rows that the model learnt from."
            )
        )
    if model is not None:
        classes, X = np.asarray(model.classes_).tolist(), np.asarray(model.predict_proba(X))
    else:
        if hasattr(training_priors, "to_dict"):
            training_priors = training_priors.to_dict()
        named = isinstance(training_priors, Mapping)
        classes = sort_labels(list(training_priors if named else range(np.size(training_priors))))
    learnt = check_priors(training_priors, classes, "training_priors")
    return classes, read_probabilities(X, classes), learnt


def _check_edge(
    classes: list[Label], proba: Floats, likelihood: Floats, weights: Floats, shares: Floats
) -> None:
    """Refuse rows that would need a share below 0: the only change that probabilities alone show.

    In any mixture of the classes, each one's likelihood over the mixture's averages 1. A sample
    can fall short of that for a class that the model all but rules out, which is then absent.
    """
    ratios = likelihood / (likelihood @ shares)[:, None]
    mean = np.average(ratios, axis=0, weights=weights)
    error = np.sqrt(np.average((ratios - mean) ** 2, axis=0, weights=weights) / weights.sum())
    possible = np.average(proba, axis=0, weights=weights) > MAX_MISFIT
    short = possible & (1 - mean - ERRORS * error > MAX_MISFIT)
    if short.any():
        raise InputError(
            f"{_CHANGED}: only a share of {quote(classes[short.argmax()])} below 0 would explain "
            f"their probabilities. {_REMEDY}"
        )


def _maximise(likelihood: Floats, weights: Floats, start: Floats) -> Floats:
    """Reach the fixed point of Saerens's iteration directly; iterating can take thousands of steps.

    The mean log-likelihood less the sum of the shares is greatest where they sum to 1. Half a
    case of each class is added, so that no class is ruled out and its costs then ignored.
    """
    share, extra = weights / weights.sum(), 0.5 / max(weights.sum(), len(weights))

    def loss(logs: Floats) -> tuple[float, Floats]:
        shares = np.exp(logs)
        mixed = likelihood @ shares
        value = shares.sum() - share @ np.log(mixed) - extra * logs.sum()
        return value, shares * (1 - (share / mixed) @ likelihood) - extra

    options = {"ftol": 1e-15, "gtol": 1e-10}
    bounds = [(-40.0, 10.0)] * len(start)
    best = minimize(
        loss, np.log(start), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return np.asarray(np.exp(best.x) / np.exp(best.x).sum())


def _margins(likelihood: Floats, weights: Floats, shares: Floats) -> Floats:
    """Return each share's 95% margin from the observed information."""
    scores = likelihood / (likelihood @ shares)[:, None]
    information = (scores.T * weights) @ scores + np.diag(0.5 / shares**2)
    covariance = np.linalg.pinv(information, hermitian=True)
    # Condition on the shares' sum, which is fixed.
    with_sum = covariance.sum(axis=1)
    return np.asarray(1.96 * np.sqrt(abs(np.diag(covariance) - with_sum**2 / with_sum.sum())))
