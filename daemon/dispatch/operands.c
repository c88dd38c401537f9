#include "daemon/dispatch/operands.h"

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
static struct shape stored_shape(const struct call *call, int operand)
{
    const struct operand_spec *spec = call_operand(call, operand);
    const struct stored_matrix m = call_stored_matrix(call, operand);
    const enum form form = call_operand_shape(call, operand).form;
    struct shape s = {
        .rows = m.rows,
        .cols = m.cols,
        .row_step = 1,
        /* With one column, no check has bounded the leading dimension, so it is not used. */
        .col_step =
            m.cols > 1 && spec->storage != STORAGE_TIGHT ? call_stride(call, operand) : m.rows,
        .below = m.below,
        .above = m.above,
        .mirror = form == FORM_SYMMETRIC   ? MIRROR_SYMMETRIC
                  : form == FORM_HERMITIAN ? MIRROR_HERMITIAN
                                           : MIRROR_NONE,
        .unit_diag = form == FORM_TRIANGULAR && call->diag == BLASD_UNIT,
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

struct view view_of_operand(const struct call *call, int operand, int64_t offset)
{
    const struct operand_spec *spec = call_operand(call, operand);
    struct view v = { .buffer = operand, .items = 1 };

    if (spec->storage == STORAGE_VECTOR) {
        /* The increment of a vector that is not accessed has not been bounded. */
        const bool accessed = call_footprint(call, operand).access != ACCESS_NONE;
        const int64_t inc = call_stride(call, operand);

        v.shape = vector_shape(call_operand_shape(call, operand).rows, accessed ? inc : inc > 0);
    } else {
        v.shape = stored_shape(call, operand);
        if (call_sees_transpose(call, operand))
            v = view_transposed(v);
        v.shape.conj = call_conjugates(call, operand) && precision_is_complex(call->precision);
    }
    v.shape.offset += offset;
    return v;
}

/* Extends the view of an operand to all the call's items. */
static struct view view_of_batch(struct view first, const struct call *call, int operand)
{
    const struct footprint f = call_footprint(call, operand);
    const bool listed = routines[call->op].flags & LISTED;
    const int64_t bits =
        BUFFER_ALIGNMENT |
        (f.offsets ? (int64_t)call_list(call, call_operand(call, operand)->offsets)->summary.bits
                   : f.item_step);

    if (f.furthest == 0 && !(f.access & ACCESS_WRITE))
        return first;
    first.items = f.items;
    first.shape.item_step = listed ? bits & -bits : f.item_step;
    first.shape.item_list = listed ? 1 + operand : 0;
    return first;
}

static struct view *view_named(struct operands *operands, enum param param)
{
    struct view *const views[P_COUNT] = {
        [P_A] = &operands->a,           [P_B] = &operands->b,       [P_C] = &operands->c,
        [P_X] = &operands->x,           [P_Y] = &operands->y,       [P_Z] = &operands->z,
        [P_RESULT] = &operands->result, [P_IPIV] = &operands->ipiv, [P_TAU] = &operands->tau,
        [P_INFO] = &operands->info,     [P_W] = &operands->w,       [P_S] = &operands->s,
        [P_U] = &operands->u,           [P_VT] = &operands->vt,     [P_FOUND] = &operands->found,
        [P_ISUPPZ] = &operands->isuppz, [P_RANK] = &operands->rank,
    };

    return views[param];
}

struct operands view_operands(const struct call *call, const int64_t offsets[MAX_OPERANDS])
{
    const struct routine *r = &routines[call->op];
    struct operands operands = { .call = call };

    for (int i = 0; i < routine_operand_count(r); i++) {
        const int64_t element = precision_size(call_operand_precision(call, i));
        const struct view first = view_of_operand(call, i, offsets[i] / element);

        *view_named(&operands, r->operands[i].param) =
            r->flags & BATCHED ? view_of_batch(first, call, i) : first;
    }
    return operands;
}
