"""Collecting a model's outcomes, fold by fold or batch by batch."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self, cast

import numpy as np

from costhull._errors import InputError, Notice, listing
from costhull._types import CostsLike, Floats, Ints, Label
from costhull.costs import as_costs, costs_for_rows, read_amounts
from costhull.data.rows import Batch, Cut, Units
from costhull.decisions import check_amounts_arrive
from costhull.evaluation._checks import summed_amounts
from costhull.evaluation._models import Answer, ask, holds_frozen, is_fitted
from costhull.evaluation._rationing import Rationing, Spent, period_cases
from costhull.evaluation._refits import Refits
from costhull.evaluation._shuffling import learnt_part
from costhull.evaluation._sizes import rival_sums, sizes_of
from costhull.evaluation._summarise import summarise
from costhull.evaluation._summary import FoldResult, Leak, Summary
from costhull.evaluation._tally import Tally, segment_codes
from costhull.metrics import weights_for_priors
from costhull.model import Classifier, find_fitted

NO_FOLDS = (
    "These rows cannot be cut into folds, as they are all of one group or one time. Choose "
    "another column, or measure on separate test rows."
)
_SAME_ROWS = Notice(
    "These rows have exactly the class counts of those that the model learnt from. If they are the "
    "same rows, the figures flatter it: measure it on others.",
    code="same_rows",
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
# It holds the place of a model that does not travel with its measurement.
_ABSENT = cast(Classifier, None)


class Measurement:
    """Measures a fitted model on any number of rows, without keeping them: `add`, then `summary`.

    If `counted`, any weights are numbers of cases. `costs` and `priors` are as for `evaluate`, and
    `classes` default to the model's. With `leaves`, each result says where a tree's rows ended.
    To split the results by the rows' `time` or `by`, first set `periods` or `groups` to a Cut.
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
        self.counted = counted
        self.constraints = [x.constraint for x in fitted.policy.constraints] if fitted else []
        self.model = model
        self.priors, self.leaves = priors, leaves
        self.periods: Cut | None = None
        self.groups: Cut | None = None
        self.rationing: Rationing | None = None
        self.spent: list[Spent] = []
        self.rivals = Counter[Any]()
        self.tally = Tally()
        # By class, the table's rows and then those that were measured.
        self.n_rows, self.class_sizes = 0, np.zeros((2, len(self.costs.classes)))

    def blank(self, model: Classifier | None = None) -> Self:
        """Return a measurement with these costs but no rows, of a model that may be sent later."""
        other = copy.copy(self)
        other.model, other.tally = _ABSENT if model is None else model, Tally()
        other.n_rows, other.class_sizes = 0, np.zeros_like(self.class_sizes)
        other.spent, other.rivals = [], Counter()
        return other

    def packed(self) -> Self:
        """Merge alike rows and let go of the model, so that this is small enough to send."""
        self.model = _ABSENT
        if self.tally:
            self.tally.cells()
        return self

    def absorb(self, other: Self) -> None:
        """Take in what a `blank` of this measurement has measured."""
        self.tally.absorb(other.tally)
        self.spent += other.spent
        self.rivals.update(other.rivals)
        self.n_rows += other.n_rows
        self.class_sizes += other.class_sizes

    def ration(self, capacity: Any, rows: Batch, tested: Ints | None = None) -> None:
        """Keep to a capacity, given all the rows and the positions of any that alone are tested.

        A period that is tested in part gets that part of its places.
        """
        kept = np.flatnonzero(weights := rows.weights())
        kept = kept if tested is None else np.intersect1d(kept, tested)
        if not len(kept):
            return
        cases = weights if self.counts(rows) else np.sign(weights)
        cases = period_cases(self.periods, rows.time, cases)[1]
        actual, weights, classes = rows.actual(self.costs)[kept], weights[kept], self.costs.classes
        own, by_class = find_fitted(self.model), np.ones(len(classes))
        if (priors := own and own.shares if self.priors is None else self.priors) is not None:
            totals = np.bincount(actual, weights, len(classes)).astype(np.float64)
            by_class = weights_for_priors(priors, classes, totals)
        self.rationing = Rationing.of(capacity, self.costs, actual, weights, cases, by_class)

    def add(self, rows: Batch, case_weights: Floats | None = None) -> FoldResult:
        """Measure the model on more rows. Without `case_weights`, look among them for copies."""
        positions = self.n_rows + np.arange(len(actual := self.count(rows)))
        if case_weights is None:
            X, counted = learnt_part(self.model, rows.X), self.counts(rows)
            case_weights = Units.of(X, actual, rows.weights(), counted, None).case_weights
        answer = ask(self.model, rows, self.costs)
        return self.record(self.model, rows, answer, positions, case_weights)

    def counts(self, rows: Batch) -> bool:
        """Tell whether the rows' weights are numbers of cases."""
        return self.counted or rows.sample_weight is None

    def count(self, rows: Batch) -> Ints:
        """Check rows and count them as the table's, and return their positions in the classes."""
        actual = rows.actual(self.costs)
        rows.current(self.costs)
        if rows.row_costs is None and not self.n_rows:
            check_amounts_arrive(self.model, rows.X)
        weights = rows.weights() if self.counts(rows) else None
        self.n_rows += len(actual)
        self.class_sizes[0] += np.bincount(actual, weights, len(self.costs.classes))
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
        costs, uncapped = self.costs, None
        repeats = np.ones(len(rows.y)) if repeats is None else repeats
        period = self.periods.assign(rows.time) if self.periods else None
        weights, own = rows.weights(), find_fitted(model)
        cases = weights if self.counts(rows) else np.sign(weights)
        batches = np.zeros(len(cases), np.intp) if period is None else period
        among = weights / repeats, cases, batches
        self.rivals["weight"] += among[0].sum()
        if model is not None and own and own.policy.costs == costs:
            sums: Any = rival_sums(model, rows, among, self.rationing, self.spent)
            self.rivals.update(sums)
        if self.rationing is not None:
            shares = self.rationing.apply(model, rows, answer, *among, self.spent)
            # A row that shares its decisions is measured once for each, as that part of a row.
            at, made = np.nonzero(shares)
            rows, answer = rows.take(at, weights[at]), answer.take(at)
            answer, uncapped = replace(answer, decided=made), answer.decided
            positions, case_weights = positions[at], case_weights[at]
            repeats, period = repeats[at] / shares[at, made], None if period is None else period[at]
        actual, current, weights = rows.actual(costs), rows.current(costs), rows.weights()
        cells = costs_for_rows(costs, rows.X, rows.row_costs)
        # A policy that is absent gets the position past the last decision.
        absent = np.full(len(actual), len(costs.decisions))
        decided = [absent if x is None else x for x in (answer.decided, answer.likeliest, current)]
        measured = (weights if self.counts(rows) else np.sign(weights)) / repeats
        self.class_sizes[1] += np.bincount(actual, measured, len(costs.classes))
        weights = weights / repeats
        units = weights / np.where(weights > 0, case_weights, 1)
        segment = segment_codes(period, self.groups.assign(rows.by) if self.groups else None)
        amounts, fitted = self._summed(model, rows), own if self.leaves else None
        more = rows.groups, segment, measured, summed_amounts(self.constraints, amounts)
        self.tally.add(actual, decided, weights, units, cells, *more)
        if costs.columns and rows.row_costs is None:
            amounts |= dict(zip(costs.columns, read_amounts(costs, rows.X).T, strict=True))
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
            measured=measured,
            groups=rows.groups,
            period=period,
            uncapped=uncapped,
        )

    def _summed(self, model: Classifier | None, rows: Batch) -> dict[str, Floats]:
        """Return the columns that totals sum, as the model reads them."""
        prepare = fitted.prepare if (fitted := find_fitted(model)) else lambda X: X
        return {x.total: x.amounts(prepare(rows.X)) for x in self.constraints if x.total}

    def summary(
        self,
        folds: Sequence[FoldResult] = (),
        method: Literal["folds", "groups", "time", "test"] = "test",
        refits: Refits | None = None,
        leak: Leak | None = None,
    ) -> Summary:
        """Summarise all that has been measured."""
        sizes = zip(self.costs.classes, self.class_sizes[0], strict=True)
        doubts = self.doubts + [_SAME_ROWS] * (
            method == "test" and self._looks_like_training_rows()
        )
        doubts += [_FROZEN] * (method != "test" and holds_frozen(self.model))
        if leak is not None:
            doubts.append(_LEAK.format(listing(leak.columns)))
        plan = self.rationing
        if plan is not None and refits is not None:
            # The models were compared without the capacity, which holds them all to the same.
            refits = Refits.of([], None, self.costs)
        summary = summarise(
            self.tally,
            self.class_sizes[1],
            self.costs,
            self.model,
            self.priors,
            refits,
            doubts,
            (self.periods, self.groups),
            plan.limits(self.spent) if plan else (),
            n_rows=self.n_rows,
            classes={label: round(size) for label, size in sizes if size},
            method=method,
            leak=leak,
            folds=tuple(folds),
            n_folds=None if method == "test" else len(folds),
        )
        rivals: Any = dict(self.rivals)
        summary = replace(summary, sizes=sizes_of(rivals, rivals.pop("weight"), summary))
        if plan is None:
            return summary
        constraints = [check.constraint for check in summary.constraints]
        rest = next(x.decision for x in summary.baselines if x.kind == "random")
        cut, budgets = self.periods, plan.budgets(self.spent, constraints, rest)
        if cut is not None:
            budgets = tuple(replace(x, time=cut.column, period=cut.unit) for x in budgets)
        return replace(summary, capacity=budgets)

    def _looks_like_training_rows(self) -> bool:
        fitted = find_fitted(self.model)
        sizes = self.class_sizes[0, self.class_sizes[0] > 0]
        return fitted is not None and len(sizes) > 1 and np.array_equal(fitted.class_counts, sizes)
