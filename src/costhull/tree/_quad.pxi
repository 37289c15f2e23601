# Four floats that are added, multiplied or divided at once.

cdef extern from *:
    """
    #if defined(_MSC_VER)
    typedef struct { float v[4]; } Quad;
    #define LANE(q, i) ((q).v[i])
    #define QUAD_OP(name, op) static __inline Quad name(Quad a, Quad b) { \
        int i; for (i = 0; i < 4; i++) a.v[i] = a.v[i] op b.v[i]; return a; }
    #else
    typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));
    #define LANE(q, i) ((q)[i])
    #define QUAD_OP(name, op) static inline Quad name(Quad a, Quad b) { return a op b; }
    #endif
    QUAD_OP(plus, +) QUAD_OP(minus, -) QUAD_OP(times, *) QUAD_OP(over, /)
    static CYTHON_INLINE Quad quad(float a, float b, float c, float d) {
        Quad q = {a, b, c, d};
        return q;
    }
    """
    ctypedef struct Quad:
        pass
    float lane "LANE" (Quad q, int i) noexcept nogil
    Quad quad(float a, float b, float c, float d) noexcept nogil
    Quad plus(Quad a, Quad b) noexcept nogil
    Quad minus(Quad a, Quad b) noexcept nogil
    Quad times(Quad a, Quad b) noexcept nogil
    Quad over(Quad a, Quad b) noexcept nogil


cdef inline Quad same(float x) noexcept nogil:
    return quad(x, x, x, x)


cdef inline float across(Quad q) noexcept nogil:
    return (lane(q, 0) + lane(q, 2)) + (lane(q, 1) + lane(q, 3))
