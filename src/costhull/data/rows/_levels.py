"""A column's distinct values and their rows, in bounded memory, wherever the table is cut."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from numbers import Real
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, quote
from costhull._inputs import as_vector, factorize, is_missing
from costhull._types import Array, ColumnLike, Ints

# Past this many distinct numbers or moments, neighbours share a level. Days never do.
MOST_LEVELS = 4096
_CLOCK = ("us", "s", "m", "h", "D")


@dataclass(frozen=True, eq=False)
class Levels:
    """Sorted stretches of a column's values, which are numbers, moments or text.

    Attributes
    ----------
    name : the column's, if it has one.
    low, high, rows : each stretch's least and greatest value, and its rows.
    grain : how coarsely values were merged. At 0, each stretch is one value.
    """

    name: str | None = None
    low: Array = field(default_factory=lambda: np.empty(0))
    high: Array = field(default_factory=lambda: np.empty(0))
    rows: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    grain: int = 0

    @classmethod
    def of(cls, column: ColumnLike) -> Self:
        """Count one batch's values, but for those that are missing."""
        values, codes = distinct_values(column)
        name = getattr(column, "name", None)
        rows = np.bincount(codes[codes >= 0], minlength=len(values))
        return cls._merged(str(name) if name else None, values, values, rows, 0)

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        """Count several batches together."""
        total = cls()
        for part in parts:
            name = total.name or part.name
            if len(total.rows) and len(part.rows):
                if len({x.low.dtype.kind.replace("i", "f") for x in (total, part)}) > 1:
                    raise InputError(
                        f"{quote(name or 'The column')} holds both {quote(total.low[0])} and "
                        f"{quote(part.low[0])}. Give it one type in all rows."
                    )
                pairs = (total.low, part.low), (total.high, part.high), (total.rows, part.rows)
                low, high, rows = map(np.concatenate, pairs)
                total = cls._merged(name, low, high, rows, max(total.grain, part.grain))
            else:
                total = replace(part if len(part.rows) else total, name=name)
        return total

    def ends(self) -> Self:
        """Return just the first and the last stretch."""
        kept = np.unique([0, len(self.rows) - 1]) if len(self.rows) else self.rows
        return replace(self, low=self.low[kept], high=self.high[kept], rows=self.rows[kept])

    @property
    def are_moments(self) -> bool:
        """Whether the values are dates, or dates with times."""
        return self.low.dtype.kind == "M"

    @property
    def are_text(self) -> bool:
        """Whether the values are neither numbers nor moments."""
        return self.low.dtype.kind == "U"

    @classmethod
    def _merged(cls, name: str | None, low: Array, high: Array, rows: Ints, grain: int) -> Self:
        """Each grain's stretches are unions of a finer one's, so the batches do not show."""
        order = np.argsort(low, kind="stable")
        low, high, rows = low[order], high[order], rows[order]
        coarsest = {"U": 0, "M": len(_CLOCK) - 1}.get(low.dtype.kind, 13)
        while len(low):
            keys = _key(low, grain)
            starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
            low, rows = low[starts], np.add.reduceat(rows, starts)
            high = np.maximum.reduceat(high, starts) if grain else low
            if len(low) <= MOST_LEVELS or grain == coarsest:
                break
            grain += 1
        return cls(name, low, high, rows, grain)


def _key(values: Array, grain: int) -> Array:
    if not grain:
        return values
    if values.dtype.kind == "M":
        return values.astype(f"datetime64[{_CLOCK[grain]}]")
    mantissa, exponent = np.frexp(values.astype(np.float64))
    bits = 53 - 4 * grain
    return np.asarray(np.ldexp(np.floor(np.ldexp(mantissa, bits)), exponent - bits))


def distinct_values(column: ColumnLike) -> tuple[Array, Ints]:
    """Return the sorted values, and each row's position among them, or -1 if it has none.

    Moments are as their own time zone's clock shows them.
    """
    if getattr(getattr(column, "dtype", None), "time_zone", None):
        column = column.dt.replace_time_zone(None)
    values = as_vector(column, "The column")
    codes: Ints
    if values.dtype.kind in "iufM":
        kind = {"M": "datetime64[us]", "f": "float64"}.get(values.dtype.kind, "int64")
        values, present, codes = values.astype(kind), values == values, np.arange(len(values))
        values = values[present]
    else:
        items, codes = factorize(values)
        present = np.array([not is_missing(item) for item in items], dtype=bool)
        values = _typed([item for item, has in zip(items, present, strict=True) if has])
    distinct, inverse = np.unique(values, return_inverse=True)
    position = np.full(len(present), -1, dtype=np.intp)
    position[present] = inverse
    return distinct, position[codes]


def _typed(items: list[Any]) -> Array:
    if all(isinstance(x, Real) and not isinstance(x, bool) for x in items):
        return np.array(items, dtype=np.float64)
    if all(isinstance(x, date) for x in items):
        local = [x.replace(tzinfo=None) if isinstance(x, datetime) else x for x in items]
        return np.array(local, dtype="datetime64[us]")
    return np.array([str(x) for x in items])
