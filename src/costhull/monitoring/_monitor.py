"""`monitor`: hold new rows against what a model was fitted on, and what it promised."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import polars as pl

from costhull._errors import InputError, Notice, advice, listing, quote, warn
from costhull._types import ColumnLike, CostsLike, Floats, Label, TableLike
from costhull.costs import CostMatrix, RowCostsLike, spelling
from costhull.data.rows import (
    Batch,
    Cut,
    InMemory,
    RowSource,
    check_counts,
    check_period,
    is_lazy,
    read_column,
    refuse_capacity,
)
from costhull.decisions import FEWEST_ROWS, are_few, read_capacity, unwrap
from costhull.estimators import CostClassifier, declares_counts
from costhull.evaluation import Summary, given_probabilities
from costhull.model import (
    Cadence,
    Classifier,
    Drift,
    Fitted,
    as_rows,
    cadence_of,
    capacity_times,
    far_past,
    in_each,
    needed_cadence,
    require_fitted,
    room_words,
    times_in,
    unkept_capacity,
)
from costhull.monitoring._chance import Psi
from costhull.monitoring._limits import limits
from costhull.monitoring._outcomes import Hindsight
from costhull.monitoring._parts import (
    decided_shares,
    decision_portions,
    expected,
    interval,
    periods,
    realised,
    rule_portions,
)
from costhull.monitoring._pass import Seen, Watch, no_outcomes
from costhull.monitoring._promise import Promise, is_bare, measured_by, with_promise
from costhull.monitoring._result import Checkup
from costhull.monitoring._rows import Rows, deciding_columns
from costhull.monitoring._shifts import (
    MODERATE,
    column_shifts,
    decision_shares,
    rule_shares,
    shift_since,
)
from costhull.monitoring._sums import Sums
from costhull.monitoring._verdict import LEAST_OUTCOMES, VERDICTS, Judge, Verdict, has_outcomes


def monitor(
    model: Classifier | Summary | None,
    X: TableLike,
    y: ColumnLike | None = None,
    *,
    costs: CostsLike = None,
    time: ColumnLike | None = None,
    period: str | None = None,
    capacity: Any = None,
    sample_weight: ColumnLike | None = None,
    counts: bool | None = None,
    groups: ColumnLike | None = None,
    row_costs: RowCostsLike = None,
) -> Checkup:
    """Tell whether a fitted model still holds on new rows: keep it, adjust it, or refit it.

    Parameters
    ----------
    model : a fitted costhull model, or a pipeline that ends in one. Or what `evaluate` returned
        for it, whose cost is then the promise. None if X holds another model's probabilities.
    X, y : the rows, and any outcomes; None or NaN is one that is not known yet. If X is a Dask
        DataFrame, the other columns are Dask Series, and only a sample leaves the workers.
    costs : those to decide by, if they are not the model's own.
    time, period : each row's time, and "day", "week", "month", "quarter", "year" or "each". The
        latest period is then also judged on its own.
    capacity : `{decision: cap}`, if the model is used with one. It holds in each period,
        by default those that the model was measured in. Without it, rows far past a capacity that
        the model was measured under call for "adjust".
    sample_weight, counts, groups, row_costs : as for `evaluate`.
    """
    check_period(period)
    summary = model if isinstance(model, Summary) else None
    inner, steps = _decider(model.model if isinstance(model, Summary) else model, costs)
    fitted = require_fitted(inner, "Monitoring")
    if summary is not None and summary.capacity:
        fitted = require_fitted(inner := with_promise(inner, summary), "Monitoring")
    counts = declares_counts(inner) if counts is None else counts
    check_counts(counts)
    X = X if steps else as_rows(fitted, X, quick=False)
    time = read_column(time, X, "time")
    source = _source(X, y, row_costs, sample_weight=sample_weight, groups=groups, time=time)
    if not isinstance(source, InMemory):
        refuse_capacity(capacity)
    elif capacity is not None:
        batch = source.batch
        times, period = capacity_times([fitted], batch.X, capacity, batch.time, period)
        source = replace(source, batch=replace(batch, time=times))
    if capacity is None and (cadence := needed_cadence(fitted, None)):
        source = source.then(partial(_timed, cadence))
    if steps:
        source = source.then(
            lambda rows: replace(rows, X=replace(fitted, steps=steps).prepare(rows.X))
        )
    decisions = fitted.policy.costs.decisions
    given = {} if capacity is None else read_capacity(capacity, decisions)
    caps = {decisions[at]: cap for at, cap in given.items()}
    bounds = tuple(x.constraint for x in fitted.policy.constraints)
    seen = Watch(fitted, counts, bounds, capacity, period).over(source)
    if seen is None or not seen.by_decision["weight"].any():
        raise InputError("There are no rows to monitor.", source=source.name)
    if are_few((total := seen.by_time.total())["rows"]):
        raise InputError(
            f"There are fewer than {FEWEST_ROWS} rows, too few to judge by. Wait for more.",
            source=source.name,
        )
    check_period(period, bool(len(seen.times.rows)))
    cut = Cut.periods(seen.times, period) if len(seen.times.rows) else None
    measured = fitted.reference.measured if fitted.reference else None
    if summary is not None and costs is None:
        measured = measured_by(summary, fitted)
    priced = row_costs is None or fitted.on_row_costs
    promise = Promise.of(inner, fitted, measured, caps, cut.unit if cut else None, priced)
    rows = Rows.of(fitted, seen.sample, total, promise, counts)
    got, n_cases = decided_shares(total, rows), float(total["rows"])
    taken = {x: got[x] * n_cases for x in unkept_capacity(fitted, capacity)}
    past = far_past(fitted, taken, n_cases, seen.times)
    # The trials are on samples, so a cap on each period's rows becomes a share.
    n_periods = 1 if cut is None else len(cut.names)
    shares = {
        label: min(cap * n_periods / n_cases if isinstance(cap, int) else cap, 1 - 1e-9)
        for label, cap in (caps | past).items()
    }
    checkup = _checkup(Judge(inner, rows, promise, shares or None), seen, cut, source.name)
    checkup = _past_capacity(checkup, past, fitted) if past else checkup
    timing = ", time=time" * (time is not None) + f", period={period!r}" * (period is not None)
    return replace(checkup, command=_call(checkup, fitted, caps, timing))


def _timed(cadence: Cadence, rows: Batch) -> Batch:
    return rows if rows.time is not None else replace(rows, time=times_in(rows.X, cadence))


def _past_capacity(checkup: Checkup, caps: dict[Label, float], fitted: Fitted) -> Checkup:
    """Add to the verdict that the rows are far past the capacity which the promise rests on."""
    got = " and ".join(f"{checkup.decision_shares[x]:.1%} get {quote(x)}" for x in caps)
    reason = (
        f"The model was measured under a capacity, with {room_words(caps, cadence_of(fitted))}, "
        f"but without it {got}. Decide with that capacity, and monitor with it too."
    )
    if checkup.verdict == "keep":
        checkup = replace(checkup, verdict="adjust", reasons=(), saving=None, saving_interval=None)
    if checkup.verdict == "adjust":
        checkup = replace(checkup, capacity=(checkup.capacity or {}) | caps)
    return replace(checkup, reasons=(*checkup.reasons, reason))


def _decider(model: Classifier | None, costs: CostsLike) -> tuple[CostClassifier, tuple[Any, ...]]:
    """Return the costhull model that decides, and the steps that come before it."""
    if model is None:
        if costs is None:
            raise InputError(advice("Another model's probabilities need {costs}. Give them."))
        return given_probabilities(CostMatrix(costs)), ()
    require_fitted(model, "Monitoring")
    inner, steps = unwrap(model)
    own = cast(CostClassifier, inner)
    return own if costs is None else own.with_costs(costs), tuple(steps)


def _source(
    X: TableLike, y: ColumnLike | None, row_costs: RowCostsLike, **columns: Any
) -> RowSource[Batch]:
    if isinstance(X, RowSource):
        return X
    if is_lazy(X):
        from costhull.cluster import as_parts

        # Any column stands in for y, as the partitions are paired with one.
        stand_in = X[X.columns[0]] if y is None and hasattr(X, "columns") else y
        parts = as_parts(X, stand_in, row_costs, **columns)
        return parts.then(_unlabelled) if y is None else parts
    if isinstance(X, Mapping):
        X = pl.DataFrame({spelling(name): np.asarray(values) for name, values in X.items()})
    return InMemory(Batch(X, no_outcomes(X) if y is None else y, row_costs=row_costs, **columns))


def _unlabelled(rows: Batch) -> Batch:
    return replace(rows, y=no_outcomes(rows.X))


def _checkup(judge: Judge, seen: Seen, whole: Cut | None, name: str) -> Checkup:
    rows, promise, total = judge.rows, judge.promise, judge.rows.sums
    fitted, cost = rows.model, realised(total, rows)
    faults, doubts = _drift(seen.drift, fitted, name)
    outcomes = None if cost is None else Hindsight(rows.known, promise)
    verdict, by_period = judge.verdict(outcomes, faults), []
    if whole is not None:
        sums = seen.by_time.regrouped(whole.assign(seen.times.low), len(whole.names))
        cut, place = whole.pooled(sums["rows"])
        sums = sums.regrouped(place.clip(0), len(cut.names))
        by_period, verdict = periods(cut, sums, rows, promise), _latest(judge, cut, sums, verdict)

    def named(shares: Floats | None) -> dict[Label, float] | None:
        classes = fitted.policy.classes
        return None if shares is None else dict(zip(classes, shares.tolist(), strict=True))

    figures, size = promise.figures, rows.all_size
    return Checkup(
        verdict=verdict.word,
        reasons=verdict.reasons,
        priors=verdict.priors,
        training_priors=verdict.training_priors,
        capacity=verdict.capacity,
        command=None,
        saving=verdict.saving.value if verdict.saving else None,
        saving_interval=verdict.saving.interval if verdict.saving else None,
        excess_cost=verdict.excess,
        n_rows=seen.n_rows,
        n_outcomes=seen.n_outcomes,
        promised_cost=figures.mean_cost if figures else None,
        promise=figures.method if figures else None,
        expected_cost=expected(total),
        mean_cost=cost.value if cost else None,
        mean_cost_interval=interval(cost, rows),
        class_shares=named(outcomes.shares if outcomes else None),
        assumed_shares=named(promise.shares),
        decision_shares=decided_shares(total, rows),
        ranking=outcomes.ranking if outcomes else None,
        calibration=() if outcomes is None else tuple(outcomes.calibration()),
        columns=tuple(column_shifts(rows, promise)),
        rules=tuple(rule_portions(seen.by_rule, rows)),
        decisions=tuple(decision_portions(seen.by_decision, rows, promise)),
        rule_shift=shift_since(promise, rule_shares(rows), seen.by_rule["weight"], size)
        if seen.by_rule
        else None,
        decision_shift=shift_since(promise, decision_shares(promise), total["by_decision"], size),
        constraints=tuple(limits(rows, promise)),
        periods=tuple(by_period),
        costs=fitted.policy.costs,
        lacks=tuple(_lacks(rows, promise, seen.n_outcomes)),
        warnings=doubts,
    )


def _drift(drift: Drift, fitted: Fitted, name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the columns that the decisions can no longer rely on, and warn of other odd ones."""
    Drift(rescaled=drift.rescaled).refuse(fitted, name)
    used = deciding_columns(fitted) or ()
    faults = [x for x in drift.faults(fitted) if x.fields["column"] in used]
    doubts = [x for x in (*drift.faults(fitted), *drift.doubts()) if x not in faults]
    for doubt in doubts:
        warn(doubt, source=name)
    said = (Notice(x, source=name) for x in doubts)
    return tuple(x[0].upper() + x[1:] for x in faults), tuple(said)


def _latest(judge: Judge, cut: Cut, sums: Sums, overall: Verdict) -> Verdict:
    """Judge the latest period with outcomes, and any later rows, as all periods would hide them."""
    rows, n = judge.rows, len(cut.names)
    if overall.word == "refit" or n < 2:
        return overall
    place, verdict = cut.assign(rows.sample.rows.time), overall
    known = np.flatnonzero(sums["known_rows"] >= LEAST_OUTCOMES * rows.clustering).tolist()
    for at in dict.fromkeys([*known[-1:], n - 1]):
        if np.count_nonzero(place == at) < FEWEST_ROWS:
            continue
        own = rows.some(place == at, sums.total([at]))
        if known and not has_outcomes(own) and not _differs(own, sums.total(known), judge):
            continue
        found = replace(judge, rows=own).verdict()
        if found.word != "keep" and VERDICTS.index(found.word) >= VERDICTS.index(verdict.word):
            first, *rest = found.reasons
            reason = f"In {cut.names[at]}, {first[0].lower()}{first[1:]}"
            verdict = replace(found, reasons=(reason, *rest))
    return verdict


def _differs(late: Rows, known: Sums, judge: Judge) -> bool:
    """Tell whether rows without outcomes break a constraint, or are unlike those with them."""
    old, new = (x["by_decision"] / x["weight"] for x in (known, late.sums))
    shift = Psi.of(old, new, float(known["rows"]) / late.clustering, late.all_size)
    return shift.exceeds(MODERATE / 4) or any(x.broken for x in limits(late, judge.promise))


def _call(
    verdict: Checkup, fitted: Fitted, capacity: dict[Label, float], timing: str
) -> str | None:
    """Write the Python that makes the adjusted decisions."""
    if verdict.verdict != "adjust":
        return None
    caps = capacity | (verdict.capacity or {})
    if is_bare(fitted):
        given = {
            "priors": verdict.priors,
            "training_priors": verdict.training_priors,
            "capacity": caps,
        }
        words = "".join(f", {name}={value!r}" for name, value in given.items() if value)
        return f"costhull.cheapest_decisions(X, costs{words})"
    call = "model" + (f".with_costs(priors={verdict.priors!r})" if verdict.priors else "")
    return f"{call}.decide(X, capacity={caps!r}{timing})" if caps else call


def _lacks(rows: Rows, promise: Promise, n_outcomes: int) -> list[str]:
    """Say what could not be checked, and what would allow it."""
    lacks: list[str] = []
    if is_bare(rows.model):
        lacks.append(
            "Bare probabilities come with no training rows and no promise, so they are held only "
            "to what they expect. To see shifts too, fit MinimumCostClassifier(None, costs) on "
            "earlier probabilities and outcomes, and monitor that."
        )
    elif promise.reference is None:
        lacks.append(
            "This model is from a file of version 1, which does not describe the training columns "
            "or keep the cost that was measured at the fit. To have both, fit it again."
        )
    elif not promise.reference.columns:
        lacks.append(
            "The training columns were too many, or no table, so no shift in them is shown."
        )
    elif absent := {x.name for x in promise.reference.columns} - {
        x.histogram.name for x in rows.columns
    }:
        lacks.append(
            f"No shift is shown for {listing(sorted(absent))}: absent here, or of another type."
        )
    if (other := promise.other_capacity) is not None:
        caps = ", ".join(map("=".join, other.items()))
        how = (
            f"with the capacity {caps}{in_each(cadence_of(rows.model))}"
            if other
            else "without a capacity"
        )
        lacks.append(f"The fit was measured {how}. To be held to that, monitor it the same way.")
    elif promise.figures is None and not is_bare(rows.model):
        lacks.append(
            "The model has no record of its cost on unseen rows under these settings, so it is "
            "held to what its probabilities expect. `costhull fit` keeps such a record."
        )
    if not n_outcomes:
        lacks.append(
            "No row has an outcome, so the model could have stopped being right without a sign."
        )
    elif not has_outcomes(rows):
        lacks.append(
            f"Under {LEAST_OUTCOMES} rows have an outcome, so the verdict does not rest on them."
        )
    return lacks
