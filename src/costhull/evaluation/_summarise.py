"""From held-out outcomes to a Summary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from costhull._errors import InputError, listing, quote, warn
from costhull._types import Floats, Ints
from costhull.costs import CostMatrix
from costhull.decisions import Constraint, ConstraintResult, single_decisions_within
from costhull.evaluation._intervals import Measure, Population
from costhull.evaluation._refits import Refits
from costhull.evaluation._summary import Baseline, ClassResult, ConstraintCheck, Summary
from costhull.evaluation._tally import Tallied, Tally
from costhull.metrics import Confusion, saved_share, weights_for_priors
from costhull.model import Classifier, find_fitted

# The columns of `Tallied.decided`.
MODEL, LIKELIEST, CURRENT = range(3)

# A class is dear if one of its rows can lose this many times what an average row can, or if its
# rows hold this share of all that can be lost. It has few rows below FEW_ROWS.
DEAR_RATIO = 1.25
DEAR_SHARE = 0.1
FEW_ROWS = 30
# A constraint that was set with this confidence has a margin for the noise of setting it.
SURE = 0.9


class Priced:
    """The cells' costs, and their regrets: costs less that of each row's cheapest decision."""

    def __init__(self, cells: Tallied, costs: CostMatrix) -> None:
        self.cells = cells
        self.row: Ints
        # With one matrix, a class's cells share a row of costs.
        if cells.row_costs.shape[1]:
            self.row, options = np.arange(len(cells)), cells.row_costs[:, :-1]
            floor = cells.row_costs[:, -1]
        else:
            self.row, options, floor = cells.actual, costs.values, costs.values.min(axis=1)
        self.regrets = np.maximum(options - floor[:, None], 0.0)
        self.floor: Floats = floor[self.row]
        # The decisions that are some row's cheapest. One that means "never" is not among them.
        self.sensible = np.flatnonzero((self.regrets == 0).any(axis=0))

    def regret(self, policy: int) -> Measure:
        """An unseen row may get any decision that was made; if just one was, any sensible one."""
        decided = self.cells.decided[:, policy]
        made = np.unique(decided)
        possible = self.regrets[:, made if len(made) > 1 else np.union1d(made, self.sensible)]
        least, most = possible.min(axis=1)[self.row], possible.max(axis=1)[self.row]
        return Measure(self.regrets[self.row, decided], least, most)

    def constant(self, decision: int) -> Measure:
        regret = self.regrets[self.row, decision]
        return Measure(regret, regret, regret)

    def cost(self, regret: Measure) -> Measure:
        value, least, most = (self.floor + x for x in (regret.value, regret.least, regret.most))
        return Measure(value, least, most, regret.drift)


def summarise(
    tally: Tally,
    rows: Floats,
    costs: CostMatrix,
    model: Classifier,
    priors: Any,
    refits: Refits | None,
    doubts: list[str],
    **about: Any,
) -> Summary:
    """Estimate all that a Summary holds, but the fields `about`, given each class's `rows`."""
    if not tally:
        raise InputError("There are no rows to measure: none has both a class and a weight.")
    cells, own = tally.cells(), find_fitted(model)
    shares = _assumed_shares(cells, costs, own and own.shares if priors is None else priors)
    priced = Priced(cells, costs)
    regret = priced.regret(MODEL)
    sample = Population(cells, tally.grouped, shares, regret.value > 0, refits)
    regret = replace(regret, drift=sample.drift())
    fitted = own.policy.constraints if own else ()
    constraints = [result.constraint for result in fitted]

    def against(kind: Any, policy: int) -> Baseline:
        counts = _counts(cells, policy, sample.weights, costs)
        measured = ((x, x.measure(counts, costs.classes, costs.decisions)) for x in constraints)
        obeys = all(np.isnan(share) or x.holds(share) for x, share in measured)
        return _baseline(kind, None, priced.regret(policy), regret, priced, sample, obeys)

    present = cells.decided.max(axis=0) < len(costs.decisions)
    baselines = [against("current", CURRENT)] if present[CURRENT] else []
    baselines.append(_best_constant(regret, priced, sample, costs, constraints))
    if present[LIKELIEST]:
        baselines.append(against("likeliest", LIKELIEST))

    class_results = _class_results(regret, priced, sample, costs, rows)
    checks = [_check(x, own.policy.confidence, sample, costs) for x in fitted] if own else []
    warnings = doubts + _warnings(class_results, checks, baselines, costs, sample)
    for message in warnings:
        warn(message)
    observed = cells.weight * (rows.sum() / cells.weight.sum())
    made = _counts(cells, MODEL, sample.weights, costs).sum(axis=0)
    return Summary(
        mean_cost=sample.mean(priced.cost(regret).value),
        mean_cost_interval=sample.interval(priced.cost(regret)),
        baselines=tuple(baselines),
        class_results=class_results,
        confusion=Confusion(_counts(cells, MODEL, observed, costs), costs.classes, costs.decisions),
        decision_shares=dict(zip(costs.decisions, made.tolist(), strict=True)),
        priors=None if shares is None else {x.label: round(x.share, 12) for x in class_results},
        constraints=tuple(checks),
        constraint_gap=own.policy.gap if own else 0.0,
        costs=costs,
        model=model,
        warnings=tuple(warnings),
        **about,
    )


def _assumed_shares(cells: Tallied, costs: CostMatrix, priors: Any) -> Floats | None:
    if priors is None:
        return None
    totals = np.bincount(cells.actual, cells.weight, len(costs.classes)).astype(np.float64)
    return np.asarray(weights_for_priors(priors, costs.classes, totals) * totals / totals.sum())


def _counts(cells: Tallied, policy: int, weights: Floats, costs: CostMatrix) -> Floats:
    c, d = costs.values.shape
    counts = np.bincount(cells.actual * d + cells.decided[:, policy], weights, c * d)
    return counts.reshape(c, d).astype(np.float64)


def _baseline(
    kind: Any,
    decision: Any,
    theirs: Measure,
    ours: Measure,
    priced: Priced,
    sample: Population,
    ok: bool,
) -> Baseline:
    saved = theirs.minus(ours)
    low, high = sample.ratio_interval(ours, theirs)
    return Baseline(
        kind=kind,
        decision=decision,
        mean_cost=sample.mean(priced.cost(theirs).value),
        saved=sample.mean(saved.value),
        saved_interval=sample.interval(saved),
        savings=saved_share(sample.mean(ours.value), sample.mean(theirs.value)),
        savings_interval=(1 - high, 1 - low),
        obeys_constraints=ok,
    )


def _best_constant(
    ours: Measure,
    priced: Priced,
    sample: Population,
    costs: CostMatrix,
    constraints: list[Constraint],
) -> Baseline:
    allowed = single_decisions_within(constraints, costs)
    regrets = np.bincount(priced.row, sample.weights, len(priced.regrets)) @ priced.regrets
    best = int(np.where(allowed | ~allowed.any(), regrets, np.inf).argmin())
    theirs, obeys = priced.constant(best), bool(allowed.any())
    return _baseline("constant", costs.decisions[best], theirs, ours, priced, sample, obeys)


def _class_results(
    regret: Measure, priced: Priced, sample: Population, costs: CostMatrix, rows: Floats
) -> tuple[ClassResult, ...]:
    cells, weights = sample.cells, sample.weights
    shares = np.bincount(cells.actual, weights)
    lost = np.bincount(cells.actual, weights * regret.value)
    in_play = priced.regrets[:, np.union1d(cells.decided[:, MODEL], priced.sensible)]
    at_stake = np.bincount(cells.actual, weights * in_play.max(axis=1)[priced.row])
    results = []
    for at in np.flatnonzero(rows):
        label, among = costs.classes[at], cells.actual == at
        recall = interval = None
        if label in costs.decisions:
            own = costs.decisions.index(label)
            recall, interval = sample.rate(int(at), own, cells.decided[:, MODEL] == own)
        stake = at_stake[at] / (at_stake.sum() or 1.0)
        dear = stake >= min(DEAR_SHARE, DEAR_RATIO * rows[at] / rows.sum())
        few = sample.effective_rows(among, regret.value > 0) < FEW_ROWS - 1e-6
        cost_share = float(lost[at] / (lost.sum() or 1.0))
        size, share = round(float(rows[at]), 6), float(shares[at])
        results.append(
            ClassResult(label, size, share, recall, interval, cost_share, bool(dear and few))
        )
    return tuple(results)


def _check(
    result: ConstraintResult, confidence: float, sample: Population, costs: CostMatrix
) -> ConstraintCheck:
    classes, column = result.constraint.cells(costs.classes, costs.decisions)
    actual = None if result.constraint.actual is None else int(classes.argmax())
    share, interval = sample.rate(actual, column, sample.cells.decided[:, MODEL] == column)
    # A bound that was set with little margin is met by the measured rows as often as not,
    # whatever the truth, so then only the interval can vouch for it.
    holds = result.constraint.holds
    held = holds(share) and (confidence >= SURE or all(map(holds, interval)))
    return ConstraintCheck(result.constraint, share, interval, result.price, held)


def _warnings(
    class_results: Sequence[ClassResult],
    checks: Sequence[ConstraintCheck],
    baselines: Sequence[Baseline],
    costs: CostMatrix,
    sample: Population,
) -> list[str]:
    found, say = [], costs.wording
    few = [result for result in class_results if result.too_few]
    moves = f"One mistake more or less moves the {say.noun} a lot: go by the intervals."
    if len(few) == 1:
        rows = f"{few[0].rows:,.0f} row{'' if few[0].rows == 1 else 's'}"
        alike = (
            ""
            if few[0].rows < FEW_ROWS
            else ", which are copies, in few groups or of uneven weight"
        )
        found.append(
            f"The class {quote(few[0].label)} is dear to get wrong, but was measured on only "
            f"{rows}{alike}. {moves}"
        )
    elif few:
        found.append(
            f"The classes {listing(x.label for x in few)} are dear to get wrong, but were measured "
            f"on few rows. {moves}"
        )
    measured = {result.label for result in class_results}
    if unseen := [label for label in costs.classes if label not in measured]:
        found.append(
            f"No measured row is of the class {listing(unseen)}, so the cost of its mistakes is "
            "in neither the estimates nor the intervals."
        )
    if sample.grouped and (n_groups := len(np.unique(sample.cells.group))) < 10:
        found.append(f"The rows form only {n_groups} groups, so the intervals are rough.")
    for check in checks:
        if not any(map(check.constraint.holds, check.share_interval)):
            found.append(
                f"The constraint {quote(str(check.constraint))} did not hold on the measured rows: "
                f"it came to {check.share:.1%}, which is more than chance explains."
            )
    if np.isnan(baselines[0].savings_interval[0]):
        found.append(
            say(
                "The baseline has no avoidable cost here, so there is nothing to save.",
                "The baseline earns all that can be earned here, so there is nothing to add.",
            )
        )
    return found
