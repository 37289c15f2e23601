"""The figure of `monitor`'s page."""

import numpy as np

from costhull.monitoring import Checkup
from costhull.plots._display import Display
from costhull.plots._style import GREY, Axes, frame, legend, name, series

_MOST_TICKS = 12


class CheckupDisplay(Display):
    """Each period's expected and realised cost, against the promise."""

    def __init__(self, checkup: Checkup) -> None:
        self.checkup, self.size = checkup, (5.8, 3.6)

    def _draw(self, ax: Axes) -> None:
        periods, say = self.checkup.periods, self.checkup.costs.wording
        places, entries = np.arange(len(periods)), []
        if (promised := self.checkup.promised_cost) is not None:
            line = ax.axhline(say.amount(promised), color=GREY, linewidth=1, linestyle=":")
            entries.append((line, "Promised"))
        expected = [say.amount(x.expected_cost) for x in periods]
        entries.append((ax.plot(places, expected, markersize=4, **series(1))[0], "Expected"))
        if any(x.mean_cost is not None for x in periods):
            found = [np.nan if x.mean_cost is None else say.amount(x.mean_cost) for x in periods]
            ends = np.array(
                [say.interval(x.mean_cost_interval or (np.nan, np.nan)) for x in periods]
            )
            ax.vlines(places, ends[:, 0], ends[:, 1], series(0)["color"], alpha=0.35)
            entries.append((ax.plot(places, found, markersize=4, **series(0))[0], "Realised"))
        ticks = places[:: -(-len(places) // _MOST_TICKS)]
        ax.set_xticks(ticks, [name(periods[at].period) for at in ticks], rotation=30, ha="right")
        frame(ax, "", f"{say.noun.capitalize()} per row")
        legend(ax, entries, loc="best")
