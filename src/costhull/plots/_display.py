"""What every Display shares."""

import io
import warnings
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
    ax_, figure_ : where it was last drawn.
    """

    ax_: "Axes"
    figure_: Any

    def _size(self) -> tuple[float, float]:
        """Return the width and height, in inches, at which the figure is legible."""
        return 6.0, 4.5

    def _draw(self, ax: "Axes") -> None:
        raise NotImplementedError

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw on `ax`, or on a new figure of a size that suits what is shown."""
        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=self._size(), layout="constrained")
        self._draw(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _svg(self) -> bytes:
        """Return the same bytes on every run, whatever the user's backend and style."""
        from matplotlib import style
        from matplotlib.figure import Figure

        buffer = io.BytesIO()
        with style.context(["default", _SVG]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = Figure(figsize=self._size(), layout="constrained")
            self._draw(figure.add_subplot())
            figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
        return buffer.getvalue()
