"""The classes, weights and groups of all partitions, and each one's place among the rows."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from costhull._errors import InputError
from costhull._inputs import (
    all_whole,
    as_vector,
    encode_labels,
    label_array,
    sort_labels,
)
from costhull._types import Array, Floats, Ints, Label
from costhull.cluster._parts import Part, Parts, join_tasks
from costhull.cluster._tasks import fetch
from costhull.data.rows import MAX_CLASSES, Batch, Copies, Target, read_target, scale_weights
from costhull.tree import Schema, group_rows

# Up to this many groups or times are counted one by one. Beyond it, neighbours are merged.
MAX_GROUPS = 4_096


@dataclass(frozen=True, eq=False)
class Weighed:
    """A partition's rows of positive weight: their positions, classes and weights.

    `by_class` lists each class's rows among these, and `before` counts those of earlier partitions.
    """

    rows: Ints
    classes: Ints
    weights: Floats
    by_class: list[Ints]
    before: Ints


@dataclass(frozen=True, eq=False)
class Place:
    """Where a partition's classes stand in the table's, and how many rows of each come before."""

    number: int
    index: dict[Label, int]
    before: Ints
    checksum: int

    def label_of(self, batch: Batch) -> Ints:
        """Return the class of each of any rows."""
        labels, codes = encode_labels(batch.y)
        return np.array([self.index[label] for label in labels])[codes]

    def label(self, batch: Batch) -> Weighed:
        """Read the partition's classes and weights."""
        labels, codes = encode_labels(batch.y)
        if _checksum(labels, codes) != self.checksum:
            raise InputError(
                "its rows, or their order, changed from one reading to the next, as they can "
                "after a shuffle or a merge. Write the frame to Parquet first, or persist it."
            )
        weights = batch.weights()
        rows = np.flatnonzero(weights > 0)
        if len(rows) < len(weights):
            codes, weights = codes[rows], weights[rows]
        dtype = np.min_scalar_type(len(self.before) - 1)
        classes = np.array([self.index[label] for label in labels], dtype=dtype).take(codes)
        by_class = group_rows(classes, range(len(self.before)))
        return Weighed(rows, classes, weights, by_class, self.before)


@dataclass(frozen=True, eq=False)
class Census:
    """What some consecutive partitions hold.

    Attributes
    ----------
    lengths, checksums : each partition's number of rows, and a digest of its classes.
    sizes : each partition's rows of positive weight, by class.
    totals : the weight of each class.
    dtypes : the types that the classes came in.
    whole, heaviest, lightest : whether all weights are whole, the largest, and the least above 0.
    weighted : whether weights were given.
    groups : the rows of each group or time, or None if none were given.
    every_group : False if a key of `groups` also stands for some groups before it.
    """

    lengths: list[int]
    checksums: list[int]
    sizes: list[dict[Label, int]]
    totals: dict[Label, float]
    dtypes: frozenset[np.dtype[Any]] = frozenset()
    whole: bool = True
    heaviest: float = 0.0
    lightest: float = np.inf
    weighted: bool = False
    groups: dict[Label, int] | None = None
    every_group: bool = True

    @classmethod
    def of(cls, batch: Batch) -> Self:
        """Count one partition."""
        vector = as_vector(batch.y, "y")
        labels, codes = encode_labels(vector)
        if not labels:
            return cls([0], [_checksum(labels, codes)], [{}], {})
        if len(labels) > MAX_CLASSES:
            # It says whether there are too many classes, or y is no class at all.
            read_target(vector, None, len(vector))
        weights, groups, every_group = batch.weights(), None, True
        if batch.groups is not None:
            names, group = encode_labels(batch.groups, "The group")
            groups, every_group = _thinned(names, np.bincount(group)), len(names) <= MAX_GROUPS
        sizes = np.bincount(codes[weights > 0], minlength=len(labels))
        return cls(
            [len(codes)],
            [_checksum(labels, codes)],
            [dict(zip(labels, sizes.tolist(), strict=True))],
            dict(zip(labels, np.bincount(codes, weights).tolist(), strict=True)),
            frozenset([vector.dtype]),
            all_whole(weights),
            float(weights.max()),
            float(weights.min(initial=np.inf, where=weights > 0)),
            batch.sample_weight is not None,
            groups,
            every_group,
        )

    @classmethod
    def join(cls, *parts: Self) -> Self:
        """Add up partitions, in their order."""
        groups = add_up(*(part.groups for part in parts if part.groups is not None))
        names = sort_labels(list(groups))
        return cls(
            [length for part in parts for length in part.lengths],
            [checksum for part in parts for checksum in part.checksums],
            [sizes for part in parts for sizes in part.sizes],
            add_up(*(part.totals for part in parts)),
            frozenset().union(*(part.dtypes for part in parts)),
            all(part.whole for part in parts),
            max(part.heaviest for part in parts),
            min(part.lightest for part in parts),
            any(part.weighted for part in parts),
            _thinned(names, np.array([groups[name] for name in names])) if names else None,
            all(part.every_group for part in parts) and len(names) <= MAX_GROUPS,
        )

    def weighed(self, parts: Sequence[Part], counts: bool) -> tuple[Sequence[Part], Self]:
        """Return the partitions and their census, with the weights on their proper scale."""
        if not self.weighted or not self.heaviest:
            return parts, self
        if counts:
            if not self.whole:
                # This says where the weight is that counts nothing.
                fetch(*(part.run("check", _check_counts) for part in parts))
            return parts, self
        equal, n_rows = self.heaviest == self.lightest, int(self.class_sizes.sum())
        mean = self.heaviest if equal else sum(self.totals.values()) / n_rows
        parts = [part.then(partial(_scaled, mean)) for part in parts]
        if equal:
            totals = {label: float(size) for label, size in add_up(*self.sizes).items()}
            return parts, replace(self, totals=totals, whole=True, heaviest=1.0, lightest=1.0)
        totals = {label: total / mean for label, total in self.totals.items()}
        return parts, replace(
            self,
            totals=totals,
            whole=False,
            heaviest=self.heaviest / mean,
            lightest=self.lightest / mean,
        )

    @cached_property
    def target(self) -> Target:
        """The classes, as a table with one row for each."""
        labels = label_array(self.totals) if self.totals else np.empty(0)
        if len(self.dtypes) == 1:
            labels = labels.astype(next(iter(self.dtypes)))
        return read_target(labels, list(self.totals.values()), len(labels))

    @cached_property
    def class_sizes(self) -> Ints:
        """The rows of positive weight (partitions, classes)."""
        labels = self.target.classes.tolist()
        return np.array([[sizes.get(label, 0) for label in labels] for sizes in self.sizes])

    def places(self) -> list[Place]:
        """Return the place of each partition that has rows."""
        index = {label: at for at, label in enumerate(self.target.classes.tolist())}
        before = np.cumsum(self.class_sizes, axis=0) - self.class_sizes
        return [
            Place(number, index, before[number], self.checksums[number])
            for number, length in enumerate(self.lengths)
            if length
        ]

    def copies(self, parts: Sequence[Part], schema: Schema, counted: bool) -> Copies:
        """Read every partition once more, to look for copies in the columns that are learnt."""
        ignored = frozenset(at for at, x in enumerate(schema.features) if x.kind == "ignored")
        classify, sizes = self.places()[0].label_of, self.class_sizes.sum(axis=0)
        return Copies.find(Parts(parts), classify, sizes, ignored, counted)


def take_census(parts: Sequence[Part]) -> Census:
    """Read every partition once."""
    census: Census = join_tasks(parts, [x.run("census", Census.of) for x in parts], Census.join)
    return census


def _check_counts(batch: Batch) -> None:
    scale_weights(batch.weights(), True)


def _scaled(mean: float, batch: Batch) -> Batch:
    return replace(batch, sample_weight=scale_weights(batch.weights(), False, mean))


def add_up(*tables: dict[Label, Any]) -> dict[Label, Any]:
    """Sum counts by their labels, keeping those that are 0."""
    total: Counter[Label] = Counter()
    for table in tables:
        total.update(table)
    return dict(total)


def _checksum(labels: list[Label], codes: Ints) -> int:
    return zlib.crc32(codes.tobytes(), zlib.crc32(repr(labels).encode()))


def _thinned(names: list[Label], sizes: Array) -> dict[Label, int]:
    """Count sorted groups, merging neighbours into at most MAX_GROUPS stretches."""
    ends, last = np.cumsum(sizes), np.arange(len(names))
    if len(names) > MAX_GROUPS:
        steps = np.arange(1, MAX_GROUPS + 1) * ends[-1] // MAX_GROUPS
        last = np.unique(np.searchsorted(ends, steps))
    merged = np.diff(ends[last], prepend=0).tolist()
    return {names[at]: size for at, size in zip(last, merged, strict=True)}
