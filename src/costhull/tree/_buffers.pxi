# The grower's memory: lists that grow, and a pool of histograms.

from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memset

cdef struct Buffer:
    char* items
    Py_ssize_t item_size
    Py_ssize_t length
    Py_ssize_t capacity

# Arrays of `length` counts. The word after an array's counts says whether it is in use.
cdef struct Pool:
    Buffer arrays
    Py_ssize_t length


cdef void* append(Buffer* buffer) except NULL nogil:
    """Add a zeroed item. Pointers to earlier items do not survive it."""
    cdef char* larger
    if buffer.length == buffer.capacity:
        larger = <char*> realloc(buffer.items, (2 * buffer.capacity + 64) * buffer.item_size)
        if larger == NULL:
            with gil:
                raise MemoryError
        buffer.items, buffer.capacity = larger, 2 * buffer.capacity + 64
    buffer.length += 1
    return memset(buffer.items + (buffer.length - 1) * buffer.item_size, 0, buffer.item_size)


cdef object copy_out(Buffer* buffer, dtype):
    """Move a buffer's items to an array, leaving it empty."""
    items = np.frombuffer(buffer.items[:buffer.length * buffer.item_size], dtype)
    free(buffer.items)
    buffer.items, buffer.length, buffer.capacity = NULL, 0, 0
    return items


cdef void* address(array) except NULL:
    cdef const uint8_t[::1] view = array.reshape(-1).view(np.uint8)
    return <void*> &view[0]


cdef uint32_t* take(Pool* pool) except NULL nogil:
    """Return zeroed counts, until `release` gives them back."""
    cdef Py_ssize_t i
    cdef uint32_t** slot
    for i in range(pool.arrays.length):
        slot = <uint32_t**> pool.arrays.items + i
        if not slot[0][pool.length]:
            memset(slot[0], 0, 4 * pool.length)
            break
    else:
        slot = <uint32_t**> append(&pool.arrays)
        slot[0] = <uint32_t*> calloc(pool.length + 1, 4)
        if slot[0] == NULL:
            pool.arrays.length -= 1
            with gil:
                raise MemoryError
    slot[0][pool.length] = 1
    return slot[0]


cdef inline void release(Pool* pool, uint32_t* counts) noexcept nogil:
    if counts != NULL:
        counts[pool.length] = 0


cdef void free_pool(Pool* pool) noexcept:
    cdef Py_ssize_t i
    for i in range(pool.arrays.length):
        free((<uint32_t**> pool.arrays.items)[i])
    free(pool.arrays.items)
