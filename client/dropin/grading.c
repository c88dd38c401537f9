#include "client/dropin/grading.h"

#include <math.h>

#include "protocol/util/util.h"

/* A general matrix's largest element is estimated from this many in each column. */
enum { SAMPLES = 16 };

struct matrix {
    enum precision precision;
    const void *data;
    int64_t rows, cols, row_step, col_step;
    bool is_hermitian; /* and stored below its diagonal */
};

static struct matrix transposed(struct matrix a)
{
    return (struct matrix){ a.precision, a.data,     a.cols,        a.rows,
                            a.col_step,  a.row_step, a.is_hermitian };
}

static double magnitude(const struct matrix *a, int64_t i, int64_t j)
{
    const struct scalar x = scalar_load(a->precision, a->data, i * a->row_step + j * a->col_step);

    return fabs(x.re) + (a->is_hermitian && i == j ? 0 : fabs(x.im));
}

/*
 * How large element (i, j) shows column j to be. In a semidefinite matrix no element shows more
 * than the diagonal's, as a covariance with a large variable says nothing of the other's variance.
 */
static double size_shown(const struct matrix *a, int64_t i, int64_t j)
{
    if (!a->is_hermitian)
        return magnitude(a, i, j);

    const double x = magnitude(a, max64(i, j), min64(i, j));

    return x == 0 ? 0 : x * (x / fmax(magnitude(a, i, i), x));
}

static double estimate_largest(const struct matrix *a)
{
    double largest = 0;

    for (int64_t j = 0; j < a->cols; j++)
        for (int64_t k = 0; k < (a->is_hermitian ? 1 : SAMPLES); k++)
            largest = fmax(largest, magnitude(a, (j + k * a->rows / SAMPLES) % a->rows, j));
    return largest;
}

/* A column of zeros is not small, as it loses nothing. */
static bool column_is_small(const struct matrix *a, int64_t j, double bound)
{
    bool is_zero = true;

    for (int64_t i = j; i < j + a->rows; i++) {
        const double size = size_shown(a, i < a->rows ? i : i - a->rows, j);

        if (!(size < bound))
            return false;
        is_zero &= size == 0;
    }
    return !is_zero;
}

/* For a matrix that is not wide. */
static bool has_graded_columns(struct matrix a)
{
    const double bound = estimate_largest(&a) * sqrt(precision_epsilon(a.precision));

    for (int64_t j = 0; j < a.cols; j++)
        if (column_is_small(&a, j, bound))
            return true;
    return false;
}

static bool is_graded(const struct call *call, void *const operands[MAX_OPERANDS], enum param param)
{
    const int operand = routine_operand(&routines[call->op], param);
    const bool is_hermitian = is_eigenproblem(call->op);
    const struct matrix a = { call->precision,
                              operands[operand],
                              is_hermitian ? call->n : call->m,
                              call->n,
                              1,
                              call_stride(call, operand),
                              is_hermitian };

    if (is_hermitian)
        return has_graded_columns(call->uplo == BLASD_LOWER ? a : transposed(a));
    return (a.rows >= a.cols && has_graded_columns(a)) ||
           (a.rows <= a.cols && has_graded_columns(transposed(a)));
}

bool has_graded_matrix(const struct call *call, void *const operands[MAX_OPERANDS])
{
    return is_graded(call, operands, P_A) ||
           ((call->op == OP_SYGVD || call->op == OP_SYGV) && is_graded(call, operands, P_B));
}
