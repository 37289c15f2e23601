"""Giving years of two digits their century."""

from collections.abc import Iterable
from datetime import date

from costhull._errors import InputError, advice, quote
from costhull.data.cells import Span

# How many years ahead a column's dates are taken to run without question, and at the very most.
_SOON, _FAR = 10, 40
_EARLIEST = 1900


def place_years(short: Iterable[int], name: str, known: Span | None) -> dict[int, int]:
    """Return the full year for each of a column's `short` ones, or ask.

    `known` are the first and the last year that the column is known to have besides.
    """
    years = sorted(set(short))
    if not years:
        return {}
    ways = _on_their_own(years) if known is None else _beside(years, *known)
    for year in years:
        if len(found := sorted({way[year] for way in ways})) > 1:
            span = f"date:{date.today().year - 99}-{date.today().year}"
            raise InputError(
                f"column {quote(name)} has the year {year:02}, which could be {found[0]} or "
                f"{found[1]}, and its other dates do not tell. Write years in full, or say which ",
                advice("the column spans, such as {types=}.", types={name: span}),
            )
    return ways[0]


def _beside(years: list[int], first: int, last: int) -> list[dict[int, int]]:
    """Return the earliest and the latest reading: within the known years, or much nearer them."""
    early, late = {}, {}
    for year in years:
        after, before = first + (year - first) % 100, last - (last - year) % 100
        if after > last and 2 * (after - last) <= first - before:
            before = after
        elif after > last and 2 * (first - before) <= after - last:
            after = before
        early[year], late[year] = sorted((before, after))
    return [early, late]


def _on_their_own(years: list[int]) -> list[dict[int, int]]:
    """Return the readings that keep the years close together, and not far in the future."""
    today = date.today().year
    gaps = [(b - a - 1) % 100 + 1 for a, b in zip(years, years[1:] + years[:1], strict=True)]
    ways = []
    # On a dial of a hundred years, the column ends where a wide gap begins.
    for end, gap in zip(years, gaps, strict=True):
        if 2 * gap <= max(gaps):
            continue
        last = today + _SOON - (today + _SOON - end) % 100
        for latest in (last, last + 100):
            way = {year: latest - (end - year) % 100 for year in years}
            limit = today + _FAR if gap == max(gaps) else today
            if latest <= limit and min(way.values()) >= _EARLIEST:
                ways.append(way)
    return ways or [{year: century + year for year in years} for century in (1900, 2000)]
