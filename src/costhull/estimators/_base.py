"""What every costhull estimator shares: probabilities are learnt once, and costs apply last."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from costhull._errors import InputError, Keyword, quote, warn
from costhull._types import Array, ColumnLike, CostsLike, Floats, Label, TableLike
from costhull.costs import CostMatrix, RowCostsLike, as_costs
from costhull.data.cells import Notation
from costhull.data.formats import Table
from costhull.data.rows import Target, TimeFolds, is_lazy, refuse_lazy
from costhull.decisions import (
    ConstraintResult,
    HeldOut,
    Policy,
    as_constraints,
    charged_cells,
    check_priors,
    check_reachable,
    check_rows,
    constrain,
    decider,
)
from costhull.estimators._callers import check_amounts
from costhull.estimators._fitting import Fitting
from costhull.estimators._recoding import recoded_labels
from costhull.metrics import mean_cost, savings
from costhull.model import (
    Classifier,
    Fitted,
    HoldsFitted,
    as_rows,
    capacity_periods,
    find_fitted,
    find_rules,
    holding,
    unkept_capacity,
    watch_caps,
    watched,
)


class _Keep:
    def __repr__(self) -> str:
        return "<unchanged>"


KEEP: Any = _Keep()


class CostClassifier(HoldsFitted, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass's `fit` takes a `Fitting` from `_begin`, and ends by keeping what is `_priced`."""

    costs: CostsLike
    priors: Any
    constraints: Any = None
    confidence: float = 0.5
    counts: bool
    # Whether it tunes its own decisions, and so does that again under new settings.
    _tunes: ClassVar[bool] = False
    # A fold's model stands for the one that is kept, so its constraints get that one's margins.
    _lent_evidence: Floats | None = None
    # If set, a search for rules also finds rivals to a tree of this many; at 0, to its own.
    _rivalled: int | None = None

    # These reach the methods through metadata routing without being asked for.
    __metadata_request__fit = {"row_costs": True, "groups": True}  # noqa: RUF012
    __metadata_request__predict = {"row_costs": True}  # noqa: RUF012
    __metadata_request__score = {"row_costs": True}  # noqa: RUF012

    def _check_parameters(self) -> None:
        """Refuse settings that cannot be, before any work."""

    def _begin(self, X: TableLike, target: Target, row_costs: RowCostsLike) -> Fitting:
        """Check the costs against the data, before any long work."""
        recoded = recoded_labels(self, target.classes)
        constraints = as_constraints(self.constraints)
        policy, _ = self._terms(target.classes, target.class_counts, recoded)
        if policy is not None:
            check_rows(policy.cells(X, row_costs), len(target.codes))
            charged_cells(policy, constraints)
            if row_costs is None and policy.costs.columns:
                priced = zip(policy.columns, policy.amounts(X).T, strict=True)
                check_amounts(dict(priced), "The costs depend on")
            check_amounts({x.total: x.amounts(X) for x in constraints if x.total}, "A total sums")
        kept = () if policy is None else constraints
        return Fitting(X, target, row_costs, policy, recoded, kept, self._lent_evidence)

    def _terms(
        self, classes: Array, counts: Floats, recoded: list[Label] | None
    ) -> tuple[Policy | None, Floats | None]:
        """Return the policy before any adjustment, and the class shares in use."""
        if not isinstance(self.confidence, Real) or not 0.5 <= float(self.confidence) < 1:
            raise InputError(
                Keyword("confidence"),
                f" is {quote(self.confidence)}. Give a share from 0.5 to below 1, such as 0.9.",
            )
        own, priors = tuple(classes.tolist()), None
        costs = as_costs(self.costs, own) if recoded is None else None
        if self.priors is not None:
            named = own if recoded is None else recoded or range(own[-1] + 1)
            at = [*range(len(own))] if recoded is None else [*own]
            priors = check_priors(self.priors, named)[at]
            check_reachable(counts, priors, [named[x] for x in at])
        if costs is None:
            return None, priors / priors.sum() if priors is not None and priors.any() else None
        return Policy(costs, own, counts, priors, confidence=float(self.confidence)), priors

    def _priced(self, fitted: Fitted) -> Fitted:
        """Set all that depends on the costs, priors and constraints. It reads no rows."""
        policy, priors = self._terms(fitted.classes, fitted.class_counts, fitted.recoded)
        if policy is not None:
            for problem in policy.costs.problems():
                warn(problem)
            policy = self._constrained(self._tuned(policy, fitted.held_out), fitted.held_out)
        has_costs = self.costs is not None
        return replace(fitted, terms=policy, priors=priors, has_costs=has_costs, rivals=())

    def _tuned(self, policy: Policy, held_out: HeldOut | None) -> Policy:
        """Return the policy with any adjustment that comes before the constraints."""
        return policy

    def _constrained(self, policy: Policy, held_out: HeldOut | None) -> Policy:
        if not (constraints := as_constraints(self.constraints)):
            return policy
        return constrain(policy, constraints, required(held_out, "Constraints are"))

    @property
    def classes_(self) -> Array:
        """The sorted classes."""
        return self._fitted.classes

    @property
    def class_counts_(self) -> Floats:
        """The training rows' weight in each class."""
        return self._fitted.class_counts

    @property
    def costs_(self) -> CostMatrix:
        """The costs, in the labels of y."""
        return self._fitted.policy.costs

    @property
    def decisions_(self) -> Array:
        """The possible decisions: those that are classes, then any others."""
        return self._fitted.decisions

    @property
    def notation_(self) -> Notation:
        """How the training table wrote its values, for `read_table` to read new rows by."""
        return self._fitted.notation

    @property
    def constraints_(self) -> tuple[ConstraintResult, ...]:
        """For each constraint, its share on out-of-fold rows and its price."""
        return self._fitted.policy.constraints

    @property
    def constraint_gap_(self) -> float:
        """How far the expected cost a row is above the linear programme's bound."""
        return self._fitted.policy.gap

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
        fitted = self._fitted
        given = {
            "costs": costs,
            "priors": priors,
            "constraints": constraints,
            "confidence": confidence,
        }
        model = holding(self, fitted, **{k: v for k, v in given.items() if v is not KEEP})
        if constraints is not KEEP or confidence is not KEEP or fitted.on_row_costs:
            fitted = replace(fitted, origin=None)
        elif (origin := fitted.origin or fitted).terms is not None:
            # Rules do not depend on the costs that they have had in between.
            fitted = replace(fitted, origin=origin, rules=origin.rules, terms=origin.terms)
        if costs is not KEEP:
            # An array of the held-out rows' old costs says nothing about their new ones.
            stale = fitted.held_out is not None and fitted.held_out.row_costs is not None
            recoded = None if fitted.recoded is None else recoded_labels(model, fitted.classes)
            held_out = None if stale else fitted.held_out
            fitted = replace(fitted, on_row_costs=False, held_out=held_out, recoded=recoded)
        if fitted.reference is not None and any(x is not KEEP for x in given.values()):
            fitted = replace(fitted, reference=fitted.reference.unmeasured())
        model._state = model._priced(fitted)
        if (terms := self._fitted.terms) and terms.scale is not None and not self._tunes:
            warn(
                "This model's decisions were tuned by a search over training costs, and new "
                "settings discard that. To keep it, call with_costs on the search, or search again."
            )
        return model

    def with_notation(self, table: Table) -> Self:
        """Return a new model that remembers how its training table was written, as `fit` cannot.

        `table` is what `read_table` gave. The model, its file and its exports then know the marks
        for missing values, the decimal marks, the date orders and the units.
        """
        if not isinstance(table, Table):
            raise InputError(
                f"with_notation needs the Table that read_table gave, but got a "
                f"{type(table).__name__}. A frame does not know how its file was written."
            )
        return holding(self, self._fitted.as_read(table.units, table.notation))

    def predict_proba(self, X: TableLike) -> Floats:
        """Return each class's probability, in the order of `classes_`, under `priors` if given.

        A Dask DataFrame gets a lazy one, with a column for each class.
        """
        if is_lazy(X):
            from costhull.cluster import predict_proba_lazily

            return cast(Floats, predict_proba_lazily(self._fitted, X))
        fitted = self._fitted
        return watched(fitted, as_rows(fitted, X), fitted.predict_proba)

    def predict(self, X: TableLike, *, row_costs: RowCostsLike = None) -> Array:
        """Return each row's cheapest decision; for a Dask DataFrame, as a lazy Series.

        X may also be one dict, or a list of them, with a key for each column. `row_costs`, a
        `RowCosts`, replaces the costs for these rows.
        """
        if is_lazy(X):
            from costhull.cluster import predict_lazily

            return cast(Array, predict_lazily(self._fitted, X, row_costs))
        fitted = self._fitted
        decided = watched(fitted, X := as_rows(fitted, X), lambda X: fitted.predict(X, row_costs))
        watch_caps(fitted, decided, X)
        return decided

    def decide(
        self,
        X: TableLike,
        *,
        row_costs: RowCostsLike = None,
        capacity: Any = None,
        time: ColumnLike | None = None,
        period: str | None = None,
    ) -> Any:
        """Return a frame: each row's `decision`, its `expected_cost`, any `rule`, and `p_CLASS`.

        It is pandas' or Dask's, with the same index, if X is, and else polars'. In memory it also
        has the arrays `labels`, `proba` and `expected_costs` (rows, decisions) as attributes.

        `capacity`, `{decision: cap}`, is kept exactly on these rows, and the places go to those
        that gain most. A cap is a share (a float) or a number of rows (an int). With `time` and
        `period`, as for `evaluate`, it is kept in each period. They default to those of a capacity
        that the model was measured under.
        """
        from costhull.explanations import decision_frame, frame_like

        fitted = self._fitted
        if is_lazy(X):
            from costhull.cluster import decide_lazily

            return decide_lazily(fitted, X, row_costs, capacity)
        rows = as_rows(fitted, X, quick=capacity is None)
        periods = capacity_periods(fitted, rows, capacity, time, period)
        columns, made = watched(
            fitted, rows, lambda X: decision_frame(fitted, X, row_costs, capacity, periods)
        )
        watch_caps(fitted, made.labels, rows, capacity)
        frame = frame_like(X, columns)
        vars(frame).update(labels=made.labels, proba=made.proba, expected_costs=made.expected_costs)
        return frame

    def explain(
        self,
        X: TableLike,
        *,
        toward: Label | None = None,
        fixed: Sequence[str] | str | None = None,
        wording: Mapping[str, str] | None = None,
        effort: str = "normal",
        contributions: bool = False,
        row_costs: RowCostsLike = None,
        capacity: Any = None,
        time: ColumnLike | None = None,
        period: str | None = None,
    ) -> Any:
        """Return a frame, as `decide` does, with each row's reasons and what would change it.

        `decision`, `reason_1` to `reason_4` and `would_change` are words for a letter.
        `would_decide` and `changes` give that change as data. `why`, `runner_up` and
        `runner_up_cost` hold the internals.

        Parameters
        ----------
        toward : the decision that changes should reach. By default any other will do.
        fixed : the columns that cannot change.
        wording : `{column: words}`, and `{"column=value": words}` for a category or a decision.
        effort : with "high", a forest or a blend tries every column, and finds smaller changes.
        contributions : whether to add each column's part in the log-odds of two classes.
        row_costs, capacity, time, period : as for `decide`.
        """
        from costhull.explanations import Explainer, frame_like

        fitted = self._fitted
        explainer = Explainer(fitted, toward, fixed, wording, effort, contributions)
        if is_lazy(X):
            from costhull.cluster import explain_lazily

            return explain_lazily(explainer, X, row_costs, capacity)
        rows = as_rows(fitted, X, quick=False)
        periods = capacity_periods(fitted, rows, capacity, time, period)
        columns = watched(fitted, rows, lambda X: explainer(X, row_costs, capacity, periods))
        if unkept_capacity(fitted, capacity):
            watch_caps(fitted, np.asarray(columns["decision"]), rows, capacity)
        return frame_like(X, columns)

    def score(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        row_costs: RowCostsLike = None,
    ) -> float:
        """Return `savings` if there are costs (1 is perfect, 0 a constant), or else accuracy."""
        refuse_lazy(X, "score", "Use costhull.evaluate(model, X, y, cv='prefit').")
        X = as_rows(self._fitted, X, quick=False)
        decisions = self.predict(X, row_costs=row_costs)
        given: dict[str, Any] = {"sample_weight": sample_weight, "priors": self.priors}
        if self.costs is not None or row_costs is not None:
            return savings(y, decisions, self.costs_, X=X, row_costs=row_costs, **given)
        if self.priors is not None:
            return 1 - mean_cost(y, decisions, self.costs_, **given)
        return float(np.average(decisions == np.ravel(y), weights=sample_weight))


def required(held_out: HeldOut | None, purpose: str) -> HeldOut:
    """Return the out-of-fold rows on which something is set, or say why there are none."""
    if held_out is None:
        raise InputError(
            f"{purpose} set on out-of-fold rows, which a model keeps only if it is fitted with "
            "such settings, and cannot price again if it was fitted on row_costs. Fit it again "
            "with these settings."
        )
    return held_out


Estimator = TypeVar("Estimator", bound=CostClassifier)


def restored(model: Estimator, fitted: Fitted) -> Estimator:
    """Return an estimator that holds a model which was saved, having checked its parameters."""
    model._check_parameters()
    return holding(model, fitted)


def fold_copy(
    model: Classifier, cv: Any, kept: object = None, present: Sequence[Label] = ()
) -> Classifier:
    """Return an unfitted copy for some rows, of the classes `present`, of those that `kept` has.

    It learns under the costs that `kept` did, and `relabel_like` then gives it that one's own.
    """
    other: Classifier = clone(model)
    inner, fitted = decider(other), find_fitted(kept)
    # Folds by time would be of little use if the model tuned itself on the future.
    if isinstance(cv, TimeFolds) and isinstance(getattr(inner, "cv", None), int):
        inner.cv = TimeFolds(inner.cv)
    if fitted is None or not isinstance(inner, CostClassifier):
        return other
    inner._lent_evidence = fitted.held_out.evidence if fitted.held_out else None
    if fitted.origin is not None:
        first = fitted.origin
        inner.costs = first.policy.costs if first.has_costs else None
        inner.priors = shares_among(first.policy, present)
    elif len(present) < len(fitted.classes):
        # This labels a bare array of costs.
        inner.costs, inner.priors = fitted.policy.costs, shares_among(fitted.policy, present)
    return other


def relabel(model: Classifier, **terms: Any) -> Classifier:
    """Apply `with_costs`, in place, to any costhull model that decides for a fitted one."""
    if isinstance(inner := decider(model), CostClassifier):
        cast(Any, vars(inner)).update(vars(inner.with_costs(**terms)))
    return model


def relabel_like(model: Classifier, kept: object) -> Classifier:
    """Give a fitted `fold_copy` the costs and shares that `with_costs` gave to `kept`, if any."""
    if (fitted := find_fitted(kept)) is None or fitted.origin is None:
        return model
    shares = shares_among(fitted.policy, np.asarray(model.classes_).tolist())
    return relabel(model, costs=fitted.policy.costs if fitted.has_costs else None, priors=shares)


def with_rivals(model: Classifier, kept: object = None) -> Any:
    """Have an unfitted model also search for sizes to set beside that of `kept`, or its own."""
    relabelled = (fitted := find_fitted(kept)) is not None and fitted.origin is not None
    if isinstance(inner := decider(model), CostClassifier) and not relabelled:
        inner._rivalled = rules.n_rules if (rules := find_rules(kept)) else 0
    return model


def shares_among(policy: Policy, present: Sequence[Label]) -> dict[Label, float] | None:
    """Return the shares in use, less those of any class that a fold lacks."""
    if policy.priors is None:
        return None
    shares = dict(zip(policy.classes, policy.priors.tolist(), strict=True))
    total = sum(shares.get(label, 0.0) for label in present)
    return {label: shares.get(label, 0.0) / total for label in present} if total else None
