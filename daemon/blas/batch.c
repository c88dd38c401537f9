#include "daemon/blas/batch.h"

#include <stdlib.h>

/* As in struct listing, where alpha and beta follow. No routine has more operands with lists. */
enum { LISTS = 3 };

struct view view_of_batch(struct view first, const struct call *call, enum operand operand)
{
    const struct footprint f = call_footprint(call, operand);
    const bool listed = routines[call->op].flags & LISTED;
    int64_t bits = BUFFER_ALIGNMENT;

    if (f.furthest == 0 && !(f.access & ACCESS_WRITE))
        return first;
    for (int64_t i = 0; listed && i < f.items; i++)
        bits |= footprint_item(&f, i);
    first.items = f.items;
    first.shape.item_step = listed ? bits & -bits : f.item_step;
    first.shape.item_list = listed ? 1 + operand % LISTS : 0;
    return first;
}

void plan_table(struct plan *plan, const struct call *call)
{
    const enum precision precision = precision_widened(call->precision);
    const bool has_betas = routine_position(&routines[call->op], P_BETAS);
    const int64_t row = LISTS + 2 * precision_size(precision) / (int64_t)sizeof(int64_t);

    plan->table_bytes = call->batch_count * row * (int64_t)sizeof(int64_t);
    plan->table = calloc(1, (size_t)plan->table_bytes);
    if (!plan->table) {
        plan->status = BLASD_OUT_OF_MEMORY;
        return;
    }
    plan_scratch_bytes(plan, plan->table_bytes);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const struct footprint f = call_footprint(call, operand);

        for (int64_t i = 0; i < f.items; i++)
            plan->table[i * row + operand % LISTS] = footprint_item(&f, i);
    }
    for (int64_t i = 0; i < call->batch_count; i++) {
        int64_t *scalars = plan->table + i * row + LISTS;

        scalar_store(precision, scalars, 0, call_item_scalar(call, P_ALPHAS, i));
        scalar_store(precision, scalars, 1,
                     has_betas ? call_item_scalar(call, P_BETAS, i) : (struct scalar){ 1, 0 });
    }
}

void pass_batch(struct plan *plan, int64_t groups)
{
    pass_buffer(plan, BUFFER_SCRATCH);
    pass_int(plan, (int)groups);
}
