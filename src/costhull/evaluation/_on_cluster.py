"""Cross-validation on partitions: the workers measure their rows, and only tallies come back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from costhull._errors import InputError, about, unwarned
from costhull._inputs import take_rows
from costhull._progress import listening, track
from costhull._types import Array, Floats
from costhull.cluster import (
    Census,
    Folds,
    Part,
    Parts,
    Place,
    check_cv,
    combine,
    fetch,
    shared,
    take_census,
    usable,
)
from costhull.costs import CostMatrix, costs_for_rows, match_labels
from costhull.data.rows import Batch, Copies, Cut, Excerpt, Levels, RowSource
from costhull.estimators import TableClassifier, fold_copy, relabel_like, with_counts, with_rivals
from costhull.evaluation._leaks import Suspects, find_leak
from costhull.evaluation._measurement import NO_FOLDS, Measurement
from costhull.evaluation._models import answer_for_one_class, ask, is_fitted
from costhull.evaluation._refits import Refits, compared_sums, may_drift
from costhull.evaluation._summary import Leak, Summary
from costhull.model import Classifier, Trees, find_grown


def cross_validate_parts(
    model: Classifier,
    source: RowSource[Batch],
    begin: Callable[..., Measurement],
    cv: Any,
    counts: bool,
    random_state: Any,
) -> Summary:
    """Do as `evaluate` does. `begin` starts the measurement of a fitted model."""
    assert isinstance(source, Parts)
    fitted = is_fitted(model)
    if not isinstance(model, TableClassifier):
        raise InputError(
            f"{type(model).__name__} cannot be fitted on a cluster, so it cannot be "
            "cross-validated there. Fit it on a sample, and measure it with cv='prefit'."
        )
    check_cv(cv)
    census = take_census(source.parts)
    if not sum(census.lengths):
        raise InputError("There are no rows to measure.")
    parts, census = census.weighed(source.parts, counts)
    template = with_counts(model, counts)

    def fit(parts: Sequence[Part]) -> Classifier:
        return fold_copy(template, cv).fit(Parts(parts), None)

    def measure(final: Classifier, parts: Sequence[Part], seeks_leaks: bool) -> Summary:
        def without(suspects: Suspects) -> Summary:
            blank = [part.then(suspects.blank) for part in parts]
            return measure(fit(blank), blank, False)

        measurement, leak = begin(final, classes=census.target.classes.tolist()), None
        if seeks_leaks:
            filled: Parts[Batch] = Parts([parts[place.number] for place in census.places()])
            sample = filled.reduce(Excerpt.of, Excerpt.join).rows
            leak = find_leak(final, sample, measurement.costs, without)
        copies = census.copies(parts, cast(Trees, find_grown(final)).schema, counts)
        folds = Folds.of(cv, census, copies, counts, random_state)
        return _cross_validate(measurement, template, parts, census, folds, copies, cv, leak)

    return measure(model if fitted else fit(parts), parts, True)


def _cross_validate(
    measurement: Measurement,
    template: Classifier,
    parts: Sequence[Part],
    census: Census,
    folds: Folds,
    copies: Copies,
    cv: Any,
    leak: Leak | None,
) -> Summary:
    blank, final, costs = measurement.blank(), measurement.model, measurement.costs
    placed = [(parts[place.number], place) for place in census.places()]
    each = [part.run("deal", partial(_deal, blank, folds, place)) for part, place in placed]
    counted, totals = fetch(combine("join", _join_pairs, each))[0]
    measurement.absorb(counted)
    if not (used := usable(totals)):
        raise InputError(NO_FOLDS)
    if folds.kind == "time" and measurement.periods is None:
        each = [part.run("times", partial(_times, folds, used, place)) for part, place in placed]
        times = [Levels.join(pieces) for pieces in zip(*fetch(*each), strict=True)]
        blank.periods = measurement.periods = Cut.spanning(times)

    labels, sums = census.target.classes, []
    positions = np.array(match_labels(labels.tolist(), costs.classes))
    sizes = np.bincount(positions, census.class_sizes.sum(axis=0), len(costs.classes))
    for fold in track(used, "Cross-validating", len(used)):
        present = totals[fold, 0] > 0
        # A class's position stands for a model that has seen no other.
        fitted: Any = int(positions[present.argmax()])
        if present.sum() > 1:
            fitted = with_rivals(fold_copy(template, cv, final, labels[present].tolist()), final)
            train = [part.then(partial(_side, folds, fold, 0, place)) for part, place in placed]
            _fit_quietly(fitted, train, final)
        test, model = partial(_test, blank, folds, fold, sizes, copies), shared(fitted)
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
    summary = measurement.summary((), method, Refits.of(sums, kept, costs), leak)
    return replace(summary, n_folds=len(used))


def _fit_quietly(model: Classifier, parts: Sequence[Part], final: Classifier) -> None:
    # A fold would only repeat what the fit on all rows has warned of.
    with listening(None), unwarned(), about("On one fold's training rows"):
        relabel_like(model.fit(Parts(parts), None), final)


# The rest runs on the workers. A task never changes what it is given.


def _join_pairs(*pairs: tuple[Measurement, Floats]) -> tuple[Measurement, Floats]:
    total = pairs[0][0].blank()
    for measurement, _ in pairs:
        total.absorb(measurement)
    return total.packed(), np.sum([pair[1] for pair in pairs], axis=0)


def _deal(
    blank: Measurement, folds: Folds, place: Place, batch: Batch
) -> tuple[Measurement, Floats]:
    measurement = blank.blank()
    measurement.count(batch)
    _, classes, weights, dealt = folds.pieces(place, batch)
    return measurement, folds.totals(dealt, classes, weights, len(place.before))


def _times(folds: Folds, used: list[int], place: Place, batch: Batch) -> list[Levels]:
    rows, _, _, dealt = folds.pieces(place, batch)
    tested = (rows[folds.sides(dealt, fold)[1]] for fold in used)
    return [Levels.of(take_rows(batch.time, some)).ends() for some in tested]


def _side(folds: Folds, fold: int, side: int, place: Place, batch: Batch) -> Batch:
    rows, _, weights, dealt = folds.pieces(place, batch)
    total = np.bincount(rows, weights * folds.sides(dealt, fold)[side])
    return batch.take(np.flatnonzero(total), total[total > 0].astype(np.float64))


def _test(
    blank: Measurement,
    folds: Folds,
    fold: int,
    sizes: Array,
    copies: Copies,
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
        case_weights = copies.weigh(test, place.label_of(test), blank.counts(test))
        kept = None if isinstance(model, int) else model
        measurement.record(kept, test, answer, np.arange(n_rows), case_weights)
    if isinstance(model, int):
        return measurement.packed(), np.zeros(0)
    return measurement.packed(), _compared(costs, sizes, place, batch, model)


def _compared(
    costs: CostMatrix, sizes: Array, place: Place, batch: Batch, model: Classifier
) -> Floats:
    return compared_sums(model, batch, batch.actual(costs), costs, sizes, place.number)
