"""What a model knows about its columns, and how it turns them into numbers."""

import datetime
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costhull._errors import InputError, listing, quote, warn
from costhull._inputs import PLAIN_NUMBERS, may_be_rounded
from costhull._types import Array, Floats
from costhull.costs import match_labels
from costhull.tree._row_kernel import has_infinity
from costhull.tree._source import SECONDS_A_DAY, Column, Source, seconds_of

# A column keeps at most this many categories. Pooled ones, and any new one, share the code OTHER.
OTHER = 254
MISSING = 255
_CHUNK_CELLS = 1 << 21
_WORDS = {
    "number": "numbers",
    "category": "categories",
    "mixed": "text among other values",
    "boolean": "booleans",
    "date": "dates",
    "datetime": "dates",
}


@dataclass(frozen=True)
class Feature:
    """One column. A tree sees a number: a category's code, or days or seconds since 1970.

    Attributes
    ----------
    kind : one of KINDS.
    categories : the kept categories; a category's position is its code.
    pooled : whether the training rows had more categories than are kept.
    had_missing : whether the training rows had missing values.
    unit : the currency or "%" that a file wrote its numbers with, if a command read one.
    ordered : whether the categories stand in a declared order, which splits keep.
    years : the first and last of the years that a column of dates spans, if under a century.
    direction : 1 if more of it never makes the second class less likely, -1 if the first; else 0.
    """

    name: str
    kind: str
    categories: tuple[Any, ...] = ()
    pooled: bool = False
    had_missing: bool = False
    unit: str | None = None
    ordered: bool = False
    years: tuple[int, int] | None = None
    direction: int = 0

    @property
    def nominal(self) -> bool:
        """Whether a split may send any set of its values one way."""
        return self.kind == "category" and not self.ordered

    def encode(self, column: Column) -> Array:
        """Return the numbers that a tree sees, with NaN for missing values."""
        if self.kind == "category":
            return self._encode_categories(column)
        self.check(column)
        if column.labels is not None:
            return np.full(len(column.values), np.nan)
        return np.floor(column.values / SECONDS_A_DAY) if self.kind == "date" else column.values

    def encode_cell(self, value: Any) -> float | None:
        """Do as `encode` does for one value; or return None for any that needs its checks."""
        kind, form = self.kind, type(value)
        if value is None or (form is float and value != value):
            return math.nan
        if kind == "number":
            return value if form in PLAIN_NUMBERS and abs(value) < 2**53 else None
        if kind == "category":
            code = self._codes.get(value) if form in (str, int, bool) else None
            if code is None and form is str and isinstance(self.categories[0], str):
                (code,) = match_labels([value], self.categories, each=True)
                return OTHER if code is None else code
            return code
        if kind == "boolean":
            return value if form is bool else None
        if not isinstance(value, datetime.date) or value != value:
            return None
        return seconds_of(value) // SECONDS_A_DAY if kind == "date" else seconds_of(value)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {label: code for code, label in enumerate(self.categories)}

    def encode_training(self, column: Column) -> Array:
        """Encode training rows, whose categories are either kept or pooled, and never misspelt."""
        if self.kind != "category":
            return self.encode(column)
        labels, codes = column.coded()
        known = self._codes
        # A pooled level has no place in the order, just as a missing one has none.
        rest = np.nan if self.ordered else OTHER
        table: Floats = np.array([*(known.get(label, rest) for label in labels), np.nan])
        return table[codes]

    def check(self, column: Column) -> None:
        """Refuse a column that is not of the kind this one was in training."""
        if self.kind == "category":
            return
        values = column.values
        if column.labels is not None:
            if (values >= 0).any():
                raise self._retyped(column)
            return
        same = column.kind == ("datetime" if self.kind == "date" else self.kind)
        flags = {column.kind, self.kind} == {"number", "boolean"}
        if not same:
            present = values[~np.isnan(values)]
            if len(present) and not (flags and np.isin(present, (0, 1)).all()):
                raise self._retyped(column)
        if has_infinity(values[:, None]):
            raise first_infinity(self.name, values)

    def _encode_categories(self, column: Column) -> Floats:
        labels, codes = column.coded()
        if column.labels is None and column.exact is None and may_be_rounded(column.values):
            self._check_digits(labels)
        found = match_labels(labels, self.categories, each=True)
        texts = isinstance(self.categories[0], str) if self.categories else True
        if labels and set(found) == {None} and isinstance(labels[0], str) != texts:
            raise self._retyped(column)
        table: Floats = np.array([*(OTHER if code is None else code for code in found), np.nan])
        return table[codes]

    def _check_digits(self, floats: list[Any]) -> None:
        rounded = {float(x) for x in self.categories if isinstance(x, int) and float(x) != x}
        if not rounded.isdisjoint(floats):
            raise InputError(
                f"Column {quote(self.name)} held long integer codes in training, but now holds "
                "floats, which have lost their last digits. Read it as integers, or as text."
            )

    def _retyped(self, column: Column) -> InputError:
        labels = column.coded()[0]
        example = next((label for label in labels if isinstance(label, str)), labels[0])
        shown = "" if column.kind == "datetime" else f", such as {quote(example)}"
        return InputError(
            f"Column {quote(self.name)} held {_WORDS[self.kind]} in training, but now holds "
            f"{_WORDS[column.kind]}{shown}. Convert it to {_WORDS[self.kind]}."
        )


def first_infinity(name: str, values: Array) -> InputError:
    """Describe a column's first infinity."""
    return InputError(
        f"Column {quote(name)} is infinite in data row {np.isinf(values).argmax() + 1:,}. "
        "Replace infinity with a large number, or leave the cell missing."
    )


@dataclass(frozen=True)
class Schema:
    """The training table's columns.

    A frame's are found by name if they were `named`, or `numbered` 0, 1, ... in a frame.
    """

    features: tuple[Feature, ...]
    named: bool
    numbered: bool = False

    @cached_property
    def kinds(self) -> dict[str, str]:
        """Each column's kind, by name."""
        return {feature.name: feature.kind for feature in self.features}

    @cached_property
    def all_numbers(self) -> bool:
        """Whether an array of floats is already what a tree sees."""
        return all(feature.kind in ("number", "ignored") for feature in self.features)

    @cached_property
    def directions(self) -> NDArray[np.int32]:
        """Each column's `direction`."""
        return np.array([feature.direction for feature in self.features], dtype=np.int32)

    def with_units(self, units: Mapping[str, str]) -> "Schema":
        """Return these columns, with a unit for those of numbers that `units` names."""
        features = (
            replace(x, unit=units.get(x.name)) if x.kind == "number" else x for x in self.features
        )
        return replace(self, features=tuple(features))

    def locate(self, source: Source, model: str) -> Sequence[int]:
        """Return each column's position in another table; -1 if it is ignored and absent."""
        if source.keys is not None and (self.named or self.numbered):
            position = {name: index for index, name in enumerate(source.keys)}
            kinds = self.kinds
            if self.numbered and position.keys().isdisjoint(kinds):
                kinds = {str(index): kind for index, kind in enumerate(kinds.values())}
            absent = [n for n, kind in kinds.items() if kind != "ignored" and n not in position]
            if absent:
                raise InputError(
                    f"The table lacks the column{'s' * (len(absent) > 1)} {listing(absent)}, which "
                    f"the model was trained on. Its columns are {listing(source.keys)}. Add or "
                    "rename what is missing."
                )
            return [position.get(name, -1) for name in kinds]
        if source.n_columns != len(self.features):
            raise InputError(
                f"X has {source.n_columns} features, but {model} is expecting "
                f"{len(self.features)} features as input."
            )
        if self.named:
            warn("X has no column names, so its columns are taken to be in the training order.")
        return range(len(self.features))

    def matrices(self, source: Source, used: Sequence[int], model: str) -> Iterator[Array]:
        """Yield a table's rows, in order and in blocks, as the numbers that trees see.

        Only the `used` columns are filled in, but all are checked.
        """
        if source.encoded is not None:
            yield source.encoded
            return
        where = self.locate(source, model)
        if self.all_numbers and source.matrix is not None:
            if has_infinity(source.matrix):
                self.check(source, where, ())
            yield source.matrix
            return
        step = max(1, _CHUNK_CELLS // len(self.features))
        if self.all_numbers and source.sparse is not None:
            if np.isinf(source.sparse.data).any():
                self.check(source, where, ())
            rows = source.sparse.tocsr()
            for start in range(0, max(source.n_rows, 1), step):
                yield rows[start : start + step].astype(np.float64).toarray()
            return
        self.check(source, where, used)
        columns = [self.features[index].encode(source.column(where[index])) for index in used]
        for start in range(0, max(source.n_rows, 1), step):
            block = np.empty((min(step, source.n_rows - start), len(self.features)), order="F")
            for index, column in zip(used, columns, strict=True):
                block[:, index] = column[start : start + step]
            yield block

    def check(self, source: Source, where: Sequence[int], skip: Sequence[int]) -> None:
        """Refuse any column, but those to `skip`, that is not of its kind in training."""
        for index in sorted(set(range(len(self.features))) - set(skip)):
            if self.features[index].kind not in ("category", "ignored"):
                self.features[index].check(source.column(where[index]))
