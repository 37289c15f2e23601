"""Finding the periods and groups of the rows that are to be measured."""

import warnings
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from costhull._errors import CostHullWarning, InputError, Keyword, listing, quote
from costhull._inputs import as_frame
from costhull._types import ColumnLike, TableLike
from costhull.costs import costs_for_rows
from costhull.data.rows import Batch, Cut, InMemory, Levels, RowSource, is_lazy
from costhull.evaluation._checks import summed_amounts
from costhull.evaluation._refits import Refits
from costhull.evaluation._summarise import summarise
from costhull.evaluation._summary import Summary
from costhull.evaluation._tally import Tally, segment_codes

_Pair = tuple[Levels, Levels]


def read_column(given: ColumnLike | None, X: TableLike, keyword: str) -> ColumnLike | None:
    """Return the values of an argument that is a column, or the name of one of X."""
    if not isinstance(given, str):
        return given
    frame = X if X is None or is_lazy(X) else as_frame(X)
    if frame is None or given not in frame.columns:
        has = "" if frame is None else f" Its columns are {listing(frame.columns)}."
        raise InputError(
            Keyword(keyword),
            f" is {quote(given)}, but X has no such column.{has} Pass X as a DataFrame with it, or "
            f"pass the column's values as {keyword}.",
        )
    return X[given] if is_lazy(X) else frame.get_column(given).to_native()


def find_cuts(
    rows: RowSource[Batch], timed: bool, period: str | None, grouped: bool
) -> tuple[Cut | None, Cut | None]:
    """Go through the rows, if they are to be cut by their `time` or their `by`."""
    if not (timed or grouped):
        return None, None
    # The pass that measures them gives the warnings of reading.
    quietly = warnings.catch_warnings(action="ignore", category=CostHullWarning)
    with nullcontext() if isinstance(rows, InMemory) else quietly:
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
    with warnings.catch_warnings(action="ignore", category=CostHullWarning):
        terms = costs, summary.model, summary.priors, refits
        again = summarise(
            tally, rows, *terms, [], (None, cut), [x.limit for x in summary.capacity], **about
        )
    return replace(summary, groups=again.groups, by=again.by)
