"""The spellings of a missing value that a user names, and the values that they spell."""

from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real

import polars as pl

from costhull.data.cells import Notation
from costhull.data.typing._dates import COMPACT, Moments
from costhull.data.typing._numbers import Amounts


class Marks:
    """What means missing, so that a cell is known for it however a file or a library types it.

    Attributes
    ----------
    texts : as they were given.
    numbers, moments : those of them that are numbers, and times in UTC, read in these `ways`.
    """

    def __init__(self, texts: Sequence[str], ways: Collection[str]) -> None:
        self.texts, text = tuple(texts), pl.Series(texts, dtype=pl.String)
        if "," in ways:
            swapped = text.str.replace_many({".": "", ",": "."})
            text = swapped.zip_with(pl.Series(Amounts(text).fits[","]), text)
        numeric = map(Decimal, text.filter(text.cast(pl.Float64, strict=False).is_not_nan()))
        self.numbers = sorted(
            {int(x) if abs(x) < 1e38 and x == int(x) else float(x) for x in numeric}
        )
        moments = Moments(pl.Series(texts, dtype=pl.String), COMPACT)
        orders = [x for x in moments.moments if x in ways] or ["dmy", "mdy"]
        self.moments = sorted({x for order in orders for x in moments.values(order) if x})

    def __contains__(self, value: object) -> bool:
        if isinstance(value, str):
            return value.strip() in self.texts
        if isinstance(value, Real | Decimal) and not isinstance(value, bool):
            return (value if isinstance(value, Integral) else float(value)) in self.numbers
        if isinstance(value, datetime):
            utc = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return utc in self.moments
        return isinstance(value, date) and datetime.combine(value, time()) in self.moments

    def among(self, values: pl.Series) -> pl.Series:
        """Mark those of some numbers or dates that mean missing."""
        if values.dtype.is_numeric():
            marks = pl.Series(map(str, self.numbers), dtype=pl.String).cast(
                values.dtype, strict=False
            )
        else:
            values = values.cast(pl.Datetime("us"))
            marks = pl.Series(self.moments, dtype=values.dtype)
        return values.is_in(marks.drop_nulls().implode())


_cached = lru_cache(8)(Marks)


def marks_of(notation: Notation) -> Marks:
    """Return what means missing in a table with this notation."""
    return _cached(notation.missing, frozenset(notation.ways.values()))
