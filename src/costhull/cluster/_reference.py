"""What the rows on the workers are like, for `monitor`."""

from functools import partial

import numpy as np

from costhull._types import Floats
from costhull.cluster._binning import Spread
from costhull.cluster._blocks import Block
from costhull.cluster._census import Census
from costhull.cluster._tasks import combine, fetch, task
from costhull.model import Reference, count_codes, is_described, rows_a_class


def describe(table: Spread, census: Census, case_weights: Floats | None, counts: bool) -> Reference:
    """Count a sample of each class, given the weight of one of its independent cases if known."""
    totals, sizes = census.target.class_counts, census.class_sizes.sum(axis=0)
    row_weights = np.ones(len(sizes)) if counts else totals / sizes.clip(1)
    each_case = (row_weights if case_weights is None else case_weights).clip(1e-300)
    counted, sampled, shape = None, totals, (len(table.bins.edges), len(sizes))
    if is_described(*shape):
        rates = rows_a_class(*shape) / sizes.clip(1)
        count = partial(_count, rates, np.minimum(row_weights / each_case, 1), counts)
        each = [task("describe", count, block) for block in table.blocks]
        counted = fetch(combine("join-counts", _add, each))[0]
        sampled = counted[0, :, :-1].sum(axis=0)
    return Reference.of_counts(table.bins, counted, sampled / each_case, totals / each_case)


def _count(rates: Floats, people: Floats, counts: bool, block: Block) -> Floats:
    """`people` is how much of one person a row of each class is, given its copies."""
    lots = np.random.default_rng(len(block)).random(len(block))
    block = block.take(np.flatnonzero(lots < rates[block.classes]))
    weights = np.ones(len(block)) if block.weights is None else block.weights
    each = people[block.classes] * (weights if counts else 1)
    return count_codes(block.codes, block.classes, weights, each, len(rates))


def _add(*counts: Floats) -> Floats:
    return np.asarray(np.sum(counts, axis=0))
