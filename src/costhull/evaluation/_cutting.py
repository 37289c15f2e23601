"""Finding the periods and groups of the rows that are to be measured."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from costhull._errors import InputError, unwarned
from costhull._inputs import take_rows
from costhull._types import ColumnLike, Ints, TableLike
from costhull.costs import costs_for_rows
from costhull.data.rows import Batch, Cut, InMemory, Levels, RowSource, TimeFolds, read_column
from costhull.evaluation._checks import summed_amounts
from costhull.evaluation._refits import Refits
from costhull.evaluation._summarise import summarise
from costhull.evaluation._summary import Summary
from costhull.evaluation._tally import Tally, segment_codes

_Pair = tuple[Levels, Levels]


def fold_by_time(cv: Any, time: Any, groups: Any) -> tuple[Any, Any, Any]:
    """Settle `cv`, `time` and `groups`: folds go by any times, and take them as their groups."""
    if time is not None and isinstance(cv, Integral):
        if int(cv) < 2:
            raise InputError(f"cv is {cv}. Cross-validation needs at least 2 folds.")
        cv = TimeFolds(int(cv))
    if not isinstance(cv, TimeFolds):
        return cv, time, groups
    if time is not None and groups is not None and time is not groups:
        raise InputError("Folds by time cannot keep groups together. Give time or groups.")
    time = groups if time is None else time
    return cv, time, time


def find_periods(
    time: ColumnLike | None, period: str | None, tested: Sequence[Ints] = ()
) -> Cut | None:
    """Cut rows in memory. Folds by time, which `tested` these, are the periods by default."""
    if time is None:
        return None
    if tested and period is None:
        return Cut.spanning([Levels.of(take_rows(time, rows)) for rows in tested])
    return Cut.periods(Levels.of(time), period)


def find_cuts(
    rows: RowSource[Batch], timed: bool, period: str | None, grouped: bool
) -> tuple[Cut | None, Cut | None]:
    """Go through the rows, if they are to be cut by their `time` or their `by`."""
    if not (timed or grouped):
        return None, None
    # The pass that measures them gives the warnings of reading.
    with nullcontext() if isinstance(rows, InMemory) else unwarned():
        times, values = rows.reduce(partial(_levels, timed), _join)
    return Cut.periods(times, period) if timed else None, Cut.groups(values) if grouped else None


def _levels(timed: bool, rows: Batch) -> _Pair:
    times, values = (
        Levels() if column is None else Levels.of(column)
        for column in (rows.time if timed else None, rows.by)
    )
    return times, values


def _join(pairs: Iterable[_Pair]) -> _Pair:
    times = values = Levels()
    for time, value in pairs:
        times, values = Levels.join([times, time]), Levels.join([values, value])
    return times, values


def with_groups(summary: Summary, by: ColumnLike, X: TableLike = None) -> Summary:
    """Split a summary that kept its rows, as `evaluate(by=...)` would have."""
    by, costs, tally = read_column(by, X, "by"), summary.costs, Tally()
    summary.check_length(by, "by")
    codes = (cut := Cut.groups(Levels.of(by))).assign(by)
    rows = np.zeros(len(costs.classes))
    for fold in summary.folds:
        absent = np.full(len(fold.rows), len(costs.decisions))
        decided = [absent if x is None else x for x in (fold.decided, fold.likeliest, fold.current)]
        cells = costs_for_rows(costs, fold.amounts) if fold.row_costs is None else fold.row_costs
        segment = segment_codes(fold.period, codes[fold.rows])
        sizes = fold.weights, fold.sizes
        summed = summed_amounts([x.constraint for x in summary.constraints], fold.amounts)
        tally.add(fold.actual, decided, *sizes, cells, fold.groups, segment, fold.measured, summed)
        rows += np.bincount(fold.actual, fold.measured, len(rows))
    refits = None if summary.method == "test" else Refits.of([], None, costs)
    about = {name: getattr(summary, name) for name in ("n_rows", "classes", "method")}
    with unwarned():
        terms = costs, summary.model, summary.priors, refits
        again = summarise(
            tally, rows, *terms, [], (None, cut), [x.limit for x in summary.capacity], **about
        )
    return replace(summary, groups=again.groups, by=again.by)
