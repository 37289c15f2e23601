"""Class shares from rows whose classes are unknown (Saerens, Latinne and Decaestecker 2002)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import minimize

from costhull._errors import InputError, quote, warn
from costhull._inputs import check_weights, sort_labels
from costhull._types import ColumnLike, Floats, Label, TableLike
from costhull.decisions._nesting import decider, reach
from costhull.decisions._priors import check_priors
from costhull.decisions._probabilities import read_probabilities

# The widest 95% margin on a share that passes without a warning.
MAX_MARGIN = 0.1


def estimate_priors(
    model: Any,
    X: TableLike,
    *,
    training_priors: Any = None,
    sample_weight: ColumnLike | None = None,
) -> dict[Label, float]:
    """Return the likeliest `{class: share}` of unlabelled rows, to pass as `priors`.

    It assumes that only the shares have changed, not what each class's rows look like, and that
    the probabilities are calibrated. It warns if the rows say too little.

    Parameters
    ----------
    model : a fitted classifier, or None if X itself holds probabilities.
    X : the rows.
    training_priors : `{class: share}` of the rows that the model learnt from. A costhull model
        knows them.
    sample_weight : the number of cases that each row stands for.
    """
    classes, proba, learnt = _read_model(model, X, training_priors)
    if not len(proba):
        raise InputError("There are no rows from which to estimate the class shares.")
    weights = check_weights(sample_weight, len(proba))
    seen = learnt > 0
    # Each row's likelihood under each class, up to a factor of its own.
    likelihood = np.maximum(proba[:, seen], 1e-12) / learnt[seen]
    shares = np.zeros(len(classes))
    shares[seen] = _maximise(likelihood, weights, learnt[seen])
    margins = _margins(likelihood, weights, shares[seen])
    if margins.max() > MAX_MARGIN:
        worst = int(np.flatnonzero(seen)[margins.argmax()])
        warn(
            f"The share of {quote(classes[worst])} is estimated as {shares[worst]:.1%}, give or "
            f"take {min(margins.max(), 1):.0%}: the rows are too few, or the model tells the "
            "classes apart too poorly. Give the shares yourself if you know them."
        )
    return dict(zip(classes, shares.tolist(), strict=True))


def _read_model(
    model: Any, X: TableLike, training_priors: Any
) -> tuple[list[Label], Floats, Floats]:
    inner = decider(model)
    # A search's probabilities are those of the model that prices them.
    inner = getattr(inner, "_pricing", None) or inner
    if hasattr(inner, "_proba") and hasattr(inner, "class_counts_") and training_priors is None:
        counts = inner.class_counts_
        return inner.classes_.tolist(), inner._proba(reach(model, X)[1]), counts / counts.sum()
    if model is not None and not (hasattr(model, "predict_proba") and hasattr(model, "classes_")):
        raise InputError(
            f"{type(model).__name__} is not a fitted classifier with predict_proba. Pass one, or "
            "pass None with the probabilities as X."
        )
    if training_priors is None:
        raise InputError(
            "Give training_priors, {class: share} of the rows that the model learnt from."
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
