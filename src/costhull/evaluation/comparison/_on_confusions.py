"""Comparing confusion matrices, which say nothing of the rows on which two models differ."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from costhull._types import Label
from costhull.costs import fixed_values
from costhull.evaluation.comparison._entries import Entry
from costhull.evaluation.comparison._result import Comparison
from costhull.evaluation.comparison._simulate import Outcomes, Sample, simulate
from costhull.evaluation.comparison._terms import (
    BASELINE,
    Findings,
    Terms,
    assemble,
    dear_class,
    without_unused,
)
from costhull.metrics import Confusion, find_decisions
from costhull.roc import (
    MAX_CLASSES,
    ROCHull,
    align,
    read_confusion,
)


def compare_confusions(models: Mapping[Label, Any], terms: Terms) -> Comparison:
    space, matrices = align(
        {name: read_confusion(name, m, None, None) for name, m in models.items()}
    )
    sizes = np.array([matrix.class_counts for matrix in matrices.values()])
    present = dict(zip(space.classes, sizes.mean(axis=0).tolist(), strict=True))
    scenarios, counts = terms.scenarios(list(space.classes), present)
    costs, cells = scenarios.costs, fixed_values(scenarios.costs, "Comparing confusion matrices")
    if scenarios.shares is None:
        # Matrices from different rows are comparable only at the same shares.
        shares = counts / counts.sum()
        scenarios = replace(
            scenarios, shares=shares, drawn_shares=np.tile(shares, (terms.n_draws, 1))
        )
        if np.ptp(sizes / sizes.sum(axis=1, keepdims=True), axis=0).max() > 0.01:
            terms.notes.append(
                "The matrices' class shares differ. All are priced at the pooled ones."
            )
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
        parts.append(
            simulate(
                Sample(classes[rows], weights, cases, cells), [Entry(decided)], scenarios, terms.rng
            )
        )
    hull = None
    if len(classes) <= MAX_CLASSES:
        hull = ROCHull.from_confusions(
            {k: without_unused(m) for k, m in matrices.items()},
            positive=dear_class(terms.positive, space.classes, costs),
        )
    found = Findings(
        confusions, Outcomes.join(parts), float(scenarios.shares @ cells.min(axis=1)), {}, {}
    )
    return assemble(found, hull, scenarios, counts, terms, False, "unpaired" if counted else None)
