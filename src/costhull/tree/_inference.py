"""Deciding what each training column is: numbers, categories, dates or an identifier."""

import re
from numbers import Integral
from typing import Any

import numpy as np

from costhull._errors import InputError, listing, quote, warn
from costhull._inputs import sort_labels
from costhull._types import Array, Floats
from costhull.tree._schema import OTHER, Feature
from costhull.tree._source import SECONDS_A_DAY, Column, Source

# A column can be told to be an identifier from this many rows, if this share of them differ.
IDENTIFIER_ROWS = 20
IDENTIFIER_SHARE = 0.9
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|key|uid|index|idx|no|nr|number|row|rowid|rownum)|id[\W_].*|unnamed: 0|)"
    r"|.*[a-z](Id|ID)"
)


def declared_categories(categorical_features: Any, source: Source) -> set[int]:
    """Return the positions of the columns that a user named, numbered or masked as categories."""
    if categorical_features is None:
        return set()
    single = isinstance(categorical_features, str | Integral)
    items = [categorical_features] if single else list(categorical_features)
    if len(items) == source.n_columns and all(isinstance(x, bool | np.bool_) for x in items):
        return {index for index, flag in enumerate(items) if flag}
    names = [source.name(index) for index in range(source.n_columns)]
    found = set()
    for item in items:
        if isinstance(item, Integral) and 0 <= int(item) < len(names):
            found.add(int(item))
        elif item in names:
            found.add(names.index(item))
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
    if source.matrix is not None and not declared:
        return Feature(name, "number")
    column = source.column(index)
    if column.labels is not None or declared:
        counted = count_categories(name, column, weights, declared, counts)
        return choose_categories(name, *counted, declared)
    values = column.values
    if column.kind == "datetime":
        return Feature(name, "datetime" if has_times(values) else "date")
    suspect = may_hold_identifiers(source.names is not None, source.n_rows, source.n_columns)
    if column.kind == "number" and suspect:
        differ = is_named_like_identifier(name) and _all_different(values)
        return judge_numbers(name, differ, counts_up(values))
    return Feature(name, column.kind)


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


def _all_different(values: Array) -> bool:
    return bool((values == np.floor(values)).all()) and len(np.unique(values)) == len(values)


def _identifier(name: str, reason: str) -> Feature:
    warn(f"Column {quote(name)} is ignored as an identifier: {reason}.")
    return Feature(name, "ignored")


def count_categories(
    name: str, column: Column, weights: Floats, declared: bool, counts: bool
) -> tuple[dict[Any, float], float]:
    """Return the weight of each category that has any, and the cases that have a category."""
    if column.kind == "mixed" and not declared:
        raise _mixed(name, column)
    labels, codes = column.coded()
    for label in labels if column.kind != "category" else ():
        if not isinstance(label, str | int | float) or label in (np.inf, -np.inf):
            raise InputError(f"Column {quote(name)} holds {quote(label)}, which is no category.")
    sizes = np.bincount(codes + 1, weights, len(labels) + 1)[1:]
    cases = (weights if counts else weights > 0)[codes >= 0].sum()
    return {labels[code]: sizes[code] for code in np.flatnonzero(sizes)}, float(cases)


def choose_categories(
    name: str,
    size_of: dict[Any, float],
    cases: float,
    declared: bool,
    in_all: tuple[int, float] | None = None,
) -> Feature:
    """Describe a column of categories. `in_all` is their number and weight, if any are cut."""
    found, weight = in_all or (len(size_of), sum(size_of.values()))
    if found == 0:
        return Feature(name, "ignored")
    if not declared and cases >= IDENTIFIER_ROWS and found >= IDENTIFIER_SHARE * cases:
        return _identifier(name, "nearly every row has a value of its own")
    kept = sort_labels(list(size_of))
    if len(kept) > OTHER:
        kept = sort_labels(sorted(kept, key=lambda label: -size_of[label])[:OTHER])
        share = 1 - sum(size_of[label] for label in kept) / weight
        warn(
            f"Column {quote(name)} has {found:,} categories. The {OTHER} most frequent "
            f"are kept apart, and the others ({share:.0%} of its rows) count as one."
        )
    return Feature(name, "category", tuple(kept), pooled=len(kept) < found)


def _mixed(name: str, column: Column) -> InputError:
    labels, codes = column.coded()
    is_text = np.array([isinstance(label, str) for label in labels])[codes[codes >= 0]]
    odd = is_text if 0 < is_text.mean() <= 0.5 else ~is_text
    row = np.flatnonzero(codes >= 0)[odd.argmax()]
    return InputError(
        f"Column {quote(name)} mixes types: data row {row + 1:,} holds "
        f"{quote(labels[codes[row]])}. Correct it, or name the column in categorical_features."
    )
