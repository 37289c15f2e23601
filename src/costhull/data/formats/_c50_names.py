"""The .names file of C4.5 and C5.0."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import polars as pl

from costhull._errors import InputError, listing, quote
from costhull.data.cells import check_columns
from costhull.data.formats._declared import Attribute, check_attributes
from costhull.data.typing import date_pattern

# A period ends a token only before white space, a comment or the end.
_PIECE = re.compile(r"(?s)\\(.)|(\|[^\n]*)|(:=|[,:\n]|\.(?=[\s|]|\Z))|([^\\|,:\n.]+|.)")
_MOMENTS = {"date": "yyyy/MM/dd", "time": "HH:mm:ss", "timestamp": "yyyy/MM/dd HH:mm:ss"}


@dataclass(frozen=True)
class Declaration:
    """`name: item, item.` or, with no name, `item, item.` A formula's `sign` is ":="."""

    line: int
    items: list[str]
    before: list[str]
    sign: str


@dataclass
class Names:
    """What a .names file declares. `added` tells that the class is an extra, last column."""

    attributes: list[Attribute] = field(default_factory=list)
    target: str = ""
    added: bool = False
    thresholds: list[float] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    formulas: list[str] = field(default_factory=list)

    @property
    def classes(self) -> list[str] | None:
        """The classes in their declared order, unless they are left to the data."""
        # C5.0 holds a threshold in single precision, and names the classes by its first six digits.
        if cuts := [f"{pl.Series([x], dtype=pl.Float32)[0]:g}" for x in self.thresholds]:
            name = self.target
            between = [f"{low} < {name} <= {high}" for low, high in pairwise(cuts)]
            return [f"{name} <= {cuts[0]}", *between, f"{name} > {cuts[-1]}"]
        values = next((x.values for x in self.attributes if x.name == self.target), None)
        return None if values is None else list(values)


def entries(text: str) -> Iterator[Declaration]:
    """Split text into entries, which end at a period or at a line's end that follows no comma."""
    line = start = 1
    items: list[str] = []
    before: list[str] = []
    word: list[str] = []
    sign = last = ""
    for found in _PIECE.finditer(text + "\n."):
        escaped, comment, mark, plain = found.groups()
        line += "\n" in (mark, escaped)
        if mark is None:
            word.append("" if comment else escaped or plain)
            continue
        token, word = " ".join("".join(word).split()), []
        if token:
            start = start if items or before else line - (mark == "\n")
            items.append(token)
        elif mark == "\n" and last in (",", ":", ":="):
            continue
        if mark in (":", ":=") and not sign:
            before, items, sign = items, [], mark
        elif mark in (":", ":=") and sign == ":":
            raise InputError(f"line {line} has a second colon. Write one in a name or value as \\:")
        elif mark in ".\n" and (items or before):
            yield Declaration(start, items, before, sign)
            items, before, sign = [], [], ""
        last = mark


def parse_names(text: str) -> Names:
    """Parse the declarations. Formulas are only listed, so that the caller can refuse them."""
    stream, names = entries(text), Names()
    if (first := next(stream, None)) is None:
        raise InputError("it is empty.")
    chosen = None
    for entry in stream:
        if len(entry.before) != 1 or not entry.items:
            raise InputError(f"line {entry.line} is not of the form `name: type.`")
        (name,) = entry.before
        if entry.sign == ":=":
            names.formulas.append(name)
        elif re.fullmatch("[Aa]ttributes (in|ex)cluded", name):
            chosen = entry
        else:
            names.attributes.append(_attribute(name, entry))
            names.ignored += [name] if entry.items in (["ignore"], ["label"]) else []
            check_columns(len(names.attributes))
    check_attributes(names.attributes)
    _set_target(names, first)
    if chosen is not None:
        _choose(names, chosen)
    return names


def _attribute(name: str, entry: Declaration) -> Attribute:
    # Some files list the mark for a missing value among the values.
    first, *rest = [item for item in entry.items if item != "?"] or ["?"]
    if rest:
        values = [first.removeprefix("[ordered]").strip(), *rest]
        return Attribute(name, "category", values, ordered=first.startswith("[ordered]"))
    if first == "continuous":
        return Attribute(name, "number")
    if first in _MOMENTS:
        return Attribute(name, "date", pattern=date_pattern(_MOMENTS[first], name))
    if first in ("ignore", "label") or re.fullmatch(r"discrete( \d+)?", first):
        return Attribute(name, "category")
    raise InputError(
        f"{quote(name)} in line {entry.line} has the type {quote(first)}. Use continuous, date, "
        "time, timestamp, discrete N, ignore, label, or two or more values."
    )


def _set_target(names: Names, first: Declaration) -> None:
    kinds = {attribute.name: attribute.kind for attribute in names.attributes}
    if not first.sign and len(first.items) > 1:
        names.target, names.added = "class", True
        while names.target in kinds:
            names.target += "_"
        names.attributes.append(Attribute(names.target, "category", first.items))
        check_attributes(names.attributes[-1:])
        return
    names.target = ", ".join(first.before or first.items)
    if names.target not in kinds and names.target not in names.formulas:
        raise InputError(f"its first entry, {quote(names.target)}, is no declared attribute.")
    if first.sign:
        try:
            cuts = [float(item) for item in first.items]
        except ValueError:
            cuts = []
        rising = cuts == sorted(set(cuts)) and all(map(math.isfinite, cuts))
        if not cuts or not rising or kinds.get(names.target, "number") != "number":
            raise InputError(
                f"line {first.line} must cut a continuous attribute at rising numbers, as in "
                "`price: 100, 1000.`"
            )
        names.thresholds = cuts
        check_attributes([Attribute(names.target, "category", names.classes)])


def _choose(names: Names, entry: Declaration) -> None:
    declared, listed = [attribute.name for attribute in names.attributes], set(entry.items)
    if unknown := sorted(listed - {*declared, *names.formulas}):
        raise InputError(f"line {entry.line} lists {listing(unknown)}, which is not declared.")
    included = entry.before[0].endswith("included")
    names.ignored += [name for name in declared if (name in listed) != included]
    names.formulas = [x for x in names.formulas if (x in listed) == included or x == names.target]
