"""The stronger model whose probabilities a page of rules sums up."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from costhull._types import Array, Floats, Ints
from costhull.data.rows import Fold
from costhull.learners._blend import Blended, BlendPlan, fair_folds
from costhull.learners._greedy import Greedy, enough_folds
from costhull.learners._learner import Training
from costhull.model import Forecaster, lifted
from costhull.tree import MISSING, Bins, Recipe, make_criterion, node_probabilities

# This many held-out rows are enough to stop the boosting, and to weigh it against the forest.
_HELD_ROWS = 8_000
# Classes are nearly certain if the Brier score is under this share of that of knowing nothing.
_CERTAIN = 0.1
# The plain tree then teaches, unless its own score is over this many times the blend's.
_AS_GOOD = 1.6
_BLOCK_CELLS = 1 << 21
# The forest's trees times its rows, and its fewest and most trees.
_TREE_ROWS, _TREES = 500_000, (10, 100)
# A fold's tree only shows how far rules flatter their own rows, so it does this many times less.
LIGHTER = 4


@dataclass(frozen=True, eq=False)
class Teacher:
    """A model, with what its fitting showed.

    Attributes
    ----------
    model : what one would use without rules; `ask` asks it too, unless the teacher is `plain`.
    ask : gives the probabilities of rows of bins, each of which began as a row of the table.
    blended : costhull's own fit, whose forest says which rows are alike and which columns matter.
    held : held-out probabilities under the table's class shares, with their rows and weights.
    certain : whether the classes are nearly certain.
    real_only : whether it is asked about no made-up rows.
    plain : whether it is the plain tree. Made-up rows would blur its exact thresholds, and a
        wide search would only fit its few mistakes.
    """

    model: Forecaster
    ask: Callable[[Array, Ints], Floats]
    blended: Blended
    held: tuple[Floats, Ints, Floats]
    certain: bool
    real_only: bool = False
    plain: bool = False


def find_teacher(
    training: Training,
    folds: list[Fold],
    shuffled: bool,
    n_jobs: int | None,
    seed: int,
    light: bool,
) -> Teacher:
    """Fit a blend, or without folds a forest."""
    target, bins, lift = training.target, training.binned.bins, training.lift
    folds, untested = fair_folds(folds, target)
    n_rows, less = int(np.count_nonzero(target.weights)), LIGHTER if light else 1
    folds = enough_folds([] if untested else folds, n_rows, 1 if light else _HELD_ROWS)
    n_trees = max(int(np.clip(_TREE_ROWS // n_rows, *_TREES)) // less, _TREES[0] // 2)
    blended = BlendPlan(training, folds, shuffled, n_jobs, seed, n_trees).learn()
    _, _, proba, rows, weights = blended
    actual = target.codes[rows]
    held = lifted(proba, lift), rows, weights * (1 if lift is None else lift[actual])
    score = _brier(proba, actual, weights)
    shares = np.tile(target.class_counts / target.class_counts.sum(), (len(rows), 1))
    certain = score < _CERTAIN * _brier(shares, actual, weights)
    blend = replace(blended.blend, lift=lift)
    if certain and folds:
        plain = Greedy(Recipe(make_criterion("entropy", None, None)), None, "auto", n_jobs, seed)
        learnt = plain.on_folds(replace(training, lift=None), folds, keep=True)
        own = (
            _brier(
                node_probabilities(x.tree, learnt.smoothing)[x.leaves],
                target.codes[x.rows],
                x.weights,
            )
            for x in learnt.folds
        )
        if sum(own) < _AS_GOOD * score:
            proba = lifted(learnt.node_proba, lift)
            ask = _asking(lambda block: proba[learnt.tree.apply(block)], bins)
            return Teacher(blend, ask, blended, held, certain, real_only=True, plain=True)
    ask = _asking(lambda block: lifted(blend.vote(block), lift), bins)
    return Teacher(blend, ask, blended, held, certain)


def _brier(proba: Floats, actual: Ints, weights: Floats) -> float:
    return float(weights @ ((proba**2).sum(axis=1) - 2 * proba[np.arange(len(proba)), actual] + 1))


def _asking(vote: Callable[[Array], Floats], bins: Bins) -> Callable[[Array, Ints], Floats]:
    """Ask a model on values about bins, each by a value that it holds."""
    values, columns = np.where(bins.lows <= bins.highs, bins.lows, 0), np.arange(len(bins.lows))
    values[:, MISSING] = np.nan

    def ask(codes: Array, _: Ints) -> Floats:
        blocks = np.array_split(codes, codes.size // _BLOCK_CELLS + 1)
        return np.concatenate([vote(values[columns, block]) for block in blocks])

    return ask
