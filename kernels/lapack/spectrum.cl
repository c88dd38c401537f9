/* The steps before and after an eigenproblem or an SVD. auxiliary.cl includes this file. */
#ifndef KERNELS_LAPACK_SPECTRUM_CL
#define KERNELS_LAPACK_SPECTRUM_CL

#include "kernels/lapack/norms.cl"
#include "protocol/routines/sign_weight.h"

/* Oclgrind's ldexp is wrong for a vector with one exponent. */
INLINE scalar times_power_of_two(scalar x, int exponent)
{
    return from_parts(ldexp(real_part(x), exponent), ldexp(imaginary_part(x), exponent));
}

/* Sets the binary exponent of the largest of the norms, and whether it is 0 or not finite. */
kernel GROUP_SIZE(WGS, 1) void choose_exponent(VIEW(const real, norms), VIEW(int, exponent),
                                               VIEW(int, is_zero), VIEW(int, info))
{
    local struct group_scratch scratch;
    const real norm = largest_norm(norms_data, norms, &scratch);

    if (ITEM == 0) {
        ELEMENT(exponent, 0, 0) = norm == 0 || isinf(norm) ? 0 : ilogb(norm);
        ELEMENT(is_zero, 0, 0) = norm == 0;
        ELEMENT(info, 0, 0) = isinf(norm) ? 1 : 0;
    }
}

kernel GROUP_SIZE(WGS, 1) void normalise(VIEW(scalar, a), long span, VIEW(const int, exponent),
                                         VIEW(const int, info))
{
    const int shift = -ELEMENT(exponent, 0, 0);
    const bool is_finite = !ELEMENT(info, 0, 0);

    FOR_EACH_ELEMENT(c, a, span) {
        ELEMENT(a, c.i, c.j) =
            is_finite ? times_power_of_two(ELEMENT(a, c.i, c.j), shift) : from_real(0);
    }
}

kernel GROUP_SIZE(WGS, 1) void add_to_failure(VIEW(int, info), int amount)
{
    if (ITEM == 0 && ELEMENT(info, 0, 0))
        ELEMENT(info, 0, 0) += amount;
}

/* Each group finds whether its row of a square A is all zeros, and whether its column is. */
kernel GROUP_SIZE(WGS, 1) void find_zero_lines(VIEW(const scalar, a), VIEW(int, is_zero))
{
    local struct group_scratch scratch;
    const long own = GROUP_ID(0);
    real4 zero = 1;

    for (long i = ITEM; i < a.rows && zero.x + zero.y > 0; i += WGS) {
        zero.x *= equals_real(ELEMENT(a, own, i), 0);
        zero.y *= equals_real(ELEMENT(a, i, own), 0);
    }
    zero = over_group(MINIMUM, zero, &scratch);
    if (ITEM == 0) {
        ELEMENT(is_zero, own, 0) = zero.x;
        ELEMENT(is_zero, own, 1) = zero.y;
    }
}

/* Counts go through the group's sums in two parts, each of which a float holds exactly. */
INLINE int2 count_over_group(int2 own, local struct group_scratch *scratch)
{
    const int4 parts = (int4)(own >> 12, own & 4095);
    const int4 sums = convert_int4(over_group(SUM, JOIN(convert_, JOIN(REAL, 4))(parts), scratch));

    return (sums.lo << 12) + sums.hi;
}

/*
 * Sorts the values into `sorted`, at their true scale, with a group for each. `order` gets their
 * former places. It leaves out the first `skipped`, or by value those outside (least, most]. The
 * places that stay free get 0 and -1.
 */
kernel GROUP_SIZE(WGS, 1) void sort_values(VIEW(const real, values), VIEW(const int, exponent),
                                           VIEW(const int, info), int descends, int skipped,
                                           int by_value, real least, real most, VIEW(real, sorted),
                                           VIEW(int, order), VIEW(int, found))
{
    local struct group_scratch scratch;
    const int own = GROUP_ID(0), shift = ELEMENT(exponent, 0, 0);
    const bool is_finite = !ELEMENT(info, 0, 0);
    const real value = ELEMENT(values, own, 0);
    int2 earlier = 0, up_to_bounds = 0;

    for (int i = ITEM; i < values.rows; i += WGS) {
        const real other = ELEMENT(values, i, 0);

        earlier.x += other == value ? i < own : (other > value) == (descends != 0);
        if (by_value)
            up_to_bounds += (int2)(ldexp(other, shift) <= least, ldexp(other, shift) <= most);
    }
    earlier = count_over_group(earlier, &scratch);
    up_to_bounds = count_over_group(up_to_bounds, &scratch);
    if (ITEM != 0)
        return;

    const bool selects = by_value && is_finite;
    const int place = earlier.x - (selects ? up_to_bounds.x : skipped);
    const int count = selects ? max(up_to_bounds.y - up_to_bounds.x, 0) : (int)sorted.rows;

    if (place >= 0 && place < count) {
        ELEMENT(sorted, place, 0) = is_finite ? ldexp(value, shift) : NAN;
        ELEMENT(order, place, 0) = own;
    }
    if (own >= count && own < sorted.rows) {
        ELEMENT(sorted, own, 0) = 0;
        ELEMENT(order, own, 0) = -1;
    }
    if (own == 0)
        ELEMENT(found, 0, 0) = count;
}

/* A matrix has at least as many zero singular values as zero rows, or columns. For one group. */
kernel GROUP_SIZE(WGS, 1) void clear_last_values(VIEW(real, values), VIEW(const int, is_zero),
                                                 VIEW(const int, order), VIEW(real, sorted))
{
    local struct group_scratch scratch;
    int2 count = 0;

    for (int i = ITEM; i < values.rows; i += WGS)
        count += (int2)(ELEMENT(is_zero, i, 0), ELEMENT(is_zero, i, 1));
    count = count_over_group(count, &scratch);
    for (int i = values.rows - max(count.x, count.y) + ITEM; i < values.rows; i += WGS) {
        ELEMENT(values, ELEMENT(order, i, 0), 0) = 0;
        ELEMENT(sorted, i, 0) = isnan(ELEMENT(sorted, i, 0)) ? NAN : 0;
    }
}

/* A = the real vectors in the given order, or zeros for -1; and the identity beyond their size. */
kernel GROUP_SIZE(WGS, 1) void gather_vectors(VIEW(scalar, a), long span, VIEW(const real, vectors),
                                              VIEW(const int, order))
{
    FOR_EACH_ELEMENT(c, a, span) {
        const bool is_inside = c.i < vectors.rows && c.j < order.rows;
        const int source = is_inside ? ELEMENT(order, c.j, 0) : -1;

        ELEMENT(a, c.i, c.j) =
            from_real(source >= 0 ? ELEMENT(vectors, c.i, source) : !is_inside && c.i == c.j);
    }
}

/* Says that every vector may be nonzero from its first element to its n-th. */
kernel GROUP_SIZE(WGS, 1) void set_supports(VIEW(int, a), long span, int n)
{
    FOR_EACH_ELEMENT(c, a, span) {
        ELEMENT(a, c.i, 0) = c.i % 2 ? n : 1;
    }
}

kernel GROUP_SIZE(WGS, 1) void set_sign_weights(VIEW(scalar, a), long span)
{
    FOR_EACH_ELEMENT(c, a, span) {
        ELEMENT(a, c.i, 0) = from_real(sign_weight(c.i));
    }
}

/* Divides each column by the phase of its sum, or each row if the view was transposed for speed. */
kernel GROUP_SIZE(WGS, 1) void remove_phases(VIEW(scalar, a), long span, int by_rows,
                                             VIEW(const scalar, sums))
{
    FOR_EACH_ELEMENT(c, a, span) {
        const scalar sum = ELEMENT(sums, by_rows ? c.i : c.j, 0);
        const real size = modulus(sum);

        if (size > 0)
            ELEMENT(a, c.i, c.j) =
                times((sums.conj ? sum : conjugate(sum)) / size, ELEMENT(a, c.i, c.j));
    }
}

/* Counts the singular values above `share` of the largest. For one group. */
kernel GROUP_SIZE(WGS, 1) void find_rank(VIEW(const real, values), VIEW(const int, order),
                                         real share, VIEW(int, rank))
{
    local struct group_scratch scratch;
    const real bound = share * ELEMENT(values, ELEMENT(order, 0, 0), 0);
    int2 count = 0;

    for (int i = ITEM; i < values.rows; i += WGS)
        count.x += ELEMENT(values, i, 0) > bound;
    count = count_over_group(count, &scratch);
    if (ITEM == 0)
        ELEMENT(rank, 0, 0) = count.x;
}

/* Divides each row by its singular value, at the true scale, and clears those beyond the rank. */
kernel GROUP_SIZE(WGS, 1) void divide_by_values(VIEW(scalar, a), long span,
                                                VIEW(const real, values), VIEW(const int, order),
                                                VIEW(const int, exponent), VIEW(const int, rank))
{
    FOR_EACH_ELEMENT(c, a, span) {
        int power;
        const real fraction = frexp(ELEMENT(values, ELEMENT(order, c.i, 0), 0), &power);
        const scalar x = ELEMENT(a, c.i, c.j) / fraction;

        ELEMENT(a, c.i, c.j) = c.i < ELEMENT(rank, 0, 0)
                                   ? times_power_of_two(x, -power - ELEMENT(exponent, 0, 0))
                                   : from_real(0);
    }
}

#endif
