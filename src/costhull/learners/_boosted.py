"""Boosting on every fold at once, until the held-out rows stop gaining."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from costhull._progress import track
from costhull._threads import map_threads
from costhull._types import Floats, Ints
from costhull.data.rows import Fold
from costhull.learners._learner import Training
from costhull.model import LEAST_LOG
from costhull.tree import Boosted, Boosting, Pace, scores_as_logs

_TREES_A_STEP = 10
_MOST_STEPS = 100
# A step counts as progress if it takes this share off the held-out log loss.
_PROGRESS = 1e-4


def boost(
    training: Training, folds: list[Fold], refit: bool, n_threads: Callable[[], int], seed: int
) -> tuple[list[Boosted], Floats]:
    """Return the sums of trees to average, and their logs for the folds' test rows, end to end.

    The sums are the folds' own, or with `refit` one that is grown as far on all rows. All stop
    together, as a fold that stopped where its own test rows did best would flatter itself.
    """
    target, c = training.target, len(training.by_class)
    weights, everything = target.weights, np.flatnonzero(target.weights)
    pace = Pace.of(len(everything), training.binned.codes.shape[1], c)
    # A row that counts many cases varies by chance less than one that merely weighs as much.
    spread = float((weights @ target.units.case_weights) / (weights @ weights))
    pace = replace(pace, penalty=pace.penalty * min(spread, 1.0))

    def begin(rows: tuple[Ints, Floats, Ints], seed: int) -> Boosting:
        return Boosting(training.binned, target.codes, c, rows, pace, seed)

    def on_fold(at: int) -> Boosting:
        fold, used = folds[at], folds[at].train_weights > 0
        return begin((fold.train[used], fold.train_weights[used], fold.test), seed + at)

    def advance(growing: list[Boosting], at: int) -> tuple[float, Floats]:
        growing[at].advance(_TREES_A_STEP)
        logs, fold = scores_as_logs(growing[at].scores, c).clip(LEAST_LOG), folds[at]
        actual = logs[np.arange(len(logs)), target.codes[fold.test]]
        return -float((actual * fold.test_weights).sum()), logs

    growing = map_threads(on_fold, range(len(folds)), n_threads())
    least, best, held = np.inf, 0, list[Floats]()
    for step in track(range(1, _MOST_STEPS + 1), "Boosting", _MOST_STEPS):
        results = map_threads(partial(advance, growing), range(len(folds)), n_threads())
        loss = sum(loss for loss, _ in results)
        if loss < least * (1 - _PROGRESS * (step - best)):
            least, best, held = loss, step, [logs for _, logs in results]
        elif step - best >= 4 + step // 10:
            break
    if refit:
        growing = [begin((everything, weights[everything], everything[:0]), seed)]
        for _ in range(best):
            growing[0].advance(_TREES_A_STEP)
    return [x.kept(best) for x in growing], np.concatenate(held)
