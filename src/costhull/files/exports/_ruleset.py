"""Finding the rules by which a model decides, inside whatever holds its tree."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from costhull._errors import InputError
from costhull._types import Ints, Label, TableLike
from costhull.costs import match_labels
from costhull.decisions import Policy, shift_priors
from costhull.estimators._best_of import Chooser
from costhull.estimators._tree import CostTreeClassifier
from costhull.tree import (
    Choice,
    Condition,
    Feature,
    Labelling,
    Rules,
    Schema,
    Tree,
    list_rules,
)


@dataclass(frozen=True, eq=False)
class Ruleset:
    """The rules that give a model's `predict`. `grown` is the estimator that sends rows down."""

    grown: CostTreeClassifier
    labelling: Labelling
    policy: Policy
    rules: Rules

    @property
    def tree(self) -> Tree:
        """The splits, as grown."""
        return self.grown.tree_

    @property
    def schema(self) -> Schema:
        """The training table's columns."""
        return self.grown._schema

    @cached_property
    def tests(self) -> dict[str, set[Condition]]:
        """The rules' conditions, by column."""
        tests: dict[str, set[Condition]] = {}
        for condition in {condition for rule in self.rules for condition in rule.conditions}:
            tests.setdefault(condition.column, set()).add(condition)
        return tests

    @property
    def tested(self) -> list[Feature]:
        """The columns that some rule tests, in the table's order."""
        return [feature for feature in self.schema.features if feature.name in self.tests]

    def bounds(self, name: str) -> list[float]:
        """Return the thresholds and cut-offs with which a column is compared, in order."""
        bounds = {x for test in self.tests.get(name, ()) for x in (test.low, test.high)}
        if [*self.floors] == [name]:
            choices = (rule.decision for rule in self.rules if isinstance(rule.decision, Choice))
            bounds.update(x for choice in choices for x in choice.cutoffs)
        return sorted(filter(math.isfinite, bounds))

    @cached_property
    def _sizes(self) -> Counter[int]:
        """How many rules lie at or beneath each node."""
        parents, sizes = self.tree.parent.tolist(), Counter(rule.node for rule in self.rules)
        for node in range(self.tree.n_nodes - 1, 0, -1):
            sizes[parents[node]] += sizes[node]
        return sizes

    def fork(self, node: int) -> tuple[Condition, int, int]:
        """Return the test for a split's side of fewer rules, that side's node, and the other's.

        Nesting only those sides takes at most the base-2 logarithm of the number of rules.
        """
        child = int(self.tree.left[node])
        left = self._sizes[child] <= self._sizes[child + 1]
        anything = Condition.anything(self.schema.features[self.tree.feature[node]])
        return anything.narrowed(self.tree, node, left), child + (not left), child + left

    @property
    def floors(self) -> dict[str, float]:
        """The columns that the costs name, each with the least amount that the rules cover."""
        amounts = self.labelling.by_amount
        return dict(zip(amounts.columns, amounts.floors.tolist(), strict=True)) if amounts else {}

    @property
    def amounts(self) -> list[Feature]:
        """The columns that the costs name, as they are read for that: as numbers or booleans."""
        own = {x.name: x for x in self.schema.features if x.kind in ("number", "boolean")}
        return [own.get(name) or Feature(name, "number") for name in self.floors]

    def rule_indices(self, X: TableLike) -> Ints:
        """Return the position in `rules` of the rule that each row meets."""
        return self.labelling.rule_of[self.grown.apply(X)]


def unwrap(model: Any) -> Any:
    """Return the estimator to which a search or a frozen model hands its `predict`."""
    while not isinstance(model, Chooser):
        if isinstance(model, FrozenEstimator):
            model = model.estimator
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            break
    return model


def find_ruleset(model: Any) -> Ruleset | None:
    """Return the rules by which a fitted model decides, or None if it does not decide by rules."""
    model = unwrap(model)
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"This {type(model).__name__} is not fitted. Call fit first.") from None
    except TypeError:
        raise InputError(
            f"Expected a fitted model, not a {type(model).__name__}. Read a model file with "
            "costhull.load."
        ) from None
    if isinstance(model, CostTreeClassifier):
        return Ruleset(model, model._fitted_labelling, model._fitted_policy, model.rules())
    if isinstance(model, Chooser):
        member = unwrap(model.estimators_[model.best_name_])
        if isinstance(member, CostTreeClassifier):
            return _relabelled(member, model._fitted_policy)
    return None


def _relabelled(member: CostTreeClassifier, policy: Policy) -> Ruleset:
    """Label a member's tree as its holder does: by the holder's own costs and constraints."""
    spread = np.eye(len(policy.classes))[
        np.array(match_labels(member.classes_.tolist(), policy.classes), dtype=np.intp)
    ]
    proba, counts = member.node_proba_ @ spread, member.class_counts_ @ spread
    if not np.array_equal(counts, policy.class_counts):
        proba = shift_priors(proba, counts, policy.class_counts / policy.class_counts.sum())
    tree = replace(member.tree_, leaf_counts=member.tree_.leaf_counts @ spread)
    labelling = Labelling.of(tree, member._schema, proba, policy, {}, np.empty(0, dtype=np.intp))
    rules = list_rules(tree, member._schema, proba, labelling, policy)
    return Ruleset(member, labelling, policy, rules)


def native(label: Label) -> Label:
    """Return a NumPy scalar as Python's own."""
    return label.item() if isinstance(label, np.generic) else label


def terms(choice: Choice, line: tuple[float, ...]) -> list[tuple[float, str]]:
    """Return a line's coefficients that are not 0, each with its column, in the order of adding."""
    return [(slope, name) for slope, name in zip(line[1:], choice.columns, strict=True) if slope]
