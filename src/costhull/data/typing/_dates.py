"""Dates and times in their usual spellings."""

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, advice
from costhull._types import Array, Bools
from costhull.data.typing._column import TextColumn, UndecidedError, blank_out, contains
from costhull.data.typing._numbers import present, stray
from costhull.data.typing._spellings import Parsed
from costhull.data.typing._years import place_years

_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august"]
_MONTHS += ["september", "october", "november", "december"]
MONTH_NUMBERS = {name[:size]: at for at, name in enumerate(_MONTHS, 1) for size in (3, 9)}
MONTH_NUMBERS["sept"] = 9
_MONTH = "(?P<b>" + "|".join(MONTH_NUMBERS) + r")\.?"
_DAY = r"(?P<a>[0-9]{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = "(?P<c>[0-9]{4}|[0-9]{2})"

_MOMENT = (
    r"^'?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?(?P<date>.{6,30}?)"
    r"(?:(?:t|,? +(?:at )?)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2}(?:[.,][0-9]+)?))?\s*(?P<half>[ap]\.?m\.?)?"
    r" *(?:z|utc|gmt)?(?:(?P<zone_hour>[-+][0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?)?$"
)
# Where the spelling leaves no doubt, a is the day, b the month and c the year.
_CLEAR = (
    r"^(?P<c>[0-9]{4})[-/.](?P<b>[0-9]{1,2})[-/.](?P<a>[0-9]{1,2})$",
    r"^(?P<c>[0-9]{4})年(?P<b>[0-9]{1,2})月(?P<a>[0-9]{1,2})日$",
    rf"^{_DAY}[-/ ]*(?:of )?{_MONTH}[-/, ]*{_YEAR}$",
    rf"^{_MONTH}[-/ ]+{_DAY}[-/, ]+{_YEAR}$",
    rf"^(?P<c>[0-9]{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}$",
    rf"^(?P<a>){_MONTH}[-, ]+(?P<c>[0-9]{{4}})$",
    r"^(?P<a>)(?P<c>(?:19|20)[0-9]{2})-(?P<b>[0-9]{2})$",
)
# Version numbers look like short dotted dates, so those need two digits in every part.
_UNCLEAR = (
    rf"^(?P<a>[0-9]{{1,2}})/(?P<b>[0-9]{{1,2}})/{_YEAR}$",
    r"^(?P<a>[0-9]{1,2})[-.] ?(?P<b>[0-9]{1,2})[-.] ?(?P<c>[0-9]{4})$",
    r"^(?P<a>[0-9]{2})[-.](?P<b>[0-9]{2})[-.](?P<c>[0-9]{2})$",
)
_MAYBE_UNCLEAR = r"(^|[^0-9])[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2}"
COMPACT = r"^(?P<c>[0-9]{4})(?P<b>[0-9]{2})(?P<a>[0-9]{2})$"
_ISO = {r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$": "%Y-%m-%d"} | {
    rf"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}{gap}[0-9:]{{8}}(\.[0-9]+)?$": f"%Y-%m-%d{gap}%H:%M:%S%.f"
    for gap in " T"
}
_ORDERS = {"dmy": "abc", "mdy": "bac", "ymd": "cba"}
# A quick test that every spelling above passes.
MAYBE_DATE = (
    r"(?i)[0-9][-/.年] ?[0-9]+[-/.月] ?[0-9]|^'?[0-9]{4}-[0-9]{2}$|"
    f"({'|'.join(name[:3] for name in _MONTHS)}).*[0-9]"
)


def iso_moments(text: pl.Series) -> pl.Series | None:
    """Parse a column that is all in one ISO 8601 spelling, with no zone. This is the quick way."""
    first = text.head(50).drop_nulls()
    for shape, pattern in _ISO.items():
        if len(first) and first.str.contains(shape).all() and text.str.contains(shape).all():
            moments = text.str.to_datetime(pattern, time_unit="us", strict=False)
            return moments if moments.null_count() == text.null_count() else None
    return None


class Moments(Parsed):
    """Text read as moments in each order of day, month and year, before that is known.

    They are in UTC where a zone is given. Those that are `short` of a century are in the 2000s.
    """

    def __init__(self, text: pl.Series, *more_patterns: str) -> None:
        likely = contains(text, r"[0-9]" if more_patterns else MAYBE_DATE)
        time = text.filter(likely).str.to_lowercase().str.extract_groups(_MOMENT).struct.unnest()
        date = time["date"]
        parts = {key: date.clear(len(date)) for key in "abc"}
        shaped = unclear = date.is_null() & False
        for pattern in (*_CLEAR, *_UNCLEAR, *more_patterns):
            if not (hit := date.str.contains(pattern).fill_null(False) & ~shaped).any():
                continue
            found = date.str.extract_groups(pattern).struct.unnest()
            parts = {key: found[key].zip_with(hit, parts[key]) for key in "abc"}
            shaped = shaped | hit
            unclear = unclear | hit if pattern in _UNCLEAR else unclear

        def for_all(values: pl.Series, otherwise: object) -> Array:
            some = values.to_numpy()
            result = np.full(len(text), otherwise, some.dtype)
            result[likely] = some
            return result

        self.unclear: Bools = for_all(unclear, False)
        self.dotted = for_all(date.str.contains(".", literal=True).fill_null(False), False)
        self.moments: dict[str, Array] = {}
        self.short: dict[str, Array] = {}
        microseconds = _microseconds(time)
        for order in _ORDERS:
            if order == "dmy" or unclear.any():
                moments, short = _in_order(parts, unclear, microseconds, order)
            self.moments[order], self.short[order] = for_all(moments, "NaT"), for_all(short, -1)

    def values(self, order: str, century: int = 2000) -> pl.Series:
        """Return the moments, with short years in `century`; null for all else."""
        shifts = (century - 2000) * (self.short[order] >= 0)
        return pl.Series(_years_later(self.moments[order], shifts))

    def differ(self, order: str, others: list[str]) -> Bools:
        """Mark the cells that are one date in this order, and another in one of the `others`."""
        own = self.moments[order]
        unlike = [~np.isnat(x) & (x != own) for x in map(self.moments.__getitem__, others)]
        result: Bools = ~np.isnat(own) & np.logical_or.reduce(unlike)
        return result

    def possible(self) -> Bools:
        """Mark the cells that are dates in some order."""
        result: Bools = np.logical_or.reduce([~np.isnat(x) for x in self.moments.values()])
        return result


def _in_order(
    parts: dict[str, pl.Series], unclear: pl.Series, microseconds: pl.Series, order: str
) -> tuple[pl.Series, pl.Series]:
    """Return the moments, and each year of two digits, with -1 for the others."""
    # Only a date in three short parts can have its year first and still be unclear.
    turned = unclear & ((parts["c"].str.len_bytes() == 2) | (order != "ymd"))
    day, month, year = (
        parts[key].zip_with(turned.fill_null(False), parts[clear])
        for key, clear in zip(_ORDERS[order], "abc", strict=True)
    )
    short = blank_out(year.cast(pl.Int32, strict=False), year.str.len_bytes() > 2)
    year = (short + 2000).cast(pl.String).zip_with(short.is_not_null(), year)
    month = month.replace({name: str(at) for name, at in MONTH_NUMBERS.items()})
    text = year + "-" + month + "-" + day.replace("", "1")
    dates = text.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
    moments = blank_out(dates, unclear & ~turned) + microseconds.cast(pl.Duration("us"))
    # A zone or a leap second can carry a moment past the years that Python has.
    moments = blank_out(moments, ~moments.dt.year().is_between(1, 9999).fill_null(True))
    return moments, short.fill_null(-1)


def _microseconds(time: pl.DataFrame) -> pl.Series:
    hour, minute, second, zone_hour, zone_minute = (
        time[key].str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
        for key in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = time["half"]
    impossible = (hour > 23) | (minute > 59) | (second >= 61) | (half.is_not_null() & (hour > 12))
    afternoon = half.str.starts_with("p").cast(pl.Float64)
    hour = (hour % 12 + 12 * afternoon).zip_with(half.is_not_null(), hour)
    west = time["zone_hour"].str.starts_with("-").fill_null(False)
    minute = minute - 60 * zone_hour - (-zone_minute).zip_with(west, zone_minute)
    total = ((hour * 60 + minute) * 60 + second) * 1e6
    return blank_out(total.round().cast(pl.Int64), impossible)


def to_dates(column: TextColumn, moments: Moments, *, days: bool) -> pl.Series:
    """Return a column's moments, as `days` if that is asked and none has a time.

    Refuse the first cell that is none and is not missing.
    """
    order = column.options.date_order or _date_order(column, moments)
    values = moments.moments[order]
    if not column.options.date_order and (usual := column.usual_way(_ORDERS)):
        column.refuse_change(order, usual, moments.differ(usual, [order]))
    if (strays := np.isnat(values) & column.ask(present)).any():
        if (turned := strays & moments.possible()).any():
            raise InputError(
                f"{column.cite(turned)}, which is not a date in the order {order}. ",
                advice("Correct it, or give {date_order=}."),
            )
        doubt = f" in the order {order}" if (strays & moments.unclear).any() else ""
        raise stray(column.cite(strays), f"a date{doubt}", column.written.name)
    values = _in_their_centuries(column, values, moments.short[order])
    dates = values.astype("M8[D]")
    return column.spread(dates if days and np.array_equal(dates, values, True) else values)


def _in_their_centuries(column: TextColumn, values: Array, short: Array) -> Array:
    """Place short years by those that are said or seen to be the column's, in any batch."""
    name, seen, dated = column.written.name, column.habits.years, ~np.isnat(values)
    full = values[dated & (short < 0)].astype("M8[Y]").astype(int) + 1970
    # Such years as 9999 and 1900 often stand for "never", and then say nothing of the others.
    full = full[(full > 1900) & (full < 2200)]
    years = [*seen.get(name, ()), *((int(full.min()), int(full.max())) if len(full) else ())]
    if (lacking := dated & (short >= 0)).any():
        known = column.options.years_of(name) or ((min(years), max(years)) if years else None)
        placed = place_years(np.unique(short[lacking]).tolist(), name, known)
        years += placed.values()
        shifts = np.zeros(100, int)
        shifts[list(placed)] = [year - 2000 - key for key, year in placed.items()]
        values = _years_later(values, shifts[short] * lacking)
    if years:
        seen[name] = min(years), max(years)
    return values


def _years_later(moments: Array, years: Array) -> Array:
    months = moments.astype("M8[M]")
    later: Array = months + (12 * years).astype("m8[M]") + (moments - months)
    return later


def _plausible(column: TextColumn, moments: Moments, fitting: list[str]) -> list[str]:
    """Rule out those of the orders that fit in which people do not write such dates."""
    last, first = (len(set(moments.short[x][moments.unclear].tolist())) for x in ("dmy", "ymd"))
    # Dotted dates put the day first, unless that part changes far less than the last does.
    dotted = moments.dotted[moments.unclear].all()
    if dotted and "dmy" in fitting and ("ymd" not in fitting or last <= 4 * first):
        return ["dmy"]
    # A first part with one digit, or with most of a month's days, is no year.
    if first > max(last, 20) or column.matches(r"^\d/").any():
        return [order for order in fitting if order != "ymd"] or fitting
    return fitting


def fitting_orders(column: TextColumn) -> list[str]:
    """Return the orders that best fit a column, if most of it is dates."""
    if not column.matches(_MAYBE_UNCLEAR).any():
        return []
    fits = {order: ~np.isnat(x) for order, x in column.ask(Moments).moments.items()}
    return column.best_fitting(fits, column.ask(present))


def _date_order(column: TextColumn, moments: Moments) -> str:
    habits, name = column.habits, column.written.name
    if not moments.unclear.any():
        return "dmy"
    if habits.settled.get(name) in _ORDERS:
        return habits.settled[name]
    values = moments.moments
    failed = {order: column.rows_with(np.isnat(x) & moments.unclear) for order, x in values.items()}
    fitting = [order for order in _ORDERS if failed[order] == min(failed.values())]
    usual = column.usual_way(fitting)
    if usual and column.saved_as_usual and len(fitting) > 1:
        two_ways = moments.differ(usual, fitting)
        return column.assume(usual, two_ways, fitting) if two_ways.any() else usual
    fitting = _plausible(column, moments, fitting)
    if len(fitting) == 1:
        # That dotted dates put the day first is a custom, and no proof for other columns.
        habits.date_orders.update(() if moments.dotted[moments.unclear].all() else fitting)
        return habits.settled.setdefault(name, fitting[0])
    one, two, three = (values[fitting[at]].view(np.int64) for at in (0, 1, -1))
    differ = (one != two) | (one != three)
    if not differ.any():
        return fitting[0]
    if habits.complete and len(habits.date_orders) == 1 and habits.date_orders <= set(fitting):
        return habits.settled.setdefault(name, next(iter(habits.date_orders)))
    ways = [part for order in fitting for part in (" or ", Keyword("date_order", order))]
    raise UndecidedError(
        f"{column.cite(differ)}, in which the order of day, month and year is open, and no other "
        "cell tells. Give ",
        *ways[1:],
        ".",
    )
