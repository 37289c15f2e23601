"""The models' constraints and any capacity, measured for every contestant on the compared rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from costhull._types import Bools, Floats, Ints, Label
from costhull.decisions import Constraint
from costhull.evaluation._checks import Checker
from costhull.evaluation._intervals import Population
from costhull.evaluation._lottery import Lottery
from costhull.evaluation._priced import Regrets
from costhull.evaluation._refits import Refits
from costhull.evaluation._summary import ConstraintCheck
from costhull.evaluation._tally import Tally, segment_codes
from costhull.evaluation.comparison._entries import Reader
from costhull.evaluation.comparison._simulate import Entry, Resampled
from costhull.model import find_fitted


def check_constraints(
    models: Mapping[Label, Any],
    entries: Mapping[Label, Entry],
    reader: Reader,
    rows: Resampled,
    period: Ints,
    limits: Sequence[Constraint],
) -> tuple[dict[Label, tuple[ConstraintCheck, ...]], Bools, Lottery | None]:
    """Return each entry's figure for every constraint, and the baselines that `evaluate` has.

    Those are the single decisions that keep the constraints and a capacity's `limits`, and the lot.
    """
    policy, costs, X = reader.policy, reader.policy.costs, reader.X
    constraints = list(dict.fromkeys(x for entry in entries.values() for x in entry.constraints))
    if not (constraints or limits):
        return {}, np.ones(len(costs.decisions), dtype=bool), None
    summed: dict[Constraint, Floats] = {}
    for name, entry in entries.items():
        for total in (x for x in entry.constraints if x.total):
            fitted = find_fitted(models[name])
            summed[total] = total.amounts(X if fitted is None else fitted.prepare(X))
    tally, decided = Tally(), [entry.decided for entry in entries.values()]
    assert rows.cases is not None
    sizes, parts = (rows.weights, rows.cases), (rows.cluster, segment_codes(period, None))
    tally.add(rows.actual, decided, *sizes, rows.cells, *parts, summed=[*summed.values()])
    cells, refits = tally.cells(), Refits.of([], None, costs) if reader.folded else None
    mistaken = policy.class_of[cells.decided[:, 0]] != cells.actual
    sample = Population(cells, tally.grouped, policy.priors, mistaken, refits)
    checker = Checker([*constraints, *limits], sample, costs)
    checks = {
        name: tuple(checker.check(x, at) for x in constraints)
        for at, name in enumerate(entries if constraints else ())
    }

    def bound(cap: Constraint) -> list[int]:
        return [
            at
            for at, (name, entry) in enumerate(entries.items())
            if cap in entry.constraints or (cap in limits and name != reader.terms.current)
        ]

    return checks, checker.single_decisions(), Lottery.of(Regrets(cells, costs), checker, bound)
