# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""The two loops that read users' rows: binning them, and sending them down a tree."""

from libc.math cimport fabs, INFINITY

import numpy as np

include "_common.pxi"

cdef enum:
    BLOCK = 512     # rows binned together, so that a row-major table is read from cache
    LANES = 8       # searches or descents in flight, to hide each step's latency

ctypedef fused real:
    float
    double

ctypedef fused cell:
    float
    double
    uint8_t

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
    """Give each value the number of its column's 255 sorted `edges` that are below it.

    Widens each bin's `lows` and `highs` to take in its values. NaN gets the code MISSING,
    and sets that bin's bounds to 0.
    """
    cdef Py_ssize_t block, stop, f, i, lane, width, level, step, n = X.shape[0]
    cdef Py_ssize_t at[LANES]
    cdef double x[LANES]
    cdef const double* edge
    cdef double* low
    cdef double* high
    cdef Py_ssize_t code
    with nogil:
        for block in range((n + BLOCK - 1) // BLOCK):
            stop = min(n, (block + 1) * BLOCK)
            for f in range(X.shape[1]):
                edge, low, high = &edges[f, 0], &lows[f, 0], &highs[f, 0]
                i = block * BLOCK
                while i < stop:
                    width = min(stop - i, LANES)
                    for lane in range(LANES):
                        x[lane], at[lane] = X[min(i + lane, stop - 1), f], 0
                    for level in range(8):
                        step = 128 >> level
                        for lane in range(LANES):
                            at[lane] += step * (edge[at[lane] + step - 1] < x[lane])
                    for lane in range(width):
                        code = at[lane] if x[lane] == x[lane] else MISSING
                        codes[i + lane, f] = code
                        if not low[code] <= x[lane] <= high[code]:
                            low[code] = x[lane] if x[lane] < low[code] else low[code]
                            high[code] = x[lane] if x[lane] > high[code] else high[code]
                            if code == MISSING:
                                low[code] = high[code] = 0
                    i += LANES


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
    cdef bint right, missing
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
                if cell is uint8_t:
                    missing = x == MISSING
                else:
                    missing = x != x
                if missing:
                    right = node.missing_right
                elif node.category_set >= 0:
                    right = not in_set(&category_sets[node.category_set, 0], <int> x & 255)
                else:
                    right = x > node.threshold
                at[lane] = node.left + right
                lane += 1
