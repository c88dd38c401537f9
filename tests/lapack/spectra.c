#include "tests/lapack/spectra.h"

#include <stdlib.h>

#include "protocol/util/util.h"

enum { REFLECTIONS = 2, DISTINCT_VALUES = 3, MOST_WILKINSON_HALF = 10, MOST_ZERO_LINES = 3 };

static bool is_hermitian(const struct problem *p)
{
    return takes(p->call.routine, UPLO);
}

static int64_t between(struct problem *p, int64_t low, int64_t high)
{
    return random_between(&p->random, low, high);
}

static int by_real_part(const void *x, const void *y)
{
    const real a = creall(*(const number *)x), b = creall(*(const number *)y);

    return (a > b) - (a < b);
}

/* Between 0 and about 1. */
static struct matrix draw_magnitudes(struct problem *p, int64_t count)
{
    const int digits = p->call.precision->digits;
    const int64_t distinct = between(p, 1, DISTINCT_VALUES), rank = between(p, 0, count);
    const real spacing = ldexpl(1, -(int)between(p, digits / 2, digits + 2));
    const real bits = digits * (real)between(p, 1, 4) / 2;
    const struct matrix d = zeros(count, 1);

    for (int64_t i = 0; i < count; i++) {
        const real level = (real)between(p, 1, distinct) / distinct, any = fabsl(draw_real(p));

        switch (p->data) {
        case CLUSTERED:
            AT(d, i, 0) = level + i * spacing;
            break;
        case REPEATED:
            AT(d, i, 0) = level;
            break;
        case ILL_CONDITIONED:
            AT(d, i, 0) = exp2l(-bits * i / count);
            break;
        case SINGULAR:
            AT(d, i, 0) = i < rank ? (1 + any) / 2 : 0;
            break;
        default:
            AT(d, i, 0) = one_in(&p->random, 8) ? 0 : one_in(&p->random, 2) ? level : any;
        }
    }
    return d;
}

/* Of norm sqrt(2), so that I - v v' is a reflection. */
static struct matrix draw_reflector(struct problem *p, int64_t length)
{
    const struct matrix v = draw_uniform(p, length, 1);

    return scaled(sqrtl(2) / norm(v), v);
}

/* A -= x y' */
static void subtract_outer(struct matrix a, struct matrix x, struct matrix y)
{
    FOR_EACH_ELEMENT(i, j, a) {
        AT(a, i, j) -= AT(x, i, 0) * conjl(AT(y, j, 0));
    }
}

/* Fills A in, and keeps its values. A few reflections take only n^2 steps. */
static void reflect(struct problem *p, struct matrix a)
{
    for (int k = 0; k < REFLECTIONS; k++) {
        const struct matrix left = draw_reflector(p, a.rows);
        const struct matrix right = is_hermitian(p) ? left : draw_reflector(p, a.cols);

        subtract_outer(a, left, adjoint_product(a, left));
        subtract_outer(a, product(a, right), right);
    }
}

static struct sample with_chosen_values(struct problem *p, int64_t rows, int64_t cols)
{
    const struct sample s = { zeros(rows, cols), draw_magnitudes(p, min64(rows, cols)) };
    const bool has_both_signs = is_hermitian(p) && one_in(&p->random, 2);

    for (int64_t i = 0; i < s.lowest.rows; i++) {
        if (has_both_signs && one_in(&p->random, 2))
            AT(s.lowest, i, 0) *= -1;
        AT(s.a, i, i) = AT(s.lowest, i, 0) * (is_hermitian(p) ? 1 : draw_sign(p));
    }
    if (p->data != DIAGONAL)
        reflect(p, s.a);
    qsort(s.lowest.elements, s.lowest.rows, sizeof(number), by_real_part);
    return s;
}

/*
 * Copies of Wilkinson's tridiagonal matrix, whose values come in close pairs, joined by a small
 * element. For the SVD it is bidiagonal, so that the reduction leaves it as it is.
 */
static struct matrix draw_glued(struct problem *p, int64_t rows, int64_t cols)
{
    const int64_t half = between(p, 1, MOST_WILKINSON_HALF), order = 2 * half + 1;
    const real glue = ldexpl(1, -(int)between(p, 8, p->call.precision->digits));
    const struct matrix a = zeros(rows, cols);

    for (int64_t i = 0; i < min64(rows, cols); i++) {
        AT(a, i, i) = llabs(i % order - half) + !is_hermitian(p);
        if (i > 0)
            *(rows > cols ? &AT(a, i - 1, i) : &AT(a, i, i - 1)) =
                draw_sign(p) * (i % order ? 1 : glue);
    }
    return a;
}

/* Of rank 1, in whole numbers. Half the time they are all ones. */
static struct sample draw_outer_product(struct problem *p, int64_t rows, int64_t cols)
{
    const bool ones = one_in(&p->random, 2);
    const struct matrix x = zeros(max64(rows, cols), 1);
    const struct sample s = { zeros(rows, cols), zeros(min64(rows, cols), 1) };

    for (int64_t i = 0; i < x.rows; i++)
        AT(x, i, 0) = ones ? 1 : draw_sign(p) * between(p, 1, 3);
    subtract_outer(s.a, x, scaled(-1, x));
    AT(s.lowest, s.lowest.rows - 1, 0) = norm(s.a);
    return s;
}

/* Columns of a tall A, or rows of a wide one. One that is far wider also gets zero columns. */
static void clear_lines(struct problem *p, struct matrix a)
{
    const bool rows = a.rows < a.cols || (a.rows == a.cols && one_in(&p->random, 2));
    const bool cols = !rows || a.cols > a.rows + MOST_ZERO_LINES;

    for (int64_t count = between(p, 1, MOST_ZERO_LINES); count > 0; count--) {
        const int64_t j = draw_index(p, a.cols), i = is_hermitian(p) ? j : draw_index(p, a.rows);

        if (cols || is_hermitian(p))
            set_block(a, 0, j, zeros(a.rows, 1));
        if (rows || is_hermitian(p))
            set_block(a, i, 0, zeros(1, a.cols));
    }
}

/* In either part of one element, and in the lower triangle if A is to be Hermitian. */
static void put_inf_or_nan(struct problem *p, struct matrix a)
{
    const real kinds[] = { NAN, INFINITY, -INFINITY }, x = kinds[between(p, 0, 2)];
    const int64_t i = draw_index(p, a.rows), j = draw_index(p, is_hermitian(p) ? i + 1 : a.cols);
    const bool is_imaginary = p->call.precision->is_complex && i != j && one_in(&p->random, 2);

    AT(a, i, j) = is_imaginary ? from_parts(1, x) : from_parts(x, 0);
}

/* D A D for a Hermitian A, and otherwise D A or A D. D falls or rises steadily, or is random. */
static struct matrix graded(struct problem *p, struct matrix a)
{
    const bool by_rows = p->data == GRADED_ROWS;
    const struct matrix d = zeros(by_rows ? a.rows : a.cols, 1);
    const int64_t bits = p->call.precision->max_exponent / between(p, 4, 16);
    const int64_t slope = between(p, -1, 1);

    for (int64_t i = 0; i < d.rows; i++)
        AT(d, i, 0) = ldexpl(1, (int)(slope ? slope * bits * i / d.rows : between(p, -bits, 0)));
    if (is_hermitian(p) || by_rows)
        a = scale_rows(d, a);
    return is_hermitian(p) || !by_rows ? scale_columns(a, d) : a;
}

/*
 * Half the time the norm is just short of overflow, or the elements are subnormal. LAPACK does not
 * scale a generalised problem before reducing it, so that stays further from the limits.
 */
static int draw_exponent(struct problem *p, struct matrix a)
{
    const int most = p->call.precision->max_exponent, digits = p->call.precision->digits;
    const bool is_extreme = !is_generalised(p->call.routine) && one_in(&p->random, 2);

    if (p->data == NEAR_OVERFLOW)
        return is_extreme ? most - 2 - ilogbl(1 + norm(a)) : most - digits - 4;
    return is_extreme ? -most - digits / 4 : digits + 4 - most;
}

struct sample second_differences(int64_t n)
{
    const struct sample s = { zeros(n, n), zeros(n, 1) };

    for (int64_t i = 0; i < n; i++) {
        AT(s.a, i, i) = 2;
        if (i > 0)
            AT(s.a, i, i - 1) = AT(s.a, i - 1, i) = -1;
        AT(s.lowest, i, 0) = 2 - 2 * cosl((i + 1) * acosl(-1) / (n + 1));
    }
    return s;
}

struct sample scaled_sample(const struct problem *p, int exponent, struct sample sample)
{
    const real factor = ldexpl(1, exponent);

    return (struct sample){ rounded(p, scaled(factor, sample.a)), scaled(factor, sample.lowest) };
}

/* If it is to be Hermitian, only its lower triangle counts. */
static struct sample draw_unscaled(struct problem *p, int64_t rows, int64_t cols)
{
    struct sample s = { .lowest = zeros(0, 1) };

    switch (p->data) {
    case CLUSTERED:
    case REPEATED:
    case ILL_CONDITIONED:
    case SINGULAR:
    case DIAGONAL:
        return with_chosen_values(p, rows, cols);
    case EXACT:
        return draw_outer_product(p, rows, cols);
    case GLUED_WILKINSON:
        s.a = draw_glued(p, rows, cols);
        return s;
    case TRIDIAGONAL:
        s = second_differences(min64(rows, cols));
        s.a = block(s.a, 0, 0, rows, cols);
        return s;
    case ZERO:
        return (struct sample){ zeros(rows, cols), zeros(min64(rows, cols), 1) };
    default:
        s.a = draw_uniform(p, rows, cols);
    }
    if (p->data == GRADED_ROWS || p->data == GRADED_COLUMNS)
        s.a = graded(p, s.a);
    else if (p->data == ZERO_LINES)
        clear_lines(p, s.a);
    else if (p->data == WITH_NAN)
        put_inf_or_nan(p, s.a);
    return s;
}

struct sample draw_sample(struct problem *p, int64_t rows, int64_t cols)
{
    if (rows == 0 || cols == 0)
        return (struct sample){ zeros(rows, cols), zeros(0, 1) };

    struct sample s = draw_unscaled(p, rows, cols);

    s.a = rounded(p, is_hermitian(p) ? hermitian(BLASD_LOWER, s.a) : s.a);
    if (p->data == NEAR_OVERFLOW || p->data == NEAR_UNDERFLOW)
        return scaled_sample(p, draw_exponent(p, s.a), s);
    return s;
}
