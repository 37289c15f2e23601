"""The page of a comparison."""

from functools import partial
from typing import Any

from costhull._errors import InputError
from costhull.evaluation.comparison import (
    BASELINE,
    Comparison,
    comparison_opening,
    cost_writer,
    doubts,
    how_folded,
    hull_advice,
    hull_priors,
    page_name,
    row_name,
    subjects,
    telling_hull,
)
from costhull.output import quoted
from costhull.plots import CobwebDisplay, CostCurveDisplay, LatticeDisplay, ROCHullDisplay
from costhull.report._ranking import MOST_RANKED, ranking_editor
from costhull.report._render import View
from costhull.roc import ROCHull


def comparison_page(comparison: Comparison) -> dict[str, Any]:
    """Gather what a comparison's page shows."""
    hull = telling_hull(comparison)
    return {
        "title": "Which model to use",
        "comparison": comparison,
        "say": comparison.costs.wording,
        "write": cost_writer(comparison),
        "named": partial(row_name, comparison),
        "opening": comparison_opening(comparison),
        "leading": 2,
        "steps": _next_steps(comparison),
        "drawn": doubts(comparison, quoted, MOST_RANKED),
        "warnings": comparison.warnings + comparison.notes,
        "subjects": subjects(comparison),
        "folded": how_folded(comparison),
        "baseline": page_name(comparison, comparison.baseline),
        "editor": ranking_editor(comparison),
        "most": MOST_RANKED,
        "views": [] if hull is None else _views(hull, comparison),
        "advice": [] if hull is None else hull_advice(comparison, quoted),
    }


def _next_steps(comparison: Comparison) -> list[str]:
    name, cells = page_name(comparison, comparison.best), comparison.costs.wording.cells
    if comparison.winner is None:
        steps = [f"If you must choose now, choose {name}."]
    else:
        steps = [f"Choose {name}."]
    if telling_hull(comparison) is not None:
        keep = hull_advice(comparison, quoted)[0]
        if keep == f"Keep {name}.":
            steps.append(f"No other model is worth keeping in case the {cells} change.")
        else:
            steps.append(f"In case the {cells} change, {keep[0].lower()}{keep[1:]}")
    if any(check.missed for check in comparison.results[comparison.best].constraints):
        steps = [f"Do not use {name} yet: it missed a constraint.", *steps[1:]]
    return steps


def _views(hull: ROCHull, comparison: Comparison) -> list[View]:
    if len(hull.decisions) > 2:
        return _many_decisions(comparison)
    today: dict[str, Any] = {"costs": comparison.costs, "priors": hull_priors(hull, comparison)}
    try:
        curves, costs = ROCHullDisplay(hull, **today), CostCurveDisplay(hull, **today)
    except InputError:
        # Costs by row, or with further decisions, are no one line in ROC space.
        curves, costs = ROCHullDisplay(hull), CostCurveDisplay(hull)
    (negative, positive), say = map(quoted, hull.classes), comparison.costs.wording
    trade = (
        f"Catching more of {positive} means flagging more of {negative} too. Nearer the top left "
        f"is better. On these rows, the {say.best} setting always lies on the grey hull."
    )
    range_ = (
        f"From left to right, missing {positive} matters more and more, because more rides on it "
        "or it is commoner. Wherever you are, the lowest line is the model to use."
    )
    return [
        View(curves, "Each model's ROC curve, and their hull", trade),
        View(costs, f"Each model's {say('cost', 'lost profit')} in every condition", range_),
    ]


def _many_decisions(comparison: Comparison) -> list[View]:
    """Draw today's decisions, since a model's hundred sampled points would hide one another."""
    results = [x for x in comparison.results.values() if x.name != BASELINE][:MOST_RANKED]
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
