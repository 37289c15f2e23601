"""Several fitted models in one, which decides with the cheapest under the costs in force."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np

from costhull._errors import InputError
from costhull._types import Array, Floats
from costhull.costs import match_labels
from costhull.data.rows import Fold
from costhull.decisions import HeldOut
from costhull.estimators._base import CostClassifier
from costhull.estimators._fitting import Fitting
from costhull.estimators._wrapped import Trainer, WrappingClassifier
from costhull.model import (
    Classifier,
    Fitted,
    InOrder,
    Limits,
    RuleModel,
    Wrapped,
    find_fitted,
    holding,
    spread_over,
)


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted model, and what it said about rows that it had not seen, with what that cost."""

    model: Classifier
    held_out: HeldOut
    cost: float = math.inf
    overfits: bool = False


@dataclass(frozen=True, eq=False)
class Chosen(Wrapped):
    """The probabilities of the member that is `best`."""

    members: Mapping[str, Member] = field(default_factory=dict)
    best: str = ""


def member_probabilities(model: Classifier, classes: Array, counts: Floats) -> Wrapped:
    """Wrap a member for rows with these class counts, whatever it learnt from."""
    labels, own = classes.tolist(), find_fitted(model)
    if own is not None:
        learnt = spread_over(own.class_counts[None], own.classes.tolist(), labels)[0]
        if not np.array_equal(learnt, counts):
            return Wrapped(model, labels, learnt, counts / counts.sum())
    return Wrapped(model, labels)


def choosing(fitted: Fitted, members: Mapping[str, Member], best: str) -> Fitted:
    """Return the model that decides by one member's probabilities, and by any tree of it."""
    wrapped = member_probabilities(members[best].model, fitted.classes, fitted.class_counts)
    own, rules = find_fitted(wrapped.estimator), None
    if fitted.terms is not None and own is not None and own.rules is not None and not own.steps:
        grown, labels = own.rules.grown, (own.classes.tolist(), wrapped.classes)
        if own.forecaster is grown:
            tree = replace(grown.tree, leaf_counts=spread_over(grown.tree.leaf_counts, *labels))
            proba = wrapped.corrected(spread_over(grown.node_proba, *labels))
            grown = replace(grown, trees=[tree], node_probas=[proba], profiles={})
            rules = RuleModel.of(grown, fitted.terms, Limits(), own.rules.shaped)
    return replace(
        fitted,
        forecaster=Chosen(**vars(wrapped), members=members, best=best),
        held_out=members[best].held_out,
        rules=rules,
        chosen="choice of member",
    )


class Chooser(WrappingClassifier):
    """Holds fitted members, each judged on rows that it had not seen."""

    def _train(self, trainer: Trainer, fitting: Fitting, folds: list[Fold]) -> Member:
        """Fit a member on all the rows, and judge it on the folds."""
        model, classes = trainer.fit(), fitting.target.classes.tolist()
        answers = (trainer.test(fold, classes, fold is folds[-1]) for fold in folds)
        models, proba = zip(*answers, strict=True)
        rows = np.concatenate([fold.test for fold in folds])
        weights = np.concatenate([fold.test_weights for fold in folds])
        tested, target = (np.concatenate(proba), rows, weights), fitting.target
        if hasattr(model, "tree_"):
            return Member(model, fitting.hold_out(*tested, self._proba_of(model, fitting)))
        refitted = member_probabilities(model, target.classes, target.class_counts)
        kept, held_out = self._kept(refitted, models[-1], folds[-1], fitting, tested)
        return Member(cast(Classifier, kept.estimator), held_out, overfits=kept.overfits)

    def _proba_of(self, model: Classifier, fitting: Fitting) -> Floats:
        target = fitting.target
        return member_probabilities(model, target.classes, target.class_counts).proba(fitting.X)

    def _end(self, fitting: Fitting, members: dict[str, Member]) -> Self:
        fitted = fitting.fitted(Chosen(None, [], members=members))
        self._state = self._priced(replace(fitted, steps=InOrder.of(fitting.X)))
        return self

    def _priced(self, fitted: Fitted) -> Fitted:
        policy, _ = self._terms(fitted.classes, fitted.class_counts, fitted.recoded)
        members, refusals, errors = dict(cast(Chosen, fitted.forecaster).members), [], {}
        for name, member in members.items():
            held_out, cost = member.held_out, math.inf
            self._check_sure(member.overfits)
            if held_out.row_costs is not None and not fitted.on_row_costs:
                raise InputError(
                    "The members were compared on row_costs, which say nothing about new costs. "
                    "Fit the model again, or write the costs as formulas of the table's columns."
                )
            if policy is None:
                # The costs cannot be read, so the member with the best probabilities serves.
                losses = 1 - 2 * held_out.proba + (held_out.proba**2).sum(axis=1, keepdims=True)
                cost = float(np.average(losses, weights=held_out.counts))
            else:
                try:
                    own = self._constrained(policy, held_out)
                except InputError as refusal:
                    refusals.append(refusal)
                else:
                    cost, errors[name] = own.held_out_cost(held_out)
            members[name] = replace(member, cost=cost)
        if len(refusals) == len(members):
            raise refusals[0]
        best = self._pick({name: member.cost for name, member in members.items()}, errors)
        fitted = super()._priced(replace(fitted, held_out=members[best].held_out))
        return choosing(fitted, members, best)

    def _pick(self, costs: dict[str, float], errors: dict[str, float]) -> str:
        """Name the member to use, given each one's cost and its standard error."""
        return min(costs, key=costs.__getitem__)

    @property
    def _chosen(self) -> Chosen:
        return cast(Chosen, self._fitted.forecaster)

    @property
    def estimators_(self) -> dict[str, Any]:
        """The fitted members, by name."""
        return {name: member.model for name, member in self._chosen.members.items()}

    @property
    def held_out_costs_(self) -> dict[str, float]:
        """Each member's cost per held-out row."""
        return {name: member.cost for name, member in self._chosen.members.items()}

    @property
    def best_name_(self) -> str:
        """The name of the member in use."""
        return self._chosen.best

    @property
    def best_estimator_(self) -> Any:
        """The member in use. One of costhull's is set to make this model's very decisions."""
        member, policy, counts = self._in_use(), self._fitted.terms, self.class_counts_
        if not isinstance(member, CostClassifier) or policy is None:
            return member
        own = member._fitted
        if own.proxy is not None:
            return member
        rows = np.array(match_labels(own.classes.tolist(), policy.classes))
        priors = None
        if policy.priors is not None or not np.array_equal(own.class_counts, counts):
            priors = (counts if policy.priors is None else policy.priors)[rows]
            priors = np.where(own.class_counts > 0, priors, 0.0)
            priors /= priors.sum()
        policy = replace(
            policy,
            classes=tuple(policy.classes[at] for at in rows),
            class_counts=own.class_counts,
            priors=priors,
            surcharge=None if policy.surcharge is None else policy.surcharge[rows],
        )
        fitted = replace(
            self._fitted,
            classes=self.classes_[rows],
            class_counts=own.class_counts,
            forecaster=own.forecaster,
            terms=policy,
            priors=priors,
            held_out=None,
            rules=own.rules and RuleModel.of(own.rules.grown, policy, Limits(), own.rules.shaped),
            steps=own.steps,
            chosen=own.chosen,
            origin=None,
        )
        settings = {name: getattr(self, name) for name in ("costs", "constraints", "confidence")}
        settings |= {"priors": fitted.shares, "tune": False, "max_rules": None, "min_saving": 0.0}
        return holding(member, fitted, **{k: v for k, v in settings.items() if k in vars(member)})
