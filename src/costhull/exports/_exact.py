"""Labels, lines, dates and cut-offs with every digit, as each export needs them."""

import datetime
import math

import numpy as np

from costhull._errors import InputError, quote
from costhull._types import Label
from costhull.tree import Choice, Feature, Rule, plain

_EPOCH = datetime.datetime(1970, 1, 1)


def digits(value: float) -> str:
    """Write a float so that it reads back as the very same one."""
    return repr(value).removesuffix(".0")


def native(label: Label) -> Label:
    """Return a NumPy scalar as Python's own."""
    return label.item() if isinstance(label, np.generic) else label


def terms(choice: Choice, line: tuple[float, ...]) -> list[tuple[float, str]]:
    """Return a line's coefficients that are not 0, each with its column, in the order of adding."""
    return [(slope, name) for slope, name in zip(line[1:], choice.columns, strict=True) if slope]


def decision_parts(rule: Rule) -> list[str]:
    """Return the decision as phrases: one, or one for each outcome if it depends on an amount."""
    choice = rule.decision
    if not isinstance(choice, Choice):
        return [plain(choice)]
    labels = [*map(plain, choice.decisions)]
    if choice.cutoffs:
        name, steps = plain(choice.columns[0]), zip(labels, choice.cutoffs[:-1], strict=False)
        parts = [f"{label} if {name} <= {digits(cutoff)}" for label, cutoff in steps]
        return [parts[0], *(f"else {part}" for part in [*parts[1:], labels[-1]])]
    parts = []
    for label, costs in zip(labels, choice.lines, strict=True):
        line = tuple(map(choice.wording.amount, costs))
        products = (f" {'+-'[x < 0]} {digits(abs(x))} * {plain(n)}" for x, n in terms(choice, line))
        parts.append(f"{label} ({digits(line[0])}{''.join(products)})")
    return [f"the {rule.wording.best} of {parts[0]}", *parts[1:]]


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
