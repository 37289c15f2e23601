"""Learning each column's kind and categories from summaries of the partitions."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from costhull._errors import InputError, quote
from costhull._inputs import EXACT_BELOW, all_whole
from costhull._types import Floats, Label
from costhull.cluster._census import add_up
from costhull.tree import (
    IDENTIFIER_SHARE,
    CategoryTally,
    Feature,
    Source,
    check_rounding,
    choose_categories,
    count_categories,
    counts_up,
    has_times,
    is_named_like_identifier,
    judge_numbers,
    shared_levels,
)

# A column's categories are counted exactly up to this many. Beyond it, the rarest are let go.
MAX_LABELS = 50_000
_KEPT_HASHES = 4_096


@dataclass(frozen=True, eq=False)
class Distinct:
    """The least hashes of a column's values, and their rows: a fair sample of distinct values."""

    hashes: NDArray[np.uint64]
    rows: Floats

    @classmethod
    def of(cls, hashes: NDArray[np.uint64], rows: Floats | None = None) -> Self:
        """Keep the least of some hashes, which may repeat."""
        least, which = np.unique(hashes, return_inverse=True)
        counts = np.bincount(which, rows).astype(np.float64)
        return cls(least[:_KEPT_HASHES].copy(), counts[:_KEPT_HASHES].copy())

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """Sample the values of several partitions together."""
        return cls.of(np.hstack([x.hashes for x in parts]), np.hstack([x.rows for x in parts]))

    @property
    def count(self) -> int:
        """The number of distinct values: exact if they are few, or else within about 2%."""
        if len(self.hashes) < _KEPT_HASHES:
            return len(self.hashes)
        return round((_KEPT_HASHES - 1) * 2.0**64 / float(self.hashes[-1]))


@dataclass(frozen=True, eq=False)
class ColumnSurvey:
    """One column of some consecutive partitions.

    Attributes
    ----------
    kinds : each kind of value that it holds, with the first partition in which it does.
    sizes, rows : the weight and the rows of each category, or of each integer if some are long.
    all_rows : the rows that have a value.
    orders : the levels that partitions declare; none, for one that is not ordered.
    distinct : a sample of its categories, or of its numbers if they might be an identifier.
    timed : whether any date has a time of day.
    run : its first and last number, if it counts up by one.
    """

    kinds: dict[str, str] = field(default_factory=dict)
    sizes: dict[Label, float] = field(default_factory=dict)
    rows: dict[Label, float] = field(default_factory=dict)
    all_rows: float = 0.0
    orders: frozenset[tuple[Label, ...]] = frozenset()
    distinct: Distinct | None = None
    timed: bool = False
    run: tuple[float, float] | None = None

    @classmethod
    def of(
        cls, source: Source, index: int, weights: Floats, declared: bool, counts: bool, part: str
    ) -> Self:
        """Summarise a column of one partition, which must have rows."""
        name, column = source.name(index), source.column(index)
        if column.labels is not None or declared:
            tally = count_categories(name, column, weights, declared, counts)
            return cls(
                {"category": part} if tally.found else {},
                *_commonest(tally.sizes, tally.rows),
                tally.all_rows,
                frozenset([tally.levels] if tally.found or tally.levels else []),
                Distinct.of(_hash_labels(tally.sizes)),
            )
        values = column.values
        present = ~np.isnan(values)
        kinds = {column.kind: part} if present.any() else {}
        if column.kind != "number":
            return cls(kinds, timed=column.kind == "datetime" and has_times(values))
        distinct = None
        if is_named_like_identifier(name) and all_whole(values):
            hashes = hash_array(values)
            if column.exact is not None:
                labels, codes = column.exact
                hashes = np.where(np.abs(values) < EXACT_BELOW, hashes, _hash_labels(labels)[codes])
            distinct = Distinct.of(hashes)
        sizes: dict[Label, float] = {}
        rows: dict[Label, float] = {}
        if column.exact is not None:
            tally = count_categories(name, column, weights, declared, counts)
            sizes, rows = _commonest(tally.sizes, tally.rows)
        all_rows = float((weights if counts else weights > 0)[present].sum())
        run = (values[0], values[-1]) if counts_up(values) else None
        return cls(kinds, sizes, rows, all_rows, distinct=distinct, run=run)

    @classmethod
    def join(cls, *parts: Self) -> Self:
        """Add up partitions, in their order."""
        kinds: dict[str, str] = {}
        for part in parts:
            kinds |= {kind: where for kind, where in part.kinds.items() if kind not in kinds}
        samples = [part.distinct for part in parts if part.distinct is not None]
        sampled = "category" in kinds or len(samples) == len(parts)
        runs = np.array([part.run or (np.nan, np.nan) for part in parts])
        unbroken = not np.isnan(runs).any() and (runs[1:, 0] == runs[:-1, 1] + 1).all()
        return cls(
            kinds,
            *_commonest(add_up(*(x.sizes for x in parts)), add_up(*(x.rows for x in parts))),
            sum(part.all_rows for part in parts),
            frozenset().union(*(part.orders for part in parts)),
            Distinct.join(samples) if sampled else None,
            any(part.timed for part in parts),
            (runs[0, 0], runs[-1, 1]) if unbroken else None,
        )

    def feature(self, name: str, declared: bool, n_rows: int, may_be_identifier: bool) -> Feature:
        """Describe the column as `infer_feature` would, had it all rows."""
        if len(self.kinds) > 1:
            (one, here), (other, there) = list(self.kinds.items())[:2]
            raise InputError(
                f"Column {quote(name)} differs between partitions. {here} has a {one} column, and "
                f"{there} a {other} column. Give it one type."
            )
        kind = next(iter(self.kinds), "ignored")
        if kind == "category":
            assert self.distinct is not None
            found = len(self.sizes)
            found = found if found < MAX_LABELS else max(found, self.distinct.count)
            if () in self.orders and len(self.orders) > 1:
                raise InputError(
                    f"Column {quote(name)} is ordered in some partitions only. Give it one type."
                )
            levels = shared_levels(name, list(self.orders))
            tally = CategoryTally(self.sizes, self.rows, found, self.all_rows, levels)
            return choose_categories(name, tally, declared)
        if kind == "datetime":
            return Feature(name, "datetime" if self.timed else "date")
        feature = Feature(name, kind)
        if kind == "number" and may_be_identifier:
            feature = judge_numbers(name, self._all_differ(n_rows), self.run is not None)
        if feature.kind == "number":
            check_rounding(
                name, CategoryTally(self.sizes, self.rows, len(self.rows), self.all_rows)
            )
        return feature

    def _all_differ(self, n_rows: int) -> bool:
        if self.distinct is None or self.distinct.rows.max() > 1:
            return False
        return self.distinct.count >= IDENTIFIER_SHARE * n_rows


def _hash_labels(labels: Iterable[Label]) -> NDArray[np.uint64]:
    return np.asarray(hash_array(np.array([str(label) for label in labels], dtype=object)))


def _commonest(
    sizes: dict[Label, float], rows: dict[Label, float]
) -> tuple[dict[Label, float], dict[Label, float]]:
    if len(sizes) <= MAX_LABELS:
        return sizes, rows
    kept = heapq.nlargest(MAX_LABELS, sizes, key=sizes.__getitem__)
    return {label: sizes[label] for label in kept}, {label: rows[label] for label in kept}
