"""A capacity's outcome, in words and as plain text."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from costhull._errors import quote
from costhull._types import Label
from costhull.evaluation._budget import Budget
from costhull.model import Cadence, in_each
from costhull.output import amounts_like, grid, paragraph, percent, plural

if TYPE_CHECKING:
    from costhull.evaluation._summary import Summary

_MOST_POINTS = 8


def budget_name(budget: float) -> str:
    """Write a share of rows, or a number of them."""
    return f"{budget:,}" if isinstance(budget, int) else f"{100 * budget:.6g}%"


def lasting_capacity(summary: Summary) -> tuple[dict[Label, float], Cadence | None]:
    """Return the caps, and their periods, as they carry over to other rows.

    Other rows cannot be cut into periods such as folds, so a count for each becomes its share.
    """
    caps, cadence = {}, None
    for x in summary.capacity:
        cadence = None if x.period is None else Cadence(x.time, x.period)
        as_share = isinstance(x.budget, int) and bool(summary.periods) and cadence is None
        caps[x.decision] = float(f"{x.places:.3g}") if as_share else x.budget
    return caps, cadence


def capacity_text(summary: Summary) -> str:
    """Tabulate a few budgets for each capped decision."""
    say, write = summary.costs.wording, amounts_like(summary.mean_cost_interval)
    sections = []
    for budget in summary.capacity:
        spaced = np.linspace(0, len(budget.curve) - 1, _MOST_POINTS - 2).round().astype(int)
        shown = {budget.curve[at].budget for at in spaced} | {budget.budget, budget.best.budget}
        points = [point for point in budget.curve if point.budget in shown]
        rows = [
            ["budget", *(budget_name(x.budget) for x in points)],
            [f"{say.noun} per row", *(write(say.amount(x.mean_cost)) for x in points)],
            ["at random", *(write(say.amount(x.random_cost)) for x in points)],
        ]
        heading, *rest = budget_words(summary, budget)
        sections.append(f"{paragraph(heading)}\n{grid(rows)}\n{paragraph(' '.join(rest), '  ')}")
    return "\n\n".join(sections)


def budget_words(
    summary: Summary, budget: Budget, cite: Callable[[object], str] = quote
) -> list[str]:
    """Say what the capacity was, which budget would be best, and how the places were given."""
    say, write = summary.costs.wording, amounts_like(summary.mean_cost_interval)
    size, best = budget.budget, budget.best
    room = plural(size, "row") if isinstance(size, int) else f"{budget_name(size)} of the rows"
    where = " in each period" if summary.periods else " in all" * isinstance(size, int)
    where = in_each(lasting_capacity(summary)[1]) or where
    got = percent(summary.decision_shares[budget.decision], 1)
    words = [f"With room for {cite(budget.decision)} on {room}{where}, {got} got it."]
    name = budget_name(best.budget)
    own = next(point for point in budget.curve if point.budget == size)
    if best.budget == size:
        words.append("No other budget did better on these rows.")
    elif np.isclose(best.mean_cost, own.mean_cost):
        words.append(f"No budget did better on these rows, and {name} would do.")
    else:
        outcome = say.outcome(best.mean_cost, write)
        words.append(f"The best budget on these rows is {name}, which {outcome} a row.")
    return [*words, places_words(summary.n_rules is not None, budget.tied, budget.ties)]


def places_words(has_rules: bool, tied: float, ties: str = "earlier") -> str:
    """Say how places were given, of which the share `tied` fell among equal rows."""
    text = "Places go to the rows that gain most"
    text += ", by the tree's finer branches within a rule." if has_rules else "."
    if tied >= 0.005:
        how = "went to the earlier" if ties == "earlier" else "were shared evenly"
        text += f" {percent(tied)} of them fell among rows that gain alike, and {how}."
    return text
