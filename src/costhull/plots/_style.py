"""Colours, labels and frames. Colour never carries a meaning alone."""

import textwrap
from collections.abc import Sequence
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from costhull._types import Floats
from costhull.output import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = object

INK, GREY, PALE, FAINT = "#1c2530", "#66707c", "#b4bbc4", "#dde1e6"
# Okabe and Ito's colours for colour-blind readers, with Tol's wine for their pale yellow.
_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#882255", "#444444")
_MARKERS = "os^DvPX<>"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
MOST_SERIES = len(_PALETTE)


def colours(count: int) -> list[str]:
    """Return a colour for each of `count` things. They repeat past eight."""
    return list(islice(cycle(_PALETTE), count))


def series(index: int) -> dict[str, Any]:
    """Return the colour, marker and dashes of one line among several."""
    return {
        "color": _PALETTE[index % len(_PALETTE)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
    }


def short(label: object, limit: int = 28) -> str:
    """Cut a label in the middle, since long labels often differ only at one end."""
    text = printable(label) or "''"
    if len(text) <= limit:
        return text
    tail = (limit - 1) * 2 // 5
    return f"{text[: limit - 1 - tail]}…{text[-tail:]}"


def literal(text: str, width: int | None = None) -> str:
    """Keep matplotlib from reading text as mathematics, and wrap it to `width` characters."""
    from matplotlib import rcParams

    text = text if width is None else textwrap.fill(text, width)
    return text.replace("$", r"\$") if rcParams["text.parse_math"] else text


def name(label: object, limit: int = 28) -> str:
    """Return a user's label, ready to be drawn."""
    return literal(short(label, limit))


def frame(ax: Axes, xlabel: str, ylabel: str, percent: str = "") -> None:
    """Give a plot light axes. `percent` lists those, of "x" and "y", that hold shares."""
    ax.set_xlabel(literal(xlabel, 60), fontsize=10, color=INK)
    ax.set_ylabel(literal(ylabel, 48), fontsize=10, color=INK)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(colors=GREY, labelsize=9)
    ax.grid(color=FAINT, linewidth=0.5)
    ax.set_axisbelow(True)
    for letter in percent:
        getattr(ax, f"{letter}axis").set_major_formatter(lambda x, _: f"{100 * x:.4g}%")


def heat_map(ax: Axes, values: Floats, texts: Sequence[Sequence[str]] | None, font: float) -> None:
    """Shade cells by values from -1 to 1, and write in them unless they are too many for that."""
    from matplotlib import colormaps

    # The square root keeps small cells visible beside large ones.
    depth = np.sqrt(np.abs(values))
    losses, gains = (colormaps[hue](0.9 * depth) for hue in ("Blues", "Oranges"))
    shades = np.where(values[..., None] < 0, gains, losses)
    if texts is None:
        ax.imshow(shades, aspect="auto", interpolation="nearest")
    else:
        edges = (np.arange(count + 1) - 0.5 for count in values.shape[::-1])
        ax.pcolormesh(*edges, shades, edgecolors="white", linewidth=0.8)
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": font, "in_layout": False}
        for (row, column), strength in np.ndenumerate(depth):
            if text := texts[row][column]:
                colour = "white" if strength > 0.72 else INK
                ax.text(column, row, literal(short(text, 48), 16), color=colour, **style)
    ax.set_ylim(len(values) - 0.5, -0.5)
    ax.tick_params(length=0, labelsize=9, colors=INK)
    ax.spines[:].set_visible(False)
    ax.grid(False)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], **where: Any) -> None:
    """Add a legend in which a label may start with an underscore."""
    made = ax.legend(
        [handle for handle, _ in entries],
        ["x" * len(text) for _, text in entries],
        fontsize=9,
        edgecolor="none",
        framealpha=0.85,
        **where,
    )
    for drawn, (_, text) in zip(made.get_texts(), entries, strict=True):
        drawn.set_text(literal(text))
