#include "client/ctl/bench/matrix.h"

struct matrix matrix_of(const struct call *call, enum operand operand, const void *data)
{
    const struct operand_spec *spec = &routines[call->op].operands[operand];
    struct matrix m = {
        .data = data,
        .precision = call->precision,
        .storage = spec->storage,
        .form = spec->form,
        .stored = { call_dim(call, spec->rows), 1, ALL_DIAGONALS, ALL_DIAGONALS },
        .stride = call->integer[P_LDA + operand],
    };

    if (spec->storage != STORAGE_VECTOR) {
        m.stored = call_stored_matrix(call, operand);
        m.turned = (call->layout == BLASD_ROW_MAJOR) != call_transposes(call, operand);
        m.conjugated = spec->op != P_END && call->integer[spec->op] == BLASD_CONJ_TRANS;
        m.unit_diagonal = spec->form == FORM_TRIANGULAR && call->diag == BLASD_UNIT;
    }
    if (spec->storage == STORAGE_TIGHT)
        m.stride = m.stored.rows;
    return m;
}

struct matrix matrix_transposed(struct matrix m, bool conjugate)
{
    m.turned = !m.turned;
    m.conjugated = m.conjugated != conjugate;
    return m;
}

int64_t matrix_columns(const struct matrix *m)
{
    return m->turned ? m->stored.rows : m->stored.cols;
}

int64_t matrix_index(const struct matrix *m, int64_t row, int64_t col)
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

double complex matrix_at(const struct matrix *m, int64_t i, int64_t j)
{
    const int64_t row = m->turned ? j : i, col = m->turned ? i : j;
    const bool hermitian = m->form == FORM_HERMITIAN;
    int64_t at = matrix_index(m, row, col);
    bool conjugated = m->conjugated;
    struct scalar value;

    if (i == j && m->unit_diagonal)
        return 1;
    if (at < 0 && (hermitian || m->form == FORM_SYMMETRIC)) {
        at = matrix_index(m, col, row);
        conjugated = conjugated != hermitian;
    }
    if (at < 0)
        return 0;
    value = scalar_load(m->precision, m->data, at);
    if (i == j && hermitian)
        return value.re;
    return __builtin_complex(value.re, conjugated ? -value.im : value.im);
}
