/* Binds the routine table's rows to their handlers. */
#include "daemon/blas/handlers.h"

/* clang-format off */
static handler *const handlers[OP_COUNT] = {
    [OP_GEMM] = plan_gemm, [OP_GEMMT] = plan_gemm,
};
/* clang-format on */

static struct problem problem_of(const struct call *call, const int64_t offsets[OPERAND_COUNT])
{
    struct problem p = { .call = call };
    struct view *const views[OPERAND_COUNT] = { &p.a, &p.b, &p.c, &p.x, &p.y, &p.result };

    for (enum operand i = 0; i < OPERAND_COUNT; i++)
        if (routines[call->op].operands[i].access)
            *views[i] = view_of_operand(call, i, offsets[i] / call_footprint(call, i).element);
    return p;
}

blasd_status plan_call(struct plan *plan, const struct call *call,
                       const int64_t offsets[OPERAND_COUNT], const struct device_info *device,
                       const struct params *params, struct error *err)
{
    char what[128];

    *plan = (struct plan){ .device = device, .params = params, .precision = call->precision };
    if (!call_is_noop(call)) {
        const struct problem problem = problem_of(call, offsets);

        handlers[call->op](plan, &problem);
    }
    for (int i = 0; i < plan->recipe_count; i++)
        if (precision_is_double(plan->recipes[i].precision) && !device->has_double)
            plan->status = BLASD_UNSUPPORTED;
    if (!plan->status)
        return BLASD_OK;

    call_describe(call, what, sizeof what);
    if (plan->status == BLASD_UNSUPPORTED)
        error_set(err, plan->status, "%s: %s has no double precision", what, device->name);
    else if (plan->status == BLASD_LIMIT)
        error_set(err, plan->status, "%s needs more than %d launches, or too much scratch space",
                  what, MAX_PLAN_LAUNCHES);
    else
        error_set(err, plan->status, "planning %s: %s", what, status_text(plan->status));
    plan_release(plan);
    return err->status;
}
