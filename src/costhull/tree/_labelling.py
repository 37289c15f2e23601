"""Applying costs to a grown tree: a decision for each leaf, and leaves merged into rules."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Floats, Ints
from costhull.decisions import Policy, prior_weights
from costhull.tree._amounts import AmountRules, Profile
from costhull.tree._monotone import in_order
from costhull.tree._schema import Schema
from costhull.tree._structure import LEAF, Tree


def expected_rows(tree: Tree, proba: Floats) -> Floats:
    """Return each node's rows by class (nodes, classes), as its leaves' probabilities have it."""
    return tree.sum_up(proba[tree.leaves] * tree.leaf_counts.sum(axis=1, keepdims=True))


def in_use(mass: Floats, policy: Policy) -> Floats:
    """Reweight rows by class to the shares in use."""
    if policy.priors is None:
        return mass
    return mass * prior_weights(policy.class_counts, policy.priors)


def pool(tree: Tree, proba: Floats, stops: Ints, schema: Schema) -> tuple[Floats, Ints]:
    """Give the nodes below each of `stops` its pooled probabilities; return those, and the stop.

    A node below no stop keeps its own probabilities, and is its own stop.
    """
    owner = np.arange(tree.n_nodes)
    if len(stops) == 0:
        return proba, owner
    top = tree.topmost(np.isin(owner, stops))
    mass = expected_rows(tree, proba)[stops]
    pooled = proba.copy()
    pooled[stops] = mass / mass.sum(axis=1, keepdims=True)
    if schema.directions.any():
        marked = np.isin(owner, stops)
        kept = tree.survivors(marked)
        pooled[kept] = in_order(tree.cut_at(marked), pooled[kept], schema)
    owner = np.where(top >= 0, top, owner)
    return pooled[owner], owner


@dataclass(frozen=True, eq=False)
class Labels:
    """A tree's rules under some costs.

    Attributes
    ----------
    stops : the splits that `min_saving` or `max_rules` gave up.
    proba : (nodes, classes), what each leaf decides by, under the class shares in use.
    decision : each leaf's and each rule's decision, or -1 where it depends on an amount.
    by_amount : how it then depends; None if the costs are the same in every row.
    rule_nodes : each rule's node, from left to right.
    rule_of : the index of the rule that each node belongs to, or -1 above the rules.
    """

    stops: Ints
    proba: Floats
    decision: Ints
    by_amount: AmountRules | None
    rule_nodes: Ints
    rule_of: Ints

    @classmethod
    def of(
        cls,
        tree: Tree,
        schema: Schema,
        proba: Floats,
        policy: Policy,
        profiles: dict[str, Profile],
        stops: Ints,
    ) -> Self:
        """Label the leaves, then merge every subtree that makes one decision."""
        proba, owner = pool(tree, proba, stops, schema)
        proba = policy.shift(proba)
        by_amount, decision = None, np.full(tree.n_nodes, -1)
        if policy.columns:
            by_amount = AmountRules.of(tree, schema, proba, policy.deciding_costs, profiles, owner)
            decision = by_amount.constant.copy()
        else:
            decision[tree.leaves] = policy.decide(proba[tree.leaves], policy.true_costs.values)

        whole = tree.feature == LEAF
        for parents, left, right in tree.levels(upward=True):
            same = (decision[left] == decision[right]) & (decision[left] >= 0)
            decision[parents] = np.where(same, decision[left], -1)
            whole[parents] = same
        whole[stops] = True
        top = tree.topmost(whole)
        nodes = np.flatnonzero(top == np.arange(tree.n_nodes))
        nodes = nodes[np.argsort(tree.left_to_right[nodes])]
        number = np.full(tree.n_nodes + 1, -1)
        number[nodes] = np.arange(len(nodes))
        return cls(stops, proba, decision, by_amount, nodes, number[top])
