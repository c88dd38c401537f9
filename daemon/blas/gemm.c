#include "daemon/blas/gemm.h"

#include "daemon/blas/cores.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "protocol/util/util.h"

/* The depth is cut at multiples of this, which keeps the operands aligned. */
enum { DEPTH_GRAIN = 32 };

/* As add_slices, for a C whose elements are of precision `output`. */
static void merge(struct plan *plan, enum precision output, struct scalar alpha, struct view slices,
                  struct scalar beta, struct view c)
{
    const enum precision input = plan->precision;

    plan->precision = output;
    add_slices(plan, alpha, slices, beta, c);
    plan->precision = input;
}

/* Each pass is one launch, which takes the next `slices` slices of the depth, and adds to C. */
static void launch_passes(struct plan *plan, const struct core_launch *core, int64_t slices,
                          int slice_depth, struct scalar alpha, struct scalar beta, struct view c)
{
    const int64_t depth = core->a.shape.cols, each = slices * slice_depth;
    struct core_launch pass = *core;

    for (int64_t done = 0; done < depth && !plan->status; done += each) {
        pass.a = view_block(core->a, 0, done, core->a.shape.rows, min64(each, depth - done));
        pass.b = view_block(core->b, 0, done, core->b.shape.rows, pass.a.shape.cols);
        launch_core(plan, &pass, slice_depth, alpha, done == 0 ? beta : ONE, c);
    }
}

/* Gives each slice a C of its own in the workspace. Adding those in order needs no atomics. */
static struct view multiply_by_slices(struct plan *plan, const struct core_launch *core,
                                      int64_t count, int slice_depth, struct view c)
{
    const struct view slices = plan_workspace_items(plan, precision_widened(plan->precision),
                                                    c.shape.rows, count * c.shape.cols, c.items);
    struct view first = view_block(slices, 0, 0, c.shape.rows, c.shape.cols);

    first.shape.below = c.shape.below;
    first.shape.above = c.shape.above;
    launch_passes(plan, core, count, slice_depth, ONE, ZERO, first);
    return slices;
}

/* C = alpha A transpose(B) + beta C, the form that the cores take. */
static void multiply_rows(struct plan *plan, enum precision output, struct scalar alpha,
                          struct view a, struct view b, struct scalar beta, struct view c)
{
    const int64_t depth = a.shape.cols;

    if (depth == 0 || (scalar_is(alpha, 0) && !c.shape.item_list)) {
        merge(plan, output, ZERO, view_block(c, 0, 0, 0, 0), beta, c);
        return;
    }

    const struct core_launch core = prepare_core(plan, a, b, c);
    const int64_t passes = ceil_div(depth, core.slices * core.max_depth);
    const int slice_depth = (int)round_up(ceil_div(depth, passes * core.slices), DEPTH_GRAIN);
    const int64_t slices = min64(core.slices, ceil_div(depth, slice_depth));

    /* Further passes would round a half again, and would apply a listed beta again. */
    const bool can_accumulate = output != PREC_H && !c.shape.item_list;

    if (slices == 1 && (passes == 1 || can_accumulate) && c.shape.row_step == 1 &&
        core.program.key.precision == output)
        launch_passes(plan, &core, 1, slice_depth, alpha, beta, c);
    else
        merge(plan, output, alpha, multiply_by_slices(plan, &core, slices, slice_depth, c), beta,
              c);
}

void gemm_into(struct plan *plan, enum precision output, struct scalar alpha, struct view a,
               struct view b, struct scalar beta, struct view c)
{
    const int64_t mark = plan->workspace_used;

    if (c.shape.rows == 0 || c.shape.cols == 0)
        return;
    if (c.shape.row_step == 1)
        multiply_rows(plan, output, alpha, a, view_transposed(b), beta, c);
    else
        multiply_rows(plan, output, alpha, view_transposed(b), a, beta, view_transposed(c));
    plan->workspace_used = mark;
}

void gemm(struct plan *plan, struct scalar alpha, struct view a, struct view b, struct scalar beta,
          struct view c)
{
    gemm_into(plan, plan->precision, alpha, a, b, beta, c);
}
