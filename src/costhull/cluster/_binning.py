"""The second and third readings: a sample places the edges, and then every row is binned."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Self

import numpy as np

from costhull._types import Floats, Ints
from costhull.cluster._blocks import Block
from costhull.cluster._census import Census, Place
from costhull.cluster._folds import Folds
from costhull.cluster._parts import Part
from costhull.cluster._tasks import Task, combine, count_slots, fetch, keep, task
from costhull.costs import CostMatrix, read_amounts
from costhull.data.rows import Batch
from costhull.tree import Bins, EdgeSample, Schema, Source, group_rows, settle, sorted_profile

# Binned partitions are joined up to this size, as every step of growth has a task for each.
BLOCK_BYTES = 32 << 20


@dataclass(frozen=True, eq=False)
class Cuts:
    """Bins that no row has entered yet, with what else the sample showed.

    `amounts` has typical values of the columns that the costs name; `weights` are the sample's.
    """

    bins: Bins
    amounts: dict[str, Floats]
    weights: Floats


@dataclass(frozen=True, eq=False)
class Spread:
    """A binned table on the workers. `fold_totals` is as `Folds.totals` gives it."""

    bins: Bins
    blocks: list[Task]
    n_rows: int
    fold_totals: Floats


@dataclass(frozen=True, eq=False)
class _Picked:
    classes: Ints
    weights: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class _Extent:
    lows: Floats
    highs: Floats
    fold_totals: Floats

    @classmethod
    def join(cls, *parts: Self) -> Self:
        return cls(
            np.min([part.lows for part in parts], axis=0),
            np.max([part.highs for part in parts], axis=0),
            np.sum([part.fold_totals for part in parts], axis=0),
        )


def place_edges(
    parts: Sequence[Part], census: Census, schema: Schema, costs: CostMatrix | None
) -> Cuts:
    """Gather on one worker the very rows that a fit in memory would sample, and cut there."""
    sizes = census.class_sizes
    ranks, picks = EdgeSample.choose(sizes.sum(axis=0)), []
    for place in census.places():
        spans = zip(ranks, place.before, place.before + sizes[place.number], strict=True)
        own = [chosen[slice(*np.searchsorted(chosen, span))] for chosen, *span in spans]
        if any(map(len, own)):
            picks.append(
                parts[place.number].run("sample", partial(_pick, place, own, schema, costs))
            )
    names = () if costs is None else costs.columns
    cut = partial(_cut, schema, names, census.target.class_counts, int(sizes.sum()))
    cuts: Cuts = fetch(task("place-edges", cut, *picks))[0]
    return cuts


def bin_parts(parts: Sequence[Part], census: Census, bins: Bins, folds: Folds | None) -> Spread:
    """Leave the rows on the workers, at one byte a cell."""
    sizes = census.class_sizes.sum(axis=1)
    places = [place for place in census.places() if sizes[place.number]]
    weighted = not (census.whole and census.heaviest == 1)
    binned = [parts[x.number].run("bin", partial(_bin, x, bins, folds, weighted)) for x in places]

    n_rows, row_bytes = int(sizes.sum()), len(bins.edges) + 4 + 8 * weighted
    step = max(1, min(BLOCK_BYTES // row_bytes, n_rows // (4 * count_slots())))
    slots = np.cumsum([sizes[place.number] for place in places]) // step
    blocks = []
    for _, members in groupby(zip(slots, binned, strict=True), itemgetter(0)):
        blocks.append(task("block", _join_blocks, *(member[1] for member in members)))
    extents = [task("extent", itemgetter(1), member) for member in binned]
    # One submission, so that each partition is read once.
    *blocks, found = keep([*blocks, combine("join-extents", _Extent.join, extents)])
    extent: _Extent = fetch(found)[0]
    fetch(*(task("end-reading", _free_buffers, block) for block in blocks))
    filled = replace(bins, lows=extent.lows, highs=extent.highs)
    return Spread(settle(filled), blocks, n_rows, extent.fold_totals)


def _pick(
    place: Place, ranks: list[Ints], schema: Schema, costs: CostMatrix | None, batch: Batch
) -> _Picked:
    rows, source = place.label(batch), Source(batch.X)
    found = [rows.by_class[at][own - place.before[at]] for at, own in enumerate(ranks)]
    chosen = np.concatenate(found)
    taken = rows.rows[chosen]
    values = np.zeros((len(chosen), len(schema.features)))
    for index, feature in enumerate(schema.features):
        if feature.kind not in ("ignored", "category"):
            values[:, index] = feature.encode(source.column(index))[taken]
    if costs is not None and costs.columns:
        values = np.hstack([values, read_amounts(costs, batch.X)[taken]])
    return _Picked(rows.classes[chosen], rows.weights[chosen], values)


def _cut(
    schema: Schema, amounts: tuple[str, ...], totals: Floats, n_rows: int, *picks: _Picked
) -> Cuts:
    classes = np.concatenate([pick.classes for pick in picks])
    weights = np.concatenate([pick.weights for pick in picks])
    by_class = group_rows(classes, range(len(totals)))
    sample, bins = EdgeSample.of(by_class, weights, totals, n_rows), Bins.uncut(schema)

    def column(index: int) -> Floats:
        return np.concatenate([pick.values[:, index] for pick in picks])[sample.rows]

    for index, feature in enumerate(schema.features):
        if feature.kind != "ignored":
            bins.place_edges(index, sample, column(index))
    typical = {}
    for index, name in enumerate(amounts, start=len(schema.features)):
        order = np.argsort(values := column(index))
        typical[name] = sorted_profile(values[order], sample.weights[order])
    return Cuts(bins, typical, weights)


def _bin(
    place: Place, bins: Bins, folds: Folds | None, weighted: bool, batch: Batch
) -> tuple[Block, _Extent]:
    rows, source = place.label(batch), Source(batch.X)
    bins = replace(bins, lows=bins.lows.copy(), highs=bins.highs.copy())
    kept = slice(None) if len(rows.rows) == source.n_rows else rows.rows
    codes = np.zeros((len(rows.rows), source.n_columns), dtype=np.uint8)
    for index, feature in enumerate(bins.schema.features):
        if feature.kind != "ignored":
            codes[:, index] = bins.code(index, feature.encode_training(source.column(index))[kept])
    n_classes, dealt = len(place.before), None
    totals = np.zeros((0, 2, n_classes))
    if folds is not None:
        dealt = folds.deal(rows, batch.groups)
        totals = folds.totals(dealt, rows.classes, rows.weights, n_classes)
    block = Block(codes, rows.classes, rows.weights if weighted else None, dealt)
    return block, _Extent(bins.lows, bins.highs, totals)


def _join_blocks(*binned: tuple[Block, _Extent]) -> Block:
    return Block.join(*(block for block, _ in binned)) if binned[1:] else binned[0][0]


def _free_buffers(_: Block) -> None:
    """Have Arrow give back its spare memory, or Dask would spill blocks to make room."""
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
