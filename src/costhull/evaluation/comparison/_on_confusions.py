"""Comparing confusion matrices, which say nothing of the rows on which two models differ."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from costhull._errors import advice, quote
from costhull._types import Floats, Label
from costhull.costs import fixed_values
from costhull.evaluation.comparison._contest import BASELINE
from costhull.evaluation.comparison._result import Comparison
from costhull.evaluation.comparison._simulate import Draws, Entry, Resampled, simulate
from costhull.evaluation.comparison._terms import Findings, Terms, rank_contestants, without_unused
from costhull.metrics import Confusion, find_decisions
from costhull.roc import HULL_CLASSES, ROCHull, align, dear_class, read_confusion


def compare_confusions(models: Mapping[Label, Any], terms: Terms) -> Comparison:
    given = {name: read_confusion(name, m, None, None) for name, m in models.items()}
    space, matrices = align(given)
    sizes = np.array([matrix.class_counts for matrix in matrices.values()])
    present = dict(zip(space.classes, sizes.mean(axis=0).tolist(), strict=True))
    space.check_labelled(terms.priors)
    scenarios = terms.scenarios(space.for_matching(), present)
    costs, counts = scenarios.costs, scenarios.class_counts
    cells = fixed_values(costs, "Comparing confusion matrices")
    if scenarios.shares is None:
        # Matrices from different rows are comparable only at the same shares.
        shares = counts / counts.sum()
        scenarios = replace(
            scenarios, shares=shares, drawn_shares=np.tile(shares, (terms.n_draws, 1))
        )
    if terms.priors is None:
        _check_shares(sizes, space.classes, terms)
    assert scenarios.shares is not None
    counted = all(np.array_equal(m.counts, np.floor(m.counts)) for m in matrices.values())
    # Rows that each sum to 1 are rates, even where they happen to be whole.
    counted &= not np.allclose(sizes, 1)
    if not counted:
        terms.notes.append("The matrices hold no whole counts, so chance in the rows is left out.")

    always = np.zeros((len(space.classes), len(costs.decisions)))
    always[:, (scenarios.shares @ cells).argmin()] = sizes.mean(axis=0)
    confusions = matrices | {BASELINE: Confusion(always, space.classes, costs.decisions)}
    classes, parts = np.array([costs.classes.index(label) for label in space.classes]), []
    for name, confusion in confusions.items():
        rows, columns = np.nonzero(confusion.counts)
        made, codes = np.unique(columns, return_inverse=True)
        decided = find_decisions([confusion.decisions[at] for at in made], costs.decisions)[codes]
        weights = confusion.counts[rows, columns]
        cases = weights if counted and name != BASELINE else None
        sample = Resampled(classes[rows], weights, cases, cells)
        parts.append(simulate(sample, [Entry(decided)], scenarios, terms.rng))
    hull = None
    if len(classes) <= HULL_CLASSES:
        dear = dear_class(space.classes, costs, cells)
        hull = ROCHull.from_confusions(
            {k: without_unused(m) for k, m in given.items()},
            positive=dear if terms.positive is None else terms.positive,
        )
    alike = counted and not np.ptp(sizes, axis=0).any()
    found = Findings(
        confusions,
        Draws.join(parts),
        float(scenarios.shares @ cells.min(axis=1)),
        round(counts.sum()) if alike else None,
        counts if alike else None,
        hull,
        "unpaired" if counted else None,
    )
    return rank_contestants(found, scenarios, terms)


def _check_shares(sizes: Floats, classes: tuple[Label, ...], terms: Terms) -> None:
    """Warn if the matrices' rows (matrices, classes) have no one mix of the classes."""
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    at = int((np.ptp(shares, axis=0) / shares.max(axis=0)).argmax())
    low, high = shares[:, at].min(), shares[:, at].max()
    if high - low > high / 10 or np.ptp(shares, axis=0).max() > 0.01:
        terms.warn(
            f"The matrices' class shares differ: {quote(classes[at])} is from {low:.1%} to "
            f"{high:.1%} of the rows. All are priced at the pooled "
            f"{sizes[:, at].sum() / sizes.sum():.1%}. ",
            advice("Give the shares in use as {priors}."),
        )
