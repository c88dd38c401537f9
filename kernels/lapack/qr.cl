/*
 * Householder QR of a panel. With x the part of column j below the diagonal, a group posts the
 * products of x with itself and with each later column, over its own rows. From their sums follow
 * both the reflector and its effect on those columns, so a column takes only one exchange. The x in
 * these products is scaled by a power of two, which keeps them from overflow and underflow. The
 * size of its largest element, which gives that power, is posted too.
 */
#include "kernels/lapack/panel.cl"

/* The partial sums of each product. */
#define LANES (WGS > PANEL ? WGS / PANEL : 1)

/* Beyond the exponent of every finite number, yet within twice the range. */
#define EXPONENT_LIMIT (IS_DOUBLE ? 1100 : 160)

INLINE real larger_part(scalar a)
{
    return fmax(fabs(real_part(a)), fabs(imaginary_part(a)));
}

INLINE int exponent_of(real size)
{
    return size > 0 ? min(ilogb(size), EXPONENT_LIMIT) : -EXPONENT_LIMIT;
}

/* A power of two as two factors, since it may itself be out of range. */
struct power {
    real first, second;
};

INLINE struct power power_of_two(int exponent)
{
    const struct power p = { ldexp((real)1, exponent / 2),
                             ldexp((real)1, exponent - exponent / 2) };

    return p;
}

INLINE scalar times_power(scalar a, struct power p)
{
    return a * p.first * p.second;
}

INLINE scalar total(local const scalar *partial, int k)
{
    scalar sum = partial[k * LANES];

    for (int lane = 1; lane < LANES; lane++)
        sum += partial[k * LANES + lane];
    return sum;
}

/* H = I - tau v v', with H' (alpha, x) = (beta, 0). Below its leading 1, v = x `scale` `factor`. */
struct reflector {
    scalar tau, beta, factor;
    struct power scale;
    real ratio; /* of `scale` to the scale of the posted products */
};

/* `square` is the squared norm of x, in units of 4^x_exponent. The signs are those of ?larfg. */
INLINE struct reflector make_reflector(scalar alpha, real square, int x_exponent)
{
    const int exponent = max(x_exponent, exponent_of(larger_part(alpha)));
    struct reflector h = { from_real(0), alpha, from_real(0), power_of_two(-exponent),
                           ldexp((real)1, x_exponent - exponent) };
    const scalar head = times_power(alpha, h.scale);
    const real norm = sqrt(real_part(times(conjugate(head), head)) + square * h.ratio * h.ratio);
    const real beta = -copysign(norm, real_part(alpha));

    if (square != 0 || imaginary_part(alpha) != 0) {
        h.tau = (from_real(beta) - head) / beta;
        h.beta = from_real(ldexp(beta, exponent));
        h.factor = strip_divide(from_real(1), head - from_real(beta));
    }
    return h;
}

/* Returns the largest of the sizes that were posted for column j and that this item looks at. */
INLINE real receive_sizes(const struct panel *p, struct waiter *w, int j,
                          local scalar *diagonal_row)
{
    real size;

    do {
        size = 0;
        peek_row(p, w, j, p->groups, diagonal_row);
        for (int g = ITEM; g < p->groups; g += WGS)
            size = fmax(size, peek_number(p, w, j, g));
    } while (must_retry(w));
    return size;
}

/* Sums the groups' products for column j, in the scale of `exponent`. */
INLINE void receive_products(const struct panel *p, struct waiter *w, int j, int exponent,
                             local scalar *partial)
{
    for (int e = j * LANES + ITEM; e < p->cols * LANES; e += WGS) {
        const int k = e / LANES;
        scalar sum;

        do {
            sum = from_real(0);
#pragma unroll 4
            for (int g = e % LANES; g < p->groups; g += LANES) {
                const scalar product = peek(w, post_of(p, j, g) + k);
                const real ratio = ldexp((real)1, exponent_of(peek_number(p, w, j, g)) - exponent);

                sum += product * (k == j ? ratio * ratio : ratio);
            }
        } while (must_retry(w));
        partial[e] = sum;
    }
}

/* Finishes row j, and replaces its old copy in `row` with conj(tau) v' A. */
INLINE void finish_row(const struct panel *p, int j, struct reflector h,
                       local const scalar *partial, local scalar *row)
{
    for (int k = j + 1 + ITEM; k < p->cols; k += WGS) {
        const scalar old = row[k];

        row[k] = times(conjugate(h.tau),
                       times_add(conjugate(h.factor), total(partial, k) * h.ratio, old));
        if (p->group == 0)
            *at(p, j, k) = old - row[k];
    }
    if (p->group == 0 && ITEM == 0)
        *at(p, j, j) = h.beta;
}

/* Forms this group's products for column j. `size` is that of the largest element of its x. */
INLINE void form_products(const struct panel *p, int j, real size, local scalar *partial)
{
    const struct power scale = power_of_two(-exponent_of(size));

    for (int e = j * LANES + ITEM; e < p->cols * LANES; e += WGS) {
        const int k = e / LANES;
        scalar sum = from_real(0);

#pragma unroll 4
        for (long i = (long)max(p->top, j + 1) + e % LANES; i < p->bottom; i += LANES) {
            const scalar x = times_power(*at(p, i, j), scale);

            sum = times_add(conjugate(x), k == j ? x : *at(p, i, k), sum);
        }
        partial[e] = sum;
    }
}

kernel GROUP_SIZE(WGS, 1) void qr_panel(PANEL_ARGUMENTS, VIEW(scalar, tau))
{
    local real largest[WGS];
    local scalar tile[TILE_SIZE], partial[PANEL * LANES], row[PANEL];
    local int outcome;
    struct panel p = panel_begin(a_data, a, posts_data + posts.offset, tile, span);
    struct waiter w = new_waiter();

    if (is_already_factorised(state_data, state))
        return;
    for (int step = first_step; step < end_step; step += end_turn(&p, a.rows, state)) {
        const int j = step - 1;
        const int exponent =
            exponent_of(largest_in_group(largest, j >= 0 ? receive_sizes(&p, &w, j, row) : 0));
        struct reflector h = { from_real(0) };
        real size = 0;

        if (j >= 0)
            receive_products(&p, &w, j, exponent, partial);
        SYNC_LOCAL();

        if (j >= 0) {
            h = make_reflector(row[j], real_part(total(partial, j)), exponent);
            if (p.group == 0 && ITEM == 0)
                ELEMENT(tau, j, 0) = h.tau;
            if (!equals_real(h.tau, 0))
                finish_row(&p, j, h, partial, row);
        }
        SYNC_LOCAL();

        for (long i = (long)max(p.top, step) + ITEM; i < p.bottom; i += WGS) {
            if (!equals_real(h.tau, 0))
                update_row(&p, i, j, times(times_power(*at(&p, i, j), h.scale), h.factor), row);
            if (i > step && step < p.cols)
                size = fmax(size, larger_part(*at(&p, i, step)));
        }
        size = largest_in_group(largest, size);
        SYNC_GLOBAL();

        form_products(&p, step, size, partial);
        SYNC_LOCAL();

        if (step < p.cols) {
            for (int k = step + ITEM; k < p.cols; k += WGS)
                send(post_of(&p, step, p.group) + k, total(partial, k));
            post_rest(&p, step, size);
        }
        SYNC_GLOBAL();
    }
    panel_end(&p, w, &ELEMENT(state, 0, 0), &outcome);
}

/* Multiplies each row of A by its element of tau. A reflector whose tau is 0 does nothing at all.
 */
kernel GROUP_SIZE(WGS, 1) void scale_rows(VIEW(scalar, a), long span, VIEW(const scalar, tau))
{
    FOR_EACH_ELEMENT(c, a, span) {
        const scalar factor = ELEMENT(tau, c.i, 0);

        ELEMENT(a, c.i, c.j) = equals_real(factor, 0) ? from_real(0)
                                                      : times(tau.conj ? conjugate(factor) : factor,
                                                              ELEMENT(a, c.i, c.j));
    }
}
