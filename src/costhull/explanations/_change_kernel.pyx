# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""Choosing among each row's columns: its best reasons, and the next change to try."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint8_t

import numpy as np

cdef enum:
    MOST = 16


def propose(
    double[:, ::1] values not None,
    const double[::1] needs not None,
    const double[:, ::1] trust not None,
    const int32_t[::1] kinds not None,
    const double[:, ::1] effects not None,
    const double[:, ::1] lowest not None,
    const double[::1] grid not None,
    const int32_t[::1] starts not None,
    const double[::1] spreads not None,
    const uint8_t[::1] categories not None,
    int most,
    double column,
):
    """Change `values` (rows, axes) in as few columns, and by as little, as should meet `needs`.

    Axis j's values are `grid[starts[j]:starts[j + 1]]`, in order, and its last two places there
    stand for any other category and for a gap. A row's kind picks its row of `effects`, which it
    needs to lower, and of `lowest`, the least of them for each axis. It believes a column's fall by
    the factor `trust`. Return the fall that each row expects, which is 0 if `most` columns cannot
    meet its need, the columns that it changes, then -1, and the size of that change, in which each
    column counts `column` and its distance.
    """
    cdef Py_ssize_t i, j, best, n_axes = values.shape[1]
    cdef int n, taken, at, chosen
    cdef double need, total, distance, nearest, fall
    cdef const double* effect
    cdef double[::1] own = np.empty(n_axes)
    cdef double[::1] reach = np.empty(n_axes)
    cdef double reaches[MOST]
    all_falls, all_axes = np.zeros(values.shape[0]), np.full((values.shape[0], most), -1, np.int32)
    all_sizes = np.zeros(values.shape[0])
    cdef double[::1] falls = all_falls
    cdef double[::1] sizes = all_sizes
    cdef int32_t[:, ::1] axes = all_axes
    with nogil:
        for i in range(values.shape[0]):
            effect, need, best, nearest, chosen = &effects[kinds[i], 0], needs[i], -1, INFINITY, 0
            for j in range(n_axes):
                at, n = starts[j], starts[j + 1] - starts[j] - 2
                reach[j] = 0
                if trust[i, j] > 0 and n:
                    own[j] = effect_of(values[i, j], &grid[at], effect + at, n, categories[j])
                    reach[j] = (own[j] - lowest[kinds[i], j]) * trust[i, j]
            # In a loop of their own, those searches overlap, as no branch between them is in doubt.
            for j in range(n_axes):
                if reach[j] >= need:
                    at, n = starts[j], starts[j + 1] - starts[j] - 2
                    at += closest(
                        values[i, j], &grid[at], effect + at, n, spreads[j], categories[j],
                        max(own[j] - need / trust[i, j], lowest[kinds[i], j]), &distance,
                    )
                    if distance < nearest:
                        best, nearest, chosen = j, distance, at
            if best >= 0:
                values[i, best], axes[i, 0], sizes[i] = grid[chosen], best, column + nearest
                falls[i] = (own[best] - effect[chosen]) * trust[i, best]
                continue
            taken, total = 0, 0
            while taken < min(most, MOST) and total < need:
                best = 0
                for j in range(n_axes):
                    best = j if reach[j] > reach[best] else best
                if reach[best] <= 0:
                    break
                axes[i, taken], reaches[taken] = best, reach[best]
                total += reach[best]
                reach[best] = 0
                taken += 1
            if total < need:
                continue
            # Each column goes the same share of its way, and the next makes up for any excess.
            for chosen in range(taken):
                j = axes[i, chosen]
                at, n = starts[j], starts[j + 1] - starts[j] - 2
                fall = (need - falls[i]) * reaches[chosen] / total
                if fall <= 0:
                    axes[i, chosen] = -1
                    continue
                at += closest(
                    values[i, j], &grid[at], effect + at, n, spreads[j], categories[j],
                    max(own[j] - fall / trust[i, j], lowest[kinds[i], j]), &distance,
                )
                values[i, j] = grid[at]
                sizes[i] += column + distance
                falls[i] += (own[j] - effect[at]) * trust[i, j]
                total -= reaches[chosen]
    return all_falls, all_axes, all_sizes


def rank(const double[:, ::1] merits not None, int most, double slight):
    """Return each row's `most` best axes, and then -1. Of equals, the first comes first.

    An axis counts if its merit is above 0, and at least the share `slight` of the best.
    """
    cdef Py_ssize_t i, j, slot, best, n_axes = merits.shape[1]
    cdef double top, least
    cdef double[::1] left = np.empty(n_axes)
    found = np.full((merits.shape[0], most), -1, np.int32)
    cdef int32_t[:, ::1] ranked = found
    with nogil:
        for i in range(merits.shape[0]):
            for j in range(n_axes):
                left[j] = merits[i, j]
            least = 0
            for slot in range(most):
                best, top = -1, least
                for j in range(n_axes):
                    best += (j - best) * (left[j] > top)
                    top = left[j] if left[j] > top else top
                if best < 0:
                    break
                ranked[i, slot], left[best] = best, 0
                least = slight * top if slot == 0 and slight else least
    return found


cdef inline int position(double x, const double* grid, int n) noexcept nogil:
    """Return the last of n values that is at most x, or else the first."""
    cdef int half, at = 0
    while n > 1:
        half = n >> 1
        at += half * (grid[at + half] <= x)
        n -= half
    return at


cdef inline double effect_of(
    double x, const double* grid, const double* effect, int n, bint category
) noexcept nogil:
    cdef int at = position(x, grid, n)
    if x != x:
        return effect[n + 1]
    if category:
        return effect[n + (at - n) * (grid[at] == x)]
    if n == 1:
        return effect[0]
    at = min(at, n - 2)
    cdef double share = (x - grid[at]) / (grid[at + 1] - grid[at])
    share = share if share > 0 else 0
    return effect[at] + (effect[at + 1] - effect[at]) * (share if share < 1 else 1)


cdef inline int closest(
    double x, const double* grid, const double* effect, int n, double spread, bint category,
    double level, double* distance,
) noexcept nogil:
    """Return the nearest value whose effect is at most `level`; of equals, that of least effect."""
    cdef int at, up, best = 0
    if x == x and not category:
        at = position(x, grid, n)
        up = at + 1
        while at >= 0 and effect[at] > level:
            at -= 1
        while up < n and effect[up] > level:
            up += 1
        best = at if up == n or (at >= 0 and x - grid[at] <= grid[up] - x) else up
        distance[0] = fabs(grid[max(best, 0)] - x) / spread
        return max(best, 0)
    cdef double apart, least = INFINITY
    for at in range(n):
        apart = fabs(grid[at] - x)
        apart = (apart if apart < spread else spread) if effect[at] <= level else INFINITY
        if apart < least or (apart == least and effect[at] < effect[best]):
            best, least = at, apart
    distance[0] = least / spread
    return best
