"""A labelled tree as an outline, with its smaller branches folded."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from costhull._types import Bools, Floats
from costhull.decisions import are_few
from costhull.model import RuleModel
from costhull.tree import Condition, Rule, Schema, Tree

_DEEPEST = 40


@dataclass(frozen=True)
class Branch:
    """One line of an outline: a split, a `rule`, or `n_rules` folded into one line.

    Attributes
    ----------
    node, depth : its node in the tree, and how far it is indented.
    text : what its rows have in the column that its parent splits.
    rows : the weight of its training rows.
    few : whether they are too few for any figure to be shown.
    opened : whether its children follow it.
    decided : the weight of those rows that gets each decision, where that is the same for a rule.
    """

    node: int
    depth: int
    text: str
    rows: float
    few: bool
    n_rules: int
    rule: Rule | None
    opened: bool
    decided: Floats


def branch_conditions(
    tree: Tree, schema: Schema, opened: Bools, skip_to: Mapping[int, int] | None = None
) -> dict[int, tuple[Condition, str]]:
    """Give each child of the `opened` splits all that its path asks of that column, and its text.

    `skip_to` takes a node straight to a split below it, or to -1 for none.
    """
    found: dict[int, tuple[Condition, str]] = {}
    # A large tree repeats its tests, so each is worked out once. The conditions live as long as
    # this table, which lets their ids be its keys.
    known: dict[tuple[object, ...], list[tuple[Condition, str]]] = {}
    anything = {at: Condition.anything(schema.features[at]) for at in tree.used_features}
    pending: list[tuple[int, dict[int, Condition]]] = [(0, {})]
    while pending:
        node, conditions = pending.pop()
        node = node if skip_to is None else skip_to[node]
        if node < 0 or not opened[node]:
            continue
        index, child = int(tree.feature[node]), int(tree.left[node])
        before, chosen = conditions.get(index, anything[index]), tree.category_set[node]
        test = tree.threshold[node] if chosen < 0 else tree.category_sets[chosen].tobytes()
        if (key := (id(before), test, tree.missing_left[node])) not in known:
            sides = (before.narrowed(tree, node, left) for left in (True, False))
            known[key] = [(after, str(after)) for after in sides]
        for side, (after, text) in enumerate(known[key]):
            found[child + side] = after, text
            pending.append((child + side, conditions | {index: after}))
    return found


def outline(model: RuleModel, most_ends: int) -> list[Branch]:
    """List the tree from the top, opening the splits with the most rows first."""
    tree, rules = model.tree, {rule.node: rule for rule in model.rules}
    rows, few = tree.counts.sum(axis=1), are_few(tree.rows)
    below = np.isin(np.arange(tree.n_nodes), list(rules)).astype(np.intp)
    for parents, left, right in tree.levels(upward=True):
        below[parents] += below[left] + below[right]

    # The last column takes the leaves whose decision depends on an amount.
    choices = np.eye(len(model.policy.costs.decisions) + 1)[
        model.labelling.decision[tree.leaves], :-1
    ]
    decided = tree.sum_up(choices * rows[tree.leaves, None])

    opened, queue, ends = np.zeros(tree.n_nodes, dtype=bool), [(0.0, 0, 0)], 1
    while queue and ends < most_ends:
        _, node, depth = heapq.heappop(queue)
        if node not in rules and depth < _DEEPEST:
            opened[node], ends = True, ends + 1
            for child in (int(tree.left[node]), int(tree.left[node]) + 1):
                heapq.heappush(queue, (-float(rows[child]), child, depth + 1))

    found = branch_conditions(tree, model.schema, opened)
    texts = {node: text for node, (_, text) in found.items()} | {0: "All rows"}
    lines, pending = [], [(0, 0)]
    while pending:
        node, depth = pending.pop()
        about = int(below[node]), rules.get(node), bool(opened[node]), decided[node]
        lines.append(Branch(node, depth, texts[node], float(rows[node]), bool(few[node]), *about))
        if opened[node]:
            child = int(tree.left[node])
            pending += [(child + 1, depth + 1), (child, depth + 1)]
    return lines
