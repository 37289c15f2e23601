"""Moving a searched tree's cuts, one at a time, until it just keeps some limits."""

import numpy as np

from costhull._threads import poll
from costhull._types import Array, Floats, Ints
from costhull.tree._row_kernel import STEP, descend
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
    support, leaves = support[: len(codes)], _descend(nodes, codes)
    for _ in range(_MOST_MOVES):
        poll()
        now = _tolls_of(tolls, np.arange(len(codes)), made := nodes["decision"][leaves]).sum(axis=1)
        splits, sets, changes = _moves(nodes, slots, made, tolls)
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
            reached = _descend(moved, codes)
            if np.bincount(reached, support, len(nodes))[nodes["column"] == LEAF].min() > 0.999:
                nodes, leaves = moved, reached
                break
        else:
            break
    nodes["least_cut"] = nodes["most_cut"] = nodes["cut"]
    return nodes


def total_tolls(nodes: Array, slots: Slots, tolls: Floats) -> Floats:
    """Return the sums (1 + limits,) of a tree's choices, given `tolls` as for `squeezed`."""
    made = nodes["decision"][_descend(nodes, slots.codes[: tolls.shape[1]])]
    return np.asarray(_tolls_of(tolls, np.arange(len(made)), made).sum(axis=1))


def _tolls_of(tolls: Floats, rows: Ints, choices: Ints) -> Floats:
    """Return the tolls (1 + limits, rows) of one choice for each of some rows."""
    return np.asarray(tolls.reshape(len(tolls), -1).take(rows * tolls.shape[2] + choices, axis=1))


def _descend(nodes: Array, codes: Codes, rows: Ints | None = None) -> Ints:
    """Return the leaf that each row reaches. Every split is taken as one of a set of slots."""
    sets, steps = np.ascontiguousarray(nodes["goes_left"]), np.zeros(len(nodes), dtype=STEP)
    steps["feature"], steps["category_set"] = nodes["column"], np.arange(len(nodes))
    steps["left"] = np.where(nodes["column"] == LEAF, 0, nodes["left"])
    # The kernel takes the last slot for a missing value.
    steps["missing_right"] = sets[:, -1] < 128
    leaves = np.empty(len(codes if rows is None else rows), dtype=np.int32)
    descend(codes, steps.view(np.uint8), sets, leaves, rows)
    return leaves


def _moves(nodes: Array, table: Slots, made: Ints, tolls: Floats) -> tuple[Ints, Array, Floats]:
    """List each split's other cuts, or sets with one category moved, and the tolls' changes."""
    members, codes = {0: np.arange(len(made), dtype=np.int32)}, table.codes
    goes_left = np.unpackbits(nodes["goes_left"], axis=1, bitorder="little").astype(bool)
    splits, sets, changes = [], [np.zeros((0, 256), dtype=bool)], [np.zeros((0, len(tolls)))]
    for node in np.flatnonzero(nodes["column"] != LEAF).tolist():
        rows, child, now = members.pop(node), int(nodes["left"][node]), goes_left[node]
        slots = codes[:, nodes["column"][node]].take(rows)
        left = now.take(slots)
        members[child], members[child + 1] = rows.compress(left), rows.compress(~left)
        flipped = nodes.copy()
        flipped["goes_left"][node] ^= 255
        other = nodes["decision"].take(_descend(flipped, codes, rows))
        # Only a row that the other side would decide otherwise can change a toll.
        swayed = np.flatnonzero(other != made.take(rows))
        rows = rows[swayed].astype(np.intp)
        dearer = _tolls_of(tolls, rows, other[swayed]) - _tolls_of(tolls, rows, made[rows])
        used = np.flatnonzero(np.bincount(slots))
        if table.nominal[column := nodes["column"][node]]:
            others = now ^ (np.arange(256) == used[used != table.nameless[column], None])
        else:
            others = np.arange(256) <= used[used > 0][:-1, None]
            others[:, 0] = now[0]
        by_slot = np.array([np.bincount(slots[swayed], x, 256) for x in dearer])
        splits += [node] * len(others)
        sets.append(others)
        changes.append((others != now) @ by_slot.T)
    return np.array(splits), np.concatenate(sets), np.concatenate(changes)


def _moved(nodes: Array, node: int, left: Array, nominal: Codes) -> Array:
    nodes = nodes.copy()
    nodes["goes_left"][node] = np.packbits(left, bitorder="little")
    if not nominal[nodes["column"][node]]:
        nodes["cut"][node] = left[1:].sum()
    return nodes
