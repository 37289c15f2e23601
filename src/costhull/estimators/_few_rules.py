"""Setting constraints on a tree, and choosing its rules when it may have only a few.

Rules that were chosen for a bound meet it only just. If on the folds they just miss it, the next
step is a whole rule, and a small tree may collapse to one decision. So rules that aim a little
beyond the bound are tried too.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, cast

import numpy as np

from costhull._errors import InputError
from costhull._types import Floats, Ints
from costhull.decisions import HeldOut, Policy, constrain
from costhull.estimators._fitting import Fitting
from costhull.learners import Course, FoldTree, Learnt
from costhull.model import Limits, OneTree
from costhull.tree import LEAF, Profile, in_order, node_probabilities, pool

# The shares of each constraint's leeway that are given up, in turn.
_MARGINS = (0.0, 0.03, 0.07, 0.15, 0.3, 0.5, 0.65, 0.8, 0.9)


@dataclass(frozen=True, eq=False)
class Attempt:
    """A tree with each training row's leaf, and the folds' trees.

    Its splits at `stops` are given up, and those at `fold_stops` in the folds' trees. If they were
    cut back by prices, `aim` has those.
    """

    fitting: Fitting
    grown: OneTree
    leaves: Ints
    folds: list[FoldTree]
    aim: Policy | None = None
    stops: Ints | None = None
    fold_stops: list[Ints] | None = None

    @classmethod
    def of(
        cls, fitting: Fitting, course: Course, profiles: dict[str, Profile], learnt: Learnt
    ) -> Self:
        """Take what a learner gave."""
        tree, people, schema = learnt.tree, course.people, course.training.binned.bins.schema
        uneven = not np.array_equal(people, course.whole.weights)
        leaves = course.leaves(tree) if uneven or fitting.constrained else np.empty(0, np.intp)
        if uneven:
            rows = np.bincount(leaves, people, tree.n_nodes)[tree.leaves]
            tree = replace(tree, leaf_rows=rows.astype(np.float64))
        proba = in_order(tree, learnt.node_proba, schema)
        grown = OneTree(schema, [tree], [proba], learnt.smoothing, profiles)
        stops = None if learnt.rules is None else learnt.rules[tree.feature[learnt.rules] != LEAF]
        return cls(fitting, grown, leaves, learnt.folds, None, stops)

    @cached_property
    def _fold_probas(self) -> list[Floats]:
        smoothing, schema = self.grown.smoothing, self.grown.schema
        return [
            in_order(
                x.tree,
                node_probabilities(x.tree, smoothing) if x.proba is None else x.proba,
                schema,
            )
            for x in self.folds
        ]

    def held_out(self) -> HeldOut:
        """Summarise what the folds' rules say of their test rows, and its own of its own."""
        if not self.folds:
            raise InputError(
                "Constraints are set on folds, but these rows make none. Give more rows, or more "
                "than one group or time."
            )
        none, grown, folds = np.empty(0, dtype=np.intp), self.grown, self.folds
        pairs = zip(folds, self._fold_probas, self.fold_stops or [none] * len(folds), strict=True)
        proba = [pool(x.tree, own, stops, grown.schema)[0][x.leaves] for x, own, stops in pairs]
        own = pool(
            grown.tree, grown.node_proba, none if self.stops is None else self.stops, grown.schema
        )[0]
        rows, weights = (
            np.concatenate(x) for x in zip(*((x.rows, x.weights) for x in folds), strict=True)
        )
        return self.fitting.hold_out(np.concatenate(proba), rows, weights, own[self.leaves])

    def cutting_back(self, limits: Limits) -> "Callable[[float], Attempt]":
        """Return what cuts the trees back, by prices that leave a share of the leeway unused."""
        grown, policy = self.grown, self.fitting.policy
        assert policy is not None
        aim = partial(constrain, policy, self.fitting.constraints, self.held_out())

        def cut(margin: float) -> Attempt:
            stops = partial(
                limits.stops, policy=(prices := aim(spare=margin)), profiles=grown.profiles
            )
            folds = [stops(x.tree, y) for x, y in zip(self.folds, self._fold_probas, strict=True)]
            return replace(
                self, aim=prices, stops=stops(grown.tree, grown.node_proba), fold_stops=folds
            )

        return cut


def choose_rules(attempts: Callable[[float], Attempt]) -> tuple[Attempt, HeldOut]:
    """Return the attempt that is cheapest once it keeps the constraints, and its held-out rows."""
    first = attempts(0.0)
    least, best = float("inf"), (first, first.held_out())
    for margin in _MARGINS:
        with suppress(InputError):
            attempt = attempts(margin) if margin else first
            held_out, fitting = attempt.held_out() if margin else best[1], attempt.fitting
            keeping = partial(constrain, cast(Policy, fitting.policy), fitting.constraints)
            cost = _cost(policy := keeping(held_out), held_out)
            if better := cost < least:
                least, best = cost, (attempt, held_out)
            # Rules that needed no push are not helped by a wider margin.
            if attempt.aim is not None and cost <= _cost(attempt.aim, held_out):
                break
            if attempt.aim is None and not better:
                own = replace(cast(HeldOut, held_out.trained), evidence=held_out.evidence)
                if policy.held_out_cost(own) <= keeping(own).held_out_cost(own):
                    break
    return best


def _cost(policy: Policy, held_out: HeldOut) -> float:
    """Add the folds' cost to the final tree's own, as either may be the one that collapses."""
    assert held_out.trained is not None
    return policy.held_out_cost(held_out)[0] + policy.held_out_cost(held_out.trained)[0]
