# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""Growing a tree on binned rows. `_growth.py` prepares the arrays and reads the result."""

cimport cython

import numpy as np

include "_common.pxi"
include "_buffers.pxi"
include "_xlogx.pxi"
include "_impurity.pxi"
include "_search.pxi"
include "_histogram.pxi"

cdef enum:
    LEAF = -1
    ELSEWHERE = -2               # a subtree that another grower took
    COLUMN_STRIDE = BINS + 16    # off a power of two, so that classes do not share cache sets
    MAX_HISTOGRAM = 1 << 23      # counts; wider tables count one column at a time
    POLL_EVERY = 1 << 24         # cells visited between chances to stop

# A split may lose this much against its penalty: what lies below it can still pay.
cdef double LEAST_GAIN = -2

cdef packed struct Node:
    int32_t feature
    int32_t left          # the right child follows it; or a leaf's or a handed subtree's number
    uint8_t last_left
    uint8_t first_right
    uint8_t saw_missing
    uint8_t chained       # this node continues its parent's multiway split
    uint8_t goes_left[32]
    uint8_t seen[32]

NODE = np.dtype([
    ("feature", np.int32), ("left", np.int32), ("last_left", np.uint8), ("first_right", np.uint8),
    ("saw_missing", np.bool_), ("chained", np.bool_), ("goes_left", np.uint8, 32),
    ("seen", np.uint8, 32),
])

cdef struct Task:
    int32_t node
    int32_t start
    int32_t size
    int32_t depth
    int32_t chain         # the column of the multiway split being laid out, or -1
    bint spare            # that split ends in an empty leaf, for the categories it has not seen
    uint32_t* histogram


@cython.final
cdef class Grower:
    """Searches splits and grows subtrees. One thread uses one grower at a time.

    `plan` is a `Plan` of _growth.py, which keeps the arrays alive, contiguous and well typed.
    """

    cdef Search search
    cdef Data data
    cdef object plan, hand_over, poll
    cdef list owned
    cdef const double* exact_weights
    cdef int n_classes, max_depth, max_features, whole_from, hand_from
    cdef uint64_t random_state
    cdef int64_t work
    cdef int32_t* rows
    cdef int32_t* spare_rows
    cdef int32_t* features
    cdef int32_t* sizes        # [3, class]: the node's rows, then its left and right children's
    cdef uint32_t* column_counts
    cdef Split* candidates
    cdef Buffer nodes, leaves, tasks
    cdef Pool histograms

    def __cinit__(self, plan):
        cdef Search* s = &self.search
        cdef Criterion* criterion = &s.criterion
        cdef int c = len(plan.class_weight), d = len(plan.n_bins)
        rule = plan.criterion
        self.plan, self.owned, self.n_classes = plan, [], c
        self.max_depth, self.max_features = plan.max_depth, plan.max_features
        self.data.categorical = <const uint8_t*> address(plan.categorical)
        self.data.n_bins = <const int32_t*> address(plan.n_bins)
        self.data.n_columns, self.data.class_stride = d, <Py_ssize_t> d * BINS + 16
        # From this many rows, a node keeps a whole histogram, which its larger child inherits.
        self.whole_from = 2**31 - 1
        if self.max_features >= d and c * self.data.class_stride <= MAX_HISTOGRAM:
            self.whole_from = 128 + 16 * c

        criterion.n_classes, criterion.n_decisions = c, rule.costs.shape[1]
        criterion.shape, criterion.on_costs = rule.shape, rule.on_costs
        criterion.smooth, criterion.smooth_p3 = rule.smooth, rule.smooth_p3
        criterion.literal, criterion.partner = rule.literal, rule.partner
        criterion.alpha, criterion.beta, criterion.lowest = rule.alpha, rule.beta, rule.lowest
        criterion.costs = <const double*> address(rule.costs)
        criterion.class_weight = <const double*> address(plan.class_weight)
        criterion.shares = <double*> self.own(8 * (c + criterion.n_decisions))
        criterion.label_costs = <double*> self.own(8 * criterion.n_decisions)

        s.is_entropy = rule.shape == ENTROPY and not rule.on_costs and not rule.smooth
        s.gain_ratio, s.multiway = rule.gain_ratio, plan.multiway
        s.class_weighted = bool((plan.class_weight != 1).any())
        s.unit, s.penalty, s.min_leaf = plan.unit, plan.penalty, plan.min_leaf
        s.classes, s.totals = <int32_t*> self.own(4 * c), <uint32_t*> self.own(4 * c)
        s.column, s.left = <uint32_t**> self.own(8 * c), <uint32_t*> self.own(4 * c)
        s.n_left, s.n_right = <double*> self.own(8 * c), <double*> self.own(8 * c)
        s.axis = <double*> self.own(8 * c)

        self.sizes = <int32_t*> self.own(12 * c)
        self.features = <int32_t*> self.own(4 * d)
        self.column_counts = <uint32_t*> self.own(4 * c * COLUMN_STRIDE)
        self.candidates = <Split*> self.own(sizeof(Split) * (d if s.gain_ratio else 1))
        self.nodes.item_size, self.leaves.item_size = sizeof(Node), 8 * c
        self.tasks.item_size = sizeof(Task) + 8 * ((c + 1) // 2)
        self.histograms = Pool(Buffer(NULL, sizeof(uint32_t*), 0, 0), c * self.data.class_stride)

    def __dealloc__(self):
        free_pool(&self.histograms)
        free(self.nodes.items)
        free(self.leaves.items)
        free(self.tasks.items)

    cdef void* own(self, Py_ssize_t n_bytes) except NULL:
        self.owned.append(np.zeros(n_bytes // 8 + 1))
        return address(self.owned[len(self.owned) - 1])

    cdef void use(self, sample) except *:
        self.data.codes = <const uint8_t*> address(sample.codes)
        self.data.weights, self.exact_weights = NULL, NULL
        if sample.weights is not None:
            self.data.weights = <const uint32_t*> address(sample.counts)
            self.exact_weights = <const double*> address(sample.weights)
        self.rows = <int32_t*> address(sample.rows)
        self.spare_rows = <int32_t*> address(sample.spare_rows)

    def grow(self, sample, int start, const int32_t[::1] sizes not None, int depth,
             uint64_t seed, poll, hand_over=None, int hand_from=2**31 - 1, bytes counted=None):
        """Grow the subtree whose rows begin at sample.rows[start], with `sizes` rows a class.

        `poll()` is called now and then, and may raise to stop. Where both children have
        `hand_from` rows, the smaller goes to `hand_over(start, sizes, depth, counted)`, which
        returns a number for it; `counted` saves the next grower from counting those rows again.
        Returns the nodes, and the leaves' class counts.
        """
        cdef Task task = Task(0, start, np.sum(sizes), depth, -1, False, NULL)
        cdef int i
        self.use(sample)
        self.poll, self.hand_over, self.hand_from = poll, hand_over, hand_from
        self.random_state = seed
        self.nodes.length = self.leaves.length = self.tasks.length = 0
        for i in range(self.data.n_columns):
            self.features[i] = i
        if counted is not None:
            task.histogram = take(&self.histograms)
            memcpy(task.histogram, <const char*> counted, 4 * self.histograms.length)
        with nogil:
            append(&self.nodes)
            self.push(task, &sizes[0])
            while self.tasks.length:
                self.tasks.length -= 1
                task = self.top()[0]
                memcpy(self.sizes, self.top() + 1, 4 * self.n_classes)
                self.visit(task)
        counts = copy_out(&self.leaves, np.float64).reshape(-1, self.n_classes)
        return copy_out(&self.nodes, NODE), counts

    def histogram(self, sample, int start, const int32_t[::1] sizes not None):
        """Count the rows that `grow` would take, as an array [class, column, bin]."""
        counts = np.zeros((self.n_classes, self.data.class_stride), dtype=np.uint32)
        cdef uint32_t* histogram = <uint32_t*> address(counts)
        self.use(sample)
        with nogil:
            self.count(start, &sizes[0], 1, histogram)
        return counts[:, :self.data.n_columns * BINS].reshape(self.n_classes, -1, BINS)

    def split(self, histogram, int depth):
        """Return the node that `grow` would make of a histogram's rows, or None for a leaf.

        Its `left` is 0. Multiway splits and `max_features` need the rows themselves.
        """
        cdef Search* s = &self.search
        cdef Split split
        cdef Node node
        cdef int i
        counts = np.zeros((self.n_classes, self.data.class_stride), dtype=np.uint32)
        counts[:, :self.data.n_columns * BINS] = histogram.reshape(self.n_classes, -1)
        cdef Task task = Task(0, 0, 0, depth, -1, False, <uint32_t*> address(counts))
        totals = counts[:, :BINS].sum(axis=1)
        s.k = 0
        for i in np.flatnonzero(totals):
            s.classes[s.k], s.totals[s.k] = i, totals[i]
            s.k += 1
        for i in range(self.data.n_columns):
            self.features[i] = i
        if not (self.may_split(depth) and self.find_split(&task, &split)):
            return None
        memset(&node, 0, sizeof(Node))
        record(&node, &split, 0)
        return np.frombuffer((<char*> &node)[:sizeof(Node)], NODE).copy()[0]

    def masses(self, const double[:, ::1] counts not None):
        """Return size times impurity for each row of class counts; entropy is in nats."""
        cdef double[::1] result = np.empty(len(counts))
        cdef Search* s = &self.search
        cdef Mass mass
        cdef Py_ssize_t i
        for i in range(self.n_classes):
            s.classes[i] = i
        for i in range(len(counts)):
            mass = Mass(0, 0)
            add_mass(&s.criterion, &counts[i, 0], s.classes, self.n_classes, &mass)
            result[i] = mass_value(&s.criterion, mass)
        return np.asarray(result)

    # The stack of nodes to visit. A task is followed by its rows' number in each class.

    cdef inline Task* top(self) noexcept nogil:
        return <Task*> (self.tasks.items + self.tasks.length * self.tasks.item_size)

    cdef int push(self, Task task, const int32_t* sizes) except -1 nogil:
        cdef Task* slot = <Task*> append(&self.tasks)
        slot[0] = task
        memcpy(slot + 1, sizes, 4 * self.n_classes)
        return 0

    cdef void count(
        self, int32_t start, const int32_t* sizes, uint32_t sign, uint32_t* histogram
    ) noexcept nogil:
        cdef int a
        for a in range(self.n_classes):
            count_rows(
                &self.data, self.rows + start, sizes[a], sign,
                histogram + a * self.data.class_stride,
            )
            start += sizes[a]

    # One node

    cdef int visit(self, Task task) except -1 nogil:
        cdef Search* s = &self.search
        cdef Split split
        self.work += <int64_t> (task.size + 64) * self.max_features * (1 if s.is_entropy else 16)
        if self.work > POLL_EVERY:
            self.work = 0
            with gil:
                self.poll()
        self.total_classes(task)
        if task.chain >= 0 and self.peel(&task, &split):
            (<Node*> self.nodes.items)[task.node].chained = True
            return self.divide(task, &split)
        task.chain = -1
        if not self.may_split(task.depth):
            return self.make_leaf(task)
        if task.histogram == NULL and task.size >= self.whole_from:
            task.histogram = take(&self.histograms)
            self.count(task.start, self.sizes, 1, task.histogram)
        if not self.find_split(&task, &split):
            return self.make_leaf(task)
        if split.multiway:
            task.chain, task.spare = split.feature, True
            self.peel(&task, &split)
            task.spare = self.search.m < self.data.n_bins[split.feature]
        return self.divide(task, &split)

    cdef inline bint may_split(self, int depth) noexcept nogil:
        cdef Search* s = &self.search
        if s.k < 2 or depth >= self.max_depth:
            return False
        open_node(s)
        return s.total >= 2 * <uint64_t> s.min_leaf and s.to_nats != 0

    cdef void total_classes(self, Task task) noexcept nogil:
        cdef Search* s = &self.search
        cdef const int32_t* rows = self.rows + task.start
        cdef uint32_t total
        cdef int a, i
        s.k = 0
        for a in range(self.n_classes):
            if self.sizes[a] == 0:
                continue
            total = self.sizes[a]
            if self.data.weights != NULL:
                total = 0
                for i in range(self.sizes[a]):
                    total += self.data.weights[rows[i]]
                rows += self.sizes[a]
            s.classes[s.k], s.totals[s.k] = a, total
            s.k += 1

    cdef inline void load_column(self, Task* task, int feature) noexcept nogil:
        cdef Search* s = &self.search
        cdef int j
        if task.histogram != NULL:
            view_histogram(s, &self.data, task.histogram, feature)
            return
        for j in range(s.k):
            s.column[j] = self.column_counts + j * COLUMN_STRIDE
        count_column(s, &self.data, self.rows + task.start, self.sizes, feature)

    cdef bint find_split(self, Task* task, Split* best) noexcept nogil:
        cdef Search* s = &self.search
        cdef Split* split = best
        cdef int i, feature, tried = 0, found = 0, d = self.data.n_columns
        cdef bint categorical
        # Entropy may split at no gain, as a parity problem needs. The others stop there.
        best.gain = LEAST_GAIN if s.is_entropy and not s.multiway else 0
        for i in range(d):
            if self.max_features < d:
                feature = i + self.draw(d - i)
                self.features[i], self.features[feature] = self.features[feature], self.features[i]
            feature = self.features[i]
            categorical = self.data.categorical[feature]
            self.load_column(task, feature)
            if s.m + s.has_missing > 1:
                tried += 1
                if s.gain_ratio:
                    split = self.candidates + found
                    split.gain = 0
                if split_column(s, categorical, split):
                    split.feature = feature
                    if s.gain_ratio:
                        split.ratio = split.gain / split_information(s, categorical, split)
                    found += 1
            if task.histogram == NULL:
                clear_column(s)
            if tried >= self.max_features and found:
                break
        if found and s.gain_ratio:
            best[0] = self.candidates[best_ratio(self.candidates, found)]
        return found

    cdef inline int draw(self, int n) noexcept nogil:
        # SplitMix64.
        self.random_state += 0x9E3779B97F4A7C15ULL
        cdef uint64_t z = self.random_state
        z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
        z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
        return <int> (((z >> 32) * <uint64_t> n) >> 32)

    cdef bint peel(self, Task* task, Split* split) noexcept nogil:
        """Split off the smallest category of a multiway split, unless that split is complete."""
        cdef Search* s = &self.search
        cdef uint32_t size, least = 0xFFFFFFFFU
        cdef int i, j, code, smallest = 0
        if task.size == 0:
            return False
        self.load_column(task, task.chain)
        record_categories(s, split)
        split.feature = task.chain
        for i in range(s.m + s.has_missing):
            code, size = s.order[i] if i < s.m else MISSING, 0
            for j in range(s.k):
                size += s.column[j][code]
            if size < least:
                least, smallest = size, code
        if task.histogram == NULL:
            clear_column(s)
        add_to_set(split.left, smallest)
        return task.spare or s.m + s.has_missing > 1

    cdef int make_leaf(self, Task task) except -1 nogil:
        cdef double* counts = <double*> append(&self.leaves)
        cdef const int32_t* rows = self.rows + task.start
        cdef Node* node = <Node*> self.nodes.items + task.node
        cdef int a, i
        node.feature, node.left = LEAF, self.leaves.length - 1
        for a in range(self.n_classes):
            if self.exact_weights == NULL:
                counts[a] = self.sizes[a]
                continue
            for i in range(self.sizes[a]):
                counts[a] += self.exact_weights[rows[i]]
            rows += self.sizes[a]
        release(&self.histograms, task.histogram)
        return 0

    cdef int divide(self, Task task, Split* split) except -1 nogil:
        cdef int32_t first = self.nodes.length
        append(&self.nodes)
        append(&self.nodes)
        record(<Node*> self.nodes.items + task.node, split, first)
        cdef int32_t n_left = self.partition(task, split)
        cdef Task small = Task(first, task.start, n_left, task.depth + 1, -1, False, NULL)
        cdef Task large = Task(
            first + 1, task.start + n_left, task.size - n_left, task.depth + 1, -1, False, NULL
        )
        cdef int32_t* small_sizes = self.sizes + self.n_classes
        cdef int32_t* large_sizes = small_sizes + self.n_classes
        cdef Py_ssize_t i
        if task.chain >= 0:
            # The rest of the chain is still the same level of the multiway tree.
            if not (<Node*> self.nodes.items)[task.node].chained:
                task.depth += 1
            small.depth = large.depth = task.depth
            large.chain, large.spare = task.chain, task.spare
        if small.size > large.size:
            small, large, small_sizes, large_sizes = large, small, large_sizes, small_sizes

        if task.histogram != NULL and large.size >= self.whole_from:
            large.histogram = task.histogram
            if self.whole_from <= small.size:
                small.histogram = take(&self.histograms)
                self.count(small.start, small_sizes, 1, small.histogram)
                for i in range(self.histograms.length):
                    large.histogram[i] -= small.histogram[i]
            else:
                self.count(small.start, small_sizes, 0xFFFFFFFFU, large.histogram)
        else:
            release(&self.histograms, task.histogram)
        # The smaller child goes first, so that at most log2(rows) histograms wait.
        self.push(large, large_sizes)
        if small.size < self.hand_from or small.chain >= 0:
            return self.push(small, small_sizes)
        return self.give_away(small, small_sizes)

    cdef int give_away(self, Task task, const int32_t* sizes) except -1 with gil:
        cdef Node* node = <Node*> self.nodes.items + task.node
        cdef Py_ssize_t a, n_bytes = 4 * self.histograms.length
        counted = None
        # So all the histograms that wait are smaller than the table's codes.
        if task.histogram != NULL and n_bytes < task.size * self.data.n_columns:
            counted = (<char*> task.histogram)[:n_bytes]
        release(&self.histograms, task.histogram)
        by_class = np.array([sizes[a] for a in range(self.n_classes)], dtype=np.int32)
        node.feature = ELSEWHERE
        node.left = self.hand_over(task.start, by_class, task.depth, counted)
        return 0

    cdef int32_t partition(self, Task task, Split* split) noexcept nogil:
        """Move the left child's rows first, keeping their order, and return their number."""
        cdef int32_t* rows = self.rows + task.start
        cdef int32_t* right = self.spare_rows + task.start
        cdef const uint8_t* codes = self.data.codes + split.feature
        cdef Py_ssize_t i, before, begin = 0, n_left = 0, d = self.data.n_columns
        cdef int32_t row
        cdef int a
        for a in range(self.n_classes):
            before = n_left
            for i in range(begin, begin + self.sizes[a]):
                if i + 2 * AHEAD < task.size:
                    prefetch(codes + rows[i + 2 * AHEAD] * d)
                row = rows[i]
                rows[n_left] = right[i - n_left] = row
                n_left += in_set(split.left, codes[row * d])
            begin += self.sizes[a]
            self.sizes[self.n_classes + a] = n_left - before
            self.sizes[2 * self.n_classes + a] = self.sizes[a] - (n_left - before)
        memcpy(rows + n_left, right, 4 * (task.size - n_left))
        return n_left


cdef void record(Node* node, Split* split, int32_t left) noexcept nogil:
    node.feature, node.left, node.saw_missing = split.feature, left, split.saw_missing
    node.last_left, node.first_right = split.last_left, split.first_right
    memcpy(node.goes_left, split.left, 32)
    memcpy(node.seen, split.seen, 32)


cdef int best_ratio(const Split* splits, int n) noexcept nogil:
    """Choose as C4.5 does: the best gain ratio among the splits of at least average gain."""
    cdef double mean = 0
    cdef int i, best = -1
    for i in range(n):
        mean += splits[i].gain / n
    for i in range(n):
        if splits[i].gain >= mean * (1 - 1e-9):
            if best < 0 or splits[i].ratio > splits[best].ratio * (1 + 1e-9):
                best = i
    return max(best, 0)
