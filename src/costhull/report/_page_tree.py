"""As much of a tree as a page may hold: no part of it has figures for a few rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from costhull._types import Floats, Ints
from costhull.costs import CostMatrix
from costhull.decisions import are_few
from costhull.model import Fitted, RuleModel
from costhull.output import printable
from costhull.plots import branch_conditions
from costhull.tree import LEAF, Condition, expected_rows

# Digits beyond these would only make the page larger, unless the smoothing leaves exact ties.
_DIGITS = 7
# Past this many leaves × classes × decisions in the model's tree, an edit would take seconds.
_MOST_CELLS, _MOST_LEAVES = 20_000_000, 100_000


def fits_a_page(model: RuleModel) -> bool:
    """Tell whether a page can label a tree in a moment."""
    return model.tree.n_leaves <= min(_MOST_LEAVES, _MOST_CELLS / model.policy.costs.values.size)


@dataclass(frozen=True, eq=False)
class PageTree:
    """A tree without the splits that set a few rows apart, but for those that its rules need.

    The rows of a branch that is left out join the largest leaf beside it. Nodes are numbered level
    by level, as in `Tree`.

    Attributes
    ----------
    tops, splits : each node's highest node in the model's tree, and the one that splits it or -1.
    depths : how many splits lie above each node.
    mass : (nodes, classes), each node's rows as the probabilities have it.
    leaf_of : by node of the model's tree, the leaf here that has a leaf's rows.
    joined : whether any rows lost a leaf of their own for being few.
    """

    model: RuleModel
    tops: Ints
    splits: Ints
    depths: Ints
    mass: Floats
    leaf_of: Ints
    joined: bool

    @classmethod
    def of(cls, model: RuleModel) -> Self:
        """Cut a tree down, also to the depth that `max_rules` lets any rule have."""
        tree = model.tree
        mass, rows = expected_rows(tree, model.grown.node_proba), tree.rows.tolist()
        few, left = are_few(tree.rows).tolist(), tree.left.tolist()
        is_split = (tree.feature != LEAF).tolist()
        above_rules = (model.labelling.rule_of < 0).tolist()
        # `min_saving` is a share of what the deepest leaves lose, so it needs them.
        deepest = np.inf if model.limits.min_saving else _deepest(model)
        leaf_of, joined = np.full(tree.n_nodes, -1), False
        splits, masses = [], []
        # Each node is its top, its depth, and the branches that were left out above it.
        nodes: list[tuple[int, int, list[int]]] = [(0, 0, [])]
        for at, (top, depth, guests) in enumerate(nodes):
            masses.append(mass[top] + mass[guests].sum(axis=0) if guests else mass[top])
            node, opens = top, above_rules[top]
            while not opens and is_split[node] and depth < deepest:
                small, large = sorted((left[node], left[node] + 1), key=rows.__getitem__)
                opens = not few[small]
                joined |= few[small]
                if few[large]:
                    break
                if few[small]:
                    node, guests = large, [*guests, small]
            splits.append(node if opens else -1)
            if opens:
                children = (left[node], left[node] + 1)
                host = max(children, key=rows.__getitem__)
                nodes += [(x, depth + 1, guests if x == host else []) for x in children]
            else:
                leaf_of[[node, *guests]] = at
        tops, depths = np.array([node[:2] for node in nodes]).T
        leaf_of = leaf_of[tree.topmost(leaf_of >= 0)]
        return cls(model, tops, np.array(splits), depths, np.array(masses), leaf_of, joined)

    @property
    def exact(self) -> bool:
        """Whether it decides as the model's tree does, under any costs."""
        return not self.joined and not are_few(self.model.tree.rows[self.tops]).any()

    def figures(self, costs: CostMatrix, fitted: Fitted) -> dict[str, Any]:
        """Describe the shape and the leaves' rows by class. It names no column and no value.

        A rule of a few rows has only its decision. The rules with that one share a `pools` entry,
        if they have enough rows together.
        """
        model, is_leaf = self.model, self.splits < 0
        rows, mass = model.tree.rows[self.tops[is_leaf]], self.mass[is_leaf]
        few, decision = are_few(rows), model.labelling.decision[self.tops[is_leaf]]
        pools = {k: few & (decision == k) for k in np.unique(decision[few]).tolist()}
        return {
            "classes": [costs.classes.index(label) for label in model.policy.classes],
            "classOf": model.policy.class_of[_positions(costs, model)].tolist(),
            "classCounts": model.policy.class_counts.tolist(),
            "found": self._found(costs, (fitted.origin or fitted).rules),
            "splits": "".join(np.where(is_leaf, "0", "1")),
            "leaves": [
                int(k) if hidden else values
                for k, hidden, values in zip(decision, few, _shortened(mass, model), strict=True)
            ],
            "pools": {
                str(k): _shortened(mass[among].sum(axis=0, keepdims=True), model)[0]
                for k, among in pools.items()
                if not are_few(rows[among].sum())
            },
            "minSaving": float(model.limits.min_saving),
            "maxRules": None if model.limits.max_rules is None else int(model.limits.max_rules),
        }

    def _found(self, costs: CostMatrix, found: RuleModel | None) -> dict[str, Any] | None:
        """Give the terms that searched rules were `found` for, and the nodes within those rules."""
        if found is None or not (found.shaped and found.limits):
            return None
        policy = found.policy
        if policy.costs.columns or {*policy.costs.decisions} != {*costs.decisions}:
            return None
        return {
            "costs": policy.true_costs.values[:, _positions(costs, found)].tolist(),
            "shares": None if policy.priors is None else policy.priors.tolist(),
            "ends": "".join(np.where(found.labelling.rule_of[self.tops] < 0, "0", "1")),
        }

    def words(self) -> dict[str, Any]:
        """Give the conditions that a rule could come to have, and the nodes' sizes as fitted."""
        model, tree = self.model, self.model.tree
        named = self.depths <= _deepest(model)
        opened = self.splits[(self.splits >= 0) & (self.depths < _deepest(model))]
        lowest = dict(zip(self.tops.tolist(), self.splits.tolist(), strict=True))
        known = branch_conditions(
            tree, model.schema, np.isin(np.arange(tree.n_nodes), opened), lowest
        )
        tests = _Tests()
        numbers = [0, *(tests.number(*known[top]) for top in self.tops[named][1:].tolist())]
        few, sizes = are_few(tree.rows[self.tops]), self.mass.sum(axis=1).round().astype(int)
        return {
            "texts": tests.texts,
            "tests": tests.reaches,
            "textOf": numbers,
            "columns": tree.feature[opened].tolist(),
            "sizes": np.where(few, -1, sizes)[named].tolist(),
            "fitted": model.labelling.decision[self.tops].tolist(),
        }


class _Tests:
    """Each distinct condition's text, and what it lets through, by which rules are shortened.

    A reach is [low, high, bits, wider...]. The bits, in hexadecimal, are for a missing value, any
    other category, and then each known one. `wider` are the tests that drop one of two bounds.
    """

    def __init__(self) -> None:
        self.texts = ["All rows"]
        self.reaches: list[list[Any]] = [[None, None, "0"]]
        self._numbers: dict[tuple[object, ...], int] = {}

    def number(self, test: Condition, text: str | None = None) -> int:
        key = test.column, test.low, test.high, test.categories, test.other, test.missing
        if key not in self._numbers:
            reach = self._reach(test)
            self._numbers[key] = len(self.texts)
            self.texts.append(printable(text or str(test)))
            self.reaches.append(reach)
        return self._numbers[key]

    def _reach(self, test: Condition) -> list[Any]:
        if test.feature.kind == "category":
            passing = set(test.categories)
            flags = [test.missing, test.other, *(x in passing for x in test.feature.categories)]
            return [0, 0, f"{sum(flag << at for at, flag in enumerate(flags)):x}"]
        if test.low >= test.high:
            return [0, 0, f"{test.missing:x}"]
        ends = [x if np.isfinite(x) else None for x in (test.low, test.high)]
        wider = [] if None in ends else [replace(test, high=np.inf), replace(test, low=-np.inf)]
        return [*ends, f"{test.missing:x}", *map(self.number, wider)]


def _positions(costs: CostMatrix, model: RuleModel) -> list[int]:
    """Return where a model has each of the page's decisions."""
    return [model.policy.costs.decisions.index(label) for label in costs.decisions]


def _deepest(model: RuleModel) -> float:
    return np.inf if model.limits.max_rules is None else model.limits.max_rules - 1


def _shortened(values: Floats, model: RuleModel) -> list[list[float]]:
    """Return a table of a tree's numbers as lists, in few digits if that breaks no tie."""
    digits = 15 if model.grown.smoothing in ("none", "laplace", 0) else _DIGITS
    rounded = ([float(f"{x:.{digits}g}") for x in row] for row in values.tolist())
    return [[int(x) if x.is_integer() else x for x in row] for row in rounded]
