"""Whether a summary's intervals follow from its counts alone."""

import numpy as np

from costhull.evaluation._intervals import Population
from costhull.evaluation._priced import MODEL, Regrets
from costhull.evaluation._refits import Refits
from costhull.evaluation._tally import Tally
from costhull.evaluation.diagnostics._outcomes import Outcomes


def interval_widening(outcomes: Outcomes) -> float | None:
    """Return the factor by which the intervals widen the spread of independent, equal rows.

    It is None if the rows are grouped or unevenly weighted, or the intervals were stretched for
    constraints or periods, as counts then do not give them.
    """
    summary, cases, tally = outcomes.summary, outcomes.cases, Tally()
    tally.add(outcomes.actual, [outcomes.decided], cases, cases, summary.costs.values)
    priced = Regrets(tally.cells(), summary.costs)
    regret = priced.regret(MODEL)
    shares = None if summary.priors is None else outcomes.class_shares
    refits = None if summary.method == "test" else Refits.of([], None, summary.costs)
    sample = Population(priced.cells, False, shares, regret.value > 0, refits)
    low, high = summary.mean_cost_interval
    same = np.allclose(sample.interval(priced.cost(regret)), (low, high), 0, 1e-6 * (high - low))
    return (
        sample.refit
        if same and summary.method != "groups" and not (summary.periods or summary.capacity)
        else None
    )
