#include "daemon/plan/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"

enum { CACHE_LINE_BYTES = 64 };

/* However little it does, a work-group takes about as long as this much memory traffic. */
static const double LEAST_GROUP_BYTES = 2048;

/* Precedes each argument's bytes. */
struct argument_header {
    int32_t buffer, size;
};

void plan_rewind(struct plan *plan)
{
    plan->status = BLASD_OK;
    plan->workspace_used = 0;
    plan->launch_count = plan->argument_bytes = 0;
    plan->recording = plan->stop.exists = false;
}

void plan_reset(struct plan *plan)
{
    plan_rewind(plan);
    plan->workspace_bytes = plan->key_count = 0;
}

void plan_release(struct plan *plan)
{
    free(plan->launches);
    free(plan->arguments);
    *plan = (struct plan){ 0 };
}

struct program_choice plan_program(const struct plan *plan, enum family_id family,
                                   enum size_class size, unsigned variant)
{
    return (struct program_choice){ { family, plan->precision, variant,
                                      plan->params->tuning[family][plan->precision][size] },
                                    size };
}

struct program_choice program_for_matrix(const struct plan *plan, enum family_id family,
                                         struct view a)
{
    return plan_program(plan, family, size_class_of((double)a.shape.rows * (double)a.shape.cols),
                        0);
}

int64_t plan_group_elements(const struct plan *plan)
{
    return plan->device->is_cpu ? 1 << 22 : 1 << 18;
}

double plan_traffic(const struct plan *plan, struct view view)
{
    const struct shape *s = &view.shape;
    const int64_t element = precision_size(plan->precision);
    const int64_t width = clamp64(s->below + s->above + 1, 0, s->cols);
    const int64_t step =
        s->cols == 1 ? llabs(s->row_step) : min64(llabs(s->row_step), llabs(s->col_step));

    /* Elements that lie apart cost up to a cache line each. */
    return (double)s->rows * (double)width * (double)view.items *
           (double)(element * clamp64(step, 1, CACHE_LINE_BYTES / element));
}

static void fail_for_excess(struct plan *plan, const char *excess)
{
    if (!plan->status) {
        plan->status = BLASD_LIMIT;
        plan->excess = excess;
    }
}

int64_t plan_workspace_bytes(struct plan *plan, int64_t bytes)
{
    const int64_t offset = round_up(plan->workspace_used, BUFFER_ALIGNMENT);

    if (bytes > MAX_EXTENT - offset) {
        fail_for_excess(plan, "workspace");
        return 0;
    }
    plan->workspace_used = offset + bytes;
    plan->workspace_bytes = max64(plan->workspace_bytes, plan->workspace_used);
    return offset;
}

struct view plan_workspace_items(struct plan *plan, enum precision precision, int64_t rows,
                                 int64_t cols, int64_t items)
{
    const int64_t element = precision_size(precision);
    const int64_t pitch = round_up(rows, 16 / element), each = saturated_product(pitch, cols);
    const int64_t bytes = saturated_product(each, items * element);

    return (struct view){ BUFFER_WORKSPACE,
                          { .rows = rows,
                            .cols = cols,
                            .offset = plan_workspace_bytes(plan, bytes) / element,
                            .row_step = 1,
                            .col_step = pitch,
                            .below = ALL_DIAGONALS,
                            .above = ALL_DIAGONALS,
                            .item_step = items > 1 ? each : 0 },
                          items };
}

struct view plan_workspace(struct plan *plan, int64_t rows, int64_t cols)
{
    return plan_workspace_items(plan, plan->precision, rows, cols, 1);
}

struct view plan_workspace_integers(struct plan *plan, int64_t count)
{
    return plan_workspace_items(plan, element_precision(ELEMENT_INDEX32, plan->precision), count, 1,
                                1);
}

/* Returns the array with room for `needed` items, or unchanged with the plan marked as failed. */
static void *reserve(struct plan *plan, void *array, size_t *capacity, size_t needed, size_t size)
{
    void *larger;

    if (plan->status || needed <= *capacity)
        return array;
    larger = reallocarray(array, 2 * needed, size);
    if (!larger) {
        plan->status = BLASD_OUT_OF_MEMORY;
        return array;
    }
    *capacity = 2 * needed;
    return larger;
}

void plan_launch(struct plan *plan, const struct program_choice *program, const char *kernel,
                 struct grid grid, struct cost cost)
{
    const struct program_key *key = &program->key;
    int index = 0;

    plan->recording = false;
    if (plan->status || grid.groups[0] == 0 || grid.groups[1] == 0)
        return;
    if (plan->flush && plan->launch_count == LAUNCHES_PER_FLUSH) {
        plan->flush(plan);
        plan->launch_count = plan->argument_bytes = 0;
    }
    while (index < plan->key_count && memcmp(&plan->keys[index], key, sizeof *key) != 0)
        index++;
    if (index == MAX_PLAN_PROGRAMS)
        fail_for_excess(plan, "programs");
    if (max64(grid.groups[0], grid.groups[1]) > INT32_MAX)
        fail_for_excess(plan, "work-groups in one launch");
    plan->launches = reserve(plan, plan->launches, &plan->launch_capacity, plan->launch_count + 1,
                             sizeof *plan->launches);
    if (plan->status)
        return;
    if (index == plan->key_count)
        plan->keys[plan->key_count++] = *key;
    cost.bytes =
        fmax(cost.bytes, LEAST_GROUP_BYTES * (double)grid.groups[0] * (double)grid.groups[1]);
    plan->launches[plan->launch_count++] = (struct launch){
        index,     program->size, kernel, grid, cost, plan->argument_bytes, plan->argument_bytes,
        plan->stop
    };
    plan->stop.exists = false;
    plan->recording = !plan->is_dry_run;
}

void plan_stop_if(struct plan *plan, struct view flag)
{
    plan->stop =
        (struct stop_flag){ true, flag.buffer, flag.shape.offset * (int64_t)sizeof(int32_t) };
}

static size_t recorded_size(size_t size)
{
    return sizeof(struct argument_header) + (size_t)round_up((int64_t)size, 8);
}

static void pass(struct plan *plan, int buffer, const void *value, size_t size)
{
    const struct argument_header header = { buffer, (int32_t)size };
    const size_t end = plan->argument_bytes + recorded_size(size);

    if (!plan->recording)
        return;
    plan->arguments = reserve(plan, plan->arguments, &plan->argument_capacity, end, 1);
    if (plan->status)
        return;
    memcpy(plan->arguments + plan->argument_bytes, &header, sizeof header);
    memcpy(plan->arguments + plan->argument_bytes + sizeof header, value, size);
    plan->argument_bytes = plan->launches[plan->launch_count - 1].end_argument = end;
}

struct argument plan_argument(const struct plan *plan, size_t *position)
{
    const unsigned char *at = plan->arguments + *position;
    struct argument_header header;

    memcpy(&header, at, sizeof header);
    *position += recorded_size((size_t)header.size);
    return (struct argument){ header.buffer, (size_t)header.size, at + sizeof header };
}

void pass_bytes(struct plan *plan, const void *value, size_t size)
{
    pass(plan, -1, value, size);
}

void pass_int(struct plan *plan, int value)
{
    pass(plan, -1, &value, sizeof value);
}

void pass_long(struct plan *plan, int64_t value)
{
    pass(plan, -1, &value, sizeof value);
}

/* In the precision of the kernel being launched, which need not be the call's. */
static void pass_number(struct plan *plan, struct scalar value, bool real)
{
    union {
        double wide[2];
        float narrow[2];
    } bytes;
    enum precision precision;

    if (!plan->recording)
        return;
    precision = plan->keys[plan->launches[plan->launch_count - 1].key].precision;
    precision = real ? precision_real(precision) : precision_widened(precision);
    scalar_store(precision, &bytes, 0, value);
    pass(plan, -1, &bytes, (size_t)precision_size(precision));
}

void pass_real(struct plan *plan, double value)
{
    pass_number(plan, (struct scalar){ value, 0 }, true);
}

void pass_scalar(struct plan *plan, struct scalar value)
{
    pass_number(plan, value, false);
}

void pass_buffer(struct plan *plan, int buffer)
{
    pass(plan, buffer, "", 0);
}

void pass_view(struct plan *plan, struct view view)
{
    pass_buffer(plan, view.buffer);
    pass(plan, -1, &view.shape, sizeof view.shape);
}

void pass_batch(struct plan *plan, int64_t groups)
{
    pass_buffer(plan, BUFFER_WORKSPACE);
    pass_int(plan, (int)groups);
}
