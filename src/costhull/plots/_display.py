"""What every Display shares."""

import io
import warnings
from typing import Any, Self

from costhull.plots._style import Axes

# Text stays text, so that the reader's own fonts supply any script; the salt fixes the ids.
_SVG: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "costhull",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
}


class Display:
    """A figure's numbers. The `from_` methods compute and draw; `plot` draws them again.

    Attributes
    ----------
    size : the width and height, in inches, at which it is legible.
    ax_, figure_ : where it was last drawn.
    """

    size: tuple[float, float]
    ax_: Axes
    figure_: Any

    def _draw(self, ax: Axes) -> None:
        raise NotImplementedError

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or on a new figure of a size that suits what is shown."""
        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=self.size, layout="constrained")
        self._draw(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def svg(self) -> bytes:
        """Return the figure as SVG, in the same bytes whatever the user's backend and style."""
        from matplotlib import style
        from matplotlib.figure import Figure

        buffer = io.BytesIO()
        with style.context(["default", _SVG]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = Figure(figsize=self.size, layout="constrained")
            self._draw(figure.add_subplot())
            figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
        return buffer.getvalue()
