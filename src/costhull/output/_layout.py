"""Numbers, labels and columns for plain text."""

import math
import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from costhull.output._files import printable

WIDTH = 100
_UNBOUNDED = 10**9
_LONGEST_LABEL = 40


def label_text(label: object) -> str:
    """Show a user's label in a cell: on one line, and cut if it is long."""
    text = printable(label) or "''"
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."


def quoted(label: object) -> str:
    """Show a user's label in a sentence of a page."""
    return f"“{label}”"


def grid(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,), indent: str = "  ") -> str:
    """Lay out cells in columns, to the right but for those numbered in `left`."""
    # These take longer to import than a small tree takes to fit.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    # Rich is several times faster with a whole column in each cell.
    texts = enumerate(map("\n".join, zip(*rows, strict=True)))
    table.add_row(*(Text(x, justify="left" if at in left else "right") for at, x in texts))
    lines = Console(width=_UNBOUNDED).render_lines(table, pad=False)
    return "\n".join((indent + "".join(part.text for part in line)).rstrip() for line in lines)


def paragraph(text: str, indent: str = "") -> str:
    """Wrap sentences."""
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def plural(count: float, one: str, many: str | None = None) -> str:
    """Write a count with its noun."""
    return f"{count:,.0f} {one if count == 1 else many or one + 's'}"


def percent(share: float, decimals: int = 0) -> str:
    """Write a share, with more decimals where rounding would make it look like none or all."""
    if not math.isfinite(share):
        return "n/a" if math.isnan(share) else f"{share}"
    exact = round(share, 12) in (0, 1)
    while decimals < 4 and not exact and round(100 * share, decimals) in (0, 100):
        decimals += 1
    return f"{round(100 * share, decimals) + 0.0:,.{decimals}f}%"


def amounts_like(interval: tuple[float, float]) -> Callable[[float], str]:
    """Return a way to write amounts that keeps two digits of this interval's half-width.

    An amount that this would move by over 5% gets two digits of its own, unless it is a rounding
    error.
    """
    size = (interval[1] - interval[0]) / 2 or abs(interval[1]) or 1.0
    if not 1e-9 < size < 1e15:
        return lambda value: f"{value:.4g}"
    decimals = max(0, 1 - math.floor(math.log10(size)))

    def write(value: float) -> str:
        rounded = round(value, decimals) + 0.0
        if abs(rounded - value) > max(0.05 * abs(value), 1e-12 * size):
            return np.format_float_positional(value, precision=2, fractional=False, trim="-")
        return f"{rounded:,.{decimals}f}"

    return write


def span(interval: tuple[float, float], write: Callable[[float], str]) -> str:
    """Write an interval in brackets, or nothing if it is undefined."""
    low, high = interval
    if math.isnan(low):
        return ""
    return f"(up to {write(high)})" if math.isinf(low) else f"({write(low)} to {write(high)})"


def share_cells(share: float, interval: tuple[float, float]) -> list[str]:
    """Write a share and its interval, with enough decimals to tell the limits apart."""
    width = interval[1] - interval[0]
    write = partial(percent, decimals=(width < 0.04) + (width < 0.002))
    return [write(share), span(interval, write)]


def without_nan(value: Any) -> Any:
    """Return plain data as JSON holds it, with None for a number that is not finite."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
