"""The ways in which a value may reach an export: typed by an engine, or spelt otherwise."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import groupby

from costhull._types import Label
from costhull.costs import loose_form, spelling
from costhull.data.cells import Notation
from costhull.data.typing import FALSE, TRUE, marks_of
from costhull.tree import Condition, Feature

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,3})?")
# Later planes hold no character that has another case or form.
_CHARACTERS = range(0x80, 0x30000)


def largest_share(bounds: Sequence[float]) -> float:
    """Return the size above which a bare number, among percentages, has surely lost its sign."""
    size = max(map(abs, bounds), default=0.0)
    return min(max(1.0, 2 * size), 20 * size or 1.0)


def finite_marks(notation: Notation) -> list[float]:
    """Return the numbers that mean missing."""
    return [float(x) for x in marks_of(notation).numbers if math.isfinite(x)]


def iso_marks(notation: Notation) -> list[str]:
    """Return the moments that mean missing, as the exports spell those that they read."""
    return [x.isoformat(" ", "microseconds") for x in marks_of(notation).moments]


def stored_forms(label: Label) -> Iterator[str]:
    """Yield how a label may read once an engine has made a boolean, a number or a time of it."""
    text = spelling(label).strip().lower()
    if text in (*TRUE, "on", *FALSE, "off"):
        yield "true" if text in (*TRUE, "on") else "false"
    if isinstance(label, bool):
        yield str(int(label))
    elif _NUMBER.fullmatch(text):
        digits = f"{Decimal(text):f}"
        yield (digits.rstrip("0").rstrip(".") if "." in digits else digits) if float(text) else "0"
        if not float(text).is_integer():
            # SQLite prints 15 digits, and a point even before an exponent.
            yield f"{float(text):.15g}"
            yield re.sub("^(-?[0-9])e", r"\1.0e", f"{float(text):.15g}")
            yield repr(float(text))
    elif re.fullmatch("0x[0-9a-f]+|0b[01]+", text):
        yield str(int(text, 0))
    elif re.fullmatch("[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?", text):
        yield (text + ":00" * (text.count(":") == 1)).zfill(8)
    elif text == "nan" or re.fullmatch("[0-9]+[-/. ][0-9]+[-/. ][0-9].*", text):
        yield text


def stored_labels(
    labels: Iterable[Label], missing: Iterable[str]
) -> list[tuple[str, Label | None]]:
    """Return each of `stored_forms` with what it may have been: a label, or None for missing."""
    pairs = [(form, label) for label in labels for form in stored_forms(label)]
    gaps = [
        (form, None)
        for mark in missing
        for form in stored_forms(mark)
        if not (form.isalpha() and _NUMBER.fullmatch(mark))
    ]
    return list(dict.fromkeys([*pairs, *gaps]))


def doubtful_cells(feature: Feature, tests: Collection[Condition]) -> list[str]:
    """Return the unknown cells that may not be new categories, in lower case and less leading 0s.

    In files of R and Weka, NA and ? are missing. And 7 may be 007, which `predict` refuses.
    """
    marks = ["na", "?"] * any(test.missing != test.other for test in tests)
    codes = [x.lstrip("0") for x in map(str, feature.categories) if x.isdecimal()]
    return marks + codes * (not feature.pooled)


def case_sets(text: str) -> list[str]:
    """Return each character of a `loose_form`; beyond ASCII, in all its cases."""
    cases = _cases()
    return [x + cases[x] if x in cases and not x.isascii() else x for x in text]


@cache
def _cases() -> dict[str, str]:
    cases: dict[str, str] = {}
    for x in map(chr, _CHARACTERS):
        if x.casefold() != x:
            cases[x.casefold()] = cases.get(x.casefold(), "") + x
    return cases


def decomposed(text: str) -> str:
    """Return text with its accents as characters of their own."""
    return unicodedata.normalize("NFD", text)


def disguises(labels: Collection[str]) -> set[str]:
    """Return the characters, such as wide letters and ligatures, that could spell part of a label.

    No engine can undo them all as `loose_form` does.
    """
    composed = "\n".join(map(loose_form, labels))
    whole = decomposed(composed)
    accents = {x for x in set(whole) - set(composed) if unicodedata.category(x) in ("Mn", "Lo")}
    return accents | {x for x, plain in _other_forms().items() if plain in whole}


def ranges(characters: Collection[str]) -> list[tuple[int, ...]]:
    """Cover `disguises` by a few codes and pairs of codes, with no ordinary character between."""
    forms, runs = _other_forms(), []
    for _, run in groupby(sorted(characters), lambda x: _runs()[x] if x in forms else x):
        first, *rest = run
        runs.append(tuple(map(ord, [first, *rest[-1:]])))
    return runs


@cache
def _other_forms() -> dict[str, str]:
    return {
        x: decomposed(loose_form(x))
        for x in (*"\t\n\v\f\r\x1c\x1d\x1e\x1f", *map(chr, _CHARACTERS))
        if x.isspace() or len(x.casefold()) > 1 or not unicodedata.is_normalized("NFKC", x)
    }


@cache
def _runs() -> dict[str, int]:
    """Number the runs of `_other_forms` that have only unused codes between them."""
    runs: dict[str, int] = {}
    previous = 0
    for code in map(ord, _other_forms()):
        joined = all(unicodedata.category(chr(x)) == "Cn" for x in range(previous + 1, code))
        runs[chr(code)] = runs[chr(previous)] if joined else code
        previous = code
    return runs
