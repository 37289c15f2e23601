"""`evaluate` on partitions: the workers measure their rows, and only tallies come back."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from costhull._errors import CostHullWarning, InputError
from costhull._progress import listening, track
from costhull._types import Array, CostsLike, Floats
from costhull.cluster._census import Census, Place, read_weights
from costhull.cluster._fit import fit_tree
from costhull.cluster._folds import Folds, check_cv, usable
from costhull.cluster._parts import Part, read_first
from costhull.cluster._tasks import Task, combine, fetch, shared
from costhull.costs import costs_for_rows, match_labels
from costhull.estimators._tree import CostTreeClassifier
from costhull.evaluation import Batch, Measurement, Summary
from costhull.evaluation._evaluate import NO_FOLDS, NOT_COUNTS, as_rates, compared_counts
from costhull.evaluation._models import answer_for_one_class, ask, is_fitted, unfitted_clone


def evaluate_parts(
    model: Any,
    parts: Sequence[Part],
    cv: Any,
    costs: CostsLike,
    priors: Any,
    counts: bool | None,
    random_state: Any,
) -> Summary:
    """Do as `evaluate` does. Any fitted model can be measured, and a tree cross-validated."""
    fitted = is_fitted(model)
    if prefit := isinstance(cv, str):
        # A model that is not fitted is refused before any row is read.
        with warnings.catch_warnings(action="ignore", category=CostHullWarning):
            Measurement(model, counted=True, costs=costs, priors=priors)
    elif not isinstance(model, CostTreeClassifier):
        raise InputError(
            f"{type(model).__name__} cannot be fitted on a cluster, so it cannot be "
            "cross-validated there. Fit it on a sample, and measure it with cv='prefit'."
        )
    else:
        check_cv(cv)
    census: Census = read_first(parts, _census, Census.join)
    if not sum(census.lengths):
        raise InputError("There are no rows to measure.")
    if counts and not census.whole:
        raise InputError(NOT_COUNTS)
    counted = census.whole and (prefit or not census.weighted) if counts is None else counts
    if prefit:
        measurement = Measurement(model, counted=counted, costs=costs, priors=priors)
        add, final = partial(_add, measurement.blank()), shared(model)
        filled = [part for part, length in zip(parts, census.lengths, strict=True) if length]
        measurement.absorb(_joined([part.run("measure", add, final) for part in filled]))
        return measurement.summary()

    folds = Folds.of(cv, census, random_state)
    if not fitted:
        model = unfitted_clone(model, cv)
        fit_tree(model, parts)
    classes = census.target.classes.tolist()
    measurement = Measurement(model, counted=counted, costs=costs, priors=priors, classes=classes)
    return _cross_validate(measurement, parts, census, folds, cv)


def _cross_validate(
    measurement: Measurement, parts: Sequence[Part], census: Census, folds: Folds, cv: Any
) -> Summary:
    blank, final, costs = measurement.blank(), measurement.model, measurement.costs
    placed = [(parts[place.number], place) for place in census.places()]
    each = [part.run("deal", partial(_deal, blank, folds, place)) for part, place in placed]
    counted, totals = fetch(combine("join", _join_pairs, each))[0]
    measurement.absorb(counted)
    if not (used := usable(totals)):
        raise InputError(NO_FOLDS)

    labels, rates = census.target.classes, []
    positions = np.array(match_labels(labels.tolist(), costs.classes))
    sizes = np.bincount(positions, census.class_sizes.sum(axis=0), len(costs.classes))
    for fold in track(used, "Cross-validating", len(used)):
        present = totals[fold, 0] > 0
        # A class's position stands for a model that has seen no other.
        fitted: Any = int(positions[present.argmax()])
        if present.sum() > 1:
            fitted = unfitted_clone(final, cv, final, labels[present].tolist())
            train = [part.then(partial(_side, folds, fold, 0, place)) for part, place in placed]
            _fit_quietly(fitted, train)
        test, model = partial(_test, blank, folds, fold, sizes), shared(fitted)
        each = [part.run("measure", partial(test, place), model) for part, place in placed]
        outcomes, counts = fetch(combine("join", _join_pairs, each))[0]
        measurement.absorb(outcomes)
        if present.sum() > 1:
            rates.append(as_rates(counts))
    method: Any = folds.kind if folds.kind in ("time", "groups") else "folds"
    fold_rates = np.reshape(rates, (-1, *costs.values.shape))
    return replace(measurement.summary((), method, fold_rates), n_folds=len(used))


def _fit_quietly(model: CostTreeClassifier, parts: Sequence[Part]) -> None:
    # A fold would only repeat what the fit on all rows has warned of.
    with listening(None), warnings.catch_warnings(action="ignore", category=CostHullWarning):
        try:
            fit_tree(model, parts)
        except InputError as error:
            raise InputError(f"On one fold's training rows: {error}") from None


def _joined(tasks: list[Task]) -> Measurement:
    joined: Measurement = fetch(combine("join", _join, tasks))[0]
    return joined


# The rest runs on the workers. A task never changes what it is given.


def _census(_: Part, batch: Batch) -> Census:
    return Census.of(batch)


def _join(*measurements: Measurement) -> Measurement:
    total = measurements[0].blank()
    for measurement in measurements:
        total.absorb(measurement)
    return total.packed()


def _join_pairs(*pairs: tuple[Measurement, Floats]) -> tuple[Measurement, Floats]:
    return _join(*(pair[0] for pair in pairs)), np.sum([pair[1] for pair in pairs], axis=0)


def _add(blank: Measurement, batch: Batch, model: Any) -> Measurement:
    measurement = blank.blank()
    measurement.model = model
    measurement.add(_weighed(batch))
    return measurement.packed()


def _deal(
    blank: Measurement, folds: Folds, place: Place, batch: Batch
) -> tuple[Measurement, Floats]:
    measurement, rows = blank.blank(), place.label(batch)
    measurement.count(_weighed(batch))
    dealt = folds.deal(rows, batch.groups)
    return measurement, folds.totals(dealt, rows.classes, rows.weights, len(place.before))


def _side(folds: Folds, fold: int, side: int, place: Place, batch: Batch) -> Batch:
    rows = place.label(batch)
    taken = folds.sides(folds.deal(rows, batch.groups), fold)[side]
    return batch.take(rows.rows[taken], rows.weights[taken])


def _test(
    blank: Measurement,
    folds: Folds,
    fold: int,
    sizes: Array,
    place: Place,
    batch: Batch,
    model: Any,
) -> tuple[Measurement, Floats]:
    """Measure a fold's model on its test rows, and count its decisions on the common sample."""
    measurement, costs, test = blank.blank(), blank.costs, _side(folds, fold, 1, place, batch)
    if folds.kind == "time":
        test = replace(test, groups=None)
    if n_rows := len(test.y):
        if isinstance(model, int):
            answer = answer_for_one_class(model, n_rows, costs_for_rows(costs, test.X), costs)
        else:
            answer = ask(model, test, costs)
        measurement.record(model, test, answer, np.arange(n_rows))
    models, rows = [] if isinstance(model, int) else [model], _weighed(batch)
    counts = compared_counts(models, rows, rows.actual(costs), costs, sizes, place.number)
    return measurement.packed(), counts.sum(axis=0)


def _weighed(batch: Batch) -> Batch:
    """Turn the weights into an array, as which they may all be 0."""
    if batch.sample_weight is None:
        return batch
    return replace(batch, sample_weight=read_weights(batch))
