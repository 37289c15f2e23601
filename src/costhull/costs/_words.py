"""Costs as people read them."""

import numpy as np


def format_number(value: float, digits: int = 4) -> str:
    """Write a number with `digits` significant digits, or whole if it has more."""
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-6 or value != value:
        return f"{value:.{digits}g}"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(value + 0.0, precision=digits, fractional=False, trim="-")


def format_grid(rows: list[list[str]]) -> str:
    """Lay out text cells in columns: the first to the left, the others to the right."""
    rows = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
