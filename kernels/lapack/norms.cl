/* The largest magnitude among a matrix's elements, in two launches. A NaN counts as infinite. */
#ifndef KERNELS_LAPACK_NORMS_CL
#define KERNELS_LAPACK_NORMS_CL

#include "kernels/common/group.cl"

INLINE real modulus(scalar x)
{
    return IS_COMPLEX ? hypot(real_part(x), imaginary_part(x)) : fabs(real_part(x));
}

/* Each group finds the largest among its own elements. */
kernel GROUP_SIZE(WGS, 1) void max_norms(VIEW(const scalar, a), long span, VIEW(real, norms))
{
    local struct group_scratch scratch;
    real norm = 0;

    FOR_EACH_ELEMENT(c, a, span) {
        const real size = modulus(ELEMENT(a, c.i, c.j));

        norm = fmax(norm, isnan(size) ? INFINITY : size);
    }
    norm = over_group(MAXIMUM, (real4)norm, &scratch).x;
    if (ITEM == 0)
        ELEMENT(norms, GROUP_ID(0), 0) = norm;
}

/* The largest of those. Every item of one group must call this. */
INLINE real largest_norm(VIEW(const real, norms), local struct group_scratch *scratch)
{
    real norm = 0;

    for (long i = ITEM; i < norms.rows; i += WGS)
        norm = fmax(norm, ELEMENT(norms, i, 0));
    return over_group(MAXIMUM, (real4)norm, scratch).x;
}

#endif
