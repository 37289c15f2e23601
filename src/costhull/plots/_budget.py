"""Cost against budget. Only the report draws it."""

from typing import Any

from costhull.costs import Wording
from costhull.evaluation import Budget, budget_name
from costhull.plots._display import Display
from costhull.plots._style import GREY, INK, Axes, frame, legend, series, short


class BudgetDisplay(Display):
    """What each budget for one decision would have come to, by the model and at random."""

    def __init__(self, budget: Budget, say: Wording) -> None:
        self.budget, self.say, self.size = budget, say, (5.2, 3.5)

    def _draw(self, ax: Axes) -> None:
        budget, say = self.budget, self.say
        sizes = [point.budget for point in budget.curve]
        amounts = [say.amount(point.mean_cost) for point in budget.curve]
        (ours,) = ax.plot(sizes, amounts, markersize=3, **series(0))
        (lots,) = ax.plot(
            sizes, [say.amount(x.random_cost) for x in budget.curve], "--", color=GREY
        )
        entries = [(ours, "By the model"), (lots, "At random")]
        for size, label, marker in (
            (budget.budget, "Yours", "o"),
            (budget.best.budget, "Best", "s"),
        ):
            ring: dict[str, Any] = {"markersize": 10, "markerfacecolor": "none", "color": INK}
            (mark,) = ax.plot(size, amounts[sizes.index(size)], marker, **ring)
            entries.append((mark, f"{label}: {budget_name(size)}"))
        is_share = not isinstance(budget.budget, int)
        noun = f"{say.noun.capitalize()} per row"
        frame(ax, f"Budget for {short(budget.decision)}", noun, "x" * is_share)
        legend(ax, entries, loc="best")
