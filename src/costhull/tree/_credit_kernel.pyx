# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""Sharing out what trees say of a row among its columns.

Each split on a row's path moves the mean of what the tree may yet say, and that step is credited to
the split's column. So a row's credits add up to its leaf less the root.
"""

from libc.string cimport memcpy, memset

import numpy as np

include "_common.pxi"
include "_quad.pxi"
include "_route.pxi"

cdef enum:
    WIDTH = 16      # columns whose credits are added together
    TOGETHER = 4    # bundles of trees that are added in one visit to a row's credits
    LEAVES = 256
    BUNDLE = 256    # the most leaves times scores in a bundle
    BLOCK = 2048

CREDIT_WIDTH = WIDTH


def credit_paths(
    const int32_t[::1] leaves not None,
    const int32_t[::1] parent not None,
    const int32_t[::1] place not None,
    const double[:, ::1] values not None,
    const int32_t[:, ::1] pairs not None,
    double[:, :, ::1] credits not None,
):
    """Add the steps in two of `values` (nodes, classes), on the way to each row's leaf.

    `pairs` names each row's two classes, and `credits` is (rows, places, 2). A split's column has
    its `place` there.
    """
    cdef Py_ssize_t i
    cdef int32_t node, above, a, b
    cdef double* credit
    with nogil:
        for i in range(leaves.shape[0]):
            node, a, b = leaves[i], pairs[i, 0], pairs[i, 1]
            while node:
                above = parent[node]
                credit = &credits[i, place[above], 0]
                credit[0] += values[node, a] - values[above, a]
                credit[1] += values[node, b] - values[above, b]
                node = above


def weigh_splits(
    const uint8_t[:, ::1] codes not None,
    const uint8_t[::1] splits not None,
    const uint8_t[::1] sizes not None,
    const float[:, ::1] values not None,
):
    """Return boosted trees' steps (splits, 2, scores), and the sum of their roots' means.

    A split's steps are those of the rows that stay, and that move. Means are over the rows of
    `codes`, with a little weight for every leaf. The arguments are as for `add_trees`.
    """
    cdef Py_ssize_t tree, i, j, first = 0, n = codes.shape[1], k = values.shape[1]
    cdef const Split* split = <const Split*> &splits[0]
    cdef uint8_t[::1] leaves = np.empty(n, np.uint8)
    cdef double[:, ::1] means = np.empty((LEAVES, k))
    cdef double weights[LEAVES]
    cdef double share, mean
    cdef int at, stays
    all_steps, all_roots = np.zeros((values.shape[0] - sizes.shape[0], 2, k), "f4"), np.zeros(k)
    cdef float[:, :, ::1] steps = all_steps
    cdef double[::1] roots = all_roots
    with nogil:
        for tree in range(sizes.shape[0]):
            route(&codes[0, 0], n, n, split + first, sizes[tree], &leaves[0])
            for at in range(sizes[tree] + 1):
                weights[at] = 0.25
                for j in range(k):
                    means[at, j] = values[first + tree + at, j]
            for i in range(n):
                weights[leaves[i]] += 1
            for at in range(sizes[tree] - 1, -1, -1):
                stays = split[first + at].leaf
                weights[stays] += weights[at + 1]
                share = weights[at + 1] / weights[stays]
                for j in range(k):
                    mean = means[stays, j] + share * (means[at + 1, j] - means[stays, j])
                    steps[first + at, 0, j] = <float> (means[stays, j] - mean)
                    steps[first + at, 1, j] = <float> (means[at + 1, j] - mean)
                    means[stays, j] = mean
            for j in range(k):
                roots[j] += means[0, j]
            first += sizes[tree]
    return all_steps, all_roots


def credit_trees(
    const uint8_t[:, ::1] codes not None,
    const uint8_t[::1] splits not None,
    const uint8_t[::1] sizes not None,
    const float[:, :, ::1] steps not None,
    const int32_t[:, ::1] pairs not None,
    float[:, :, ::1] credits not None,
):
    """Add boosted trees' credits for the first score of each row's pair, less its second.

    `steps` are those of `weigh_splits`; if they have one score, that is credited as it is. Column
    c's credits are at [c // WIDTH, row, c % WIDTH].
    """
    cdef Py_ssize_t n = codes.shape[1], k = steps.shape[2], n_trees = sizes.shape[0]
    cdef Py_ssize_t lane, band, tree, size, taken = 0
    cdef const Split* split = <const Split*> &splits[0]
    cdef const int32_t[::1] firsts = np.append(0, np.cumsum(sizes)).astype(np.int32)
    cdef uint8_t[:, ::1] leaves = np.zeros((TOGETHER, n + 1), np.uint8)
    cdef float[:, ::1] tables = np.empty((TOGETHER, LEAVES * k * WIDTH), np.float32)
    cdef float[::1] own = np.empty(LEAVES * k * WIDTH, np.float32)
    cdef Py_ssize_t bundles[TOGETHER + 1]
    cdef bint used
    with nogil:
        while taken < n_trees and n:
            # Small trees are bundled, and a row's leaves in all of them are one number.
            for lane in range(TOGETHER):
                bundles[lane], size = taken, 1
                memset(&leaves[lane, 0], 0, n)
                while taken < n_trees and (size == 1 or size * (sizes[taken] + 1) * k <= BUNDLE):
                    bundle(codes, split + firsts[taken], sizes[taken], size, &leaves[lane, 0])
                    size *= sizes[taken] + 1
                    taken += 1
            bundles[TOGETHER] = taken
            for band in range(credits.shape[0]):
                used = False
                for lane in range(TOGETHER):
                    size = 1
                    memset(&tables[lane, 0], 0, k * WIDTH * sizeof(float))
                    for tree in range(bundles[lane], bundles[lane + 1]):
                        used |= tabulate(
                            split + firsts[tree], sizes[tree],
                            &steps[0, 0, 0] + 2 * k * firsts[tree], k, band * WIDTH, &own[0],
                        )
                        widen(<Quad*> &tables[lane, 0], size, <Quad*> &own[0], sizes[tree], k)
                        size *= sizes[tree] + 1
                if used:
                    look_up(tables, leaves, pairs, k, <Quad*> &credits[band, 0, 0])


cdef inline void bundle(
    const uint8_t[:, ::1] codes, const Split* splits, int n_splits, uint8_t size, uint8_t* leaves
) noexcept nogil:
    """Add `size` times each row's leaf in one more tree."""
    cdef Py_ssize_t i, count, start = 0, n = codes.shape[1]
    cdef uint8_t own[BLOCK]
    while start < n:
        count = min(<Py_ssize_t> BLOCK, n - start)
        route(&codes[0, start], n, count, splits, n_splits, own)
        for i in range(count):
            leaves[start + i] += size * own[i]
        start += count


cdef inline void widen(
    Quad* table, Py_ssize_t size, const Quad* own, int n_splits, Py_ssize_t k
) noexcept nogil:
    """Turn the credits of a bundle's `size` leaves into those with each leaf of one more tree."""
    cdef Py_ssize_t leaf, old, j, step = k * (WIDTH // 4)
    for leaf in range(n_splits, -1, -1):
        for old in range(size):
            for j in range(step):
                table[(leaf * size + old) * step + j] = plus(
                    table[old * step + j], own[leaf * step + j]
                )


cdef bint tabulate(
    const Split* splits, int n_splits, const float* steps, Py_ssize_t k, Py_ssize_t first_column,
    float* table,
) noexcept nogil:
    """Fill in each leaf's credits (scores, WIDTH), and tell whether the tree splits the band."""
    cdef Py_ssize_t j, column, size = k * WIDTH
    cdef int at
    cdef float* stays
    cdef float* moves
    cdef bint used = False
    memset(table, 0, size * sizeof(float))
    for at in range(n_splits):
        stays, moves = table + splits[at].leaf * size, table + (at + 1) * size
        memcpy(moves, stays, size * sizeof(float))
        column = splits[at].column - first_column
        if 0 <= column < WIDTH:
            used = True
            for j in range(k):
                stays[j * WIDTH + column] += steps[2 * k * at + j]
                moves[j * WIDTH + column] += steps[2 * k * at + k + j]
    return used


cdef inline void look_up(
    const float[:, ::1] tables, const uint8_t[:, ::1] leaves, const int32_t[:, ::1] pairs,
    Py_ssize_t k, Quad* credit,
) noexcept nogil:
    cdef Py_ssize_t i, j, a, b, n = pairs.shape[0], size = k * (WIDTH // 4)
    cdef const uint8_t* leaf = &leaves[0, 0]
    cdef const Quad* table = <const Quad*> &tables[0, 0]
    cdef const Quad* p
    cdef const Quad* q
    cdef const Quad* r
    cdef const Quad* s
    if k == 1:
        for i in range(n):
            p, q = table + 4 * leaf[i], table + 4 * (LEAVES + leaf[n + 1 + i])
            r = table + 4 * (2 * LEAVES + leaf[2 * (n + 1) + i])
            s = table + 4 * (3 * LEAVES + leaf[3 * (n + 1) + i])
            for j in range(4):
                credit[4 * i + j] = plus(credit[4 * i + j], total(p, q, r, s, j))
        return
    for i in range(n):
        p, q = table + size * leaf[i], table + size * (LEAVES + leaf[n + 1 + i])
        r = table + size * (2 * LEAVES + leaf[2 * (n + 1) + i])
        s = table + size * (3 * LEAVES + leaf[3 * (n + 1) + i])
        a, b = 4 * pairs[i, 0], 4 * pairs[i, 1]
        for j in range(4):
            credit[4 * i + j] = plus(
                credit[4 * i + j], minus(total(p, q, r, s, a + j), total(p, q, r, s, b + j))
            )


cdef inline Quad total(
    const Quad* p, const Quad* q, const Quad* r, const Quad* s, Py_ssize_t at
) noexcept nogil:
    return plus(plus(p[at], q[at]), plus(r[at], s[at]))
