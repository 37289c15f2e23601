"""Costs as people read them."""

from collections.abc import Iterable

import numpy as np


def format_number(value: float, digits: int = 4) -> str:
    """Write a number with `digits` significant digits, or whole if it has more."""
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-6 or value != value:
        return f"{value:.{digits}g}"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(value + 0.0, precision=digits, fractional=False, trim="-")


def format_matrix(
    classes: Iterable[object], decisions: Iterable[object], cells: Iterable[Iterable[str]]
) -> str:
    """Lay out a matrix of text cells, with its labels."""
    # `output` loads polars, which a matrix needs for nothing else.
    from costhull.output import grid

    rows = [["actual\\predicted", *map(str, decisions)]]
    rows += [[str(label), *row] for label, row in zip(classes, cells, strict=True)]
    return grid([[x if x.isprintable() else repr(x) for x in row] for row in rows], indent="")
