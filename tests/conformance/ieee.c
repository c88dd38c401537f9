#include "tests/conformance/ieee.h"

#include <complex.h>

/* Unlike a complex product, one of reals must not let an Inf meet an imaginary part of 0. */
static double complex times(const struct problem *p, double complex a, double complex b)
{
    return precision_is_complex(p->routine->precision) ? a * b : creal(a) * creal(b);
}

static double complex over(const struct problem *p, double complex a, double complex b)
{
    return precision_is_complex(p->routine->precision) ? a / b : creal(a) / creal(b);
}

static double complex number_of(struct scalar s)
{
    return __builtin_complex(s.re, s.im);
}

static double complex load(struct matrix m, const unsigned char *arena, int64_t i, int64_t j)
{
    return number_of(scalar_load(m.operand->type, arena + matrix_at(m, i, j), 0));
}

static void store(struct matrix m, unsigned char *arena, int64_t i, int64_t j, double complex value)
{
    scalar_store(m.operand->type, arena + matrix_at(m, i, j), 0,
                 (struct scalar){ creal(value), cimag(value) });
}

static bool is_stored(struct matrix m, int64_t i, int64_t j)
{
    const int64_t below_diagonal = m.transposed ? j - i : i - j;

    return below_diagonal <= m.operand->below && -below_diagonal <= m.operand->above;
}

/* An element of op(A), or of op(B) in a rank-2k update. */
static double complex factor(const struct problem *p, struct matrix m, int64_t i, int64_t j)
{
    const double complex value = load(m, p->arena, i, j);

    return p->integer[TRANS] == BLASD_CONJ_TRANS ? conj(value) : value;
}

/* Row i of A, without its diagonal element, times column j of B. */
static double complex off_diagonal_sum(const struct problem *p, struct matrix a, struct matrix b,
                                       const unsigned char *b_arena, int64_t i, int64_t j)
{
    double complex sum = 0;

    for (int64_t k = 0; k < matrix_rows(a); k++)
        if (k != i && is_stored(a, i, k))
            sum += times(p, factor(p, a, i, k), load(b, b_arena, k, j));
    return sum;
}

/* B = alpha A^-1 B or B = alpha A B. A problem on the right is the transpose of one on the left. */
static void triangular(const struct problem *p, unsigned char *arena)
{
    const bool is_vector = routine_takes(p->routine, X), unit = p->integer[DIAG] == BLASD_UNIT;
    const bool right = !is_vector && p->integer[SIDE] == BLASD_RIGHT;
    const struct matrix a = problem_matrix(p, A, (p->integer[TRANS] != BLASD_NO_TRANS) != right);
    const struct matrix b = problem_matrix(p, is_vector ? X : B, right);
    const double complex alpha = is_vector ? 1 : number_of(p->scalar[ALPHA]);
    const int64_t n = matrix_rows(b);

    for (int64_t j = 0; j < matrix_cols(b); j++) {
        for (int64_t step = 0; step < n; step++) {
            const int64_t i = is_stored(a, 1, 0) ? step : n - 1 - step;
            double complex value = load(b, p->arena, i, j);

            if (p->routine->traits & SOLVES) {
                value = times(p, alpha, value) - off_diagonal_sum(p, a, b, arena, i, j);
                value = unit ? value : over(p, value, factor(p, a, i, i));
            } else {
                value = unit ? value : times(p, factor(p, a, i, i), value);
                value = times(p, alpha, value + off_diagonal_sum(p, a, b, p->arena, i, j));
            }
            store(b, arena, i, j, value);
        }
    }
}

/* Element (i, j) of alpha A B', where ' conjugates too in a Hermitian update. */
static double complex outer_term(const struct problem *p, double complex alpha, struct matrix a,
                                 struct matrix b, int64_t i, int64_t j)
{
    double complex sum = 0;

    for (int64_t k = 0; k < p->integer[K]; k++) {
        const double complex right = factor(p, b, j, k);

        sum += times(p, factor(p, a, i, k), p->routine->traits & HERMITIAN ? conj(right) : right);
    }
    return times(p, alpha, sum);
}

static void rank_k(const struct problem *p, unsigned char *arena)
{
    const bool hermitian = p->routine->traits & HERMITIAN, two_sided = routine_takes(p->routine, B);
    const bool transposed = p->integer[TRANS] != BLASD_NO_TRANS;
    const struct matrix a = problem_matrix(p, A, transposed), c = problem_matrix(p, C, false);
    const struct matrix b = two_sided ? problem_matrix(p, B, transposed) : a;
    const double complex alpha = number_of(p->scalar[ALPHA]), beta = number_of(p->scalar[BETA]);

    for (int64_t j = 0; j < p->integer[N]; j++) {
        for (int64_t i = 0; i < p->integer[N]; i++) {
            if (!is_stored(c, i, j))
                continue;

            const bool is_real = hermitian && i == j;
            const double complex old = load(c, p->arena, i, j);
            double complex value = outer_term(p, alpha, a, b, i, j);

            if (two_sided)
                value += outer_term(p, hermitian ? conj(alpha) : alpha, b, a, i, j);
            if (beta != 0)
                value += times(p, beta, is_real ? creal(old) : old);
            store(c, arena, i, j, is_real ? creal(value) : value);
        }
    }
}

bool ieee_covers(const struct problem *p)
{
    const struct routine *r = p->routine;

    if (routine_level(r) < 3)
        return r->traits & SOLVES;
    if (scalar_is(p->scalar[ALPHA], 0) || problem_depth(p) == 0)
        return false;
    return routine_takes(r, TRANS) && !routine_takes(r, TRANSB);
}

void ieee_solve(const struct problem *p, unsigned char *arena)
{
    if (routine_takes(p->routine, DIAG))
        triangular(p, arena);
    else
        rank_k(p, arena);
}
