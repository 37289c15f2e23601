# Sending rows down a boosted tree, which `_boost_kernel.pyx` describes.

from libc.string cimport memset

cdef packed struct Split:
    int32_t column
    uint8_t leaf
    uint8_t low
    uint8_t width


cdef inline void route(
    const uint8_t* codes, Py_ssize_t stride, Py_ssize_t n, const Split* splits, int n_splits,
    uint8_t* leaves,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int at
    cdef const uint8_t* column
    cdef uint8_t leaf, low, width, new, now
    memset(leaves, 0, n)
    for at in range(n_splits):
        column = codes + splits[at].column * stride
        leaf, low, width, new = splits[at].leaf, splits[at].low, splits[at].width, at + 1
        for i in range(n):
            now = leaves[i]
            leaves[i] = new if (now == leaf) & (<uint8_t> (column[i] - low) > width) else now
