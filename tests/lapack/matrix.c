#include "tests/lapack/matrix.h"

#include "protocol/util/util.h"
#include "tests/conformance/testing.h"

static struct allocation {
    struct allocation *next;
    number elements[];
} * allocations;

void free_matrices(void)
{
    for (struct allocation *next; allocations; allocations = next) {
        next = allocations->next;
        free(allocations);
    }
}

struct matrix zeros(int64_t rows, int64_t cols)
{
    const int64_t bytes = (int64_t)sizeof *allocations + rows * cols * (int64_t)sizeof(number);
    struct allocation *allocation = memset(allocate(bytes), 0, bytes);

    allocation->next = allocations;
    allocations = allocation;
    return (struct matrix){ rows, cols, allocation->elements };
}

struct matrix identity(int64_t rows, int64_t cols)
{
    const struct matrix a = zeros(rows, cols);

    for (int64_t i = 0; i < min64(rows, cols); i++)
        AT(a, i, i) = 1;
    return a;
}

struct matrix copy_of(struct matrix a)
{
    return block(a, 0, 0, a.rows, a.cols);
}

struct matrix block(struct matrix a, int64_t i, int64_t j, int64_t rows, int64_t cols)
{
    const struct matrix b = zeros(rows, cols);

    FOR_EACH_ELEMENT(r, c, b) {
        if (i + r < a.rows && j + c < a.cols)
            AT(b, r, c) = AT(a, i + r, j + c);
    }
    return b;
}

void set_block(struct matrix a, int64_t i, int64_t j, struct matrix from)
{
    FOR_EACH_ELEMENT(r, c, from) {
        AT(a, i + r, j + c) = AT(from, r, c);
    }
}

struct matrix transposed(struct matrix a)
{
    const struct matrix t = zeros(a.cols, a.rows);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(t, j, i) = AT(a, i, j);
    }
    return t;
}

struct matrix adjoint(struct matrix a)
{
    const struct matrix t = transposed(a);

    FOR_EACH_ELEMENT(i, j, t) {
        AT(t, i, j) = conjl(AT(t, i, j));
    }
    return t;
}

struct matrix op(int64_t trans, struct matrix a)
{
    return trans == BLASD_NO_TRANS ? a : trans == BLASD_TRANS ? transposed(a) : adjoint(a);
}

bool in_triangle(int64_t uplo, int64_t diag, int64_t i, int64_t j)
{
    return i == j ? diag != BLASD_UNIT : (i > j) == (uplo == BLASD_LOWER);
}

struct matrix triangle(int64_t uplo, int64_t diag, struct matrix a)
{
    const struct matrix t = identity(a.rows, a.cols);

    FOR_EACH_ELEMENT(i, j, a) {
        if (in_triangle(uplo, diag, i, j))
            AT(t, i, j) = AT(a, i, j);
    }
    return t;
}

struct matrix hermitian(int64_t uplo, struct matrix a)
{
    const struct matrix h = zeros(a.rows, a.cols);

    FOR_EACH_ELEMENT(i, j, a) {
        if (i == j)
            AT(h, i, j) = creall(AT(a, i, j));
        else
            AT(h, i, j) = in_triangle(uplo, BLASD_UNIT, i, j) ? AT(a, i, j) : conjl(AT(a, j, i));
    }
    return h;
}

struct matrix scaled(real factor, struct matrix a)
{
    const struct matrix s = zeros(a.rows, a.cols);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(s, i, j) = factor * AT(a, i, j);
    }
    return s;
}

struct matrix difference(struct matrix a, struct matrix b)
{
    const struct matrix d = zeros(a.rows, a.cols);

    assert_true(a.rows == b.rows && a.cols == b.cols);
    FOR_EACH_ELEMENT(i, j, a) {
        AT(d, i, j) = AT(a, i, j) - AT(b, i, j);
    }
    return d;
}

struct matrix product(struct matrix a, struct matrix b)
{
    const struct matrix c = zeros(a.rows, b.cols);

    assert_int_equal(a.cols, b.rows);
    FOR_EACH_ELEMENT(k, j, b) {
        const number factor = AT(b, k, j);

        for (int64_t i = 0; i < a.rows && factor != 0; i++)
            AT(c, i, j) += AT(a, i, k) * factor;
    }
    return c;
}

struct matrix adjoint_product(struct matrix a, struct matrix b)
{
    const struct matrix c = zeros(a.cols, b.cols);

    assert_int_equal(a.rows, b.rows);
    FOR_EACH_ELEMENT(i, j, c) {
        number sum = 0;

        for (int64_t k = 0; k < a.rows; k++)
            sum += conjl(AT(a, k, i)) * AT(b, k, j);
        AT(c, i, j) = sum;
    }
    return c;
}

struct matrix substitute(int64_t uplo, struct matrix a, struct matrix b)
{
    const bool lower = uplo == BLASD_LOWER;
    const struct matrix x = copy_of(b);

    FOR_EACH_ELEMENT(step, j, x) {
        const int64_t k = lower ? step : x.rows - 1 - step;
        const number known = AT(x, k, j) /= AT(a, k, k);

        for (int64_t i = lower ? k + 1 : 0; i < (lower ? x.rows : k); i++)
            AT(x, i, j) -= AT(a, i, k) * known;
    }
    return x;
}

struct matrix scale_rows(struct matrix d, struct matrix a)
{
    const struct matrix s = zeros(a.rows, a.cols);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(s, i, j) = creall(AT(d, i, 0)) * AT(a, i, j);
    }
    return s;
}

struct matrix scale_columns(struct matrix a, struct matrix d)
{
    const struct matrix s = zeros(a.rows, a.cols);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(s, i, j) = AT(a, i, j) * creall(AT(d, j, 0));
    }
    return s;
}

struct matrix reciprocals(struct matrix d)
{
    const struct matrix r = zeros(d.rows, 1);

    for (int64_t i = 0; i < d.rows; i++)
        AT(r, i, 0) = 1 / creall(AT(d, i, 0));
    return r;
}

struct matrix column_scales(struct matrix a)
{
    const struct matrix d = zeros(a.cols, 1);

    for (int64_t j = 0; j < a.cols; j++) {
        const real size = norm((struct matrix){ a.rows, 1, &AT(a, 0, j) });

        AT(d, j, 0) = size > 0 ? 1 / size : 1;
    }
    return d;
}

real norm(struct matrix a)
{
    real sum = 0;

    FOR_EACH_ELEMENT(i, j, a) {
        sum += squared(AT(a, i, j));
    }
    return sqrtl(sum);
}

real largest_magnitude(struct matrix a)
{
    real largest = 0;

    FOR_EACH_ELEMENT(i, j, a) {
        largest = fmaxl(largest, squared(AT(a, i, j)));
    }
    return sqrtl(largest);
}

bool is_finite(struct matrix a)
{
    return isfinite(norm(a));
}

bool has_nan(struct matrix a)
{
    FOR_EACH_ELEMENT(i, j, a) {
        if (is_nan(AT(a, i, j)))
            return true;
    }
    return false;
}

bool are_equal(struct matrix a, struct matrix b)
{
    FOR_EACH_ELEMENT(i, j, a) {
        if (AT(a, i, j) != AT(b, i, j) && !(is_nan(AT(a, i, j)) && is_nan(AT(b, i, j))))
            return false;
    }
    return true;
}
