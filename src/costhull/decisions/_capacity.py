"""Exact caps on the number of a batch's rows that get a decision."""

import heapq
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from costhull._errors import InputError, Keyword, listing, quote
from costhull._types import Floats, Ints, Label
from costhull.costs import match_labels
from costhull.decisions._constraint import read_share


def read_capacity(capacity: Any, decisions: Sequence[Label]) -> dict[int, float]:
    """Return each capped decision's position, with a number of rows (an int) or a share (a float).

    `capacity` is `{decision: cap}`. A whole number, or text such as `"50"`, counts rows. A float,
    or text such as `"10%"` or `"0.1"`, is a share of the batch.
    """
    if not isinstance(capacity, Mapping):
        raise InputError(
            f"capacity must be {{decision: share or number of rows}}, not {quote(capacity)}."
        )
    caps: dict[int, float] = {}
    found = match_labels(list(capacity), decisions)
    for (label, cap), at in zip(capacity.items(), found, strict=True):
        if at is None:
            raise InputError(
                Keyword("capacity"),
                f" names {quote(label)}, but the decisions are {listing(decisions)}.",
            )
        if isinstance(cap, str) and cap.strip().isdecimal() and len(cap) < 100:
            cap = int(cap)
        if isinstance(cap, Integral) and not isinstance(cap, bool) and int(cap) >= 0:
            caps[at] = int(cap)
            continue
        what = f"The capacity of {quote(label)}, which is no whole number of rows,"
        caps[at] = read_share(cap, what)
        if caps[at] == 1 and "%" not in str(cap):
            raise InputError(
                f"The capacity of {quote(label)} is {quote(cap)}, which may mean one row or "
                "all of them. Write 1 or '100%'."
            )
    return caps


def check_capacity(capacity: Any, decisions: Sequence[Label], n_rows: int) -> Ints:
    """Return each decision's number of places, rounded down; `n_rows` where there is no cap."""
    places = np.full(len(decisions), n_rows)
    for at, cap in read_capacity(capacity, decisions).items():
        is_count = isinstance(cap, int)
        places[at] = min(cap, n_rows) if is_count else math.floor(cap * n_rows * (1 + 1e-12))
    if places.sum() < n_rows:
        raise InputError(
            f"capacity leaves {places.sum():,} places for {n_rows:,} rows. Raise a cap, or leave "
            "one decision without."
        )
    return places


def losses(expected: Floats, choice: Ints) -> Floats:
    """Return what each row loses by each move from its first `choice`."""
    # A first choice that follows merged rules need not be the cheapest, but counts as such.
    return np.maximum(expected - expected[np.arange(len(choice)), choice][:, None], 0.0)


def fill_places(expected: Floats, choice: Ints, places: Ints) -> Ints:
    """Move rows from their first `choice`, at the least total cost, until no cap is exceeded.

    `expected` is (rows, decisions). Of rows that lose equally by moving, the last moves first.
    """
    loss, choice = losses(expected, choice), choice.copy()
    tolls = np.zeros(len(places))
    # A toll on a full decision drives out those who lose least. One cap needs one round.
    for _ in range(20):
        excess = np.bincount(choice, minlength=len(places)) - places
        if excess.max() <= 0:
            return choice
        for full in np.flatnonzero(excess > 0):
            inside = np.flatnonzero(choice == full)[::-1]
            costs = loss[inside] + tolls
            staying = costs[:, full].copy()
            costs[:, full] = np.inf
            leaving = costs.min(axis=1) - staying
            out = np.argsort(leaving, kind="stable")[: len(inside) - places[full]]
            choice[inside[out]] = costs[out].argmin(axis=1)
            tolls[full] += max(leaving[out[-1]], 0.0)
    return _Moves(loss, choice, places, tolls).finish()


class _Moves:
    """Successive shortest paths between decisions; an edge is the cheapest row to move."""

    def __init__(self, loss: Floats, choice: Ints, places: Ints, tolls: Floats) -> None:
        self.loss, self.choice, self.tolls = loss, choice, tolls.tolist()
        self.excess = (np.bincount(choice, minlength=len(places)) - places).tolist()
        self.queues: dict[int, list[list[tuple[float, int]]]] = {}

    def finish(self) -> Ints:
        for start in range(len(self.excess)):
            while self.excess[start] > 0:
                path = self._path(start)
                moves = [(-self._cheapest(a, b)[1], b) for a, b in pairwise(path)]
                for row, to in moves:
                    self._move(row, to)
                self.excess[start] -= 1
                self.excess[path[-1]] += 1
        return self.choice

    def _path(self, start: int) -> list[int]:
        """Find the way to a free place by Dijkstra's method; tolls keep edges from below 0."""
        open_ = dict.fromkeys(range(len(self.excess)), math.inf) | {start: 0.0}
        done, paths = {}, {start: [start]}
        while True:
            at = min(open_, key=open_.__getitem__)
            done[at] = open_.pop(at)
            if self.excess[at] < 0:
                break
            for to in open_:
                length = done[at] + self._cheapest(at, to)[0] + self.tolls[to] - self.tolls[at]
                if length < open_[to]:
                    open_[to], paths[to] = length, [*paths[at], to]
        for node, length in done.items():
            self.tolls[node] += done[at] - length
        return paths[at]

    def _cheapest(self, source: int, to: int) -> tuple[float, int]:
        """Return the least loss of a move, and minus its row, so that ties take the last."""
        if source not in self.queues:
            inside = np.flatnonzero(self.choice == source)
            losses = (self.loss[inside] - self.loss[inside, source][:, None]).T.tolist()
            self.queues[source] = [list(zip(x, (-inside).tolist(), strict=True)) for x in losses]
            for queue in self.queues[source]:
                heapq.heapify(queue)
        queue = self.queues[source][to]
        while queue and self.choice[-queue[0][1]] != source:
            heapq.heappop(queue)
        return queue[0] if queue else (math.inf, 0)

    def _move(self, row: int, to: int) -> None:
        self.choice[row] = to
        losses = self.loss[row].tolist()
        for other, queue in enumerate(self.queues.get(to, ())):
            heapq.heappush(queue, (losses[other] - losses[to], -row))
