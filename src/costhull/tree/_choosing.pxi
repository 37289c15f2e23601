# Choosing a split from one column's histogram.
#
# A column's slot 0 holds its missing values. A row's vector, and so a slot's, is a count of 1, its
# support, its regret under each decision, and its votes.

cdef extern from *:
    """
    static CYTHON_INLINE float quick_xlogx(float x) {
        int32_t bits, power;
        float rest, s, square;
        x = fabsf(x) + 1e-30f;
        memcpy(&bits, &x, 4);
        power = (bits - 0x3f3504f3) >> 23;
        bits -= power * 0x800000;
        memcpy(&rest, &bits, 4);
        s = (rest - 1) / (rest + 1);
        square = s * s;
        return x * (0.69314718f * power + s * (2 + square * (0.66666667f + 0.41f * square)));
    }
    """
    # Good to six digits, and the compiler runs it on several numbers at once.
    float quick_xlogx(float x) noexcept nogil

cdef enum:
    COUNT = 0
    SUPPORT = 1
    REGRETS = 2
    # The most categories that one split may name.
    MOST_LISTED = 8

cdef float NEVER = 1e30
# A rule needs a support of 1, which its rows' shares may miss by rounding.
cdef float ENOUGH = 0.999
# Where splits are judged by entropy, a named category must bring this share of the gain.
cdef float LISTING_SHARE = 0.02

cdef packed struct Split:
    int32_t column
    uint8_t goes_left[32]
    # An ordered column's last slot on the left, and the range over which that hardly matters.
    uint8_t cut, least_cut, most_cut
    uint8_t listed

# A split, with the loss by which it is ranked.
cdef struct Pick:
    Split split
    float loss

# One column of a node's histogram. `order` lists the `n` slots that have rows, missing first.
cdef struct Column:
    const float* slots
    int index, width, n_slots, n
    # The slot that cannot be named, as it stands for all rare categories, or -1.
    int nameless
    int order[BINS]


cdef inline void open_column(
    Column* column, const float* slots, int n_slots, int width
) noexcept nogil:
    cdef int slot, n = 0
    for slot in range(n_slots):
        column.order[n] = slot
        n += slots[slot * width + COUNT] > 0.5
    column.slots, column.width, column.n_slots, column.n = slots, width, n_slots, n


cdef inline void run_up(
    const Column* column, const int* order, int n, int field, float scale, float* sums
) noexcept nogil:
    """Sum one field over the first slot of `order`, the first two, and so on."""
    cdef int at
    cdef float total = 0
    for at in range(n):
        total += column.slots[order[at] * column.width + field]
        sums[at] = total * scale


cdef void cut_after(Split* split, const Column* column, const int* order, int at) noexcept nogil:
    """Send an ordered column's slots up to order[at] to the left."""
    cdef int slot, cut = (order[at] + order[at + 1] - 1) // 2
    if not order[at + 1]:
        cut = column.n_slots - 1
    memset(split, 0, sizeof(Split))
    split.column = column.index
    split.cut = split.least_cut = split.most_cut = cut
    memset(split.goes_left, 255, (cut + 1) >> 3)
    for slot in range((cut + 1) & ~7, cut + 1):
        add_to_set(split.goes_left, slot)
    split.goes_left[0] &= 254 + (order[0] == 0)


cdef float list_categories(
    Split* split, const Column* column, const float* dearer, float charge
) noexcept nogil:
    """Name a few categories for one side, given how much `dearer` each is on the left.

    Each but the first must save `charge`. Return the loss, over that of all going right.
    """
    cdef int side, at, best, listed
    cdef float sign, loss, least = NEVER
    cdef uint8_t named[32]
    for side in range(2):
        sign, loss = 1 - 2 * side, 0
        for at in range(column.n if side else 0):
            loss += dearer[at]
        memset(named, 0, 32)
        listed = 0
        while listed < min(<int> MOST_LISTED, column.n - 1):
            best = -1
            for at in range(column.n):
                if column.order[at] != column.nameless and not in_set(named, column.order[at]):
                    if best < 0 or sign * dearer[at] < sign * dearer[best]:
                        best = at
            if listed and sign * dearer[best] + charge >= 0:
                break
            loss += sign * dearer[best] + charge * (listed > 0)
            add_to_set(named, column.order[best])
            listed += 1
        if listed and loss < least:
            least, split.column, split.listed = loss, column.index, listed
            split.cut = split.least_cut = split.most_cut = 0
            for at in range(32):
                split.goes_left[at] = ~named[at] if side else named[at]
    return least


cdef void sum_left(const Column* column, const Split* split, float* left) noexcept nogil:
    cdef int at, j
    cdef const Quad* slot
    memset(left, 0, column.width * sizeof(float))
    for at in range(column.n):
        if in_set(split.goes_left, column.order[at]):
            slot = <const Quad*> (column.slots + column.order[at] * column.width)
            for j in range(column.width // 4):
                (<Quad*> left)[j] = plus((<Quad*> left)[j], slot[j])


cdef inline int missing_last(const Column* column, int* order) noexcept nogil:
    """Write the order in which missing values go right, and tell whether there are any."""
    if column.order[0]:
        return 0
    memcpy(order, column.order + 1, (column.n - 1) * sizeof(int))
    order[column.n - 1] = 0
    return 1


cdef inline int least_at(const float* losses, const float* bars, int n) noexcept nogil:
    cdef int at, best = 0
    cdef float least = losses[0] + bars[0]
    for at in range(1, n):
        if losses[at] + bars[at] < least:
            best, least = at, losses[at] + bars[at]
    return best


cdef inline void bar_thin(
    const Column* column, const int* order, float left_needs, float right_needs, float* bars
) noexcept nogil:
    """Mark with NEVER the cuts that leave either side too little support."""
    cdef int at
    cdef float total
    run_up(column, order, column.n, SUPPORT, 1, bars)
    total = bars[column.n - 1]
    for at in range(column.n - 1):
        bars[at] = 0 if (bars[at] >= left_needs) & (total - bars[at] >= right_needs) else NEVER
