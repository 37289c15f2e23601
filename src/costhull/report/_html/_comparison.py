"""The page of a comparison."""

from typing import Any

import numpy as np

from costhull._errors import InputError
from costhull._types import Label
from costhull.evaluation.comparison import BASELINE, Comparison
from costhull.output import percent
from costhull.plots import CobwebDisplay, CostCurveDisplay, LatticeDisplay, ROCHullDisplay
from costhull.report._comparison_text import cost_writer, hull_priors, share_beaten, subjects
from costhull.report._html._editor import ranking_editor
from costhull.report._html._render import Figure, Page, quoted
from costhull.report._html._views import View
from costhull.roc import ROCHull

_MOST_ROWS = 25
_MOST_RIVALS = 3
_NOTEBOOK_ROWS = 8
_MEANING = (
    "Change a cost or a share to see which model would then be cheapest, if each kept the "
    "decisions that it makes today."
)


def _opening(comparison: Comparison) -> list[str]:
    """Say which model to use, how sure that is, and what knowing the costs would be worth."""
    frozen, remade, write = comparison.frozen, comparison.remade, cost_writer(comparison)
    best, leader = comparison.results[comparison.best], frozen.standings[frozen.leader]
    name = _name(best.name)
    cost = f"It costs {write(best.mean_cost)} a row"
    if best.name != comparison.baseline:
        cost += f", and saves {percent(best.savings)} against {_name(comparison.baseline)}"
    if not frozen.rivals:
        doubt = (
            "That holds when chance and any doubt about the costs are allowed for: it beat each "
            f"of the others in {share_beaten(frozen) or '100%'} of the trials."
        )
        sentences = [f"Use {name}. {cost}.", *[doubt] * _drawn(comparison)]
    else:
        rivals = [*map(_name, frozen.rivals[:_MOST_RIVALS])]
        rivals += ["another"] * (len(frozen.rivals) > _MOST_RIVALS)
        remedy = "Surer costs and class shares" if frozen.doubt == "costs" else "More rows"
        sentences = [
            f"It is too close to call, but {name} is the cheapest on average. {cost}.",
            f"The cheapest could yet be {' or '.join(rivals)}. If you choose {name}, then 1 time "
            f"in 20 you would lose {write(leader.high_regret)} a row or more. {remedy} may "
            "settle it.",
        ]
    if remade is not None:
        gain = leader.mean_cost - remade.standings[remade.leader].mean_cost
        sentences.append(
            "If you can decide again once the costs and shares are known, that would save "
            + (f"{write(gain)} a row, with {_name(remade.leader)}." if gain > 0 else "nothing.")
        )
    return sentences


def _name(name: Label) -> str:
    return f"the {BASELINE}" if name == BASELINE else quoted(name)


def _drawn(comparison: Comparison) -> bool:
    ranges = comparison.cost_ranges or comparison.prior_ranges
    factor = max(comparison.cost_factor, comparison.prior_factor)
    return bool(comparison.resampling or ranges or factor > 1)


def comparison_brief(comparison: Comparison) -> dict[str, Any]:
    """Return the verdict and the cheapest models."""
    write, standings = cost_writer(comparison), comparison.frozen.standings
    rows = [
        [x.name, write(x.mean_cost), percent(x.savings, 1), percent(standings[x.name].wins)]
        for x in list(comparison.results.values())[:_NOTEBOOK_ROWS]
    ]
    return {
        "opening": _opening(comparison),
        "warnings": comparison.warnings + comparison.notes,
        "head": ["Model", "Cost per row", "Saving", "Wins"],
        "rows": rows,
        "more": len(comparison.results) - len(rows),
        "dearest": comparison.costs.dearest(),
    }


def comparison_page(comparison: Comparison) -> Page:
    """Gather what a comparison's page shows."""
    costs, hull = comparison.costs, comparison.hull
    # The page may choose the single decision afresh, unless constraints rule some out.
    free = None if comparison.constrained else BASELINE
    entries = {
        str(name): (None if name == free else x.confusion, x.mean_cost)
        for name, x in comparison.results.items()
    }
    shares = np.array([comparison.priors[label] for label in costs.classes])
    editor = ranking_editor(costs, shares, entries, _MEANING, cost_writer(comparison))
    context = {
        "comparison": comparison,
        "write": cost_writer(comparison),
        "opening": _opening(comparison),
        "drawn": _drawn(comparison),
        "warnings": comparison.warnings + comparison.notes,
        "subjects": subjects(comparison),
        "baseline": _name(comparison.baseline),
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
