/* The test for a singular triangle, and the scaling of a matrix into a safe range. */
#include "kernels/common/views.cl"

/* The least safe norm. Its reciprocal is the greatest. */
#if IS_DOUBLE
#define LEAST_NORM 0x1p-970
#else
#define LEAST_NORM 0x1p-103f
#endif

/* Sets `info` to the first row, from 1, whose diagonal element is 0; or to 0. For one group. */
kernel GROUP_SIZE(WGS, 1) void find_zero_diagonal(VIEW(const scalar, a), VIEW(int, info))
{
    local long firsts[WGS];
    long first = ITEM;

    while (first < a.rows && !equals_real(ELEMENT(a, first, first), 0))
        first += WGS;
    firsts[ITEM] = first;
    SYNC_LOCAL();
    if (ITEM == 0) {
        for (int item = 1; item < WGS; item++)
            first = min(first, firsts[item]);
        ELEMENT(info, 0, 0) = first < a.rows ? first + 1 : 0;
    }
}

/* Every item of the group must call this. `all` has an element for each. */
INLINE real largest_in_group(local real *all, real own)
{
    all[ITEM] = own;
    SYNC_LOCAL();
    for (int width = WGS / 2; width > 0; width /= 2) {
        if (ITEM < width)
            all[ITEM] = fmax(all[ITEM], all[ITEM + width]);
        SYNC_LOCAL();
    }
    own = all[0];
    SYNC_LOCAL();
    return own;
}

/* Each group finds the largest magnitude among its elements. A NaN counts as infinite. */
kernel GROUP_SIZE(WGS, 1) void max_norms(VIEW(const scalar, a), long span, VIEW(real, norms))
{
    local real largest[WGS];
    real norm = 0;

    FOR_EACH_ELEMENT(c, a, span) {
        const scalar x = ELEMENT(a, c.i, c.j);
        const real size = IS_COMPLEX ? hypot(real_part(x), imaginary_part(x)) : fabs(real_part(x));

        norm = fmax(norm, isnan(size) ? INFINITY : size);
    }
    norm = largest_in_group(largest, norm);
    if (ITEM == 0)
        ELEMENT(norms, GROUP_ID(0), 0) = norm;
}

/* Sets the factor that makes the largest of the norms safe, and whether that is 0. For one group.
 */
kernel GROUP_SIZE(WGS, 1) void choose_scale(VIEW(const real, norms), VIEW(real, factor),
                                            VIEW(int, is_zero))
{
    local real largest[WGS];
    real norm = 0;

    for (long i = ITEM; i < norms.rows; i += WGS)
        norm = fmax(norm, ELEMENT(norms, i, 0));
    norm = largest_in_group(largest, norm);
    if (ITEM == 0) {
        const real safe = clamp(norm, LEAST_NORM, 1 / LEAST_NORM);

        ELEMENT(factor, 0, 0) = norm == 0 || norm == safe || isinf(norm) ? 1 : safe / norm;
        ELEMENT(is_zero, 0, 0) = norm == 0;
    }
}

kernel GROUP_SIZE(WGS, 1) void rescale(VIEW(scalar, a), long span, VIEW(const real, factor),
                                       int divides)
{
    const real by = ELEMENT(factor, 0, 0);

    if (by == 1)
        return;
    FOR_EACH_ELEMENT(c, a, span) {
        ELEMENT(a, c.i, c.j) = divides ? ELEMENT(a, c.i, c.j) / by : ELEMENT(a, c.i, c.j) * by;
    }
}

kernel GROUP_SIZE(WGS, 1) void clear_if(VIEW(scalar, a), long span, VIEW(const int, flag))
{
    if (!ELEMENT(flag, 0, 0))
        return;
    FOR_EACH_ELEMENT(c, a, span) {
        ELEMENT(a, c.i, c.j) = from_real(0);
    }
}
