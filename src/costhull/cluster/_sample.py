"""A sample of all partitions that fits in the client's memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from costhull._errors import InputError
from costhull._types import Floats, Label
from costhull.cluster._census import Place, take_census
from costhull.cluster._parts import Part
from costhull.cluster._tasks import fetch
from costhull.data.rows import Batch, stacked

MOST_ROWS = 500_000
MOST_CELLS = 20_000_000
# This share of the sample is split equally among the classes, so a rare one is there whole.
_EQUAL_SHARE = 0.2


def gather_sample(
    parts: Sequence[Part], counts: bool, seed: int
) -> tuple[Batch, dict[Label, float] | None]:
    """Return the sample, and each class's weight in the table unless that is all of its rows."""
    census = take_census(parts)
    if not sum(census.lengths):
        raise InputError("There are no rows to learn from (0 samples).")
    parts, census = census.weighed(parts, counts)
    sizes, places = census.class_sizes.sum(axis=0), census.places()
    width = fetch(parts[places[0].number].run("width", _width))[0]
    most = min(MOST_ROWS, MOST_CELLS // max(width, 1))
    wanted = most * ((1 - _EQUAL_SHARE) * sizes / sizes.sum() + _EQUAL_SHARE / len(sizes))
    whole = sizes.sum() <= most
    draw = partial(_draw, None if whole else wanted / sizes.clip(1), seed)
    batches = fetch(*(parts[x.number].run("sample", partial(draw, x)) for x in places))
    return stacked(batches), None if whole else census.totals


def _width(batch: Batch) -> int:
    return int(batch.X.shape[1])


def _draw(rates: Floats | None, seed: int, place: Place, batch: Batch) -> Batch:
    if rates is None:
        return batch
    rows = place.label(batch)
    kept = np.random.default_rng([seed, place.number]).random(len(rows.rows)) < rates[rows.classes]
    return batch.take(rows.rows[kept], rows.weights[kept])
