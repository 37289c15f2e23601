"""SQL that reads a number, a boolean or a date as `predict` does, however the engine stores it.

Each reading is NULL for a missing value. A cell that it cannot be sure of stops the query.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from costhull.costs import loose_form
from costhull.data.cells import Notation
from costhull.data.typing import FALSE, NO_VALUE, TRUE
from costhull.exports._dialects import Dialect, case
from costhull.exports._spellings import finite_marks, iso_marks, largest_share
from costhull.tree import Feature


def listed(dialect: Dialect, texts: Iterable[str]) -> str:
    """Write texts for IN."""
    return f"({', '.join(map(dialect.text, texts))})"


def refusal(dialect: Dialect, name: str, why: str, gives: str, cell: str | None = None) -> str:
    """Write an error that names the column and shows the cell."""
    return dialect.fail(f"costhull: column {name} {why}: ", cell or dialect.name(name), gives)


def named_missing(dialect: Dialect, name: str, notation: Notation, gap: str = "NULL") -> list[str]:
    """Write the branch, if any is needed, for the spellings that were given to `--missing`."""
    text, marks = dialect.as_text(dialect.name(name)), [*filter(dialect.holds, notation.missing)]
    return [f"WHEN {dialect.trim(text)} IN {listed(dialect, marks)} THEN {gap}"] if marks else []


def read_number(
    dialect: Dialect,
    name: str,
    notation: Notation,
    floor: float | None,
    bounds: Sequence[float] = (),
    unit: str | None = None,
) -> str:
    """Read a number. If it has a `floor` it is an amount, which must be there and no less."""
    column = dialect.name(name)
    text, marks = dialect.as_text(column), finite_marks(notation)

    def refuse(why: str) -> str:
        return refusal(dialect, name, why, "float8")

    def doubt(stored: str, test: str, why: str) -> str:
        # Only a CASE makes sure that a column of text is not cast.
        return f"WHEN CASE WHEN {stored} THEN {test} END THEN {refuse(why)}"

    def number(cell: str, provided: str, largest: float = math.inf) -> str:
        value, doubts = dialect.as_number(cell), []
        if marks:
            doubts.append(f"WHEN {value} IN ({', '.join(map(dialect.number, marks))}) THEN {gap}")
        if floor is not None and floor > -math.inf:
            low = f"{value} < {dialect.number(floor)}"
            doubts.append(f"WHEN {low} THEN {refuse('has an amount that no rule covers')}")
        if largest < math.inf:
            why = "needs a share, or a percentage with its % sign"
            doubts.append(f"WHEN abs({value}) > {dialect.number(largest)} THEN {refuse(why)}")
        value = case(*doubts, f"ELSE {value}") if doubts else value
        return f"WHEN {provided}{dialect.is_number(cell)} THEN {value}"

    gap = "NULL" if floor is None else refuse("has no amount")
    whens, value = named_missing(dialect, name, notation, gap), dialect.as_number(column)
    singles = sorted({single for x in bounds if (single := _single(x)) != x})
    if singles and (is_single := dialect.is_single(column)):
        near = f"{value} IN ({', '.join(map(dialect.number, singles))})"
        why = "needs double precision to tell the side of a threshold"
        whens.append(doubt(is_single, near, why))
    largest = largest_share(bounds) if unit == "%" else math.inf
    spelt, provided = text, ""
    if notation.way(name) == ",":
        if loose_form(name) in notation.grouped:
            why = "must be loaded as text, as a database may take 1.200 for 1.2"
            small = f"abs({value}) >= 1 AND abs({value}) < 1000"
            whens.append(doubt(dialect.is_typed(column), small, why))
        spelt = f"replace(replace({text}, '.', ''), ',', '.')"
        provided = f"{dialect.is_grouped(text)}\n  AND "
        whens.append(number(column, f"{dialect.is_typed(column)} AND ", largest))
    whens.append(number(spelt if provided else column, provided, largest))
    if unit == "%":
        whens.append(number(f"replace({spelt}, '%', 'e-2')", provided))
    if len(bounds) == 1 and 0 <= bounds[0] < 1:
        flag = f"CAST({text} = 'true' AS INTEGER)"
        whens.append(f"WHEN {text} IN ('false', 'true') THEN {flag}")
    return case(
        *whens, _otherwise(dialect, text, refuse("needs a plain number"), floor is not None)
    )


def _single(value: float) -> float:
    """Return what a number reads as once it has been stored in single precision."""
    return float(str(np.float32(value))) if abs(value) < 1e38 else value


def read_boolean(dialect: Dialect, name: str, notation: Notation, *, required: bool) -> str:
    """Read a boolean as 0 or 1."""
    text = dialect.as_text(dialect.name(name))
    refused = refusal(dialect, name, "needs true or false", "int")
    whens = named_missing(dialect, name, notation, refused if required else "NULL")
    whens += [
        f"WHEN lower({dialect.trim(text)}) IN {listed(dialect, words)} THEN {flag}"
        for flag, words in enumerate((FALSE, TRUE))
    ]
    return case(*whens, _otherwise(dialect, text, refused, required))


def read_moment(dialect: Dialect, feature: Feature, notation: Notation) -> str:
    """Read a date or a datetime, in UTC, to compare with ISO text."""
    name, column, cell = feature.name, dialect.name(feature.name), dialect.use("cell")
    gives = "date" if feature.kind == "date" else "timestamp"
    text, value = dialect.trim(dialect.moment_text(column)), dialect.as_moment(cell, feature.kind)
    if marks := listed(dialect, iso_marks(notation)).strip("()"):
        value = case(
            f"WHEN {dialect.as_moment(cell, 'datetime')} IN ({marks}) THEN NULL", f"ELSE {value}"
        )
    whens, order = named_missing(dialect, name, notation), notation.way(name)
    if order is not None:
        why = f"must be loaded as text, as a database may not read it in the order {order}"
        whens.append(f"WHEN {dialect.is_typed(column)} THEN {refusal(dialect, name, why, gives)}")
    elif dialect.guesses_dates and feature.years is not None:
        # The engine reads the year 55 as 2055, and so on up to 68. From `start` on, the same year
        # of the century before is far nearer to those of training.
        first, last = feature.years
        start = max(last + 1, math.ceil((2 * (first + 100) + last) / 3), 2000)
        written = f"{column}::text"
        doubts = [f"{written} >= '{start}' AND {written} < '2069'"] * (start <= 2068)
        # It reads 14/03/24 as 24 March 2014: before the years of training, with its day among them.
        early = f"{written} >= '2000' AND {written} < '{first}'"
        doubts += [f"{early} AND '20' || substr({written}, 9, 2) >= '{first}'"] * (
            2000 < first < 2032
        )
        why = "may have had a two-digit year misread (if not, cast it to text)"
        refused = refusal(dialect, name, why, gives)
        whens += [f"WHEN {dialect.is_typed(column)} AND {x} THEN {refused}" for x in doubts]
    if order in ("dmy", "mdy"):
        text = dialect.let(_year_first(cell, order), {"cell": text})
    refused = refusal(dialect, name, "needs an ISO date", gives, cell)
    reading = case(
        f"WHEN {dialect.is_moment(cell)} THEN {value}", _otherwise(dialect, cell, refused, False)
    )
    moment = dialect.let(reading, {"cell": text})
    return case(*whens, f"ELSE {moment}") if whens else moment


def _year_first(text: str, order: str) -> str:
    """Turn 3/4/2025 into ISO text. A year of two digits gives none, and so is refused."""
    whens = []
    for one, two in product((2, 1), repeat=2):
        gaps = (f"substr({text}, {at}, 1) IN ('/', '.', '-')" for at in (one + 1, one + two + 2))
        parts = [
            f"'-{'0' * (2 - size)}' || substr({text}, {start}, {size})"
            for start, size in ((1, one), (one + 2, two))
        ]
        month, day = parts if order == "mdy" else parts[::-1]
        year, time = f"substr({text}, {one + two + 3}, 4)", f"substr({text}, {one + two + 7})"
        whens.append(f"WHEN {' AND '.join(gaps)}\n  THEN {year} || {month} || {day} || {time}")
    return case(*whens, f"ELSE {text}")


def _otherwise(dialect: Dialect, text: str, refused: str, required: bool) -> str:
    if required:
        return f"ELSE {refused}"
    marks = listed(dialect, sorted(NO_VALUE))
    return f"WHEN lower({dialect.trim(text)}) NOT IN {marks}\n  THEN {refused}"
