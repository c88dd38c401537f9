/* The shapes of a call's operands, and the memory that each covers. */
#include "protocol/routines/call.h"

#include "protocol/routines/image.h"
#include "protocol/util/util.h"

static int64_t lesser_size(const struct call *call)
{
    return min64(call->m, call->n);
}

static int64_t greater_size(const struct call *call)
{
    return max64(call->m, call->n);
}

const struct dim_spec dim_specs[DIM_COUNT] = {
    [DIM_M] = { P_M },
    [DIM_N] = { P_N },
    [DIM_K] = { P_K },
    [DIM_NRHS] = { P_NRHS },
    [DIM_MIN_MN] = { .compute = lesser_size },
    [DIM_MAX_MN] = { .compute = greater_size },
    [DIM_SIDE] = { P_M, .choice = P_SIDE, .value = BLASD_LEFT, .otherwise = P_N },
    [DIM_OP_OUT] = { P_M, .choice = P_TRANS, .value = BLASD_NO_TRANS, .otherwise = P_N },
    [DIM_OP_IN] = { P_N, .choice = P_TRANS, .value = BLASD_NO_TRANS, .otherwise = P_M },
    [DIM_CHANNELS] = { P_CHANNELS },
    [DIM_KERNELS] = { P_KERNEL_COUNT },
    [DIM_PIXELS] = { .compute = image_pixels },
    [DIM_PATCHES] = { .compute = image_patches },
    [DIM_TAPS] = { .compute = image_taps },
};

int64_t call_dim(const struct call *call, enum dim dim)
{
    const struct dim_spec *d = &dim_specs[dim];

    if (!d->size)
        return d->compute ? d->compute(call) : 1;
    if (d->choice && call_integer(call, d->choice) != d->value)
        return call_integer(call, d->otherwise);
    return max64(call_integer(call, d->size), 0); /* see UNCHECKED_VECTORS */
}

struct operand_shape call_operand_shape(const struct call *call, int operand)
{
    const struct operand_spec *spec = call_operand(call, operand);
    struct operand_shape shape = { spec->access, spec->form, call_dim(call, spec->rows),
                                   call_dim(call, spec->cols) };

    if (spec->adjust)
        spec->adjust(call, &shape);
    return shape;
}

static bool returns_quickly(const struct call *call)
{
    const struct routine *r = &routines[call->op];

    return (r->flags & BATCHED && call->batch_count == 0) ||
           (r->quick_return && r->quick_return(call));
}

bool call_is_noop(const struct call *call)
{
    if (!returns_quickly(call))
        return false;
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (call_operand(call, i)->always_written)
            return false;
    return true;
}

static enum access access_of(const struct call *call, int operand,
                             const struct operand_shape *shape)
{
    const struct operand_spec *spec = call_operand(call, operand);

    if (shape->rows == 0 || shape->cols == 0 || (!spec->always_written && returns_quickly(call)))
        return ACCESS_NONE;
    if (routines[call->op].flags & FORWARD_ONLY && call_stride(call, operand) <= 0)
        return ACCESS_NONE;
    if (spec->factor && scalar_is(call_scalar(call, spec->factor), 0))
        return shape->access & ACCESS_WRITE;
    return shape->access;
}

static struct stored_matrix stored_matrix(const struct call *call, int operand,
                                          const struct operand_shape *shape)
{
    const bool row_major = call->layout == BLASD_ROW_MAJOR;
    const bool transposed = call_sees_transpose(call, operand);
    const bool band = call_operand(call, operand)->storage == STORAGE_BAND;
    int64_t below = band ? call->kl : ALL_DIAGONALS;
    int64_t above = band ? call->ku : ALL_DIAGONALS;

    if (shape->form != FORM_GENERAL) {
        const int64_t width = band ? call->k : ALL_DIAGONALS;

        below = call->uplo == BLASD_LOWER ? width : 0;
        above = call->uplo == BLASD_LOWER ? 0 : width;
    }
    return (struct stored_matrix){
        .rows = transposed ? shape->cols : shape->rows,
        .cols = transposed ? shape->rows : shape->cols,
        .below = row_major ? above : below,
        .above = row_major ? below : above,
    };
}

struct stored_matrix call_stored_matrix(const struct call *call, int operand)
{
    const struct operand_shape shape = call_operand_shape(call, operand);

    return stored_matrix(call, operand, &shape);
}

int64_t call_least_leading_dimension(const struct call *call, int operand)
{
    const struct stored_matrix s = call_stored_matrix(call, operand);

    if (call_operand(call, operand)->storage == STORAGE_BAND)
        return s.below + s.above + 1;
    return max64(s.rows, 1);
}

int64_t call_element_offset(const struct call *call, int operand, int64_t row, int64_t col)
{
    const int64_t ld = call_stride(call, operand);

    return (call_sees_transpose(call, operand) ? row * ld + col : col * ld + row) *
           precision_size(call_operand_precision(call, operand));
}

static struct footprint rectangle(int64_t rows, int64_t cols, int64_t pitch)
{
    return (struct footprint){ .rows = rows, .cols = cols, .pitch = pitch, .last = rows };
}

static struct footprint vector_footprint(int64_t length, int64_t inc)
{
    if (inc == 0)
        return rectangle(1, 1, 1);
    if (length <= 1 || inc == 1 || inc == -1)
        return rectangle(length, 1, length);
    return rectangle(1, length, inc > 0 ? inc : -max64(inc, -INT64_MAX));
}

static struct footprint matrix_footprint(const struct call *call, int operand,
                                         const struct operand_shape *shape)
{
    const struct stored_matrix s = stored_matrix(call, operand, shape);
    struct footprint f = rectangle(s.rows, s.cols, call_stride(call, operand));

    switch (call_operand(call, operand)->storage) {
    case STORAGE_PACKED:
        /* The cap keeps the product from overflowing, and is still too large to pass the check. */
        f.rows = min64(s.rows, INT32_MAX);
        return vector_footprint(f.rows * (f.rows + 1) / 2, 1);
    case STORAGE_TIGHT:
        return vector_footprint(saturated_product(s.rows, s.cols), 1);
    case STORAGE_BAND:
        f.rows = s.below + s.above + 1;
        f.first = s.above;
        f.last = s.above + s.rows;
        f.first_step = f.last_step = -1;
        break;
    default:
        if (s.above == 0)
            f.first_step = 1;
        if (s.below == 0)
            f.last = f.last_step = 1;
    }
    return f;
}

static void add_items(struct footprint *f, const struct call *call, const struct operand_spec *spec)
{
    f->items = call->batch_count;
    if (spec->offsets && call_list(call, spec->offsets)->values) {
        f->offsets = call_list(call, spec->offsets)->values;
        f->furthest = (int64_t)call_list(call, spec->offsets)->summary.furthest;
        return;
    }
    if (spec->item_stride)
        f->item_step = f->items > 1 ? call_integer(call, spec->item_stride) : 0;
    else if (!spec->common)
        f->item_step = saturated_product(f->cols, f->pitch);
    f->furthest = saturated_product(f->items - 1, f->item_step);
}

struct footprint call_footprint(const struct call *call, int operand)
{
    const struct operand_spec *spec = call_operand(call, operand);

    if (!spec->param)
        return (struct footprint){ .element = 1 };

    const struct operand_shape shape = call_operand_shape(call, operand);
    struct footprint f = spec->storage == STORAGE_VECTOR
                             ? vector_footprint(shape.rows, call_stride(call, operand))
                             : matrix_footprint(call, operand, &shape);

    f.access = access_of(call, operand, &shape);
    f.element = precision_size(call_operand_precision(call, operand));
    if (f.access && routines[call->op].flags & BATCHED)
        add_items(&f, call, spec);
    return f;
}

int64_t footprint_extent(const struct footprint *f)
{
    int64_t bytes;

    if (f->access == ACCESS_NONE)
        return 0;
    if (__builtin_mul_overflow(f->cols - 1, f->pitch, &bytes) ||
        __builtin_add_overflow(bytes, f->rows, &bytes) ||
        __builtin_add_overflow(bytes, f->furthest, &bytes) ||
        __builtin_mul_overflow(bytes, f->element, &bytes))
        return INT64_MAX;
    return bytes;
}

void footprint_owned(const struct footprint *f, int64_t j, int64_t *begin, int64_t *end)
{
    *begin = max64(f->first + j * f->first_step, 0);
    *end = min64(f->last + j * f->last_step, f->rows);
}
