"""Setting out what a tree's learner is given."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from costhull._types import Floats, Ints
from costhull.data.rows import Fold, TimeFolds, make_folds
from costhull.decisions import (
    Calibration,
    Policy,
    calibration_pays,
    constrain,
    fit_calibration,
    without_flukes,
)
from costhull.estimators._booster import is_frozen
from costhull.estimators._fitting import Fitting
from costhull.estimators._wrapped import Trainer
from costhull.learners import Course, Learner, Training
from costhull.model import Forecaster, Limits, Wrapped
from costhull.tree import Profile, amount_profiles


def set_course(
    fitting: Fitting, training: Training, learner: Learner, limits: Limits, cv: Any, teacher: Any
) -> tuple[Fitting, Course]:
    """Return the fit, with a sample's rows weighed up to the table's, and the learner's course."""
    X, target, folds = fitting.X, fitting.target, list[Fold]()
    if fitting.constrained or learner.wants_folds(target.weights.sum()):
        folds = make_folds(cv, X, target, fitting.groups, learner.random_state)
    teaching = folds
    if learner.reads_costs and isinstance(cv, TimeFolds):
        # Calibrated on the last period alone, a teacher would misjudge all the rows before it.
        teaching = make_folds(5, X, target, None, learner.random_state)
    if (thinning := fitting.thinning) is not None:
        training = replace(training, lift=thinning.factors)
        fitting = replace(fitting, target=thinning.whole, thinning=None)
    keeping: Callable[[Floats, Ints, Floats], Policy] = partial(_keeping, fitting)
    return fitting, Course(
        training,
        X,
        fitting.row_costs,
        fitting.target,
        fitting.policy,
        limits,
        folds,
        teaching,
        isinstance(cv, Integral | TimeFolds),
        fitting.constraints,
        keeping if fitting.constrained else None,
        None if teacher is None else partial(_teach, teacher, fitting),
    )


def profiles_for(course: Course) -> dict[str, Profile]:
    """Describe the columns that costs may name. A total's price becomes a cost in its column."""
    summed = {x.total: 0.0 for x in course.constraints if x.total}
    costs = course.policy.costs.adjust(slopes=summed) if course.policy else None
    return amount_profiles(course.training.binned.bins, costs, course.X, course.whole.weights)


def _keeping(fitting: Fitting, proba: Floats, rows: Ints, weights: Floats) -> Policy:
    assert fitting.policy is not None
    return constrain(fitting.policy, fitting.constraints, fitting.hold_out(proba, rows, weights))


def _teach(teacher: Any, fitting: Fitting, weights: Floats, folds: list[Fold]) -> Forecaster:
    """Fit the user's teacher, and calibrate it, as class weights would mislead the rules."""
    rows, target = np.flatnonzero(weights), fitting.target
    classes, weighted = target.classes.tolist(), not (weights[rows] == 1).all()
    trainer = Trainer.of(teacher, fitting.X, target, weighted, fitting.groups, {})
    wrapped = Wrapped(trainer.fit(Fold(rows, weights[rows], rows[:0], weights[:0])), classes)
    if is_frozen(teacher) or not folds:
        # It may have learnt from these rows, so they can show only the class shares that it takes.
        proba, weights = wrapped.raw(trainer.features(rows, rows)), weights[rows]
        counts = np.bincount(target.codes[rows], weights, len(classes)).astype(float)
        found = _to_shares(proba, counts, weights)
    else:
        proba = np.concatenate([trainer.test(fold, classes, False)[1] for fold in folds])
        rows = np.concatenate([fold.test for fold in folds])
        weights = without_flukes(
            proba, target.codes[rows], np.hstack([x.test_weights for x in folds])
        )
        found = fit_calibration(proba, target.codes[rows], weights)
    pays = calibration_pays(found, proba, target.codes[rows], weights)
    return replace(wrapped, calibration=found) if pays else wrapped


def _to_shares(proba: Floats, counts: Floats, weights: Floats) -> Calibration:
    """Return the biases with which the probabilities add up to each class's rows."""
    found = Calibration(1e-9, 1.0, (0.0,) * len(counts))
    for _ in range(30):
        step = np.log((counts + 0.5) / (weights @ found.apply(proba) + 0.5))
        found = replace(found, bias=tuple((found.bias + step).tolist()))
    return found
