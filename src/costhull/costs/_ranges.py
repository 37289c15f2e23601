"""A cost or a share that is known only roughly, written as a range."""

import re
from typing import Any

from costhull._errors import InputError, quote

_END = r"\s*([-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)\s*(%?)\s*"
_RANGE = re.compile(rf"{_END}\.\.(?!\.){_END}")


def read_range(value: Any) -> tuple[float, float] | None:
    """Return the ends of text such as `2..8` or `1%..5%`, or None if it is no range."""
    if not isinstance(value, str) or ".." not in value:
        return None
    found = _RANGE.fullmatch(value)
    if found is None:
        return None
    # In 1..5%, both ends are percentages.
    low = float(found[1]) / (100 if found[2] or found[4] else 1)
    high = float(found[3]) / (100 if found[4] else 1)
    if low > high:
        raise InputError(f"The range {quote(value)} runs downwards. Put the lower end first.")
    return low, high
