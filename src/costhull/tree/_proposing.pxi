# The splits that are worth a search beneath them, from a node's histogram.

cdef class Proposer:
    """Ranks splits by the entropy of the rows' votes, which looks further ahead than cost does.

    A node's loss is its least regret. With one decision it is that plus the votes' entropy. With
    no votes, the regrets serve for them. With monotone columns the decisions are in order, from
    that for rows of the first class, and a node may choose only from the `least` to the `most`.
    """

    cdef const int32_t[::1] offsets, nameless, directions
    cdef const uint8_t[::1] nominal
    cdef float[::1] scratch
    cdef Buffer picks
    cdef Py_ssize_t size
    cdef int n_columns, width, n_decisions, votes, n_votes, least, most
    cdef float listing
    # About how many quick steps it has taken, by which a caller can tell what effort it can afford.
    cdef readonly double work

    def __init__(self, table, int width, int n_decisions, int n_votes):
        self.offsets, self.nominal, self.nameless = table.offsets, table.nominal, table.nameless
        self.n_columns, self.width, self.n_decisions = len(table.nominal), width, n_decisions
        self.votes, self.n_votes = REGRETS + n_decisions * (n_votes > 0), n_votes or n_decisions
        self.directions, self.least, self.most = table.directions, 0, n_decisions - 1
        self.size = <Py_ssize_t> self.offsets[self.n_columns] * width
        self.scratch = np.empty(2 * width, dtype=np.float32)
        self.picks.item_size = sizeof(Pick)

    def __dealloc__(self):
        free(self.picks.items)

    cdef float entropy(self, const float* total) noexcept nogil:
        cdef float size = 1e-20, entropy = 0
        cdef int j
        for j in range(self.votes, self.votes + self.n_votes):
            size += total[j]
        for j in range(self.votes, self.votes + self.n_votes):
            entropy -= quick_xlogx(total[j] / size)
        return entropy * size

    cdef float loss(self, const float* total, int* decision) noexcept nogil:
        cdef int k, best = self.least
        for k in range(best + 1, self.most + 1):
            if total[REGRETS + k] < total[REGRETS + best]:
                best = k
        decision[0] = best
        return total[REGRETS + best] + (self.entropy(total) if self.n_decisions == 1 else 0)

    cdef inline void open(
        self, Column* column, const float* histogram, int index, int width
    ) noexcept nogil:
        cdef Py_ssize_t first = self.offsets[index]
        open_column(column, histogram + first * width, self.offsets[index + 1] - first, width)
        column.index, column.nameless = index, self.nameless[index]

    cdef void left_of(self, const float* histogram, const Split* split, float* left) noexcept nogil:
        cdef Column column
        self.open(&column, histogram, split.column, self.width)
        sum_left(&column, split, left)

    cdef int propose(
        self, const float* histogram, const float* total, int breadth, bint last
    ) except -1 nogil:
        """Add to `picks` the best columns' best splits, the cheapest split, and any more asked."""
        cdef Py_ssize_t at, first = self.picks.length
        cdef Column column
        cdef Pick purest, cheapest
        cdef Pick* picks
        cdef int index, decision, more = (breadth - 1) // self.n_columns - 1
        cdef float now = self.loss(total, &decision)
        cheapest.loss = NEVER
        for index in range(self.n_columns):
            self.open(&column, histogram, index, self.width)
            if column.n < 2:
                continue
            purest.loss = NEVER
            if self.nominal[index]:
                self.weigh_sets(&column, total, decision, &purest, &cheapest)
            else:
                self.weigh_cuts(&column, total, &purest, &cheapest)
            self.work += 4 * column.n * (self.n_decisions + self.n_votes + 2)
            if purest.loss < NEVER / 2 and not last:
                append(&self.picks)
                picks, at = <Pick*> self.picks.items, self.picks.length - 1
                while at > first and picks[at - 1].loss > purest.loss:
                    picks[at], at = picks[at - 1], at - 1
                picks[at] = purest
        self.picks.length = min(self.picks.length, first + max(1, breadth - 1))
        if cheapest.loss < now and (last or breadth > 1):
            self.offer(&cheapest.split, first)
        for index in range(self.n_columns if more > 0 else 0):
            self.open(&column, histogram, index, self.width)
            self.spread(&column, more + 1, first)
        return 0

    cdef int offer(self, const Split* split, Py_ssize_t first) except -1 nogil:
        cdef Py_ssize_t at
        for at in range(first, min(self.picks.length, first + self.n_columns + 1)):
            if not memcmp(&(<Pick*> self.picks.items)[at].split, split, sizeof(Split)):
                return 0
        (<Pick*> append(&self.picks)).split = split[0]
        return 0

    cdef int spread(self, const Column* column, int most, Py_ssize_t first) except -1 nogil:
        """Offer evenly spaced splits of a column: all that it has, if they are at `most` so many."""
        cdef int order[BINS]
        cdef Split split
        cdef int i, at, way, n_ways = column.n - 1
        cdef bint gaps = missing_last(column, order)
        if self.nominal[column.index]:
            n_ways = (1 << n_ways) - 1 if column.n <= MOST_LISTED and column.nameless < 0 else 0
        most = min(most, n_ways)
        for i in range(most):
            way = (2 * i + 1) * n_ways // (2 * most)
            if not self.nominal[column.index]:
                cut_after(&split, column, column.order, way)
                if gaps and way:
                    self.offer(&split, first)
                if gaps:
                    cut_after(&split, column, order, way)
            else:
                memset(&split, 0, sizeof(Split))
                for at in range(column.n):
                    if (way + 1) >> at & 1:
                        add_to_set(split.goes_left, column.order[at])
                        split.listed += 1
                split.column, split.listed = column.index, min(split.listed, column.n - split.listed)
            self.offer(&split, first)
        return 0

    cdef void entropies(
        self, const Column* column, const int* order, const float* total, float* losses
    ) noexcept nogil:
        """Write both sides' entropy for a cut after each slot of `order`."""
        cdef float sums[BINS]
        cdef float sizes[BINS]
        cdef int at, j, n = column.n - 1
        cdef float share, size = 1e-20
        for j in range(self.votes, self.votes + self.n_votes):
            size += total[j]
        for at in range(n):
            losses[at] = sizes[at] = 0
        for j in range(self.votes, self.votes + self.n_votes):
            share = total[j] / size
            if share > 1e-4:
                run_up(column, order, n, j, 1 / size, sums)
                for at in range(n):
                    losses[at] -= quick_xlogx(sums[at]) + quick_xlogx(share - sums[at])
                    sizes[at] += sums[at]
        for at in range(n):
            losses[at] = size * (losses[at] + quick_xlogx(sizes[at]) + quick_xlogx(1 - sizes[at]))

    cdef void weigh_cuts(
        self, const Column* column, const float* total, Pick* purest, Pick* cheapest
    ) noexcept nogil:
        cdef int other[BINS]
        cdef float bars[BINS]
        cdef float sums[BINS]
        cdef float losses[BINS]
        cdef float rights[BINS]
        cdef const int* order
        cdef int way, at, k, n = column.n - 1
        cdef float whole
        for way in range(1 + missing_last(column, other)):
            order = <const int*> other if way else <const int*> column.order
            bar_thin(column, order, ENOUGH, ENOUGH, bars)
            if self.directions[column.index]:
                self.bar_reversals(column, order, total, bars)
            self.entropies(column, order, total, losses)
            keep_least(purest, column, order, losses, bars)
            if self.n_decisions == 1:
                continue
            for at in range(n):
                losses[at] = rights[at] = NEVER
            for k in range(REGRETS + self.least, REGRETS + self.most + 1):
                run_up(column, order, n, k, 1, sums)
                whole = total[k]
                for at in range(n):
                    losses[at] = min(sums[at], losses[at])
                    rights[at] = min(whole - sums[at], rights[at])
            for at in range(n):
                losses[at] += rights[at]
            keep_least(cheapest, column, order, losses, bars)

    cdef void bar_reversals(
        self, const Column* column, const int* order, const float* total, float* bars
    ) noexcept nogil:
        """Mark the cuts of a monotone column whose sides lean the wrong way."""
        cdef float counts[BINS]
        cdef float firsts[BINS]
        cdef float lasts[BINS]
        cdef int at, n = column.n - 1
        cdef float usual = (total[REGRETS + self.least] - total[REGRETS + self.most]) / total[COUNT]
        run_up(column, order, n, COUNT, usual, counts)
        run_up(column, order, n, REGRETS + self.least, 1, firsts)
        run_up(column, order, n, REGRETS + self.most, 1, lasts)
        for at in range(n):
            if self.directions[column.index] * (firsts[at] - lasts[at] - counts[at]) > 0:
                bars[at] = NEVER

    cdef void weigh_sets(
        self, const Column* column, const float* total, int best, Pick* purest, Pick* cheapest
    ) noexcept nogil:
        cdef float dearer[BINS]
        cdef const float* slot
        cdef Pick pick
        cdef int a, b, at
        self.purest_set(column, total, purest)
        for a in range(self.least, self.most + 1):
            for b in range(self.least, a):
                if self.n_decisions > 6 and a != best and b != best:
                    continue
                for at in range(column.n):
                    slot = column.slots + column.order[at] * self.width + REGRETS
                    dearer[at] = slot[a] - slot[b]
                pick.loss = list_categories(&pick.split, column, dearer, self.listing)
                pick.loss += total[REGRETS + b]
                if pick.loss < cheapest.loss and self.sides(column, &pick.split, total):
                    cheapest[0] = pick

    cdef bint sides(self, const Column* column, const Split* split, const float* total) noexcept nogil:
        """Put both sides' sums in `scratch`, and tell whether each has support enough."""
        cdef float* left = &self.scratch[0]
        cdef int j
        sum_left(column, split, left)
        for j in range(column.width):
            left[column.width + j] = total[j] - left[j]
        return min(left[SUPPORT], left[column.width + SUPPORT]) >= ENOUGH

    cdef void purest_set(self, const Column* column, const float* total, Pick* purest) noexcept nogil:
        """Cut the categories by their share of the commonest vote, then move them (Chou 1991)."""
        cdef int order[BINS]
        cdef float keys[BINS]
        cdef float dearer[BINS]
        cdef float bars[BINS]
        cdef float* left = &self.scratch[0]
        cdef float* right = left + self.width
        cdef const float* slot
        cdef int i, at, j, top = self.votes, stop = self.votes + self.n_votes
        cdef float key, size, other, gain, whole = self.entropy(total)
        cdef Pick pick
        for j in range(self.votes, stop):
            top = j if total[j] > total[top] else top
        for i in range(column.n):
            slot, size, at = column.slots + column.order[i] * self.width, 1e-20, i
            for j in range(self.votes, stop):
                size += slot[j]
            key = slot[top] / size
            while at and keys[at - 1] > key:
                keys[at], order[at], at = keys[at - 1], order[at - 1], at - 1
            keys[at], order[at] = key, column.order[i]
        bar_thin(column, order, ENOUGH, ENOUGH, bars)
        self.entropies(column, order, total, keys)
        memset(&pick, 0, sizeof(Pick))
        for at in range(least_at(keys, bars, column.n - 1) + 1):
            add_to_set(pick.split.goes_left, order[at])
        for i in range(3):
            if self.sides(column, &pick.split, total):
                pick.loss = self.entropy(left) + self.entropy(right)
            else:
                return
            gain = whole - pick.loss
            pick.loss += LISTING_SHARE * gain * (pick.split.listed - 1)
            if i and pick.loss < purest.loss:
                purest[0] = pick
            if i == 1 + (self.n_votes > 2):
                return
            size = other = 1e-20
            for j in range(self.votes, stop):
                size, other = size + left[j], other + right[j]
            memset(dearer, 0, column.n * sizeof(float))
            for j in range(self.votes, stop):
                if total[j] > 0:
                    key = log((max(right[j], 0) / other + 1e-3) / (max(left[j], 0) / size + 1e-3))
                    for at in range(column.n):
                        dearer[at] += key * column.slots[column.order[at] * self.width + j]
            list_categories(&pick.split, column, dearer, LISTING_SHARE * gain)

    cdef void improve(self, Split* split, const float* histogram, float slack) noexcept nogil:
        """Replace a split by any that loses less, given how much dearer slots are on the left."""
        cdef int other[BINS]
        cdef float bars[BINS]
        cdef float losses[BINS]
        cdef float total[4]
        cdef const int* order
        cdef Column column
        cdef Pick best, pick
        cdef int index, way, at
        self.open(&column, histogram, split.column, 4)
        memset(pick.split.goes_left, 255, 32)
        sum_left(&column, &pick.split, total)
        sum_left(&column, split, losses)
        best.split = split[0]
        # A gain by rounding alone must not move it.
        best.loss = losses[REGRETS] + self.listing * max(split.listed - 1, 0) - slack / 1000
        for index in range(self.n_columns):
            self.open(&column, histogram, index, 4)
            # Only a monotone column's own split has subtrees that are known to be in order.
            if column.n < 2 or (self.directions[index] and index != split.column):
                continue
            if self.nominal[index]:
                for at in range(column.n):
                    losses[at] = column.slots[4 * column.order[at] + REGRETS]
                pick.loss = list_categories(&pick.split, &column, losses, self.listing)
                if pick.loss < best.loss and self.sides(&column, &pick.split, total):
                    best = pick
                continue
            for way in range(1 + missing_last(&column, other)):
                order = <const int*> other if way else <const int*> column.order
                bar_thin(&column, order, ENOUGH, ENOUGH, bars)
                run_up(&column, order, column.n - 1, REGRETS, 1, losses)
                keep_least(&best, &column, order, losses, bars)
        split[0] = best.split


cdef inline void keep_least(
    Pick* pick, const Column* column, const int* order, const float* losses, const float* bars
) noexcept nogil:
    # Missing values alone always go right.
    cdef int at = order[0] == 0
    if at == column.n - 1:
        return
    at += least_at(losses + at, bars + at, column.n - 1 - at)
    if losses[at] + bars[at] < pick.loss:
        pick.loss = losses[at] + bars[at]
        cut_after(&pick.split, column, order, at)


cdef void widen(Split* split, const float* slots, int n_slots, float slack) noexcept nogil:
    """Note how far a cut can move either way before it has lost `slack`."""
    cdef float lost = 0
    split.least_cut = split.most_cut = split.cut
    if split.cut == n_slots - 1:
        return
    while split.least_cut > 1 and lost - slots[4 * split.least_cut + REGRETS] <= slack:
        lost -= slots[4 * split.least_cut + REGRETS]
        split.least_cut -= 1
    lost = 0
    while split.most_cut < n_slots - 2 and lost + slots[4 * split.most_cut + 4 + REGRETS] <= slack:
        lost += slots[4 * split.most_cut + 4 + REGRETS]
        split.most_cut += 1
