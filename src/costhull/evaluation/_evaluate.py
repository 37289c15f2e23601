"""`evaluate`: cross-validation, or a fitted model on test rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from costhull._errors import InputError, Keyword, about, quote, unwarned
from costhull._inputs import check_weights, count_rows, encode_labels, take_rows
from costhull._progress import listening, track
from costhull._types import ColumnLike, CostsLike, Ints, TableLike
from costhull.costs import CostMatrix, RowCostsLike, costs_for_rows
from costhull.data.rows import (
    Batch,
    Fold,
    InMemory,
    RowSource,
    Target,
    TimeFolds,
    check_counts,
    check_period,
    is_lazy,
    make_folds,
    read_column,
    read_examples,
    refuse_capacity,
    scale_weights,
)
from costhull.estimators import declares_counts, with_counts
from costhull.evaluation._cutting import find_cuts, find_periods, fold_by_time
from costhull.evaluation._leaks import Suspects, find_leak
from costhull.evaluation._measurement import NO_FOLDS, Measurement
from costhull.evaluation._models import Answer, answer_for_one_class, ask, fitted_clone, is_fitted
from costhull.evaluation._prefit import measure_fitted
from costhull.evaluation._refits import Refits, compared_sums, may_drift
from costhull.evaluation._summary import Leak, Summary
from costhull.model import Classifier, capacity_times, find_fitted, reads_probabilities


def evaluate(
    model: Classifier,
    X: TableLike,
    y: ColumnLike,
    *,
    cv: Any = 5,
    costs: CostsLike = None,
    priors: Any = None,
    baseline: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    counts: bool | None = None,
    groups: ColumnLike | None = None,
    row_costs: RowCostsLike = None,
    time: ColumnLike | None = None,
    period: str | None = None,
    by: ColumnLike | None = None,
    capacity: Any = None,
    volume: int | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Summary:
    """Measure what a classifier's decisions cost on rows that it has not seen.

    Parameters
    ----------
    model : any classifier, pipeline or search. It is never changed. If it is not fitted, a copy
        is fitted on all rows, for the summary's rules and as its `model`.
    X, y : the rows and their actual classes. If X is a Dask DataFrame, the other columns are
        Dask Series, and the rows stay on the workers.
    cv : a number of folds, stratified by class, or a splitter such as `TimeFolds`. A fresh copy
        of the model is fitted in each, so all that it tunes is tuned there; if the model came
        from `with_costs`, so does the copy. "prefit" measures a fitted model on these rows, which
        it must not have learnt from.
    costs, priors : what prices the decisions, and the class shares `{class: share}` in use. They
        default to the model's own, and never change what it decides.
    baseline : each row's decision under the policy in use today.
    sample_weight : how much each row matters. Its scale changes nothing.
    counts : whether the weights are numbers of cases, which act as repeated rows. By default they
        are if the model has `counts=True`.
    groups : rows that belong together, such as one customer's. They share a fold, and count as
        one piece of evidence. With `TimeFolds`, the rows' times.
    row_costs : a `RowCosts`, which replaces the costs' values.
    time : each row's time, or the name of that column of X. The results are also given by period.
        A number of folds then means `TimeFolds`, and each fold is a period.
    period : "day", "week", "month", "quarter", "year", or "each" for every distinct time. Without
        folds by time, the default is the shortest that gives at most twelve.
    by : a value for each row, or the name of a column of X. The results are also given by group.
    capacity : `{decision: cap}`, as for `decide`. It is kept in each period, or else in all the
        rows together. Other budgets are measured too. On test rows, `time` and `period` default
        to those of a capacity that the model was measured under.
    volume : a number of rows, for which to give totals.
    n_jobs : the number of folds to fit at once.
    random_state : the seed of the folds.
    """
    if isinstance(cv, str) and cv != "prefit":
        raise InputError(f"cv is {cv!r}. Give a number of folds, a splitter or 'prefit'.")
    counts = declares_counts(model) if counts is None else counts
    check_counts(counts)
    _check_volume(volume)
    source: RowSource[Batch] = X
    if not isinstance(X, RowSource):
        time, by = read_column(time, X, "time"), read_column(by, X, "by")
    cv, time, groups = fold_by_time(cv, time, groups)
    if is_lazy(X):
        from costhull.cluster import as_parts

        columns = {"sample_weight": sample_weight, "groups": groups, "baseline": baseline}
        source = as_parts(X, y, row_costs, **columns, time=time, by=by)
    elif not isinstance(X, RowSource):
        source = InMemory(Batch(X, y, sample_weight, groups, baseline, row_costs, time=time, by=by))
    if not isinstance(cv, str) and (kept := find_fitted(model)) and kept.marks:
        # The folds' models start afresh, and know no marks for missing values.
        source = source.then(lambda rows: replace(rows, X=kept.unmarked(rows.X)))
    in_memory = isinstance(source, InMemory)
    if not isinstance(source, InMemory):
        refuse_capacity(capacity)
    elif capacity is not None and isinstance(cv, str):
        rows = source.batch
        time, period = capacity_times([find_fitted(model)], rows.X, capacity, rows.time, period)
        source = replace(source, batch=replace(rows, time=time))
    check_period(period, time is not None or isinstance(cv, TimeFolds))
    # Folds by time are the periods, unless others are named.
    timed = period is not None or (time is not None and not isinstance(cv, TimeFolds))
    cuts = find_cuts(source, timed, period, by is not None)

    def begin(model: Classifier, **more: Any) -> Measurement:
        terms = {"costs": costs, "priors": priors, **more}
        measurement = Measurement(model, counted=bool(counts), leaves=in_memory, **terms)
        measurement.periods, measurement.groups = cuts
        return measurement

    if isinstance(cv, str):
        scaled = source.then(partial(_scaled, counts)) if in_memory else source
        measurement = begin(model)
        if capacity is not None and isinstance(scaled, InMemory):
            measurement.ration(capacity, scaled.batch)
        summary = measure_fitted(measurement, scaled)
    elif isinstance(source, InMemory):
        summary = _in_memory(model, source.batch, begin, capacity, cv, counts, random_state, n_jobs)
    else:
        from costhull.evaluation._on_cluster import cross_validate_parts

        summary = cross_validate_parts(model, source, begin, cv, counts, random_state)
    return summary if volume is None else replace(summary, volume=int(volume))


def _check_volume(volume: Any) -> None:
    whole = isinstance(volume, Real) and not isinstance(volume, bool) and volume % 1 == 0
    if volume is not None and not (whole and 1 <= volume <= 1e15):
        raise InputError(Keyword("volume"), f" is {quote(volume)}. Give a number of rows, from 1.")


def _in_memory(
    model: Classifier,
    given: Batch,
    begin: Callable[..., Measurement],
    capacity: Any,
    cv: Any,
    counts: bool,
    random_state: Any,
    n_jobs: int | None,
) -> Summary:
    """Cross-validate."""
    template, labels = with_counts(model, counts), encode_labels(given.y)[0]

    def measure(final: Classifier, rows: Batch, seeks_leaks: bool) -> Summary:
        def without(suspects: Suspects) -> Summary:
            blank = suspects.blank(rows)
            return measure(fitted_clone(template, blank, cv), blank, False)

        measurement = begin(final, classes=labels)
        actual = measurement.count(rows)
        leak = find_leak(final, rows, measurement.costs, without) if seeks_leaks else None
        seen = None if reads_probabilities(final) else rows.X
        target = read_examples(
            seen, rows.y, given.sample_weight, rows.groups, counts=counts, cv=cv, n_rows=len(actual)
        )
        if not (folds := make_folds(cv, rows.X, target, rows.groups, random_state)):
            raise InputError(NO_FOLDS)
        if isinstance(cv, TimeFolds) and measurement.periods is None:
            measurement.periods = find_periods(rows.time, None, [fold.test for fold in folds])
        if capacity is not None:
            measurement.ration(capacity, rows, np.concatenate([fold.test for fold in folds]))
        return _cross_validate(measurement, template, rows, actual, target, folds, cv, n_jobs, leak)

    rows = _scaled(counts, given)
    return measure(model if is_fitted(model) else fitted_clone(template, rows, cv), rows, True)


def _scaled(counts: bool, rows: Batch) -> Batch:
    if not count_rows(rows.X):
        raise InputError("There are no rows to measure.")
    if rows.sample_weight is None:
        return rows
    weights = check_weights(rows.sample_weight, len(rows.y))
    return replace(rows, sample_weight=scale_weights(weights, counts))


def _cross_validate(
    measurement: Measurement,
    model: Classifier,
    rows: Batch,
    actual: Ints,
    target: Target,
    folds: list[Fold],
    cv: Any,
    n_jobs: int | None,
    leak: Leak | None,
) -> Summary:
    final, matrix = measurement.model, measurement.costs
    codes, weights = target.codes, target.weights
    tested = sum(np.bincount(fold.test, fold.test_weights, len(codes)) for fold in folds)
    repeats = np.maximum(tested / np.where(weights > 0, weights, 1), 1)
    timed = isinstance(cv, TimeFolds)

    results = []
    jobs = (delayed(_run_fold)(model, final, rows, actual, fold, matrix, cv) for fold in folds)
    # The folds would only repeat what the fit on all rows has warned of.
    with unwarned():
        answers = Parallel(n_jobs, prefer="threads", return_as="generator")(jobs)
        steps = track(answers, "Cross-validating", len(folds))
        for (fitted, test, answer), fold in zip(steps, folds, strict=True):
            at, units = fold.test, target.units
            test = replace(test, groups=take_rows(units.group, at))
            results.append(
                measurement.record(fitted, test, answer, at, units.case_weights[at], repeats[at])
            )
        compared = partial(
            compared_sums, rows=rows, actual=actual, costs=matrix, sizes=np.bincount(actual)
        )
        sums = [compared(x.model) for x in results if x.model is not None]
        refits = Refits.of(sums, compared(final) if may_drift(final) else None, matrix)
    method: Any = "time" if timed else "folds" if rows.groups is None else "groups"
    return measurement.summary(results, method, refits, leak)


def _run_fold(
    model: Classifier,
    final: Classifier,
    rows: Batch,
    actual: Ints,
    fold: Fold,
    costs: CostMatrix,
    cv: Any,
) -> tuple[Any, Batch, Answer]:
    test = rows.take(fold.test, fold.test_weights)
    weighty = fold.train_weights > 0
    learnt = np.unique(actual[fold.train[weighty]])
    if len(learnt) == 1:
        cells = costs_for_rows(costs, test.X, test.row_costs)
        return None, test, answer_for_one_class(int(learnt[0]), len(fold.test), cells, costs)
    train = rows.take(fold.train[weighty], fold.train_weights[weighty])
    with listening(None):
        with about(f"On one fold's {weighty.sum():,} training rows"):
            fitted = fitted_clone(model, train, cv, final, rivals=True)
        return fitted, test, ask(fitted, test, costs)
