"""The page of a comparison."""

from typing import Any

import numpy as np

from costhull._errors import InputError
from costhull.costs import format_number
from costhull.evaluation.comparison import Comparison
from costhull.evaluation.comparison._compare import BASELINE
from costhull.plots import CobwebDisplay, CostCurveDisplay, LatticeDisplay, ROCHullDisplay
from costhull.report._comparison_text import _introduction, _verdict, hull_priors
from costhull.report._html._editor import ranking_editor
from costhull.report._html._render import Figure, Page, quoted
from costhull.report._html._views import View
from costhull.report._layout import amounts_like, percent
from costhull.roc import ROCHull

_MOST_ROWS = 25
_NOTEBOOK_ROWS = 8
_MEANING = (
    "Change a cost or a share to see which model would then be cheapest, if each kept the "
    "decisions that it makes today."
)


def _opening(comparison: Comparison) -> list[str]:
    best, write = comparison.results[comparison.best], _writer(comparison)
    cost = f"Today {quoted(best.name)} costs {write(best.mean_cost)} a row"
    if best.name != BASELINE:
        cost += f", and saves {percent(best.savings)} against the {BASELINE}"
    # The text report wraps its sentences, and starts each paragraph on a new line.
    verdict = " ".join(_verdict(comparison).split("\n"))
    return [verdict, f"{cost}."]


def _writer(comparison: Comparison) -> Any:
    second = list(comparison.results.values())[1]
    return amounts_like(second.extra_cost_interval) if comparison.resampling else format_number


def comparison_brief(comparison: Comparison) -> dict[str, Any]:
    """Return the verdict and the cheapest models."""
    write, standings = _writer(comparison), comparison.frozen.standings
    rows = [
        [x.name, write(x.mean_cost), percent(x.savings, 1), percent(standings[x.name].wins)]
        for x in list(comparison.results.values())[:_NOTEBOOK_ROWS]
    ]
    return {
        "opening": _opening(comparison),
        "warnings": comparison.notes,
        "head": ["Model", "Cost per row", "Saving", "Wins"],
        "rows": rows,
        "more": len(comparison.results) - len(rows),
        "dearest": comparison.costs.dearest(),
    }


def comparison_page(comparison: Comparison) -> Page:
    """Gather what a comparison's page shows."""
    costs, hull = comparison.costs, comparison.hull
    entries = {
        str(name): (None if name == BASELINE else x.confusion, x.mean_cost)
        for name, x in comparison.results.items()
    }
    shares = np.array([comparison.priors[label] for label in costs.classes])
    editor = ranking_editor(costs, shares, entries, _MEANING)
    context = {
        "comparison": comparison,
        "write": _writer(comparison),
        "opening": _opening(comparison),
        "introduction": " ".join(_introduction(comparison).split("\n")),
        "warnings": comparison.notes,
        "editor": editor,
        "ranking": [(name, cost) for name, (_, cost) in entries.items()],
        "most": _MOST_ROWS,
        "views": [] if hull is None else _views(hull, comparison),
        "dropped": []
        if hull is None
        else [hull.certificate(x) for x in hull.discarded[:_MOST_ROWS]],
    }
    return Page("comparison.html", "Which model to use", context, editor.scripts)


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
        View(trade, Figure.of(curves, "Each model's ROC curve, and their hull")),
        View(range_, Figure.of(costs, "Each model's cost in every condition")),
    ]


def _many_decisions(comparison: Comparison) -> list[View]:
    """Draw today's decisions, since a model's hundred sampled points would hide one another."""
    results = [x for x in comparison.results.values() if x.name != BASELINE][:_MOST_ROWS]
    hull = ROCHull.from_confusions({x.name: x.confusion for x in results})
    web = "Each spoke is one kind of mistake today. The further out, the more often it is made."
    views = [View(web, Figure.of(CobwebDisplay(hull), "How often each model makes each mistake"))]
    if hull.dominance():
        order = (
            "A model is dominated if another makes no kind of mistake more often, with today's "
            "decisions. Each line leads away from “no mistakes”, from a better model to a worse."
        )
        views.append(View(order, Figure.of(LatticeDisplay(hull), "Which models dominate which")))
    return views
