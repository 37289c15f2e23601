"""Batches that are far past a cap which the model was fitted to keep, or measured under."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from costhull._errors import InputError, Notice, advice, quote, warn
from costhull._types import Array, Floats, Label, TableLike
from costhull.data.rows import Cut, Levels
from costhull.decisions import Constraint
from costhull.model._capacity import (
    cadence_of,
    in_text,
    needed_cadence,
    room_words,
    times_in,
    unkept_capacity,
)
from costhull.model._drift import in_fitting
from costhull.model._fitted import Fitted

# A batch is far past a cap at this multiple of it, if chance would seldom take it there.
FAR, _SELDOM = 1.2, 1e-3
_LEAST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Usage:
    """What some rows took of each cap that needs no outcomes: the sums, and those of squares.

    `taken` are the rows that got each decision whose capacity was not kept, and `times` are
    the rows' if that is a count for each period.
    """

    n_rows: int
    sums: Floats
    taken: dict[Label, int]
    times: Levels

    @classmethod
    def of(cls, model: Fitted, decided: Array, X: TableLike, capacity: Any = None) -> Self:
        """Count one batch's decisions, given as labels, which were made under any `capacity`."""
        sums, policy = [], model.policy
        for cap in _caps(model):
            label = model.decisions[cap.cells(policy.classes, policy.costs.decisions)[1]]
            taken = np.asarray(decided == label, dtype=np.float64)
            if cap.total is not None:
                taken *= cap.amounts(model.prepare(X)) * cap.per
            sums.append([taken.sum(), taken @ taken])
        unkept = unkept_capacity(model, capacity)
        labels = dict(zip(policy.costs.decisions, model.decisions, strict=True))
        rows = {x: int(np.count_nonzero(decided == labels[x])) for x in unkept}
        times = times_in(X, needed_cadence(model, None)) if rows else None
        levels = Levels() if times is None else Levels.of(times)
        return cls(len(decided), np.reshape(sums, (-1, 2)), rows, levels)

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        """Count several batches together."""
        batches = list(parts)
        sums = np.sum([x.sums for x in batches], axis=0)
        taken = {label: sum(x.taken[label] for x in batches) for label in batches[0].taken}
        times = Levels.join(x.times for x in batches)
        return cls(sum(x.n_rows for x in batches), sums, taken, times)

    def overruns(self, model: Fitted, method: str = "") -> list[Notice]:
        """Say which caps the rows are far past. `method` is the one that takes a capacity."""
        found, n = [], self.n_rows
        for cap, (total, squares) in zip(_caps(model), self.sums.tolist(), strict=True):
            if n < _LEAST_ROWS or (mean := total / n) <= FAR * cap.bound:
                continue
            if cap.total is None:
                chance = special.betainc(total, n - total + 1, cap.bound)
                kept = in_text({cap.decision: cap.bound})
                remedy = advice("To keep it exactly, give {capacity=}.", capacity=kept)
            else:
                error = np.sqrt(max(squares / n - mean**2, 0.0) / (n - 1))
                chance = special.stdtr(n - 1, (cap.bound - mean) / error) if error else 0.0
                remedy = Notice("Fit again on recent rows.")
            if chance < _SELDOM:
                found.append(
                    Notice(
                        f"the decisions come to {cap.show(mean)}, far past {quote(str(cap))}, "
                        "which holds only for rows like those that the model learnt from. ",
                        remedy,
                        code="past_cap",
                    )
                )
        caps = unkept_capacity(model)
        if past := far_past(model, self.taken, n, self.times):
            got = " and ".join(f"{self.taken[x]:,} of {n:,} rows got {quote(x)}" for x in past)
            found.append(
                Notice(
                    f"{got}, far past the capacity. The model was measured with "
                    f"{room_words(caps, cadence_of(model))}, so its figures do not hold for these "
                    "decisions. ",
                    f"To keep the capacity, give {method}{' ' * bool(method)}",
                    advice("{capacity=}.", capacity=in_text(caps)),
                    code="past_cap",
                )
            )
        return found


def far_past(
    model: Fitted, taken: Mapping[Label, float], n_rows: float, times: Levels
) -> dict[Label, float]:
    """Return the model's caps, of the decisions that are `taken`, which some rows are far past."""
    caps, n_periods = unkept_capacity(model), 1
    if len(times.rows) and (cadence := cadence_of(model)) is not None:
        try:
            n_periods = len(Cut.periods(times, cadence.period).names)
        except InputError:
            # The times are too many, or are no dates. No period is shorter than each of them.
            n_periods = len(times.rows)
    return {x: caps[x] for x in taken if _is_far_past(caps[x], taken[x], n_rows, n_periods)}


def _is_far_past(cap: float, taken: float, n_rows: float, n_periods: int) -> bool:
    if isinstance(cap, int):
        return taken > FAR * cap * n_periods
    if n_rows < _LEAST_ROWS or taken <= FAR * cap * n_rows:
        return False
    return bool(special.betainc(taken, n_rows - taken + 1, cap) < _SELDOM)


def watch_caps(model: Fitted, decided: Array, X: TableLike, capacity: Any = None) -> None:
    """Warn an estimator's caller of any overrun."""
    if len(decided) >= _LEAST_ROWS and (_caps(model) or unkept_capacity(model)):
        notices = Usage.of(model, decided, X, capacity).overruns(model, "decide")
        for notice in notices if notices and not in_fitting() else ():
            warn(notice, source="X")


def _caps(model: Fitted) -> list[Constraint]:
    """A total that never bound is left out, as new rows need not have its column."""
    policy = model.policy
    caps = (x for result in policy.constraints if (x := result.constraint).is_cap)
    return [x for x in caps if x.actual is None and x.total in (None, *policy.columns)]
