"""Collecting a model's outcomes, fold by fold or batch by batch."""

import copy
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from costhull._errors import CostHullWarning, InputError, listing
from costhull._types import CostsLike, Floats, Ints, Label
from costhull.costs import as_costs, costs_for_rows, read_amounts
from costhull.data.rows import Batch, Units
from costhull.decisions import check_amounts_arrive
from costhull.evaluation._leaks import Suspects, find_suspects
from costhull.evaluation._models import Answer, ask, holds_frozen, is_fitted
from costhull.evaluation._refits import Refits
from costhull.evaluation._shuffling import learnt_part
from costhull.evaluation._summarise import summarise
from costhull.evaluation._summary import FoldResult, Leak, Summary
from costhull.evaluation._tally import Tally
from costhull.model import Classifier, find_fitted

_SAME_ROWS = (
    "These rows have exactly the class counts of those that the model learnt from. If they are the "
    "same rows, the figures flatter it: measure it on others."
)
_OTHER_TERMS = (
    "The model decides by other {0} than those that price it here. To have it decide by these, "
    "pass them to the model, or use model.with_costs({0}=...)."
)
_LEAK = (
    "The class is all but given away by {}. A column that is filled in only once the outcome is "
    "known is a leak, and its saving will not appear in use: fit again without it."
)
_FROZEN = (
    "The model holds a frozen one, which no fold fits again. If that learnt from these rows, the "
    "figures flatter it: measure it on rows that it has not seen."
)


class Measurement:
    """Measures a fitted model on any number of rows, without keeping them: `add`, then `summary`.

    If `counted`, weights are numbers of cases. `costs` and `priors` are as for `evaluate`, and
    `classes` default to the model's. With `leaves`, each result says where a tree's rows ended.
    """

    def __init__(
        self,
        model: Classifier,
        *,
        counted: bool,
        costs: CostsLike = None,
        priors: Any = None,
        classes: Sequence[Label] | None = None,
        leaves: bool = False,
    ) -> None:
        if not is_fitted(model):
            raise InputError("cv='prefit' measures a fitted model, and this is not. Fit it first.")
        if not hasattr(model, "classes_"):
            raise InputError(f"model must be a classifier, but {type(model).__name__} is not.")
        classes = np.asarray(model.classes_).tolist() if classes is None else classes
        fitted = find_fitted(model)
        own = fitted.policy.costs if fitted and fitted.has_costs else None
        self.costs = as_costs(own if costs is None else costs, classes)
        # What the summary should warn of, beyond what its own figures show.
        self.doubts: list[str] = []
        if fitted is not None:
            if as_costs(own, classes) != self.costs:
                self.doubts.append(_OTHER_TERMS.format("costs"))
            if priors is not None and not fitted.policy.assumes(priors):
                self.doubts.append(_OTHER_TERMS.format("priors"))
        self.counted, self._seeks_leaks = counted, True
        self.suspects: Suspects | None = None
        self._leak: Leak | None = None
        # The same batches, with the suspects blank.
        self._without: Measurement | None = None
        self.model: Any = model
        self.priors, self._leaves = priors, leaves
        self._tally = Tally()
        # By class, the table's rows and then those that were measured.
        self._n_rows, self._class_sizes = 0, np.zeros((2, len(self.costs.classes)))

    def blank(self) -> Self:
        """Return a measurement with these costs, but no rows and no model, for another process."""
        other = copy.copy(self)
        other.model, other._tally = None, Tally()
        other.doubts, other._seeks_leaks = [], False
        other.suspects = other._leak = other._without = None
        other._n_rows, other._class_sizes = 0, np.zeros_like(self._class_sizes)
        return other

    def packed(self) -> Self:
        """Merge alike rows and let go of the model, so that this is small enough to send."""
        self.model = None
        if self._tally:
            self._tally.cells()
        return self

    def absorb(self, other: Self) -> None:
        """Take in what a `blank` of this measurement has measured."""
        self._tally.absorb(other._tally)
        self._n_rows += other._n_rows
        self._class_sizes += other._class_sizes

    def add(self, rows: Batch) -> FoldResult:
        """Measure the model on some more rows."""
        positions = self._n_rows + np.arange(len(self.count(rows)))
        if self.suspects is not None and not self.suspects.priced:
            self._without = self._without or self.blank()
            self._without.model = self.model
            self._without.add(replace(rows, X=self.suspects.blank(rows.X)))
        X, actual = learnt_part(self.model, rows.X), rows.actual(self.costs)
        units = Units.of(X, actual, rows.weights(), self.counted, None)
        answer = ask(self.model, rows, self.costs)
        return self.record(self.model, rows, answer, positions, units.case_weights)

    def measure_without(self, measure: Callable[[Suspects], Summary]) -> None:
        """Note what `measure` gives when any suspects are left out."""
        if self.suspects is None:
            return
        self._leak = Leak(self.suspects.names)
        if not self.suspects.priced:
            # Without them, constraints may be out of reach.
            with (
                warnings.catch_warnings(action="ignore", category=CostHullWarning),
                suppress(InputError),
            ):
                other = measure(self.suspects)
                self._leak = Leak(
                    self.suspects.names, other.mean_cost, other.savings, other.savings_interval
                )

    def count(self, rows: Batch, seeks_leaks: bool = True) -> Ints:
        """Check rows and count them as the table's, and return their positions in the classes."""
        actual = rows.actual(self.costs)
        rows.current(self.costs)
        if rows.row_costs is None and not self._n_rows:
            check_amounts_arrive(self.model, rows.X)
        if self._seeks_leaks and seeks_leaks:
            self.suspects = find_suspects(self.model, rows, self.costs)
            self._seeks_leaks = False
        weights = rows.weights() if self.counted else None
        self._n_rows += len(actual)
        self._class_sizes[0] += np.bincount(actual, weights, len(self.costs.classes))
        return actual

    def record(
        self,
        model: Classifier | None,
        rows: Batch,
        answer: Answer,
        positions: Ints,
        case_weights: Floats,
        repeats: Floats | None = None,
    ) -> FoldResult:
        """Take one model's answer for rows that are each measured `repeats` times in all.

        `case_weights` are those of their `Units`.
        """
        costs = self.costs
        actual, current, weights = rows.actual(costs), rows.current(costs), rows.weights()
        cells = costs_for_rows(costs, rows.X, rows.row_costs)
        # A policy that is absent gets the position past the last decision.
        absent = np.full(len(actual), len(costs.decisions))
        decided = [absent if x is None else x for x in (answer.decided, answer.likeliest, current)]
        repeats = np.ones(len(actual)) if repeats is None else repeats
        measured = (weights if self.counted else np.sign(weights)) / repeats
        self._class_sizes[1] += np.bincount(actual, measured, len(costs.classes))
        weights = weights / repeats
        units = weights / np.where(weights > 0, case_weights, 1)
        self._tally.add(actual, decided, weights, units, cells, rows.groups)
        amounts, fitted = {}, find_fitted(model) if self._leaves else None
        if costs.columns and rows.row_costs is None:
            amounts = dict(zip(costs.columns, read_amounts(costs, rows.X).T, strict=True))
        return FoldResult(
            model=model,
            rows=positions,
            weights=weights,
            actual=actual,
            decided=answer.decided,
            current=current,
            proba=answer.proba,
            class_counts=answer.class_counts,
            amounts=amounts,
            row_costs=None if rows.row_costs is None else cells,
            sizes=units,
            likeliest=answer.likeliest,
            leaves=fitted.leaves(rows.X) if fitted else None,
        )

    def summary(
        self,
        folds: Sequence[FoldResult] = (),
        method: Literal["folds", "groups", "time", "test"] = "test",
        refits: Refits | None = None,
    ) -> Summary:
        """Summarise all that has been measured."""
        sizes = zip(self.costs.classes, self._class_sizes[0], strict=True)
        doubts = self.doubts + [_SAME_ROWS] * (
            method == "test" and self._looks_like_training_rows()
        )
        doubts += [_FROZEN] * (method != "test" and holds_frozen(self.model))
        if self._leak is None:
            self.measure_without(lambda _: (self._without or self).summary())
        if self._leak is not None:
            doubts.append(_LEAK.format(listing(self._leak.columns)))
        return summarise(
            self._tally,
            self._class_sizes[1],
            self.costs,
            self.model,
            self.priors,
            refits,
            doubts,
            n_rows=self._n_rows,
            classes={label: round(size) for label, size in sizes if size},
            method=method,
            leak=self._leak,
            folds=tuple(folds),
            n_folds=None if method == "test" else len(folds),
        )

    def _looks_like_training_rows(self) -> bool:
        fitted = find_fitted(self.model)
        sizes = self._class_sizes[0, self._class_sizes[0] > 0]
        return fitted is not None and len(sizes) > 1 and np.array_equal(fitted.class_counts, sizes)
