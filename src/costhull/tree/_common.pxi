# Types and bit tricks shared by the kernels.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

cdef enum:
    BINS = 256     # codes a column, of which the last means missing
    MISSING = 255

cdef extern from *:
    """
    #if defined(_MSC_VER)
    #include <intrin.h>
    static __inline int lowest_bit(unsigned long long word) {
        unsigned long index;
        _BitScanForward64(&index, word);
        return (int) index;
    }
    #define prefetch(address) ((void) 0)
    #else
    #define lowest_bit(word) __builtin_ctzll(word)
    #define prefetch(address) __builtin_prefetch(address)
    #endif
    """
    int lowest_bit(uint64_t word) noexcept nogil
    void prefetch(const void* address) noexcept nogil


cdef inline bint in_set(const uint8_t* bits, int code) noexcept nogil:
    return (bits[code >> 3] >> (code & 7)) & 1


cdef inline void add_to_set(uint8_t* bits, int code) noexcept nogil:
    bits[code >> 3] |= 1 << (code & 7)
