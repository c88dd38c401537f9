#include "client/dropin/singularity.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "client/staging/copy_threads.h"
#include "protocol/util/util.h"

static const struct limits {
    double epsilon, least_normal;

    /*
     * The least ratio of an LU or QR pivot to the 2-norm of its terms. It is far above epsilon,
     * because the earlier columns magnify rounding errors. In single precision it is halfway, in
     * digits, between what a singular and a random matrix give.
     */
    double pivot;

    /* A Cholesky pivot that is less than this share of its diagonal element gets a closer look. */
    double suspect;
} single_limits = { FLT_EPSILON, FLT_MIN, 0x1p-11, 0x1p-4 },
  double_limits = { DBL_EPSILON, DBL_MIN, 0x1p-32, 0x1p-22 };

enum { COLUMNS_PER_TURN = 16 };

static const struct limits *limits_for(const struct array *a)
{
    return precision_is_double(a->precision) ? &double_limits : &single_limits;
}

static struct scalar element(const struct array *a, int64_t row, int64_t col)
{
    return scalar_load(a->precision, a->base, col * a->shape.pitch + row);
}

static double magnitude(const struct array *a, int64_t row, int64_t col)
{
    const struct scalar x = element(a, row, col);

    return fabs(x.re) + fabs(x.im);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_SUM_OF_SQUARES(real)                                                                \
    static double sum_of_##real##_squares(const real *x, int64_t count)                            \
    {                                                                                              \
        enum { LANES = 64 / sizeof(real) };                                                        \
        real sums[LANES] = { 0 };                                                                  \
        double sum = 0;                                                                            \
        int64_t i = 0;                                                                             \
                                                                                                   \
        for (; i + LANES <= count; i += LANES)                                                     \
            _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++) sums[lane] +=        \
                x[i + lane] * x[i + lane];                                                         \
        for (; i < count; i++)                                                                     \
            sum += x[i] * x[i];                                                                    \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            sum += sums[lane];                                                                     \
        return sum;                                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_SUM_OF_SQUARES(float)
DEFINE_SUM_OF_SQUARES(double)

/* At least the 2-norm of column k above the diagonal, even if squares underflow or overflow. */
static double bound_above_diagonal(const struct array *a, int64_t k)
{
    const void *const column = a->base + k * a->shape.pitch * a->shape.element;
    const int64_t count = precision_is_complex(a->precision) ? 2 * k : k;
    const double sum = precision_is_double(a->precision) ? sum_of_double_squares(column, count)
                                                         : sum_of_float_squares(column, count);

    return sqrt(sum + (double)count * limits_for(a)->least_normal);
}

enum factors { LU, QR, LQ };

static bool has_small_pivot(const struct array *a, enum factors factors, int64_t k)
{
    const struct limits *limits = limits_for(a);
    const double pivot = magnitude(a, k, k);
    double sum = 0;

    if (pivot < limits->least_normal)
        return true;
    /* No multiplier in L is above 2 in magnitude, so most pivots pass without a walk along a row.
     */
    if (factors != LQ && pivot > limits->pivot * 4 * bound_above_diagonal(a, k))
        return false;
    for (int64_t j = 0; j < k; j++) {
        const double left = factors == QR ? 1 : magnitude(a, k, j);
        const double above = factors == LQ ? 1 : magnitude(a, j, k);
        const double term = left * above / pivot;

        sum += term * term;
    }
    return limits->pivot * sqrt(sum) >= 1;
}

struct search {
    const struct array *a;
    enum factors factors;
    int64_t order;
    _Atomic int64_t next;
    atomic_bool found;
};

static void search_columns(void *argument)
{
    struct search *s = argument;

    for (int64_t first;
         !s->found && (first = atomic_fetch_add(&s->next, COLUMNS_PER_TURN)) < s->order;)
        for (int64_t k = first; k < min64(first + COLUMNS_PER_TURN, s->order); k++)
            if (has_small_pivot(s->a, s->factors, k))
                s->found = true;
}

static bool finds_small_pivot(const struct array *a, enum factors factors)
{
    struct search s = { a, factors, min64(a->shape.rows, a->shape.cols) };

    copy_threads_run(copy_thread_count(s.order * s.order * a->shape.element), false, search_columns,
                     &s);
    return s.found;
}

bool lu_is_nearly_singular(const struct array *factors)
{
    return finds_small_pivot(factors, LU);
}

bool qr_is_nearly_singular(const struct array *factors)
{
    return finds_small_pivot(factors, factors->shape.rows < factors->shape.cols ? LQ : QR);
}

/*
 * Solves U x = e_k in the leading k + 1 rows, where U is the factor or its transpose, and x begins
 * as zeros. Either way the factor is read by columns.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_SOLVE(letter, type)                                                                 \
    static void letter##_solve(const struct array *factor, bool lower, int64_t k, void *solution)  \
    {                                                                                              \
        type *const x = solution;                                                                  \
                                                                                                   \
        x[k] = 1;                                                                                  \
        for (int64_t j = k; j >= 0; j--) {                                                         \
            const type *column = (const type *)factor->base + j * factor->shape.pitch;             \
            type sum = x[j];                                                                       \
                                                                                                   \
            for (int64_t i = j + 1; lower && i <= k; i++)                                          \
                sum -= column[i] * x[i];                                                           \
            x[j] = sum = sum / column[j];                                                          \
            for (int64_t i = 0; !lower && i < j; i++)                                              \
                x[i] -= column[i] * sum;                                                           \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_SOLVE(s, float)
DEFINE_SOLVE(d, double)
DEFINE_SOLVE(c, float _Complex)
DEFINE_SOLVE(z, double _Complex)

static __typeof__(s_solve) *solver_for(enum precision precision)
{
    if (precision_is_complex(precision))
        return precision_is_double(precision) ? z_solve : c_solve;
    return precision_is_double(precision) ? d_solve : s_solve;
}

/*
 * Rounding can make Cholesky's method fail only if the matrix, scaled to a unit diagonal, has an
 * eigenvalue near epsilon. The smallest pivot yields a vector x with x' A x = 1, and so a Rayleigh
 * quotient that estimates the least eigenvalue. A kernel matrix with a small multiple of the
 * identity added has tiny pivots too, but passes this test.
 */
bool cholesky_is_nearly_singular(const struct array *factor, bool lower, const double *diagonal)
{
    const struct limits *limits = limits_for(factor);
    const int64_t n = factor->shape.cols;
    double least = limits->suspect, weight = 0;
    int64_t worst = -1;
    void *x;

    for (int64_t k = 0; k < n; k++) {
        const double pivot = element(factor, k, k).re * element(factor, k, k).re;

        if (pivot < limits->least_normal)
            return true;
        if (pivot / diagonal[k] < least) {
            least = pivot / diagonal[k];
            worst = k;
        }
    }
    if (worst < 0)
        return false;
    x = calloc((size_t)worst + 1, (size_t)factor->shape.element);
    if (!x)
        return true;
    solver_for(factor->precision)(factor, lower, worst, x);
    for (int64_t i = 0; i <= worst; i++) {
        const struct scalar v = scalar_load(factor->precision, x, i);

        weight += (v.re * v.re + v.im * v.im) * diagonal[i];
    }
    free(x);
    return !(1 / weight > 4 * sqrt((double)n) * limits->epsilon);
}
