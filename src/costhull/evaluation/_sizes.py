"""The price of readability: what other numbers of rules, or none, would cost on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from costhull._types import Floats, Ints
from costhull.costs import costs_for_rows, options_of
from costhull.data.rows import Batch
from costhull.decisions import unwrap
from costhull.evaluation._models import Answer
from costhull.evaluation._rationing import Rationing, Spent
from costhull.model import Blend, Classifier, Fitted, find_fitted, holding
from costhull.output import amounts_like, plural

if TYPE_CHECKING:
    from costhull.evaluation._summary import Summary


@dataclass(frozen=True)
class Size:
    """What a tree of another size cost on the measured rows.

    Attributes
    ----------
    max_rules : the limit that it was searched for under; None for the teacher, which has no rules.
    mean_cost : its cost per row.
    is_blend : whether it is a teacher much like `CostBlendClassifier`.
    """

    max_rules: int | None
    mean_cost: float
    is_blend: bool = False


# By rival, each class's weight and summed cost (2, classes).
_Sums = dict[tuple[int | None, bool], Floats]


def rival_sums(
    model: Classifier,
    rows: Batch,
    among: tuple[Floats, Floats, Ints],
    rationing: Rationing | None,
    spent: list[Spent],
) -> _Sums:
    """Price the decisions of a model's `rivals`, `among` the rows' weights, cases and periods.

    Under a capacity, the deeper tree gives the places whatever the number of rules. So only the
    teacher is then a rival.
    """
    fitted, sums = cast(Fitted, find_fitted(model)), _Sums()
    rivals = [(size, x) for size, x in fitted.rivals if rationing is None or size is None]
    if not rivals:
        return sums
    actual = rows.actual(costs := fitted.policy.costs)
    options = options_of(costs_for_rows(costs, rows.X, rows.row_costs), actual)
    for size, rival in rivals:
        rival = replace(rival, steps=fitted.steps)
        decided = rival.decide(rows.X, rows.row_costs).index
        shares = np.eye(len(costs.decisions))[decided]
        if rationing is not None:
            asked = holding(cast(Any, unwrap(model)[0]), rival), rows, Answer(decided, None, None)
            shares = replace(rationing, tries_others=False).apply(*asked, *among, [*spent])
        parts = among[0], among[0] * (shares * options).sum(axis=1)
        key = size, isinstance(rival.forecaster, Blend)
        sums[key] = np.array([np.bincount(actual, x, len(costs.classes)) for x in parts])
    return sums


def sizes_of(sums: _Sums, measured: float, summary: Summary) -> tuple[Size, ...]:
    """Return the cost of each rival that decided all the `measured` weight of rows."""
    shares = dict.fromkeys(summary.costs.classes, 0.0) | {
        x.label: x.share for x in summary.class_results
    }
    sizes = []
    for size in sorted({size for size, _ in sums}, key=lambda x: x or np.inf):
        weights, paid = sum(x for key, x in sums.items() if key[0] == size)  # type: ignore[misc]
        if weights.sum() >= measured * (1 - 1e-9):
            cost = float([*shares.values()] @ (paid / weights.clip(1e-300)))
            sizes.append(Size(size, cost, (size, True) in sums))
    return tuple(sizes)


def sizes_text(summary: Summary, blend: str = "CostBlendClassifier") -> str:
    """Put the sizes beside the model's own, in a sentence."""
    if not summary.sizes:
        return ""
    write, say = amounts_like(summary.mean_cost_interval), summary.costs.wording
    own = summary.n_rules or 1
    named: list[tuple[float, str, float]] = [
        (own, f"{plural(own, 'rule')} (as fitted)", summary.mean_cost)
    ]
    for x in summary.sizes:
        name = f"no rules ({blend if x.is_blend else 'the teacher'})"
        if x.max_rules is not None:
            name = "up to " * (x.max_rules > own) + plural(x.max_rules, "rule")
        named.append((x.max_rules or np.inf, name, x.mean_cost))
    named.sort(key=lambda x: x[0])
    parts = (f"{name} {write(say.amount(cost))}" for _, name, cost in named)
    return f"{say.noun.capitalize()} per row by size: {', '.join(parts)}."
