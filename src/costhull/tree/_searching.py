"""Searching for the cheapest small tree, on rows that carry their own expected costs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from costhull._threads import poll
from costhull._types import Array, Floats, Ints
from costhull.tree._rule_kernel import NODE, Searcher
from costhull.tree._slots import Slots
from costhull.tree._structure import LEAF

# A rule must save this share of the tree's expected regret. Less buys little but rules.
LEAST_SAVING = 0.001
# Unless a size is asked for, going past a page of rules must save this much with each doubling.
# Going past a full page counts as one doubling more.
_PAGE, _FULL_PAGE, _DOUBLING = 24, 40, 0.03
MOST_RULES, _DEEPEST = 4096, 48
# Of what a rule must save: what each further category in a set must, and what a cut may lose at
# the end of its range. Rounding goes at most halfway there, and so loses a quarter of that.
_LISTING, _SLACK = 0.25, 1.0
# How many greedy trees are tried: between these, as the kernel's work allows, and on a table so
# small that it takes no time, more.
_EFFORTS, _WORK, _NO_TIME = (4, 16), 3e8, 3e7
# Beneath the rules, a split must remove this share of the entropy that is left.
_LEAST_INFORMATION = 3e-4

ONE_LEAF = np.zeros(1, dtype=NODE)
ONE_LEAF["column"] = LEAF


@dataclass(frozen=True, eq=False)
class Ground:
    """Where a search runs, and within what limits.

    `support` is what each row gives to a rule, which needs 1 in all. If it `trims`, the size is
    the search's to choose. If `greedy`, the first tree stands unless it needs too many rules.
    """

    slots: Slots
    support: Floats
    max_depth: int | None
    max_rules: int | None
    min_saving: float
    trims: bool
    greedy: bool

    def searcher(self, regrets: Floats, votes: Floats | None) -> Searcher:
        """Return the kernel, loaded with the rows."""
        fields = [regrets] if votes is None else [regrets, votes]
        width = 2 + sum(x.shape[1] for x in fields)
        vectors = np.zeros((len(regrets), width + -width % 4), dtype=np.float32)
        vectors[:, 0], vectors[:, 1], vectors[:, 2:width] = 1, self.support, np.hstack(fields)
        depth = _DEEPEST if self.max_depth is None else min(self.max_depth, _DEEPEST)
        k = regrets.shape[1]
        return Searcher(self.slots, vectors, k, width - 2 - k, depth)


class Search:
    """A search under one set of costs. Its trees are arrays of the kernel's nodes.

    `regrets` is (rows, choices): what each row is expected to lose if its rule makes each choice.
    Splits that tell the rows' `votes` apart are tried first; by default a row votes for its
    cheapest choice, with what it has at stake. Monotone columns need the choices' `order`, from
    that which suits the first class best.
    """

    def __init__(
        self,
        ground: Ground,
        regrets: Floats,
        votes: Floats | None = None,
        order: Ints | None = None,
    ) -> None:
        self._ground, self._most = ground, min(ground.max_rules or MOST_RULES, MOST_RULES)
        self._order = np.arange(regrets.shape[1]) if order is None else order
        regrets = regrets[:, self._order]
        cheapest = regrets.argmin(axis=1)
        least = regrets[np.arange(len(regrets)), cheapest]
        regrets = regrets - least[:, None]
        unit = float(regrets.sum(axis=0).min()) or 1.0
        # A choice that costs one row more than a single rule costs all of them is never made.
        regrets, self._floor = np.minimum(regrets / unit, 2), float(least.sum() / unit)
        if votes is not None:
            votes = votes / (votes.sum() or 1.0)
        elif regrets.shape[1] > 2:
            made = np.bincount(cheapest, minlength=regrets.shape[1]) > 0
            votes = np.zeros_like(regrets)
            votes[np.arange(len(votes)), cheapest] = regrets @ (made / made.sum())
        self._kernel, self._loss = ground.searcher(regrets, votes), 0.0

    @property
    def _charge(self) -> float:
        return max(self._ground.min_saving * (self._floor + self._loss), 1e-5)

    def best(self, guide: Array | None = None) -> Array:
        """Return the cheapest tree found, with as many rules as pay. A `guide` saves some time."""
        nodes = self._best(guide)
        nodes["decision"] = self._order[nodes["decision"]]
        return nodes

    def _best(self, guide: Array | None) -> Array:
        nodes, effort = guide, float(_EFFORTS[0])
        if nodes is None:
            nodes = self._solve(ONE_LEAF, 1)
            if self._ground.greedy and len(self._losses) < self._most:
                return self._bent(nodes, moves=False)
            work = self._kernel.work + 1
            effort = max(float(np.clip(_WORK / work, *_EFFORTS)), _NO_TIME / work)
            nodes = self._polished(self._solve(ONE_LEAF, effort))
        else:
            self._solve(nodes, 0)
        for _ in range(1 + (effort >= 8)):
            nodes = self._polished(self._solve(nodes, min(max(effort / 8, 1), 8)))
        if self._ground.trims and len(self._losses) > _PAGE:
            costs = np.maximum(self._floor + self._losses[_PAGE - 1 :], 1e-12)
            sizes = _PAGE + np.arange(len(costs))
            doublings = np.log2(sizes) + (sizes > _FULL_PAGE)
            self._most = _PAGE + int(np.argmin(np.log(costs) + _DOUBLING * doublings))
            nodes = self._polished(self._solve(nodes, 1))
        return self._bent(nodes, moves=False)

    def _bent(self, nodes: Array, *, moves: bool = True) -> Array:
        """Return a tree with the same shape and choices, and its splits chosen again."""
        poll()
        nodes, charge = nodes.copy(), self._charge
        # A plain teacher's thresholds are exact, and may move only through gaps.
        slack = charge * (_SLACK / 100 if self._ground.greedy else _SLACK)
        self._kernel.refine(nodes, _LISTING * charge, slack, moves)
        return nodes

    def _solve(self, guide: Array, effort: float) -> Array:
        poll()
        losses = self._kernel.solve(
            guide, self._most, self._charge, _LISTING * self._charge, effort
        )
        self._losses, self._loss = losses, float(losses[-1])
        return self._kernel.tree(len(losses))

    def _polished(self, nodes: Array) -> Array:
        """Choose the splits again and relabel, for as long as that helps."""
        for _ in range(2):
            before, value = nodes, self._loss + self._charge * len(nodes) / 2
            nodes = self._solve(self._bent(before), 0)
            # Moving a split can leave a rule beneath it too thin, and so lose it.
            if self._loss + self._charge * len(nodes) / 2 > value + self._charge / 100:
                return self._solve(before, 0)
        return nodes


def deepen(ground: Ground, rules: Array, mass: Floats) -> tuple[Array, Ints]:
    """Grow on beneath the rules without the costs, given each row's `mass` in each class.

    Return the whole tree, and its nodes that are the rules.
    """
    poll()
    # Other costs tend to make a rare class dear, so it counts for more.
    votes = mass / np.sqrt(mass.sum(axis=0).clip(1e-300))
    votes /= votes.sum()
    own = entr(votes).sum(axis=1) - entr(votes.sum(axis=1))
    charge = max(_LEAST_INFORMATION * own.sum(), 1e-6)
    kernel = ground.searcher(-own[:, None], votes)
    losses = kernel.solve(rules, 2 * MOST_RULES, charge, _LISTING * charge, 1, True)
    nodes = kernel.tree(len(losses))
    pairs, ends = [(0, 0)], []
    for rule, node in pairs:
        if LEAF in (rules["column"][rule], nodes["column"][node]):
            ends.append(node)
        else:
            pairs += [(rules["left"][rule] + x, nodes["left"][node] + x) for x in (0, 1)]
    return nodes, np.array(ends)
