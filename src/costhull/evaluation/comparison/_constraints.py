"""The models' constraints, measured for every contestant on the rows that are compared."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from costhull._types import Bools, Floats, Label, TableLike
from costhull.decisions import Constraint, Policy
from costhull.evaluation._checks import Checker
from costhull.evaluation._intervals import Population
from costhull.evaluation._refits import Refits
from costhull.evaluation._summary import ConstraintCheck
from costhull.evaluation._tally import Tally
from costhull.evaluation.comparison._simulate import Entry, Resampled
from costhull.model import find_fitted


def check_constraints(
    models: Mapping[Label, Any],
    entries: Mapping[Label, Entry],
    X: TableLike,
    rows: Resampled,
    policy: Policy,
    refitted: bool,
) -> tuple[dict[Label, tuple[ConstraintCheck, ...]], Bools]:
    """Return each entry's figure for every constraint, and the single decisions that keep all.

    The decisions were `refitted` if they come from cross-validation.
    """
    costs = policy.costs
    constraints = list(dict.fromkeys(x for entry in entries.values() for x in entry.constraints))
    if not constraints:
        return {}, np.ones(len(costs.decisions), dtype=bool)
    summed: dict[Constraint, Floats] = {}
    for name, entry in entries.items():
        for total in (x for x in entry.constraints if x.total):
            fitted = find_fitted(models[name])
            summed[total] = total.amounts(X if fitted is None else fitted.prepare(X))
    tally, decided = Tally(), [entry.decided for entry in entries.values()]
    assert rows.cases is not None
    sizes, amounts = (rows.weights, rows.cases), [*summed.values()]
    tally.add(rows.actual, decided, *sizes, costs.values, rows.cluster, summed=amounts)
    cells, refits = tally.cells(), Refits.of([], None, costs) if refitted else None
    mistaken = policy.class_of[cells.decided[:, 0]] != cells.actual
    sample = Population(cells, tally.grouped, policy.priors, mistaken, refits)
    checker = Checker(constraints, sample, costs)
    checks = {
        name: tuple(checker.check(x, at) for x in constraints) for at, name in enumerate(entries)
    }
    return checks, checker.single_decisions()
