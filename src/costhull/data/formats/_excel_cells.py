"""A workbook's cells that fastexcel would change or drop: spans, long integers, bare formulas."""

import io
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import polars as pl

from costhull._errors import quote
from costhull.data.cells import Cells, Options, first_true
from costhull.data.typing import is_missing_mark, stray

# What a formula without a saved value is given, as fastexcel would take it for an empty cell.
UNSAVED = "#UNSAVED FORMULA"

_DAY = 86_400
_CLOCK = r"^(-?)([0-9]{1,9}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$"
# A numeric cell's tag, its attributes, all from there to its value, and the value.
_CELL = (
    rb'(<(?:\w+:)?c )(?![^<>]{0,200}\bt="(?!n"))(%b[^<>/]{0,200}+)'
    rb"(>(?:<(?:\w+:)?f\b[^<>]*+>(?:[^<]*+</(?:\w+:)?f>)?)?<(?:\w+:)?v>)(%b)(?=<)"
)
# One that is marked as text may hold an empty value.
_UNSAVED = re.compile(
    rb'<c (?![^<>]{0,200}t="str")([^<>]{0,200})>'
    rb"<f[^<>]{0,200}(?:/>|>[^<]*+</f>)(?:<v ?/>|<v></v>)?</c>"
)
_LONG = rb"-?(?:[0-9]{16,38}+|[0-9](?:\.[0-9]{1,15})?[eE]\+?0?1[5-7])"
_NUMBER = rb"-?[0-9]{1,7}(?:\.[0-9]*+)?(?:[eE]-[0-9]{1,3})?"
_ODS_TIME = re.compile(rb'<table:table-cell\b(?=[^<>]{0,500}office:time-value=")[^<>]*+>')
_ISO_SPAN = re.compile(
    rb'office:time-value="(-?)P(?:([0-9]{1,9})D)?T?(?:([0-9]{1,9})H)?(?:([0-9]{1,9})M)?'
    rb'(?:([0-9]{1,9}(?:\.[0-9]+)?)S)?"'
)


def with_exact_cells(path: Path) -> bytes:
    """Return an .xlsx or .ods workbook in which those cells are text."""
    changed = {}
    with zipfile.ZipFile(path) as book:
        names = book.namelist()
        styles = _span_styles(book.read("xl/styles.xml")) if "xl/styles.xml" in names else []
        for name in (x for x in names if x.startswith("xl/worksheets/") or x == "content.xml"):
            part = book.read(name)
            exact = _ODS_TIME.sub(_ods_span, part) if name == "content.xml" else _xlsx(part, styles)
            if exact != part:
                changed[name] = exact
        if not changed:
            return path.read_bytes()
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
            for name in dict.fromkeys(names):
                new.writestr(name, changed.get(name) or book.read(name))
    return copy.getvalue()


def _span_styles(styles: bytes) -> list[bytes]:
    """Return the numbers of the styles that show elapsed time, as [h]:mm:ss does."""

    def format_of(tag: bytes) -> bytes:
        return b"".join(re.findall(rb'numFmtId="([0-9]+)"', tag))

    own = re.findall(rb"<(?:\w+:)?numFmt [^<]*+", styles)
    elapsed = {b"46", *(format_of(x) for x in own if re.search(rb"(?i)\[(h+|m+|s+)\]", x))}
    of_cells = b"".join(re.split(rb"</?(?:\w+:)?cellXfs\b", styles)[1:2])
    tags = re.findall(rb"<(?:\w+:)?xf\b[^<>]*+", of_cells)
    return [b"%d" % at for at, tag in enumerate(tags) if format_of(tag) in elapsed]


def _xlsx(sheet: bytes, styles: list[bytes]) -> bytes:
    def as_text(cell: re.Match[bytes], text: str) -> bytes:
        return cell[1] + cell[2].replace(b't="n"', b"") + b' t="str"' + cell[3] + text.encode()

    def unsaved(cell: re.Match[bytes]) -> bytes:
        own = re.sub(rb'\bt="\w*"', b"", cell[1])
        return b'<c %b t="str"><v>%b</v></c>' % (own, UNSAVED.encode())

    sheet = _UNSAVED.sub(unsaved, sheet) if b"<f" in sheet else sheet
    if styles:
        styled = rb'(?=[^<>]{0,200}\bs="(?:%b)")' % b"|".join(styles)
        sheet = re.sub(
            _CELL % (styled, _NUMBER), lambda x: as_text(x, _clock(float(x[4]) * _DAY)), sheet
        )
    if re.search(b"v>" + _LONG + b"<", sheet):
        sheet = re.sub(
            _CELL % (b"", _LONG), lambda x: as_text(x, f"{Decimal(x[4].decode()):f}"), sheet
        )
    return sheet


def _ods_span(cell: re.Match[bytes]) -> bytes:
    if (span := _ISO_SPAN.search(cell[0])) is None:
        return cell[0]
    sign, *parts = span.groups(b"0")
    seconds = sum(float(x) * unit for x, unit in zip(parts, (_DAY, 3600, 60, 1), strict=True))
    text = b'office:string-value="%b"' % _clock(-seconds if sign else seconds).encode()
    return cell[0].replace(span[0], text).replace(b'value-type="time"', b'value-type="string"')


def _clock(seconds: float) -> str:
    """Write a span as a sheet shows it, to the millisecond: 36:00:00."""
    minutes, thousandths = divmod(round(abs(seconds) * 1000), 60_000)
    text = f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}".removesuffix(".000")
    return "-" * (seconds < 0) + text


def with_clocks(text: pl.Series, spans: pl.Series, *, styled: bool) -> pl.Series:
    """Spell a column's moments as clocks if they are times of day or spans, and not dates.

    `spans` has each moment's distance from the day that the sheet counts from. Unless spans were
    told by their style already, moments that all fall in the first year are spans. But 1 January
    1900 alone is a database's date for "unknown".
    """
    seconds = spans.dt.total_milliseconds() / 1000
    days = seconds.drop_nulls() / _DAY
    are_spans = (days < 366).all() and ((days < 1).any() or not (styled or (days == 1).all()))
    clocks = [None if x is None or not (are_spans or x < _DAY) else _clock(x) for x in seconds]
    return pl.Series(text.name, clocks, pl.String).fill_null(text)


def clock_seconds(text: pl.Series, cells: Cells, options: Options) -> pl.Series | None:
    """Return a column of clocks and missing marks as seconds, and None for any other."""
    if not text.str.contains(_CLOCK).any():
        return None
    text = text.str.strip_chars()
    sign, *parts = text.str.extract_groups(_CLOCK).struct.unnest()
    hours, minutes, seconds = (part.cast(pl.Float64) for part in parts)
    strays = hours.is_null() & ~is_missing_mark(text) & ~text.is_in(list(options.missing))
    if not strays.any():
        total = (hours * 60 + minutes) * 60 + seconds
        return (-total).zip_with((sign == "-").fill_null(False), total).alias(text.name)
    if options.every_row or text.name in options.expected or strays.sum() >= hours.count():
        return None
    row = first_true(strays)
    cell = f"column {quote(text.name)} has {quote(text[row])} in {cells.where(row)}"
    raise stray(cell, "a time", text.name)
