/*
 * Householder QR of a panel. With x the part of column j below the diagonal, a group posts the
 * products of x with itself and with each later column, over its own rows. From their sums follow
 * both the reflector and its effect on those columns, so a column takes only one exchange. The x in
 * these products is scaled by a power of two, which keeps them from overflow and underflow. That
 * power's exponent is posted too.
 */
#include "kernels/lapack/panel.cl"

#define EXPONENT_BIAS (IS_DOUBLE ? 1023 : 127)
#define FRACTION_BITS (IS_DOUBLE ? 52 : 23)

/* The exponent that 0 counts as having, which is below that of every subnormal number. */
#define LEAST_EXPONENT (-EXPONENT_BIAS - FRACTION_BITS)

/* The binary exponent of max(|re|, |im|). This and the next are much faster than ilogb and ldexp.
 */
INLINE int exponent_of(scalar a)
{
    const real_bits bits = max(AS_BITS(fabs(real_part(a))), AS_BITS(fabs(imaginary_part(a))));
    const int biased = bits >> FRACTION_BITS, length = 8 * sizeof bits - clz(bits);

    return biased > 0 ? biased - EXPONENT_BIAS : LEAST_EXPONENT + length;
}

/* 2^exponent, or 0 if that is subnormal. */
INLINE real power_of_two(int exponent)
{
    return JOIN(as_, REAL)((real_bits)max(exponent + EXPONENT_BIAS, 0) << FRACTION_BITS);
}

/* a 2^exponent, in two steps, since that power may itself be out of range. */
INLINE scalar times_power(scalar a, int exponent)
{
    return a * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

/* Changes the scale of a product with x by 2^shift. That of x with itself has x in it twice. */
INLINE scalar rescaled(scalar product, int shift, bool is_square)
{
    return product * power_of_two(is_square ? 2 * shift : shift);
}

/* H = I - tau v v', with H' (alpha, x) = (beta, 0). Below its leading 1, v = x 2^shift factor. */
struct reflector {
    scalar tau, beta, factor;
    int shift;
    real ratio; /* of 2^shift to the scale of the posted products */
};

/* `square` is the squared norm of x, in units of 4^x_exponent. The signs are those of ?larfg. */
INLINE struct reflector make_reflector(scalar alpha, real square, int x_exponent)
{
    const int exponent = max(x_exponent, exponent_of(alpha));
    struct reflector h = { from_real(0), alpha, from_real(0), -exponent,
                           power_of_two(x_exponent - exponent) };
    const scalar head = times_power(alpha, h.shift);
    const real norm = sqrt(real_part(times(conjugate(head), head)) + square * h.ratio * h.ratio);
    const real beta = -copysign(norm, real_part(alpha));

    if (square != 0 || imaginary_part(alpha) != 0) {
        h.tau = (from_real(beta) - head) / beta;
        h.beta = times_power(from_real(beta), exponent);
        h.factor = strip_divide(from_real(1), head - from_real(beta));
    }
    return h;
}

/* What a group has received for one column: each team's sums of the products, in its own scale. */
struct received {
    scalar totals[TEAMS][PANEL], diagonal_row[PANEL];
    int exponents[TEAMS];
};

INLINE void receive(const struct panel *p, struct waiter *w, int j, local struct received *into)
{
    const int team = ITEM / PANEL;

    for (int k = j + ITEM % PANEL; k < p->cols; k += WGS) {
        scalar sum = from_real(0), of_diagonal_row = from_real(0);
        int exponent = LEAST_EXPONENT;

        for (int first = team; first < p->groups; first += POSTS_AT_ONCE * TEAMS) {
            REGISTERS scalar products[POSTS_AT_ONCE], exponents[POSTS_AT_ONCE];
            const int before = exponent;

            do {
                of_diagonal_row = peek(w, diagonal_post(p, j) + k);
#pragma unroll
                for (int t = 0; t < POSTS_AT_ONCE; t++) {
                    global const scalar *post = post_of(p, j, sender(p, first, t));

                    products[t] = peek(w, post + k);
                    exponents[t] = peek(w, post + PANEL);
                }
            } while (must_retry(w));
#pragma unroll
            for (int t = 0; t < POSTS_AT_ONCE; t++)
                exponent = max(exponent, posted_integer(exponents[t]) + LEAST_EXPONENT);
            sum = rescaled(sum, before - exponent, k == j);
#pragma unroll
            for (int t = 0; t < POSTS_AT_ONCE; t++) {
                const int shift = posted_integer(exponents[t]) + LEAST_EXPONENT - exponent;

                sum += first + t * TEAMS < p->groups ? rescaled(products[t], shift, k == j)
                                                     : from_real(0);
            }
        }
        into->totals[team][k] = sum;
        if (team == 0)
            into->diagonal_row[k] = of_diagonal_row;
        if (k == j)
            into->exponents[team] = exponent;
    }
}

/* Makes the reflector for column j, finishes row j, and sets `row` to conj(tau) v' A. */
INLINE void finish_row(const struct panel *p, int j, local const struct received *from,
                       local struct reflector *reflector, local scalar *row)
{
    for (int k = j + ITEM; k < p->cols; k += WGS) {
        const scalar old = from->diagonal_row[k];
        scalar square = from_real(0), product = from_real(0);
        int exponent = LEAST_EXPONENT;

#pragma unroll 8
        for (int team = 0; team < TEAMS; team++)
            exponent = max(exponent, from->exponents[team]);
#pragma unroll 8
        for (int team = 0; team < TEAMS; team++) {
            square += rescaled(from->totals[team][j], from->exponents[team] - exponent, true);
            product += rescaled(from->totals[team][k], from->exponents[team] - exponent, false);
        }

        const struct reflector h =
            make_reflector(from->diagonal_row[j], real_part(square), exponent);

        row[k] = times(conjugate(h.tau), times_add(conjugate(h.factor), product * h.ratio, old));
        if (k == j)
            *reflector = h;
        if (p->group == 0 && !equals_real(h.tau, 0))
            *at(p, j, k) = k == j ? h.beta : old - row[k];
    }
}

/*
 * Applies the reflector for column j to this item's rows, unless j is -1. Returns the largest
 * exponent among their elements of the next x.
 */
INLINE int reflect_rows(const struct panel *p, int j, local const struct reflector *h,
                        local const scalar *row)
{
    const bool reflects = j >= 0 && !equals_real(h->tau, 0);
    int exponent = LEAST_EXPONENT;

    for (int r = first_below(p, j) + ITEM; r < p->rows; r += WGS) {
        if (reflects) {
            const scalar v = times(times_power(*at(p, r, j), h->shift), h->factor);

            *at(p, r, j) = v;
            update_row(p, r, j + 1, v, row);
        }
        if (r >= first_below(p, j + 1) && j + 1 < p->cols)
            exponent = max(exponent, exponent_of(*at(p, r, j + 1)));
    }
    return exponent;
}

/* Forms this group's products for column j, each as TEAMS partial sums. */
INLINE void form_products(const struct panel *p, int j, int exponent, local scalar *partial)
{
    for (int e = j * TEAMS + ITEM; e < p->cols * TEAMS; e += WGS) {
        const int k = e / TEAMS;
        scalar sum = from_real(0);

#pragma unroll 16
        for (int r = first_below(p, j) + e % TEAMS; r < p->rows; r += TEAMS) {
            const scalar x = times_power(*at(p, r, j), -exponent), y = *at(p, r, k);

            sum = times_add(conjugate(x), k == j ? x : y, sum);
        }
        partial[e % TEAMS * PANEL + k] = sum;
    }
}

/* The last items post the diagonal's row. */
INLINE void post_products(const struct panel *p, int j, int exponent, local const scalar *partial)
{
    global scalar *post = post_of(p, j, p->group);

    for (int k = j + ITEM; k < p->cols; k += WGS) {
        scalar sum = partial[k];

#pragma unroll 8
        for (int team = 1; team < TEAMS; team++)
            sum += partial[team * PANEL + k];
        send(post + k, sum);
    }
    if (ITEM == WGS - 1)
        send(post + PANEL, integer_to_post(exponent - LEAST_EXPONENT));
    for (int k = j + WGS - 1 - ITEM; k < p->cols && p->group == 0; k += WGS)
        send(diagonal_post(p, j) + k, *at(p, j, k));
}

kernel GROUP_SIZE(WGS, 1) void qr_panel(PANEL_ARGUMENTS, VIEW(scalar, tau))
{
    local struct received received;
    local struct reflector h;
    local scalar tile[TILE_SIZE], partial[TEAMS * PANEL], row[PANEL];
    local int exponent, outcome;
    struct panel p = panel_begin(a_data, a, posts_data + posts.offset, tile, span);
    struct waiter w = new_waiter();

    /* Scaling x down by this many more bits makes its norm at most 1, so that |x' y| <= |y|. */
    const int headroom = (33 - clz((int)a.rows)) / 2 + 2;

    if (is_already_factorised(state_data, state))
        return;
    for (int step = first_step; step < end_step; step += end_turn(&p, a.rows, state)) {
        const int j = step - 1;

        if (j >= 0)
            receive(&p, &w, j, &received);
        SYNC_LOCAL();

        if (j >= 0)
            finish_row(&p, j, &received, &h, row);
        if (ITEM == WGS - 1)
            exponent = LEAST_EXPONENT;
        SYNC_GLOBAL();

        atomic_max(&exponent, reflect_rows(&p, j, &h, row) + headroom);
        if (j >= 0 && p.group == 0 && ITEM == 0)
            ELEMENT(tau, j, 0) = h.tau;
        SYNC_GLOBAL();

        form_products(&p, step, exponent, partial);
        SYNC_LOCAL();

        if (step < p.cols)
            post_products(&p, step, exponent, partial);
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
