"""The capacity that a model was measured under. Its own decisions do not keep it."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from costhull._errors import quote
from costhull._types import Label
from costhull.costs import match_labels
from costhull.decisions import read_capacity
from costhull.model._fitted import Fitted
from costhull.tree import Rules


def unkept_capacity(model: Fitted, given: Any = None) -> dict[Label, float]:
    """Return it as `{decision: share or rows}`, but for decisions that a `given` one caps."""
    if model.reference is None or not (caps := model.reference.capacity):
        return {}
    decisions = model.policy.costs.decisions
    # Other costs may have done away with a decision.
    gone = None, *read_capacity(given or {}, decisions)
    places = zip(caps, match_labels(list(caps), decisions), strict=True)
    left = read_capacity({name: caps[name] for name, at in places if at not in gone}, decisions)
    return {decisions[at]: cap for at, cap in left.items()}


def in_text(caps: Mapping[Any, float | str]) -> dict[str, str]:
    """Write caps, or shares, as they would be typed."""
    return {
        str(k): str(x) if isinstance(x, int | str) else f"{100 * x:.6g}%" for k, x in caps.items()
    }


def room_words(caps: Mapping[Label, float]) -> str:
    """Write caps for the middle of a sentence."""
    sizes = (
        f"{x:,} row{'s' * (x != 1)} at a time"
        if isinstance(x, int)
        else f"{100 * x:.6g}% of the rows"
        for x in caps.values()
    )
    rooms = (f"{quote(label)} on {size}" for label, size in zip(caps, sizes, strict=True))
    return f"room for {' and '.join(rooms)}"


def rules_caveat(caps: Mapping[Label, float]) -> str:
    """Say, beside some rules, that they were measured under a capacity."""
    return (
        f"These rules do not keep the capacity. They were measured with {room_words(caps)}: the "
        "rows that gain most got the places, and the rest their next best decision."
    )


@dataclass(frozen=True, repr=False)
class CappedRules(Rules):
    """Rules that print with a word on their capacity."""

    caveat: str

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.caveat}"

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"{super()._repr_html_()}<p>{html.escape(self.caveat)}</p>"


def with_caveat(rules: Rules, model: Fitted) -> Rules:
    """Return a model's rules, which say so if they leave out its capacity."""
    caps = unkept_capacity(model)
    return CappedRules(list(rules), rules_caveat(caps)) if caps else rules
