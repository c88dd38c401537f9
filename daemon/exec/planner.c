#include "daemon/exec/planner.h"

#include "protocol/util/util.h"

static void give_up(struct plan *plan)
{
    plan->status = PLAN_STOPPED;
}

static void pause_planning(struct plan *plan)
{
    coroutine_yield(&CONTAINER(plan, struct planner, plan)->coroutine);
}

static void plan_twice(struct coroutine *coroutine)
{
    struct planner *planner = CONTAINER(coroutine, struct planner, coroutine);

    if (dispatch_call(&planner->plan, planner->operands, &planner->error))
        return;
    planner->plan.is_dry_run = false;
    plan_rewind(&planner->plan);
    coroutine_yield(coroutine);
    dispatch_call(&planner->plan, planner->operands, &planner->error);
}

blasd_status planner_begin(struct planner *planner, const struct operands *operands,
                           const struct device_info *device, const struct params *params,
                           struct error *err)
{
    struct plan *plan = &planner->plan;
    blasd_status status;

    planner_end(planner);
    plan_reset(plan);
    plan->device = device;
    plan->params = params;
    plan->flush = give_up;
    plan->is_dry_run = false;
    status = dispatch_call(plan, operands, err);
    if (status != PLAN_STOPPED)
        return status;

    planner->operands = operands;
    planner->params = *params;
    plan_reset(plan);
    plan->params = &planner->params;
    plan->flush = pause_planning;
    plan->is_dry_run = true;
    return coroutine_start(&planner->coroutine, plan_twice, err);
}

blasd_status planner_advance(struct planner *planner, struct error *err)
{
    coroutine_resume(&planner->coroutine);
    if (planner->plan.status)
        *err = planner->error;
    return planner->plan.status;
}

void planner_end(struct planner *planner)
{
    /* A plan that has stopped takes no more launches, so the coroutine returns without a pause. */
    if (planner->coroutine.running) {
        planner->plan.status = PLAN_STOPPED;
        coroutine_resume(&planner->coroutine);
    }
}

void planner_release(struct planner *planner)
{
    planner_end(planner);
    plan_release(&planner->plan);
    coroutine_release(&planner->coroutine);
}
