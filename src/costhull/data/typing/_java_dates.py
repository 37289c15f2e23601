"""Dates by a pattern of Java's SimpleDateFormat, as ARFF files declare them."""

import re
from dataclasses import dataclass

import polars as pl

from costhull._errors import InputError, quote
from costhull.data.cells import Span
from costhull.data.typing._column import blank_out
from costhull.data.typing._dates import MONTH_NUMBERS
from costhull.data.typing._years import place_years

_PART = re.compile(r"'((?:[^']|'')+)'|('')|([A-Za-z])\3*|[^A-Za-z']")
# Hours east of Greenwich. Names such as IST, which several zones have, are left out.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2}
_ZONES |= {"eest": 3, "msk": 3, "sast": 2, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "awst": 8}
_ZONES |= {"aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "hst": -10, "akst": -9, "akdt": -8}
_ZONES |= {"pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6, "cdt": -5, "est": -5, "edt": -4}
_OFFSET = r"(?P<sign>[-+])(?P<hours>[01]?[0-9])(?::?(?P<minutes>[0-5][0-9]))?"
_ZONE = rf"(?:gmt|utc)?{_OFFSET}|{'|'.join(_ZONES)}"
# For each letter that stands for words, what they may be, and those of 1 January 1970.
_WORDS = {"E": ("(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", "Thu"), "a": ("am|pm", "AM")}
_WORDS |= {"b": ("|".join(MONTH_NUMBERS), "Jan"), "z": (_ZONE, "+0000")}
# For each letter that stands for a number, its limits, and its value on 1 January 1970.
_NUMBERS = {"y": (0, 9999, 1970), "M": (1, 12, 1), "d": (1, 31, 1), "D": (1, 366, 1)}
_NUMBERS |= {"H": (0, 23, 0), "k": (1, 24, 24), "K": (0, 11, 0), "h": (1, 12, 12)}
_NUMBERS |= {"m": (0, 59, 0), "s": (0, 59, 0), "S": (0, 999, 0)}
# The parts that polars reads as Java does, if each has all its digits.
_PLAIN = {"yyyy": "%Y", "MM": "%m", "MMM": "%b", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
_SHAPES = {"ss": "[0-5][0-9]", "MMM": "[A-Za-z]{3}"}


@dataclass(frozen=True)
class DatePattern:
    """A pattern, `spelt` as in its file. `epoch` is 1 January 1970 in it."""

    spelt: str
    regex: str
    epoch: str
    short_year: bool


def date_pattern(spelt: str, name: str) -> DatePattern:
    """Take apart the pattern of the attribute `name`."""
    found = list(_PART.finditer(spelt))
    letters = [_letter(part) for part in found]
    regex = epoch = ""
    for at, (part, letter) in enumerate(zip(found, letters, strict=True)):
        width = len(part[0])
        if not letter:
            sample = (part[1] or part[0]).replace("''", "'")
            shape = "".join(f"\\x{{{ord(x):x}}}" for x in sample.lower())
        elif letter in letters[:at] or letter not in _WORDS | _NUMBERS:
            raise InputError(
                f"{quote(part[0])} in the date pattern of {quote(name)} is not supported there. "
                "Use a pattern such as yyyy-MM-dd HH:mm:ss."
            )
        elif letter in _WORDS:
            shape, sample = _WORDS[letter]
        else:
            # A number's width counts only where another number follows it at once.
            abuts = "".join(letters[at + 1 : at + 2]) in _NUMBERS
            shape = f"[0-9]{{{min(width, 9)}}}" if abuts else "[0-9]{1,9}"
            sample = f"{_NUMBERS[letter][2]:0{width}}"[-width if abuts else 0 :]
        regex += f" *(?P<{letter}>{shape})" if letter else shape
        epoch += sample
    if not any(letters) or len(spelt) > 200:
        raise InputError(f"the date pattern of {quote(name)} must be like yyyy-MM-dd HH:mm:ss.")
    short_year = any(part[0] in ("y", "yy") for part in found)
    return DatePattern(spelt, f"^(?P<all>{regex})$", epoch, short_year)


def _letter(part: re.Match[str]) -> str:
    return "b" if part[0].startswith("MMM") else re.sub("[ZX]", "z", part[3] or "")


def java_moments(text: pl.Series, pattern: DatePattern, years: Span | None) -> pl.Series:
    """Return days, or moments in UTC; null for what is no date. As in Java, 1970 fills the gaps.

    `years` are those that the column is said to span.
    """
    if (values := _plain_moments(text, pattern.spelt)) is None:
        distinct = text.unique(maintain_order=True)
        values = _any_moments(distinct, pattern, years)
        values = text.replace_strict(distinct, values) if len(distinct) < len(text) else values
    return blank_out(values, ~values.dt.year().is_between(1, 9999))


def _plain_moments(text: pl.Series, spelt: str) -> pl.Series | None:
    """The quick way, for a column that is all in one spelling such as yyyy-MM-dd HH:mm:ss."""
    form = shape = ""
    for part in (found[0] for found in _PART.finditer(spelt)):
        if part in _PLAIN:
            form += _PLAIN[part]
            shape += _SHAPES.get(part, "[0-9]" * len(part))
        elif part in ("'T'", *"-/.: "):
            form += part.strip("'")
            shape += f"[{form[-1]}]"
        else:
            return None
    letters = {*re.findall("%(.)", form.replace("b", "m"))}
    if letters not in ({*"Ymd"}, {*"YmdHM"}, {*"YmdHMS"}):
        return None
    if not text.str.contains(f"^{shape}$").all():
        return None
    return text.str.strptime(pl.Datetime("us") if "H" in letters else pl.Date, form, strict=False)


def _any_moments(text: pl.Series, pattern: DatePattern, years: Span | None) -> pl.Series:
    parts = text.str.to_lowercase().str.extract_groups(pattern.regex).struct.unnest()
    if pattern.short_year:
        # What a sparse row leaves out says nothing of the other years.
        placed = _in_full(blank_out(parts["y"], text == pattern.epoch), text.name, years)
        parts = parts.with_columns(placed.fill_null(1970))
    given = [letter for letter in _NUMBERS if letter in parts]
    n = {x: pl.col(x).cast(pl.Int64) if x in given else pl.lit(_NUMBERS[x][2]) for x in _NUMBERS}
    valid = pl.all_horizontal(
        pl.col("all").is_not_null(), *(n[x].is_between(*_NUMBERS[x][:2]) for x in given)
    )
    if "b" in parts:
        n["M"] = pl.col("b").replace_strict(MONTH_NUMBERS, default=None)
    day, shape = ([n["D"]], "%Y-%j") if "D" in given else ([n["M"], n["d"]], "%Y-%m-%d")
    year = n["y"].cast(pl.String).str.zfill(4)
    date = pl.when(valid).then(pl.concat_str(year, *day, separator="-"))
    moment = date.str.to_date(shape, strict=False)
    if {*"HkKhamsSz"}.intersection(parts.columns):
        hour = n["H"] + n["k"] % 24 + n["K"] + n["h"] % 12
        if "a" in parts and not {"H", "k"}.intersection(given):
            hour += 12 * (pl.col("a") == "pm")
        minute = hour * 60 + n["m"] - (_minutes_east() if "z" in parts else 0)
        since = pl.duration(milliseconds=(minute * 60 + n["s"]) * 1000 + n["S"], time_unit="us")
        moment = moment.cast(pl.Datetime("us")) + since
    return parts.select(moment).to_series().alias(text.name)


def _in_full(years: pl.Series, name: str, known: Span | None) -> pl.Series:
    """Place the years of two digits. Java takes any others as they stand."""
    numbers, short = years.cast(pl.Int64), (years.str.len_bytes() == 2).fill_null(False)
    if known is None and (full := numbers.filter(~short).drop_nulls().to_list()):
        known = min(full), max(full)
    placed = place_years(numbers.filter(short).unique(), name, known)
    return numbers.replace(placed).zip_with(short, numbers)


def _minutes_east() -> pl.Expr:
    minutes = pl.col("hours").cast(pl.Int64) * 60 + pl.col("minutes").cast(pl.Int64).fill_null(0)
    named = pl.col("z").replace_strict(_ZONES, default=None, return_dtype=pl.Int64) * 60
    return pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes).fill_null(named)
