"""The vertices of the polytope of a tree's labellings.

The polytope is a sum of one simplex a leaf (Hwang, Onn and Rothblum, 1999). A labelling is a
vertex if some costs make each leaf's label its only cheapest one. That holds of its first leaves
too, so labellings grow a leaf at a time, and a linear programme cuts off those that fail.
"""

import numpy as np

from costhull._errors import InputError
from costhull._types import Floats, Ints
from costhull.roc._solver import INF, LinearProgramme
from costhull.roc._space import HULL_TOLERANCE

MAX_VERTICES = 100_000
# The vertices' labels are held in full, and each programme has a row for each leaf and label.
_MAX_LABELS = 50_000_000
_WORK_PER_VERTEX = 3000


def list_vertices(counts: Floats, any_costs: bool, limit: int) -> Ints:
    """Return the labels (vertices, leaves). Empty leaves get label 0."""
    used = counts.any(axis=1)
    proba = counts[used] / counts[used].sum(axis=1, keepdims=True)
    _, first, group = np.unique(proba.round(12), axis=0, return_index=True, return_inverse=True)
    proba = proba[first]
    limit = min(limit, _MAX_LABELS // counts.size)
    if proba.shape[1] == 2:
        found = _two_classes(proba, any_costs, limit)
    else:
        _refuse_by_sampling(proba, any_costs, limit)
        found = _Search(proba, any_costs, limit).run()
    labels = np.zeros((len(found), len(counts)), dtype=int)
    labels[:, used] = found[:, group.ravel()]
    return labels


def _too_many(limit: int, problem: str = "has more than") -> InputError:
    return InputError(
        f"This tree {problem} {limit:,} vertices. Raise limit, or grow a smaller tree. "
        "best, reachable and steer need no list of them."
    )


def _two_classes(proba: Floats, any_costs: bool, limit: int) -> Ints:
    """The leaves arrive sorted, the likeliest to be positive first."""
    n = len(proba)
    # A pure leaf keeps its class unless mistakes may pay.
    low, high = (0, n) if any_costs else (int(proba[0, 0] == 0), n - int(proba[-1, 1] == 0))
    if (2 * n if any_costs else high - low + 1) > limit:
        raise _too_many(limit)
    steps = (np.arange(n) < np.arange(low, high + 1)[:, None]).astype(int)
    return np.vstack([steps, 1 - steps[1:-1]]) if any_costs else steps


def _refuse_by_sampling(proba: Floats, any_costs: bool, limit: int) -> None:
    """Random costs find distinct vertices far sooner than the search does."""
    rng, c = np.random.default_rng(0), proba.shape[1]
    seen: set[int] = set()
    for draw in range(4 * limit):
        cells = rng.normal(size=(c, c)) if any_costs else rng.exponential(size=(c, c))
        seen.add(hash((proba @ (cells * (1 - np.eye(c)))).argmin(axis=1).tobytes()))
        if len(seen) > limit:
            raise _too_many(limit)
        if len(seen) < draw / 4:
            return


class _Search:
    """Depth first. The programme's columns are the costs, and the margin by which labels win."""

    def __init__(self, proba: Floats, any_costs: bool, limit: int) -> None:
        self.proba, self.limit = proba, limit
        self.c = c = proba.shape[1]
        self.programme = LinearProgramme([], [])
        off = 1 - np.eye(c).ravel()
        self.programme.add_columns(np.zeros((0, c * c)), lower=-off * any_costs, upper=off)
        self.programme.add_columns(np.zeros((0, 1)), cost=-1, lower=-INF, upper=1)
        self.depth = self.work = 0

    def run(self) -> Ints:
        found: list[tuple[int, ...]] = []
        stack: list[tuple[tuple[int, ...], Floats]] = [((), np.zeros((self.c, self.c)))]
        while stack:
            labels, cells = stack.pop()
            if len(labels) == len(self.proba):
                found.append(labels)
                if len(found) > self.limit:
                    raise _too_many(self.limit)
                continue
            if labels:
                self._require(len(labels) - 1, labels[-1])
            expected = self.proba[len(labels)] @ cells
            for label in reversed(range(self.c)):
                # The costs that proved the shorter labelling prove one of its extensions too.
                proved = np.delete(expected, label).min() - expected[label] > HULL_TOLERANCE
                proof = cells if proved else self._prove(len(labels), label)
                if proof is not None:
                    stack.append(((*labels, label), proof))
        return np.array(found)

    def _require(self, leaf: int, label: int) -> None:
        """Drop the conditions of this leaf and later ones, and make `label` win at this one."""
        highs, c = self.programme.highs, self.c
        stale = np.arange(leaf * (c - 1), self.depth * (c - 1), dtype=np.int32)
        highs.deleteRows(len(stale), stale)
        rows, values = np.arange(c) * c, np.array([*self.proba[leaf], *-self.proba[leaf], -1])
        for other in range(c):
            if other != label:
                columns = np.array([*(rows + other), *(rows + label), c * c], dtype=np.int32)
                highs.addRow(0, INF, len(values), columns, values)
        self.depth = leaf + 1

    def _prove(self, leaf: int, label: int) -> Floats | None:
        self.work += self.c * (leaf + 1)
        if self.work > _WORK_PER_VERTEX * max(self.limit, 100):
            raise _too_many(self.limit, "takes longer to search than is allowed for")
        self._require(leaf, label)
        values, _ = self.programme.optimum()
        return values[:-1].reshape(self.c, self.c) if values[-1] > HULL_TOLERANCE else None
