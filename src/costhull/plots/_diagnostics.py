"""The figures that only the report draws."""

from collections.abc import Sequence

from costhull.costs import Wording
from costhull.evaluation.diagnostics import Reliability, SizeCurve
from costhull.plots._display import Display
from costhull.plots._style import GREY, INK, Axes, frame, legend, series, short


class SizeCurveDisplay(Display):
    """Held-out cost against the most rules that a tree may keep, with the tree as it is."""

    def __init__(self, curve: SizeCurve, n_rules: int, mean_cost: float, say: Wording) -> None:
        self.curve, self.n_rules, self.mean_cost, self.say = curve, n_rules, mean_cost, say
        self.size = 5.2, 3.3

    def _draw(self, ax: Axes) -> None:
        from matplotlib.ticker import LogLocator

        *amounts, now = map(self.say.amount, (*self.curve.costs, self.mean_cost))
        (line,) = ax.plot(self.curve.sizes, amounts, markersize=4, **series(0))
        (own,) = ax.plot(self.n_rules, now, "o", color=INK, markersize=11)
        own.set_markerfacecolor("none")
        ax.set_xscale("log")
        frame(ax, "Rules, at most", f"{self.say.noun.capitalize()} per row")
        steps = (1, 2, 5) if self.curve.sizes[-1] < 1000 else (1,)
        ax.xaxis.set_major_locator(LogLocator(subs=steps))
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.minorticks_off()
        ax.set_xlim(left=0.9)
        keys = [(line, "Other sizes"), (own, "As it is")]
        if self.curve.without is not None:
            amounts.append(self.say.amount(self.curve.without))
            keys.append((ax.axhline(amounts[-1], color=GREY, linestyle="--"), "No rules"))
        if min(*amounts, now) > 0:
            ax.set_ylim(0, 1.05 * max(*amounts, now))
        legend(ax, keys, loc="best")


class ReliabilityDisplay(Display):
    """How often each class came true, against the chance that it was given."""

    def __init__(self, curves: Sequence[Reliability]) -> None:
        self.curves = curves
        self.size = 5.2, 3.9

    def _draw(self, ax: Axes) -> None:
        entries = []
        for at, curve in enumerate(self.curves):
            style = series(at)
            ax.vlines(curve.predicted, curve.low, curve.high, style["color"], alpha=0.35)
            (line,) = ax.plot(curve.predicted, curve.observed, markersize=4, **style)
            line.set_clip_on(False)
            entries.append((line, short(curve.label)))
        (exact,) = ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
        top = min(1.0, 1.1 * max(max(*x.predicted, *x.high) for x in self.curves))
        frame(ax, "The chance that was given", "How often it came true", "xy")
        ax.set(xlim=(0, top), ylim=(0, top))
        legend(ax, [*entries, (exact, "Exactly right")], loc="upper left")
