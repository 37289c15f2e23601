"""Pooling neighbours, so that what is kept or shown describes nobody's row."""

from collections.abc import Iterable

import numpy as np

from costhull._types import Array, Bools, Floats, Ints

# A figure for fewer rows than this can describe a person.
FEWEST_ROWS = 5
# Shares of rows that add up to FEWEST_ROWS may miss it by a rounding error.
_ENOUGH = FEWEST_ROWS - 1e-6
# Parts that stay in one piece for too long make the work quadratic.
_LEAST_SHARE = 1 / 8
# How far apart two amounts are, for each factor of e between them, on the probabilities' scale.
_AMOUNT_SCALE = 0.25


def are_few(rows: Array) -> Bools:
    """Tell which of these numbers of rows are too small to have figures of their own."""
    return np.asarray(rows < _ENOUGH)


def positions(probas: Iterable[Floats], amounts: Iterable[Floats], weights: Floats) -> Floats:
    """Place rows (n, axes) so that those which most costs would decide alike are near."""
    axes = [np.zeros(len(weights))]
    for proba in probas:
        # Small chances of a rare class are told apart, since it is likely to be the dear one.
        shares = np.average(proba, axis=0, weights=weights).clip(1e-12)
        axes += [*np.sqrt(proba / np.sqrt(shares)).T]
    for values in amounts:
        if np.ptp(values):
            unit = np.average(abs(values), weights=weights).clip(1e-300) / 10
            axes.append(_AMOUNT_SCALE * np.arcsinh(values / unit))
    return np.array(axes[1:] or axes).T


def neighbours(points: Floats, rows: Floats, *kinds: Ints) -> Ints:
    """Number groups of near `points` (n, axes) that each stand for FEWEST_ROWS `rows` or more.

    Points that differ in one of `kinds` are kept apart where the rows allow, by the first above
    all. Each part is then cut in two along its widest axis, where that leaves the least spread,
    for as long as it can be. Too few rows in all make one group.
    """
    group: Ints = np.zeros(len(rows), dtype=np.intp)
    for kind in kinds:
        group = _divided(group, kind, rows)
    left, sizes, done = np.argsort(group, kind="stable"), np.bincount(group), 0
    axes, rows = points.T.take(left, axis=1).astype(np.float64, copy=False), rows[left]
    while len(left):
        starts, part = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
        totals = np.add.reduceat(rows, starts)
        axes -= (np.add.reduceat(axes * rows, starts, axis=1) / totals).repeat(sizes, axis=1)
        widest = np.add.reduceat(axes**2 * rows, starts, axis=1).argmax(axis=0)
        values = axes[widest[part], np.arange(len(left))]
        reach = np.maximum.reduceat(abs(values), starts).clip(1e-300)
        order = np.argsort(part + values / (3 * reach[part]), kind="stable")
        left, rows, values = left[order], rows[order], values[order]

        below, pull = rows.cumsum(), (rows * values).cumsum()
        below -= (below - rows)[starts][part]
        pull -= (pull - rows * values)[starts][part]
        above = totals[part] - below
        gain = pull**2 / (below * above).clip(1)
        gain *= np.where(np.minimum(below, above) < _LEAST_SHARE * totals[part], 1e-9, 1)
        gain[are_few(np.minimum(below, above))] = -1
        best = np.maximum.reduceat(gain, starts)
        cuts = np.minimum.reduceat(
            np.where(gain == best[part], np.arange(len(left)), len(left)), starts
        )

        ends = best < 0
        group[left] = done + ends.cumsum()[part] - 1
        done += int(ends.sum())
        going = ~ends[part]
        left, rows, axes = left[going], rows[going], axes.take(order[going], axis=1)
        first = cuts + 1 - starts
        sizes = np.column_stack([first, sizes - first])[~ends].ravel()
    return group


def _divided(part: Ints, kind: Ints, rows: Floats) -> Ints:
    """Divide parts by kind. Rare kinds stay together, or else join their part's commonest."""
    width = kind.max() + 2
    cells, cell = np.unique(part * width + kind + 1, return_inverse=True)
    owner, sizes = cells // width, np.bincount(cell, rows)
    rare = are_few(sizes)
    commonest = cells[np.lexsort((sizes, owner))][np.bincount(owner).cumsum() - 1]
    rest = np.where(
        are_few(np.bincount(owner, sizes * rare))[owner], commonest[owner], owner * width
    )
    return np.unique(np.where(rare, rest, cells), return_inverse=True)[1][cell]


def group_means(values: Floats, group: Ints, weights: Floats) -> Floats:
    """Return each group's weighted mean of `values` (n, ...); exactly so where they are equal."""
    order = np.argsort(group, kind="stable")
    sizes = np.bincount(group)
    starts, flat = sizes.cumsum() - sizes, values[order].reshape(len(group), -1)
    shares = (weights / np.bincount(group, weights)[group])[order, None]
    means = np.add.reduceat(flat * shares, starts)
    means = means.clip(np.minimum.reduceat(flat, starts), np.maximum.reduceat(flat, starts))
    return np.asarray(means.reshape(-1, *values.shape[1:]))
