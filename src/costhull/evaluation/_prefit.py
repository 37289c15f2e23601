"""Measuring a fitted model on a row source, with the same checks wherever the rows are."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from costhull._errors import InputError, unwarned
from costhull._progress import track
from costhull.data.rows import (
    Batch,
    Copies,
    Excerpt,
    InMemory,
    Join,
    RowSource,
    repeats,
    scale_weights,
)
from costhull.evaluation._leaks import Suspects, find_leak
from costhull.evaluation._measurement import Measurement
from costhull.evaluation._shuffling import learnt_part
from costhull.evaluation._summary import FoldResult, Summary
from costhull.model import Classifier, Drift, find_fitted


@dataclass(eq=False)
class _Pass:
    """What one pass over some batches has found."""

    measured: Measurement
    n_batches: int = 0
    drift: Drift = field(default_factory=Drift)
    excerpts: list[Excerpt] = field(default_factory=list)
    results: list[FoldResult] = field(default_factory=list)


def measure_fitted(measurement: Measurement, rows: RowSource[Batch]) -> Summary:
    """Go through the rows once; and again if they hold a leak, or copies in different batches."""
    model = measurement.model
    join: Join[_Pass] = partial(_join, measurement.blank())
    first = rows.reduce(partial(_first_pass, measurement), join)
    if not first.n_batches:
        raise InputError("There are no rows to measure.")
    first.drift.judge(find_fitted(model), rows.name)
    sample = rows.batch if isinstance(rows, InMemory) else first.excerpts[0].rows
    measured, copies = first.measured, None

    def again(rows: RowSource[Batch], suspects: Suspects | None = None) -> Measurement:
        return rows.reduce(partial(_later_pass, measurement, copies, suspects), join).measured

    def without(suspects: Suspects) -> Summary:
        other = again(InMemory(sample) if rows.pipe else rows, suspects)
        other.model = model
        return other.summary()

    if first.n_batches > 1 and not rows.pipe:
        # The first pass has given the warnings of reading.
        with unwarned():
            if (copies := _find_copies(measurement, rows, sample, measured)) is not None:
                measured = again(rows)
    measured.model = model
    return measured.summary(first.results, leak=find_leak(model, sample, measured.costs, without))


def _find_copies(
    measurement: Measurement, rows: RowSource[Batch], sample: Batch, measured: Measurement
) -> Copies | None:
    X, sizes = learnt_part(measurement.model, sample.X), measured.class_sizes[1]
    codes, share = sample.actual(measured.costs), len(sample.y) / measured.n_rows
    if X is None or not sizes.any() or (ignored := repeats(X, codes, share)) is None:
        return None
    # The sample is of rows, however many cases each counts.
    sizes = sizes * measured.n_rows / sizes.sum()
    learnt = rows.then(partial(_learnt, measurement.model))
    classify = partial(Batch.actual, costs=measurement.costs)
    copies = Copies.find(learnt, classify, np.floor(sizes), ignored, measurement.counts(sample))
    return None if copies.separate is None else copies


# The rest may run on a worker.


def _learnt(model: Classifier, rows: Batch) -> Batch:
    return replace(rows, X=learnt_part(model, rows.X)) if len(rows.y) else rows


def _first_pass(measurement: Measurement, rows: Batch) -> _Pass:
    measured = measurement.blank(measurement.model)
    if not len(rows.y):
        return _Pass(measured.packed())
    if measurement.counted:
        scale_weights(rows.weights(), counts=True)
    result = measured.add(rows)
    drift = Drift.of(find_fitted(measurement.model), rows.X, rows.units)
    # Rows in memory stay at hand, and each one's outcome is kept.
    if measurement.leaves:
        return _Pass(measured, 1, drift, results=[result])
    return _Pass(measured.packed(), 1, drift, [Excerpt.of(rows)])


def _later_pass(
    measurement: Measurement, copies: Copies | None, suspects: Suspects | None, rows: Batch
) -> _Pass:
    measured, case_weights = measurement.blank(measurement.model), None
    if len(rows.y):
        if copies is not None:
            learnt, actual = _learnt(measurement.model, rows), rows.actual(measurement.costs)
            case_weights = copies.weigh(learnt, actual, measurement.counts(rows))
        measured.add(rows if suspects is None else suspects.blank(rows), case_weights)
    return _Pass(measured.packed())


def _join(blank: Measurement, passes: Iterable[_Pass]) -> _Pass:
    total = _Pass(blank.blank())
    for part in track(passes, "Measuring", 0):
        total.measured.absorb(part.measured)
        total.n_batches += part.n_batches
        total.drift = Drift.join([total.drift, part.drift])
        total.results += part.results
        excerpts = total.excerpts + part.excerpts
        total.excerpts = [Excerpt.join(excerpts)] if len(excerpts) > 1 else excerpts
    total.measured.packed()
    return total
