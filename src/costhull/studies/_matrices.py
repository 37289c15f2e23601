"""The random cost matrices of Ferri, Flach and Hernández-Orallo (2002)."""

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Floats

# Each scheme, and its number of runs.
SCHEMES = {"40EX": 40, "50E&S": 50, "20IRR": 20}


def random_costs(
    scheme: str, n_classes: int, rng: np.random.Generator, *, background: float = 0.0
) -> Floats:
    """Return a scheme's matrices (runs, classes, classes), each with a zero diagonal and sum 1.

    In run i, from 1, "40EX" raises uniform draws to the power i, and "50E&S" does so in even
    runs and takes their i-th root in odd ones. "20IRR" has one mistake that costs 1 among others
    that cost `background`.
    """
    if scheme not in SCHEMES:
        raise InputError(f"The scheme is {quote(scheme)}. Use one of {listing(SCHEMES)}.")
    runs, mistakes = np.arange(1.0, SCHEMES[scheme] + 1), ~np.eye(n_classes, dtype=bool)
    shape = (len(runs), int(mistakes.sum()))
    if scheme == "20IRR":
        cells = np.full(shape, float(background))
        cells[np.arange(len(runs)), rng.integers(shape[1], size=len(runs))] = 1
    else:
        powers = runs if scheme == "40EX" else np.where(runs % 2 == 0, runs, 1 / runs)
        cells = rng.random(shape) ** powers[:, None]
    costs = np.zeros((len(runs), n_classes, n_classes))
    costs[:, mistakes] = cells / cells.sum(axis=1, keepdims=True)
    return costs
