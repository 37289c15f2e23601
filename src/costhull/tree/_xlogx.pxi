# x ln x, which is all that entropy needs: a table for small whole numbers, and a short series
# for the rest.

from libc.math cimport log
from libc.string cimport memcpy

cdef enum:
    TABLE_SIZE = 65536

cdef double LN2 = 0.6931471805599453
cdef double XLOGX[TABLE_SIZE]
cdef double CENTRE_LOG[256]
cdef double CENTRE_INVERSE[256]


cdef inline double xlogx(double x) noexcept nogil:
    # x = 2^e m, and m = centre (1 + r) with |r| < 2^-9, so four terms of ln(1 + r) give 1e-14.
    # At x = 0 the logarithm comes out finite, so the product is 0 without a branch.
    cdef uint64_t bits
    cdef double m, r
    memcpy(&bits, &x, 8)
    cdef int centre = (bits >> 44) & 255
    cdef int e = <int> (bits >> 52) - 1023
    bits = (bits & 0x000FFFFFFFFFFFFFULL) | 0x3FF0000000000000ULL
    memcpy(&m, &bits, 8)
    r = m * CENTRE_INVERSE[centre] - 1
    return x * (
        e * LN2 + CENTRE_LOG[centre] + r + r * r * (-0.5 + r * (0.3333333333333333 - 0.25 * r))
    )


cdef void fill_tables() noexcept:
    cdef int i
    for i in range(256):
        CENTRE_INVERSE[i] = 1 / (1 + (i + 0.5) / 256)
        CENTRE_LOG[i] = -log(CENTRE_INVERSE[i])
    for i in range(TABLE_SIZE):
        XLOGX[i] = xlogx(i)


fill_tables()
