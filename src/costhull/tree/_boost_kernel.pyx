# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""Boosted trees with a vector in each leaf.

A tree is a list of splits. Split i takes the rows of one leaf whose code in one column lies outside
a range, and moves them to the new leaf i + 1. That one test serves thresholds, missing values and
single categories, and the compiler runs it on many rows at once.
"""

from libc.math cimport exp
from libc.string cimport memcpy, memset

import numpy as np

include "_common.pxi"
include "_quad.pxi"
include "_route.pxi"

cdef enum:
    BLOCK = 2048    # rows that go through a tree together

cdef float LEAST_CURVATURE = 0.2

SPLIT = np.dtype([("column", np.int32), ("leaf", np.uint8), ("low", np.uint8), ("width", np.uint8)])

# A leaf of the tree that is growing: its sampled rows, their sums by bin, and its best split. A
# sum holds the gradient in each of two directions, and then the curvature in each.
cdef struct Leaf:
    Py_ssize_t start, stop
    Quad* histogram
    float gain
    int column, low, high


def add_trees(
    const uint8_t[:, ::1] codes not None,
    const uint8_t[::1] splits not None,
    const uint8_t[::1] sizes not None,
    const float[:, ::1] values not None,
    float[:, ::1] scores not None,
):
    """Add every tree's leaf to each row's scores. `codes` is (columns, rows).

    `splits` is the bytes of an array of SPLIT whose columns the caller has checked. `sizes` has
    each tree's number of splits, and `values` one more row than that for each. A row of `values`
    is one number, or a multiple of four.
    """
    cdef Py_ssize_t block, start, count, tree, first, i, j
    cdef Py_ssize_t n = scores.shape[0], k = scores.shape[1]
    cdef const Split* split = <const Split*> &splits[0]
    cdef const float* value
    cdef float* score
    cdef uint8_t leaves[BLOCK]
    with nogil:
        for block in range((n + BLOCK - 1) // BLOCK):
            start, first = block * BLOCK, 0
            count, score = min(<Py_ssize_t> BLOCK, n - start), &scores[start, 0]
            for tree in range(sizes.shape[0]):
                route(&codes[0, start], n, count, split + first, sizes[tree], leaves)
                value = &values[first + tree, 0]
                first += sizes[tree]
                if k == 1:
                    for i in range(count):
                        score[i] += value[leaves[i]]
                    continue
                for i in range(count):
                    for j in range(k // 4):
                        add(<Quad*> (score + i * k) + j, (<Quad*> (value + leaves[i] * k))[j])


cdef inline void add(Quad* total, Quad more) noexcept nogil:
    total[0] = plus(total[0], more)


cdef class Booster:
    """Grows one tree after another, and keeps its rows' probabilities up to date.

    `codes` is (columns, rows), with 0 for a missing value and under `n_bins` otherwise. `proba` is
    (rows, classes), filled out with zeros to a multiple of four. `luck` has twice as many uniform
    numbers as there are rows. Of two classes, the second's score must rise with a column whose
    `slopes` is 1, and fall with one at -1.
    """

    cdef const uint8_t[:, ::1] codes, by_row
    cdef const int32_t[::1] n_bins, classes, slopes
    cdef const uint8_t[::1] nominal
    cdef const float[::1] weights, luck
    cdef float[:, ::1] proba, pulls
    cdef float[::1] errors
    cdef uint8_t[::1] leaves
    cdef int32_t[::1] rows, spare, offsets
    cdef float rate, caution, ridge, penalty, sample
    cdef double total_error
    cdef int max_leaves
    cdef bint monotone
    # Whether the growing tree's first gradient is the second class's, as 1 or -1.
    cdef float toward
    # The columns that the growing tree may split.
    cdef const int32_t* columns
    cdef Py_ssize_t n_columns

    def __init__(self, codes, n_bins, nominal, slopes, classes, weights, proba, luck, pace):
        n, self.slopes, self.monotone = len(weights), slopes, slopes.any()
        self.codes, self.by_row = codes, np.ascontiguousarray(codes.T)
        self.n_bins, self.nominal, self.luck = n_bins, nominal, luck
        self.classes, self.weights, self.proba = classes, weights, proba
        self.rate, self.penalty = pace.rate, pace.penalty
        self.caution = pace.caution / weights.sum()
        self.sample, self.max_leaves = pace.sample, pace.max_leaves
        self.errors = errors = weights * (1 - proba[np.arange(n), classes])
        self.total_error = max(errors.sum(), 1e-30)
        self.pulls, self.leaves = np.empty((n, 4), dtype=np.float32), np.empty(n, dtype=np.uint8)
        self.rows, self.spare = np.empty((2, n + 1), dtype=np.int32)
        self.offsets = np.zeros(len(n_bins) + 1, dtype=np.int32)

    def grow(
        self,
        const int32_t[:, ::1] columns not None,
        const float[:, :, ::1] directions not None,
        const int64_t[::1] draws not None,
    ):
        """Grow a tree on each row of `columns`. Return the splits, their numbers, and the leaves.

        Its splits are chosen to tell each of two `directions`, which mark some classes with 1, from
        the other classes. Its rows are drawn by `luck`, from the position in `draws` on.
        """
        cdef Py_ssize_t tree, at, n_drawn, n_trees = columns.shape[0], first = 0
        cdef Py_ssize_t k = self.proba.shape[1], most = n_trees * self.max_leaves
        cdef Py_ssize_t n_bins = np.asarray(self.n_bins)[np.asarray(columns)].sum(axis=1).max()
        cdef uint8_t[::1] splits = np.empty(most * sizeof(Split), dtype=np.uint8)
        cdef uint8_t[::1] sizes = np.empty(n_trees, dtype=np.uint8)
        cdef float[:, ::1] values = np.empty((most, k), dtype=np.float32)
        cdef float[:, ::1] histograms = np.empty((self.max_leaves, 4 * n_bins), dtype=np.float32)
        cdef float[:, ::1] sums = np.empty((2, 2 * self.max_leaves * k), dtype=np.float32)
        cdef Split* made
        cdef float noise
        self.n_columns = columns.shape[1]
        with nogil:
            for tree in range(n_trees):
                self.columns, made = &columns[tree, 0], <Split*> &splits[0] + first
                for at in range(self.n_columns):
                    self.offsets[at + 1] = self.offsets[at] + self.n_bins[self.columns[at]]
                self.ridge = self.caution * self.total_error + 0.01
                self.toward = directions[tree, 0, 1] - directions[tree, 0, 0]
                n_drawn = self.draw(&self.luck[draws[tree]])
                noise = self.pull(n_drawn, &directions[tree, 0, 0], &directions[tree, 1, 0])
                sizes[tree] = self.shape(n_drawn, self.penalty * noise, histograms, made)
                self.settle(made, sizes[tree], sums, &values[first + tree, 0])
                self.move(sizes[tree] + 1, &values[first + tree, 0], &sums[0, 0])
                first += sizes[tree]
        return (
            np.asarray(splits).view(SPLIT)[:first].copy(),
            np.asarray(sizes),
            np.asarray(values)[: first + n_trees].copy(),
        )

    cdef Py_ssize_t draw(self, const float* luck) noexcept nogil:
        """Sample rows in proportion to their errors, and return their number."""
        cdef Py_ssize_t i, m = 0
        cdef const float* errors = &self.errors[0]
        cdef int32_t* rows = &self.rows[0]
        cdef float certain = self.total_error / self.sample
        for i in range(self.errors.shape[0]):
            rows[m] = <int32_t> i
            m += luck[i] * certain < errors[i]
        return m

    cdef float pull(self, Py_ssize_t m, const float* u, const float* v) noexcept nogil:
        """Weigh the sample's gradients up to stand for all. Return a split's gain by chance."""
        cdef Py_ssize_t i, j, row, k = self.proba.shape[1] // 4
        cdef const Quad* proba
        cdef Quad along_u, along_v, pull, squares = same(0), sums = same(1e-20)
        cdef float a, b, weight, certain = self.total_error / self.sample
        for i in range(m):
            row = self.rows[i]
            proba, along_u, along_v = <const Quad*> &self.proba[row, 0], same(0), same(0)
            for j in range(k):
                along_u = plus(along_u, times(proba[j], (<const Quad*> u)[j]))
                along_v = plus(along_v, times(proba[j], (<const Quad*> v)[j]))
            a, b, j = across(along_u), across(along_v), self.classes[row]
            weight = self.weights[row] * max(certain / self.errors[row], <float> 1)
            pull = times(same(weight), quad(u[j] - a, v[j] - b, a * (1 - a), b * (1 - b)))
            (<Quad*> &self.pulls[row, 0])[0] = pull
            squares, sums = plus(squares, times(pull, pull)), plus(sums, pull)
        return (lane(squares, 0) + lane(squares, 1)) / (lane(sums, 2) + lane(sums, 3))

    cdef int shape(
        self, Py_ssize_t m, float least_gain, float[:, ::1] room, Split* splits
    ) noexcept nogil:
        """Split the best leaf, again and again. Return the number of splits."""
        cdef Leaf leaves[BINS]
        cdef Leaf* best
        cdef Leaf* new
        cdef Leaf* small
        cdef Leaf* large
        cdef Py_ssize_t i, size = self.offsets[self.n_columns]
        cdef int n, at
        leaves[0].start, leaves[0].stop, leaves[0].histogram = 0, m, <Quad*> &room[0, 0]
        self.count(leaves)
        self.search(leaves)
        for n in range(1, self.max_leaves):
            best, new = leaves, leaves + n
            for at in range(1, n):
                if leaves[at].gain > best.gain:
                    best = leaves + at
            if not best.gain > (least_gain if n > 1 else 0):
                return n - 1
            splits[n - 1].column, splits[n - 1].leaf = best.column, best - leaves
            splits[n - 1].low, splits[n - 1].width = best.low, best.high - best.low
            if n + 1 == self.max_leaves:
                break
            new.stop = best.stop
            best.stop = new.start = self.partition(best)
            small, large = new, best
            if best.stop - best.start < new.stop - new.start:
                small, large = best, new
            large.histogram = best.histogram
            small.histogram = <Quad*> &room[n, 0]
            self.count(small)
            for i in range(size):
                large.histogram[i] = minus(large.histogram[i], small.histogram[i])
            self.search(small)
            self.search(large)
        return self.max_leaves - 1

    cdef Py_ssize_t partition(self, const Leaf* leaf) noexcept nogil:
        cdef Py_ssize_t i, kept = leaf.start, moved = 0
        cdef const uint8_t* column = &self.codes[leaf.column, 0]
        cdef int32_t* rows = &self.rows[0]
        cdef int32_t* spare = &self.spare[0]
        cdef uint8_t low = leaf.low, width = leaf.high - leaf.low
        cdef int32_t row
        cdef bint outside
        for i in range(leaf.start, leaf.stop):
            row = rows[i]
            outside = <uint8_t> (column[row] - low) > width
            rows[kept] = spare[moved] = row
            moved += outside
            kept += 1 - outside
        memcpy(rows + kept, spare, moved * sizeof(int32_t))
        return kept

    cdef void count(self, Leaf* leaf) noexcept nogil:
        cdef Py_ssize_t i, at, c = self.n_columns, width = self.by_row.shape[1]
        cdef const int32_t* offsets = &self.offsets[0]
        cdef const int32_t* columns = self.columns
        cdef const int32_t* rows = &self.rows[0]
        cdef const uint8_t* table = &self.by_row[0, 0]
        cdef const uint8_t* cells
        cdef const Quad* pulls = <const Quad*> &self.pulls[0, 0]
        cdef Quad* histogram = leaf.histogram
        cdef Quad pull
        memset(histogram, 0, offsets[c] * sizeof(Quad))
        for i in range(leaf.start, leaf.stop):
            cells, pull = table + rows[i] * width, pulls[rows[i]]
            for at in range(c):
                add(histogram + offsets[at] + cells[columns[at]], pull)

    cdef void search(self, Leaf* leaf) noexcept nogil:
        """Find the range of one column's codes whose rows gain most by a step of their own."""
        cdef int at, low, code, n, column
        cdef const Quad* histogram = leaf.histogram
        cdef Quad inside, total = same(0), ridge = same(self.ridge)
        cdef float whole, gain, best, slope, least = LEAST_CURVATURE
        cdef bint has_missing
        leaf.gain = 0
        if leaf.stop - leaf.start < 2:
            return
        for code in range(self.n_bins[self.columns[0]]):
            total = plus(total, histogram[code])
        best = whole = worth(same(0), total, ridge)
        for at in range(self.n_columns):
            column = self.columns[at]
            histogram, n = leaf.histogram + self.offsets[at], self.n_bins[column]
            slope = self.slopes[column] * self.toward
            has_missing = size_of(histogram[0]) > least / 100
            for low in range(1 + has_missing):
                inside = same(0)
                for code in range(low, n - 1):
                    inside = plus(inside, histogram[code])
                    gain = worth(inside, total, ridge)
                    if gain > best and least <= size_of(inside) <= size_of(total) - least:
                        if slope and slope * rise(inside, total, ridge) < 0:
                            continue
                        best, leaf.column, leaf.low, leaf.high = gain, column, low, code
                        # Missing values, if these rows have none, go with most of them.
                        if not has_missing and 2 * size_of(inside) < size_of(total):
                            leaf.low = min(code, 1)
            for code in range(2, n - 1 if self.nominal[column] else 0):
                gain = worth(histogram[code], total, ridge)
                if gain > best and least <= size_of(histogram[code]) <= size_of(total) - least:
                    best, leaf.column, leaf.low, leaf.high = gain, column, code, code
        leaf.gain = best - whole

    cdef void settle(
        self, const Split* splits, int n_splits, float[:, ::1] room, float* values
    ) noexcept nogil:
        """Give each leaf Newton's step for each class, from all of its rows."""
        cdef Py_ssize_t i, j, block, n = self.proba.shape[0], k = self.proba.shape[1]
        cdef Py_ssize_t apart = room.shape[1]
        cdef uint8_t* leaves = &self.leaves[0]
        cdef const float* weights = &self.weights[0]
        cdef const int32_t* classes = &self.classes[0]
        cdef const Quad* proba = <const Quad*> &self.proba[0, 0]
        cdef float* first = &room[0, 0]
        cdef float* sums
        cdef Quad share, weight
        cdef float step
        for block in range((n + BLOCK - 1) // BLOCK):
            i, j = block * BLOCK, min(<Py_ssize_t> BLOCK, n - block * BLOCK)
            route(&self.codes[0, i], n, j, splits, n_splits, leaves + i)
        # Two sets of sums, so that a row less often waits for the one before.
        memset(first, 0, 2 * apart * sizeof(float))
        for i in range(n):
            sums, weight = first + (i & 1) * apart + 2 * k * leaves[i], same(weights[i])
            for j in range(k // 4):
                share = times(weight, proba[j])
                add(<Quad*> sums + j, minus(times(weight, MARKS[mark(classes[i] - 4 * j)]), share))
                add(<Quad*> (sums + k) + j, times(share, minus(same(1), proba[j])))
            proba += k // 4
        for i in range(n_splits + 1):
            sums = first + 2 * k * i
            for j in range(k):
                step = sums[j] + sums[apart + j]
                step /= sums[k + j] + sums[apart + k + j] + self.ridge
                values[i * k + j] = self.rate * max(-1, min(step, 1))
        if self.monotone:
            self.bound(splits, n_splits, first, apart, values)

    cdef void bound(
        self, const Split* splits, int n_splits, const float* sums, Py_ssize_t apart, float* values
    ) noexcept nogil:
        """Pass bounds on the log-odds down the splits, so that monotone columns stay so."""
        cdef float lows[BINS]
        cdef float highs[BINS]
        cdef float middles[BINS]
        cdef float sizes[BINS]
        cdef float means[BINS]
        cdef int at, old, slope
        for at in range(n_splits + 1):
            means[at] = values[4 * at + 1] - values[4 * at]
            sizes[at] = sums[8 * at + 5] + sums[apart + 8 * at + 5] + 1e-6
        for at in range(n_splits, 0, -1):
            old = splits[at - 1].leaf
            middles[at] = (means[old] + means[at]) / 2
            sizes[old] += sizes[at]
            means[old] += (means[at] - means[old]) * sizes[at] / sizes[old]
        lows[0], highs[0] = -2, 2
        for at in range(1, n_splits + 1):
            old, slope = splits[at - 1].leaf, self.slopes[splits[at - 1].column]
            lows[at], highs[at] = lows[old], highs[old]
            # The rows that move have the higher codes.
            if slope > 0:
                lows[at] = highs[old] = max(lows[old], min(middles[at], highs[old]))
            elif slope < 0:
                highs[at] = lows[old] = max(lows[old], min(middles[at], highs[old]))
        for at in range(n_splits + 1):
            means[at] = max(lows[at], min(values[4 * at + 1] - values[4 * at], highs[at]))
            values[4 * at], values[4 * at + 1] = -means[at] / 2, means[at] / 2

    cdef void move(self, int n_leaves, const float* values, float* factors) noexcept nogil:
        """Multiply each row's odds by its leaf's, which is cheaper than starting from scores."""
        cdef Py_ssize_t i, j, k = self.proba.shape[1] // 4
        cdef const uint8_t* leaves = &self.leaves[0]
        cdef const float* weights = &self.weights[0]
        cdef const int32_t* classes = &self.classes[0]
        cdef float* errors = &self.errors[0]
        cdef Quad* proba = <Quad*> &self.proba[0, 0]
        cdef const Quad* factor
        cdef Quad total
        cdef double total_error = 1e-30
        for i in range(4 * k * n_leaves):
            factors[i] = <float> exp(values[i])
        for i in range(self.proba.shape[0]):
            factor, total = <const Quad*> factors + leaves[i] * k, same(0)
            for j in range(k):
                total = plus(total, times(proba[j], factor[j]))
            total = same(1 / across(total))
            for j in range(k):
                # The least bit more keeps it from the tiny numbers that processors are slow at.
                proba[j] = plus(times(times(proba[j], factor[j]), total), same(1e-12))
            errors[i] = weights[i] * (1 - (<float*> proba)[classes[i]])
            total_error += errors[i]
            proba += k
        self.total_error = max(total_error, 1e-30)


# Which of four classes a row has, or none.
cdef Quad MARKS[5]
MARKS[0], MARKS[1], MARKS[2] = quad(1, 0, 0, 0), quad(0, 1, 0, 0), quad(0, 0, 1, 0)
MARKS[3], MARKS[4] = quad(0, 0, 0, 1), same(0)


cdef inline size_t mark(Py_ssize_t position) noexcept nogil:
    return min(<size_t> position, <size_t> 4)


cdef inline float size_of(Quad sums) noexcept nogil:
    return lane(sums, 2) + lane(sums, 3)


cdef inline float worth(Quad inside, Quad total, Quad ridge) noexcept nogil:
    """Return twice the loss that two leaves' steps would save."""
    cdef Quad rest = minus(total, inside)
    cdef Quad slopes = quad(lane(inside, 0), lane(inside, 1), lane(rest, 0), lane(rest, 1))
    cdef Quad bends = quad(lane(inside, 2), lane(inside, 3), lane(rest, 2), lane(rest, 3))
    return across(over(times(slopes, slopes), plus(bends, ridge)))


cdef inline float rise(Quad inside, Quad total, Quad ridge) noexcept nogil:
    """Return by how much the first direction's step is larger outside than inside."""
    cdef Quad rest = minus(total, inside)
    cdef float more = lane(ridge, 0)
    return lane(rest, 0) / (lane(rest, 2) + more) - lane(inside, 0) / (lane(inside, 2) + more)
