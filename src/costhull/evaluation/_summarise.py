"""From held-out outcomes to a Summary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from costhull._errors import InputError, listing, quote, warn
from costhull._types import Floats
from costhull.costs import CostMatrix
from costhull.data.rows import Cut
from costhull.decisions import Constraint
from costhull.evaluation._checks import Checker
from costhull.evaluation._intervals import Measure, Population
from costhull.evaluation._lottery import Lottery, cheapest
from costhull.evaluation._priced import CURRENT, GROUP, LIKELIEST, MODEL, PERIOD, Regrets
from costhull.evaluation._refits import Refits
from costhull.evaluation._segment import Period
from costhull.evaluation._segments import FEW_ROWS, Segments, Split
from costhull.evaluation._summary import Baseline, ClassResult, ConstraintCheck, Summary
from costhull.evaluation._tally import Tallied, Tally
from costhull.metrics import Confusion, saved_share, weights_for_priors
from costhull.model import Classifier, find_fitted

# A class is dear if one of its rows can lose this many times what an average row can, or if its
# rows hold this share of all that can be lost. It has few rows below FEW_ROWS.
DEAR_RATIO = 1.25
DEAR_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class _Rival:
    """A baseline's kind, its single decision's position, and whether it keeps the constraints."""

    kind: Any
    decision: int | None
    regret: Measure
    obeys: bool


def summarise(
    tally: Tally,
    rows: Floats,
    costs: CostMatrix,
    model: Classifier,
    priors: Any,
    refits: Refits | None,
    doubts: list[str],
    cuts: tuple[Cut | None, Cut | None] = (None, None),
    limits: Sequence[Constraint] = (),
    **about: Any,
) -> Summary:
    """Estimate all that a Summary holds, but the fields `about`, given each class's `rows`.

    `cuts` name the cells' periods and groups. `limits` are a capacity's bounds.
    """
    if not tally:
        raise InputError("There are no rows to measure: none has both a class and a weight.")
    cells, own = tally.cells(), find_fitted(model)
    shares = _assumed_shares(cells, costs, own and own.shares if priors is None else priors)
    priced = Regrets(cells, costs)
    regret = priced.regret(MODEL)
    by_period, by_group = (Split.of(cuts[at], cells, at) for at in (PERIOD, GROUP))
    period = by_period.part if by_period else None
    sample = Population(cells, tally.grouped, shares, regret.value > 0, refits, period=period)
    regret = replace(regret, drift=sample.drift())
    fitted = own.policy.constraints if own else ()
    checker = Checker([*(result.constraint for result in fitted), *limits], sample, costs)
    allowed = checker.single_decisions()

    def against(kind: Any, policy: int) -> _Rival:
        obeys = checker.obeys(lambda decision: cells.decided[:, policy] == decision)
        return _Rival(kind, None, priced.regret(policy), obeys)

    def check(sample: Population) -> list[ConstraintCheck]:
        part, confidence = replace(checker, sample=sample), own.policy.confidence if own else 0.0
        return [part.check(x.constraint, MODEL, x.price, confidence) for x in fitted]

    present = cells.decided.max(axis=0) < len(costs.decisions)
    rivals = [against("current", CURRENT)] if present[CURRENT] else []
    single = cheapest(priced, sample, allowed)
    rivals.append(_Rival("constant", single, priced.constant(single), bool(allowed.any())))
    if (lottery := Lottery.of(priced, checker)) is not None:
        chances = lottery.chances
        obeys = checker.obeys(lambda decision: chances[cells.segment[:, PERIOD], decision])
        by_lot = _Rival("random", lottery.rest, priced.by_lot(chances), obeys)
        rivals.insert(len(rivals) - lottery.leads, by_lot)
    if present[LIKELIEST]:
        rivals.append(against("likeliest", LIKELIEST))
    baselines = [_baseline(rival, regret, priced, sample, costs) for rival in rivals]

    segments = Segments(sample, priced, costs, regret, rivals[0].regret)
    periods = segments.periods(by_period, check) if by_period else ()
    class_results = _class_results(regret, priced, sample, costs, rows)
    checks = [_in_each(x, at, periods) for at, x in enumerate(check(sample))]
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
        periods=periods,
        groups=segments.groups(by_group) if by_group else (),
        by=(by_group.cut.column or "group") if by_group else None,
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
    rival: _Rival, ours: Measure, priced: Regrets, sample: Population, costs: CostMatrix
) -> Baseline:
    theirs = rival.regret
    saved = theirs.minus(ours)
    low, high = sample.ratio_interval(ours, theirs)
    return Baseline(
        kind=rival.kind,
        decision=None if rival.decision is None else costs.decisions[rival.decision],
        mean_cost=sample.mean(priced.cost(theirs).value),
        saved=sample.mean(saved.value),
        saved_interval=sample.interval(saved),
        savings=saved_share(sample.mean(ours.value), sample.mean(theirs.value)),
        savings_interval=(1 - high, 1 - low),
        obeys_constraints=rival.obeys,
    )


def _in_each(check: ConstraintCheck, at: int, periods: Sequence[Period]) -> ConstraintCheck:
    """A constraint has held only if no period missed it."""
    missed = tuple(period.name for period in periods if period.constraints[at].missed)
    return replace(check, held=check.held and not missed, missed_in=missed)


def _class_results(
    regret: Measure, priced: Regrets, sample: Population, costs: CostMatrix, rows: Floats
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
    if sample.period is not None and sample.n_periods < 2:
        found.append(
            "The rows are all, or nearly all, of one period, so the intervals cannot allow for "
            "how periods differ."
        )
    for check in checks:
        if check.missed_in:
            found.append(
                f"The constraint {quote(str(check.constraint))} did not hold in "
                f"{listing(check.missed_in, 4)}, by more than chance explains."
            )
        elif check.missed:
            found.append(
                f"The constraint {quote(str(check.constraint))} did not hold on the measured rows: "
                f"it came to {check.constraint.show(check.share)}, which is more than chance "
                "explains."
            )
    if np.isnan(baselines[0].savings_interval[0]):
        found.append(
            say(
                "The baseline has no avoidable cost here, so there is nothing to save.",
                "The baseline earns all that can be earned here, so there is nothing to add.",
            )
        )
    return found
