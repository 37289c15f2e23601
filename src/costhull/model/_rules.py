"""A tree's splits, probabilities and labels: all that exports, plots, hulls and pages read."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from costhull._errors import warn
from costhull._types import Floats, Ints, TableLike
from costhull.costs import CostMatrix
from costhull.data.cells import Notation
from costhull.decisions import Policy
from costhull.model._outlook import Outlook
from costhull.model._trees import OneTree
from costhull.tree import (
    Choice,
    Condition,
    Feature,
    Labels,
    Profile,
    Rules,
    Schema,
    Tree,
    expected_rows,
    in_use,
    list_rules,
    node_regrets,
    simplify,
)

WORTH_A_REFIT = 0.15


@dataclass(frozen=True)
class Limits:
    """How far a tree is cut back."""

    min_saving: float = 0.0
    max_rules: int | None = None

    def __bool__(self) -> bool:
        return self.min_saving > 0 or self.max_rules is not None

    def stops(
        self, tree: Tree, proba: Floats, policy: Policy, profiles: dict[str, Profile]
    ) -> Ints:
        """Return the splits that are given up under a policy."""
        if not self:
            return np.empty(0, dtype=np.intp)
        mass = in_use(expected_rows(tree, proba), policy)
        regret = node_regrets(mass, policy.deciding_costs, profiles)
        return simplify(tree, regret, self.min_saving, self.max_rules)


@dataclass(frozen=True, eq=False)
class RuleModel:
    """A tree under a policy. `shaped` is whether costs had a part in choosing its splits.

    Rules that are to read cells themselves, as exports do, are given their model's `notation`.
    """

    grown: OneTree
    policy: Policy
    labelling: Labels
    limits: Limits
    shaped: bool
    notation: Notation = field(default_factory=Notation)

    @classmethod
    def of(
        cls, grown: OneTree, policy: Policy, limits: Limits, shaped: bool, stops: Ints | None = None
    ) -> Self:
        """Label a tree, giving up the `stops`, or by default those splits that `limits` choose."""
        tree, proba, profiles = grown.tree, grown.node_proba, grown.profiles
        stops = limits.stops(tree, proba, policy, profiles) if stops is None else stops
        labelling = Labels.of(tree, grown.schema, proba, policy, profiles, stops)
        return cls(grown, policy, labelling, limits, shaped)

    def within(self, limits: Limits) -> Self:
        """Return the same tree, cut back to other limits."""
        return self.of(self.grown, self.policy, limits, self.shaped)

    @property
    def regret(self) -> float:
        """The rules' expected regret a row, by their own probabilities."""
        grown, policy = self.grown, self.policy
        mass = expected_rows(grown.tree, grown.node_proba)
        mass = in_use(mass[self.labelling.rule_nodes] / mass[0].sum(), policy)
        return float(node_regrets(mass, policy.deciding_costs, grown.profiles).sum())

    def with_outlook(self, outlook: Outlook) -> Self:
        """Return rules that know their teacher's outlook, and how near to it they came."""
        least = outlook.regret(self.policy, self.grown.profiles)
        outlook = replace(outlook, excess=min(self.regret / least, 1e6) if least else 1e6)
        return replace(self, grown=replace(self.grown, outlook=outlook))

    @property
    def refit_saving(self) -> float:
        """About what share of the avoidable cost a new search would save, or 0 if not much."""
        if (outlook := self.grown.outlook) is None or not (regret := self.regret):
            return 0.0
        share = 1 - outlook.excess * outlook.regret(self.policy, self.grown.profiles) / regret
        return share if share >= WORTH_A_REFIT else 0.0

    def advise(self) -> None:
        """Warn if the rules were searched for under costs so different that a refit would pay."""
        if share := self.refit_saving:
            warn(
                f"These rules were found for other {self.policy.costs.wording.cells} or class "
                f"shares. Fitting again under these would lose about {share:.0%} less to mistakes."
            )

    def cost_blind(self) -> Self:
        """Return the rules that the same limits give if every mistake costs the same."""
        own = self.policy
        blind = Policy(CostMatrix.zero_one(own.classes), own.classes, own.class_counts, own.priors)
        return self.of(self.grown, blind, self.limits, self.shaped)

    @property
    def tree(self) -> Tree:
        """The splits, as grown."""
        return self.grown.tree

    @property
    def schema(self) -> Schema:
        """The training table's columns."""
        return self.grown.schema

    @property
    def n_rules(self) -> int:
        """The number of rules."""
        return len(self.labelling.rule_nodes)

    @cached_property
    def rules(self) -> Rules:
        """The rules, from left to right."""
        grown = self.grown
        return list_rules(grown.tree, grown.schema, grown.node_proba, self.labelling, self.policy)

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

    def decide_at(self, leaves: Ints, amounts: TableLike) -> Ints:
        """Return the decisions of rows at these leaves, given the columns that the costs name."""
        if self.labelling.by_amount is None:
            return self.labelling.decision.take(leaves)
        return self.labelling.by_amount.decide(leaves, self.policy.amounts(amounts))
