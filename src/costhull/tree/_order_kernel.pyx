# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""The order that monotone columns put on a tree's leaves.

One leaf lies below another if raising only monotone columns can take a row from it to the other.
"""

from libc.math cimport INFINITY

import numpy as np

include "_common.pxi"

# The values of one column that reach a node: numbers above `low` and up to `high`, or some codes.
cdef struct Range:
    double low, high
    bint missing
    uint8_t codes[32]


cdef class Order:
    """`directions` is 1, -1 or 0 for each column, and `n_levels` its number of categories."""

    cdef const int32_t[::1] feature, left, category_set, monotone, directions, n_levels
    cdef const double[::1] threshold
    cdef const uint8_t[::1] missing_left
    cdef const uint8_t[:, ::1] sets
    cdef double[::1] tops
    cdef int32_t[::1] found
    cdef object room
    cdef Range* box
    cdef Range* kept
    cdef int worst

    def __init__(self, tree, directions, n_levels):
        self.feature, self.left, self.category_set = tree.feature, tree.left, tree.category_set
        self.threshold, self.missing_left = tree.threshold, tree.missing_left.view(np.uint8)
        self.sets, self.directions, self.n_levels = tree.category_sets, directions, n_levels
        self.monotone = np.flatnonzero(directions).astype(np.int32)
        self.room = np.full(2 * len(directions) * sizeof(Range), 255, dtype=np.uint8)
        cdef uint8_t[::1] room = self.room
        self.box = <Range*> &room[0]
        self.kept = self.box + len(directions)
        for at in range(len(directions)):
            self.box[at].low, self.box[at].high, self.box[at].missing = -INFINITY, INFINITY, True
            self.box[at].codes[31] = 127

    def worst_below(self, values):
        """Return, for each leaf, the one of highest value among itself and those below it."""
        cdef int node
        self.tops = np.array(values, dtype=np.float64)
        self.found = np.arange(len(values), dtype=np.int32)
        with nogil:
            for node in range(self.feature.shape[0] - 1, -1, -1):
                if self.feature[node] >= 0:
                    self.tops[node] = max(self.tops[self.left[node]], self.tops[self.left[node] + 1])
            self.walk(0, False)
        return np.asarray(self.found)

    cdef void walk(self, int node, bint seeking) noexcept nogil:
        """Visit the leaves that the box reaches: each one, or when `seeking` only the highest."""
        cdef int column = self.feature[node], side
        cdef Range before
        if seeking and self.tops[node] <= self.tops[self.worst]:
            return
        if column < 0:
            if seeking:
                self.worst = node
            else:
                self.seek(node)
            return
        before = self.box[column]
        for side in range(2):
            if self.narrow(self.box + column, node, side == 0):
                self.walk(self.left[node] + side, seeking)
            self.box[column] = before

    cdef inline bint narrow(self, Range* box, int node, bint left) noexcept nogil:
        cdef int at, any_code = 0
        cdef const uint8_t* goes_left
        box.missing &= self.missing_left[node] == left
        if self.category_set[node] < 0:
            if left:
                box.high = min(box.high, self.threshold[node])
            else:
                box.low = max(box.low, self.threshold[node])
            return box.missing or box.low < box.high
        goes_left = &self.sets[self.category_set[node], 0]
        for at in range(32):
            box.codes[at] &= goes_left[at] ^ (255 * (not left))
            any_code |= box.codes[at]
        return box.missing or any_code

    cdef void seek(self, int leaf) noexcept nogil:
        cdef int at, column, step, code
        cdef bint passed
        cdef Range* box
        for at in range(self.monotone.shape[0]):
            column = self.monotone[at]
            box, passed = self.box + column, False
            self.kept[at] = box[0]
            if box.low < box.high and self.directions[column] > 0:
                box.low = -INFINITY
            elif box.low < box.high:
                box.high = INFINITY
            for step in range(self.n_levels[column]):
                code = step if self.directions[column] < 0 else self.n_levels[column] - 1 - step
                passed |= in_set(box.codes, code)
                if passed:
                    add_to_set(box.codes, code)
        self.worst = leaf
        self.walk(0, True)
        self.found[leaf] = self.worst
        for at in range(self.monotone.shape[0]):
            self.box[self.monotone[at]] = self.kept[at]


def level(
    double[::1] values not None,
    const double[::1] weights not None,
    const int32_t[:, ::1] pairs not None,
    double[::1] pulls not None,
    int sweeps,
):
    """Move values toward the nearest at which no pair's first exceeds its second (Hildreth 1957)."""
    cdef Py_ssize_t at
    cdef int a, b, _
    cdef double step
    with nogil:
        for _ in range(sweeps):
            for at in range(pairs.shape[0]):
                a, b = pairs[at, 0], pairs[at, 1]
                step = max((values[a] - values[b]) / (1 / weights[a] + 1 / weights[b]), -pulls[at])
                pulls[at] += step
                values[a] -= step / weights[a]
                values[b] += step / weights[b]
