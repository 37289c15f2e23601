"""SQL that reads a number, a boolean or a date as `predict` does, however the engine stores it.

Each reading is NULL for a missing value. A cell that it cannot be sure of stops the query.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from costhull.data.typing import MISSING_MARKS
from costhull.exports._dialects import Dialect, case
from costhull.exports._spellings import FALSE, TRUE, largest_share
from costhull.tree import Feature


def listed(dialect: Dialect, texts: Iterable[str]) -> str:
    """Write texts for IN."""
    return f"({', '.join(map(dialect.text, texts))})"


def refusal(dialect: Dialect, name: str, why: str, gives: str, cell: str | None = None) -> str:
    """Write an error that names the column and shows the cell."""
    return dialect.fail(f"costhull: column {name} {why}: ", cell or dialect.name(name), gives)


def read_number(
    dialect: Dialect, feature: Feature, bounds: Sequence[float], floor: float | None
) -> str:
    """Read a number. If it has a `floor` it is an amount, which must be there and no less."""
    name, column = feature.name, dialect.name(feature.name)
    text = dialect.as_text(column)

    def refuse(why: str) -> str:
        return refusal(dialect, name, why, "float8")

    def number(cell: str, largest: float = math.inf) -> str:
        value, doubts = dialect.as_number(cell), []
        if feature.marks:
            gap = "NULL" if floor is None else refuse("has no amount")
            doubts.append(
                f"WHEN {value} IN ({', '.join(map(dialect.number, feature.marks))}) THEN {gap}"
            )
        if floor is not None and floor > -math.inf:
            low = f"{value} < {dialect.number(floor)}"
            doubts.append(f"WHEN {low} THEN {refuse('has an amount that no rule covers')}")
        if largest < math.inf:
            why = "needs a share, or a percentage with its % sign"
            doubts.append(f"WHEN abs({value}) > {dialect.number(largest)} THEN {refuse(why)}")
        value = case(*doubts, f"ELSE {value}") if doubts else value
        return f"WHEN {dialect.is_number(cell)} THEN {value}"

    whens = []
    singles = sorted({single for x in bounds if (single := _single(x)) != x})
    if singles and (is_single := dialect.is_single(column)):
        near = f"{dialect.as_number(column)} IN ({', '.join(map(dialect.number, singles))})"
        why = "needs double precision to tell the side of a threshold"
        # Only a CASE makes sure that a column of text is not cast.
        whens.append(f"WHEN CASE WHEN {is_single} THEN {near} END THEN {refuse(why)}")
    if feature.unit == "%":
        whens += [number(column, largest_share(bounds)), number(f"replace({text}, '%', 'e-2')")]
    else:
        whens.append(number(column))
    if len(bounds) == 1 and 0 <= bounds[0] < 1:
        flag = f"CAST({text} = 'true' AS INTEGER)"
        whens.append(f"WHEN {text} IN ('false', 'true') THEN {flag}")
    return case(
        *whens, _otherwise(dialect, text, refuse("needs a plain number"), floor is not None)
    )


def _single(value: float) -> float:
    """Return what a number reads as once it has been stored in single precision."""
    return float(str(np.float32(value))) if abs(value) < 1e38 else value


def read_boolean(dialect: Dialect, feature: Feature, *, required: bool) -> str:
    """Read a boolean as 0 or 1."""
    text = dialect.as_text(dialect.name(feature.name))
    whens = [
        f"WHEN lower({dialect.trim(text)}) IN {listed(dialect, words)} THEN {flag}"
        for flag, words in enumerate((FALSE, TRUE))
    ]
    refused = refusal(dialect, feature.name, "needs true or false", "int")
    return case(*whens, _otherwise(dialect, text, refused, required))


def read_moment(dialect: Dialect, feature: Feature) -> str:
    """Read a date or a datetime, in UTC, to compare with ISO text."""
    name, column, cell = feature.name, dialect.name(feature.name), dialect.use("cell")
    gives = "date" if feature.kind == "date" else "timestamp"
    whens = (
        f"WHEN {dialect.is_moment(cell)} THEN {dialect.as_moment(cell, feature.kind)}",
        _otherwise(dialect, cell, refusal(dialect, name, "needs an ISO date", gives, cell), False),
    )
    moment = dialect.let(case(*whens), {"cell": dialect.trim(dialect.moment_text(column))})
    if not dialect.guesses_dates or feature.years is None:
        return moment
    # The engine reads the year 55 as 2055, and so on up to 68. From `start` on, the same year of
    # the century before is far nearer to those of training.
    first, last = feature.years
    start = max(last + 1, math.ceil((2 * (first + 100) + last) / 3), 2000)
    if start > 2068:
        return moment
    ahead = f"{column}::text >= '{start}' AND {column}::text < '2069'"
    why = "may have had a two-digit year put in the wrong century (if not, cast it to text)"
    refused = refusal(dialect, name, why, gives)
    return case(f"WHEN {dialect.is_typed(column)} AND {ahead} THEN {refused}", f"ELSE {moment}")


def _otherwise(dialect: Dialect, text: str, refused: str, required: bool) -> str:
    if required:
        return f"ELSE {refused}"
    marks = listed(dialect, sorted(MISSING_MARKS))
    return f"WHEN lower({dialect.trim(text)}) NOT IN {marks}\n  THEN {refused}"
