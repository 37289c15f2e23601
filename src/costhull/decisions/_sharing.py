"""Places for rows of unequal size, which may be split."""

import numpy as np

from costhull._types import Floats, Ints
from costhull.decisions._capacity import losses

_ROUNDS = 30


def alike_rows(expected: Floats, choice: Ints) -> tuple[Floats, Ints, Ints]:
    """Merge the rows that lose the same by every move from their first `choice`.

    Return each kind's losses (kinds, decisions) and first choice, and each row's kind.
    """
    loss = losses(expected, choice)
    rounded = np.round(loss / (loss.max(initial=0.0) or 1.0), 13)
    columns = np.column_stack([rounded, choice])
    order = np.lexsort(columns.T)
    starts = np.append(True, (np.diff(columns[order], axis=0) != 0).any(axis=1))
    kind = np.empty(len(choice), dtype=np.intp)
    kind[order] = np.cumsum(starts) - 1
    return loss[order[starts]], choice[order[starts]], kind


def tied_places(kind: Ints, given: Floats) -> Floats:
    """Sum each decision's places, of those `given` (rows, decisions), in kinds that were split."""
    sums = np.column_stack([np.bincount(kind, column) for column in given.T])
    is_split = sums < sums.sum(axis=1, keepdims=True) * (1 - 1e-9)
    return np.asarray(np.where(is_split, sums, 0.0).sum(axis=0))


def share_places(loss: Floats, choice: Ints, sizes: Floats, places: Ints) -> Floats:
    """Return the share (kinds, decisions) of each kind of row that gets each decision.

    As in `fill_places`, a toll on a full decision drives out those who lose least. One cap takes
    one round. If several still compete after many, the rest move to wherever there is room.
    """
    flow, tolls = np.zeros(loss.shape), np.zeros(len(places))
    flow[np.arange(len(choice)), choice] = sizes
    slack = 1e-12 * sizes.sum()
    for round_ in range(_ROUNDS + len(places) ** 2):
        full = int((flow.sum(axis=0) - places).argmax())
        if (excess := flow.sum(axis=0) - places)[full] <= slack:
            break
        inside = np.flatnonzero(flow[:, full])
        costs = loss[inside] + tolls
        staying = costs[:, full].copy()
        costs[:, full if round_ < _ROUNDS else excess >= -slack] = np.inf
        leaving = costs.min(axis=1) - staying
        order = np.argsort(leaving, kind="stable")
        held = flow[inside[order], full]
        moved = np.clip(excess[full] - (np.cumsum(held) - held), 0.0, held)
        flow[inside[order], full] -= moved
        flow[inside[order], costs.argmin(axis=1)[order]] += moved
        tolls[full] += max(leaving[order][moved > 0].max(), 0.0)
    shares = flow / np.where(sizes > 0, sizes, 1.0)[:, None]
    shares[sizes == 0, choice[sizes == 0]] = 1.0
    return np.where(shares > 1e-9, shares, 0.0)
