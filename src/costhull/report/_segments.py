"""What a summary's page shows of its capacity, periods and groups."""

from typing import Any

from costhull.evaluation import Summary, budget_words, gaps, periods_note, ratio_text, rival_name
from costhull.output import quoted
from costhull.plots import BudgetDisplay, PeriodCostDisplay, PeriodSharesDisplay
from costhull.report._render import View


def segments(summary: Summary) -> dict[str, Any]:
    """Return the figures and the words of those sections."""
    say = summary.costs.wording
    rival = rival_name(summary.baselines[0], say, quoted)
    rival, views = rival[0].upper() + rival[1:], []
    if len(summary.periods) > 1:
        each = f"The {say.noun} per row in each period"
        text = f"{each}, with its range. {periods_note(summary)}"
        views.append(View(PeriodCostDisplay(summary, rival), each, text))
        text = "The share of each period’s rows that got each decision."
        if summary.constraints:
            text = (
                "A constraint has held only if it held in every period, within chance. The dotted "
                "line is its bound."
            )
        views.append(View(PeriodSharesDisplay(summary), "The shares in each period", text))
    return {
        "budgets": [
            (
                View(BudgetDisplay(x, say), f"The {say.noun} at each budget"),
                budget_words(summary, x, quoted),
            )
            for x in summary.capacity
        ],
        "rival": rival,
        "period_views": views,
        "gaps": gaps(summary, quoted) if summary.groups else [],
        "ratio_text": ratio_text,
    }
