#include "protocol/routines/reference/matrix.h"

struct matrix matrix_of(const struct call *call, int operand, void *data)
{
    const struct operand_spec *spec = call_operand(call, operand);
    const struct operand_shape shape = call_operand_shape(call, operand);
    struct matrix m = {
        .data = data,
        .precision = call_operand_precision(call, operand),
        .storage = spec->storage,
        .form = shape.form,
        .stored = { shape.rows, 1, ALL_DIAGONALS, ALL_DIAGONALS },
        .stride = call_stride(call, operand),
    };

    if (spec->storage != STORAGE_VECTOR) {
        m.stored = call_stored_matrix(call, operand);
        m.transposed = call_sees_transpose(call, operand);
        m.conjugated = call_conjugates(call, operand);
        m.unit_diagonal = shape.form == FORM_TRIANGULAR && call->diag == BLASD_UNIT;
    }
    if (spec->storage == STORAGE_TIGHT)
        m.stride = m.stored.rows;
    return m;
}

struct matrix matrix_identity(int64_t n)
{
    return (struct matrix){ .stored = { n, n, .below = 0, .above = 0 }, .unit_diagonal = true };
}

struct matrix matrix_transposed(struct matrix m, bool conjugate)
{
    m.transposed = !m.transposed;
    m.conjugated = m.conjugated != conjugate;
    return m;
}

struct matrix matrix_corner(struct matrix m, int64_t rows, int64_t cols)
{
    m.stored.rows = m.transposed ? cols : rows;
    m.stored.cols = m.transposed ? rows : cols;
    return m;
}

struct matrix matrix_triangle(struct matrix m, bool lower)
{
    m.form = FORM_TRIANGULAR;
    if (lower != m.transposed)
        m.stored.above = 0;
    else
        m.stored.below = 0;
    return m;
}

struct matrix matrix_unit_lower(struct matrix m)
{
    m.unit_diagonal = true;
    return matrix_triangle(m, true);
}

struct matrix matrix_hermitian(struct matrix m, bool lower)
{
    m = matrix_triangle(m, lower);
    m.form = FORM_HERMITIAN;
    return m;
}

static inline int64_t index_of(const struct matrix *m, int64_t row, int64_t col)
{
    const struct stored_matrix *s = &m->stored;

    if (row - col > s->below || col - row > s->above)
        return -1;
    switch (m->storage) {
    case STORAGE_VECTOR:
        return m->stride * (m->stride > 0 ? row : row + 1 - s->rows);
    case STORAGE_BAND:
        return s->above + row - col + col * m->stride;
    case STORAGE_PACKED:
        return row + col * (s->below == 0 ? col + 1 : 2 * s->rows - col - 1) / 2;
    default:
        return row + col * m->stride;
    }
}

static inline double complex element_at(const struct matrix *m, int64_t i, int64_t j)
{
    const int64_t row = m->transposed ? j : i, col = m->transposed ? i : j;
    const bool hermitian = m->form == FORM_HERMITIAN;
    int64_t at = index_of(m, row, col);
    bool conjugated = m->conjugated;
    struct scalar value;

    if (i == j && m->unit_diagonal)
        return 1;
    if (at < 0 && (hermitian || m->form == FORM_SYMMETRIC)) {
        at = index_of(m, col, row);
        conjugated = conjugated != hermitian;
    }
    if (at < 0)
        return 0;
    value = scalar_load(m->precision, m->data, at);
    if (i == j && hermitian)
        return value.re;
    return __builtin_complex(value.re, conjugated ? -value.im : value.im);
}

int64_t matrix_index(const struct matrix *m, int64_t row, int64_t col)
{
    return index_of(m, row, col);
}

double complex matrix_at(const struct matrix *m, int64_t i, int64_t j)
{
    return element_at(m, i, j);
}

bool matrix_stores(const struct matrix *m, int64_t i, int64_t j)
{
    return (m->transposed ? index_of(m, j, i) : index_of(m, i, j)) >= 0;
}

void matrix_set(const struct matrix *m, int64_t i, int64_t j, double complex value)
{
    scalar_store(m->precision, m->data, m->transposed ? index_of(m, j, i) : index_of(m, i, j),
                 (struct scalar){ creal(value), m->conjugated ? -cimag(value) : cimag(value) });
}

void sum_add_product(struct sum *sum, double complex factor, const struct matrix *left,
                     const struct matrix *right, int64_t i, int64_t j)
{
    struct sum total = *sum;

    for (int64_t k = 0, inner = matrix_columns(left); k < inner; k++)
        sum_add(&total, factor * element_at(left, i, k) * element_at(right, k, j));
    *sum = total;
}
