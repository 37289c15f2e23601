"""How a long table is sampled, so that a rare class is there whole."""

from costhull._types import Floats, Ints

# This share of the sample is split equally among the classes.
_EQUAL_SHARE = 0.2


def sampling_rates(sizes: Ints, most: int) -> Floats | None:
    """Return the chance of a row of each class, given their `sizes`; None if all rows fit."""
    if sizes.sum() <= most:
        return None
    wanted = most * ((1 - _EQUAL_SHARE) * sizes / sizes.sum() + _EQUAL_SHARE / len(sizes))
    rates: Floats = wanted / sizes.clip(1)
    return rates
