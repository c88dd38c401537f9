#include "daemon/blas/batch.h"

struct view view_of_batch(struct view first, const struct call *call, enum operand operand)
{
    const struct footprint f = call_footprint(call, operand);
    const bool listed = routines[call->op].flags & LISTED;
    const int64_t bits =
        BUFFER_ALIGNMENT | (f.offsets ? (int64_t)call->summaries[operand].bits : f.item_step);

    if (f.furthest == 0 && !(f.access & ACCESS_WRITE))
        return first;
    first.items = f.items;
    first.shape.item_step = listed ? bits & -bits : f.item_step;
    first.shape.item_list = listed ? 1 + table_column(operand) : 0;
    return first;
}

void pass_batch(struct plan *plan, int64_t groups)
{
    pass_buffer(plan, BUFFER_SCRATCH);
    pass_int(plan, (int)groups);
}
