#include "daemon/blas/mend.h"

#include "protocol/util.h"

/* Groups for each compute unit. Each is a cost even when there is nothing to mend. */
enum { GPU_ROUNDS = 8, CPU_ROUNDS = 2 };

static void launch(struct plan *plan, const char *kernel, int64_t x, int64_t y, int items)
{
    const struct recipe recipe = plan_recipe(plan, FAMILY_MEND, SIZE_SMALL, 0);

    plan_launch(plan, &recipe, kernel, (struct grid){ { x, y }, { items, 1 } });
}

static int items_of(const struct plan *plan)
{
    return MEND_ITEMS(plan->device->is_cpu, plan->device->nvidia_sm);
}

static int64_t strips_of(const struct plan *plan, struct view v)
{
    return ceil_div(v.shape.cols, MEND_COLS(precision_is_complex(plan->precision)));
}

/* Each tile of rows gets enough groups to fill the device, or one for each of its `parts`. */
static void launch_over_rows(struct plan *plan, const char *kernel, int64_t rows, int64_t parts)
{
    const bool is_cpu = plan->device->is_cpu;
    const int64_t tiles = ceil_div(rows, MEND_ROWS(items_of(plan)));
    const int64_t filling = (is_cpu ? CPU_ROUNDS : GPU_ROUNDS) * plan->device->compute_units;

    launch(plan, kernel, tiles, min64(parts, ceil_div(filling, tiles)), items_of(plan));
}

bool reference_goes_by_columns(const struct call *call)
{
    return call_transposes(call, OPERAND_A) != (call->layout == BLASD_COL_MAJOR);
}

enum zeros triangular_zeros(const struct call *call)
{
    if (routines[call->op].level == 2)
        return reference_goes_by_columns(call) ? ZEROS_OF_B : ZEROS_OF_NEITHER;
    /* A row-major call is a column-major one from the other side. */
    if ((call->side == BLASD_LEFT) != (call->layout == BLASD_COL_MAJOR))
        return ZEROS_OF_A;
    return call_transposes(call, OPERAND_A) ? ZEROS_OF_NEITHER : ZEROS_OF_B;
}

void mend_triangle(struct plan *plan, bool solve, enum zeros zeros, struct scalar alpha,
                   struct view a, struct view old, struct view b)
{
    launch(plan, "mend_triangle", strips_of(plan, b), 1, items_of(plan));
    pass_scalar(plan, alpha);
    pass_int(plan, solve);
    pass_int(plan, zeros);
    pass_view(plan, a);
    pass_view(plan, old);
    pass_view(plan, b);
}

static void pass_gate(struct plan *plan, int64_t gate)
{
    pass_buffer(plan, BUFFER_SCRATCH);
    pass_long(plan, gate);
}

int64_t new_gate(struct plan *plan, bool closed)
{
    const int64_t gate = 1 + plan_scratch_bytes(plan, sizeof(int32_t)) / (int64_t)sizeof(int32_t);

    launch(plan, "set_gate", 1, 1, 1);
    pass_gate(plan, gate);
    pass_int(plan, closed ? GATE_CLOSED : 0);
    return gate;
}

void show_to_gate(struct plan *plan, int64_t gate, struct view a)
{
    launch_over_rows(plan, "inspect", a.shape.rows, a.shape.cols);
    pass_gate(plan, gate);
    pass_view(plan, a);
}

void mend_rank_k(struct plan *plan, bool first_term, struct scalar alpha, struct view a,
                 struct view b, struct view c)
{
    /* The diagonal is right already, since a zero that is passed over there meets only zeros. */
    if (!c.shape.gate)
        *(c.shape.above == 0 ? &c.shape.above : &c.shape.below) = -1;
    launch_over_rows(plan, "mend_rank_k", c.shape.rows, strips_of(plan, c));
    pass_scalar(plan, alpha);
    pass_int(plan, first_term && !c.shape.gate);
    pass_view(plan, a);
    pass_view(plan, b);
    pass_view(plan, c);
    pass_buffer(plan, BUFFER_SCRATCH);
}
