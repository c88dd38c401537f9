#include "daemon/blas/multiply.h"

#include "daemon/blas/cores.h"
#include "daemon/blas/pack.h"
#include "protocol/util.h"

/* Slices start at multiples of this, which keeps operands aligned. Cores count depth in an int. */
enum { SLICE_GRAIN = 32, MAX_SLICE_DEPTH = 1 << 30 };

/* As add_slices, for a C whose elements are of precision `output`. */
static void merge(struct plan *plan, enum precision output, struct scalar alpha, struct view slices,
                  struct scalar beta, struct view c)
{
    const enum precision input = plan->precision;

    plan->precision = output;
    add_slices(plan, alpha, slices, beta, c);
    plan->precision = input;
}

/* Forms the slices' products apart, so that they can be added in order, which needs no atomics. */
static struct view multiply_by_slices(struct plan *plan, const struct core_launch *core,
                                      int slice_depth, struct view c)
{
    const int64_t count = ceil_div(core->a.shape.cols, slice_depth);
    const struct view slices = plan_scratch_items(plan, precision_widened(plan->precision),
                                                  c.shape.rows, count * c.shape.cols, c.items);
    struct view first = view_block(slices, 0, 0, c.shape.rows, c.shape.cols);

    first.shape.below = c.shape.below;
    first.shape.above = c.shape.above;
    launch_core(plan, core, slice_depth, (struct scalar){ 1, 0 }, (struct scalar){ 0, 0 }, first);
    return slices;
}

/* C = alpha A B' + beta C, the form that the cores take. */
static void multiply_rows(struct plan *plan, enum precision output, struct scalar alpha,
                          struct view a, struct view b, struct scalar beta, struct view c)
{
    const int64_t depth = a.shape.cols;

    if (depth == 0 || (scalar_is(alpha, 0) && !c.shape.item_list)) {
        merge(plan, output, (struct scalar){ 0, 0 }, view_block(c, 0, 0, 0, 0), beta, c);
        return;
    }

    const struct core_launch core = prepare_core(plan, a, b, c);
    const int slice_depth =
        (int)min64(round_up(ceil_div(depth, core.slices), SLICE_GRAIN), MAX_SLICE_DEPTH);

    if (depth <= slice_depth && c.shape.row_step == 1 && core.recipe.precision == output)
        launch_core(plan, &core, slice_depth, alpha, beta, c);
    else
        merge(plan, output, alpha, multiply_by_slices(plan, &core, slice_depth, c), beta, c);
}

void multiply_into(struct plan *plan, enum precision output, struct scalar alpha, struct view a,
                   struct view b, struct scalar beta, struct view c)
{
    const int64_t scratch_used = plan->scratch_used;

    if (c.shape.rows == 0 || c.shape.cols == 0)
        return;
    if (c.shape.row_step == 1)
        multiply_rows(plan, output, alpha, a, view_transposed(b), beta, c);
    else
        multiply_rows(plan, output, alpha, view_transposed(b), a, beta, view_transposed(c));
    plan->scratch_used = scratch_used;
}

void multiply(struct plan *plan, struct scalar alpha, struct view a, struct view b,
              struct scalar beta, struct view c)
{
    multiply_into(plan, plan->precision, alpha, a, b, beta, c);
}
