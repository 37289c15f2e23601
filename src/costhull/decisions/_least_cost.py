"""The least-cost decision, with the tie rule of Ferri, Flach and Hernández-Orallo (2002)."""

import numpy as np

from costhull._types import Floats, Ints

TOLERANCE = 1e-12


def expected_costs(proba: Floats, cells: Floats) -> Floats:
    """Return each decision's expected cost (rows, decisions).

    `proba` is (rows, classes), probabilities or counts. `cells` is (classes, decisions), or
    (rows, classes, decisions) when costs differ by row.
    """
    return proba @ cells if cells.ndim == 2 else np.einsum("ra,rad->rd", proba, cells)


def least_cost(
    proba: Floats,
    cells: Floats,
    class_of: Ints | None = None,
    class_counts: Floats | None = None,
    *,
    wide_ties: bool = False,
) -> Ints:
    """Return the index of each row's cheapest decision.

    Decisions tie if they differ by rounding: by TOLERANCE, relative to the size of their own
    costs, or with `wide_ties` to the row's largest expected cost.
    The tie goes to the likeliest class,
    then to the one most frequent in `class_counts`, then to the first. `class_of` gives each
    decision's class, or -1 if it is none; by default the two coincide.
    """
    expected = expected_costs(proba, cells)
    best: Ints = expected.argmin(axis=1)
    lowest = np.take_along_axis(expected, best[:, None], axis=1)
    # Where gains cancel costs, rounding goes by the size of what was added up.
    cancels = not wide_ties and cells.min(initial=0) < 0
    largest = expected_costs(proba, np.abs(cells)) if cancels else np.abs(expected)
    near = expected <= lowest + TOLERANCE * largest.max(axis=1, keepdims=True)
    if np.count_nonzero(near) == len(best):
        return best
    rows = np.flatnonzero(near.sum(axis=1) > 1)
    if class_of is None:
        class_of = np.arange(expected.shape[1])
        class_of[proba.shape[1] :] = -1
    tied = near[rows]
    if not wide_ties:
        sizes = expected_costs(proba[rows], np.abs(cells if cells.ndim == 2 else cells[rows]))
        sizes = np.maximum(sizes, np.take_along_axis(sizes, best[rows, None], axis=1))
        tied &= expected[rows] <= lowest[rows] + TOLERANCE * sizes
    for by in (proba[rows], class_counts):
        if by is not None:
            merit = np.where(tied, np.where(class_of >= 0, by[..., class_of], -1.0), -np.inf)
            top = merit.max(axis=1, keepdims=True)
            tied &= merit >= top - TOLERANCE * np.abs(top)
    best[rows] = tied.argmax(axis=1)
    return best
