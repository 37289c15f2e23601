"""The page of a comparison."""

from typing import Any

import numpy as np

from costhull._errors import InputError
from costhull.evaluation.comparison import (
    BASELINE,
    Comparison,
    comparison_opening,
    cost_writer,
    doubts,
    hull_priors,
    page_name,
    subjects,
)
from costhull.output import quoted
from costhull.plots import CobwebDisplay, CostCurveDisplay, LatticeDisplay, ROCHullDisplay
from costhull.report._editor import ranking_editor
from costhull.report._render import View
from costhull.roc import ROCHull

_MOST_ROWS = 25
_MEANING = (
    "Change a cost or a share to see which model would then be cheapest, if each kept the "
    "decisions that it makes today."
)


def comparison_page(comparison: Comparison) -> dict[str, Any]:
    """Gather what a comparison's page shows."""
    costs, hull = comparison.costs, comparison.hull
    # The page may choose the single decision afresh, unless constraints rule some out.
    free = None if comparison.constrained else BASELINE
    entries = {
        str(name): (None if name == free else x.confusion, x.mean_cost)
        for name, x in comparison.results.items()
    }
    shares = np.array([comparison.priors[label] for label in costs.classes])
    return {
        "title": "Which model to use",
        "comparison": comparison,
        "write": cost_writer(comparison),
        "opening": comparison_opening(comparison),
        "drawn": doubts(comparison),
        "warnings": comparison.warnings + comparison.notes,
        "subjects": subjects(comparison),
        "baseline": page_name(comparison, comparison.baseline),
        "editor": ranking_editor(costs, shares, entries, _MEANING, cost_writer(comparison)),
        "most": _MOST_ROWS,
        "views": [] if hull is None else _views(hull, comparison),
        "dropped": hull and [hull.certificate(name) for name in hull.discarded[:_MOST_ROWS]],
    }


def _views(hull: ROCHull, comparison: Comparison) -> list[View]:
    if len(hull.decisions) > 2:
        return _many_decisions(comparison)
    today: dict[str, Any] = {"costs": comparison.costs, "priors": hull_priors(hull, comparison)}
    try:
        curves, costs = ROCHullDisplay(hull, **today), CostCurveDisplay(hull, **today)
    except InputError:
        # Costs by row, or with further decisions, are no one line in ROC space.
        curves, costs = ROCHullDisplay(hull), CostCurveDisplay(hull)
    negative, positive = map(quoted, hull.classes)
    trade = (
        f"Catching more of {positive} means flagging more of {negative} too. Nearer the top left "
        "is better, and only what touches the grey hull can ever be the cheapest."
    )
    range_ = (
        f"From left to right, missing {positive} matters more and more, because it is dearer or "
        "commoner. Wherever you are, the lowest line is the model to use."
    )
    return [
        View(curves, "Each model's ROC curve, and their hull", trade),
        View(costs, "Each model's cost in every condition", range_),
    ]


def _many_decisions(comparison: Comparison) -> list[View]:
    """Draw today's decisions, since a model's hundred sampled points would hide one another."""
    results = [x for x in comparison.results.values() if x.name != BASELINE][:_MOST_ROWS]
    hull = ROCHull.from_confusions({x.name: x.confusion for x in results})
    web = "Each spoke is one kind of mistake today. The further out, the more often it is made."
    views = [View(CobwebDisplay(hull), "How often each model makes each mistake", web)]
    if hull.dominance():
        order = (
            "A model is dominated if another makes no kind of mistake more often, with today's "
            "decisions. Each line leads away from “no mistakes”, from a better model to a worse."
        )
        views.append(View(LatticeDisplay(hull), "Which models dominate which", order))
    return views
