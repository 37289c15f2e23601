"""A backtest, period by period. Only the report draws it."""

from typing import Any

import numpy as np

from costhull.evaluation import Summary
from costhull.plots._display import Display
from costhull.plots._style import GREY, INK, MOST_SERIES, Axes, frame, legend, name, series, short

_MOST_TICKS = 12


class _ByPeriod(Display):
    def __init__(self, summary: Summary) -> None:
        self.summary, self.size = summary, (5.2, 3.7)
        self.at = np.arange(len(summary.periods))

    def _name_periods(self, ax: Axes) -> None:
        shown = self.at[:: -(-len(self.at) // _MOST_TICKS)]
        labels = [name(self.summary.periods[at].name.partition(" to ")[0]) for at in shown]
        ax.set_xticks(shown, labels, rotation=35, ha="right", rotation_mode="anchor")
        ax.set_xlim(-0.4, len(self.at) - 0.6)


class PeriodCostDisplay(_ByPeriod):
    """Each period's cost per row with its interval, beside the first baseline's."""

    def __init__(self, summary: Summary, baseline: str) -> None:
        super().__init__(summary)
        self.baseline = baseline

    def _draw(self, ax: Axes) -> None:
        say, periods, style = self.summary.costs.wording, self.summary.periods, series(0)
        low, high = np.transpose([say.interval(x.mean_cost_interval) for x in periods])
        ax.vlines(self.at, low, high, style["color"], alpha=0.35, linewidth=3)
        (ours,) = ax.plot([say.amount(x.mean_cost) for x in periods], markersize=4, **style)
        (theirs,) = ax.plot([say.amount(x.baseline_cost) for x in periods], ".--", color=GREY)
        frame(ax, "", f"{say.noun.capitalize()} per row")
        self._name_periods(ax)
        legend(ax, [(ours, "These decisions"), (theirs, short(self.baseline, 40))], loc="best")


class PeriodSharesDisplay(_ByPeriod):
    """Each constrained share against its bound; without constraints, each decision's share."""

    def _draw(self, ax: Axes) -> None:
        periods, entries = self.summary.periods, []
        checks = list(enumerate(self.summary.constraints))[:MOST_SERIES]
        # A total is drawn as a share of its cap.
        units = [x.constraint.bound if x.constraint.total else 1.0 for _, x in checks]
        for at, whole in checks:
            style, constraint = series(at), whole.constraint
            own = [period.constraints[at].share / units[at] for period in periods]
            (line,) = ax.plot(own, markersize=4, clip_on=False, **style)
            level = constraint.bound / units[at]
            ax.axhline(level, color=style["color"], linewidth=1, linestyle=":")
            of_cap = f"{short(constraint.name, 32)}, of its cap"
            entries.append((line, of_cap if constraint.total else short(constraint, 40)))
        missed = [
            (at, period.constraints[number].share / units[number])
            for at, period in enumerate(periods)
            for number, _ in checks
            if period.constraints[number].missed
        ]
        if missed:
            ring: dict[str, Any] = {"markersize": 12, "markerfacecolor": "none", "clip_on": False}
            entries.append((ax.plot(*np.transpose(missed), "o", color=INK, **ring)[0], "Missed"))
        shares = self.summary.decision_shares
        largest = sorted(shares, key=lambda label: -shares[label])[:MOST_SERIES]
        for tone, label in enumerate(x for x in shares if x in largest and not checks):
            made = [period.decision_shares[label] for period in periods]
            (line,) = ax.plot(made, markersize=4, clip_on=False, **series(tone))
            entries.append((line, short(label)))
        of_rows = not any(x.constraint.total for _, x in checks)
        frame(ax, "", "Share of rows" if of_rows else "Share", "y")
        ax.set_ylim(0, min(1.08 * ax.get_ylim()[1], 1.0 if of_rows else np.inf))
        self._name_periods(ax)
        legend(ax, entries, loc="best")
