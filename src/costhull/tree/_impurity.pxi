# The split criteria of Ferri, Flach and Hernández-Orallo (2002). A node's "mass" is its size
# times its impurity, so that a split's masses add up.

from libc.math cimport exp, pow

# In the order of SHAPES in _criteria.py.
cdef enum:
    ENTROPY, GINI, ERROR, DKM, LEAST, PRODUCT, COST1, COST2, COST3

cdef struct Criterion:
    int n_classes
    int n_decisions
    int shape
    bint on_costs          # the shape is applied to p3, not to class shares
    bint smooth            # Laplace: the class shares, or the labels' costs
    bint smooth_p3
    bint literal           # an expected cost is weighted by the node's size once more
    int partner            # the cost-blind shape of a combined criterion, or -1
    double alpha
    double beta
    const double* class_weight
    const double* costs    # [actual, decision], positivated
    double lowest          # added to `costs`, gives the original ones
    double* shares         # scratch, for classes or decisions
    double* label_costs    # scratch, for decisions

cdef struct Mass:
    double first
    double second


cdef double impurity(int shape, const double* q, int n) noexcept nogil:
    cdef double result = 0
    cdef int i
    if shape == ENTROPY:
        for i in range(n):
            result -= xlogx(q[i])
        return result
    if shape == GINI:
        for i in range(n):
            result += q[i] * (1 - q[i])
        return result
    if shape == DKM:
        for i in range(n):
            if q[i] <= 0:
                return 0
            result += log(q[i])
        return n * exp(result / n)
    result = 2 if shape == PRODUCT else q[0]
    for i in range(n):
        if shape == PRODUCT:
            result *= q[i]
        elif shape == LEAST:
            result = min(result, q[i])
        else:
            result = max(result, q[i])
    return 1 - result if shape == ERROR else result


cdef double blind_mass(
    Criterion* c, int shape, bint smooth, const double* n, const int32_t* classes, int k
) noexcept nogil:
    # n[j] counts classes[j]. Without smoothing only those classes take part, so that a product
    # is not 0 merely because the node being split lacks a class.
    cdef double size = 0, total = 0
    cdef int j, width = c.n_classes if smooth else k
    for j in range(width):
        c.shares[j] = c.class_weight[j] if smooth else 0
    for j in range(k):
        c.shares[classes[j] if smooth else j] += c.class_weight[classes[j]] * n[j]
        size += c.class_weight[classes[j]] * n[j]
    if size <= 0:
        return 0
    for j in range(width):
        total += c.shares[j]
    for j in range(width):
        c.shares[j] /= total
    return size * impurity(shape, c.shares, width)


cdef double price_labels(
    Criterion* c, bint laplace, const double* n, const int32_t* classes, int k, double* out
) noexcept nogil:
    # out[p] = sum over classes of (n + laplace) * cost. Returns the node's size.
    cdef int j, p, width = c.n_decisions
    cdef double size = 0, count
    for p in range(width):
        out[p] = 0
    for j in range(k):
        count = c.class_weight[classes[j]] * n[j]
        size += count
        for p in range(width):
            out[p] += count * c.costs[classes[j] * width + p]
    if laplace:
        for j in range(c.n_classes):
            for p in range(width):
                out[p] += c.costs[j * width + p]
    return size


cdef double fill_p3(Criterion* c, const double* n, const int32_t* classes, int k) noexcept nogil:
    # shares[p] is proportional to 1 / cost of label p; labels that cost nothing share it all.
    cdef double size = price_labels(c, c.smooth_p3, n, classes, k, c.shares), total = 0
    cdef bint free = False
    cdef int p
    for p in range(c.n_decisions):
        free |= c.shares[p] <= 0
    for p in range(c.n_decisions):
        c.shares[p] = <double> (c.shares[p] <= 0) if free else 1 / c.shares[p]
        total += c.shares[p]
    for p in range(c.n_decisions):
        c.shares[p] /= total
    return size


cdef double cost_mass(Criterion* c, const double* n, const int32_t* classes, int k) noexcept nogil:
    cdef double size, result = 0
    cdef int j, p
    if c.shape < COST1:
        size = fill_p3(c, n, classes, k)
        return size * impurity(c.shape, c.shares, c.n_decisions)
    size = price_labels(c, c.smooth, n, classes, k, c.label_costs)
    if c.shape == COST1:
        result = impurity(LEAST, c.label_costs, c.n_decisions)
    else:
        if c.shape == COST3:
            fill_p3(c, n, classes, k)
        else:
            for p in range(c.n_decisions):
                c.shares[p] = 1 / (size + c.n_classes)
            for j in range(k):
                c.shares[classes[j]] += c.class_weight[classes[j]] * n[j] / (size + c.n_classes)
        for p in range(c.n_decisions):
            result += c.shares[p] * c.label_costs[p]
    if c.smooth:
        result *= size / (size + c.n_classes)
    return size * (result + c.lowest * size) if c.literal else result


cdef inline void add_mass(
    Criterion* c, const double* n, const int32_t* classes, int k, Mass* mass
) noexcept nogil:
    if c.on_costs:
        mass.first += cost_mass(c, n, classes, k)
    else:
        mass.first += blind_mass(c, c.shape, c.smooth, n, classes, k)
    if c.partner >= 0:
        mass.second += blind_mass(c, c.partner, False, n, classes, k)


cdef inline double mass_value(Criterion* c, Mass mass) noexcept nogil:
    if c.partner < 0:
        return mass.first
    return pow(max(mass.first, 0.0), c.alpha) * pow(max(mass.second, 0.0), c.beta)
