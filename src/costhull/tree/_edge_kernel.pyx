# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""A sampled column's distinct values, with the weight on each."""

from libc.string cimport memcpy

import numpy as np

include "_common.pxi"


def tally_values(
    const double[::1] values not None,
    const double[::1] first not None,
    const double[::1] second not None,
):
    """Return the sorted distinct values but NaN, and the sums (2, values) of two weights on each.

    Sorting values is several times faster than sorting their indices, the more so with ties. So a
    hash table sums the weights of each value, which are looked up after the sort.
    """
    cdef Py_ssize_t i, at, m = 0, n = values.shape[0]
    cdef int bits = (2 * <object> n + 1).bit_length()
    cdef int32_t[::1] table = np.full(1 << bits, -1, dtype=np.int32)
    cdef double[::1] seen = np.empty(n + 1)
    cdef double[:, ::1] sums = np.zeros((n + 1, 2))
    cdef int32_t* slot
    with nogil:
        for i in range(n):
            if values[i] != values[i]:
                continue
            seen[m] = values[i] + 0.0  # -0 becomes 0.
            slot = find(&table[0], bits, &seen[0], seen[m])
            if slot[0] < 0:
                slot[0] = m
                m += 1
            sums[slot[0], 0] += first[i]
            sums[slot[0], 1] += second[i]
    distinct = np.sort(seen[:m])
    result = np.empty((2, m))
    cdef const double[::1] ordered = distinct
    cdef double[:, ::1] out = result
    with nogil:
        for i in range(m):
            at = find(&table[0], bits, &seen[0], ordered[i])[0]
            out[0, i], out[1, i] = sums[at, 0], sums[at, 1]
    return distinct, result


cdef inline int32_t* find(int32_t* table, int bits, const double* seen, double x) noexcept nogil:
    cdef uint64_t key
    memcpy(&key, &x, 8)
    key = ((key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL) >> (64 - bits)
    while table[key] >= 0 and seen[table[key]] != x:
        key = (key + 1) & ((1ULL << bits) - 1)
    return table + key
