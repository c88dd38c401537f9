#include "protocol/call.h"

#include <stdio.h>

#include "protocol/util.h"

static bool takes(const struct call *call, enum param param)
{
    return routine_position(&routines[call->op], param) != 0;
}

static void load_list(struct call *call, enum param list, const void *address)
{
    const struct footprint listed = { .offsets = address };
    struct offset_summary summary = { 0 };

    call->lists[list - P_ALPHAS] = address;
    if (list < P_A_OFFSETS || call->batch_count > MAX_BATCH)
        return;
    for (int64_t i = 0; address && i < call->batch_count; i++)
        summary_add(&summary, i, footprint_item(&listed, i));
    call->summaries[list - P_A_OFFSETS] = summary;
}

void call_load(struct call *call, enum param param, const void *address)
{
    const bool pair = routine_scalar_is_complex(&routines[call->op], call->precision, param);
    const enum precision precision = pair ? call->precision : precision_real(call->precision);

    if (param_is_list(param))
        load_list(call, param, address);
    else if (param != P_ROTATION)
        call->scalar[param - P_ALPHA] = scalar_load(precision, address, 0);
    for (size_t i = 0; param == P_ROTATION && i < COUNT(call->rotation); i++)
        call->rotation[i] = scalar_load(precision, address, (int64_t)i).re;
}

int64_t call_positions(const struct call *call, enum param axis)
{
    const int64_t *along = call->integer + (axis - P_HEIGHT); /* so that each _H finds its _W */
    const int64_t span = along[P_DILATION_H] * (along[P_KERNEL_H] - 1) + 1;
    const int64_t room = along[P_HEIGHT] + 2 * along[P_PAD_H] - span;

    return room < 0 ? 0 : room / along[P_STRIDE_H] + 1;
}

int64_t call_dim(const struct call *call, enum dim dim)
{
    switch (dim) {
    case DIM_M:
        return call->m;
    case DIM_N:
        return max64(call->n, 0); /* level 1 takes a negative n for an empty vector */
    case DIM_K:
        return call->k;
    case DIM_SIDE:
        return call->side == BLASD_LEFT ? call->m : call->n;
    case DIM_OP_OUT:
        return call->trans == BLASD_NO_TRANS ? call->m : call->n;
    case DIM_OP_IN:
        return call->trans == BLASD_NO_TRANS ? call->n : call->m;
    case DIM_CHANNELS:
        return call->channels;
    case DIM_KERNELS:
        return call->kernel_count;
    case DIM_PIXELS:
        return call->height * call->width;
    case DIM_PATCHES:
        return call_positions(call, P_HEIGHT) * call_positions(call, P_WIDTH);
    case DIM_TAPS:
        return saturated_product(call->kernel_h * call->kernel_w, call->channels);
    case DIM_ONE:
        break;
    }
    return 1;
}

bool call_transposes(const struct call *call, enum operand operand)
{
    const enum param op = routines[call->op].operands[operand].op;

    return op != P_END && call->integer[op] != BLASD_NO_TRANS;
}

enum operand call_output(const struct call *call)
{
    enum operand operand = OPERAND_A;

    while (!(routines[call->op].operands[operand].access & ACCESS_WRITE))
        operand++;
    return operand;
}

static bool is_empty(const struct call *call, const struct operand_spec *spec)
{
    if (spec->storage == STORAGE_VECTOR && routines[call->op].flags & FORWARD_ONLY &&
        call->incx <= 0)
        return true;
    if (routines[call->op].flags & BATCHED && call->batch_count == 0)
        return true;
    return call_dim(call, spec->rows) == 0 || call_dim(call, spec->cols) == 0;
}

static bool skips_inputs(const struct call *call)
{
    return routines[call->op].flags & ALPHA_SKIPS && scalar_is(call->alpha, 0);
}

bool call_is_noop(const struct call *call)
{
    const struct routine *r = &routines[call->op];
    const enum operand output = call_output(call);

    if (output == OPERAND_RESULT)
        return false;
    if (is_empty(call, &r->operands[output]) ||
        (r->level == 2 && is_empty(call, &r->operands[OPERAND_A])))
        return true;
    if (r->flags & LISTED || call->op == OP_OMATCOPY)
        return false;
    if (call->op == OP_ROTM)
        return call->rotation[0] == -2;
    if (call->op == OP_SCAL || call->op == OP_RSCAL)
        return scalar_is(call->alpha, 1);
    if (skips_inputs(call) || (r->level == 3 && is_empty(call, &r->operands[OPERAND_A])))
        return takes(call, P_BETA) ? scalar_is(call->beta, 1) : !(r->flags & COUPLED_OUTPUT);
    return false;
}

static enum access access_of(const struct call *call, const struct operand_spec *spec)
{
    if (is_empty(call, spec) || call_is_noop(call))
        return ACCESS_NONE;
    if (spec->access == ACCESS_READ)
        return skips_inputs(call) ? ACCESS_NONE : ACCESS_READ;
    if (takes(call, P_BETA) ? scalar_is(call->beta, 0) : skips_inputs(call))
        return ACCESS_WRITE;
    return spec->access;
}

struct stored_matrix call_stored_matrix(const struct call *call, enum operand operand)
{
    const struct operand_spec *spec = &routines[call->op].operands[operand];
    const bool row_major = call->layout == BLASD_ROW_MAJOR;
    const bool turned = row_major != call_transposes(call, operand);
    const bool band = spec->storage == STORAGE_BAND;
    int64_t below = band ? call->kl : ALL_DIAGONALS;
    int64_t above = band ? call->ku : ALL_DIAGONALS;

    if (spec->form != FORM_GENERAL) {
        const int64_t width = band ? call->k : ALL_DIAGONALS;

        below = call->uplo == BLASD_LOWER ? width : 0;
        above = call->uplo == BLASD_LOWER ? 0 : width;
    }
    return (struct stored_matrix){
        .rows = call_dim(call, turned ? spec->cols : spec->rows),
        .cols = call_dim(call, turned ? spec->rows : spec->cols),
        .below = row_major ? above : below,
        .above = row_major ? below : above,
    };
}

int64_t call_element_offset(const struct call *call, enum operand operand, int64_t row, int64_t col)
{
    const bool turned = (call->layout == BLASD_ROW_MAJOR) != call_transposes(call, operand);
    const int64_t ld = call->integer[P_LDA + operand];

    return (turned ? row * ld + col : col * ld + row) * precision_size(call->precision);
}

enum precision call_operand_precision(const struct call *call, enum operand operand)
{
    switch (routines[call->op].operands[operand].element) {
    case ELEMENT_SAME:
        return operand == OPERAND_RESULT ? precision_widened(call->precision) : call->precision;
    case ELEMENT_REAL:
        return precision_real(call->precision);
    case ELEMENT_DOUBLE:
    case ELEMENT_INDEX:
        break;
    }
    return PREC_D;
}

static struct footprint whole_runs(int64_t rows, int64_t cols, int64_t pitch)
{
    return (struct footprint){ .rows = rows, .cols = cols, .pitch = pitch, .last = rows };
}

static struct footprint vector_runs(int64_t length, int64_t inc)
{
    if (inc == 0)
        return whole_runs(1, 1, 1);
    if (length <= 1 || inc == 1 || inc == -1)
        return whole_runs(length, 1, length);
    return whole_runs(1, length, inc > 0 ? inc : -max64(inc, -INT64_MAX));
}

static struct footprint matrix_runs(const struct call *call, enum operand operand)
{
    const struct stored_matrix s = call_stored_matrix(call, operand);
    struct footprint f = whole_runs(s.rows, s.cols, call->integer[P_LDA + operand]);

    switch (routines[call->op].operands[operand].storage) {
    case STORAGE_PACKED:
        /* The cap keeps the product from overflowing, and is still too large to pass the check. */
        f.rows = min64(s.rows, INT32_MAX);
        return vector_runs(f.rows * (f.rows + 1) / 2, 1);
    case STORAGE_TIGHT:
        return vector_runs(saturated_product(s.rows, s.cols), 1);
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

static void add_items(struct footprint *f, const struct call *call, enum operand operand)
{
    const struct routine *r = &routines[call->op];

    f->items = call->batch_count;
    f->offsets = call->lists[P_A_OFFSETS + operand - P_ALPHAS];
    if (f->offsets) {
        f->furthest = (int64_t)call->summaries[operand].furthest;
        return;
    }
    if (call->op == OP_GEMM_STRIDED_BATCHED)
        f->item_step = f->items > 1 ? call->integer[P_STRIDE_A + operand] : 0;
    else if (!r->operands[operand].common)
        f->item_step = saturated_product(f->cols, f->pitch);
    f->furthest = saturated_product(f->items - 1, f->item_step);
}

struct footprint call_footprint(const struct call *call, enum operand operand)
{
    const struct operand_spec *spec = &routines[call->op].operands[operand];
    struct footprint f;

    if (spec->access == ACCESS_NONE)
        return (struct footprint){ .element = 1 };
    if (spec->storage == STORAGE_VALUE)
        f = whole_runs(1, 1, 1);
    else if (spec->storage == STORAGE_VECTOR)
        f = vector_runs(call_dim(call, spec->rows), call->integer[P_LDA + operand]);
    else
        f = matrix_runs(call, operand);
    f.access = access_of(call, spec);
    f.element = precision_size(call_operand_precision(call, operand));
    if (f.access && routines[call->op].flags & BATCHED)
        add_items(&f, call, operand);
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

static double owned_elements(const struct footprint *f)
{
    const bool triangle = f->first_step != f->last_step;
    const double items = f->furthest > 0 ? (double)f->items : 1;

    return f->access ? items * (double)f->rows * (double)f->cols * (triangle ? 0.5 : 1) : 0;
}

double call_flops(const struct call *call)
{
    const struct routine *r = &routines[call->op];
    const struct operand_spec *out = &r->operands[call_output(call)];
    const struct footprint a = call_footprint(call, OPERAND_A);
    const enum dim depth = call->op == OP_CONVGEMM ? DIM_TAPS : r->operands[OPERAND_A].cols;
    double space = 0;

    if (r->level == 1)
        space = (double)call_dim(call, DIM_N);
    else if (r->level == 2)
        space = owned_elements(&a);
    else if (a.access)
        space = (double)call_dim(call, out->rows) * (double)call_dim(call, out->cols) *
                (double)call_dim(call, depth);
    if (r->flags & BATCHED)
        space *= (double)call->batch_count;
    return r->flops * space * (precision_is_complex(call->precision) ? 4 : 1);
}

double call_traffic(const struct call *call)
{
    double bytes = 0;

    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const struct footprint f = call_footprint(call, i);

        bytes += owned_elements(&f) * (double)f.element * (f.access == ACCESS_UPDATE ? 2 : 1);
    }
    return bytes;
}

void call_describe(const struct call *call, char *text, size_t size)
{
    char name[ROUTINE_NAME_SIZE];
    size_t used;

    routine_name(call->op, call->precision, name);
    used = (size_t)snprintf(text, size, "%s", name);
    for (const enum param *p = routines[call->op].params; *p && used < size; p++)
        if ((*p >= P_M && *p < P_PAD_H) || *p == P_KERNEL_COUNT || *p == P_BATCH_COUNT)
            used += (size_t)snprintf(text + used, size - used, " %s=%lld", param_names[*p],
                                     (long long)call->integer[*p]);
}
