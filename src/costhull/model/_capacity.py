"""The capacity that a model was measured under. Its own decisions do not keep it.

A capacity holds in each period, and rows without times are one period. Unless the caller says
otherwise, the periods are those that the model was measured in.
"""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from costhull._errors import InputError, advice, quote, warn
from costhull._inputs import as_frame, count_rows
from costhull._types import ColumnLike, Ints, Label, TableLike
from costhull.costs import match_labels
from costhull.data.rows import number_periods, read_column
from costhull.decisions import read_capacity
from costhull.model._fitted import Fitted
from costhull.model._reference import Cadence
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


def cadence_of(model: Fitted | None) -> Cadence | None:
    """Return the periods in which a model was measured under a capacity."""
    return None if model is None or model.reference is None else model.reference.cadence


def needed_cadence(model: Fitted | None, capacity: Any) -> Cadence | None:
    """Return those if they matter: to keep a `capacity`, or to hold rows against a count."""
    if model is None or (cadence := cadence_of(model)) is None:
        return None
    return cadence if capacity is not None or has_count(unkept_capacity(model)) else None


def has_count(caps: Mapping[Any, float]) -> bool:
    """Tell whether any cap is a number of rows, and so means nothing without its period."""
    return any(isinstance(cap, int) for cap in caps.values())


def times_in(X: TableLike, cadence: Cadence | None) -> ColumnLike | None:
    """Return the column that a model was measured by, if X has it."""
    if cadence is None or (frame := as_frame(X)) is None or cadence.time not in frame.columns:
        return None
    return read_column(cadence.time, X, "time")


def capacity_times(
    models: Iterable[Fitted | None], X: TableLike, capacity: Any, time: Any, period: str | None
) -> tuple[ColumnLike | None, str | None]:
    """Return the rows' times and the period. Under a `capacity`, they default to the models'."""
    time = read_column(time, X, "time")
    known = {cadence: x for x in models if x is not None and (cadence := cadence_of(x))}
    if capacity is None or (time is not None and period is not None):
        return time, period
    if len(known) > 1:
        raise InputError(
            advice("These models were measured in different periods. Give {time} and {period}.")
        )
    for cadence, model in known.items():
        if (time := times_in(X, cadence) if time is None else time) is not None:
            return time, period or cadence.period
        if period is None and has_count(read_capacity(capacity, model.policy.costs.decisions)):
            warn(
                f"The model was measured with a capacity{in_each(cadence)}, but these rows have no "
                "times, so they share the places of one. ",
                advice("If they span more, give {time}."),
            )
    return time, period


def capacity_periods(
    model: Fitted, X: TableLike, capacity: Any, time: Any = None, period: str | None = None
) -> Ints | None:
    """Number the periods in which `capacity` is to be kept; None if the rows are of one."""
    if capacity is None:
        refuse_idle_times(time, period)
        return None
    time, period = capacity_times([model], X, capacity, time, period)
    counted = has_count(read_capacity(capacity, model.policy.costs.decisions))
    # A measurement names the periods that it chose, but decisions would not show them.
    if counted and time is not None and period is None:
        raise InputError(
            advice("A {capacity} that is a number of rows needs a {period} beside {time}, to say "),
            "whether it is for each day, week, month, quarter or year, or for each time.",
        )
    periods = number_periods(time, period, count_rows(X))
    return periods if periods.any() else None


def refuse_idle_times(time: Any, period: str | None) -> None:
    """Refuse times that are given without a capacity, where they have no other use."""
    if time is not None or period is not None:
        raise InputError(
            advice("Here {time} and {period} only say where {capacity} is kept. Give that, or "),
            "leave them out.",
        )


def in_each(cadence: Cadence | None) -> str:
    """Write a capacity's periods, to follow its size."""
    if cadence is None:
        return ""
    return f" in each {'period' if cadence.period == 'each' else cadence.period}"


def in_text(caps: Mapping[Any, float | str]) -> dict[str, str]:
    """Write caps, or shares, as they would be typed."""
    return {
        str(k): str(x) if isinstance(x, int | str) else f"{100 * x:.6g}%" for k, x in caps.items()
    }


def room_words(caps: Mapping[Label, float], cadence: Cadence | None) -> str:
    """Write caps for the middle of a sentence."""
    sizes = (
        f"{x:,} row{'s' * (x != 1)}{' at a time' * (cadence is None)}"
        if isinstance(x, int)
        else f"{100 * x:.6g}% of the rows"
        for x in caps.values()
    )
    rooms = (f"{quote(label)} on {size}" for label, size in zip(caps, sizes, strict=True))
    return f"room for {' and '.join(rooms)}{in_each(cadence)}"


def rules_caveat(caps: Mapping[Label, float], cadence: Cadence | None) -> str:
    """Say, beside some rules, that they were measured under a capacity."""
    return (
        "These rules do not keep the capacity. They were measured with "
        f"{room_words(caps, cadence)}: the rows that gain most got the places, and the rest their "
        "next best decision."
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
    return CappedRules(list(rules), rules_caveat(caps, cadence_of(model))) if caps else rules
