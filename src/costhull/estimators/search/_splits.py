"""Holding rows out, and fitting every lesson on every fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from costhull._errors import unwarned
from costhull._progress import listening, track
from costhull._types import Floats
from costhull.costs import read_amounts
from costhull.data.rows import Fold, Target
from costhull.decisions import Policy
from costhull.estimators._grown import GrownClassifier
from costhull.estimators._wrapped import Trainer
from costhull.estimators.search._learner import Briefing, OwnAnswers, Trainee
from costhull.estimators.search._trial import HeldOutRows


@dataclass(frozen=True, eq=False)
class Splits:
    """The folds of some rows."""

    training: Trainer
    target: Target
    folds: list[Fold]
    refit: bool

    @property
    def class_counts(self) -> Floats:
        """Each class's weight in the rows that the final models learn from."""
        if self.refit:
            return self.target.class_counts
        fold, n_classes = self.folds[0], len(self.target.classes)
        counts = np.bincount(self.target.codes[fold.train], fold.train_weights, n_classes)
        return counts.astype(np.float64)

    def train(
        self, learner: Trainee, lessons: list[Briefing], policy: Policy, n_jobs: int | None
    ) -> tuple[list[Any], list[OwnAnswers]]:
        """Return each lesson's final models, so that other costs need no data, and its answers."""
        splits: list[Fold | None] = [*([None] if self.refit else []), *self.folds]
        jobs = [
            (learner, self.training, lesson, policy, split, split is splits[0])
            for lesson in lessons
            for split in splits
        ]
        # The first fit shows any error or warning once; the others would only repeat it.
        results = [_run(*jobs[0])]
        prefer = "threads" if isinstance(learner.estimator, GrownClassifier) else None
        with unwarned():
            others = Parallel(n_jobs, prefer=prefer, return_as="generator")(
                delayed(_run)(*job) for job in jobs[1:]
            )
            results += track(others, "Trying training costs", len(jobs) - 1)
        runs = [results[at : at + len(splits)] for at in range(0, len(results), len(splits))]
        return [run[0][0] for run in runs], [OwnAnswers.joined([x for _, x in run]) for run in runs]

    def held_out(
        self, policy: Policy, row_costs: Floats | None, answers: list[OwnAnswers]
    ) -> HeldOutRows:
        """Gather the tested rows of every fold."""
        rows = np.concatenate([fold.test for fold in self.folds])
        weights, alike = self.target.weights, self.target.units
        cases = np.ones(len(weights))
        if (divisible := alike.divisible) is not None:
            cases = np.where(divisible, weights.clip(1), 1)
        units = rows
        if alike.numbers is not None:
            units, own = alike.numbers[rows], cases
            cases = np.ones(int(alike.numbers.max()) + 1)
            cases[alike.numbers] = own
        amounts = (
            read_amounts(policy.costs, self.training.X)[rows].T if policy.costs.columns else ()
        )
        return HeldOutRows(
            self.target.codes[rows],
            np.concatenate([fold.test_weights for fold in self.folds]),
            units,
            cases,
            dict(zip(policy.costs.columns, amounts, strict=True)),
            None if row_costs is None else row_costs[rows],
            answers,
        )


def _run(
    learner: Trainee,
    training: Trainer,
    lesson: Briefing,
    policy: Policy,
    fold: Fold | None,
    keep: bool,
) -> tuple[Any, OwnAnswers]:
    """Fit once. Return the model and its costhull form, if they are kept, and its answers."""
    kept, answers = None, OwnAnswers(None, None)
    with listening(None):
        model = learner.fit(training, lesson, policy, fold)
        if fold is not None:
            X = training.features(fold.test, fold.train[fold.train_weights > 0])
            answers = learner.answer(model, X, lesson, policy)
        if keep:
            kept = model, learner.pricing(model, training, lesson, policy, fold)
    return kept, answers
