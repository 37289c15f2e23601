"""Moving a searched tree's cuts, one at a time, until it just keeps some limits."""

import numpy as np

from costhull._threads import poll
from costhull._types import Array, Floats, Ints
from costhull.tree._slots import Codes, Slots
from costhull.tree._structure import LEAF

_MOST_MOVES = 12
_TRIES = 4


def squeezed(nodes: Array, slots: Slots, support: Floats, tolls: Floats) -> Array:
    """Return the tree with its cuts moved, and with no room for rounding to move them again.

    `tolls` is (1 + limits, rows, choices), for the first rows of `slots`: what each choice costs
    each row, and then what it takes of each limit, beyond the row's part of it.
    """
    nodes, codes, nominal = nodes.copy(), slots.codes[: tolls.shape[1]], slots.nominal
    support = support[: len(codes)]
    for _ in range(_MOST_MOVES):
        poll()
        leaves = _descend(nodes, codes, np.zeros(len(codes), dtype=np.intp))
        now = tolls[:, np.arange(len(codes)), nodes["decision"][leaves]].sum(axis=1)
        splits, sets, changes = _moves(nodes, slots, codes, tolls)
        excess = np.maximum(now[1:], 0).sum()
        left = np.maximum(now[1:] + changes[:, 1:], 0).sum(axis=1)
        if excess > 1e-9:
            # The cheapest way to be rid of some excess; going past the limit counts for nothing.
            useful = left < excess - 1e-9
            price = (
                changes[:, 0] / np.where(useful, excess - left, 1) * np.where(left > 1e-9, 1.25, 1)
            )
        else:
            useful, price = (left <= 1e-9) & (changes[:, 0] < -1e-9 * abs(now[0])), changes[:, 0]
        for at in np.flatnonzero(useful)[np.argsort(price[useful], kind="stable")][:_TRIES]:
            moved = _moved(nodes, splits[at], sets[at], nominal)
            reached = _descend(moved, codes, np.zeros(len(codes), dtype=np.intp))
            if np.bincount(reached, support, len(nodes))[nodes["column"] == LEAF].min() > 0.999:
                nodes = moved
                break
        else:
            break
    nodes["least_cut"] = nodes["most_cut"] = nodes["cut"]
    return nodes


def _sides(nodes: Array) -> Array:
    return np.unpackbits(nodes["goes_left"], axis=1, bitorder="little").astype(bool)


def _descend(nodes: Array, codes: Codes, at: Ints) -> Ints:
    """Return the leaf that each row reaches from its node `at`."""
    column, left, goes_left, at = nodes["column"], nodes["left"], _sides(nodes), at.copy()
    rows = np.arange(len(at))
    while len(rows := rows[column[at[rows]] != LEAF]):
        here = at[rows]
        at[rows] = left[here] + ~goes_left[here, codes[rows, column[here]]]
    return at


def _moves(nodes: Array, table: Slots, codes: Codes, tolls: Floats) -> tuple[Ints, Array, Floats]:
    """List each split's other cuts, or sets with one category moved, and the tolls' changes."""
    members, goes_left = {0: np.arange(len(codes))}, _sides(nodes)
    splits, sets, changes = [], [np.zeros((0, 256), dtype=bool)], [np.zeros((0, len(tolls)))]
    for node in np.flatnonzero(nodes["column"] != LEAF).tolist():
        rows, child, now = members.pop(node), int(nodes["left"][node]), goes_left[node]
        own = codes[rows]
        slots = own[:, nodes["column"][node]]
        members[child], members[child + 1] = rows[now[slots]], rows[~now[slots]]
        made = (
            nodes["decision"][_descend(nodes, own, np.full(len(rows), child + x))] for x in (0, 1)
        )
        dearer = tolls[:, rows, next(made)] - tolls[:, rows, next(made)]
        used = np.flatnonzero(np.bincount(slots))
        if table.nominal[column := nodes["column"][node]]:
            others = now ^ (np.arange(256) == used[used != table.nameless[column], None])
        else:
            others = np.arange(256) <= used[used > 0][:-1, None]
            others[:, 0] = now[0]
        by_slot = np.array([np.bincount(slots, x, 256) for x in dearer])
        splits += [node] * len(others)
        sets.append(others)
        changes.append((others * 1.0 - now) @ by_slot.T)
    return np.array(splits), np.concatenate(sets), np.concatenate(changes)


def _moved(nodes: Array, node: int, left: Array, nominal: Codes) -> Array:
    nodes = nodes.copy()
    nodes["goes_left"][node] = np.packbits(left, bitorder="little")
    if not nominal[nodes["column"][node]]:
        nodes["cut"][node] = left[1:].sum()
    return nodes
