/* The test for a singular triangle, and the scaling of a matrix into a safe range. */
#include "kernels/lapack/norms.cl"
#include "kernels/lapack/spectrum.cl"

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

/* Sets the factor that makes the largest of the norms safe, and whether that is 0. For one group.
 */
kernel GROUP_SIZE(WGS, 1) void choose_scale(VIEW(const real, norms), VIEW(real, factor),
                                            VIEW(int, is_zero))
{
    local struct group_scratch scratch;
    const real norm = largest_norm(norms_data, norms, &scratch);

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
