"""The fitted model: what every estimator holds, and every consumer reads."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar, cast

import numpy as np
from sklearn.exceptions import NotFittedError

from costhull._errors import InputError, warn
from costhull._inputs import encode_labels, label_array
from costhull._types import Array, Floats, Ints, Label, TableLike
from costhull.costs import RowCostsLike
from costhull.data.cells import Notation
from costhull.data.typing import Marks, marks_of
from costhull.decisions import (
    Calibration,
    Columns,
    Decisions,
    HeldOut,
    Policy,
    check_rows,
    decider,
    expected_costs,
    read_probabilities,
    shift_priors,
    unwrap,
    within_capacity,
)
from costhull.metrics import find_decisions
from costhull.model._classifier import Classifier, InOrder, probabilities_of, spread_over
from costhull.model._gaps import without_marks
from costhull.model._reference import Reference
from costhull.model._rules import RuleModel
from costhull.model._trees import OneTree, Trees

NO_ROW_COSTS = (
    "This model was fitted with row_costs, but these rows have none. Pass row_costs, or choose a "
    "cost matrix with with_costs."
)


class Forecaster(Protocol):
    """A probability model."""

    def proba(self, X: TableLike) -> Floats:
        """Return probabilities (rows, classes) under the training rows' class shares."""


class UnfittedError(InputError, NotFittedError):  # type: ignore[misc]
    """A model is used before it is fitted."""


class RecodedError(InputError, AttributeError):
    """No decisions can be made. It is an AttributeError so that `hasattr` on a model works."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """Probabilities, and how they become decisions. It never changes; `replace` makes another.

    Attributes
    ----------
    classes, class_counts : the sorted classes, and the training rows' weight in each.
    forecaster : the probability model.
    terms : the policy; None if y was `recoded`, and so cannot be matched to labelled costs.
    priors : the class shares that `predict_proba` assumes, unless they are the training rows'.
    has_costs : whether the user gave costs.
    held_out : kept only if the policy is solved from it, so that it can be solved again.
    rules : the rules that make the decisions, if any do.
    steps : transformers through which rows pass first, as in a pipeline.
    recoded : the labels that the classes are positions among, as `recoded_labels` gives them.
    on_row_costs : whether it was fitted on costs that were given row by row.
    chosen : what was chosen under these costs and would be chosen again under others, in words.
    rivals : while it is measured, trees of other sizes and its teacher, each after its `max_rules`.
    proxy : a model that makes the decisions in the policy's place.
    own_notation : how the training table wrote its values, if costhull read it.
    reference : what the training rows were like; None if it came from a file of version 1.
    origin : the model as it was fitted, if `with_costs` has since given it other costs or shares.
    """

    classes: Array
    class_counts: Floats
    forecaster: Forecaster
    terms: Policy | None
    priors: Floats | None = None
    has_costs: bool = True
    held_out: HeldOut | None = None
    rules: RuleModel | None = None
    steps: tuple[Any, ...] = ()
    recoded: list[Label] | None = None
    on_row_costs: bool = False
    chosen: str | None = None
    proxy: Classifier | None = None
    rivals: "tuple[tuple[int | None, Fitted], ...]" = ()
    reference: Reference | None = None
    own_notation: Notation | None = None
    origin: "Fitted | None" = None

    @property
    def policy(self) -> Policy:
        """How probabilities become decisions."""
        if self.terms is None:
            raise RecodedError(
                f"This model was fitted on the classes {self.classes.tolist()}, which the costs do "
                "not name, so it gives probabilities but no decisions. If an ensemble recoded y, "
                "wrap the ensemble in MinimumCostClassifier; otherwise give the costs the same "
                "labels as y."
            )
        return self.terms

    @property
    def shares(self) -> dict[Label, float] | None:
        """The class shares in use, unless they are the training rows'."""
        priors = self.policy.priors
        return (
            None if priors is None else dict(zip(self.policy.classes, priors.tolist(), strict=True))
        )

    @cached_property
    def decisions(self) -> Array:
        """The possible decisions: those that are classes, then any others."""
        decisions = self.policy.costs.decisions
        return self.classes if decisions == self.policy.classes else label_array(decisions)

    @property
    def inner(self) -> "Fitted | None":
        """The costhull model whose probabilities this one wraps, if it does."""
        wrapped = self.forecaster
        return find_fitted(wrapped.estimator) if isinstance(wrapped, Wrapped) else None

    @property
    def notation(self) -> Notation:
        """How new rows are taken to be written: as those of training, or of the model within."""
        if (inner := self.inner) is not None and (within := inner.notation) != Notation():
            return within
        return self.own_notation or Notation()

    @cached_property
    def marks(self) -> Marks | None:
        """What meant missing in training, if anything was named."""
        return marks_of(notation) if (notation := self.notation).missing else None

    @property
    def reads_scores(self) -> bool:
        """Whether its rows hold another model's probabilities."""
        return isinstance(self.forecaster, Wrapped) and self.forecaster.estimator is None

    @property
    def score_columns(self) -> Columns | None:
        """The columns from which it reads those, if it knows them."""
        return cast(Wrapped, self.forecaster).columns if self.reads_scores else None

    @property
    def grown(self) -> Trees | None:
        """The tree or forest that reads the rows just as this model gets them, if one does."""
        if any(not isinstance(step, InOrder) for step in self.steps):
            return None
        if isinstance(self.forecaster, Trees):
            return self.forecaster
        return None if (inner := self.inner) is None else inner.grown

    @property
    def needs_row_costs(self) -> bool:
        """Whether it cannot decide without them. A user's matrix serves, unless it was tuned."""
        policy = self.policy
        tuned = policy.constraints or policy.scale is not None or self.chosen
        return self.on_row_costs and bool(tuned or not self.has_costs)

    def with_policy(self, policy: Policy) -> Self:
        """Return the model with a policy that makes the same decisions."""
        return replace(self, terms=policy, rules=self.rules and replace(self.rules, policy=policy))

    def as_read(self, units: Mapping[str, str], notation: Notation | None) -> Self:
        """Return a model that knows its training table's units and notation."""
        if not units or not isinstance(self.forecaster, Trees):
            return replace(self, own_notation=notation)
        grown = replace(self.forecaster, schema=self.forecaster.schema.with_units(units))
        rules = self.rules and replace(self.rules, grown=cast(OneTree, grown))
        return replace(self, forecaster=grown, rules=rules, own_notation=notation)

    @cached_property
    def _columns(self) -> set[str] | None:
        """The columns that it reads, if it is known to find them by their names."""
        own = self.grown.schema.kinds if self.grown and self.grown.schema.named else None
        names = own or self.score_columns
        amounts = () if self.terms is None else self.terms.columns
        return None if names is None else {*filter(None, names), *amounts}

    @cached_property
    def _kinds(self) -> dict[str, str]:
        """The kinds that the columns had in training, as far as they are known."""
        if self.grown is not None:
            kinds = self.grown.schema.kinds
        elif self.steps:
            return {}
        else:
            kinds = {x.name: x.kind for x in self.reference.columns} if self.reference else {}
        amounts = () if self.terms is None else self.terms.columns
        numbers = filter(None, (*(self.score_columns or ()), *amounts))
        return kinds | {name: "number" for name in numbers if name not in kinds}

    def unmarked(self, X: TableLike) -> TableLike:
        """Return X with gaps in place of what meant missing in training."""
        if self.marks is None:
            return X
        return without_marks(X, self.notation, self._columns, self._kinds)

    def prepare(self, X: TableLike) -> TableLike:
        """Return X as the forecaster, the rules and the costs read it."""
        X = self.unmarked(X)
        for step in self.steps:
            X = step.transform(X)
        return X

    def learnt_proba(self, X: TableLike) -> Floats:
        """Return probabilities (rows, classes) under the training rows' class shares."""
        return self.forecaster.proba(self.prepare(X))

    def predict_proba(self, X: TableLike) -> Floats:
        """Return probabilities under the class shares in use."""
        return self.shift(self.learnt_proba(X))

    def shift(self, proba: Floats) -> Floats:
        """Move probabilities from the training rows' class shares to those in use."""
        return proba if self.priors is None else shift_priors(proba, self.class_counts, self.priors)

    def deciding_proba(self, X: TableLike) -> Floats:
        """Return what the decisions follow from, which is coarser for a tree that is cut back."""
        leaves = self.leaves(X)
        return self.predict_proba(X) if self.rules is None else self.rules.labelling.proba[leaves]

    def leaves(self, X: TableLike) -> Ints | None:
        """Return the leaf that each row reaches, if there are rules."""
        return None if self.rules is None else self.rules.grown.apply(self.prepare(X))

    def predict(self, X: TableLike, row_costs: RowCostsLike = None) -> Array:
        """Return each row's decision."""
        if self._defers(row_costs):
            assert self.proxy is not None
            return np.asarray(self.proxy.predict(self.prepare(X)))
        if self.rules is None or row_costs is not None:
            return self.decide(X, row_costs).labels
        X = self.prepare(X)
        return self.decisions.take(self.rules.decide_at(self.rules.grown.apply(X), X))

    def decide(
        self,
        X: TableLike,
        row_costs: RowCostsLike = None,
        capacity: Any = None,
        leaves: Ints | None = None,
        periods: Ints | None = None,
    ) -> Decisions:
        """Return the decisions, with the probabilities and true expected costs behind them.

        A caller that has the rows' `leaves` saves finding them again. A capacity holds in each of
        the `periods`, as `capacity_periods` numbers them.
        """
        if self.steps:
            bare = replace(self, steps=())
            return bare.decide(self.prepare(X), row_costs, capacity, leaves, periods)
        X, policy, defers = self.prepare(X), self.policy, self._defers(row_costs)
        leaves = self.leaves(X) if leaves is None else leaves
        if leaves is not None and isinstance(self.forecaster, OneTree):
            proba = self.shift(self.forecaster.node_proba.take(leaves, axis=0))
        else:
            proba = self.predict_proba(X)
        cells = check_rows(policy.cells(X, row_costs), len(proba))
        if defers and (own := find_fitted(self.proxy)) is not None:
            made = own.decide(X, None, capacity, None, periods)
            index, wanted = (self._positions(own.decisions[x]) for x in (made.index, made.wanted))
            return Decisions(
                self.decisions[index], index, proba, expected_costs(proba, cells), wanted
            )
        if defers:
            index = self._positions(self.predict(X))
        elif self.rules is None or leaves is None:
            index = policy.decide(proba, cells, X)
        elif row_costs is None:
            index = self.rules.decide_at(leaves, X)
        else:
            index = policy.decide(self.rules.labelling.proba[leaves], cells, X)
        wanted = index
        if capacity is not None:
            index = within_capacity(policy, proba, cells, index, capacity, X, periods)
        return Decisions(self.decisions[index], index, proba, expected_costs(proba, cells), wanted)

    def _positions(self, made: Array) -> Ints:
        labels, codes = encode_labels(made, "The decision")
        return find_decisions(labels, self.policy.costs.decisions)[codes]

    def _defers(self, row_costs: RowCostsLike) -> bool:
        """Check that rows with these costs can be decided, and tell whether the proxy does that."""
        if row_costs is None:
            if self.needs_row_costs:
                raise InputError(NO_ROW_COSTS)
            return self.proxy is not None
        # Another library's decisions give way to its probabilities, where those have been priced.
        priced = isinstance(self.forecaster, Wrapped) and self.forecaster.learnt_on is not None
        if self.proxy is None or priced:
            return False
        warn("The chosen model decides by its training costs, so row_costs change no decision.")
        return True


@dataclass(frozen=True, eq=False)
class Wrapped:
    """Another classifier's probabilities for `classes`; with no `estimator`, those that X holds.

    If they were `learnt_on` other class shares than the training rows', they move to `shares`.
    `columns` are where a table holds them, if that is known. An estimator that `overfits` gives
    other probabilities than did the folds' on which the policy is set.
    """

    estimator: Classifier | None
    classes: list[Label]
    learnt_on: Floats | None = None
    shares: Floats | None = None
    calibration: Calibration | None = None
    columns: Columns | None = None
    overfits: bool = False

    def raw(self, X: TableLike) -> Floats:
        """Return the probabilities as they come, but without a costhull model's `priors`."""
        if self.estimator is None:
            return read_probabilities(X, self.classes, self.columns)
        if (fitted := find_fitted(self.estimator)) is None or fitted.priors is None:
            return probabilities_of(self.estimator, X, self.classes)
        return spread_over(fitted.learnt_proba(X), fitted.classes.tolist(), self.classes)

    def corrected(self, proba: Floats) -> Floats:
        """Move raw probabilities to the training rows' class shares, and calibrate them."""
        if self.learnt_on is not None and self.shares is not None:
            proba = shift_priors(proba, self.learnt_on, self.shares)
        return proba if self.calibration is None else self.calibration.apply(proba)

    def proba(self, X: TableLike) -> Floats:
        """Return probabilities (rows, classes) under the training rows' class shares."""
        return self.corrected(self.raw(X))


class HoldsFitted:
    """An estimator whose whole fitted state is one `Fitted`, which is set in one step."""

    _state: Fitted

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    @property
    def _fitted(self) -> Fitted:
        if not hasattr(self, "_state"):
            raise UnfittedError(f"This {type(self).__name__} is not fitted. Call fit first.")
        return self._state


Holder = TypeVar("Holder", bound=HoldsFitted)


def holding(estimator: Holder, fitted: Fitted, /, **parameters: Any) -> Holder:
    """Return a copy of an estimator that holds `fitted`, with any other parameters."""
    other = copy.copy(estimator)
    vars(other).update(parameters, _state=fitted)
    return other


def find_fitted(model: object) -> Fitted | None:
    """Return the costhull model that decides for a fitted estimator, pipeline or search, if any."""
    inner, steps = unwrap(model)
    fitted: Fitted | None = vars(inner).get("_state") if isinstance(inner, HoldsFitted) else None
    return replace(fitted, steps=(*steps, *fitted.steps)) if fitted and steps else fitted


def find_rules(model: object) -> RuleModel | None:
    """Return the rules by which a fitted model decides, if it has any."""
    return None if (fitted := find_fitted(model)) is None else fitted.rules


def reads_probabilities(model: object) -> bool:
    """Tell whether a fitted model's X holds another model's probabilities."""
    fitted = find_fitted(model)
    return fitted is not None and fitted.reads_scores


def find_grown(model: object) -> Trees | None:
    """Return the tree or forest that reads a fitted model's rows as they come, if any does."""
    return None if (fitted := find_fitted(model)) is None else fitted.grown


def require_fitted(model: object, purpose: str) -> Fitted:
    """Do as `find_fitted` does, or say what is needed for `purpose`."""
    if (fitted := find_fitted(model)) is not None:
        return fitted
    name = type(inner := unwrap(model)[0]).__name__
    if isinstance(inner, HoldsFitted):
        raise UnfittedError(f"This {name} is not fitted. Call fit first.")
    raise InputError(
        f"{purpose} needs a fitted costhull model, not a {name}. Wrap another library's in "
        "MinimumCostClassifier, or read a model file with costhull.load."
    )


def require_rules(model: object, purpose: str) -> RuleModel:
    """Return the rules by which a fitted model decides, or say that `purpose` needs some."""
    fitted = require_fitted(model, purpose)
    fitted.policy  # noqa: B018 - raises if the model cannot decide
    if fitted.rules is None:
        under = " under these costs" if fitted.chosen else ""
        raise InputError(
            f"{purpose} needs rules, and this {type(decider(model)).__name__} has no rules"
            f"{under}. Use a single tree: a CostTreeClassifier, which is what `costhull fit` makes "
            "by default."
        )
    return fitted.rules
