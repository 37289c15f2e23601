# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""Sorting row numbers by a small key, such as a class or a node."""

import numpy as np

include "_common.pxi"


def sort_rows(const small[::1] keys not None, const int32_t[::1] groups not None, int n_groups):
    """Return the rows in the order of their groups, and where each group ends.

    `groups` has each key's group. A key past its end, or of the group `n_groups`, is left out.
    """
    cdef Py_ssize_t i, n_keys = groups.shape[0]
    cdef int32_t group
    sizes = np.zeros(n_groups + 1, dtype=np.intp)
    cdef Py_ssize_t[::1] at = sizes
    with nogil:
        for i in range(keys.shape[0]):
            at[groups[keys[i]] if <size_t> keys[i] < <size_t> n_keys else n_groups] += 1
    ends = np.cumsum(sizes[:n_groups])
    at = np.append(0, ends)
    # The rows that are left out all land on one spare place, which saves a branch.
    rows = np.empty(at[n_groups] + 1, dtype=np.int32)
    cdef int32_t[::1] out = rows
    with nogil:
        for i in range(keys.shape[0]):
            group = groups[keys[i]] if <size_t> keys[i] < <size_t> n_keys else n_groups
            out[at[group]] = i
            at[group] += group != n_groups
    return rows[:at[n_groups]], ends
