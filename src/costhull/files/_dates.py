"""Dates and times in their usual spellings."""

import polars as pl

from costhull._errors import InputError, quote
from costhull.files._column import Column, UndecidedError, blank_out
from costhull.files._numbers import is_missing_mark

_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august"]
_MONTHS += ["september", "october", "november", "december"]
_MONTH_NUMBERS = {name[:size]: at for at, name in enumerate(_MONTHS, 1) for size in (3, 9)}
_MONTH_NUMBERS["sept"] = 9
_MONTH = "(?P<b>" + "|".join(_MONTH_NUMBERS) + r")\.?"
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
_COMPACT = r"^(?P<c>[0-9]{4})(?P<b>[0-9]{2})(?P<a>[0-9]{2})$"
_ISO = {r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$": "%Y-%m-%d"} | {
    rf"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}{gap}[0-9:]{{8}}(\.[0-9]+)?$": f"%Y-%m-%d{gap}%H:%M:%S%.f"
    for gap in " T"
}
_ORDERS = {"dmy": "abc", "mdy": "bac", "ymd": "cba"}
# A quick test that every spelling above passes.
MAYBE_DATE = (
    r"(?i)[0-9][-/.年] ?[0-9]+[-/.月] ?[0-9]|^[0-9]{4}-[0-9]{2}$|"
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


class Moments:
    """Text taken apart into the parts of a date and a time, before their order is known."""

    def __init__(self, text: pl.Series, *, compact: bool = False) -> None:
        self.time = text.str.to_lowercase().str.extract_groups(_MOMENT).struct.unnest()
        date = self.time["date"]
        self.parts = {key: date.clear(len(date)) for key in "abc"}
        self.shaped = self.unclear = date.is_null() & False
        for pattern in (*_CLEAR, *_UNCLEAR, *([_COMPACT] if compact else [])):
            if not (hit := date.str.contains(pattern).fill_null(False) & ~self.shaped).any():
                continue
            found = date.str.extract_groups(pattern).struct.unnest()
            self.parts = {key: found[key].zip_with(hit, self.parts[key]) for key in "abc"}
            self.shaped = self.shaped | hit
            self.unclear = self.unclear | hit if pattern in _UNCLEAR else self.unclear
        self.dotted = bool(date.filter(self.unclear).str.contains(".", literal=True).all())

    def values(self, order: str) -> pl.Series:
        """Return the moments, in UTC where a zone is given; null for all else."""
        # Only a date in three short parts can have its year first and still be unclear.
        turned = self.unclear & ((self.parts["c"].str.len_bytes() == 2) | (order != "ymd"))
        day, month, year = (
            self.parts[key].zip_with(turned.fill_null(False), self.parts[clear])
            for key, clear in zip(_ORDERS[order], "abc", strict=True)
        )
        number = year.cast(pl.Int32, strict=False)
        # The POSIX rule: 69 is 1969, and 68 is 2068.
        full = (number + 1900 + 100 * (number < 69).cast(pl.Int32)).cast(pl.String)
        year = full.zip_with(year.str.len_bytes() <= 2, year)
        month = month.replace({name: str(at) for name, at in _MONTH_NUMBERS.items()})
        text = year + "-" + month + "-" + day.replace("", "1")
        dates = text.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
        dates = blank_out(dates, self.unclear & ~turned)
        moments = dates + self._microseconds().cast(pl.Duration("us"))
        # A zone or a leap second can carry a moment past the years that Python has.
        return blank_out(moments, ~moments.dt.year().is_between(1, 9999).fill_null(True))

    def _microseconds(self) -> pl.Series:
        hour, minute, second, zone_hour, zone_minute = (
            self.time[key].str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
            for key in ("hour", "minute", "second", "zone_hour", "zone_minute")
        )
        half = self.time["half"]
        impossible = (
            (hour > 23) | (minute > 59) | (second >= 61) | (half.is_not_null() & (hour > 12))
        )
        afternoon = half.str.starts_with("p").cast(pl.Float64)
        hour = (hour % 12 + 12 * afternoon).zip_with(half.is_not_null(), hour)
        west = self.time["zone_hour"].str.starts_with("-").fill_null(False)
        minute = minute - 60 * zone_hour - (-zone_minute).zip_with(west, zone_minute)
        total = ((hour * 60 + minute) * 60 + second) * 1e6
        return blank_out(total.round().cast(pl.Int64), impossible)

    def possible(self) -> pl.Series:
        """Mark the cells that are dates in some order."""
        orders = _ORDERS if self.unclear.any() else ["dmy"]
        return pl.DataFrame({x: self.values(x).is_not_null() for x in orders}).max_horizontal()


def to_dates(column: Column, moments: Moments) -> pl.Series:
    """Return a column's moments, or refuse the first cell that is none and is not missing."""
    order = column.options.date_order or _date_order(column, moments)
    values = moments.values(order)
    strays = values.is_null() & ~is_missing_mark(column.distinct)
    if strays.any():
        doubt = f" in the order {order}" if (strays & moments.unclear).any() else ""
        raise InputError(
            f"{column.cite(strays)}, which is not a date{doubt}. Correct it; or give --missing "
            "with that text if it stands for a missing value; or, if the column holds categories, "
            f"fit with --type {quote(column.written.name)} category."
        )
    return column.spread(values)


def _date_order(column: Column, moments: Moments) -> str:
    habits, name = column.habits, column.written.name
    if not moments.unclear.any():
        return "dmy"
    if habits.settled.get(name) in _ORDERS:
        return habits.settled[name]
    values = {order: moments.values(order) for order in _ORDERS}
    failed = {order: column.rows_with(x.is_null() & moments.unclear) for order, x in values.items()}
    fitting = [order for order in _ORDERS if failed[order] == min(failed.values())]
    # Dotted dates put the day first wherever they are used. A short year seldom comes first.
    if moments.dotted and "dmy" in fitting:
        return "dmy"
    if fitting != ["ymd"] and not column.distinct.str.contains(r"^\d\d-\d\d-\d\d\b").any():
        fitting = [order for order in fitting if order != "ymd"]
    if len(fitting) == 1:
        if failed["ymd"] == 0 and fitting != ["ymd"]:
            column.note(
                f"{column.cite(moments.unclear)}, which was read in the order {fitting[0]}. If the "
                "year comes first, give --date-order ymd.",
                "order",
            )
        habits.date_orders.add(fitting[0])
        habits.settled[name] = fitting[0]
        return fitting[0]
    differ = values[fitting[0]].ne_missing(values[fitting[1]])
    differ |= values[fitting[0]].ne_missing(values[fitting[-1]])
    if not differ.any():
        return fitting[0]
    if habits.complete and len(habits.date_orders) == 1 and habits.date_orders <= set(fitting):
        return habits.settled.setdefault(name, next(iter(habits.date_orders)))
    flags = " or ".join(f"--date-order {order}" for order in fitting)
    raise UndecidedError(
        f"{column.cite(differ)}, in which the order of day, month and year is open, and no other "
        f"cell tells. Give {flags}."
    )
