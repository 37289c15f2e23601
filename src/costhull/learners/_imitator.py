"""A tree that makes a forest's decisions."""

import numpy as np
from sklearn.utils import check_random_state

from costhull._errors import InputError
from costhull._threads import map_threads
from costhull._types import Floats
from costhull.costs import CostMatrix
from costhull.data.rows import Fold
from costhull.learners._forest import ForestPlan, Woods
from costhull.learners._learner import Course, FoldTree, Learner, Learnt
from costhull.tree import Grown, Lesson, imitate, in_use, make_up_rows

# The value of `smoothing_` when the probabilities are a forest's.
FROM_FOREST = "forest"
MADE_UP_ROWS = 60_000
MAX_MADE_UP_CELLS = 30_000_000
_NEIGHBOUR_TREES = 20


class Imitator(Learner):
    """Fits a forest, asks it about made-up rows, and grows a tree that decides as it does."""

    reads_costs = True
    refuses = (
        "criterion",
        "criterion_options",
        "smoothing",
        "split_penalty",
        "growth_weight",
        "multiway",
        "pruning",
    )

    def learn(self, course: Course) -> Learnt:
        if course.on_row_costs:
            raise InputError(
                "effort='high' shapes the tree to a cost matrix, so it does not take row_costs. "
                "Write the costs as formulas in X's columns, or use effort='normal'."
            )
        training, policy = course.training, course.policy
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        teacher = ForestPlan.usual(self.n_jobs, seed)
        woods = teacher.grow(training)
        if course.constrain is not None:
            # The tree aims at the decisions that the forest would make under the constraints.
            policy = course.constrain(*woods.out_of_bag())
        costs = CostMatrix.zero_one(training.target.classes.tolist())
        if policy is not None:
            costs = policy.deciding_costs.adjust(in_use(np.ones(len(policy.classes)), policy))

        def teach(woods: Woods) -> tuple[Grown, Floats]:
            rng, rows = np.random.default_rng(seed), woods.training
            lesson, bins = _lesson(woods, rng), rows.binned.bins
            return imitate(lesson, rows.sample(), bins, self.recipe, costs, course.profiles, rng)

        def on_fold(fold: Fold) -> FoldTree:
            return FoldTree.of(training, fold, *teach(teacher.grow(training.within(fold))))

        grown, proba = teach(woods)
        about = "Growing a tree on each fold" if course.folds else None
        folds = map_threads(on_fold, course.folds, 1, about)
        return Learnt(grown.on_values(training.binned.bins), proba, FROM_FOREST, folds)


def _lesson(woods: Woods, rng: np.random.Generator) -> Lesson:
    """Return the real rows and made-up ones, with the forest's probabilities."""
    binned, target = woods.training.binned, woods.training.target
    real = np.flatnonzero(target.weights)
    # A few rows can only be blended in so many ways.
    n_rows = min(MADE_UP_ROWS, 200 * len(real), MAX_MADE_UP_CELLS // binned.codes.shape[1])
    trees = woods.on_bins.trees[:_NEIGHBOUR_TREES]
    codes, weights = make_up_rows(binned, target.codes, target.weights, trees, n_rows, rng)
    codes = np.concatenate([binned.codes[real], codes])
    own = target.weights[real] * (len(real) / target.weights.sum())
    weights = np.concatenate([own, weights * n_rows])
    return Lesson(codes, woods.on_bins.vote(codes) * weights[:, None])
