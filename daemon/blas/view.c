#include "daemon/blas/view.h"

static struct shape vector_shape(int64_t length, int64_t inc)
{
    const int64_t step = length > 1 ? inc : 1;

    return (struct shape){
        .rows = length,
        .cols = 1,
        .offset = step < 0 ? (1 - length) * step : 0,
        .row_step = step,
        .below = ALL_DIAGONALS,
        .above = ALL_DIAGONALS,
    };
}

/* The matrix that the operand's memory holds when read as column-major. */
static struct shape stored_shape(const struct call *call, enum operand operand)
{
    const struct operand_spec *spec = &routines[call->op].operands[operand];
    const struct stored_matrix m = call_stored_matrix(call, operand);
    struct shape s = {
        .rows = m.rows,
        .cols = m.cols,
        .row_step = 1,
        /* With one column the leading dimension is unbounded, and of no use. */
        .col_step =
            m.cols > 1 && spec->storage != STORAGE_TIGHT ? call->integer[P_LDA + operand] : m.rows,
        .below = m.below,
        .above = m.above,
        .mirror = spec->form == FORM_SYMMETRIC   ? MIRROR_SYMMETRIC
                  : spec->form == FORM_HERMITIAN ? MIRROR_HERMITIAN
                                                 : MIRROR_NONE,
        .unit_diag = spec->form == FORM_TRIANGULAR && call->diag == BLASD_UNIT,
    };

    if (spec->storage == STORAGE_BAND) {
        s.offset = m.above;
        s.col_step--;
    } else if (spec->storage == STORAGE_PACKED) {
        s.col_step = m.above ? 0 : m.rows;
        s.col_curve = m.above ? 1 : -1;
    }
    return s;
}

struct view view_of_operand(const struct call *call, enum operand operand, int64_t offset)
{
    const struct operand_spec *spec = &routines[call->op].operands[operand];
    struct view v = { .buffer = operand, .items = 1 };

    if (spec->storage == STORAGE_VALUE) {
        v.shape = vector_shape(1, 1);
    } else if (spec->storage == STORAGE_VECTOR) {
        /* The increment of a vector that is not accessed has not been bounded. */
        const bool accessed = call_footprint(call, operand).access != ACCESS_NONE;
        const int64_t inc = call->integer[P_LDA + operand];

        v.shape = vector_shape(call_dim(call, spec->rows), accessed ? inc : inc > 0);
    } else {
        v.shape = stored_shape(call, operand);
        if ((call->layout == BLASD_ROW_MAJOR) != call_transposes(call, operand))
            v = view_transposed(v);
        v.shape.conj = spec->op != P_END && call->integer[spec->op] == BLASD_CONJ_TRANS &&
                       precision_is_complex(call->precision);
    }
    v.shape.offset += offset;
    return v;
}

struct view view_transposed(struct view v)
{
    struct view t = v;

    t.shape.rows = v.shape.cols;
    t.shape.cols = v.shape.rows;
    t.shape.row_step = v.shape.col_step;
    t.shape.col_step = v.shape.row_step;
    t.shape.row_curve = v.shape.col_curve;
    t.shape.col_curve = v.shape.row_curve;
    t.shape.below = v.shape.above;
    t.shape.above = v.shape.below;
    return t;
}

struct view view_conjugated(struct view v)
{
    v.shape.conj = !v.shape.conj;
    return v;
}

struct view view_block(struct view v, int64_t i, int64_t j, int64_t rows, int64_t cols)
{
    struct shape *s = &v.shape;

    s->offset = shape_index(s, i, j);
    s->row_step += s->row_curve * i;
    s->col_step += s->col_curve * j;
    s->below -= i - j;
    s->above += i - j;
    s->rows = rows;
    s->cols = cols;
    if (i != j) {
        s->mirror = MIRROR_NONE;
        s->unit_diag = 0;
    }
    return v;
}

bool view_is_dense(struct view v)
{
    const struct shape *s = &v.shape;

    return !shape_is_cut(s) && !s->row_curve && !s->col_curve && s->mirror != MIRROR_HERMITIAN &&
           !s->unit_diag;
}
