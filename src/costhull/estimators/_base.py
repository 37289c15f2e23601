"""What every costhull estimator shares: probabilities are learnt once, and costs apply last."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from costhull._errors import InputError, warn
from costhull._inputs import label_array
from costhull._types import Array, ColumnLike, CostsLike, Floats, Ints, TableLike
from costhull.costs import CostMatrix, as_costs, match_labels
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
    within_capacity,
)
from costhull.estimators._target import Target


class _Keep:
    def __repr__(self) -> str:
        return "<unchanged>"


KEEP: Any = _Keep()


class CostClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass gives `_proba`, and calls `_begin_fit` and `_end_fit` around its learning."""

    costs: CostsLike
    priors: Any
    constraints: Any

    classes_: Array
    class_counts_: Floats
    # Kept only if the policy is solved from it, so that `with_costs` can solve again.
    held_out_: HeldOut | None
    # None if y arrived recoded to 0, 1, ... and so cannot be matched to labelled costs.
    _policy: Policy | None
    _expects_row_costs = False

    # These reach the methods through metadata routing without being asked for.
    __metadata_request__fit = {"row_costs": True, "groups": True}  # noqa: RUF012
    __metadata_request__predict = {"row_costs": True}  # noqa: RUF012
    __metadata_request__score = {"row_costs": True}  # noqa: RUF012

    def _proba(self, X: TableLike) -> Floats:
        """Return probabilities (rows, classes) under the training rows' class shares."""
        raise NotImplementedError

    def _begin_fit(self, X: TableLike, target: Target, row_costs: ArrayLike | None) -> None:
        """Take the classes, and check the costs against the data before any long work."""
        self.classes_, self.class_counts_ = target.classes, target.class_counts
        self.held_out_ = None
        self._expects_row_costs = row_costs is not None
        self._policy = self._plain_policy()
        if self._policy is not None:
            check_rows(self._policy.cells(X, row_costs), len(target.codes))
            charged_cells(self._policy, as_constraints(self.constraints))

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
        row_costs: ArrayLike | None,
        trained: Floats | None = None,
    ) -> HeldOut:
        """Summarise the out-of-fold probabilities of some of the training `rows`.

        A model with leaves also gives `trained`, its final probabilities for every training row.
        """
        if trained is not None:
            every = np.arange(len(trained))
            return replace(
                self._hold_out(proba, rows, weights, X, target, row_costs),
                trained=self._hold_out(trained, every, target.weights, X, target, row_costs),
            )
        codes, costs = target.codes[rows], self.policy_.costs
        if row_costs is not None:
            cells = self.policy_.cells(X, row_costs)[rows]
            return HeldOut.from_rows(proba, codes, weights, row_costs=cells)
        amounts = costs.amounts(X)[rows].T if costs.columns else ()
        return HeldOut.from_rows(
            proba, codes, weights, dict(zip(costs.columns, amounts, strict=True))
        )

    def _end_fit(self, held_out: HeldOut | None) -> None:
        self.held_out_ = held_out
        self._apply_costs()

    def _plain_policy(self) -> Policy | None:
        classes = tuple(self.classes_.tolist())
        costs = None if self.costs is None else CostMatrix(self.costs)
        if costs is not None and _is_recoded(classes, costs):
            return None
        costs = as_costs(costs, classes)
        if self.priors is None:
            return Policy(costs, classes, self.class_counts_)
        priors = check_priors(self.priors, classes)
        check_reachable(self.class_counts_, priors, classes)
        return Policy(costs, classes, self.class_counts_, priors)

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
        if self.held_out_ is None:
            raise InputError(
                f"{purpose} set on out-of-fold rows, and this model kept none that serve: it was "
                "fitted without that, or on row_costs that new costs do not replace. Fit it again "
                "with these settings."
            )
        return self.held_out_

    @property
    def policy_(self) -> Policy:
        """How probabilities become decisions."""
        check_is_fitted(self, "classes_")
        if self._policy is None:
            raise RecodedError(
                f"This model was fitted on the classes {self.classes_.tolist()}, which the costs "
                "do not name, so it gives probabilities but no decisions. If an ensemble recoded "
                "y, wrap the ensemble in MinimumCostClassifier; otherwise give the costs the "
                "same labels as y."
            )
        return self._policy

    @property
    def costs_(self) -> CostMatrix:
        """The costs, in the labels of y."""
        return self.policy_.costs

    @property
    def decisions_(self) -> Array:
        """The possible decisions: those that are classes, then any others."""
        decisions = self.costs_.decisions
        same = decisions == self.policy_.classes
        return self.classes_ if same else label_array(decisions)

    @property
    def constraints_(self) -> tuple[ConstraintResult, ...]:
        """For each constraint, its share on out-of-fold rows and its price."""
        return self.policy_.constraints

    @property
    def constraint_gap_(self) -> float:
        """How far the expected cost a row is above the linear programme's bound."""
        return self.policy_.gap

    def with_costs(
        self, costs: CostsLike = KEEP, *, priors: Any = KEEP, constraints: Any = KEEP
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
            if self.held_out_ is not None and self.held_out_.row_costs is not None:
                model.held_out_ = None
        for name, value in (("costs", costs), ("priors", priors), ("constraints", constraints)):
            if value is not KEEP:
                setattr(model, name, value)
        model._apply_costs()
        return model

    def predict_proba(self, X: TableLike) -> Floats:
        """Return each class's probability, in the order of `classes_`, under `priors` if given."""
        check_is_fitted(self, "classes_")
        proba = self._proba(X)
        return proba if self._policy is None else self._policy.shift(proba)

    def predict(self, X: TableLike, *, row_costs: ArrayLike | None = None) -> Array:
        """Return each row's cheapest decision.

        `row_costs`, an array (rows, classes, decisions) in the order of `costs_`, replaces the
        costs for these rows.
        """
        return self.decide(X, row_costs=row_costs).labels

    def decide(
        self, X: TableLike, *, row_costs: ArrayLike | None = None, capacity: Any = None
    ) -> Decisions:
        """Return the decisions with the probabilities and expected costs behind them.

        `capacity`, `{decision: cap}`, is kept exactly on these rows, and the places go to those
        that gain most. A cap is a share (a float) or a number of rows (an int).
        """
        policy = self.policy_
        if self._expects_row_costs and row_costs is None:
            warn(
                "This model was fitted with row_costs, but these rows have none, so they are "
                "decided by its cost matrix. Pass row_costs, or choose a matrix with with_costs."
            )
        proba = self.predict_proba(X)
        cells = check_rows(policy.cells(X, row_costs), len(proba))
        index = self._choose(X, proba, cells, row_costs is not None)
        if capacity is not None:
            index = within_capacity(policy, proba, cells, index, capacity)
        return Decisions(self.decisions_[index], index, proba, expected_costs(proba, cells))

    def _choose(self, X: TableLike, proba: Floats, cells: Floats, replaced: bool) -> Ints:
        return self.policy_.decide(proba, cells)

    def score(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        row_costs: ArrayLike | None = None,
    ) -> float:
        """Return `savings` if there are costs (1 is perfect, 0 a constant), or else accuracy."""
        if self.costs is None and row_costs is None:
            return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))
        from costhull.metrics import savings

        return savings(
            y,
            self.predict(X, row_costs=row_costs),
            self.costs_,
            sample_weight=sample_weight,
            priors=self.priors,
            X=X,
            row_costs=row_costs,
        )


class RecodedError(InputError, AttributeError):
    """No decisions can be made. It is an AttributeError so that `hasattr` on a model works."""


def _is_recoded(classes: tuple[Any, ...], costs: CostMatrix) -> bool:
    """Tell whether classes look like the codes that scikit-learn's ensembles pass as y."""
    numbered = all(
        not isinstance(label, str | bool) and 0 <= label < len(costs.classes) for label in classes
    )
    return costs.labelled and numbered and None in match_labels(classes, costs.classes)
