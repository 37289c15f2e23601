"""What goes into a format's reader, and what comes out of it."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, listing, quote
from costhull._types import Floats, Ints
from costhull.costs import loose_form
from costhull.data.cells._quoting import unquoted

GUARDED = r"""^'([-+=@])|^="([^"]*)"$"""
_GUARDED = re.compile(GUARDED)
_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_DECIMALS = {"point": ".", "comma": ","}

# For each column a kind, or the categories that it is known to have.
Types = Mapping[str, str | Sequence[str]]
# A first and a last year.
Span = tuple[int, int]


@dataclass(frozen=True)
class Notation:
    """How a table writes its values. A model keeps that of its training table, to read others by.

    Attributes
    ----------
    missing, exact_labels : as they were given to `read_table`.
    ways : each column's decimal mark or date order, given or found, by its name's `loose_form`.
    grouped : the columns, named likewise, in which points separate thousands, as in 1.234,5.
    delimiter : that of a CSV file.
    encoding : the one that was given, unless it is Unicode.
    """

    missing: tuple[str, ...] = ()
    ways: Mapping[str, str] = field(default_factory=dict)
    grouped: tuple[str, ...] = ()
    delimiter: str | None = None
    encoding: str | None = None
    exact_labels: bool = False

    def way(self, column: str) -> str | None:
        """Return a column's decimal mark or date order, if it is known."""
        return self.ways.get(loose_form(column)) if self.ways else None


@dataclass
class Options:
    """The options of `read_table` that say how a file was saved, and what else the caller says.

    That is the columns that are `expected`, the `years` that columns of dates span (by the
    `loose_form` of their names), whether `every_row` must be accounted for, as in prediction,
    whether `batches` will do, and whether costs may be `ranges`.
    """

    format: str | None = None
    sheet: str | int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()
    exact_labels: bool = False
    notation: Notation = field(default_factory=Notation)
    expected: Sequence[str] = ()
    years: dict[str, Span] = field(default_factory=dict)
    every_row: bool = False
    batches: bool = False
    ranges: bool = False

    def years_of(self, column: str) -> Span | None:
        """Return the years that a column is said to span."""
        return self.years.get(loose_form(column)) if self.years else None

    def __post_init__(self) -> None:
        given = [self.missing] if isinstance(self.missing, str) else self.missing or ()
        marks = {*map(str, given), *self.notation.missing}
        # Beside a gap, pandas writes the code -999 as -999.0.
        whole = [found[1] for x in marks if (found := re.fullmatch(r"(-?[0-9]+)(\.0)?", x))]
        self.missing = sorted({*marks, *whole, *(f"{x}.0" for x in whole)})
        self.exact_labels |= self.notation.exact_labels
        if self.delimiter is not None:
            self.delimiter = _DELIMITERS.get(self.delimiter, self.delimiter)
            if len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n':
                raise InputError(
                    Keyword("delimiter"),
                    f" is {quote(self.delimiter)}. Give one ASCII character, or one of "
                    "comma, semicolon, tab, bar and space.",
                )
        self.decimal = _DECIMALS.get(self.decimal or "", self.decimal)
        check_among(Keyword("decimal"), self.decimal, (".", ",", *_DECIMALS))
        check_among(Keyword("date_order"), self.date_order, ("dmy", "mdy", "ymd"))
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise InputError(
                Keyword("header"),
                f" is {quote(self.header)}. Give the header's line, or 0 if there is none.",
            )
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
                self.encoding = codecs.lookup(self.encoding).name
            except (LookupError, ValueError):
                raise InputError(
                    Keyword("encoding"),
                    f" is {quote(self.encoding)}, which is unknown. Try utf-8 or windows-1252.",
                ) from None


def check_among(what: str | Keyword, value: object, choices: Sequence[str]) -> None:
    """Refuse a value that is neither None nor one of `choices`."""
    if value is not None and value not in choices:
        raise InputError(what, f" is {quote(value)}. Use one of {listing(choices)}.")


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows as a file holds them, in text or in the format's own types.

    `typed` holds the columns whose types the file declares, ready for use; `frame` holds their
    spelling. `unnamed` columns had no name in the header. `decimal_point` tells that the file is
    known to use one. A format that `has_types` holds digits as text on purpose.
    `blank_lines` are those of the empty rows that were left out. `literal` gives the type of each
    column of text that the file holds as numbers or booleans. If it `has_absent` cells, they are
    marked as `mark_absent` does. `remarks` has the text of those `blank_lines` that held one.
    """

    frame: pl.DataFrame
    lines: Ints
    unit: str = "line"
    typed: Mapping[str, pl.Series] = field(default_factory=dict)
    target: str | None = None
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ignored: Sequence[str] = ()
    weights: Floats | None = None
    unnamed: Sequence[str] = ()
    delimiter: str | None = None
    decimal_point: bool = False
    has_types: bool = False
    blank_lines: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    literal: Mapping[str, pl.DataType] = field(default_factory=dict)
    has_absent: bool = False
    remarks: Mapping[int, str] = field(default_factory=dict)

    def where(self, row: int) -> str:
        """Say where a row is in the file."""
        return f"{self.unit} {self.lines[row]}"


def join(parts: Iterable[Cells]) -> Cells:
    """Put the batches of one file together. Only formats that declare nothing have several."""
    first, *rest = parts
    if not rest:
        return first
    return replace(
        first,
        frame=pl.concat([part.frame for part in (first, *rest)], rechunk=False),
        lines=np.concatenate([part.lines for part in (first, *rest)]),
        blank_lines=np.concatenate([part.blank_lines for part in (first, *rest)]),
        has_absent=any(part.has_absent for part in (first, *rest)),
        remarks={line: text for part in (first, *rest) for line, text in part.remarks.items()},
    )


def text_frame(rows: Sequence[Sequence[str | None]], names: Sequence[str]) -> pl.DataFrame:
    """Make a frame of text from rows of equal length."""
    columns = zip(*rows, strict=True) if rows else ([] for _ in names)
    return pl.DataFrame(
        [pl.Series(name, cells, pl.String) for name, cells in zip(names, columns, strict=True)]
    )


@contextmanager
def foreign_errors(kind: str, remedy: str) -> Iterator[None]:
    """Turn whatever another library raises for a damaged file, a Rust panic too, into ours."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError, Warning):
        raise
    except BaseException as error:
        reason = quote(str(error).partition("\n")[0])
        raise InputError(f"it is a damaged {kind}, or none at all ({reason}). {remedy}") from None


def bare(cell: str) -> str:
    """Return a cell without padding, single quotes, or what kept a spreadsheet from changing it."""
    cell = cell.strip()
    return _GUARDED.sub(r"\1\2", unquoted(cell)) if cell.startswith(("'", "=")) else cell


def check_names(names: Iterable[str]) -> None:
    """Refuse a column's name that polars would take for a pattern of names."""
    for name in names:
        if name.startswith("^") and name.endswith("$"):
            raise InputError(
                f"a column's name cannot be like ^...$, as {quote(name)} is. Rename it."
            )


def first_true(mask: pl.Series) -> int:
    """Return the position of the first true value."""
    return int(mask.fill_null(False).arg_true()[0])
