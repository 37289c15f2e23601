# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, autotestdict=False
"""The search for the cheapest tree of each size.

Each row carries its regret under each decision, so a tree's cost is a sum. A node tries a few
splits, and returns its cheapest subtree for every number of rules; two children share a number by
knapsack. `refine` then chooses each split again with its subtrees fixed (Carreira-Perpiñán and
Tavallali 2018).
"""

from libc.math cimport log, pow
from libc.string cimport memcmp, memcpy

import numpy as np

include "_common.pxi"
include "_quad.pxi"
include "_buffers.pxi"
include "_choosing.pxi"
include "_proposing.pxi"

# A tree is an array of these, level by level. A leaf's column is -1.
cdef packed struct Node:
    Split split
    int32_t left, decision

NODE = np.dtype(
    [("column", np.int32), ("goes_left", np.uint8, 32)]
    + [(name, np.uint8) for name in ("cut", "least_cut", "most_cut", "listed")]
    + [("left", np.int32), ("decision", np.int32)]
)

# A searched node has an entry for its best subtree of each size from 1, which forks or is a leaf.
cdef struct Solved:
    Py_ssize_t first
    int length, decision

cdef struct Entry:
    double loss
    int fork, left_size

cdef struct Fork:
    Split split
    int sides[2]

# Some rows, with their sums, and their histogram unless they will not be split.
cdef struct Part:
    Py_ssize_t start, stop
    float* total
    float* histogram


cdef class Searcher(Proposer):
    """Searches one table. `codes` is (rows, columns), in slots, and `vectors` (rows, width)."""

    cdef const uint8_t[:, ::1] codes
    cdef const float[:, ::1] vectors
    cdef int32_t[::1] rows, spare
    cdef const Node* guide
    cdef Buffer solved, entries, forks, drafts
    cdef Pool histograms, totals
    cdef int max_depth
    cdef double charge
    cdef bint keeps_guide, moves

    def __init__(self, table, vectors, int n_decisions, int n_votes, int max_depth):
        Proposer.__init__(self, table, vectors.shape[1], n_decisions, n_votes)
        self.codes, self.vectors, self.max_depth = table.codes, vectors, max_depth
        self.rows, self.spare = np.empty((2, len(vectors) + 1), dtype=np.int32)
        self.solved.item_size, self.forks.item_size = sizeof(Solved), sizeof(Fork)
        self.entries.item_size = self.drafts.item_size = sizeof(Entry)
        self.histograms.arrays.item_size = self.totals.arrays.item_size = sizeof(void*)
        self.histograms.length, self.totals.length = self.size, 2 * self.width

    def __dealloc__(self):
        free(self.solved.items)
        free(self.entries.items)
        free(self.forks.items)
        free(self.drafts.items)
        free_pool(&self.histograms)
        free_pool(&self.totals)

    def solve(
        self, guide, int most_rules, double charge, float listing, double effort, bint keep=False
    ):
        """Return the least loss found with 1 rule, 2 rules and so on, while each saves `charge`.

        `effort` is about how many greedy trees are tried. The splits of a `guide` are tried too,
        with that effort at each, and with `keep` they are the only ones tried there. A named
        category beyond a split's first adds `listing` to the loss, and so do six splits above it.
        """
        cdef Part root
        cdef Solved found
        cdef int at
        self.guide, self.keeps_guide = <const Node*> address(guide), keep
        self.charge, self.listing = charge, listing
        self.solved.length = self.entries.length = self.forks.length = self.drafts.length = 0
        self.begin(&root)
        with nogil:
            root.total = <float*> take(&self.totals)
            root.histogram = <float*> take(&self.histograms)
            self.count(&root)
            for at in range(self.offsets[1]):
                add_vector(root.total, root.histogram + at * self.width, self.width)
            at = self.search(&root, 0, most_rules, effort, 0)
            release(&self.histograms, <uint32_t*> root.histogram)
            release(&self.totals, <uint32_t*> root.total)
        found = (<Solved*> self.solved.items)[at]
        return np.array([self.entry(found.first + at).loss for at in range(found.length)])

    def tree(self, int size):
        """Return the last search's tree with this many rules."""
        nodes = np.zeros(2 * size - 1, dtype=NODE)
        cdef Node* node = <Node*> address(nodes)
        cdef Solved found
        cdef Entry* entry
        cdef Fork* fork
        pending = [(self.solved.length - 1, size)]
        for index, size in pending:
            found = (<Solved*> self.solved.items)[<Py_ssize_t> index]
            if not 1 <= size <= found.length:
                raise IndexError(size)
            node.split.column, node.decision = -1, found.decision
            if size > 1:
                entry = self.entry(found.first + size - 1)
                fork = <Fork*> self.forks.items + entry.fork
                node.split, node.left = fork.split, len(pending)
                pending.append((fork.sides[0], entry.left_size))
                pending.append((fork.sides[1], size - entry.left_size))
            node += 1
        return nodes

    def refine(self, nodes, float listing, float slack, bint moves):
        """Note how far each cut can go for `slack`, having first, if it `moves`, chosen it again."""
        cdef Part root
        cdef Node* tree = <Node*> address(nodes)
        cdef float[:, ::1] room = np.empty((self.offsets[self.n_columns], 4), dtype=np.float32)
        self.listing, self.moves = listing, moves
        self.begin(&root)
        with nogil:
            self.rechoose(tree, 0, root, <Quad*> &room[0, 0], slack)

    cdef begin(self, Part* root):
        root.start, root.stop = 0, self.codes.shape[0]
        np.asarray(self.rows)[: root.stop] = np.arange(root.stop)

    cdef inline Entry* entry(self, Py_ssize_t at) noexcept nogil:
        return <Entry*> self.entries.items + at

    cdef bint opens(self, const float* total, int depth, int budget, int guide) noexcept nogil:
        """Tell whether a split of some rows could pay."""
        cdef int decision
        if budget < 2 or depth >= self.max_depth or (self.least == self.most and self.n_decisions > 1):
            return False
        if self.keeps_guide and self.splits(guide):
            return True
        return total[SUPPORT] >= 2 * ENOUGH and self.loss(total, &decision) > self.charge

    cdef inline bint splits(self, int guide) noexcept nogil:
        return guide >= 0 and self.guide[guide].split.column >= 0

    cdef int search(
        self, const Part* part, int depth, int budget, double effort, int guide
    ) except -1 nogil:
        """Return the number of the node that holds these rows' best subtrees."""
        cdef Py_ssize_t at, first_draft = self.drafts.length, first_pick = self.picks.length
        cdef int decision, length = 1, breadth = 1
        cdef Entry* best = <Entry*> append(&self.drafts)
        cdef Split split
        cdef Solved* solved
        cdef bint kept
        best.loss = self.loss(part.total, &decision)
        if self.opens(part.total, depth, budget, guide):
            guide = self.follow(part, guide)
            kept = self.keeps_guide and self.splits(guide)
            if self.splits(guide):
                self.fork(part, &self.guide[guide].split, depth, budget, effort, guide, first_draft)
            if effort > 0 and not kept:
                # A last split is found exactly, so the effort goes to those above it.
                if budget > 2:
                    breadth = <int> max(1.0, pow(effort, max(0.6, 1.0 / (budget - 2))) + 0.5)
                self.propose(part.histogram, part.total, breadth, budget == 2)
            effort = max(1.0, effort / max(1, self.picks.length - first_pick))
            for at in range(first_pick, self.picks.length):
                split = (<Pick*> self.picks.items)[at].split
                self.fork(part, &split, depth, budget, effort, -1, first_draft)
            self.picks.length = first_pick
            best = <Entry*> self.drafts.items + first_draft
            for at in range(1, self.drafts.length - first_draft):
                if best[at].loss + self.charge * (at + 1 - length) < best[length - 1].loss:
                    length = at + 1
        solved = <Solved*> append(&self.solved)
        solved.first, solved.length, solved.decision = self.entries.length, length, decision
        for at in range(length):
            (<Entry*> append(&self.entries))[0] = best[at]
        self.drafts.length = first_draft
        return self.solved.length - 1

    cdef int follow(self, const Part* part, int guide) noexcept nogil:
        """Pass over any splits of the guide that leave a side too thin."""
        cdef float* left = &self.scratch[0]
        while self.splits(guide):
            self.left_of(part.histogram, &self.guide[guide].split, left)
            if min(left[SUPPORT], part.total[SUPPORT] - left[SUPPORT]) >= ENOUGH:
                break
            guide = self.guide[guide].left + (2 * left[SUPPORT] < part.total[SUPPORT])
        return guide

    cdef int fork(
        self, const Part* part, const Split* split, int depth, int budget, double effort, int guide,
        Py_ssize_t first_draft,
    ) except -1 nogil:
        """Search both sides of a split, and improve the node's drafts by what they give."""
        cdef Part sides[2]
        cdef int guides[2]
        cdef int bests[2]
        cdef Fork made
        cdef int side, small, step, n_steps = 1, low = 0, least = self.least, most = self.most
        cdef int direction = self.directions[split.column]
        cdef Py_ssize_t i
        cdef bint deeper = False
        sides[0].total = <float*> take(&self.totals)
        sides[1].total = sides[0].total + self.width
        self.left_of(part.histogram, split, sides[0].total)
        for i in range(self.width):
            sides[1].total[i] = part.total[i] - sides[0].total[i]
        if direction:
            # One side decides up to a pivot, and the other from it on. A few pivots are tried.
            for side in range(2):
                self.loss(sides[side].total, &bests[<int> (side == (direction > 0))])
            low, n_steps = bests[0], min(bests[1] - bests[0] + 1, 3)
        if n_steps > 0 and min(sides[0].total[SUPPORT], sides[1].total[SUPPORT]) >= ENOUGH:
            for side in range(2):
                guides[side] = self.guide[guide].left + side if guide >= 0 else -1
                sides[side].histogram = NULL
                deeper |= self.opens(sides[side].total, depth + 1, budget - 1, guides[side])
            if deeper:
                self.divide(part, split, sides)
                small = sides[1].total[COUNT] < sides[0].total[COUNT]
                for side in range(2):
                    sides[side].histogram = <float*> take(&self.histograms)
                self.count(&sides[small])
                subtract(sides[1 - small].histogram, part.histogram, sides[small].histogram, self.size)
                self.work += self.size
            made.split = split[0]
            for step in range(n_steps):
                for side in range(2):
                    if direction and side == (direction > 0):
                        self.least = low + step * (bests[1] - low) // max(n_steps - 1, 1)
                    elif direction:
                        self.most = low + step * (bests[1] - low) // max(n_steps - 1, 1)
                    made.sides[side] = self.search(
                        &sides[side], depth + 1, budget - 1 if deeper else 1, effort, guides[side]
                    )
                    self.least, self.most = least, most
                self.share(&made, depth, budget, first_draft, self.keeps_guide and guide >= 0)
            for side in range(2):
                release(&self.histograms, <uint32_t*> sides[side].histogram)
        release(&self.totals, <uint32_t*> sides[0].total)
        return 0

    cdef int share(
        self, const Fork* made, int depth, int budget, Py_ssize_t first, bint kept
    ) except -1 nogil:
        """Share every number of rules between a fork's sides."""
        cdef Solved left = (<Solved*> self.solved.items)[made.sides[0]]
        cdef Solved right = (<Solved*> self.solved.items)[made.sides[1]]
        cdef double loss, listing = self.listing * (max(made.split.listed - 1, 0) + depth / 6.0)
        cdef Entry* draft
        cdef int i, j
        (<Fork*> append(&self.forks))[0] = made[0]
        while self.drafts.length - first < min(budget, left.length + right.length):
            (<Entry*> append(&self.drafts)).loss = NEVER
        if kept:
            (<Entry*> self.drafts.items)[first].loss = NEVER
        for i in range(left.length):
            for j in range(min(right.length, budget - i - 1)):
                loss = self.entry(left.first + i).loss + self.entry(right.first + j).loss + listing
                draft = <Entry*> self.drafts.items + first + i + j + 1
                if loss < draft.loss:
                    draft.loss, draft.fork, draft.left_size = loss, self.forks.length - 1, i + 1
        return 0

    cdef void divide(self, const Part* part, const Split* split, Part* sides) noexcept nogil:
        cdef Py_ssize_t i, kept = part.start, moved = 0, d = self.n_columns
        cdef const uint8_t* column = &self.codes[0, split.column]
        cdef int32_t* rows = &self.rows[0]
        cdef int32_t* spare = &self.spare[0]
        cdef int32_t row
        cdef bint left
        for i in range(part.start, part.stop):
            row = rows[i]
            left = in_set(split.goes_left, column[row * d])
            rows[kept] = spare[moved] = row
            kept += left
            moved += 1 - left
        memcpy(rows + kept, spare, moved * sizeof(int32_t))
        sides[0].start, sides[0].stop = part.start, kept
        sides[1].start, sides[1].stop = kept, part.stop
        self.work += 4 * (part.stop - part.start)

    cdef void count(self, const Part* part) noexcept nogil:
        cdef Py_ssize_t i, at, d = self.n_columns, width = self.width
        cdef const int32_t* offsets = &self.offsets[0]
        cdef const int32_t* rows = &self.rows[0]
        cdef const uint8_t* cells
        cdef const float* vector
        cdef Quad* slots = <Quad*> part.histogram
        cdef Quad only
        for i in range(part.start, part.stop):
            cells, vector = &self.codes[rows[i], 0], &self.vectors[rows[i], 0]
            if width == 4:
                only = (<const Quad*> vector)[0]
                for at in range(d):
                    slots[offsets[at] + cells[at]] = plus(slots[offsets[at] + cells[at]], only)
                continue
            for at in range(d):
                add_vector(part.histogram + (offsets[at] + cells[at]) * width, vector, width)
        self.work += (part.stop - part.start) * (d * (width // 4 + 1) + 4)

    cdef void rechoose(
        self, Node* tree, int at, Part part, Quad* slots, float slack
    ) noexcept nogil:
        cdef Node* node = tree + at
        cdef Part sides[2]
        cdef Py_ssize_t i, j
        cdef const int32_t* offsets = &self.offsets[0]
        cdef const uint8_t* cells
        cdef const float* vector
        cdef float dearer
        cdef Quad row
        if node.split.column < 0:
            return
        memset(slots, 0, offsets[self.n_columns] * sizeof(Quad))
        for i in range(part.start, part.stop):
            cells, vector = &self.codes[self.rows[i], 0], &self.vectors[self.rows[i], 0]
            dearer = vector[REGRETS + decide(tree, node.left, cells)]
            dearer -= vector[REGRETS + decide(tree, node.left + 1, cells)]
            row = quad(1, vector[SUPPORT], dearer, 0)
            for j in range(self.n_columns):
                slots[offsets[j] + cells[j]] = plus(slots[offsets[j] + cells[j]], row)
        if self.moves:
            self.improve(&node.split, <float*> slots, slack)
        j = node.split.column
        if not self.nominal[j]:
            widen(&node.split, <float*> (slots + offsets[j]), offsets[j + 1] - offsets[j], slack)
        self.divide(&part, &node.split, sides)
        self.rechoose(tree, node.left, sides[0], slots, slack)
        self.rechoose(tree, node.left + 1, sides[1], slots, slack)


cdef inline int decide(const Node* tree, int at, const uint8_t* cells) noexcept nogil:
    while tree[at].split.column >= 0:
        at = tree[at].left + 1 - in_set(tree[at].split.goes_left, cells[tree[at].split.column])
    return tree[at].decision


cdef inline void add_vector(float* total, const float* more, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(width // 4):
        (<Quad*> total)[j] = plus((<Quad*> total)[j], (<const Quad*> more)[j])


cdef inline void subtract(
    float* rest, const float* whole, const float* part, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        rest[i] = whole[i] - part[i]
