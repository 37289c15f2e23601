"""Cutting rows into named periods or groups, by one column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, Keyword, advice, listing, quote
from costhull._inputs import as_frame, count_rows
from costhull._types import Array, Bools, ColumnLike, Floats, Ints, TableLike
from costhull.costs import format_number
from costhull.data.rows._lazy import is_lazy
from costhull.data.rows._levels import Levels, distinct_values
from costhull.decisions import are_few

CALENDAR = ("day", "week", "month", "quarter", "year")
UNITS = (*CALENDAR, "each")
# Unless the user names the period, there are at most this many.
USUAL_PERIODS, _MOST_PERIODS, _PERIOD_BANDS = 12, 1000, 10
MOST_GROUPS, _GROUP_BANDS = 20, 5


@dataclass(frozen=True, eq=False)
class Cut:
    """Periods, oldest first, or groups, of which the last is for missing values.

    Count the column with `Levels`, batch by batch, and cut that. Then `assign` numbers any batch.

    Attributes
    ----------
    column : the column's name, if it has one.
    names : each part's, such as "2009 Q3" or "over 20, up to 40".
    first, last : each part's least and greatest value.
    unit : the `period` that would cut other rows alike, if there is one.
    """

    column: str | None
    names: tuple[str, ...]
    first: Array
    last: Array
    timed: bool
    unit: str | None = None

    @classmethod
    def periods(cls, times: Levels, period: str | None = None) -> Self:
        """Cut dates by the calendar, and other times by value, or if many into equal parts.

        `period` is one of CALENDAR, or "each" for every distinct time.
        """
        check_period(period)
        if not len(times.rows):
            raise InputError("The time is missing in every row. Fill it in.")
        if period in CALENDAR and not times.are_moments:
            raise InputError(
                Keyword("period", period),
                f" needs dates, but {quote(times.name or 'time')} holds others, such as "
                f"{listing(times.low[:1])}. ",
                advice("Give dates, or say {period=each}."),
            )
        if period is None and times.are_moments:
            period = _usual_unit(times.low)
        if period in CALENDAR:
            keys = _calendar(times.low, str(period))
            starts = _changes(keys)
            names: list[str] | None = [_calendar_name(x, str(period)) for x in keys[starts]]
        elif period == "each" or len(times.rows) <= USUAL_PERIODS:
            starts, names, period = np.arange(len(times.rows)), None, "each"
        else:
            starts, names = _equal_parts(times.rows, _PERIOD_BANDS), None
        if len(starts) > _MOST_PERIODS or (period == "each" and times.grain):
            raise InputError(
                f"That makes over {_MOST_PERIODS:,} periods. ", advice("Choose a longer {period}.")
            )
        return replace(cls._of(times.name, *_ends(times, starts), names), unit=period)

    @classmethod
    def spanning(cls, periods: Sequence[Levels]) -> Self:
        """Name periods that are given, such as folds', by the times of each."""
        first, last = np.array([x.low[0] for x in periods]), np.array([x.high[-1] for x in periods])
        return cls._of(periods[0].name, first, last)

    @classmethod
    def _of(
        cls, column: str | None, first: Array, last: Array, names: list[str] | None = None
    ) -> Self:
        if names is None:
            # Days say enough, unless two periods share one.
            by_day = first.dtype.kind == "M" and all(_days(first[1:]) > _days(last[:-1]))
            ends = (_days(first), _days(last)) if by_day else (first, last)
            names = [_from_to(_text(a), _text(b)) for a, b in zip(*ends, strict=True)]
        return cls(column, tuple(names), first, last, True)

    @classmethod
    def groups(cls, values: Levels) -> Self:
        """Make a group of each value; or of many numbers or dates, a few bands."""
        banded = len(values.rows) > MOST_GROUPS and not values.are_text
        starts = _equal_parts(values.rows, _GROUP_BANDS) if banded else np.arange(len(values.rows))
        first, last = _ends(values, starts)
        names = [_text(x) for x in last]
        if banded and len(names) > 1:
            inner = [f"over {low}, up to {high}" for low, high in pairwise(names[:-1])]
            names = [f"up to {names[0]}", *inner, f"over {names[-2]}"]
        return cls(values.name, (*names, "(missing)"), first, last, False)

    def assign(self, column: ColumnLike) -> Ints:
        """Return each row's position in `names`, for rows that were counted."""
        values, codes = distinct_values(column)
        if self.timed and (codes < 0).any():
            raise InputError(
                f"The time is missing in {(codes < 0).sum():,} of {len(codes):,} rows, first at "
                f"position {codes.argmin()}. Fill it in, or drop those rows."
            )
        found = np.searchsorted(self.last, values) if len(values) else np.empty(0, np.intp)
        return np.append(found.clip(max=len(self.last) - 1), len(self.names) - 1)[codes]

    def precede(self, times: ColumnLike) -> Bools:
        """Tell which rows are older than the first period."""
        values, codes = distinct_values(times)
        return np.asarray(values < self.first[0])[codes]

    def span(self, at: int) -> tuple[Any, Any]:
        """Return a period's first and last time, as JSON can hold them."""
        plain = self.first.dtype.kind != "M"
        first, last = (x[at].item() if plain else _text(x[at]) for x in (self.first, self.last))
        return first, last

    def pooled(self, people: Floats) -> tuple[Self, Ints]:
        """Pool the parts with too few `people` to show; return the new cut, and each part's place.

        A period joins its neighbour. Small groups, and all but the largest, join each other.
        A part's place is -1 if it is empty, or if all together are too few.
        """
        place = np.full(len(self.names), -1, dtype=np.intp)
        filled = np.flatnonzero(people > 0)
        if are_few(people.sum()):
            return replace(self, names=()), place
        return (self._pooled_periods if self.timed else self._pooled_groups)(people, filled, place)

    def _pooled_periods(self, people: Floats, filled: Ints, place: Ints) -> tuple[Self, Ints]:
        runs: list[list[int]] = [[]]
        for at in filled:
            if not are_few(people[runs[-1]].sum()):
                runs.append([])
            runs[-1].append(at)
        if are_few(people[runs[-1]].sum()):
            runs[-2:] = [runs[-2] + runs[-1]]
        for number, run in enumerate(runs):
            place[run] = number
        starts, ends = [run[0] for run in runs], [run[-1] for run in runs]
        names = tuple(
            _from_to(self.names[a].partition(" to ")[0], self.names[b].rpartition(" to ")[2])
            for a, b in zip(starts, ends, strict=True)
        )
        return replace(self, names=names, first=self.first[starts], last=self.last[ends]), place

    def _pooled_groups(self, people: Floats, filled: Ints, place: Ints) -> tuple[Self, Ints]:
        largest = np.argsort(-people, kind="stable")[:MOST_GROUPS]
        kept = np.sort(largest[~are_few(people[largest])])
        others, names = np.setdiff1d(filled, kept), [self.names[at] for at in kept]
        place[kept] = np.arange(len(kept))
        if len(others):
            pool = f"{len(others):,} small group{'s' * (len(others) != 1)}"
            if are_few(people[others].sum()):
                # Left out, they could be worked out from the totals.
                place[others] = host = int(people[kept].argmin())
                names[host] += f" (with {pool})"
            else:
                place[others] = len(kept)
                names.append(f"({pool})")
        return replace(self, names=tuple(names)), place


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


def number_periods(time: ColumnLike | None, period: str | None, n_rows: int) -> Ints:
    """Return the period of each of some rows in memory. Without times, all are of one."""
    check_period(period, time is not None)
    if time is not None and count_rows(time) != n_rows:
        raise InputError(f"time has {count_rows(time):,} rows, but there are {n_rows:,}.")
    if time is None or not n_rows:
        return np.zeros(n_rows, np.intp)
    return Cut.periods(Levels.of(time), period).assign(time)


def check_period(period: Any, timed: bool = True) -> None:
    """Refuse a length of period that is not known, or is for rows that are not `timed`."""
    if period is not None and period not in UNITS:
        choices = ", ".join(CALENDAR)
        raise InputError(Keyword("period"), f" is {quote(period)}. Choose {choices} or each.")
    if period is not None and not timed:
        raise InputError(advice("{period} cuts the rows by their times, so it needs {time}."))


def _usual_unit(moments: Array) -> str | None:
    """Choose the shortest unit that gives few enough periods; None if all are of one day."""
    counts = {unit: len(_changes(_calendar(moments, unit))) for unit in CALENDAR}
    if counts["day"] == 1 < len(moments):
        return None
    unit = next((unit for unit in CALENDAR if counts[unit] <= USUAL_PERIODS), "year")
    # Rows that are stamped once a month are of months, and not of days.
    alike = [other for other in CALENDAR[2:] if counts[other] == counts[unit] > 1]
    return alike[-1] if alike else unit


def _days(moments: Array) -> Array:
    return moments.astype("datetime64[D]")


def _calendar(moments: Array, unit: str) -> Array:
    """Return the start of each moment's day, week, month, quarter or year."""
    code = {"day": "D", "week": "D", "year": "Y"}.get(unit, "M")
    starts = moments.astype(f"datetime64[{code}]")
    if unit == "week":
        # Weeks start on Monday, and day 0 was a Thursday.
        return np.asarray(starts - (starts.astype(np.int64) + 3) % 7)
    return starts - starts.astype(np.int64) % 3 if unit == "quarter" else starts


def _calendar_name(start: Any, unit: str) -> str:
    if unit == "quarter":
        return f"{start.astype('datetime64[Y]')} Q{start.astype(np.int64) % 12 // 3 + 1}"
    return f"week of {start}" if unit == "week" else str(start)


def _changes(keys: Array) -> Ints:
    return np.unique(keys, return_index=True)[1]


def _equal_parts(rows: Ints, count: int) -> Ints:
    return _changes((np.cumsum(rows) - rows / 2) * count // rows.sum())


def _ends(levels: Levels, starts: Ints) -> tuple[Array, Array]:
    return levels.low[starts], levels.high[np.append(starts, len(levels.rows))[1:] - 1]


def _from_to(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def _text(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    if isinstance(value, np.floating):
        return str(int(value)) if value.is_integer() else format_number(float(value), 10)
    return str(value)
