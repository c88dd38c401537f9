#include "daemon/blas/plan.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/util.h"

/* Precedes each argument's bytes. */
struct argument_header {
    int32_t buffer, size;
};

void plan_release(struct plan *plan)
{
    table_release(plan->table);
    free(plan->launches);
    free(plan->arguments);
    *plan = (struct plan){ 0 };
}

struct recipe plan_recipe(const struct plan *plan, enum family_id family, enum size_class size,
                          unsigned variant)
{
    return (struct recipe){ family, plan->precision, variant,
                            plan->params->tuning[family][plan->precision][size] };
}

int64_t plan_scratch_bytes(struct plan *plan, int64_t bytes)
{
    const int64_t offset = round_up(plan->scratch_used, BUFFER_ALIGNMENT);

    if (bytes > MAX_EXTENT - offset) {
        plan->status = BLASD_LIMIT;
        return 0;
    }
    plan->scratch_used = offset + bytes;
    plan->scratch_bytes = max64(plan->scratch_bytes, plan->scratch_used);
    return offset;
}

struct view plan_scratch_items(struct plan *plan, enum precision precision, int64_t rows,
                               int64_t cols, int64_t items)
{
    const int64_t element = precision_size(precision);
    const int64_t pitch = round_up(rows, 16 / element), each = saturated_product(pitch, cols);
    const int64_t bytes = saturated_product(each, items * element);

    return (struct view){ BUFFER_SCRATCH,
                          { .rows = rows,
                            .cols = cols,
                            .offset = plan_scratch_bytes(plan, bytes) / element,
                            .row_step = 1,
                            .col_step = pitch,
                            .below = ALL_DIAGONALS,
                            .above = ALL_DIAGONALS,
                            .item_step = items > 1 ? each : 0 },
                          items };
}

struct view plan_scratch(struct plan *plan, int64_t rows, int64_t cols)
{
    return plan_scratch_items(plan, plan->precision, rows, cols, 1);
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

void plan_launch(struct plan *plan, const struct recipe *recipe, const char *kernel,
                 struct grid grid)
{
    int index = 0;

    plan->recording = false;
    if (plan->status || grid.groups[0] == 0 || grid.groups[1] == 0)
        return;
    while (index < plan->recipe_count && memcmp(&plan->recipes[index], recipe, sizeof *recipe) != 0)
        index++;
    if (index == MAX_PLAN_RECIPES || plan->launch_count == MAX_PLAN_LAUNCHES ||
        grid.groups[0] > INT32_MAX)
        plan->status = BLASD_LIMIT;
    plan->launches = reserve(plan, plan->launches, &plan->launch_capacity, plan->launch_count + 1,
                             sizeof *plan->launches);
    if (plan->status)
        return;
    if (index == plan->recipe_count)
        plan->recipes[plan->recipe_count++] = *recipe;
    plan->launches[plan->launch_count++] =
        (struct launch){ index, kernel, grid, plan->argument_bytes, plan->argument_bytes };
    plan->recording = true;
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
    precision = plan->recipes[plan->launches[plan->launch_count - 1].recipe].precision;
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
