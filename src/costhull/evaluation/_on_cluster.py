"""`evaluate` on partitions: the workers measure their rows, and only tallies come back."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from costhull._errors import CostHullWarning, InputError, about
from costhull._progress import listening, track
from costhull._types import Array, CostsLike, Floats
from costhull.cluster import (
    Census,
    Copies,
    Folds,
    Part,
    Parts,
    Place,
    Task,
    check_cv,
    combine,
    fetch,
    read_weights,
    shared,
    take_census,
    usable,
)
from costhull.costs import CostMatrix, costs_for_rows, match_labels
from costhull.data.rows import Batch
from costhull.estimators import CostTreeClassifier, fold_copy, with_counts
from costhull.evaluation._evaluate import NO_FOLDS
from costhull.evaluation._leaks import Suspects, find_suspects
from costhull.evaluation._measurement import Measurement
from costhull.evaluation._models import answer_for_one_class, ask, is_fitted
from costhull.evaluation._refits import Refits, compared_sums, may_drift
from costhull.evaluation._summary import Summary
from costhull.model import Classifier, Trees, require_fitted


def evaluate_parts(
    model: Classifier,
    parts: Sequence[Part],
    cv: Any,
    costs: CostsLike,
    priors: Any,
    counts: bool,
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
    census = take_census(parts)
    if not sum(census.lengths):
        raise InputError("There are no rows to measure.")
    parts, census = census.weighed(parts, counts)
    counted, classes = (
        counts or not census.weighted,
        None if prefit else census.target.classes.tolist(),
    )
    template = model if prefit else with_counts(model, counts)

    def fit(parts: Sequence[Part]) -> Any:
        return fold_copy(template, cv).fit(Parts(parts, ()), None)

    def measure(final: Any, parts: Sequence[Part], seeks_leaks: bool) -> Summary:
        measurement = Measurement(
            final, counted=counted, costs=costs, priors=priors, classes=classes
        )

        def without(suspects: Suspects) -> Summary:
            blank = [part.then(partial(_blank, suspects)) for part in parts]
            return measure(final if prefit else fit(blank), blank, False)

        if seeks_leaks:
            # The partition that says most is the one with the most rows outside its largest class.
            rest = [sum(x.values()) - max(x.values(), default=0) for x in census.sizes]
            seek = partial(_seek, measurement.costs)
            measurement.suspects = fetch(
                parts[int(np.argmax(rest))].run("leaks", seek, shared(final))
            )[0]
            measurement.measure_without(without)
        if prefit:
            add, sent = partial(_add, measurement.blank()), shared(final)
            filled = [part for part, length in zip(parts, census.lengths, strict=True) if length]
            measurement.absorb(_joined([part.run("measure", add, sent) for part in filled]))
            return measurement.summary()
        copies = Copies.find(
            parts, census, cast(Trees, require_fitted(final, "A cluster").grown).schema, counts
        )
        folds = Folds.of(cv, census, copies, counts, random_state)
        return _cross_validate(measurement, template, parts, census, folds, copies.factors, cv)

    return measure(model if fitted else fit(parts), parts, True)


def _cross_validate(
    measurement: Measurement,
    template: Any,
    parts: Sequence[Part],
    census: Census,
    folds: Folds,
    factors: Floats,
    cv: Any,
) -> Summary:
    blank, final, costs = measurement.blank(), measurement.model, measurement.costs
    placed = [(parts[place.number], place) for place in census.places()]
    each = [part.run("deal", partial(_deal, blank, folds, place)) for part, place in placed]
    counted, totals = fetch(combine("join", _join_pairs, each))[0]
    measurement.absorb(counted)
    if not (used := usable(totals)):
        raise InputError(NO_FOLDS)

    labels, sums = census.target.classes, []
    positions = np.array(match_labels(labels.tolist(), costs.classes))
    sizes = np.bincount(positions, census.class_sizes.sum(axis=0), len(costs.classes))
    for fold in track(used, "Cross-validating", len(used)):
        present = totals[fold, 0] > 0
        # A class's position stands for a model that has seen no other.
        fitted: Any = int(positions[present.argmax()])
        if present.sum() > 1:
            fitted = fold_copy(template, cv, final, labels[present].tolist())
            train = [part.then(partial(_side, folds, fold, 0, place)) for part, place in placed]
            _fit_quietly(fitted, train)
        test, model = partial(_test, blank, folds, fold, sizes, factors), shared(fitted)
        each = [part.run("measure", partial(test, place), model) for part, place in placed]
        outcomes, compared = fetch(combine("join", _join_pairs, each))[0]
        measurement.absorb(outcomes)
        if present.sum() > 1:
            sums.append(compared)
    kept = None
    if may_drift(final):
        compare, model = partial(_compared, costs, sizes), shared(final)
        each = [part.run("measure", partial(compare, place), model) for part, place in placed]
        kept = np.sum(fetch(*each), axis=0)
    method: Any = folds.kind if folds.kind in ("time", "groups") else "folds"
    summary = measurement.summary((), method, Refits.of(sums, kept, costs))
    return replace(summary, n_folds=len(used))


def _fit_quietly(model: CostTreeClassifier, parts: Sequence[Part]) -> None:
    # A fold would only repeat what the fit on all rows has warned of.
    quietly = warnings.catch_warnings(action="ignore", category=CostHullWarning)
    with listening(None), quietly, about("On one fold's training rows"):
        model.fit(Parts(parts, ()), None)


def _joined(tasks: list[Task]) -> Measurement:
    joined: Measurement = fetch(combine("join", _join, tasks))[0]
    return joined


# The rest runs on the workers. A task never changes what it is given.


def _seek(costs: CostMatrix, batch: Batch, model: Classifier) -> Suspects | None:
    return find_suspects(model, batch, costs) if len(batch.y) else None


def _blank(suspects: Suspects, batch: Batch) -> Batch:
    return replace(batch, X=suspects.blank(batch.X))


def _join(*measurements: Measurement) -> Measurement:
    total = measurements[0].blank()
    for measurement in measurements:
        total.absorb(measurement)
    return total.packed()


def _join_pairs(*pairs: tuple[Measurement, Floats]) -> tuple[Measurement, Floats]:
    return _join(*(pair[0] for pair in pairs)), np.sum([pair[1] for pair in pairs], axis=0)


def _add(blank: Measurement, batch: Batch, model: Classifier) -> Measurement:
    measurement = blank.blank()
    measurement.model = model
    measurement.add(_weighed(batch))
    return measurement.packed()


def _deal(
    blank: Measurement, folds: Folds, place: Place, batch: Batch
) -> tuple[Measurement, Floats]:
    measurement = blank.blank()
    measurement.count(_weighed(batch))
    _, classes, weights, dealt = folds.pieces(place, batch)
    return measurement, folds.totals(dealt, classes, weights, len(place.before))


def _side(folds: Folds, fold: int, side: int, place: Place, batch: Batch) -> Batch:
    rows, _, weights, dealt = folds.pieces(place, batch)
    total = np.bincount(rows, weights * folds.sides(dealt, fold)[side])
    return batch.take(np.flatnonzero(total), total[total > 0].astype(np.float64))


def _test(
    blank: Measurement,
    folds: Folds,
    fold: int,
    sizes: Array,
    factors: Floats,
    place: Place,
    batch: Batch,
    model: Classifier | int,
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
        plain = 1.0 if blank.counted else test.weights()
        kept = None if isinstance(model, int) else model
        measurement.record(
            kept, test, answer, np.arange(n_rows), plain * factors[place.label_of(test)]
        )
    if isinstance(model, int):
        return measurement.packed(), np.zeros(0)
    return measurement.packed(), _compared(costs, sizes, place, batch, model)


def _compared(costs: CostMatrix, sizes: Array, place: Place, batch: Batch, model: Any) -> Floats:
    rows = _weighed(batch)
    return compared_sums(model, rows, rows.actual(costs), costs, sizes, place.number)


def _weighed(batch: Batch) -> Batch:
    """Turn the weights into an array, as which they may all be 0."""
    if batch.sample_weight is None:
        return batch
    return replace(batch, sample_weight=read_weights(batch))
