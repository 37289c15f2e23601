"""The price of readability: what other numbers of rules, or none, would cost on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from costhull._types import Floats, Ints
from costhull.costs import options_of
from costhull.data.rows import Batch
from costhull.model import Blend, Fitted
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


def rival_sums(fitted: Fitted, rows: Batch, actual: Ints, weights: Floats, cells: Floats) -> _Sums:
    """Price the decisions of a model's `rivals`, given some rows' costs."""
    c, sums = cells.shape[-2], _Sums()
    options = options_of(cells, actual)
    for size, rival in fitted.rivals:
        decided = replace(rival, steps=fitted.steps).decide(rows.X, rows.row_costs).index
        paid = weights * options[np.arange(len(actual)), decided]
        key = size, isinstance(rival.forecaster, Blend)
        sums[key] = np.array([np.bincount(actual, x, c) for x in (weights, paid)])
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
