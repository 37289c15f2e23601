"""`evaluate`: cross-validation, or a fitted model on test rows."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from costhull._errors import CostHullWarning, InputError, about
from costhull._inputs import check_weights, count_rows, encode_labels, take_rows
from costhull._progress import listening, track
from costhull._types import ColumnLike, CostsLike, Ints, TableLike
from costhull.costs import CostMatrix, RowCostsLike, costs_for_rows
from costhull.data.rows import (
    Batch,
    Fold,
    Target,
    TimeFolds,
    check_counts,
    is_lazy,
    make_folds,
    read_examples,
    scale_weights,
)
from costhull.estimators import declares_counts, with_counts
from costhull.evaluation._leaks import Suspects
from costhull.evaluation._measurement import Measurement
from costhull.evaluation._models import Answer, answer_for_one_class, ask, fitted_clone, is_fitted
from costhull.evaluation._refits import Refits, compared_sums, may_drift
from costhull.evaluation._summary import Summary
from costhull.model import Classifier, reads_probabilities

NO_FOLDS = (
    "These rows cannot be cut into folds, as they are all of one group or one time. Choose "
    "another column, or measure on separate test rows."
)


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
        of the model is fitted in each, so all that it tunes is tuned there. "prefit" measures a
        fitted model on these rows, which it must not have learnt from.
    costs, priors : what prices the decisions, and the class shares `{class: share}` in use. They
        default to the model's own, and never change what it decides.
    baseline : each row's decision under the policy in use today.
    sample_weight : how much each row matters. Its scale changes nothing.
    counts : whether the weights are numbers of cases, which act as repeated rows. By default they
        are if the model has `counts=True`.
    groups : rows that belong together, such as one customer's. They share a fold, and count as
        one piece of evidence. With `TimeFolds`, the rows' times.
    row_costs : a `RowCosts`, which replaces the costs' values.
    n_jobs : the number of folds to fit at once.
    random_state : the seed of the folds.
    """
    if isinstance(cv, str) and cv != "prefit":
        raise InputError(f"cv is {cv!r}. Give a number of folds, a splitter or 'prefit'.")
    counts = declares_counts(model) if counts is None else counts
    check_counts(counts)
    if is_lazy(X):
        from costhull.cluster import as_parts
        from costhull.evaluation._on_cluster import evaluate_parts

        columns = {"sample_weight": sample_weight, "groups": groups, "baseline": baseline}
        parts = as_parts(X, y, row_costs, **columns)
        return evaluate_parts(model, parts, cv, costs, priors, counts, random_state)
    rows = Batch(X, y, sample_weight, groups, baseline, row_costs)
    if not count_rows(X):
        raise InputError("There are no rows to measure.")
    if sample_weight is not None:
        rows = replace(
            rows, sample_weight=scale_weights(check_weights(sample_weight, len(y)), counts)
        )
    counted = counts or sample_weight is None
    if isinstance(cv, str):
        measurement = Measurement(model, counted=counted, costs=costs, priors=priors, leaves=True)
        return measurement.summary([measurement.add(rows)])

    template, labels = with_counts(model, counts), encode_labels(y)[0]

    def measure(final: Classifier, rows: Batch, seeks_leaks: bool) -> Summary:
        measurement = Measurement(
            final, counted=counted, costs=costs, priors=priors, classes=labels, leaves=True
        )
        actual = measurement.count(rows, seeks_leaks)

        def without(suspects: Suspects) -> Summary:
            blank = replace(rows, X=suspects.blank(X))
            return measure(fitted_clone(template, blank, cv), blank, False)

        measurement.measure_without(without)
        seen = None if reads_probabilities(final) else rows.X
        target = read_examples(seen, y, sample_weight, groups, counts=counts, cv=cv, n_rows=len(y))
        folds = make_folds(cv, rows.X, target, groups, random_state)
        if not folds:
            raise InputError(NO_FOLDS)
        return _cross_validate(measurement, template, rows, actual, target, folds, cv, n_jobs)

    return measure(model if is_fitted(model) else fitted_clone(template, rows, cv), rows, True)


def _cross_validate(
    measurement: Measurement,
    model: Classifier,
    rows: Batch,
    actual: Ints,
    target: Target,
    folds: list[Fold],
    cv: Any,
    n_jobs: int | None,
) -> Summary:
    final, matrix, codes, weights = (
        measurement.model,
        measurement.costs,
        target.codes,
        target.weights,
    )
    tested = sum(np.bincount(fold.test, fold.test_weights, len(codes)) for fold in folds)
    repeats = np.maximum(tested / np.where(weights > 0, weights, 1), 1)
    timed = isinstance(cv, TimeFolds)

    results = []
    jobs = (delayed(_run_fold)(model, final, rows, actual, fold, matrix, cv) for fold in folds)
    # The folds would only repeat what the fit on all rows has warned of.
    with warnings.catch_warnings(action="ignore", category=CostHullWarning):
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
    return measurement.summary(results, method, refits)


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
            fitted = fitted_clone(model, train, cv, final)
        return fitted, test, ask(fitted, test, costs)
