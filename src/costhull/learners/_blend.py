"""Fitting the blend's members on the same folds, and keeping those that help."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from costhull._threads import count_threads, thread_pool
from costhull._types import Bools, Floats, Ints, Label
from costhull.data.rows import Fold, Target
from costhull.learners._boosted import boost
from costhull.learners._forest import ForestPlan, Woods
from costhull.learners._learner import Training
from costhull.learners._smooth import fit_smooth, place_bumps
from costhull.learners._stacking import fit_stack, forest_alone
from costhull.model import MEMBERS, Blend, Smooth, Stack, floored_logs
from costhull.tree import Boosted

# Past this many rows a class, the forest and the smooth member would take longer than boosting. So
# they are tried small first, and get their full size only if they earn a good share of the weights.
_MANY_ROWS = 5_000
_FEW_TREES, _FOREST_SHARE = 24, 0.4
_CENTRES, _FEW_CENTRES, _SMOOTH_SHARE = 800, 128, 0.1
# A short table's trees take little time, and more of them settle a rare class's small chances.
_TREES, _TREE_ROWS = (100, 300), 2_000_000
# Trees times rows, which bounds the time and the file for a very long table.
_MOST_TREE_ROWS = 20_000_000
_FEWEST_CASES = 5
_TUNING_CELLS = 24_000


class Blended(NamedTuple):
    """A blend, its forest as grown, and its held-out probabilities with their rows and weights."""

    blend: Blend
    woods: Woods
    proba: Floats
    rows: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class BlendPlan:
    """A blend's rows and settings.

    If the folds are `shuffled`, the forest is judged out of bag, and the folds' boosted trees are
    kept. Other folds, such as those by time, say something that only they can test. A blend that
    only teaches has a forest of `teaching_trees`, and no smooth member: that gives no better rules.
    """

    training: Training
    folds: list[Fold]
    shuffled: bool
    n_jobs: int | None
    seed: int
    teaching_trees: int | None = None

    @property
    def rows(self) -> Ints:
        """The folds' test rows, end to end."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def weights(self) -> Floats:
        """The weights of `rows`."""
        return np.concatenate([fold.test_weights for fold in self.folds])

    # On one thread, the matrices' sums come out the same whatever the machine allows.
    @threadpool_limits.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
    def learn(self) -> Blended:
        """Fit the members and weigh them. Without folds, it is the forest alone."""
        n_rows = int(np.count_nonzero(self.training.target.weights))
        most = max(_MOST_TREE_ROWS // n_rows, _FEW_TREES)
        n_trees = self.teaching_trees or min(int(np.clip(_TREE_ROWS // n_rows, *_TREES)), most)
        if not self.folds:
            woods = ForestPlan.usual(self.n_jobs, self.seed, n_trees).grow(self.training)
            blend = _kept(woods, forest_alone(len(self.training.by_class)), [], None)
            proba, rows = woods.out_of_bag()
            return Blended(blend, woods, proba, rows, self.training.target.weights[rows])
        training, target, rows = self.training, self.training.target, self.rows
        # The rows keep their weights' proportions, and count as the cases that they are.
        cases = self.weights * (
            self.weights.sum() / (self.weights @ target.units.case_weights[rows])
        )
        logs: dict[str, Floats] = {}
        trial = n_rows > _MANY_ROWS * len(training.by_class) and not self.teaching_trees
        n_threads = count_threads(self.n_jobs)
        aside = replace(self, n_jobs=max(n_threads // 2, 1))

        def others() -> tuple[Woods, Smooth | None]:
            woods, logs["forest"] = aside.forest(_FEW_TREES if trial else n_trees)
            return woods, aside.smooth(woods, _FEW_CENTRES if trial else _CENTRES, logs)

        # They have half of the threads while boosting begins, which then gets them all.
        with thread_pool(1) as pool:
            pending = pool.submit(others)
            if n_threads == 1:
                pending.result()

            def spare() -> int:
                return n_threads if pending.done() else n_threads - n_threads // 2

            boosted, held = boost(training, self.folds, not self.shuffled, spare, self.seed)
            (woods, smooth), logs["boosting"] = pending.result(), held
        logs = {name: logs[name] for name in MEMBERS if name in logs}
        tried = stack = fit_stack(logs, target.codes[rows], cases)
        more_trees = (
            trial and n_trees > _FEW_TREES and tried.shares.get("forest", 0) >= _FOREST_SHARE
        )
        more_centres = trial and tried.shares.get("smooth", 0) >= _SMOOTH_SHARE
        if more_trees:
            woods, logs["forest"] = self.forest(n_trees)
        if more_centres:
            smooth = self.smooth(woods, _CENTRES, logs)
        if more_trees or more_centres:
            stack = fit_stack(logs, target.codes[rows], cases)
        blend = _kept(woods, stack, boosted, smooth)
        return Blended(blend, woods, stack.proba(logs), rows, self.weights)

    def forest(self, n_trees: int) -> tuple[Woods, Floats]:
        """Grow the forest, and return it with its logs for `rows`."""
        training = self.training
        # The stack calibrates it again, so fewer rows serve for its own calibration.
        rows = _TUNING_CELLS // len(training.by_class)
        plan = replace(ForestPlan.usual(self.n_jobs, self.seed, n_trees), tuning_rows=rows)
        woods = plan.grow(training)
        if not self.shuffled:
            codes = training.binned.codes
            proba = [plan.grow(training.within(x)).on_bins.vote(codes[x.test]) for x in self.folds]
            return woods, floored_logs(np.concatenate(proba))
        counts, (found, voted) = training.target.class_counts, woods.out_of_bag()
        every = np.tile(counts / counts.sum(), (len(training.target.codes), 1))
        every[voted] = found
        return woods, floored_logs(every[self.rows])

    def smooth(self, woods: Woods, n_centres: int, logs: dict[str, Floats]) -> Smooth | None:
        """Fit the smooth member, if the table allows one, and add its `logs`."""
        if self.teaching_trees:
            return None
        rng = np.random.default_rng(self.seed)
        # Bumps go up and down, so they leave the monotone columns to the other members.
        free = woods.on_bins.schema.directions == 0
        bumps = place_bumps(self.training, woods.on_bins.gains * free, n_centres, rng)
        if bumps is None:
            return None
        n_threads = count_threads(self.n_jobs)
        smooth, logs["smooth"] = fit_smooth(self.training, bumps, self.folds, n_threads)
        return smooth


def _kept(woods: Woods, stack: Stack, boosted: list[Boosted], smooth: Smooth | None) -> Blend:
    forest = woods.on_values()
    return Blend(
        **vars(forest if "forest" in stack.weights else replace(forest, trees=[], node_probas=[])),
        edges=woods.training.binned.bins.for_new_rows(),
        boosted=boosted if "boosting" in stack.weights else [],
        smooth=smooth if "smooth" in stack.weights else None,
        stack=stack,
        importance=woods.on_bins.gains,
    )


def fair_folds(folds: list[Fold], target: Target) -> tuple[list[Fold], list[Label]]:
    """Return the folds that learn every class, and the classes that none of them then tests.

    Members that never saw a class say nothing about those that have, so the other folds would
    mislead. A class of very few rows misleads too little to count.
    """
    c, cases = len(target.classes), target.weights / target.units.case_weights.clip(1e-300)
    matters = np.bincount(target.codes, cases, c) >= _FEWEST_CASES

    def has(rows: Ints, weights: Floats) -> Bools:
        return np.bincount(target.codes[rows], weights, c) > 0

    fair = [x for x in folds if has(x.train, x.train_weights)[matters].all()]
    tested = np.any([np.zeros(c, bool), *(has(x.test, x.test_weights) for x in fair)], axis=0)
    return fair, target.classes[matters & ~tested].tolist()
