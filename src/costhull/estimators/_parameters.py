"""Checks of estimators' parameters."""

import math
from numbers import Integral, Real
from typing import Any

from costhull._errors import InputError, Keyword, listing


def check_number(
    model: object, name: str, least: float, *, whole: bool = False, also: tuple[Any, ...] = ()
) -> None:
    """Refuse a parameter unless it is a finite number from `least` up, or one of `also`."""
    value = getattr(model, name)
    if (value is None or isinstance(value, str)) and value in also:
        return
    number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not number or not least <= value < math.inf:
        others = f", or {listing(also)}" if also else ""
        kind = "a whole number" if whole else "a number"
        raise InputError(Keyword(name), f" is {value!r}. Give {kind} from {least:g} up{others}.")


def check_choice(model: object, name: str, choices: tuple[Any, ...]) -> None:
    """Refuse a parameter unless it is one of `choices`."""
    value = getattr(model, name)
    if not isinstance(value, str | bool | None) or value not in choices:
        raise InputError(Keyword(name), f" is {value!r}. Use one of {listing(choices)}.")
