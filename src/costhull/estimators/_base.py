"""What every costhull estimator shares: probabilities are learnt once, and costs apply last."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from costhull._errors import InputError, quote, warn
from costhull._inputs import label_array
from costhull._types import Array, ColumnLike, CostsLike, Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, RowCostsLike, as_costs, match_labels, read_amounts
from costhull.decisions import (
    ConstraintResult,
    Decisions,
    HeldOut,
    Policy,
    as_constraints,
    charged_cells,
    check_priors,
    check_reachable,
    check_rows,
    constrain,
    expected_costs,
    shift_priors,
    within_capacity,
)
from costhull.estimators._callers import check_amounts
from costhull.estimators._lazy import cluster, is_lazy, refuse_lazy
from costhull.estimators._recoding import RecodedError, recoded_labels
from costhull.estimators._target import Target
from costhull.metrics import mean_cost, savings


class _Keep:
    def __repr__(self) -> str:
        return "<unchanged>"


KEEP: Any = _Keep()
NO_ROW_COSTS = (
    "This model was fitted with row_costs, but these rows have none. Pass row_costs, or choose a "
    "cost matrix with with_costs."
)


class CostClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass gives `_proba`, and calls `_begin_fit` and `_end_fit` around its learning."""

    costs: CostsLike
    priors: Any
    constraints: Any
    confidence: float
    counts: bool

    classes_: Array
    class_counts_: Floats
    # Kept only if the policy is solved from it, so that `with_costs` can solve again.
    _held_out: HeldOut | None
    # None if y arrived recoded to 0, 1, ... and so cannot be matched to labelled costs.
    _policy: Policy | None
    _expects_row_costs = False
    _pools_by_cost = True
    # The labels that the classes are positions among, as `recoded_labels` gives them.
    _recoded: list[Label] | None = None
    # A fold's model stands for the one that is kept, so its constraints get that one's margins.
    _lent_evidence: Floats | None = None

    # These reach the methods through metadata routing without being asked for.
    __metadata_request__fit = {"row_costs": True, "groups": True}  # noqa: RUF012
    __metadata_request__predict = {"row_costs": True}  # noqa: RUF012
    __metadata_request__score = {"row_costs": True}  # noqa: RUF012

    def _proba(self, X: TableLike) -> Floats:
        """Return probabilities (rows, classes) under the training rows' class shares."""
        raise NotImplementedError

    def _begin_fit(self, X: TableLike, target: Target, row_costs: RowCostsLike) -> None:
        """Take the classes, and check the costs against the data before any long work."""
        self.classes_, self.class_counts_ = target.classes, target.class_counts
        self._held_out, self._recoded = None, recoded_labels(self, target.classes)
        self._expects_row_costs = row_costs is not None
        self._policy = self._plain_policy()
        if self._policy is not None:
            check_rows(self._policy.cells(X, row_costs), len(target.codes))
            charged_cells(self._policy, as_constraints(self.constraints))
            if row_costs is None and self.costs_.columns:
                check_amounts(self.costs_, X)
        self._priors_in_use()

    def _by_code(self, given: Any) -> Any:
        """Return `{class: value}` in the classes that y arrived in."""
        if not self._recoded or not isinstance(given, Mapping):
            return given
        found = match_labels(list(given), self._recoded)
        return {key if at is None else at: given[key] for key, at in zip(given, found, strict=True)}

    def _priors_in_use(self) -> Floats | None:
        """Return the shares that `predict_proba` assumes, unless they are the training rows'."""
        if self._policy is not None:
            return self._policy.priors
        if self.priors is None:
            return None
        codes = self.classes_.astype(int)
        named = self._recoded or [*range(codes.max() + 1)]
        priors = check_priors(self.priors, named)[codes]
        check_reachable(self.class_counts_, priors, [named[code] for code in codes])
        return priors / priors.sum() if priors.any() else None

    def _needs_held_out(self) -> bool:
        """Tell whether `_end_fit` must be given out-of-fold probabilities."""
        return bool(as_constraints(self.constraints)) and self._policy is not None

    def _hold_out(
        self,
        proba: Floats,
        rows: Ints,
        weights: Floats,
        X: TableLike,
        target: Target,
        row_costs: RowCostsLike,
        trained: Floats | None = None,
    ) -> HeldOut:
        """Summarise the out-of-fold probabilities of some of the training `rows`.

        A model with leaves also gives `trained`, its final probabilities for every training row.
        """
        held_out = self._summarise_rows(proba, rows, weights, X, target, row_costs)
        if trained is not None:
            every = np.arange(len(trained))
            own = self._summarise_rows(trained, every, target.weights, X, target, row_costs)
            held_out = replace(held_out, trained=own)
        evidence = self._lent_evidence
        if evidence is None or len(evidence) != len(self.classes_):
            evidence = target.units.evidence(rows, target.codes[rows], weights, proba)
            # Rows that a splitter tests several times say no more for that.
            evidence /= np.maximum(
                held_out.counts.sum(axis=0) / target.class_counts.clip(1e-300), 1
            )
        return replace(held_out, evidence=evidence).pooled(
            self._policy if self._pools_by_cost else None
        )

    def _summarise_rows(
        self,
        proba: Floats,
        rows: Ints,
        weights: Floats,
        X: TableLike,
        target: Target,
        row_costs: RowCostsLike,
    ) -> HeldOut:
        codes, costs = target.codes[rows], self._fitted_policy.costs
        # Copies are one person's row, and so is a row that is tested twice.
        own, cases = target.weights[rows], weights / target.units.case_weights[rows].clip(1e-300)
        cases /= np.where(own > 0, np.bincount(rows, weights)[rows] / own.clip(1e-300), 1).clip(1)
        if row_costs is not None:
            cells = self._fitted_policy.cells(X, row_costs)[rows]
            return HeldOut.from_rows(proba, codes, weights, row_costs=cells, rows=cases)
        amounts = read_amounts(costs, X)[rows].T if costs.columns else ()
        return HeldOut.from_rows(
            proba, codes, weights, dict(zip(costs.columns, amounts, strict=True)), rows=cases
        )

    def _end_fit(self, held_out: HeldOut | None) -> None:
        self._held_out = held_out
        self._apply_costs()

    def _plain_policy(self) -> Policy | None:
        classes = tuple(self.classes_.tolist())
        if self._recoded is not None:
            return None
        costs = as_costs(self.costs, classes)
        priors = None if self.priors is None else check_priors(self.priors, classes)
        if priors is not None:
            check_reachable(self.class_counts_, priors, classes)
        if not isinstance(self.confidence, Real) or not 0.5 <= float(self.confidence) < 1:
            raise InputError(
                f"confidence is {quote(self.confidence)}. Give a share from 0.5 to below 1, such "
                "as 0.9."
            )
        return Policy(costs, classes, self.class_counts_, priors, confidence=float(self.confidence))

    def _apply_costs(self) -> None:
        """Set all that depends on the costs, priors and constraints. It reads no rows."""
        policy = self._plain_policy()
        if policy is not None:
            for problem in policy.costs.problems():
                warn(problem)
            policy = self._tuned(policy)
            if constraints := as_constraints(self.constraints):
                policy = constrain(policy, constraints, self._held_out_for("Constraints are"))
        self._policy = policy

    def _tuned(self, policy: Policy) -> Policy:
        """Return the policy with any adjustment that comes before the constraints."""
        return policy

    def _held_out_for(self, purpose: str) -> HeldOut:
        if self._held_out is None:
            raise InputError(
                f"{purpose} set on out-of-fold rows, which a model keeps only if it is fitted with "
                "such settings, and cannot price again if it was fitted on row_costs. Fit it again "
                "with these settings."
            )
        return self._held_out

    @property
    def _fitted_policy(self) -> Policy:
        """How probabilities become decisions."""
        check_is_fitted(self, "classes_")
        if self._policy is None:
            raise RecodedError.of(self.classes_)
        return self._policy

    @property
    def costs_(self) -> CostMatrix:
        """The costs, in the labels of y."""
        return self._fitted_policy.costs

    @property
    def decisions_(self) -> Array:
        """The possible decisions: those that are classes, then any others."""
        decisions = self.costs_.decisions
        same = decisions == self._fitted_policy.classes
        return self.classes_ if same else label_array(decisions)

    @property
    def constraints_(self) -> tuple[ConstraintResult, ...]:
        """For each constraint, its share on out-of-fold rows and its price."""
        return self._fitted_policy.constraints

    @property
    def constraint_gap_(self) -> float:
        """How far the expected cost a row is above the linear programme's bound."""
        return self._fitted_policy.gap

    def with_costs(
        self,
        costs: CostsLike = KEEP,
        *,
        priors: Any = KEEP,
        constraints: Any = KEEP,
        confidence: float = KEEP,
    ) -> Self:
        """Return a new model that decides by other costs, class shares or constraints.

        It shares this model's probabilities, so it needs no data and no refit. What is left out
        stays as it is.
        """
        check_is_fitted(self, "classes_")
        model = copy.copy(self)
        if costs is not KEEP:
            model._expects_row_costs = False
            # An array of the held-out rows' old costs says nothing about their new ones.
            if self._held_out is not None and self._held_out.row_costs is not None:
                model._held_out = None
        given = {"priors": priors, "constraints": constraints, "confidence": confidence}
        for name, value in {"costs": costs, **given}.items():
            if value is not KEEP:
                setattr(model, name, value)
        if costs is not KEEP and self._recoded is not None:
            model._recoded = recoded_labels(model, self.classes_)
        model._apply_costs()
        was_tuned = self._policy is not None and self._policy.scale is not None
        if was_tuned and not hasattr(self, "tune"):
            warn(
                "This model's decisions were tuned by a search over training costs, and new "
                "settings discard that. To keep it, call with_costs on the search, or search again."
            )
        return model

    def predict_proba(self, X: TableLike) -> Floats:
        """Return each class's probability, in the order of `classes_`, under `priors` if given.

        A Dask DataFrame gets a lazy one, with a column for each class.
        """
        check_is_fitted(self, "classes_")
        if is_lazy(X):
            return cast(Floats, cluster().predict_proba_lazily(self, X))
        proba, priors = self._proba(X), self._priors_in_use()
        if self._policy is not None:
            return self._policy.shift(proba)
        return proba if priors is None else shift_priors(proba, self.class_counts_, priors)

    def predict(self, X: TableLike, *, row_costs: RowCostsLike = None) -> Array:
        """Return each row's cheapest decision; for a Dask DataFrame, as a lazy Series.

        `row_costs`, a `RowCosts`, replaces the costs for these rows.
        """
        if is_lazy(X):
            return cast(Array, cluster().predict_lazily(self, X, row_costs))
        return self.decide(X, row_costs=row_costs).labels

    def decide(
        self, X: TableLike, *, row_costs: RowCostsLike = None, capacity: Any = None
    ) -> Decisions:
        """Return the decisions with the probabilities and expected costs behind them.

        `capacity`, `{decision: cap}`, is kept exactly on these rows, and the places go to those
        that gain most. A cap is a share (a float) or a number of rows (an int).
        """
        refuse_lazy(X, "decide")
        policy = self._fitted_policy
        # A matrix of the user's own serves, unless anything was set on the rows' costs.
        unpriced = self.costs is None or policy.constraints or policy.scale is not None
        if self._expects_row_costs and row_costs is None and unpriced:
            raise InputError(NO_ROW_COSTS)
        proba = self.predict_proba(X)
        cells = check_rows(policy.cells(X, row_costs), len(proba))
        index = self._choose(X, proba, cells, row_costs is not None)
        if capacity is not None:
            index = within_capacity(policy, proba, cells, index, capacity)
        return Decisions(self.decisions_[index], index, proba, expected_costs(proba, cells))

    def _choose(self, X: TableLike, proba: Floats, cells: Floats, replaced: bool) -> Ints:
        return self._fitted_policy.decide(proba, cells)

    def score(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        row_costs: RowCostsLike = None,
    ) -> float:
        """Return `savings` if there are costs (1 is perfect, 0 a constant), or else accuracy."""
        return score_decisions(self, X, y, sample_weight, row_costs)


def score_decisions(
    model: Any,
    X: TableLike,
    y: ColumnLike,
    sample_weight: ColumnLike | None,
    row_costs: RowCostsLike,
) -> float:
    """Return the `score` of a model that has `costs` and `priors`."""
    refuse_lazy(X, "score", "Use costhull.evaluate(model, X, y, cv='prefit').")
    decisions = model.predict(X, row_costs=row_costs)
    given: dict[str, Any] = {"sample_weight": sample_weight, "priors": model.priors}
    if model.costs is not None or row_costs is not None:
        return savings(y, decisions, model.costs_, X=X, row_costs=row_costs, **given)
    if model.priors is not None:
        return 1 - mean_cost(y, decisions, model.costs_, **given)
    return float(np.average(decisions == np.ravel(y), weights=sample_weight))
