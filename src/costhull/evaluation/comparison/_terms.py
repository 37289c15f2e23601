"""What comparisons on rows and of confusion matrices share: their start and their end."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from costhull._errors import InputError, warn
from costhull._types import CostsLike, Floats, Label
from costhull.costs import CostMatrix
from costhull.evaluation.comparison._result import Comparison, Contest, Result
from costhull.evaluation.comparison._simulate import Outcomes
from costhull.evaluation.comparison._uncertainty import Scenarios, cost_ends, draw_scenarios
from costhull.metrics import Confusion, HandTill, saved_share
from costhull.roc import (
    MAX_CLASSES,
    ROCHull,
)

BASELINE = "best single decision"
# Every draw's cost matrix is held at once.
_MAX_DRAWN_CELLS = 30_000_000


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of a comparison, as they were given."""

    costs: CostsLike
    priors: Any
    factors: tuple[float, float]
    n_draws: int
    positive: Label | None
    rng: np.random.Generator
    notes: list[str]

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
            warn(problem)
        return drawn, rows


def dear_class(
    positive: Label | None, classes: tuple[Label, ...], costs: CostMatrix
) -> Label | None:
    """Of two classes, the hull's positive one is the dearer to get wrong, unless one is named."""
    if positive is not None or len(classes) != 2 or costs.columns:
        return positive
    first, second = np.ptp(costs.select(classes).values, axis=1)
    return classes[0] if first > second else classes[1]


def without_unused(confusion: Confusion) -> Confusion:
    """Leave out the columns of further decisions that were never made."""
    made = zip(confusion.decisions, confusion.decision_counts, strict=True)
    kept = [at for at, (label, count) in enumerate(made) if count or label in confusion.classes]
    return Confusion(
        confusion.counts[:, kept], confusion.classes, [confusion.decisions[at] for at in kept]
    )


@dataclass(frozen=True, eq=False)
class Findings:
    """By contestant, with the baseline last. `floor` is the cost a row of perfect decisions."""

    confusions: dict[Label, Confusion]
    outcomes: Outcomes
    floor: float
    ranks: dict[Label, HandTill]
    n_rules: dict[Label, int | None]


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
    intervals = np.quantile(draws - draws[:, order[:1]], [0.025, 0.975], axis=0).T.tolist()
    results = {
        names[at]: Result(
            names[at],
            float(today[at]),
            saved_share(float(today[at] - found.floor), float(today[-1] - found.floor)),
            float(today[at] - today[order[0]]),
            tuple(intervals[at]),
            found.confusions[names[at]],
            found.ranks.get(names[at]),
            found.n_rules.get(names[at]),
        )
        for at in order
    }
    if hull is None:
        terms.notes.append(f"There is no ROC hull, which takes at most {MAX_CLASSES} classes.")
    classes = scenarios.costs.classes
    shares = counts / counts.sum() if scenarios.shares is None else scenarios.shares
    return Comparison(
        results=results,
        frozen=Contest.of(names, *found.outcomes.frozen, barred=barred),
        remade=Contest.of(names, *found.outcomes.remade, barred=barred) if remakes else None,
        hull=hull,
        costs=scenarios.costs,
        priors=dict(zip(classes, shares.tolist(), strict=True)),
        cost_ranges=scenarios.cost_ranges,
        prior_ranges=scenarios.share_ranges,
        cost_factor=float(terms.factors[0]),
        prior_factor=float(terms.factors[1]),
        classes=dict(zip(classes, counts.tolist(), strict=True)),
        resampling=resampling,
        notes=terms.notes,
    )
