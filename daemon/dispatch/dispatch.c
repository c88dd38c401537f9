#include "daemon/dispatch/dispatch.h"

#include "daemon/dispatch/handlers.h"
#include "daemon/plan/batch_table.h"

static blasd_status explain_failure(const struct plan *plan, const struct call *call,
                                    struct error *err)
{
    char what[128];

    call_describe(call, what, sizeof what);
    if (plan->status == BLASD_UNSUPPORTED)
        return FAIL(err, plan->status, "%s: %s has no double precision", what, plan->device->name);
    if (plan->status == BLASD_LIMIT)
        return FAIL(err, plan->status, "%s needs more %s than a call may have", what, plan->excess);
    return FAIL(err, plan->status, "planning %s: %s", what, status_text(plan->status));
}

blasd_status dispatch_call(struct plan *plan, const struct operands *operands, struct error *err)
{
    const struct call *call = operands->call;

    plan->precision = call->precision;
    if (call_is_noop(call))
        return BLASD_OK;
    if (routines[call->op].flags & LISTED)
        plan_workspace_bytes(plan, batch_table_bytes(call));
    (is_lapack(call->op) ? lapack_handlers : blas_handlers)[call->op](plan, operands);
    for (int i = 0; i < plan->key_count; i++)
        if (precision_is_double(plan->keys[i].precision) && !plan->device->has_double)
            plan->status = BLASD_UNSUPPORTED;
    return plan->status && plan->status != PLAN_STOPPED ? explain_failure(plan, call, err)
                                                        : plan->status;
}

blasd_status plan_call(struct plan *plan, const struct call *call,
                       const int64_t offsets[MAX_OPERANDS], const struct device_info *device,
                       const struct params *params, struct error *err)
{
    const struct operands operands = view_operands(call, offsets);
    blasd_status status;

    *plan = (struct plan){ .device = device, .params = params };
    status = dispatch_call(plan, &operands, err);
    if (status)
        plan_release(plan);
    return status;
}
