# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""The loops that read users' rows: binning them, and sending them down a tree."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint16_t
from libc.string cimport memcpy, memset

import numpy as np

include "_common.pxi"

cdef enum:
    BLOCK = 1024    # rows binned together, so that a row-major table is read from cache
    LANES = 8       # descents in flight, to hide each step's latency
    HALF_SLOTS = 2048

# A table that takes a value almost to its bin at once, in place of a binary search. Its slots
# widen with the distance from the middle edge, as most columns' bins do.
cdef struct Guide:
    double centre
    int64_t floor
    uint8_t first_edge[2 * HALF_SLOTS]

ctypedef fused real:
    float
    double

ctypedef fused cell:
    float
    double
    uint8_t

ctypedef fused node_number:
    uint8_t
    uint16_t
    uint32_t

cdef packed struct Step:
    double threshold
    int32_t feature
    int32_t left          # 0 at a leaf
    int32_t category_set  # -1 for a number
    int32_t missing_right

STEP = np.dtype([
    ("threshold", np.float64), ("feature", np.int32), ("left", np.int32),
    ("category_set", np.int32), ("missing_right", np.int32),
])


def bin_rows(
    const real[:, :] X not None,
    const double[:, ::1] edges not None,
    uint8_t[:, :] codes not None,
    double[:, ::1] lows not None,
    double[:, ::1] highs not None,
):
    """Give each value the number of its column's sorted `edges` that are below it.

    A column has at most 254 edges, padded to 256 with infinity.
    Widens each bin's `lows` and `highs` to take in its values. NaN gets the code MISSING,
    and sets that bin's bounds to 0.
    """
    cdef Py_ssize_t block, stop, f, i, code, n = X.shape[0], d = X.shape[1]
    cdef uint8_t[::1] memory = np.empty(d * sizeof(Guide), dtype=np.uint8)
    cdef Guide* guides = <Guide*> &memory[0]
    cdef const uint8_t* first_edge
    cdef const double* edge
    cdef double* low
    cdef double* high
    cdef double x, centre
    cdef int64_t floor
    with nogil:
        for f in range(d):
            make_guide(guides + f, &edges[f, 0])
        for block in range((n + BLOCK - 1) // BLOCK):
            stop = min(n, (block + 1) * BLOCK)
            for f in range(d):
                edge, low, high = &edges[f, 0], &lows[f, 0], &highs[f, 0]
                first_edge, centre, floor = guides[f].first_edge, guides[f].centre, guides[f].floor
                for i in range(block * BLOCK, stop):
                    x = X[i, f]
                    if x != x:
                        x, code = 0, MISSING
                    else:
                        code = first_edge[slot(x - centre, floor)]
                        code += edge[code] < x
                        code += edge[code] < x
                        while edge[code] < x:
                            code += 1
                    codes[i, f] = code
                    low[code] = low[code] if low[code] < x else x
                    high[code] = high[code] if high[code] > x else x


cdef inline int64_t magnitude(double x) noexcept nogil:
    # The exponent and six bits of the mantissa: 64 steps to each doubling.
    cdef uint64_t bits
    memcpy(&bits, &x, 8)
    return (bits << 1) >> 47


cdef inline int64_t slot(double offset, int64_t floor) noexcept nogil:
    # It never falls as `offset` rises, so every edge in a lower slot is below the value.
    cdef int64_t step = min(max(magnitude(offset) - floor, 0), HALF_SLOTS - 1)
    return HALF_SLOTS + (step ^ -<int64_t> (offset < 0))


cdef void make_guide(Guide* guide, const double* edges) noexcept nogil:
    cdef int64_t i, until, filled = 0, n = 0
    while edges[n] < INFINITY:
        n += 1
    guide.centre, guide.floor = edges[n // 2] if n else 0, 0
    if n:
        until = magnitude(max(edges[n - 1] - guide.centre, guide.centre - edges[0]))
        guide.floor = max(until - HALF_SLOTS + 2, 0)
    for i in range(n + 1):
        until = slot(edges[i] - guide.centre, guide.floor) + 1 if i < n else 2 * HALF_SLOTS
        memset(guide.first_edge + filled, i, until - filled)
        filled = until


def has_infinity(const real[:, :] X not None):
    """Tell whether any value is infinite, without a temporary array."""
    cdef Py_ssize_t i, f
    cdef bint found = False
    with nogil:
        for i in range(X.shape[0]):
            for f in range(X.shape[1]):
                found |= fabs(X[i, f]) == INFINITY
    return found


def descend(
    const cell[:, :] X not None,
    const uint8_t[::1] steps not None,
    const uint8_t[:, ::1] category_sets not None,
    int32_t[::1] out not None,
    const int32_t[::1] rows=None,
):
    """Write the leaf that each row of X, or each of `rows`, reaches.

    `steps` is the bytes of an array of STEP whose indices the caller has checked. A category is
    its code, and a missing value is NaN, or MISSING in a table of bins.
    """
    cdef const Step* nodes = <const Step*> &steps[0]
    cdef const Step* node
    cdef const char* row[LANES]
    cdef Py_ssize_t index[LANES]
    cdef int32_t at[LANES]
    cdef Py_ssize_t lane, n = out.shape[0], taken = 0, active = 0, stride = X.strides[1]
    cdef const int32_t* chosen = &rows[0] if rows is not None and n else NULL
    cdef const uint8_t* sets = &category_sets[0, 0]
    cdef cell x
    if n == 0 or nodes[0].left == 0:
        out[:] = 0
        return
    with nogil:
        while active < LANES and taken < n:
            row[active] = <const char*> &X[chosen[taken] if chosen else taken, 0]
            index[active], at[active] = taken, 0
            active += 1
            taken += 1
        while active:
            lane = 0
            while lane < active:
                node = nodes + at[lane]
                if node.left == 0:
                    out[index[lane]] = at[lane]
                    if taken == n:
                        active -= 1
                        row[lane], index[lane], at[lane] = row[active], index[active], at[active]
                        continue
                    row[lane] = <const char*> &X[chosen[taken] if chosen else taken, 0]
                    index[lane], node = taken, nodes
                    taken += 1
                    if chosen == NULL and taken + LANES < n:
                        prefetch(&X[taken + LANES, node.feature])
                x = (<const cell*> (row[lane] + node.feature * stride))[0]
                at[lane] = node.left + goes_right(node, x, sets)
                lane += 1


def step_down(
    const uint8_t[:, ::1] codes not None,
    const uint8_t[::1] steps not None,
    const uint8_t[:, ::1] category_sets not None,
    node_number[::1] at not None,
):
    """Move each row of bins from its node `at` to that node's child, unless it is at a leaf."""
    cdef const Step* nodes = <const Step*> &steps[0]
    cdef Py_ssize_t i, code, n_nodes = steps.shape[0] // sizeof(Step)
    # A table of every node's child for every code leaves the rows no branch to mispredict.
    cdef int32_t[:, ::1] child = np.empty((n_nodes, BINS), dtype=np.int32)
    with nogil:
        for i in range(n_nodes):
            for code in range(BINS):
                child[i, code] = i
                if nodes[i].left:
                    child[i, code] = nodes[i].left + goes_right(
                        nodes + i, <uint8_t> code, &category_sets[0, 0]
                    )
        for i in range(at.shape[0]):
            at[i] = <node_number> child[at[i], codes[i, max(nodes[at[i]].feature, 0)]]


cdef inline bint goes_right(const Step* node, cell x, const uint8_t* category_sets) noexcept nogil:
    cdef bint missing
    if cell is uint8_t:
        missing = x == MISSING
    else:
        missing = x != x
    if missing:
        return node.missing_right
    if node.category_set >= 0:
        return not in_set(category_sets + 32 * <Py_ssize_t> node.category_set, <int> x & 255)
    return x > node.threshold
