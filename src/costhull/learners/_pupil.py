"""One set of training rows' lesson, and what a policy makes of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
from scipy.cluster.vq import vq

from costhull._types import Floats, Ints
from costhull.costs import regrets_of
from costhull.decisions import FEWEST_ROWS, Policy
from costhull.learners._learner import Course, Priced, Training
from costhull.learners._teacher import LIGHTER, Teacher
from costhull.tree import LEAST_SAVING, Ground, Lesson, Search, Slots, in_use, make_up_rows

_MADE_UP_ROWS, _MADE_UP_CELLS = 20_000, 10_000_000
# A few rows can only be blended in so many ways.
_BLENDS_A_ROW = 100
# However many there are, they weigh at most this many times what the real rows do.
_MADE_UP_WEIGHT = 6
_NEIGHBOUR_TREES = 20
_MOST_COLUMNS = 48
# Columns times classes, which bounds a histogram's size.
_MOST_FIELDS = 2_000
# Where the classes are nearly certain, this few rows are evidence enough for a rule.
_FEWEST_CERTAIN = 2


@dataclass(frozen=True, eq=False)
class Pupil:
    """A lesson of real rows and then made-up ones.

    Attributes
    ----------
    rows, actual, weights : the real ones' places in the table, classes, and weight in the table.
    origins : for every row of the lesson, the position in `rows` of the one that it began as.
    priced : the real ones' true costs.
    """

    teacher: Teacher
    lesson: Lesson
    rows: Ints
    actual: Ints
    weights: Floats
    origins: Ints
    priced: Priced

    @classmethod
    def of(
        cls,
        course: Course,
        training: Training,
        teacher: Teacher,
        max_depth: int | None,
        least_weight: float | None,
        rng: np.random.Generator,
        light: bool,
    ) -> Self:
        """Ask the teacher about the training rows, and made-up ones: fewer, if `light`."""
        binned, target, forest = training.binned, training.target, teacher.blended.woods.on_bins
        bins, rows, c = binned.bins, np.flatnonzero(target.weights), len(target.classes)
        codes, bases, sizes = binned.codes[rows], rows, target.weights[rows] / target.weights.sum()
        priced = course.price(rows)
        n_made = min(
            _MADE_UP_ROWS, _BLENDS_A_ROW * len(rows), _MADE_UP_CELLS // max(codes.shape[1], c)
        )
        n_made //= LIGHTER if light else 1
        if not teacher.real_only:
            trees = forest.trees[:_NEIGHBOUR_TREES]
            made, began, shares = make_up_rows(
                binned, target.codes, target.weights, trees, n_made, rng
            )
            # A row keeps the amounts on which its costs depend.
            pinned = [at for at, name in enumerate(bins.schema.kinds) if name in priced.amounts]
            made[:, pinned] = binned.codes[began][:, pinned]
            codes, bases = np.concatenate([codes, made]), np.concatenate([rows, began])
            made_weight = min(n_made, _MADE_UP_WEIGHT * len(rows))
            sizes = np.concatenate([sizes * len(rows), shares * made_weight])
        lift = np.ones(c) if training.lift is None else training.lift
        mass = teacher.ask(codes, bases) * (sizes * lift[target.codes[bases]])[:, None]

        whole = course.whole
        support = course.people / (_FEWEST_CERTAIN if teacher.certain else FEWEST_ROWS)
        if least_weight is not None:
            by_weight = whole.weights / max(least_weight, 1e-9)
            support = by_weight if least_weight < FEWEST_ROWS else np.minimum(support, by_weight)
        own = support[rows] * target.weights[rows] / course.training.target.weights[rows]
        own = np.append(own.clip(max=1), np.zeros(len(codes) - len(rows)))
        most = min(_MOST_COLUMNS, max(_MOST_FIELDS // c, 4))
        varied = np.ptp(codes, axis=0) > 0
        ranked = np.argsort(np.where(varied, -forest.gains, 1), kind="stable")
        slots = Slots.of(codes, bins, np.sort(ranked[: min(most, max(varied.sum(), 1))]))
        limits = course.limits
        ground = Ground(
            slots,
            own,
            max_depth,
            limits.max_rules,
            limits.min_saving or LEAST_SAVING,
            not limits,
            teacher.plain or light,
        )
        actual, origins = target.codes[rows], np.searchsorted(rows, bases)
        values = np.empty((0, 0)) if light else course.values(rows, slots.columns)
        lesson, weights = (
            Lesson(bins, codes, values, mass, ground),
            target.weights[rows] * lift[actual],
        )
        return cls(teacher, lesson, rows, actual, weights, origins, priced)

    def within(self, max_rules: int | None) -> Self:
        """Return the same lesson with another limit."""
        ground = replace(self.lesson.ground, max_rules=max_rules, trims=False)
        return replace(self, lesson=replace(self.lesson, ground=ground))

    def search(self, policy: Policy) -> Search:
        """Return the search for the rules that are cheapest under a policy.

        With one matrix, a rule chooses a decision. With costs by row it chooses probabilities, by
        which each of its rows then decides.
        """
        mass, cells = in_use(self.lesson.mass, policy), regrets_of(self._cells(policy))
        ordered = self.lesson.bins.schema.directions.any()
        if cells.ndim == 2:
            order = np.argsort(cells[0] - cells[-1], kind="stable") if ordered else None
            return Search(self.lesson.ground, mass @ cells, None, order)
        expected = np.einsum("rc,rck->rk", mass, cells[self.origins])
        chosen = cast(Ints, self.choices(policy))[self.origins]
        stakes = np.minimum(
            cells.max(axis=2), 100 * np.median(cells[cells > 0]) if cells.any() else 0
        )
        regrets = np.take_along_axis(expected, chosen, axis=1)
        order = np.argsort(self._typical[:, -1]) if ordered else None
        return Search(self.lesson.ground, regrets, mass * stakes[self.origins], order)

    def choices(self, policy: Policy) -> Ints | None:
        """Return each real row's decision (rows, choices); None if those are the choices."""
        if (cells := self._cells(policy)).ndim == 2:
            return None
        return np.asarray((policy.shift(self._typical) @ cells).argmin(axis=2))

    def _cells(self, policy: Policy) -> Floats:
        return policy.adjusted(self.priced.cells, self.priced.amounts)

    @cached_property
    def _typical(self) -> Floats:
        """Some probabilities that span the lesson's: the means of clusters of their logs."""
        mass = self.lesson.mass[:: len(self.lesson.mass) // 4000 + 1]
        proba = mass / mass.sum(axis=1, keepdims=True).clip(1e-300)
        logs, centres = np.log(proba + 1e-3), [0]
        # Each next centre is the furthest from those so far, so that rare rows get some.
        for _ in range(min(10 + 2 * mass.shape[1], 32)):
            centres.append(int(vq(logs, logs[centres])[1].argmax()))
        members = np.eye(len(centres))[vq(logs, logs[centres])[0]]
        sums = (members.T @ mass)[members.any(axis=0)]
        # The classes themselves stand for the surest rules.
        return np.vstack(
            [sums / sums.sum(axis=1, keepdims=True).clip(1e-300), np.eye(mass.shape[1])]
        )
