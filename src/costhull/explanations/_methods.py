"""How each kind of model is explained: a single tree, a forest or a blend, and any other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from costhull._types import Floats, Ints
from costhull.decisions import expected_costs
from costhull.explanations._axes import Axis, innermost
from costhull.explanations._change_kernel import rank
from costhull.explanations._changes import Changes
from costhull.explanations._credits import ForestCredits, TreeCredits, log_odds, swapped_credits
from costhull.explanations._guided import Guide
from costhull.explanations._nearest import Paths, find_nearest
from costhull.explanations._probe import Probe, Reply
from costhull.explanations._scan import scan
from costhull.model import Forest, OneTree, RuleModel

# A column is no reason if its part is below this share of the greatest.
_SLIGHT = 0.05


@dataclass(frozen=True, eq=False)
class Finding:
    """What speaks for some rows' decisions.

    Attributes
    ----------
    pairs : (rows, 2), the classes that speak most for each decision, and most against.
    parts, baseline : (rows, axes) and (rows,), which add up to those classes' log-odds.
    merits : (rows, axes), how good a reason each column is. It is none unless this is above 0.
    bounds : (rows, axes) twice, between which a tree's rule holds.
    """

    pairs: Ints
    parts: Floats
    baseline: Floats
    merits: Floats
    bounds: tuple[Floats, Floats] | None = None

    def ranked(self, n: int) -> Ints:
        """Return (rows, n): the axes that are the best reasons, and then -1."""
        return rank(np.ascontiguousarray(self.merits), n, 0 if self.bounds else _SLIGHT)


class Method(Protocol):
    """What is known of a model. It does not hold the model, so that it can be kept beside it."""

    axes: Sequence[Axis]

    def study(self, changes: Changes, thorough: bool, whole: bool) -> Finding:
        """Find the rows' reasons, and their `changes`. The parts must add up if `whole`."""


def choose_method(probe: Probe) -> Method:
    """Get to know a model."""
    grown = probe.fitted.grown
    if isinstance(grown, OneTree):
        return _OfTree(probe, grown)
    return _OfForest(probe, grown) if isinstance(grown, Forest) and probe.axes else _OfAny(probe)


class _OfTree:
    def __init__(self, probe: Probe, grown: OneTree) -> None:
        self.axes, self._grown, self._paths = probe.axes, grown, Paths(grown, probe.axes)
        self._credits = TreeCredits.of(probe.fitted, grown, probe.axes)

    def study(self, changes: Changes, thorough: bool, whole: bool) -> Finding:
        probe, fitted = changes.probe, changes.probe.fitted
        by_rules = probe.row_costs is None and fitted.proxy is None
        rules = fitted.rules if by_rules and probe.places.policy is fitted.policy else None
        find_nearest(changes, self._paths, None if probe.places.capped else rules)
        nodes = leaves = self._grown.apply(probe.table(changes.rows, changes.own))
        if rules is not None:
            nodes = rules.labelling.rule_nodes[rules.labelling.rule_of[leaves]]
        holder, rival = _contest(changes, self._credits.proba[:1])
        pairs = changes.now.pairs(holder, rival)
        parts, baseline = self._credits(nodes, pairs)
        tested, low, high = self._conditions(nodes, rules)
        merits = np.where(tested, parts, -np.inf)
        by_amount = _amount_merits(changes, holder, rival, pairs)
        for at in np.flatnonzero(by_amount.any(axis=0) if rules is None else ()).tolist():
            merits[:, at] = np.where(tested[:, at], parts[:, at], 0) + by_amount[:, at]
        amounts = rules and rules.labelling.by_amount
        for at, axis in enumerate(self.axes):
            if rules and amounts and axis.name in amounts.columns and not axis.is_category:
                # Where a rule chooses by an amount, that is one more of its conditions.
                rows = np.flatnonzero(rules.labelling.decision[nodes] < 0)
                merits[rows, at] = np.maximum(parts[rows, at] + by_amount[rows, at], 1e-9)
                cutoffs = amounts.cutoffs[nodes[rows]]
                below = cutoffs < changes.own[rows, at, None]
                last = cutoffs.max(axis=1, where=below, initial=-np.inf)
                following = cutoffs.min(axis=1, where=~below, initial=np.inf)
                low[rows, at] = np.maximum(low[rows, at], last)
                high[rows, at] = np.minimum(high[rows, at], following)
        if merits.size:
            # A rule's conditions are why it holds, so its best is a reason even if all are mild.
            rows, best = np.arange(len(nodes)), merits.argmax(axis=1)
            merits[rows, best] = np.where(np.isfinite(merits[rows, best]), np.inf, 0)
        if whole:
            parts, baseline = self._credits(leaves, pairs)
        return Finding(pairs, parts, baseline, merits, (low, high))

    def _conditions(self, nodes: Ints, rules: RuleModel | None) -> tuple[Floats, Floats, Floats]:
        """Return (rows, axes) thrice: whether each row's rule tests an axis, and its bounds."""
        distinct, index = np.unique(nodes, return_inverse=True)
        tested = np.zeros((len(distinct), len(self.axes)), bool)
        low, high = np.full(tested.shape, -np.inf), np.full(tested.shape, np.inf)
        axis_of = {x.name: at for at, x in enumerate(self.axes) if x.place >= 0}
        for row, node in enumerate(distinct.tolist()):
            if rules is None:
                conditions = tuple(gate.condition for gate in self._paths.gates(node).values())
            else:
                conditions = rules.rules[int(rules.labelling.rule_of[node])].conditions
            for condition in conditions:
                cell = row, axis_of[condition.column]
                tested[cell], low[cell], high[cell] = True, condition.low, condition.high
        return tested[index], low[index], high[index]


class _OfForest:
    def __init__(self, probe: Probe, forest: Forest) -> None:
        self.axes, self._guide = probe.axes, Guide.of(probe, forest.gains)
        self._credits = ForestCredits.of(probe, forest, innermost(probe.fitted))

    def study(self, changes: Changes, thorough: bool, whole: bool) -> Finding:
        holder, rival = _contest(changes, self._credits.usual)
        pairs = changes.now.pairs(holder, rival)
        block = changes.probe.table(changes.rows, changes.own).block
        parts, baseline = self._credits(block, changes.now.proba, pairs)
        merits = parts + _amount_merits(changes, holder, rival, pairs)
        self._guide.search(changes)
        if thorough:
            scan(changes, merits)
        return Finding(pairs, parts, baseline, merits)


class _OfAny:
    def __init__(self, probe: Probe) -> None:
        self.axes = probe.axes

    def study(self, changes: Changes, thorough: bool, whole: bool) -> Finding:
        fitted, now = changes.probe.fitted, changes.now
        shares = fitted.class_counts if fitted.priors is None else fitted.priors
        holder, rival = _contest(changes, (shares / shares.sum())[None])
        pairs = now.pairs(holder, rival)
        parts, baseline = np.zeros(changes.own.shape), log_odds(now.proba, pairs)
        if any(axis.place >= 0 for axis in self.axes):
            parts, baseline = swapped_credits(changes.probe, changes.rows, now.proba, pairs)
        merits = parts + _amount_merits(changes, holder, rival, pairs)
        scan(changes, merits)
        return Finding(pairs, parts, baseline, merits)


def _contest(changes: Changes, usual: Floats) -> tuple[Ints, Ints]:
    """Return each row's decision, and the one against which its reasons speak.

    That is the one that is wanted, or else the runner-up. But a decision that is no class, such as
    a review, lies between others, so it is set against what the `usual` row would get.
    """
    now = changes.now
    made, rival = now.made, now.cheapest_but(now.made)
    extra = changes.probe.fitted.policy.class_of[made] < 0
    if extra.any():
        plain = expected_costs(np.repeat(usual, len(made), axis=0), now.cells).argmin(axis=1)
        rival = np.where(extra & (plain != made), plain, rival)
    return made, rival if changes.wanted < 0 else np.where(
        made == changes.wanted, rival, changes.wanted
    )


def _amount_merits(changes: Changes, holder: Ints, rival: Ints, pairs: Ints) -> Floats:
    """Return how far each amount lowers the log-odds that a decision needs, beside a usual one."""
    probe, now, rows = changes.probe, changes.now, np.arange(len(pairs))[:, None]
    merits = np.zeros(changes.own.shape)
    slopes = {} if probe.row_costs is not None else probe.places.policy.deciding_costs.slopes
    for at, axis in enumerate(probe.axes):
        if axis.name in slopes and axis.histogram is None:
            # It has a part in the decision, though nothing shows which way.
            merits[:, at] = 1e-9
        elif axis.name in slopes and not axis.is_category:
            stakes = now.stakes(holder, rival)[rows, pairs] * [1, -1]
            slope = Reply(holder, now.proba, slopes[axis.name]).stakes(holder, rival)[rows, pairs]
            usual = stakes + slope * [1, -1] * (axis.middle - changes.own[:, [at]])
            least = 1e-6 * np.abs(stakes).max(axis=1, keepdims=True) + 1e-300
            merits[:, at] = np.log(np.maximum(stakes, least) / np.maximum(usual, least)) @ [1, -1]
    return merits
