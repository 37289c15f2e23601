"""Bounds on dates and datetimes as ISO text, which sorts as the moments do."""

import datetime
import math

from costhull._errors import InputError, quote
from costhull.tree import Feature

_EPOCH = datetime.datetime(1970, 1, 1)


def last_moment(feature: Feature, bound: float) -> str:
    """Return the last day, or the last microsecond in UTC, that is at most `bound`."""
    try:
        if feature.kind == "date":
            return (_EPOCH + datetime.timedelta(days=math.floor(bound))).date().isoformat()
        # A tree sees microseconds / 1e6, rounded twice, so search by the same arithmetic.
        low, high = math.floor(bound - 1) * 10**6, math.ceil(bound + 1) * 10**6
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if float(middle) / 1e6 <= bound else (low, middle)
        return (_EPOCH + datetime.timedelta(microseconds=low)).isoformat(" ", "microseconds")
    except OverflowError:
        raise InputError(
            f"A rule tests {quote(feature.name)} against a date outside the years 1 to 9999, which "
            "cannot be exported. Correct such dates, and fit again."
        ) from None
