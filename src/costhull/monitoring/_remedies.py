"""What adjusting a model, or fitting it again, would save on the rows with an outcome."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from costhull._errors import InputError, unwarned
from costhull._inputs import take_rows
from costhull._progress import listening
from costhull._types import Floats, Ints, Label
from costhull.data.rows import make_folds, read_examples
from costhull.decisions import is_capacity
from costhull.estimators import CostClassifier, CostForestClassifier, CostTreeClassifier
from costhull.metrics import find_decisions
from costhull.model import Fitted, reads_probabilities, require_fitted
from costhull.monitoring._chance import Estimate
from costhull.monitoring._pass import paid
from costhull.monitoring._rows import Rows, learnt_table
from costhull.monitoring._sample import least

_TRIAL_ROWS, _TRIAL_CELLS, _LEAST_TRIAL_ROWS = 15_000, 300_000, 50


@contextmanager
def quietly() -> Iterator[None]:
    """Keep a trial's warnings and progress from the user, who did not ask for it."""
    with unwarned(), listening(None):
        yield


def readable(shares: Floats, classes: tuple[Label, ...]) -> dict[Label, float]:
    """Round shares to three digits, and leave out the largest, which takes the rest."""
    named = enumerate(zip(classes, shares / shares.sum(), strict=True))
    return {label: float(f"{x:.3g}") for at, (label, x) in named if at != shares.argmax()}


@dataclass(frozen=True, eq=False)
class Remedies:
    """Trials of a model on some rows. All keep to the `capacity`, if there is one."""

    model: CostClassifier
    rows: Rows
    capacity: dict[Label, Any] | None

    def adjusted(self, priors: dict[Label, float] | None) -> Fitted | None:
        """Return the model under other class shares; None if its constraints cannot follow."""
        if priors is None:
            return self.rows.model
        try:
            with quietly():
                return require_fitted(self.model.with_costs(priors=priors), "This")
        except InputError:
            return None

    def decisions(self, adjusted: Fitted, rows: Rows) -> Ints:
        """Return the decisions of an adjusted model."""
        own, known = rows.model, rows.sample
        if adjusted is own and self.capacity is None:
            return known.decided
        same = adjusted.rules is not None and adjusted.forecaster is own.forecaster
        leaves = known.leaves if same else None
        with quietly():
            return adjusted.decide(known.rows.X, known.rows.row_costs, self.capacity, leaves).index

    def adjusting(self, adjusted: Fitted) -> Estimate:
        """Return what an adjusted model saves a row, where both keep to the capacity."""
        rows = self._fair(self.rows)
        return _saving(rows, self.decisions(rows.model, rows), self.decisions(adjusted, rows))

    def refitting(self, adjusted: Fitted) -> Estimate | None:
        """Return what a quick model of the same kind saves a row on that, in folds of these rows.

        It is None if they are too few, or hold nothing that costhull can learn from.
        """
        rows = self._fair(self.rows)
        width = (*getattr(rows.sample.rows.X, "shape", ()), 1, 1)[1]
        most = max(min(_TRIAL_ROWS, _TRIAL_CELLS // width), 20 * _LEAST_TRIAL_ROWS)
        if len(rows.sample) > most:
            strata = rows.actual * (self.capacity is None)
            each = most // len(np.unique(strata))
            rows = rows.some(least(strata, rows.sample.lots, rows.weights > 0, each))
        if rows.size < _LEAST_TRIAL_ROWS or reads_probabilities(self.model):
            return None
        try:
            with quietly():
                return _saving(rows, self.decisions(adjusted, rows), self._out_of_fold(rows))
        except (InputError, TypeError):
            return None

    def _fair(self, rows: Rows) -> Rows:
        """Take the same share of every class, if places are to be shared out among the rows."""
        if self.capacity is None:
            return rows
        lots, thinned = rows.sample.lots, rows.cases < 0.999 * rows.all_cases
        bars = [lots[rows.actual == at].max() for at in np.flatnonzero(thinned & (rows.cases > 0))]
        return rows.some(lots <= min(bars)) if bars else rows

    def _out_of_fold(self, rows: Rows) -> Ints:
        own, policy, batch = rows.model, rows.model.policy, rows.sample.rows
        X = batch.X if own.grown is None else learnt_table(own, batch.X)
        limits = [x.constraint for x in policy.constraints]
        limits = [x for x in limits if self.capacity is None or not is_capacity(x)]
        whole = rows.counts and np.allclose(rows.cases[:-1], rows.all_cases[:-1])
        settings: dict[str, Any] = {"constraints": limits or None, "confidence": 0.5}
        settings |= {"counts": whole, "random_state": 0}
        trial: CostClassifier = (
            CostForestClassifier(policy.costs, n_estimators=20, **settings)
            if own.rules is None
            else CostTreeClassifier(policy.costs, effort="normal", cv=3, **settings)
        )
        y, weights = own.classes[rows.actual], batch.weights() if whole else rows.weights
        target = read_examples(X, y, weights, batch.groups, counts=whole)
        decided = rows.sample.decided.copy()
        # Each row stays whole, so that it gets one decision.
        units = read_examples(X, y, None, batch.groups, counts=False)
        for fold in make_folds(5 if len(y) < 3000 else 3, X, units, batch.groups, 0):
            train, test = (batch.take(at, target.weights[at]) for at in (fold.train, fold.test))
            given = {"groups": train.groups, "row_costs": train.row_costs}
            trial.fit(take_rows(X, fold.train), y[fold.train], train.sample_weight, **given)
            fitted = require_fitted(trial, "This")
            made = fitted.decide(take_rows(X, fold.test), test.row_costs, self.capacity).index
            places = find_decisions(fitted.decisions.tolist(), policy.costs.decisions)
            decided[fold.test] = places[made]
        return decided


def _saving(rows: Rows, before: Ints, after: Ints) -> Estimate:
    return rows.mean(rows.own(paid(rows.cells, before) - paid(rows.cells, after)))
