"""Deciding what each training column is: numbers, categories, dates or an identifier."""

import re
from collections import defaultdict
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from costhull._errors import InputError, listing, quote, warn
from costhull._inputs import all_whole, sort_labels
from costhull._types import Array, Floats
from costhull.costs import spelling
from costhull.tree._edges import MAX_EDGES
from costhull.tree._schema import OTHER, Feature
from costhull.tree._source import SECONDS_A_DAY, Column, Source

# A column can be told to be an identifier from this many rows, if this share of them differ.
IDENTIFIER_ROWS = 20
IDENTIFIER_SHARE = 0.9
# In a column of more than MANY_CATEGORIES, one with fewer than LEAST_ROWS may stand for a person.
# An ordered column is a scale, and no list of people, up to MANY_LEVELS.
MANY_CATEGORIES = 20
MANY_LEVELS = 50
LEAST_ROWS = 5
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|key|uid|index|idx|no|nr|number|row|rowid|rownum)|id[\W_].*|unnamed: 0|)"
    r"|.*[a-z](Id|ID)"
)
_POSTCODE = re.compile(r"(?i:(.*[\W_])?(zip5?|plz)|.*(zip|post|postal)[\W_]?code)|.*[a-z]Zip")


@dataclass(frozen=True, eq=False)
class CategoryTally:
    """The values of a column's rows of positive weight.

    Attributes
    ----------
    sizes, rows : each value's weight, and its rows. Declared counts are rows.
    found, all_rows : the number of values and of their rows, even if the rarest are not listed.
    levels : the order that the column declares, if any.
    """

    sizes: dict[Any, float]
    rows: dict[Any, float]
    found: int
    all_rows: float
    levels: tuple[Any, ...] = ()


def declared_categories(categorical_features: Any, source: Source) -> set[int]:
    """Return the positions of the columns that are categories even if they hold numbers.

    They are those that a user named, numbered or masked, and those named like a postcode.
    """
    names = enumerate(source.names or ())
    return {at for at, x in names if _POSTCODE.fullmatch(x)} | _chosen(categorical_features, source)


def _chosen(categorical_features: Any, source: Source) -> set[int]:
    if categorical_features is None:
        return set()
    single = isinstance(categorical_features, str | Integral)
    items = [categorical_features] if single else list(categorical_features)
    if len(items) == source.n_columns and all(isinstance(x, bool | np.bool_) for x in items):
        return {index for index, flag in enumerate(items) if flag}
    names = [source.name(index) for index in range(source.n_columns)]
    found = set()
    for item in items:
        name = spelling(item)
        if isinstance(item, Integral) and 0 <= int(item) < len(names):
            if name in names and names[int(item)] != name:
                raise InputError(
                    f"In categorical_features, {item} may be the column named so, or column "
                    f"{quote(names[int(item)])}, at that position. Write the name as text."
                )
            found.add(int(item))
        elif name in names:
            found.add(names.index(name))
        else:
            raise InputError(
                f"categorical_features names {quote(item)}, which is not a column. The columns "
                f"are {listing(names)}."
            )
    return found


def infer_feature(
    source: Source, index: int, weights: Floats, declared: bool, counts: bool
) -> Feature:
    """Describe one column. Whether it had missing values is found in binning."""
    name = source.name(index)
    if source.holds_floats and not declared:
        return Feature(name, "number")
    column = source.column(index)
    if column.labels is not None or declared:
        tally = count_categories(name, column, weights, declared, counts)
        return choose_categories(name, tally, declared)
    values = column.values
    if column.kind == "datetime":
        return Feature(name, "datetime" if has_times(values) else "date")
    suspect = may_hold_identifiers(source.names is not None, source.n_rows, source.n_columns)
    feature = Feature(name, column.kind)
    if column.kind == "number" and suspect:
        differ = is_named_like_identifier(name) and _all_different(column)
        feature = judge_numbers(name, differ, counts_up(values))
    if feature.kind == "number" and column.exact is not None:
        check_rounding(name, count_categories(name, column, weights, declared, counts))
    return feature


def has_times(seconds: Array) -> bool:
    """Tell whether any date has a time of day."""
    return bool(np.nan_to_num(seconds % SECONDS_A_DAY).any())


def may_hold_identifiers(named: bool, n_rows: int, n_columns: int) -> bool:
    """Tell whether a table shows enough for a column of numbers to be called an identifier."""
    return named and n_columns > 1 and n_rows >= IDENTIFIER_ROWS


def is_named_like_identifier(name: str) -> bool:
    """Tell whether a name is like id, customer_id or row."""
    return _IDENTIFIER_NAME.fullmatch(name) is not None


def counts_up(values: Array) -> bool:
    """Tell whether each number is one more than the one before."""
    with np.errstate(invalid="ignore"):
        return bool(values[-1] - values[0] == len(values) - 1 and (np.diff(values) == 1).all())


def judge_numbers(name: str, identifies: bool, counting: bool) -> Feature:
    """Describe a column of numbers, which `identifies` rows if it is named so and all differ."""
    if identifies:
        return _identifier(name, "it is named like one, and its whole numbers all differ")
    if counting:
        warn(
            f"Column {quote(name)} counts up by one from row to row. If it is a row number, "
            "leave it out: the model would learn the file's order."
        )
    return Feature(name, "number")


def check_rounding(name: str, tally: CategoryTally) -> None:
    """Refuse integers that become one float, if they have rows enough for bins to part them."""
    first: dict[float, Any] = {}
    rows: dict[float, float] = defaultdict(float)
    for value, count in tally.rows.items():
        first.setdefault(float(value), value)
        rows[float(value)] += count
    for value in tally.rows:
        twin = first[float(value)]
        if twin != value and rows[float(value)] * MAX_EDGES > tally.all_rows:
            raise InputError(
                f"Column {quote(name)} holds integers of 16 digits or more that differ only in "
                "the last ones, which no threshold can tell apart. If they are codes, make the "
                "column categorical. If they are amounts or times, subtract a starting value."
            )


def _all_different(column: Column) -> bool:
    return all_whole(column.values) and len(column.coded()[0]) == len(column.values)


def _identifier(name: str, reason: str) -> Feature:
    warn(f"Column {quote(name)} is ignored as an identifier: {reason}.")
    return Feature(name, "ignored")


def count_categories(
    name: str, column: Column, weights: Floats, declared: bool, counts: bool
) -> CategoryTally:
    """Count a column's values. If the weights are `counts`, a row stands for that many."""
    if column.kind == "mixed" and not declared:
        raise _mixed(name, column)
    labels, codes = column.coded()
    for label in labels if column.kind != "category" else ():
        if not isinstance(label, str | int | float) or label in (np.inf, -np.inf):
            raise InputError(f"Column {quote(name)} holds {quote(label)}, which is no category.")
    sizes = np.bincount(codes + 1, weights, len(labels) + 1)[1:]
    rows = sizes if counts else np.bincount(codes + 1, weights > 0, len(labels) + 1)[1:]
    used = np.flatnonzero(sizes)
    size_of, rows_of = ({labels[code]: float(x[code]) for code in used} for x in (sizes, rows))
    return CategoryTally(size_of, rows_of, len(used), float(rows.sum()), column.levels)


def choose_categories(name: str, tally: CategoryTally, declared: bool) -> Feature:
    """Describe a column of categories, pooling those that are too rare or too many to keep."""
    found, rows, levels = tally.found, tally.rows, tally.levels
    if found == 0:
        return Feature(name, "ignored")
    if not declared and IDENTIFIER_ROWS <= tally.all_rows <= found / IDENTIFIER_SHARE:
        return _identifier(name, "nearly every row has a value of its own")
    common = [
        label for label in levels or sort_labels(list(rows)) if rows.get(label, 0) >= LEAST_ROWS
    ]
    if levels and len(levels) <= (OTHER if len(common) == found else MANY_LEVELS):
        return Feature(name, "category", levels, ordered=True)
    if not levels and found <= MANY_CATEGORIES:
        return Feature(name, "category", tuple(sort_labels(list(rows))))
    if not common:
        return _identifier(name, f"none of its {found:,} categories has {LEAST_ROWS} rows")
    if len(common) > OTHER:
        # Rounding keeps the order of a sum from breaking a tie.
        heaviest = max(tally.sizes.values())
        kept = set(sorted(common, key=lambda x: -round(tally.sizes[x] / heaviest, 10))[:OTHER])
        common = [label for label in common if label in kept]
        share = 1 - sum(rows[label] for label in common) / tally.all_rows
        warn(
            f"Column {quote(name)} has {found:,} categories. The {OTHER} most frequent "
            f"are kept apart, and the others ({share:.0%} of its rows) count as one."
        )
    return Feature(name, "category", tuple(common), len(common) < found, ordered=bool(levels))


def _mixed(name: str, column: Column) -> InputError:
    labels, codes = column.coded()
    is_text = np.array([isinstance(label, str) for label in labels])[codes[codes >= 0]]
    odd = is_text if 0 < is_text.mean() <= 0.5 else ~is_text
    row = np.flatnonzero(codes >= 0)[odd.argmax()]
    return InputError(
        f"Column {quote(name)} mixes types: data row {row + 1:,} holds "
        f"{quote(labels[codes[row]])}. Correct it, or name the column in categorical_features."
    )
