"""Class shares that differ in use from those of the training rows."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from costhull._errors import InputError, Keyword, listing
from costhull._types import Floats, Label
from costhull.costs import match_labels
from costhull.decisions._constraint import read_share


def check_priors(priors: Any, classes: Sequence[Label], name: str = "priors") -> Floats:
    """Return `{class: share}`, or shares in class order, as an array that sums to 1.

    A dict may leave out one class, which takes what the others leave.
    """
    if hasattr(priors, "to_dict"):
        priors = priors.to_dict()
    try:
        listed = priors.values() if isinstance(priors, Mapping) else priors
        given = np.array([read_share(x, name) if isinstance(x, str) else x for x in listed], float)
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be {{class: share}}, with numbers, not {priors!r}."
        ) from None
    shares = given
    if isinstance(priors, Mapping):
        found = match_labels(list(priors), classes)
        if None in found:
            unknown = [label for label, at in zip(priors, found, strict=True) if at is None]
            raise InputError(
                Keyword(name), f" names {listing(unknown)}, but the classes are {listing(classes)}."
            )
        if len(found) >= len(classes) - 1:
            shares = np.full(len(classes), max(0.0, 1 - given.sum()))
            shares[np.array(found, dtype=int)] = given
    if shares.shape != (len(classes),):
        raise InputError(Keyword(name), f" must give a share for each class: {listing(classes)}.")
    if not (shares >= 0).all() or not abs(shares.sum() - 1) <= 1e-6:
        raise InputError(
            Keyword(name),
            f" must be shares from 0 to 1 that sum to 1, but {listing(given)} sum to "
            f"{given.sum():g}. Write 5% as 0.05 or '5%'.",
        )
    return np.asarray(shares / shares.sum(), dtype=np.float64)


def check_reachable(class_counts: Floats, priors: Floats, classes: Sequence[Label]) -> None:
    """Refuse a share in use for a class that had none in training: no weight can give it one."""
    lacking = (priors > 0) & (class_counts == 0)
    if lacking.any():
        raise InputError(
            Keyword("priors"),
            f" gives a share to {listing(compress(classes, lacking))}, which had none in "
            "training. Add rows of it, or give it the share 0.",
        )


def prior_weights(class_counts: Floats, priors: Floats) -> Floats:
    """Return the weight, by class, that gives rows with these counts the shares `priors`."""
    wanted = priors * class_counts.sum()
    return np.where(class_counts > 0, wanted / np.where(class_counts > 0, class_counts, 1), 0.0)


def shift_priors(proba: Floats, class_counts: Floats, priors: Floats) -> Floats:
    """Move probabilities learnt on `class_counts` to a population with the shares `priors`."""
    shifted = proba * prior_weights(class_counts, priors)
    total = shifted.sum(axis=1, keepdims=True)
    # A row that is certain of a class whose share is 0 says nothing about the others.
    return np.where(total > 0, shifted / np.where(total > 0, total, 1), priors)
