"""The one error and the one warning that costhull raises about its input."""

import os
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = str(Path(__file__).parent) + os.sep


class InputError(ValueError):
    """Input that costhull cannot use. The message names the cause and the remedy."""


class CostHullWarning(UserWarning):
    """Input that costhull can use, but that may not mean what its author intended."""


def warn(message: str) -> None:
    """Issue a CostHullWarning that points at the first caller outside costhull."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CostHullWarning, stacklevel=level)


def quote(value: object) -> str:
    """Show a user's label or cell in a message: quoted if text, escaped, and cut if long."""
    text = repr(value.item() if hasattr(value, "item") else value)
    return text if len(text) <= 62 else f"{text[:58]}...{text[-1]}"


def listing(values: Iterable[object], limit: int = 8) -> str:
    """Show the first few of a user's labels, and count the rest."""
    items = list(values)
    shown = ", ".join(quote(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"
