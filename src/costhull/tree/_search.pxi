# The best split of one node, given each column's histogram.
#
# Counts are 32-bit integers, each worth `unit` rows, so sums and differences are exact, and a
# tree does not depend on the order in which rows, threads or workers were summed.

from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memset

cdef enum:
    EXHAUSTIVE = 7        # up to this many categories, every subset is tried
    POWER_STEPS = 24

cdef struct Split:
    double gain           # in nats x rows, less the penalty
    double ratio          # gain over split information, for gain ratio
    int feature
    int last_left         # numbers: the last occupied bin on the left
    int first_right       # and the first on the right, or MISSING
    bint saw_missing
    bint multiway
    uint8_t left[32]      # the bins that go left, MISSING among them
    uint8_t seen[32]      # categories: the bins that are occupied

cdef struct Search:
    Criterion criterion
    bint is_entropy       # plain entropy, which has scans of its own
    bint gain_ratio
    bint multiway
    bint class_weighted
    double unit
    double penalty
    uint32_t min_leaf
    # The node. j counts its k classes, and classes[j] is the class's index.
    int k
    int32_t* classes
    uint32_t* totals
    uint32_t total
    double parent         # the node's own score
    double to_nats        # multiplies a difference of scores
    double tolerance      # scores closer than this tie, and the first wins
    # The column: column[j][bin], and its m occupied bins in the order to cut them.
    uint32_t** column
    uint8_t order[BINS]
    int m
    bint has_missing
    # Scratch.
    uint32_t* left
    double* n_left
    double* n_right
    double* axis
    double scores[BINS]
    double weighted[BINS]
    uint32_t sizes[BINS]


cdef void open_node(Search* s) noexcept nogil:
    """Set what all columns share, once k, classes and totals are in place."""
    cdef Mass mass = Mass(0, 0)
    cdef double size = 0, entropy = 0, count
    cdef int j
    s.total = 0
    for j in range(s.k):
        s.total += s.totals[j]
        count = s.totals[j]
        if s.is_entropy:
            count *= s.criterion.class_weight[s.classes[j]]
        size += count
        entropy -= xlogx(count)
    entropy += xlogx(size)
    if s.is_entropy:
        s.parent, s.to_nats, s.tolerance = -entropy, s.unit, 1e-12 * (fabs(xlogx(size)) + size)
        return
    for j in range(s.k):
        s.n_left[j] = s.totals[j] * s.unit
    add_mass(&s.criterion, s.n_left, s.classes, s.k, &mass)
    s.parent = -mass_value(&s.criterion, mass)
    s.tolerance = 1e-12 * fabs(s.parent)
    # To meet the penalty, a gain counts as the same share of the node's entropy.
    s.to_nats = entropy * s.unit / fabs(s.parent) if s.parent != 0 else 0


cdef double score_left(Search* s) noexcept nogil:
    """Score the split that sends s.left to the left; higher is better."""
    cdef Mass mass = Mass(0, 0)
    cdef uint32_t size = 0
    cdef double score = 0, w, left = 0, right = 0
    cdef int j
    for j in range(s.k):
        size += s.left[j]
    if size < s.min_leaf or s.total - size < s.min_leaf:
        return -INFINITY
    if s.is_entropy and not s.class_weighted and s.total < TABLE_SIZE:
        for j in range(s.k):
            score += XLOGX[s.left[j]] + XLOGX[s.totals[j] - s.left[j]]
        return score - XLOGX[size] - XLOGX[s.total - size]
    if s.is_entropy:
        for j in range(s.k):
            w = s.criterion.class_weight[s.classes[j]]
            score += xlogx(w * s.left[j]) + xlogx(w * (s.totals[j] - s.left[j]))
            left += w * s.left[j]
            right += w * (s.totals[j] - s.left[j])
        return score - xlogx(left) - xlogx(right)
    for j in range(s.k):
        s.n_left[j] = s.left[j] * s.unit
        s.n_right[j] = (s.totals[j] - s.left[j]) * s.unit
    add_mass(&s.criterion, s.n_left, s.classes, s.k, &mass)
    add_mass(&s.criterion, s.n_right, s.classes, s.k, &mass)
    return -mass_value(&s.criterion, mass)


cdef int scan(Search* s, int cuts, bint missing_left, double* best) noexcept nogil:
    """Try a cut after each of the first `cuts` bins. Return the one that beats `best`, or -1."""
    cdef int i, j, found = -1
    cdef double score, bar = best[0] + s.tolerance
    if s.is_entropy and not s.class_weighted and s.total < TABLE_SIZE:
        return scan_table(s, cuts, missing_left, best)
    for j in range(s.k):
        s.left[j] = s.column[j][MISSING] if missing_left else 0
    if s.is_entropy and not s.class_weighted:
        return scan_screened(s, cuts, best)
    for i in range(cuts):
        for j in range(s.k):
            s.left[j] += s.column[j][s.order[i]]
        score = score_left(s)
        if score > bar:
            best[0], bar, found = score, score + s.tolerance, i
    return found


cdef int scan_screened(Search* s, int cuts, double* best) noexcept nogil:
    # Counts too large for the table, as fractional weights are, are shifted down to fit it. Scores
    # scale with the counts, and rounding one down takes less than ln(TABLE_SIZE) + 1 from its term.
    # So the table bounds each score, and only the few cuts that could win are scored exactly.
    cdef int i, j, code, shift = 0, found = -1, k = s.k
    cdef uint32_t left, size, total = s.total
    cdef uint32_t* lefts = s.left
    cdef const uint32_t* totals = s.totals
    while total >> shift >= TABLE_SIZE:
        shift += 1
    cdef double score, scale = 1.0 / (1 << shift), slack = 2 * 12.1 * k + 1
    cdef double bar = best[0] * scale - slack
    for i in range(cuts):
        code, size, score = s.order[i], 0, 0
        for j in range(k):
            lefts[j] = left = lefts[j] + s.column[j][code]
            size += left
            score += XLOGX[left >> shift] + XLOGX[(totals[j] - left) >> shift]
        if score - XLOGX[size >> shift] - XLOGX[(total - size) >> shift] > bar:
            score = score_left(s)
            if score > best[0] + s.tolerance:
                best[0], bar, found = score, score * scale - slack, i
    return found


cdef int scan_table(Search* s, int cuts, bint missing_left, double* best) noexcept nogil:
    # One pass for each pair of classes keeps the running counts in registers.
    cdef const uint8_t* order = s.order
    cdef const uint32_t* a
    cdef const uint32_t* b
    cdef uint32_t left_a, left_b, all_a, all_b, size, total = s.total, least = s.min_leaf
    cdef double score, bar = best[0] + s.tolerance
    cdef int i, j = s.k, found = -1
    cdef bint carried = j > 2
    if j & 1:
        j -= 1
        a, all_a = s.column[j], s.totals[j]
        left_a = a[MISSING] if missing_left else 0
        for i in range(cuts):
            left_a += a[order[i]]
            s.sizes[i] = left_a
            s.scores[i] = XLOGX[left_a] + XLOGX[all_a - left_a]
    elif carried:
        memset(s.sizes, 0, cuts * sizeof(uint32_t))
        memset(s.scores, 0, cuts * sizeof(double))
    while True:
        j -= 2
        a, b, all_a, all_b = s.column[j], s.column[j + 1], s.totals[j], s.totals[j + 1]
        left_a = a[MISSING] if missing_left else 0
        left_b = b[MISSING] if missing_left else 0
        if j == 0:
            break
        for i in range(cuts):
            left_a += a[order[i]]
            left_b += b[order[i]]
            s.sizes[i] += left_a + left_b
            s.scores[i] += (
                (XLOGX[left_a] + XLOGX[all_a - left_a]) + (XLOGX[left_b] + XLOGX[all_b - left_b])
            )
    for i in range(cuts):
        left_a += a[order[i]]
        left_b += b[order[i]]
        size = left_a + left_b
        score = (XLOGX[left_a] + XLOGX[all_a - left_a]) + (XLOGX[left_b] + XLOGX[all_b - left_b])
        if carried:
            size += s.sizes[i]
            score += s.scores[i]
        score -= XLOGX[size] + XLOGX[total - size]
        if score > bar and size >= least and total - size >= least:
            best[0], bar, found = score, score + s.tolerance, i
    return found


cdef inline double score_to_beat(Search* s, Split* split, double penalty) noexcept nogil:
    return s.parent + (split.gain + penalty) / s.to_nats


cdef bint split_number(Search* s, Split* split) noexcept nogil:
    """Replace `split` if a cut of this column gains more."""
    cdef int occupied = s.m + s.has_missing
    cdef double penalty = s.penalty * XLOGX[occupied - 1] / (occupied - 1)
    cdef double best = score_to_beat(s, split, penalty)
    cdef int i, cut = scan(s, occupied - 1, False, &best)
    cdef int other = scan(s, s.m - 1, True, &best) if s.has_missing else -1
    if cut < 0 and other < 0:
        return False
    if other >= 0:
        cut = other
    split.gain = (best - s.parent) * s.to_nats - penalty
    split.last_left = s.order[cut]
    split.first_right = s.order[cut + 1] if cut + 1 < s.m else MISSING
    split.saw_missing = s.has_missing
    split.multiway = False
    memset(split.seen, 0, 32)
    memset(split.left, 0, 32)
    i = split.last_left >> 3
    memset(split.left, 255, i)
    split.left[i] = (2 << (split.last_left & 7)) - 1
    if other >= 0:
        add_to_set(split.left, MISSING)
    return True


cdef void order_categories(Search* s) noexcept nogil:
    """Sort the bins along the first principal component of their class shares."""
    cdef int i, j, step, k = s.k, m = s.m
    cdef double size, norm, key, total = 0, widest = -1
    cdef double* mean = s.n_left
    cdef double* weight = s.n_right
    cdef uint8_t code
    for j in range(k):
        weight[j] = s.criterion.class_weight[s.classes[j]]
        total += weight[j] * s.totals[j]
    for j in range(k):
        mean[j] = weight[j] * s.totals[j] / total
    # Power iteration starts from the category that lies furthest out.
    for i in range(m):
        size, norm = 1e-300, 0
        for j in range(k):
            size += weight[j] * s.column[j][s.order[i]]
        s.weighted[i] = size
        for j in range(k):
            key = weight[j] * s.column[j][s.order[i]] / size - mean[j]
            norm += size * key * key
        if norm > widest:
            widest = norm
            for j in range(k):
                s.axis[j] = weight[j] * s.column[j][s.order[i]] / size - mean[j]
    for step in range(POWER_STEPS if k > 2 else 1):
        if step:
            norm = 1e-300
            for j in range(k):
                key = 0
                for i in range(m):
                    key += s.scores[i] * s.column[j][s.order[i]]
                s.axis[j] = weight[j] * key
                norm += s.axis[j] * s.axis[j]
            norm = sqrt(norm)
            for j in range(k):
                s.axis[j] /= norm
        norm = 0
        for j in range(k):
            norm += s.axis[j] * mean[j]
        for i in range(m):
            key = 0
            for j in range(k):
                key += s.axis[j] * weight[j] * s.column[j][s.order[i]]
            s.scores[i] = key / s.weighted[i] - norm
    for i in range(1, m):
        key, code, j = s.scores[i], s.order[i], i
        while j > 0 and s.scores[j - 1] > key:
            s.scores[j], s.order[j] = s.scores[j - 1], s.order[j - 1]
            j -= 1
        s.scores[j], s.order[j] = key, code


cdef int best_subset(Search* s, double* best) noexcept nogil:
    """Try every subset, in Gray-code order. Return the bits of the one that beats `best`, or 0."""
    cdef int step, i, j, subset = 0, found = 0
    cdef double score
    memset(s.left, 0, s.k * sizeof(uint32_t))
    for step in range(1, 1 << (s.m - 1)):
        i = lowest_bit(step)
        subset ^= 1 << i
        for j in range(s.k):
            if (subset >> i) & 1:
                s.left[j] += s.column[j][s.order[i]]
            else:
                s.left[j] -= s.column[j][s.order[i]]
        score = score_left(s)
        if score > best[0] + s.tolerance:
            best[0], found = score, subset
    return found


cdef void record_categories(Search* s, Split* split) noexcept nogil:
    cdef int i
    split.saw_missing = s.has_missing
    split.multiway = s.multiway
    split.last_left = split.first_right = 0
    memset(split.left, 0, 32)
    memset(split.seen, 0, 32)
    for i in range(s.m):
        add_to_set(split.seen, s.order[i])


cdef bint split_category(Search* s, Split* split) noexcept nogil:
    """Replace `split` if some set of these categories gains more. MISSING is one of them."""
    cdef double penalty = s.penalty * (s.m - 2) * LN2
    cdef double best = score_to_beat(s, split, penalty)
    cdef int i, subset = 0, cut = -1
    if s.is_entropy and best >= 0:
        return False  # Not even pure children would pay the penalty.
    # With two classes, the best subset for entropy is a prefix of the sorted categories.
    if s.m <= (3 if s.k == 2 and s.is_entropy and s.min_leaf <= 1 else <int> EXHAUSTIVE):
        subset = best_subset(s, &best)
    else:
        order_categories(s)
        cut = scan(s, s.m - 1, False, &best)
    if subset == 0 and cut < 0:
        return False
    split.gain = (best - s.parent) * s.to_nats - penalty
    record_categories(s, split)
    for i in range(s.m):
        if i <= cut or (i < EXHAUSTIVE and (subset >> i) & 1):
            add_to_set(split.left, s.order[i])
    return True


cdef bint split_multiway(Search* s, Split* split) noexcept nogil:
    """Replace `split` if one branch for each category gains more. Two must be big enough."""
    cdef Mass mass = Mass(0, 0)
    cdef int i, j, big = 0
    cdef uint32_t size
    cdef double score
    for i in range(s.m):
        size = 0
        for j in range(s.k):
            size += s.column[j][s.order[i]]
            s.n_left[j] = s.column[j][s.order[i]] * (1 if s.is_entropy else s.unit)
        big += size >= s.min_leaf
        add_mass(&s.criterion, s.n_left, s.classes, s.k, &mass)
    score = -mass_value(&s.criterion, mass)
    if big < 2 or not score > score_to_beat(s, split, 0) + s.tolerance:
        return False
    split.gain = (score - s.parent) * s.to_nats
    record_categories(s, split)
    return True


cdef double split_information(Search* s, bint categorical, Split* split) noexcept nogil:
    """Return the entropy of the branches' sizes."""
    cdef double size, left = 0, total = 0, result = 0
    cdef int i, j, code
    for i in range(s.m + (s.has_missing and not categorical)):
        code = s.order[i] if i < s.m else MISSING
        size = 0
        for j in range(s.k):
            size += s.criterion.class_weight[s.classes[j]] * s.column[j][code]
        total += size
        result -= xlogx(size)
        left += size if in_set(split.left, code) else 0
    if not split.multiway:
        result = -xlogx(left) - xlogx(total - left)
    return (result + xlogx(total)) / total


cdef bint split_column(Search* s, bint categorical, Split* split) noexcept nogil:
    """Replace `split` if this column, which has two occupied bins or more, gains more."""
    if not categorical:
        return split_number(s, split)
    if s.has_missing:
        s.order[s.m] = MISSING
        s.m += 1
    return split_multiway(s, split) if s.multiway else split_category(s, split)
