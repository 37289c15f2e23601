"""How SQLite, PostgreSQL and DuckDB spell names and values, and read columns."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from costhull._errors import InputError, quote
from costhull._types import Label
from costhull.files._output import UNPRINTABLE

_SURROGATE = re.compile("[\ud800-\udfff]")
# Engines limit the depth of an expression to 1,000, and a chain is as deep as it is long.
_LONGEST_CHAIN = 32


def chain(operator: str, parts: Sequence[str]) -> str:
    """Join parts by an associative operator, in brackets where there are many."""
    joint = f" {operator} "
    while len(parts) > _LONGEST_CHAIN:
        starts = range(0, len(parts), _LONGEST_CHAIN)
        parts = [f"({joint.join(parts[at : at + _LONGEST_CHAIN])})" for at in starts]
    return joint.join(parts)


class Dialect:
    """What PostgreSQL and DuckDB share. A `column` is a name that `name` has quoted."""

    title: str
    # NaN is a value there: equal to itself, and above every number.
    has_nan = True
    # Whether one CASE can give a number for some rows and text for others.
    mixes_types = False
    _character = "chr"

    def holds(self, text: str) -> bool:
        """Tell whether the engine can store this text."""
        return not _SURROGATE.search(text)

    def name(self, name: str) -> str:
        """Quote a column's name."""
        if not name or "\0" in name or not self.holds(name):
            raise InputError(
                f"{self.title} cannot have a column named {quote(name)}. Rename it, and fit again."
            )
        return self._quoted(name)

    def _quoted(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def identity(self, name: str) -> bytes:
        """Return what the engine tells names apart by."""
        return name.encode(errors="replace").lower()

    def text(self, text: str) -> str:
        """Write text. Control characters are spelt out, so that no editor or client alters them."""
        pieces = re.split(f"({UNPRINTABLE.pattern})", text.replace("'", "''"))
        parts = [
            f"{self._character}({ord(piece)})" if at % 2 else f"'{piece}'"
            for at, piece in enumerate(pieces)
            if piece or not text
        ]
        return parts[0] if len(parts) == 1 else f"({chain('||', parts)})"

    def number(self, value: float) -> str:
        """Write a float so that the engine reads back the very same one."""
        return repr(value).removesuffix(".0")

    def label(self, label: Label) -> str:
        """Write a decision in its own type."""
        if isinstance(label, bool | int):
            return str(label).upper()
        return self.number(label) if isinstance(label, float) else self.text(str(label))

    def real(self, column: str, *, large: bool = True) -> str:
        """Read numbers as doubles. Unless some that matter are `large`, integers may stay so."""
        return f"{column}::float8"

    def flag(self, column: str) -> str:
        """Read booleans as 0 and 1."""
        return f"{column}::int"

    def category(self, column: str) -> str:
        """Read categories as text, so that an enum can meet a label that it lacks."""
        return f"{column}::text"

    def moment(self, column: str, kind: str) -> str:
        """Read dates or datetimes, in UTC whatever the session's time zone."""
        raise NotImplementedError

    def moment_bound(self, last: str, kind: str) -> str:
        """Write the last day or microsecond that passes, to compare with `moment`."""
        last += " 23:59:59.999999" * (kind == "date")
        return self.moment(f"TIMESTAMP '{last}'", kind)

    def refused(self, column: str, kind: str) -> str | None:
        """Test for a value, other than a missing one, that `predict` would refuse."""
        if kind == "number":
            return f"abs({self.real(column)}) = 'Infinity'::float8"
        return f"{self.flag(column)} NOT IN (0, 1)" if kind == "boolean" else None


class PostgreSQL(Dialect):
    """PostgreSQL 14 and later, in which the epoch is exact."""

    title = "PostgreSQL"

    def holds(self, text: str) -> bool:
        return "\0" not in text and super().holds(text)

    def identity(self, name: str) -> bytes:
        return name.encode(errors="replace")[:63].decode(errors="ignore").encode()

    def text(self, text: str) -> str:
        # What a backslash means in a plain string depends on a setting; in E'' it does not.
        escaped = text.replace("\\", "\\\\")
        escaped = UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", escaped)
        return "E" * (escaped != text) + "'" + escaped.replace("'", "''") + "'"

    def moment(self, column: str, kind: str) -> str:
        return f"extract(epoch FROM {column})"


class DuckDB(Dialect):
    """DuckDB."""

    title = "DuckDB"

    def number(self, value: float) -> str:
        # Without an exponent it is a DECIMAL, which does not always convert to the nearest double.
        text = super().number(value)
        return f"{text}e0" if "." in text and "e" not in text else text

    def moment(self, column: str, kind: str) -> str:
        return f"epoch_us({column})"


class SQLite(Dialect):
    """SQLite, where any column can hold any type, and dates are ISO text."""

    title = "SQLite"
    has_nan = False
    mixes_types = True
    _character = "char"

    def _quoted(self, name: str) -> str:
        # In double quotes, the name of a column that the table lacks is silently taken for text.
        return "`" + name.replace("`", "``") + "`"

    def number(self, value: float) -> str:
        # SQLite rounds twice as it reads a decimal. From five places on, that can end one bit
        # off, whereas one division of two exact numbers cannot.
        text = super().number(value)
        places = -int(Decimal(text).as_tuple().exponent)
        digits = int(Decimal(text).scaleb(places))
        if abs(digits) < 2**53 and 0 <= places <= 18:
            return text if places <= 4 else f"({digits} / 1e{places})"
        fraction, power = math.frexp(value)
        sign, shift = " * " if power > 53 else " / ", abs(power - 53)
        factors = [2**62] * (shift // 62) + [2 ** (shift % 62)]
        return f"({sign.join([f'{int(fraction * 2**53)} * 1.0', *map(str, factors)])} /* {text} */)"

    def label(self, label: Label) -> str:
        return str(int(label)) if isinstance(label, bool) else super().label(label)

    def real(self, column: str, *, large: bool = True) -> str:
        return f"CAST({column} AS REAL)" if large else column

    def flag(self, column: str) -> str:
        return column

    def category(self, column: str) -> str:
        return column

    def moment(self, column: str, kind: str) -> str:
        if kind == "date":
            return f"date({column})"
        # The date functions round to milliseconds, so the fraction of a second goes round them.
        whole = f"substr({column}, 1, 19) || ltrim(substr({column}, 20), '.0123456789')"
        return f"(datetime({whole}) || substr(printf('%.6f', '0' || substr({column}, 20, 7)), 2))"

    def moment_bound(self, last: str, kind: str) -> str:
        return f"'{last}'"

    def refused(self, column: str, kind: str) -> str | None:
        if kind == "number":
            return f"typeof({column}) IN ('text', 'blob') OR {column} IN (-9e999, 9e999)"
        if kind in ("date", "datetime"):
            dated = f"{column} GLOB '????-??-??*' AND date({column}) IS NOT NULL"
            return f"{column} IS NOT NULL AND NOT ({dated})"
        return super().refused(column, kind)


DIALECTS: dict[str, Dialect] = {"sqlite": SQLite(), "postgresql": PostgreSQL(), "duckdb": DuckDB()}
