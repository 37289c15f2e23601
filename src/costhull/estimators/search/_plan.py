"""Which training costs to try."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from costhull._errors import InputError, quote
from costhull._types import Floats, Label
from costhull.costs import CostMatrix, fixed_values, regrets_of
from costhull.decisions import Policy, prior_weights
from costhull.estimators.search._learner import Briefing, Trainee
from costhull.estimators.search._table import (
    like,
    log_distance,
    ratio_costs,
    ratio_grid,
    ratio_name,
)

# Powers of the true costs' class weights, for growth. The first of each is the default.
_WEIGHT_POWERS = (1.0, 0.0, 0.5, 1.5)
_GROWTH_POWERS = (0.0, 0.5, 1.0)
# Factors on one class's costs, where trying one needs no fit.
_FINE_FACTORS = tuple(2 ** (step / 2) for step in (-4, -3, -2, -1, 1, 2, 3, 4))
_FACTORS = (0.5, 2.0)
_MOST_CLASSES_MOVED = 10


class Option(NamedTuple):
    """Training costs, as the first four fields of a Candidate."""

    name: str
    costs: CostMatrix
    typical: Floats
    scale: Floats | None


@dataclass(frozen=True, eq=False)
class Candidate:
    """Training costs, with the fit that learnt them.

    `own` means that the fit's own decisions count; otherwise its probabilities are priced.
    `scale`, by class, is set if the costs decide as that multiple of the true ones does.
    """

    name: str
    costs: CostMatrix
    typical: Floats
    scale: Floats | None
    lesson: int
    own: bool


@dataclass(frozen=True, eq=False)
class Agenda:
    """The true costs as a search sees them. `typical` holds an average row's."""

    policy: Policy
    typical: Floats
    learner: Trainee

    @cached_property
    def pair(self) -> tuple[Label, Label] | None:
        """The negative class and the positive, which is the rarer, if costs are a ratio."""
        policy = self.policy
        if len(policy.classes) != 2 or policy.costs.decisions != policy.classes:
            return None
        first, second = policy.classes
        rarer_first = policy.class_counts[0] < policy.class_counts[1]
        return (second, first) if rarer_first else (first, second)

    def candidates(self, training_costs: Any) -> tuple[list[Briefing], list[Candidate]]:
        """Return the fits to make, and the candidates other than those that `tilted` gives."""
        learner, automatic = self.learner, _is(training_costs, "auto")
        if automatic and learner.has_proba:
            return self._weight_lessons(), []
        options = self._fitted_tilts() if automatic else self._listed(training_costs)
        lessons: list[Briefing] = []
        candidates = []
        for name, costs, typical, scale in options:
            if learner.takes_costs:
                lesson = Briefing("", costs=costs)
            else:
                lesson = Briefing("", None if learner.relabels else self._sample_weights(typical))
            own = not learner.has_proba or (learner.takes_weights and self._are_weights(typical))
            at = next((at for at, known in enumerate(lessons) if _alike(known, lesson)), None)
            if at is None:
                at = len(lessons)
                lessons.append(lesson)
            candidates.append(Candidate(name, costs, typical, scale, at, own))
        return lessons, candidates

    def tilted(self, lessons: list[Briefing], may_own: bool) -> list[Candidate]:
        """Return, for each fit, the true costs and their neighbours, decided on probabilities."""
        factors = _FINE_FACTORS if len(self.policy.classes) == 2 else _FACTORS
        options = self._options([("true costs", self._ones), *self._moves(factors)])
        true, candidates = self._sample_weights(self.typical), []
        for at, lesson in enumerate(lessons):
            # The learner's own decisions are the default wherever weights say all of the costs.
            own = self.learner.takes_weights and may_own and self._are_weights(self.typical)
            own = own and lesson.weights is not None and log_distance(lesson.weights, true) == 0
            candidates += [
                Candidate(name, costs, typical, scale, at, own and _is_true(scale))
                for name, costs, typical, scale in options
            ]
        return candidates

    def distances(self, candidate: Candidate, lesson: Briefing) -> tuple[float, float]:
        """Say how far a candidate's costs, and then its weights, are from the default's."""
        costs = log_distance(regrets_of(candidate.typical), regrets_of(self.typical))
        if lesson.weights is None:
            return costs, 0.0
        if self.learner.relabels:
            return costs, log_distance(lesson.weights, self._ones)
        return costs, log_distance(lesson.weights, self._sample_weights(self.typical))

    def scale_of(self, typical: Floats) -> Floats | None:
        """Return the factors, by class, that make the true regrets these, if there are any."""
        ours, true = regrets_of(typical), regrets_of(self.typical)
        if self.policy.costs.columns or not true.any(axis=1).all():
            return None
        scale = ours.sum(axis=1) / true.sum(axis=1)
        if not np.allclose(ours, true * scale[:, None], rtol=1e-9, atol=0):
            return None
        return self._ones if log_distance(scale, self._ones) == 0 else scale

    @property
    def _ones(self) -> Floats:
        return np.ones(len(self.policy.classes))

    def _mean_one(self, weights: Floats) -> Floats:
        # No class is left out: a learner would forget that it exists.
        weights = np.maximum(weights, 1e-6 * weights.max()) if weights.any() else self._ones
        return np.asarray(weights / np.average(weights, weights=self.policy.class_counts))

    @cached_property
    def _in_use(self) -> Floats:
        policy = self.policy
        if policy.priors is None:
            return self._ones
        return prior_weights(policy.class_counts, policy.priors)

    def _sample_weights(self, typical: Floats) -> Floats:
        return self._mean_one(regrets_of(typical).sum(axis=1) * self._in_use)

    def _are_weights(self, typical: Floats) -> bool:
        """Tell whether class weights say all: each class's mistakes cost the same."""
        if self.policy.costs.decisions != self.policy.classes or self.policy.costs.columns:
            return False
        extra = regrets_of(typical)
        return bool(np.allclose(extra, extra.max(axis=1)[:, None] * (1 - np.eye(len(extra)))))

    def _ratio(self, by_class: Floats) -> str:
        assert self.pair is not None
        return ratio_name(*(by_class[self.policy.classes.index(label)] for label in self.pair))

    def _weight_lessons(self) -> list[Briefing]:
        true, lessons = self._sample_weights(self.typical), list[Briefing]()
        if (
            self.learner.relabels
            and self.learner.estimator.get_params()["growth_weight"] is not None
        ):
            return [Briefing("")]
        for power in _GROWTH_POWERS if self.learner.relabels else _WEIGHT_POWERS:
            weights = self._mean_one(true**power)
            name = f"weights {self._ratio(weights)}" if self.pair else f"weights^{power:g}"
            even = log_distance(weights, self._ones) == 0
            lesson = Briefing("no weights", None if self.learner.relabels else weights)
            lesson = lesson if even else Briefing(name.removesuffix("^1"), weights)
            if not any(_alike(lesson, known) for known in lessons):
                lessons.append(lesson)
        return lessons

    def _moves(self, factors: tuple[float, ...]) -> list[tuple[str, Floats]]:
        """Scale one class's costs at a time, for the classes with most at stake."""
        classes = self.policy.classes
        at_stake = self._sample_weights(self.typical) * self.policy.class_counts
        moved = np.sort(np.argsort(-at_stake, kind="stable")[:_MOST_CLASSES_MOVED])
        if len(classes) == 2:
            moved = np.array([self.policy.class_counts.argmin()])
        return [
            (f"{classes[at]} × {factor:.3g}", np.where(np.arange(len(classes)) == at, factor, 1.0))
            for at in moved
            for factor in factors
        ]

    def _fitted_tilts(self) -> list[Option]:
        """Return a few far-apart costs, for a learner that must be fitted again for each."""
        weights = self._mean_one(regrets_of(self.typical).sum(axis=1))
        tilts = [("true costs", self._ones)]
        tilts += [(f"weights^{power:g}", weights ** (power - 1)) for power in (0, 0.5)]
        if len(weights) == 2:
            tilts += [("weights^1.5", weights**0.5), *self._moves(_FACTORS)]
        elif self.learner.takes_costs:
            tilts += [("weights^1.5", weights**0.5)]
        else:
            pairwise = self._pairwise_weights()
            tilts += [("pairwise weights", pairwise / weights)]
            tilts += [("pairwise weights^1.5", pairwise**1.5 / weights)]
        return self._options(tilts)

    def _pairwise_weights(self) -> Floats:
        """Return weights whose ratios fit those of each pair's two mistakes (Zhou and Liu 2010).

        Row sums ignore what a false alarm of each class costs. The fit is by least squares in
        logarithms, and a pair counts by its classes' shares and by what its mistakes cost.
        """
        extra = regrets_of(self.typical)
        extra = np.maximum(extra, 1e-3 * extra.max()) if extra.any() else extra + 1
        shares = self.policy.class_counts * self._in_use
        counts = np.outer(shares, shares) * (extra + extra.T)
        wanted = (counts * np.log(extra / extra.T)).sum(axis=1)
        logs = np.linalg.lstsq(np.diag(counts.sum(axis=1)) - counts, wanted)[0]
        return self._mean_one(np.exp(logs))

    def _options(self, tilts: list[tuple[str, Floats]]) -> list[Option]:
        """Turn factors by class into distinct training costs; in order, if they are ratios."""
        options: list[Option] = []
        costs, seen = self.policy.costs, list[Floats]()
        # Costs that differ by row have another ratio in each, so no one ratio can name them.
        flat = not costs.columns and np.array_equal(self.typical, self.policy.true_costs.values)
        for name, scale in tilts:
            if any(log_distance(scale, known) < 0.01 for known in seen):
                continue
            seen.append(scale)
            typical = self.typical * scale[:, None]
            name = self._ratio(regrets_of(typical).sum(axis=1)) if self.pair and flat else name
            factors = dict(zip(self.policy.classes, scale, strict=True))
            scaled = costs.adjust([factors.get(label, 1.0) for label in costs.classes])
            options.append(Option(name, scaled, typical, scale))
        return self._in_order(options)

    def _in_order(self, options: list[Option]) -> list[Option]:
        if self.pair is None:
            return options
        negative = self.policy.classes.index(self.pair[0])

        def share(option: Option) -> float:
            extra = regrets_of(option.typical)
            return float(extra[negative].sum() / (extra.sum() or 1))

        return sorted(options, key=share)

    def _listed(self, given: Any) -> list[Option]:
        """Return the user's training costs, with the true ones if they are not among them."""
        listed = ratio_grid() if _is(given, "ratios") else given
        if not isinstance(listed, list | tuple) or not listed:
            raise InputError(
                f"training_costs is {quote(given)}. Use 'auto', 'ratios', or a list of cost "
                "matrices or of ratios such as '1:5'."
            )
        options, true = [], self.policy.true_costs
        fixed_values(true, "A search over listed training costs")
        for number, item in enumerate(listed, start=1):
            if isinstance(item, str):
                if self.pair is None:
                    raise InputError(
                        "Cost ratios need two classes and no other decision. Use the default "
                        "search, or set one class against the rest."
                    )
                item = ratio_costs(item, self.pair)
            costs = like(item, true, "A search over listed training costs")
            name = self._ratio(regrets_of(costs.values).sum(axis=1)) if self.pair else None
            scale = self.scale_of(costs.values)
            name = name or ("true costs" if _is_true(scale) else f"costs {number}")
            options.append(Option(name, costs, costs.values, scale))
        if not any(_is_true(option.scale) for option in options):
            options += self._options([("true costs", self._ones)])
        return self._in_order(options)


def _is_true(scale: Floats | None) -> bool:
    return scale is not None and bool((scale == 1).all())


def _is(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _alike(one: Briefing, other: Briefing) -> bool:
    if one.weights is None or other.weights is None:
        return one.weights is other.weights and one.costs == other.costs
    return log_distance(one.weights, other.weights) == 0
