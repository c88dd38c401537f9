/*
 * The reductions to tridiagonal and bidiagonal form, with two launches for each reflector. A
 * reflector clears a column below one element, its head. Its vector is v = e + f x, where e is the
 * head's unit vector, x is the part below the head, and f depends on the norm of x. The first
 * launch multiplies by x, and finds that norm meanwhile. The second combines the products into
 * those of v.
 */
#define UNIFORM_ROUNDING
#include "kernels/common/group.cl"
#include "kernels/common/tile_product.cl"
#include "kernels/lapack/two_sided_step.h"

/* A's largest element is about 1. A sum of squares below this is negligible, and may be inexact. */
#if IS_DOUBLE
#define LEAST_SQUARE 0x1p-900
#else
#define LEAST_SQUARE 0x1p-80f
#endif

/* In the second launch a group takes ROWS rows. Its teams each add up a share of every row. */
#define ROW_LANES LESSER(WGS, ROWS)
#define ROW_TEAMS (WGS / ROW_LANES)

/* A GPU waits once for all the loads in an unrolled loop, but for each in a loop that may end. */
#define LOADS_AT_ONCE (IS_CPU ? 1 : 4)

INLINE scalar load_if(bool exists, global const scalar *element)
{
    return exists ? *element : from_real(0);
}

/* This item's share of element `which` of the step's dots. */
INLINE scalar dot_with_x(global const scalar *w, const struct step *s, int which)
{
    global const scalar *column = w + (which == s->delayed ? s->x : s->left + which * s->pitch);
    scalar sum = from_real(0);

    for (long first = s->head + 1 + ITEM; first < s->n; first += 8 * WGS) {
        scalar part = from_real(0);

#pragma unroll
        for (int t = 0; t < 8; t++) {
            const long i = first + t * WGS;

            part = times_add(conjugate(load_if(i < s->n, column + i)),
                             load_if(i < s->n, w + s->x + i), part);
        }
        sum += part;
    }
    return sum;
}

/* The first groups take a dot product each, and the rest a tile. */
INLINE void multiply(global scalar *w, const struct step *s, enum product_kind kind,
                     local struct tile_sums *sums, local struct group_scratch *scratch)
{
    const int group = GROUP_ID(0), tile = group - (s->delayed + 1);
    const long n = s->n - s->origin;
    const struct run x = { w, s->x + s->origin, 1, s->head + 1 - s->origin, n, false };
    struct tile_product p = { w,          s->a + s->origin * (s->a_pitch + 1),
                              s->a_pitch, n,
                              x,          w + s->sums + s->origin,
                              s->pitch,   false };
    scalar share;

    if (tile < 0) {
        share = dot_with_x(w, s, group);
    } else {
        choose_tile(&p, kind, s->backwards ? s->tiles - 1 - tile : tile);
        share = from_real(multiply_tile(&p, kind, sums));
        if (!is_triangle(kind))
            return;
    }

    const real4 total =
        over_group(SUM, (real4)(real_part(share), imaginary_part(share), 0, 0), scratch);

    if (ITEM == 0)
        w[tile < 0 ? s->dots + group : s->forms + tile] = from_parts(total.x, total.y);
}

#define MULTIPLY_KERNEL(name, kind)                                                                \
    kernel GROUP_SIZE(WGS, 1) void name(global scalar *w, struct step s)                           \
    {                                                                                              \
        local struct tile_sums sums;                                                               \
        local struct group_scratch scratch;                                                        \
                                                                                                   \
        multiply(w, &s, kind, &sums, &scratch);                                                    \
    }

MULTIPLY_KERNEL(multiply_both_sides, LOWER_TRIANGLE)
MULTIPLY_KERNEL(multiply_left, ADJOINT_TIMES_X)
MULTIPLY_KERNEL(multiply_right, A_TIMES_X)

/* Element i of (B - L R')' x, and of (B - L R')' e. */
struct products {
    scalar with_x, with_e;
};

/* One of `teams` shares of those. */
INLINE struct products share_of_row(global const scalar *w, const struct step *s, long i, int team,
                                    int teams)
{
    const int slices = (s->n - s->origin + TILE - 1) / TILE, delayed = s->delayed;
    const long in_a = s->kind == STEP_LEFT ? s->head + i * s->a_pitch : i + s->head * s->a_pitch;
    const scalar stored = load_if(team == 0, w + s->a + in_a);
    scalar with_x = from_real(0), with_e = from_real(0);

    for (int first = team; first < max(slices, delayed); first += LOADS_AT_ONCE * teams) {
        REGISTERS scalar sums[LOADS_AT_ONCE], of_r[LOADS_AT_ONCE];
        REGISTERS scalar dots[LOADS_AT_ONCE], of_l[LOADS_AT_ONCE];

#pragma unroll
        for (int t = 0; t < LOADS_AT_ONCE; t++) {
            const int l = first + t * teams;

            sums[t] = load_if(l < slices, w + s->sums + i + l * s->pitch);
            of_r[t] = load_if(l < delayed, w + s->right + i + l * s->pitch);
            dots[t] = load_if(l < delayed, w + s->dots + l);
            of_l[t] = load_if(l < delayed, w + s->left + s->head + l * s->pitch);
        }
#pragma unroll
        for (int t = 0; t < LOADS_AT_ONCE; t++) {
            with_x += times_add(-of_r[t], dots[t], sums[t]);
            with_e = times_add(-of_r[t], conjugate(of_l[t]), with_e);
        }
    }

    const struct products share = { with_x,
                                    with_e + (s->kind == STEP_LEFT ? conjugate(stored) : stored) };

    return share;
}

/* This item's share of x' (B - L R') x. R is L with the columns of each pair exchanged. */
INLINE real share_of_form(global const scalar *w, const struct step *s)
{
    const int tiles = s->tiles, delayed = s->delayed;
    real form = 0;

    for (int first = ITEM; first < max(tiles, delayed); first += LOADS_AT_ONCE * WGS) {
#pragma unroll
        for (int t = 0; t < LOADS_AT_ONCE; t++) {
            const int l = first + t * WGS;

            form += real_part(load_if(l < tiles, w + s->forms + l));
            if (t * WGS < 2 * PANEL)
                form -= real_part(times(conjugate(load_if(l < delayed, w + s->dots + l)),
                                        load_if(l < delayed, w + s->dots + (l ^ 1))));
        }
    }
    return form;
}

/* H = I - tau v v', with H' (alpha, x) = (beta, 0) and v = (1, factor x). */
struct reflector {
    scalar tau, factor;
    real beta;
};

INLINE real squared(scalar a)
{
    return real_part(times(conjugate(a), a));
}

INLINE struct reflector make_reflector(scalar alpha, real square)
{
    const real imaginary = imaginary_part(alpha) * imaginary_part(alpha);
    struct reflector h = { from_real(0), from_real(0), real_part(alpha) };

    if (square + imaginary >= LEAST_SQUARE) {
        h.beta = -copysign(sqrt(h.beta * h.beta + imaginary + square), h.beta);
        h.tau = (from_real(h.beta) - alpha) / h.beta;
        h.factor = conjugate(alpha - from_real(h.beta)) / squared(alpha - from_real(h.beta));
    }
    return h;
}

INLINE void store_results(global scalar *w, const struct step *s, struct reflector h)
{
    global real *reals = (global real *)w;

    w[s->tau + s->number] = h.tau;
    reals[s->beta + s->number] = h.beta;
    if (s->kind == STEP_BOTH_SIDES)
        reals[s->diagonal + s->number] = real_part(w[s->x + s->number]);
}

/* The reflectors from the right are stored along A's rows, and not conjugated. */
INLINE void store_row(global scalar *w, const struct step *s, long i, scalar v, scalar y)
{
    const long in_a =
        s->kind == STEP_RIGHT ? s->number + i * s->a_pitch : i + s->number * s->a_pitch;
    const long in_panel = i + s->delayed * s->pitch;

    if (i > s->head)
        w[s->a + in_a] = v;
    w[s->left + in_panel] = v;
    w[s->right + in_panel] = y;
    if (s->kind == STEP_BOTH_SIDES) {
        w[s->left + in_panel + s->pitch] = y;
        w[s->right + in_panel + s->pitch] = v;
    }
}

/*
 * With M = B - L R' and y = tau M' v, H' M = M - v y'. For a Hermitian M, H' M H = M - v y' - y v',
 * once y has lost |tau|^2 (v' M v) / 2 times v. The last x has no head, and gets beta = 0.
 */
kernel GROUP_SIZE(WGS, 1) void reflect(global scalar *w, struct step s)
{
    local struct products shares[ROW_TEAMS][ROWS];
    local struct group_scratch scratch;
    const long top = s.head + (long)GROUP_ID(0) * ROWS;
    const int rows = min(s.n - top, (long)ROWS), team = ITEM / ROW_LANES;
    const bool is_hermitian = s.kind == STEP_BOTH_SIDES;
    const scalar alpha = rows > 0 ? w[s.x + s.head] : from_real(0);
    const real square = rows > 0 ? real_part(w[s.dots + s.delayed]) : 0;
    real4 head = 0; /* the head's product with x, in two parts; that with e; and x' M x */

    for (int r = ITEM % ROW_LANES; r < rows; r += ROW_LANES)
        shares[team][r] = share_of_row(w, &s, top + r, team, ROW_TEAMS);
    if (is_hermitian && rows > 0) {
        const struct products share = share_of_row(w, &s, s.head, ITEM, WGS);

        head = (real4)(real_part(share.with_x), imaginary_part(share.with_x),
                       real_part(share.with_e), share_of_form(w, &s));
    }
    head = over_group(SUM, head, &scratch);

    const struct reflector h = make_reflector(alpha, square);
    const scalar of_x = times(h.factor, from_parts(head.x, head.y));
    const real form = head.z + 2 * real_part(of_x) + squared(h.factor) * head.w;
    const real correction = squared(h.tau) * form / 2;
    const scalar y_head = times(h.tau, of_x + from_real(head.z)) - from_real(correction);

    if (top == s.head && ITEM == 0)
        store_results(w, &s, h);
    for (int r = ITEM; r < rows; r += WGS) {
        const long i = top + r;
        const scalar v = i == s.head ? from_real(1) : times(h.factor, w[s.x + i]);
        scalar with_x = from_real(0), with_e = from_real(0);

#pragma unroll 8
        for (int t = 0; t < ROW_TEAMS; t++) {
            with_x += shares[t][r].with_x;
            with_e += shares[t][r].with_e;
        }

        const scalar y = times(h.tau, times_add(h.factor, with_x, with_e)) - correction * v;

        store_row(w, &s, i, v, y);
        w[s.next_x + i] = with_e - y - times(v, conjugate(y_head));
    }
}
