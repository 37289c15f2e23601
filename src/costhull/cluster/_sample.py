"""A sample of all partitions that fits in one machine's memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, cast

import numpy as np

from costhull._errors import InputError, Notice, warn
from costhull._inputs import encode_labels
from costhull._types import Floats, Label
from costhull.cluster._census import Place, take_census
from costhull.cluster._parts import Part, Parts, noted
from costhull.cluster._tasks import Task, fetch, task
from costhull.costs import match_labels
from costhull.data.rows import Batch, sampling_rates, stacked
from costhull.model import Fitted, OneTree
from costhull.tree import pool, weigh_classes

MOST_SAMPLED = 500_000
MOST_CELLS = 20_000_000


Totals = dict[Label, float] | None


def gather_sample(parts: Sequence[Part], counts: bool, seed: int) -> tuple[Batch, Totals]:
    """Return the sample, and each class's weight in the table unless that is all of its rows."""
    _, batches, totals = _sample(parts, counts, seed)
    return stacked(fetch(*batches)), totals


def learn_on_sample(
    parts: Sequence[Part], counts: bool, seed: int, learn: Callable[[Batch, Totals], Fitted]
) -> Fitted:
    """Have a worker learn a tree from the sample, and then count its rows in every partition."""
    parts, batches, totals = _sample(parts, counts, seed)
    learnt, notes = fetch(task("learn", partial(_learn, learn, totals), *batches))[0]
    fitted = cast(Fitted, learnt)
    for note in notes:
        warn(note)
    if totals is None:
        return fitted
    grown, rows = cast(OneTree, fitted.forecaster), Parts[Batch](parts)
    sums = rows.reduce(partial(_count, grown, fitted.classes.tolist()), partial(reduce, np.add))
    # The sample has shown how many independent cases a row is worth.
    tree, before = grown.tree, grown.tree.leaf_counts.sum(axis=1)
    people = None if tree.leaf_rows is None else tree.leaf_rows * sums.sum(axis=1) / before
    tree = replace(tree, leaf_counts=sums, leaf_rows=people)
    proba = grown.node_proba.copy()
    if fitted.rules is not None:
        # Each rule keeps the probabilities on which any constraints were set.
        stops = fitted.rules.labelling.stops
        wanted = pool(grown.tree, proba, stops, grown.schema)[0]
        for _ in range(5):
            proba *= (wanted + 1e-12) / (pool(tree, proba, stops, grown.schema)[0] + 1e-12)
            proba /= proba.sum(axis=1, keepdims=True)
    return replace(fitted, forecaster=replace(grown, trees=[tree], node_probas=[proba]))


def _sample(
    parts: Sequence[Part], counts: bool, seed: int
) -> tuple[Sequence[Part], list[Task], Totals]:
    census = take_census(parts)
    if not sum(census.lengths):
        raise InputError("There are no rows to learn from (0 samples).")
    parts, census = census.weighed(parts, counts)
    places = census.places()
    width = fetch(parts[places[0].number].run("width", _width))[0]
    most = min(MOST_SAMPLED, MOST_CELLS // max(width, 1))
    rates = sampling_rates(census.class_sizes.sum(axis=0), most)
    batches = [parts[x.number].run("sample", partial(_draw, rates, seed, x)) for x in places]
    return parts, batches, None if rates is None else census.totals


def _learn(
    learn: Callable[[Batch, Totals], Fitted], totals: Totals, *batches: Batch
) -> tuple[Fitted, list[Notice]]:
    return noted(partial(learn, stacked(batches), totals))


def _count(grown: OneTree, classes: list[Label], rows: Batch) -> Any:
    if not len(rows.y):
        return 0
    labels, codes = encode_labels(rows.y)
    # A class that the sample lacks has no weight.
    actual = np.array([x or 0 for x in match_labels(labels, classes)])[codes]
    shape = (grown.tree.n_nodes, len(classes))
    return weigh_classes(grown.apply(rows.X), actual, rows.weights(), shape)[grown.tree.leaves]


def _width(batch: Batch) -> int:
    return int(batch.X.shape[1])


def _draw(rates: Floats | None, seed: int, place: Place, batch: Batch) -> Batch:
    if rates is None:
        return batch
    rows = place.label(batch)
    kept = np.random.default_rng([seed, place.number]).random(len(rows.rows)) < rates[rows.classes]
    return batch.take(rows.rows[kept], rows.weights[kept])
