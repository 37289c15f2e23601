"""How SQLite, PostgreSQL and DuckDB spell names, values and the few steps that read a cell."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from costhull._errors import InputError, quote
from costhull._types import Label
from costhull.exports._exact import digits
from costhull.output import UNPRINTABLE

_SURROGATE = re.compile("[\ud800-\udfff]")
# Engines limit the depth of an expression to 1,000, and a chain is as deep as it is long.
_LONGEST_CHAIN = 32
_NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE](-[0-9]+|[+]?[0-2]?[0-9]{1,2}))? *$"
# What DuckDB calls the values of `Dialect.let`. A column of that name would hide them.
_ROW = "_row_"
_PADDING = " \t\r\n"
_TIME = "([01][0-9]|2[0-3]):[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
_ZONE = "(Z|[-+][0-9]{2}(:?[0-9]{2})?)"
# Text with no point, or with points only between thousands.
GROUPED = "[^.]*|[-+]?[1-9][0-9]{0,2}([.][0-9]{3})+(,[0-9]+)?"
_ISO = f"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([ T]{_TIME}{_ZONE}?)?$"


def chain(operator: str, parts: Sequence[str]) -> str:
    """Join parts by an associative operator, in brackets where there are many."""
    joint = f" {operator} "
    while len(parts) > _LONGEST_CHAIN:
        starts = range(0, len(parts), _LONGEST_CHAIN)
        parts = [f"({joint.join(parts[at : at + _LONGEST_CHAIN])})" for at in starts]
    return joint.join(parts)


def case(*branches: str) -> str:
    """Write a CASE, with each WHEN or ELSE on a line of its own."""
    return "CASE\n" + "".join(f"{_inset(branch)}\n" for branch in branches) + "END"


def _inset(sql: str) -> str:
    return "  " + sql.replace("\n", "\n  ")


def finished(sql: str) -> str:
    """Put back the line breaks within names, which `Dialect.name` hid from indenting."""
    return sql.replace("\0", "\n") + "\n"


class Dialect:
    """What PostgreSQL and DuckDB share. A `column` is a name that `name` has quoted."""

    title: str
    # Whether the engine's own CSV reader guesses at the order and the century of dates.
    guesses_dates = False
    # Whether one CASE can give a number for some rows and text for others.
    mixes_types = False
    # What it calls the greatest and the least of several values.
    extremes: Mapping[str, str] = {"max": "greatest", "min": "least"}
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
        return self._quoted(name).replace("\n", "\0")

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
        return digits(value)

    def label(self, label: Label) -> str:
        """Write a decision in its own type."""
        if isinstance(label, bool | int):
            return str(label).upper()
        return self.number(label) if isinstance(label, float) else self.text(str(label))

    def bound(self, value: float) -> str:
        """Write a threshold, to compare with cells."""
        return self.number(value)

    def let(self, body: str, values: Mapping[str, str], depth: int = 0) -> str:
        """Work out each of `values` once for a row, and then `body`, which has them by `use`.

        A body that needs the values of several, one within another, gives each its own `depth`.
        """
        return f"(SELECT {body}\nFROM (SELECT{self._selected(values)}) AS cells)"

    def _selected(self, values: Mapping[str, str]) -> str:
        listed = ",\n".join(f"{value} AS {self.name(name)}" for name, value in values.items())
        return f"\n{_inset(listed)}\n" if "\n" in listed else f" {listed} "

    def use(self, name: str, depth: int = 0) -> str:
        """Refer to one of the values of `let`."""
        return self.name(name)

    def fail(self, message: str, cell: str, gives: str) -> str:
        """Stop the query with a message and a cell, in a CASE that `gives` values of this type."""
        raise NotImplementedError

    def as_text(self, column: str) -> str:
        """Read a cell of any type as text that is compared byte for byte."""
        return f'{column}::text COLLATE "C"'

    def trim(self, text: str) -> str:
        """Take the padding off text."""
        return f"trim({text}, E{_PADDING!r})"

    def lower(self, text: str) -> str:
        """Lower the case of A to Z. Of other letters, some may be lowered too."""
        return f"lower({text})"

    def matches(self, text: str, pieces: Sequence[str]) -> str:
        """Test text against pieces: each is any one of its characters, or if empty, anything."""
        choices = ("|".join(x if x == " " else re.escape(x) for x in piece) for piece in pieces)
        pattern = "".join(f"({x})" if "|" in x else x or ".*" for x in choices)
        return self._finds(text, f"^{pattern}$".removeprefix("^.*").removesuffix(".*$"))

    def has_any(self, text: str, ranges: Sequence[tuple[int, ...]]) -> str:
        """Test for a character with one of these codes, or between a pair of them."""
        spelt = ("-".join(map(self._code, codes)) for codes in ranges)
        return self._finds(text, f"[{''.join(spelt)}]")

    def _code(self, code: int) -> str:
        return f"\\x{code:x}"

    def _finds(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.text(pattern)}"

    def retypes(self, label: str) -> bool:
        """Tell whether a label that could pass for a boolean or a number may be loaded as one."""
        return True

    def is_typed(self, column: str) -> str:
        """Test for a cell that is stored as a number, a boolean, a date or a time."""
        raise NotImplementedError

    def typed_text(self, column: str) -> str:
        """Spell such a cell, without zeros at the end of a fraction."""
        zeros, kept = "[.]0*$|([.][0-9]*[1-9])0+$", self.text(r"\1")
        return f"lower(regexp_replace({self.as_text(column)}, '{zeros}', {kept}))"

    def is_single(self, column: str) -> str | None:
        """Test for a column of single precision, if the engine has those."""
        raise NotImplementedError

    def is_number(self, cell: str) -> str:
        """Test for a finite number, stored as one or written plainly."""
        return self._finds(self.as_text(cell), _NUMBER)

    def is_grouped(self, text: str) -> str:
        """Test for text in which any points separate thousands."""
        return self._finds(text, f"^({GROUPED})$")

    def as_number(self, cell: str) -> str:
        """Read such a cell. By way of text, 0.1 in single precision is 0.1 again."""
        return f"{cell}::text::float8"

    def moment_text(self, column: str) -> str:
        """Read a cell as text, which is ISO if the cell is stored as a date or a timestamp."""
        return self.as_text(column)

    def is_moment(self, text: str) -> str:
        """Test for an ISO date, with or without a time and a zone."""
        return self._finds(text, _ISO)

    def as_moment(self, text: str, kind: str) -> str:
        """Read such text as a date or a timestamp in UTC, whatever the session's time zone."""
        zoned = self._finds(text, f":.*{_ZONE}$")
        moment = case(
            f"WHEN {zoned} THEN {text}::timestamptz AT TIME ZONE 'UTC'", f"ELSE {text}::timestamp"
        )
        return moment + "::date" * (kind == "date")


class PostgreSQL(Dialect):
    """PostgreSQL 14 and later."""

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

    def _selected(self, values: Mapping[str, str]) -> str:
        # Without an OFFSET, the planner would copy each value into every place that uses it.
        return f"{super()._selected(values)}OFFSET 0"

    def fail(self, message: str, cell: str, gives: str) -> str:
        # Plain SQL cannot raise an error, but a cast that fails quotes its text.
        cast = "int::text" if gives == "text" else gives
        return f"concat({self.text(message)}, {cell})::{cast}"

    def _type(self, column: str) -> str:
        # COALESCE sees through a domain.
        return f"pg_typeof(COALESCE({column}, NULL))"

    def is_typed(self, column: str) -> str:
        types = "bool,int2,int4,int8,numeric,float4,float8,date,time,timestamp,timestamptz"
        return f"{self._type(column)} = ANY ('{{{types}}}'::regtype[])"

    def is_single(self, column: str) -> str:
        return f"{self._type(column)} = 'real'::regtype"

    def moment_text(self, column: str) -> str:
        # A cast to text would follow the session's DateStyle.
        return self.as_text(f"(to_json({column}) #>> '{{}}')")


class DuckDB(Dialect):
    """DuckDB."""

    title = "DuckDB"
    guesses_dates = True

    def number(self, value: float) -> str:
        # Without an exponent it is a DECIMAL, which does not always convert to the nearest double.
        text = super().number(value)
        return f"{text}e0" if "." in text and "e" not in text else text

    def let(self, body: str, values: Mapping[str, str], depth: int = 0) -> str:
        # A subquery would become a join, which changes the order of the rows.
        listed = ",\n".join(f"{self.name(name)}: {value}" for name, value in values.items())
        listed = f"\n{_inset(listed)}\n" if "\n" in listed else listed
        return f"[{body}\nFOR {_ROW}{depth or ''} IN [{{{listed}}}]][1]"

    def use(self, name: str, depth: int = 0) -> str:
        return f"{_ROW}{depth or ''}.{self.name(name)}"

    def fail(self, message: str, cell: str, gives: str) -> str:
        return f"error(concat({self.text(message)}, {cell}))"

    def lower(self, text: str) -> str:
        # Alone among the capitals, DuckDB lowers this one to another letter than Python does.
        return f"lower(replace({text}, 'İ', 'I\u0307'))"

    def _code(self, code: int) -> str:
        return f"\\x{{{code:x}}}"

    def _finds(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, {self.text(pattern)})"

    def retypes(self, label: str) -> bool:
        return not re.fullmatch(r"y|n|on|off|0[0-9]+([.][0-9]*)?", label.lower())

    def is_typed(self, column: str) -> str:
        return f"typeof({column})[:4] NOT IN ('VARC', 'ENUM', 'UUID')"

    def typed_text(self, column: str) -> str:
        # A cast of the bare column may be left to the CSV reader, which gives the cell as written.
        return super().typed_text(f"[{column}][1]")

    def is_single(self, column: str) -> str:
        return f"typeof({column}) = 'FLOAT'"


class SQLite(Dialect):
    """SQLite, where any column can hold any type, and dates are ISO text."""

    title = "SQLite"
    mixes_types = True
    extremes: Mapping[str, str] = {"max": "max", "min": "min"}
    _character = "char"

    def _quoted(self, name: str) -> str:
        # In double quotes, the name of a column that the table lacks is silently taken for text.
        return "`" + name.replace("`", "``") + "`"

    def number(self, value: float) -> str:
        # SQLite rounds twice as it reads a decimal. From five places on, that can end one bit
        # off, whereas one division of two exact numbers cannot.
        text = super().number(value)
        places = -int(Decimal(text).as_tuple().exponent)
        whole = int(Decimal(text).scaleb(places))
        if abs(whole) < 2**53 and 0 <= places <= 18:
            return text if places <= 4 else f"({whole} / 1e{places})"
        fraction, power = math.frexp(value)
        sign, shift = " * " if power > 53 else " / ", abs(power - 53)
        factors = [2**62] * (shift // 62) + [2 ** (shift % 62)]
        return f"({sign.join([f'{int(fraction * 2**53)} * 1.0', *map(str, factors)])} /* {text} */)"

    def label(self, label: Label) -> str:
        return str(int(label)) if isinstance(label, bool) else super().label(label)

    def bound(self, value: float) -> str:
        # A cell that spells the threshold is misread just as the threshold's own digits are.
        exact, written = self.number(value), super().number(value)
        return exact if exact == written else f"max({written}, {exact})"

    def fail(self, message: str, cell: str, gives: str) -> str:
        # Only a trigger can raise an error, but a bad JSON path is quoted.
        return f"json_extract('{{}}', {self.text(message)} || ifnull({cell}, ''))"

    def as_text(self, column: str) -> str:
        return f"CAST({column} AS TEXT) COLLATE BINARY"

    def trim(self, text: str) -> str:
        return f"trim({text}, char(32, 9, 13, 10))"

    def matches(self, text: str, pieces: Sequence[str]) -> str:
        sets = (f"[{x}]" if len(x) > 1 or x in ("*", "?", "[") else x or "*" for x in pieces)
        return f"{text} GLOB {self.text(''.join(sets))}"

    def has_any(self, text: str, ranges: Sequence[tuple[int, ...]]) -> str:
        spelt = [f",{ord('-')},".join(map(str, codes)) for codes in ranges]
        # A function takes 100 arguments.
        calls = [f"char({','.join(spelt[at : at + 30])})" for at in range(0, len(spelt), 30)]
        return f"{text} GLOB '*[' || {chain('||', calls)} || ']*'"

    def is_typed(self, column: str) -> str:
        return f"typeof({column}) IN ('integer', 'real')"

    def typed_text(self, column: str) -> str:
        return f"iif({column} LIKE '%.0', CAST({column} AS INTEGER), {column}) || ''"

    def is_single(self, column: str) -> None:
        return None

    def is_number(self, cell: str) -> str:
        # Beside a number, text becomes one only if all of it is one. CAST alone makes 0 of "NA".
        return f"CAST({cell} AS NUMERIC) = {cell} AND abs({self.as_number(cell)}) < 9e999"

    def is_grouped(self, text: str) -> str:
        whole = f"replace(printf('%,d', CAST(replace({text}, '.', '') AS INTEGER)), ',', '.')"
        grouped = f"{text} || ',' GLOB {whole} || ',*' AND {text} NOT GLOB '*,*.*'"
        return f"({text} NOT GLOB '*.*' OR {grouped})"

    def as_number(self, cell: str) -> str:
        return f"CAST({cell} AS REAL)"

    def is_moment(self, text: str) -> str:
        day = f"substr({text}, 1, 10)"
        return f"date({day}, '+0 days') = {day} AND date({text}) IS NOT NULL"

    def as_moment(self, text: str, kind: str) -> str:
        # The date functions round to milliseconds, so the fraction of a second goes round them.
        fraction = f"substr({text}, 20, 1) = '.'"
        cut = f"substr({text}, 1, 19) || ltrim(substr({text}, 20), '.0123456789')"
        whole = f"iif({fraction}, {cut}, {text})"
        if kind == "date":
            return f"date({whole})"
        part = f"iif({fraction}, '0' || substr({text}, 20, 7), 0)"
        return f"datetime({whole}) || substr(printf('%.6f', {part}), 2)"


DIALECTS: dict[str, Dialect] = {"sqlite": SQLite(), "postgresql": PostgreSQL(), "duckdb": DuckDB()}
