"""A page of rules: the cheapest small tree for a teacher's probabilities."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.utils import check_random_state

from costhull._threads import count_threads, map_threads
from costhull._types import Array
from costhull.data.rows import Fold
from costhull.decisions import Policy
from costhull.learners._aiming import Aiming
from costhull.learners._given import given_teacher
from costhull.learners._learner import Course, FoldTree, Learner, Learnt, Training
from costhull.learners._pupil import Pupil
from costhull.learners._screening import screened
from costhull.learners._teacher import find_teacher
from costhull.model import Outlook
from costhull.tree import Tree, weigh_classes

# The value of `smoothing_` when the probabilities are a teacher's.
TAUGHT = "teacher"
# A longer table is sampled. Its rules are then still counted on all rows.
_MOST_ROWS, _MOST_CELLS = 200_000, 10_000_000
_CALIBRATING_FOLDS = 3


class Taught(Learner):
    """Fits a teacher, asks it about real and made-up rows, and searches for the rules."""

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

    def wants_folds(self, weight: float) -> bool:
        return True

    def learn(self, course: Course) -> Learnt:
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        policy, n_threads = course.policy, count_threads(self.n_jobs)
        assert policy is not None
        pupil = self._pupil(course, None, seed)
        outlook = Outlook.of(pupil.lesson.mass, float(course.people.sum()))
        if course.constrain is None:
            nodes = pupil.search(policy).best()

            def sized(most: int) -> Learnt:
                other = pupil.within(most)
                return _learnt(course, other, other.search(policy).best(nodes), False)

            learnt = _learnt(course, pupil, nodes, True)
            return replace(
                learnt, sized=sized, teacher=(pupil.teacher.model, policy), outlook=outlook
            )
        aim = course.constrain(*pupil.teacher.held)
        on_fold = partial(self._pupil, course, seed=seed)
        pupils = [pupil, *map_threads(on_fold, course.folds, n_threads, "Teaching on each fold")]
        return replace(
            _aimed(course, pupils, aim, n_threads, True),
            sized=lambda most: _aimed(
                course, [x.within(most) for x in pupils], aim, n_threads, False
            ),
            # The prices were not set on a user's teacher, so they would not keep its constraints.
            teacher=None if course.teacher else (pupil.teacher.model, aim),
            outlook=outlook,
        )

    def _pupil(self, course: Course, fold: Fold | None, seed: int) -> Pupil:
        """Learn from all the rows, or more lightly from one fold's training rows."""
        training, light = course.training.within(fold) if fold else course.training, bool(fold)
        folds, n_jobs = [x for x in course.teaching if x is not fold], 1 if fold else self.n_jobs
        rng, n_columns = np.random.default_rng(seed), training.binned.codes.shape[1]
        cells = course.price(np.zeros(1, dtype=np.intp)).cells
        width = max(cells.size if cells.ndim > 2 else len(cells), n_columns // 4)
        sample = training.thinned(min(_MOST_ROWS, max(_MOST_CELLS // width, 5_000)), rng)
        own = screened(sample, rng), [] if course.teacher else _among(sample, course, folds)
        sample, teacher = own[0], find_teacher(*own, course.shuffled, n_jobs, seed, light)
        if course.teacher is not None:
            lift = np.ones(len(training.by_class)) if training.lift is None else training.lift
            each, folds = lift[training.target.codes], _among(training, course, folds)
            folds = [
                Fold(
                    x.train, x.train_weights * each[x.train], x.test, x.test_weights * each[x.test]
                )
                for x in folds[-1 if light else -_CALIBRATING_FOLDS :]
            ]
            model = course.teacher(training.target.weights * each, folds)
            teacher = given_teacher(teacher, model, course.X, sample)
        return Pupil.of(
            course, sample, teacher, self.recipe.max_depth, self.least_weight, rng, light
        )


def _aimed(course: Course, pupils: list[Pupil], aim: Policy, n_threads: int, deep: bool) -> Learnt:
    """Search for rules that keep the constraints. Each pupil after the first is a fold's."""
    lead = Aiming(pupils[0], aim)
    aims = [lead, *map_threads(lambda x: Aiming(x, aim, lead), pupils[1:], n_threads)]

    def within(spare: float) -> Learnt:
        own, *others = map_threads(lambda x: x.within(spare), aims, n_threads)
        folds = [
            _fold_tree(course.training, fold, pupil.lesson.on_bins(aimed.nodes))
            for fold, pupil, aimed in zip(course.folds, pupils[1:], others, strict=True)
        ]
        return replace(_learnt(course, pupils[0], own.nodes, deep), folds=folds, within=within)

    return within(0.0)


def _learnt(course: Course, pupil: Pupil, nodes: Array, deep: bool) -> Learnt:
    tree, proba, rules = pupil.lesson.on_values(nodes, deep)
    whole, shape = course.whole, (tree.n_nodes, len(course.whole.classes))
    counts = weigh_classes(course.leaves(tree), whole.codes, whole.weights, shape)
    return Learnt(replace(tree, leaf_counts=counts[tree.leaves]), proba, TAUGHT, [], rules)


def _among(training: Training, course: Course, folds: list[Fold]) -> list[Fold]:
    if training is course.training:
        return folds
    return [x for fold in folds if (x := training.among(fold))]


def _fold_tree(training: Training, fold: Fold, tree: Tree) -> FoldTree:
    proba = tree.counts / tree.counts.sum(axis=1, keepdims=True).clip(1e-300)
    return FoldTree.of(training, fold, tree, proba)
