# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""Passes over a tree's nodes. The children of splits[i] are the nodes 2i + 1 and 2i + 2."""

from libc.stdint cimport int32_t


def sum_up(const Py_ssize_t[::1] splits not None, double[:, ::1] totals not None):
    """Set each split's row of `totals` to the sum of its children's."""
    cdef Py_ssize_t i, a
    with nogil:
        for i in range(splits.shape[0] - 1, -1, -1):
            for a in range(totals.shape[1]):
                totals[splits[i], a] = totals[2 * i + 1, a] + totals[2 * i + 2, a]


def shrink(
    const Py_ssize_t[::1] splits not None,
    const double[:, ::1] counts not None,
    const double[::1] strengths not None,
    double[:, :, ::1] proba not None,
):
    """Write probabilities [node, strength, class] by hierarchical shrinkage.

    A child keeps N / (N + strength) of its difference from its parent, N being the parent's
    weight (Agarwal and others 2022). An empty child keeps its parent's probabilities.
    """
    cdef Py_ssize_t i, child, parent, s, a, c = counts.shape[1]
    cdef double size, own, up, down
    with nogil:
        size = weight(&counts[0, 0], c)
        for s in range(strengths.shape[0]):
            for a in range(c):
                proba[0, s, a] = counts[0, a] / size
        for i in range(splits.shape[0]):
            parent = splits[i]
            size = weight(&counts[parent, 0], c)
            for child in range(2 * i + 1, 2 * i + 3):
                own = weight(&counts[child, 0], c)
                for s in range(strengths.shape[0]):
                    down = 1 / (size + strengths[s]) if own > 0 else 0
                    up = down * size / own if own > 0 else 0
                    for a in range(c):
                        proba[child, s, a] = max(
                            proba[parent, s, a] + (up * counts[child, a] - down * counts[parent, a]),
                            0.0,
                        )


def add_votes(
    const double[:, ::1] proba not None,
    const int32_t[::1] leaves not None,
    double[:, ::1] totals not None,
    const Py_ssize_t[::1] rows=None,
):
    """Add each leaf's row of `proba` to the next row of `totals`, or to the next of `rows`."""
    cdef Py_ssize_t i, a, row
    cdef bint chosen = rows is not None
    with nogil:
        for i in range(leaves.shape[0]):
            row = rows[i] if chosen else i
            for a in range(proba.shape[1]):
                totals[row, a] += proba[leaves[i], a]


cdef inline double weight(const double* counts, Py_ssize_t n) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t a
    for a in range(n):
        total += counts[a]
    return total
