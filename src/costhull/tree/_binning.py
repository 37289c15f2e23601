"""Turning a training table into one byte a cell."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from costhull._errors import InputError
from costhull._threads import map_threads, poll
from costhull._types import Array, Floats, Ints
from costhull.tree._edges import MAX_EDGES, EdgeSample
from costhull.tree._inference import declared_categories, infer_feature
from costhull.tree._row_kernel import bin_rows
from costhull.tree._schema import MISSING, OTHER, Feature, Schema, first_infinity
from costhull.tree._source import SECONDS_A_DAY, Source

MAX_ROWS = 2**31 - 1
# Rows binned between chances to stop; also the unit of work for a thread.
_STEP_CELLS = 1 << 17
_BLOCK_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Bins:
    """How each column is cut.

    Attributes
    ----------
    edges : (columns, 256), sorted and padded with infinity.
    lows, highs : (columns, 256), the least and greatest training value in each bin.
    profiles : for each column of numbers, some typical values.
    """

    schema: Schema
    edges: Floats
    lows: Floats
    highs: Floats
    profiles: dict[str, Floats]

    @classmethod
    def uncut(cls, schema: Schema) -> Self:
        """Return one empty bin a column, for `place_edges` and `code` to fill in."""
        shape = (len(schema.features), MISSING + 1)
        edges, lows, highs = (np.full(shape, sign * np.inf) for sign in (1, 1, -1))
        return cls(schema, edges, lows, highs, {})

    def place_edges(self, index: int, sample: EdgeSample, sampled: Array) -> None:
        """Cut one column, given its values in the sample's rows."""
        feature = self.schema.features[index]
        edges, profile = _edges(feature, sample, sampled)
        self.edges[index, : len(edges)] = edges
        if feature.kind == "number" and len(profile):
            self.profiles[feature.name] = profile

    def code(self, index: int, values: Array) -> NDArray[np.uint8]:
        """Return the codes of one column's values, widening `lows` and `highs` to take them in."""
        span, codes = slice(index, index + 1), np.empty((len(values), 1), dtype=np.uint8)
        bin_rows(values[:, None], self.edges[span], codes, self.lows[span], self.highs[span])
        return codes[:, 0]

    def for_new_rows(self) -> Floats:
        """Return edges that lie between the training values, and give each category its code."""
        edges = self.edges.copy()
        # The least training value above each edge, whichever bin it is in.
        above = np.minimum.accumulate(self.lows[:, MISSING - 1 : 0 : -1], axis=1)[:, ::-1]
        below = np.maximum.accumulate(self.highs[:, :MAX_EDGES], axis=1)
        inner = np.isfinite(below) & np.isfinite(above)
        edges[:, :MAX_EDGES][inner] = midpoints(below[inner], above[inner])
        edges[[x.kind == "category" for x in self.schema.features], :MAX_EDGES] = range(MAX_EDGES)
        return np.sort(edges, axis=1)

    @property
    def n_bins(self) -> Ints:
        """Each column's number of codes in use, not counting MISSING."""
        return np.asarray((self.edges < np.inf).sum(axis=1) + 1, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Binned:
    """A table's codes (rows, columns), with the bins that they refer to."""

    bins: Bins
    codes: NDArray[np.uint8]


def midpoints(below: Floats, above: Floats) -> Floats:
    """Cut in the middle, to six digits or a hundredth of the gap, so 0.15 prints as 0.15."""
    with np.errstate(all="ignore"):
        middle = below / 2 + above / 2
        digits = np.maximum(
            2 - np.floor(np.log10(above - below)), 5 - np.floor(np.log10(np.abs(middle)))
        )
        scale = 10.0 ** np.abs(digits)
        short = np.where(
            digits < 0, np.rint(middle / scale) * scale, np.rint(middle * scale) / scale
        )
    for fallback in (middle, below):
        short = np.where((below <= short) & (short < above), short, fallback)
    return np.asarray(short + 0.0)


def bin_block(block: Array, edges: Floats) -> NDArray[np.uint8]:
    """Return the bins (columns, rows) of the numbers that trees see, given `Bins.for_new_rows`."""
    codes = np.empty(block.shape[::-1], dtype=np.uint8)
    bin_rows(block, edges, codes.T, edges.copy(), edges.copy())
    return codes


def check_size(n_rows: int) -> None:
    """Refuse more rows than the kernels can number."""
    if n_rows > MAX_ROWS:
        raise InputError(f"The table has {n_rows:,} rows, and the limit is {MAX_ROWS:,}.")


def bin_table(
    source: Source,
    sample: EdgeSample,
    weights: Floats,
    categorical_features: Any,
    n_threads: int,
    *,
    counts: bool = False,
) -> Binned:
    """Learn the columns' kinds and bins from the rows of positive weight, and code every row.

    If the weights are `counts`, a row stands for that many rows.
    """
    declared = declared_categories(categorical_features, source)
    features = [
        infer_feature(source, j, weights, j in declared, counts) for j in range(source.n_columns)
    ]
    bins = Bins.uncut(Schema(tuple(features), source.names is not None, source.numbered))
    codes = np.zeros((source.n_rows, source.n_columns), dtype=np.uint8)
    kept = None if weights.all() else np.flatnonzero(weights)

    def code_column(index: int) -> None:
        if features[index].kind == "ignored":
            codes[:, index] = 0
            return
        values = features[index].encode_training(source.column(index))
        bins.place_edges(index, sample, values[sample.rows])
        rows = slice(None) if kept is None else kept
        codes[rows, index] = bins.code(index, values[rows])

    one_by_one = list(range(source.n_columns))
    if source.matrix is not None and kept is None:
        # Reading a row-major array column by column would fetch all of it for each.
        one_by_one = sorted(declared)
        _bin_numbers(source.matrix, bins, sample, codes, n_threads)
    map_threads(code_column, one_by_one, n_threads if source.sparse is None else 1)
    return Binned(settle(bins), codes)


def settle(bins: Bins) -> Bins:
    """Note the columns' gaps and years, and ignore those that had nothing but gaps."""
    occupied = bins.lows <= bins.highs
    features = tuple(
        replace(feature, had_missing=bool(used[MISSING]), years=_years(feature, lows, highs))
        if used[:MISSING].any()
        else Feature(feature.name, "ignored")
        for feature, used, lows, highs in zip(
            bins.schema.features, occupied, bins.lows, bins.highs, strict=True
        )
    )
    return replace(bins, schema=replace(bins.schema, features=features))


def _years(feature: Feature, lows: Floats, highs: Floats) -> tuple[int, int] | None:
    """Return the span of a column of dates, in whole decades if that is under a century too."""
    if feature.kind not in ("date", "datetime"):
        return None
    ends = np.array([lows[:MISSING].min(), highs[:MISSING].max()])
    days = ends // (SECONDS_A_DAY if feature.kind == "datetime" else 1)
    first, last = (
        days.astype(np.int64).astype("M8[D]").astype("M8[Y]").astype(int) + 1970
    ).tolist()
    spans = [(first // 10 * 10, last // 10 * 10 + 9), (first, last)]
    return next(((a, b) for a, b in spans if 1 <= a <= b < min(a + 100, 10_000)), None)


def _edges(feature: Feature, sample: EdgeSample, sampled: Array) -> tuple[Floats, Floats]:
    if feature.kind != "category":
        return sample.edges(sampled)
    count = OTHER if feature.pooled and not feature.ordered else len(feature.categories) - 1
    return np.arange(min(count, MAX_EDGES), dtype=np.float64), np.empty(0)


def _bin_numbers(
    matrix: Array, bins: Bins, sample: EdgeSample, codes: NDArray[np.uint8], n_threads: int
) -> None:
    """Cut and code an array's columns of numbers. The others' codes are left meaningless."""
    numbers = np.array([feature.kind == "number" for feature in bins.schema.features])

    def place_edges(first: int) -> None:
        block = np.asfortranarray(matrix[:, first : first + _BLOCK_COLUMNS][sample.rows])
        for at in np.flatnonzero(numbers[first : first + _BLOCK_COLUMNS]).tolist():
            bins.place_edges(first + at, sample, block[:, at])

    map_threads(place_edges, range(0, matrix.shape[1], _BLOCK_COLUMNS), n_threads)
    _code_matrix(matrix, bins, codes, n_threads)
    bins.lows[~numbers], bins.highs[~numbers] = np.inf, -np.inf
    for index in np.flatnonzero((bins.lows == -np.inf).any(1) | (bins.highs == np.inf).any(1)):
        raise first_infinity(bins.schema.features[index].name, matrix[:, index])


def _code_matrix(matrix: Array, bins: Bins, codes: NDArray[np.uint8], n_threads: int) -> None:
    step = max(2048, _STEP_CELLS // matrix.shape[1])
    # Threads take the next rows when they are ready, as one may start late or run slowly.
    starts = iter(range(0, len(matrix), step))

    def code_share(_: int) -> tuple[Floats, Floats]:
        lows, highs = bins.lows.copy(), bins.highs.copy()
        for start in starts:
            poll()
            rows = slice(start, start + step)
            bin_rows(matrix[rows], bins.edges, codes[rows], lows, highs)
        return lows, highs

    for lows, highs in map_threads(code_share, range(n_threads), n_threads):
        np.minimum(bins.lows, lows, out=bins.lows)
        np.maximum(bins.highs, highs, out=bins.highs)
