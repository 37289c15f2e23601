"""What comparisons on rows and of confusion matrices share: their start and their end."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, cast

import numpy as np

from costhull._errors import InputError, Notice, warn
from costhull._types import CostsLike, Floats, Label
from costhull.data.rows import MAX_CLASSES
from costhull.evaluation.comparison._contest import BASELINE, Contest, interval_of
from costhull.evaluation.comparison._result import Comparison, Result
from costhull.evaluation.comparison._simulate import Draws
from costhull.evaluation.comparison._uncertainty import Scenarios, cost_ends, draw_scenarios
from costhull.metrics import Confusion, HandTill, saved_share
from costhull.roc import ROCHull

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
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, *parts: str) -> None:
        self.warnings.append(Notice(*parts))
        warn(*parts)

    def scenarios(
        self, classes: list[Label], counts: dict[Label, float]
    ) -> tuple[Scenarios, Floats]:
        """Return the draws, and `counts` for each class of the matched costs."""
        if self.costs is None:
            self.notes.append("No costs were given, so every mistake costs 1.")
        low, high = cost_ends(self.costs, classes)
        if self.n_draws * low.values.size > _MAX_DRAWN_CELLS:
            raise InputError(
                f"{self.n_draws:,} draws of {low.values.size:,} costs are too many: their product "
                f"may be at most {_MAX_DRAWN_CELLS:,}. Take fewer draws, or merge classes."
            )
        rows = np.array([counts.get(label, 0.0) for label in low.classes])
        drawn = draw_scenarios((low, high), self.priors, rows, self.factors, self.n_draws, self.rng)
        for problem in drawn.costs.problems():
            self.warn(problem)
        return drawn, rows


def without_unused(confusion: Confusion) -> Confusion:
    """Leave out the columns of further decisions that were never made."""
    made = zip(confusion.decisions, confusion.decision_counts, strict=True)
    kept = [at for at, (label, count) in enumerate(made) if count or label in confusion.classes]
    return Confusion(
        confusion.counts[:, kept], confusion.classes, [confusion.decisions[at] for at in kept]
    )


@dataclass(frozen=True, eq=False)
class Findings:
    """By contestant, with the baseline last. `floor` is the cost a row of perfect decisions.

    `n_rows` and `sizes`, the rows of each class, are None unless all were measured on as many.
    """

    confusions: dict[Label, Confusion]
    outcomes: Draws
    floor: float
    n_rows: int | None
    sizes: Floats | None
    ranks: dict[Label, HandTill] = field(default_factory=dict)
    n_rules: dict[Label, int | None] = field(default_factory=dict)
    same_as: dict[Label, Label] = field(default_factory=dict)


def assemble(
    found: Findings,
    hull: ROCHull | None,
    scenarios: Scenarios,
    counts: Floats,
    terms: Terms,
    remakes: bool,
    resampling: Literal["paired", "unpaired"] | None,
    baseline_competes: bool = True,
) -> Comparison:
    names, today, draws = (
        list(found.confusions),
        found.outcomes.today,
        found.outcomes.today_resampled,
    )
    barred = np.array([name == BASELINE and not baseline_competes for name in names])
    order = np.lexsort((today, barred))
    baseline = BASELINE if terms.current is None else terms.current
    avoidable, kinds = today - found.floor, {terms.current: "current", BASELINE: "constant"}
    single = found.confusions[BASELINE]
    results = {
        names[at]: Result(
            names[at],
            cast(Any, kinds.get(names[at], "model")),
            single.decisions[single.decision_counts.argmax()] if names[at] == BASELINE else None,
            float(today[at]),
            saved_share(float(avoidable[at]), float(avoidable[names.index(baseline)])),
            float(today[at] - today[order[0]]),
            interval_of(draws[:, at] - draws[:, order[0]]),
            found.confusions[names[at]],
            found.ranks.get(names[at]),
            found.n_rules.get(names[at]),
            found.same_as.get(names[at]),
        )
        for at in order
    }
    if hull is None:
        terms.notes.append(f"There is no ROC hull, which takes at most {MAX_CLASSES} classes.")
    classes = scenarios.costs.classes
    shares = counts / counts.sum() if scenarios.shares is None else scenarios.shares
    sizes = [None] * len(classes) if found.sizes is None else [*map(round, found.sizes)]
    contest = partial(Contest.of, names, barred=barred, same_as=found.same_as)
    return Comparison(
        results=results,
        baseline=baseline,
        frozen=contest(*found.outcomes.frozen),
        remade=contest(*found.outcomes.remade) if remakes else None,
        hull=hull,
        costs=scenarios.costs,
        # The shares have been through weights, which leaves 5% a little off 0.05.
        priors={label: float(f"{x:.14g}") for label, x in zip(classes, shares, strict=True)},
        cost_ranges=scenarios.cost_ranges,
        prior_ranges=scenarios.share_ranges,
        cost_factor=float(terms.factors[0]),
        prior_factor=float(terms.factors[1]),
        n_rows=found.n_rows,
        classes=dict(zip(classes, sizes, strict=True)),
        resampling=resampling,
        notes=tuple(terms.notes),
        warnings=tuple(terms.warnings),
    )
