"""Labels and lines, as exported code needs them."""

import numpy as np

from costhull._types import Label
from costhull.tree import Choice


def native(label: Label) -> Label:
    """Return a NumPy scalar as Python's own."""
    return label.item() if isinstance(label, np.generic) else label


def terms(choice: Choice, line: tuple[float, ...]) -> list[tuple[float, str]]:
    """Return a line's coefficients that are not 0, each with its column, in the order of adding."""
    return [(slope, name) for slope, name in zip(line[1:], choice.columns, strict=True) if slope]
