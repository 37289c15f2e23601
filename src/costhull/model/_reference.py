"""What a model's training rows were like, in counts, for `monitor` to hold new rows against."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from costhull._errors import InputError
from costhull._inputs import sort_labels, take_rows
from costhull._types import Array, Floats, Ints, Label, TableLike
from costhull.data.rows import Target
from costhull.decisions import are_few
from costhull.model._layout import Layout
from costhull.tree import (
    MISSING,
    OTHER,
    Binned,
    Bins,
    EdgeSample,
    Feature,
    Schema,
    Source,
    group_rows,
)

# Numbers are cut at their tenths, as is usual for the population stability index.
BANDS = 10
MOST_CATEGORIES = 20
_ROWS_A_BAND = 20
_SLOTS = max(2 * BANDS, MOST_CATEGORIES + 1) + 1
# The sample is this small so that a fit is not noticeably slower for it.
_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 20_000, 4_000, 300_000
_LEAST_CLASS_ROWS = 200
# A table with more columns times classes than this is not described.
_MOST_HISTOGRAMS = 6_000


@dataclass(frozen=True, eq=False)
class Histogram:
    """One column's training rows, by bin and class. No bin that has any rows has under five.

    Attributes
    ----------
    kind : as a `Feature` has it.
    edges : a bin of numbers holds those above one edge, up to and including the next.
    categories : each has a bin, and all others share the next one.
    counts : (bins, classes), the sampled rows' weight. The last bin is for missing values.
    """

    name: str
    kind: str
    edges: Floats
    categories: tuple[Label, ...]
    counts: Floats

    def assign(self, source: Source, at: int) -> Ints:
        """Return each row's bin, given where the column is in a table."""
        values = Feature(self.name, self.kind, self.categories).encode(source.column(at))
        if self.kind == "category":
            bins = np.fmin(values, len(self.categories)).astype(np.intp)
        else:
            bins = np.searchsorted(self.edges, values)
        return np.where(np.isnan(values), len(self.counts) - 1, bins)


@dataclass(frozen=True, eq=False)
class Measured:
    """What a model's decisions cost on rows that it had not seen.

    Attributes
    ----------
    method : as a `Summary` has it.
    mean_cost : the cost a row.
    shares, cases : (classes,), the share that each was taken to have, and its measured cases.
    regrets : (classes,), a row's mean cost above that of the cheapest decision for its class.
    decided : (classes, decisions), the share of each class that got each decision.
    capacity : `{decision: cap}` in text, if the decisions were capped.
    """

    method: str
    mean_cost: float
    shares: Floats
    cases: Floats
    regrets: Floats
    decided: Floats
    capacity: dict[str, str]


@dataclass(frozen=True)
class Cadence:
    """What a capacity is for: each `period` of the column `time`, if that has a name."""

    time: str | None
    period: str


@dataclass(frozen=True, eq=False)
class Reference:
    """A sample of the training rows, in counts.

    Attributes
    ----------
    columns : a Histogram for each column that is not ignored.
    positions : their places in a table that has no names, or None if training's had some.
    cases : (classes,), how many independent, equal cases the sample's rows are worth.
    all_cases : the same for all the training rows.
    measured : set by `costhull fit`, and true only until the costs or class shares change.
    capacity : `{decision: cap}` in text, that it was measured under. This outlasts other costs.
    cadence : the periods that this was for, if others can be cut alike.
    layout : the kind of frame that another library's model learnt from.
    unprepared : the rows as they came, if they went through steps. Neither of these is saved.
    """

    columns: tuple[Histogram, ...]
    positions: tuple[int, ...] | None
    cases: Floats
    all_cases: Floats
    measured: Measured | None = None
    capacity: dict[str, str] | None = None
    cadence: Cadence | None = None
    layout: Layout | None = None
    unprepared: "Reference | None" = None

    @classmethod
    def of(cls, binned: Binned, target: Target, by_class: list[Ints]) -> Self:
        """Describe a table that is binned already."""
        rows = _sample(by_class, target.weights, binned.codes.shape[1])
        return cls._of(binned.bins, binned.codes.take(rows, axis=0), target, rows)

    @classmethod
    def of_table(cls, X: TableLike, target: Target) -> Self:
        """Describe whatever another library's model learnt from, as far as it is a table."""
        by_class = group_rows(target.codes, range(len(target.classes)))
        width = (*getattr(X, "shape", ()), 1, 1)[1]
        rows = _sample(by_class, target.weights, width)
        bins, codes = Bins.uncut(Schema((), False)), np.empty((len(rows), 0), np.uint8)
        if is_described(width, len(by_class)):
            try:
                source = Source(take_rows(X, rows))
                binned = _binned(source, target.codes[rows], target.weights[rows])
                bins, codes = binned.bins, binned.codes
            except (TypeError, ValueError, IndexError):
                # It is text, images or the like, which only that model can read.
                pass
        return replace(cls._of(bins, codes, target, rows), layout=Layout.of(X))

    @classmethod
    def _of(cls, bins: Bins, codes: Array, target: Target, rows: Ints) -> Self:
        classes, weights, c = target.codes[rows], target.weights[rows], len(target.classes)
        people = weights / target.units.case_weights[rows]
        counted = None
        if is_described(codes.shape[1], c):
            counted = count_codes(codes, classes, weights, people, c)
        cases = sampled = np.bincount(classes, weights, c).astype(np.float64)
        if target.units.group is not None or (people != weights).any():
            cases = target.units.evidence(rows, classes, weights, np.zeros((len(rows), c)))
        return cls.of_counts(
            bins, counted, cases, cases * target.class_counts / sampled.clip(1e-300)
        )

    @classmethod
    def of_counts(cls, bins: Bins, counted: Floats | None, cases: Floats, whole: Floats) -> Self:
        """Merge the bins of what `count_codes` gave, if the table `is_described`."""
        kept = [at for at, x in enumerate(bins.schema.features) if x.kind != "ignored"]
        kept = [] if counted is None else kept
        columns = () if counted is None or not kept else _histograms(bins, counted, kept)
        positions = None if bins.schema.named else tuple(kept)
        return cls(columns, positions, cases.round(3), whole.round(3))

    def unmeasured(self) -> Self:
        """Return it for a model that decides otherwise."""
        return self if self.measured is None else replace(self, measured=None)


def is_described(n_columns: int, n_classes: int) -> bool:
    """Tell whether a table is narrow enough for its columns to be kept."""
    return 0 < n_columns * n_classes <= _MOST_HISTOGRAMS


def rows_a_class(n_columns: int, n_classes: int) -> int:
    """Return how many of each class's rows describe a table."""
    most = min(_MOST_ROWS, max(_LEAST_ROWS, _MOST_CELLS // max(n_columns, 1)))
    return max(most // n_classes, _LEAST_CLASS_ROWS)


def count_codes(codes: Array, classes: Ints, weights: Floats, people: Floats, c: int) -> Floats:
    """Return (columns, codes, classes + 1): the weight of each class, and last the people."""
    size = codes.shape[1] * (MISSING + 1)
    cells = codes + np.arange(0, size, MISSING + 1)

    def count(cells: Ints, each: Floats) -> Array:
        if (each == 1).all():
            return np.bincount(cells.ravel(), minlength=size)
        return np.bincount(cells.ravel(), np.repeat(each, cells.shape[1]), size)

    counted = np.empty((c + 1, size))
    for at, own in enumerate(group_rows(classes, range(c))):
        counted[at] = count(cells.take(own, axis=0), weights[own])
    counted[c] = counted[:c].sum(axis=0) if (people == weights).all() else count(cells, people)
    return counted.T.reshape(-1, MISSING + 1, c + 1)


def _sample(by_class: list[Ints], weights: Floats, n_columns: int) -> Ints:
    """Take a row from each equal stretch of each class. A rare class is there whole."""
    each, chosen = rows_a_class(n_columns, len(by_class)), []
    for rows in by_class:
        if len(rows) > each:
            # The golden ratio keeps the places out of step with any cycle.
            places = np.arange(each) + np.arange(each) * (5**0.5 - 1) / 2 % 1
            taken = rows[(places * (len(rows) / each)).astype(np.intp)]
            rows = taken if weights[taken].any() else rows[weights[rows] > 0][:each]
        chosen.append(rows)
    sample = np.concatenate(chosen)
    return np.asarray(sample[weights[sample] > 0])


def _histograms(bins: Bins, counted: Floats, kept: list[int]) -> tuple[Histogram, ...]:
    """Merge codes into slots, in all columns at once, as a small fit would feel a loop."""
    features, people = bins.schema.features, counted[:, :, -1]
    slots = _bands(people)
    named: dict[int, tuple[Label, ...]] = {}
    for at in (at for at in kept if features[at].kind == "category"):
        sizes = people[at, : len(features[at].categories)]
        common = np.argsort(-sizes, kind="stable")[:MOST_CATEGORIES]
        common = np.sort(common[~are_few(sizes[common])])
        named[at] = tuple(features[at].categories[x] for x in common)
        slots[at], slots[at, common] = len(common), np.arange(len(common))
    slots[:, MISSING] = _SLOTS - 1
    cells = (slots + _SLOTS * np.arange(len(slots))[:, None]).ravel()
    merged = [np.bincount(cells, x.ravel()) for x in np.moveaxis(counted, 2, 0)]
    counts: Floats = np.stack(merged, axis=1, dtype=np.float64).reshape(len(slots), _SLOTS, -1)
    # A few rows join the fullest slot. Left out, they could be worked out from the totals.
    few = are_few(counts[:, :, -1])[:, :, None]
    counts[np.arange(len(slots)), counts[:, :, -1].argmax(axis=1)] += (counts * few).sum(axis=1)
    counts, edges = np.where(few, 0, counts[:, :, :-1]).round(3), bins.for_new_rows()
    columns = []
    for at in kept:
        if at in named:
            used, ends = [*range(len(named[at]) + 1)], np.empty(0, np.intp)
        else:
            used = (~few[at, :-1, 0]).nonzero()[0].tolist() or [0]
            ends = slots[at].searchsorted(used[:-1], "right") - 1
        own = edges[at, ends], named.get(at, ()), counts[at, [*used, -1]]
        columns.append(Histogram(features[at].name, features[at].kind, *own))
    return tuple(columns)


def _bands(people: Floats) -> Ints:
    """Number each code's tenth by twos, and add one if the code fills a tenth on its own."""
    below = np.cumsum(people, axis=1)
    total = below[:, OTHER, None].clip(1e-300)
    width = total / np.clip(total // _ROWS_A_BAND, 2, BANDS)
    bands = 2 * np.floor((below - people) / width + 1e-9).clip(max=BANDS - 1) + (people >= width)
    return np.maximum.accumulate(bands * (people > 0), axis=1).astype(np.intp)


def _binned(source: Source, classes: Ints, weights: Floats) -> Binned:
    """Bin a table without a word on its columns, which are another library's business."""
    features = tuple(_feature(source, at) for at in range(source.n_columns))
    bins = Bins.uncut(Schema(features, source.names is not None))
    totals = np.bincount(classes, weights).astype(np.float64)
    sample = EdgeSample.draw(group_rows(classes, range(len(totals))), weights, totals)
    codes = np.zeros((source.n_rows, len(features)), dtype=np.uint8)
    for at, feature in enumerate(features):
        if feature.kind != "ignored":
            values = feature.encode_training(source.column(at))
            bins.place_edges(at, sample, values[sample.rows])
            codes[:, at] = bins.code(at, values)
    return Binned(bins, codes)


def _feature(source: Source, at: int) -> Feature:
    name = source.name(at)
    try:
        column = source.column(at)
    except InputError:
        return Feature(name, "ignored")
    if column.labels is None:
        return Feature(name, "ignored" if np.isinf(column.values).any() else column.kind)
    sizes = np.bincount(column.values + 1, minlength=len(column.labels) + 1)[1:]
    common = [x for x in np.argsort(-sizes, kind="stable")[:OTHER] if not are_few(sizes[x])]
    if column.kind != "category" or not common:
        return Feature(name, "ignored")
    return Feature(name, "category", (*sort_labels([column.labels[x] for x in common]),), True)
