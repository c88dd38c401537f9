#include "client/task.h"

/* Panels let the device compute while the rest is copied, but narrow ones compute slowly. */
enum { MIN_PANEL_WIDTH = 512, MIN_TRIANGULAR_PANEL_WIDTH = 2048, PANEL_MULTIPLE = 128 };
#define MIN_PANEL_BYTES MIB

/* A product that stages this much repays still narrower ones, whose last comes down sooner. */
#define NARROW_PANELS_BYTES (64 * MIB)

enum { PACKED_ALIGNMENT = 64 };

static blasd_status locate(struct item *item, const struct call *call, const struct blasd *b,
                           struct error *err)
{
    struct array *array = &item->array;
    const int64_t element = array->shape.element;
    bool aligned;

    if (range_locate(b, array->base, footprint_extent(&array->shape), &array->at, err))
        return err->status;
    if (array->shape.access == ACCESS_NONE)
        return BLASD_OK;
    if (array->shape.access & ACCESS_WRITE && range_check_writable(&array->at, err))
        return err->status;
    aligned = array->at.place.offset % element == 0;
    if (array->at.residence == IN_DEVICE && !aligned)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "is in device memory, but not aligned to its %lld-byte elements",
                    (long long)element);
    if (array->at.residence == IN_ORDINARY ||
        (array->at.residence == IN_SHARED && !(b->zero_copy && aligned))) {
        item->staging = STAGE_WHOLE;
        /* The items of a strided batch with offsets may have unmapped memory between them. */
        item->joined =
            (!array->shape.offsets || routines[call->op].flags & LISTED) && array_join_items(array);
        item->bytes = block_bytes(array, array_whole(array));
    }
    return BLASD_OK;
}

static bool same_elements(const struct array *a, const struct array *b)
{
    const struct footprint *f = &a->shape, *g = &b->shape;

    return a->base == b->base && f->element == g->element && f->rows == g->rows &&
           f->cols == g->cols && f->pitch == g->pitch && array_is_rectangle(a) &&
           array_is_rectangle(b);
}

/* An input given twice is sent once. So is a vector that is combined with itself in place. */
static void find_twin(struct task *task, enum operand operand)
{
    const struct call *call = task->call;
    const bool elementwise = routines[call->op].level == 1 && call->incx == call->incy &&
                             !(routines[call->op].flags & BATCHED);
    struct item *item = &task->items[operand];

    for (enum operand i = 0; i < operand && item->staging == STAGE_WHOLE; i++) {
        struct array *first = &task->items[i].array;
        const enum access both = first->shape.access | item->array.shape.access;

        if (task->items[i].staging == STAGE_WHOLE && same_elements(first, &item->array) &&
            (both == ACCESS_READ || (elementwise && operand == OPERAND_Y))) {
            first->shape.access = both;
            item->staging = STAGE_TWIN;
            item->twin = i;
            item->bytes = 0;
        }
    }
}

/* The size that counts the runs of a general matrix result. */
static enum param panel_param(const struct call *call)
{
    return call->layout == BLASD_ROW_MAJOR ? P_M : P_N;
}

static bool divides_into_panels(const struct call *call)
{
    if (call->side)
        return (call->side == BLASD_LEFT) == (call->layout == BLASD_COL_MAJOR);
    return call->op == OP_GEMM;
}

bool task_runs_are_independent(const struct task *task)
{
    const struct routine *r = &routines[task->call->op];

    return r->level == 3 && (!(r->flags & COUPLED_OUTPUT) || divides_into_panels(task->call));
}

static int64_t panel_start(const struct task *task, int index)
{
    const int64_t size = task->call->integer[panel_param(task->call)];

    return index == task->panels ? size
                                 : size * index / task->panels / PANEL_MULTIPLE * PANEL_MULTIPLE;
}

static struct block panel_block(const struct task *task, enum operand operand, int index)
{
    const struct call *call = task->call;
    const struct operand_spec *spec = &routines[call->op].operands[operand];
    const enum dim dim = panel_param(call) == P_M ? DIM_M : DIM_N;
    const bool turned = (call->layout == BLASD_ROW_MAJOR) != call_transposes(call, operand);
    struct block block = array_whole(&task->items[operand].array);

    if (task->panels > 1 && (spec->rows == dim || spec->cols == dim)) {
        const int64_t start = panel_start(task, index);
        const int64_t width = panel_start(task, index + 1) - start;

        if ((spec->cols == dim) != turned)
            block = (struct block){ .col = start, .cols = width, .rows = block.rows };
        else
            block = (struct block){ .row = start, .rows = width, .cols = block.cols };
    }
    return block;
}

static bool has_twin(const struct task *task, enum operand operand)
{
    for (enum operand i = 0; i < OPERAND_COUNT; i++)
        if (task->items[i].staging == STAGE_TWIN && task->items[i].twin == operand)
            return true;
    return false;
}

static int64_t least_panel_width(const struct task *task)
{
    const struct call *call = task->call;

    /* A solve's launches wait for each other, and take nearly as long for fewer columns. */
    if (task->staged_bytes >= NARROW_PANELS_BYTES && call->op != OP_TRSM)
        return MIN_PANEL_WIDTH / 2;
    return routines[call->op].flags & COUPLED_OUTPUT ? MIN_TRIANGULAR_PANEL_WIDTH : MIN_PANEL_WIDTH;
}

static void divide(struct task *task)
{
    const struct call *call = task->call;
    const int64_t width = least_panel_width(task);

    task->panels = (int)clamp64(min64(call->integer[panel_param(call)] / width,
                                      task->items[call_output(call)].bytes / MIN_PANEL_BYTES),
                                1, MAX_PANELS);
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        struct item *item = &task->items[i];

        if (item->staging != STAGE_WHOLE || has_twin(task, i) ||
            block_bytes(&item->array, panel_block(task, i, 0)) == item->bytes)
            continue;
        item->staging = STAGE_PANELS;
        /* While one panel is computed, the next goes up and the last comes down. */
        item->buffers = (int)min64(
            item->array.shape.access == ACCESS_UPDATE ? MAX_PANEL_BUFFERS : 2, task->panels);
        item->bytes = 0;
        for (int j = 0; j < task->panels; j++)
            item->bytes = max64(item->bytes, block_bytes(&item->array, panel_block(task, i, j)));
    }
}

/* In this order, one copy takes all the inputs up and one brings all the outputs down. */
static void pack_together(struct task *task, int64_t handle)
{
    static const enum access order[] = { ACCESS_READ, ACCESS_UPDATE, ACCESS_WRITE };
    int64_t offset = 0;

    for (size_t k = 0; k < COUNT(order); k++)
        for (struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
            if (item->staging == STAGE_WHOLE && item->array.shape.access == order[k]) {
                item->home = (struct place){ handle, offset };
                offset += round_up(item->bytes, PACKED_ALIGNMENT);
            }
}

static void find_homes(struct task *task, const struct blasd *b)
{
    task->small = task->staged_bytes <= SMALL_CALL_BYTES;
    if (task->small) {
        pack_together(task, b->zero_copy ? HANDLE_RING : HANDLE_WORKSPACE);
        return;
    }
    /* A device that shares the client's cores gains nothing by overlapping. */
    if (!b->zero_copy && divides_into_panels(task->call))
        divide(task);
    for (enum operand i = 0; i < OPERAND_COUNT; i++)
        task->items[i].home = (struct place){ HANDLE_STAGING + MAX_PANEL_BUFFERS * i, 0 };
}

blasd_status task_prepare(struct task *task, const struct blasd *b, const struct call *call,
                          void *const operands[OPERAND_COUNT], struct error *err)
{
    *task = (struct task){ .call = call, .on_device = true, .panels = 1 };
    if (call_check(call, err))
        return err->status;
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        struct item *item = &task->items[i];

        if (routines[call->op].operands[i].access == ACCESS_NONE)
            continue;
        item->array = array_of_operand(call, i, operands[i]);
        if (locate(item, call, b, err))
            return call_blame(call, P_A + i, err);
        find_twin(task, i);
        task->on_device &= item->array.at.residence == IN_DEVICE;
        task->staged_bytes += round_up(item->bytes, PACKED_ALIGNMENT);
    }
    if (precision_is_double(call->precision) && !b->has_double)
        return FAIL(err, BLASD_UNSUPPORTED, "%s lacks double precision", b->name);
    find_homes(task, b);
    return BLASD_OK;
}

/* Gives the operand the stride of a packed copy whose runs have `rows` elements. */
static void restride(struct call *call, enum operand operand, int64_t rows)
{
    const enum storage storage = routines[call->op].operands[operand].storage;

    if (storage == STORAGE_VECTOR)
        call->integer[P_LDA + operand] = clamp64(call->integer[P_LDA + operand], -1, 1);
    else if (storage == STORAGE_FULL || storage == STORAGE_BAND)
        call->integer[P_LDA + operand] = rows;
    if (routines[call->op].flags & BATCHED) {
        call->lists[P_A_OFFSETS + operand - P_ALPHAS] = NULL;
        call->summaries[operand] = (struct offset_summary){ 0 };
    }
    if (call->op == OP_GEMM_STRIDED_BATCHED)
        call->integer[P_STRIDE_A + operand] = rows * call_stored_matrix(call, operand).cols;
}

void task_panel(const struct task *task, int index, struct panel *panel)
{
    *panel = (struct panel){ .call = *task->call };
    if (task->panels > 1)
        panel->call.integer[panel_param(task->call)] =
            panel_start(task, index + 1) - panel_start(task, index);
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const struct item *item = &task->items[i];
        const struct array *array = &item->array;
        struct place *place = &panel->places[i];

        if (array->shape.access == ACCESS_NONE)
            continue;
        panel->blocks[i] = panel_block(task, i, index);
        if (item->staging == STAGE_NOT) {
            *place = array->at.place;
            place->offset += block_offset(array, panel->blocks[i], array->shape.pitch);
        } else if (item->staging == STAGE_PANELS) {
            place->memory = item->home.memory + index % item->buffers;
            restride(&panel->call, i, panel->blocks[i].rows);
        } else {
            *place = item->staging == STAGE_TWIN ? task->items[item->twin].home : item->home;
            place->offset += block_offset(array, panel->blocks[i], array->shape.rows);
            if (!item->joined)
                restride(&panel->call, i, array->shape.rows);
        }
    }
}
