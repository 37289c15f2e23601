"""The figure that only the report draws."""

from collections.abc import Sequence

from costhull.evaluation.diagnostics import Reliability
from costhull.plots._display import Display
from costhull.plots._style import GREY, Axes, frame, legend, series, short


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
