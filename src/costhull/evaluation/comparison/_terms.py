"""What comparisons on rows and of confusion matrices share: their start and their end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from costhull._errors import InputError, Notice, advice, listing, warn
from costhull._types import CostsLike, Floats, Label
from costhull.costs import CostMatrix, as_costs
from costhull.decisions import check_priors, decider
from costhull.estimators import CostClassifier
from costhull.evaluation._summary import ConstraintCheck, Summary
from costhull.evaluation.comparison._contest import BASELINE, RANDOM, Contest, interval_of
from costhull.evaluation.comparison._result import Answers, Comparison, Result
from costhull.evaluation.comparison._simulate import Draws, Entry
from costhull.evaluation.comparison._uncertainty import Scenarios, cost_ends, draw_scenarios
from costhull.metrics import Confusion, HandTill, saved_share
from costhull.model import find_fitted
from costhull.roc import HULL_CLASSES, ROCHull

# Every draw's cost matrix is held at once.
_MAX_DRAWN_CELLS = 30_000_000


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of a comparison, as they were given, and what the reader is to be told.

    `current` is the name of the policy in use, if there is one.
    """

    costs: CostsLike
    priors: Any
    training_priors: Any
    factors: tuple[float, float]
    n_draws: int
    positive: Label | None
    current: str | None
    rng: np.random.Generator
    benefits: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, *parts: str) -> None:
        self.warnings.append(Notice(*parts))
        warn(*parts)

    def with_own(self, models: Mapping[Label, object], classes: Sequence[Label]) -> Self:
        """Fill in what was not given with that on which the models agree, if they have any."""
        if self.benefits and self.costs is None:
            raise InputError("benefits=True says how to read costs. Give them.")
        costs = _own_costs(models, classes) if self.costs is None else self.costs
        priors = _own_priors(models, classes, self.notes) if self.priors is None else self.priors
        return replace(self, costs=costs, priors=priors)

    def scenarios(self, classes: list[Label], counts: dict[Label, float]) -> Scenarios:
        """Match the costs to the classes, and make the draws."""
        if self.costs is None:
            self.notes.append("No costs were given, so every mistake costs 1.")
        low, high = cost_ends(self.costs, classes, self.benefits)
        if self.n_draws * low.values.size > _MAX_DRAWN_CELLS:
            raise InputError(
                f"{self.n_draws:,} draws of {low.values.size:,} costs are too many: their product "
                f"may be at most {_MAX_DRAWN_CELLS:,}. Take fewer draws, or merge classes."
            )
        rows = np.array([counts.get(label, 0.0) for label in low.classes])
        drawn = draw_scenarios((low, high), self.priors, rows, self.factors, self.n_draws, self.rng)
        for problem in drawn.costs.problems():
            self.warn(problem)
        return drawn


def _own_costs(models: Mapping[Label, object], classes: Sequence[Label]) -> CostMatrix | None:
    own = {}
    for name, model in models.items():
        if (fitted := find_fitted(model)) is not None:
            if fitted.has_costs:
                own[name] = fitted.policy.costs
        elif isinstance(inner := decider(model), CostClassifier) and inner.costs is not None:
            own[name] = as_costs(inner.costs, classes)
    if len(set(own.values())) > 1:
        raise InputError(f"{listing(own)} have different costs. Give the costs to compare them by.")
    return next(iter(own.values()), None)


def _own_priors(
    models: Mapping[Label, object], classes: Sequence[Label], notes: list[str]
) -> dict[Label, float] | None:
    own = {}
    for name, model in models.items():
        if (fitted := find_fitted(model)) is not None:
            if fitted.priors is not None:
                own[name] = fitted.shares or {}
        elif isinstance(inner := decider(model), CostClassifier) and inner.priors is not None:
            own[name] = dict(
                zip(classes, check_priors(inner.priors, classes).tolist(), strict=True)
            )
    if not own:
        return None
    first = next(iter(own.values()))
    if not all(
        len(x) == len(first) and np.allclose(check_priors(first, [*x]), [*x.values()])
        for x in own.values()
    ):
        raise InputError(
            f"{listing(own)} decide for different class shares. ",
            advice("Give the shares in use as {priors}."),
        )
    notes.append(f"The class shares are those that {listing(own)} had been given as priors.")
    return first


def without_unused(confusion: Confusion) -> Confusion:
    """Leave out the columns of further decisions that were never made."""
    made = zip(confusion.decisions, confusion.decision_counts, strict=True)
    kept = [at for at, (label, count) in enumerate(made) if count or label in confusion.classes]
    return Confusion(
        confusion.counts[:, kept], confusion.classes, [confusion.decisions[at] for at in kept]
    )


@dataclass(frozen=True, eq=False)
class Findings:
    """By contestant, with the baselines last. `floor` is the cost a row of perfect decisions.

    `n_rows` and `sizes`, the rows of each class, are None unless all were measured on as many.
    The single decision `competes` unless it breaks a constraint. Savings are against `baseline`,
    unless a policy is in use.
    """

    confusions: dict[Label, Confusion]
    outcomes: Draws
    floor: float
    n_rows: int | None
    sizes: Floats | None
    hull: ROCHull | None
    resampling: Literal["paired", "unpaired"] | None
    ranks: dict[Label, HandTill] = field(default_factory=dict)
    entries: dict[Label, Entry] = field(default_factory=dict)
    same_as: dict[Label, Label] = field(default_factory=dict)
    checks: dict[Label, tuple[ConstraintCheck, ...]] = field(default_factory=dict)
    competes: bool = True
    answers: Answers | None = None
    summaries: dict[Label, Summary] = field(default_factory=dict)
    baseline: str = BASELINE


def rank_contestants(found: Findings, scenarios: Scenarios, terms: Terms) -> Comparison:
    """Rank the contestants, today and over the draws."""
    names, entries, counts = list(found.confusions), found.entries, scenarios.class_counts
    today, draws = found.outcomes.today, found.outcomes.today_resampled
    barred = np.array([name == BASELINE and not found.competes for name in names])
    order = np.lexsort((today, barred))
    baseline = terms.current or found.baseline
    avoidable, single = today - found.floor, found.confusions[BASELINE]
    kinds: dict[Label, Any] = {terms.current: "current", RANDOM: "random", BASELINE: "constant"}
    results = {
        names[at]: Result(
            names[at],
            kinds.get(names[at], "model"),
            single.decisions[single.decision_counts.argmax()] if names[at] == BASELINE else None,
            float(today[at]),
            saved_share(float(avoidable[at]), float(avoidable[names.index(baseline)])),
            float(today[at] - today[order[0]]),
            interval_of(draws[:, at] - draws[:, order[0]]),
            found.confusions[names[at]],
            found.ranks.get(names[at]),
            entries[names[at]].n_rules if names[at] in entries else None,
            found.same_as.get(names[at]),
            found.checks.get(names[at], ()),
        )
        for at in order
    }
    if found.hull is None:
        terms.notes.append(f"There is no ROC hull, which takes at most {HULL_CLASSES} classes.")
    classes = scenarios.costs.classes
    shares = counts / counts.sum() if scenarios.shares is None else scenarios.shares
    sizes = [None] * len(classes) if found.sizes is None else [*map(round, found.sizes)]
    contest = partial(Contest.of, names, barred=barred, same_as=found.same_as)
    remakes = scenarios.vary and any(entry.proba is not None for entry in entries.values())
    return Comparison(
        results=results,
        baseline=baseline,
        frozen=contest(*found.outcomes.frozen),
        remade=contest(*found.outcomes.remade) if remakes else None,
        hull=found.hull,
        costs=scenarios.costs,
        # The shares have been through weights, which leaves 5% a little off 0.05.
        priors={label: float(f"{x:.14g}") for label, x in zip(classes, shares, strict=True)},
        cost_ranges=scenarios.cost_ranges,
        prior_ranges=scenarios.share_ranges,
        cost_factor=float(terms.factors[0]),
        prior_factor=float(terms.factors[1]),
        n_rows=found.n_rows,
        classes=dict(zip(classes, sizes, strict=True)),
        resampling=found.resampling,
        notes=tuple(dict.fromkeys(terms.notes)),
        warnings=tuple(terms.warnings),
        constrained=bool(found.checks),
        priors_given=terms.priors is not None,
        summaries=found.summaries,
        answers=found.answers,
    )
