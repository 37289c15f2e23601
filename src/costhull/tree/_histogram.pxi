# Counting a node's rows by class, column and bin.
#
# A node's rows are one stretch of the row list, sorted by class. So one class's counts, 1 kB a
# column, stay in the first-level cache while its rows are added, and no row's class is looked up.

cdef enum:
    AHEAD = 12            # rows to prefetch
    COLUMN_BLOCK = 32     # columns counted together, so that their counts fit that cache

cdef struct Data:
    const uint8_t* codes      # [row, column]
    const uint32_t* weights   # NULL if every row counts 1
    const uint8_t* categorical
    const int32_t* n_bins
    Py_ssize_t n_columns
    Py_ssize_t class_stride   # between classes in a histogram [class, column, bin]


cdef void count_rows(
    Data* data, const int32_t* rows, Py_ssize_t n, uint32_t sign, uint32_t* counts
) noexcept nogil:
    """Add rows of one class to its counts, or with sign 2^32 - 1 take them away."""
    cdef Py_ssize_t i, f, width, first = 0, d = data.n_columns
    cdef const uint8_t* row
    cdef uint32_t* block
    cdef uint32_t w = sign
    while first < d:
        width = d - first if d - first < COLUMN_BLOCK + 16 else COLUMN_BLOCK
        for i in range(n):
            if i + AHEAD < n:
                row = data.codes + rows[i + AHEAD] * d + first
                prefetch(row)
                prefetch(row + width - 1)
            row = data.codes + rows[i] * d + first
            if data.weights != NULL:
                w = sign * data.weights[rows[i]]
            block = counts + first * BINS
            f = 0
            while f + 4 <= width:
                block[row[f]] += w
                block[BINS + row[f + 1]] += w
                block[2 * BINS + row[f + 2]] += w
                block[3 * BINS + row[f + 3]] += w
                block += 4 * BINS
                f += 4
            while f < width:
                block[row[f]] += w
                block += BINS
                f += 1
        first += width


cdef void view_histogram(Search* s, Data* data, uint32_t* histogram, int feature) noexcept nogil:
    """Point the search at one column of a whole histogram."""
    cdef uint32_t occupied[BINS]
    cdef uint32_t* counts
    cdef uint32_t missing = 0
    cdef int j, b, m = 0, n_bins = data.n_bins[feature]
    memset(occupied, 0, n_bins * sizeof(uint32_t))
    for j in range(s.k):
        counts = histogram + s.classes[j] * data.class_stride + feature * BINS
        s.column[j] = counts
        missing |= counts[MISSING]
        for b in range(n_bins):
            occupied[b] |= counts[b]
    for b in range(n_bins):
        s.order[m] = b
        m += occupied[b] != 0
    s.m, s.has_missing = m, missing != 0


cdef void count_column(
    Search* s, Data* data, const int32_t* rows, const int32_t* sizes, int feature
) noexcept nogil:
    """Count one column into s.column, which must be zero, noting the bins that it touches."""
    cdef uint64_t touched[4]
    cdef uint64_t word
    cdef const uint8_t* codes = data.codes + feature
    cdef uint32_t* counts
    cdef Py_ssize_t i, n, d = data.n_columns
    cdef int j, code, m = 0
    memset(touched, 0, 32)
    for j in range(s.k):
        counts, n = s.column[j], sizes[s.classes[j]]
        for i in range(n):
            code = codes[rows[i] * d]
            counts[code] += 1 if data.weights == NULL else data.weights[rows[i]]
            touched[code >> 6] |= 1ULL << (code & 63)
        rows += n
    s.has_missing = touched[3] >> 63
    touched[3] &= ~(1ULL << 63)
    for j in range(4):
        word = touched[j]
        while word:
            s.order[m] = 64 * j + lowest_bit(word)
            word &= word - 1
            m += 1
    s.m = m


cdef void clear_column(Search* s) noexcept nogil:
    cdef int i, j, m = s.m
    cdef uint32_t* counts
    for j in range(s.k):
        counts = s.column[j]
        if m > 24:
            memset(counts, 0, BINS * sizeof(uint32_t))
            continue
        counts[MISSING] = 0
        for i in range(m):
            counts[s.order[i]] = 0
