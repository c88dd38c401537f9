/*
 * Produces the launches of one call, a few at a time, however many there are.
 *
 * A short call is planned once, whole. A long one is planned twice, in a coroutine. The first pass,
 * the dry run, only finds its programs and the size of its workspace, so that whatever can refuse
 * the call does so before anything is written. The second pauses whenever the plan is full.
 */
#ifndef DAEMON_EXEC_PLANNER_H
#define DAEMON_EXEC_PLANNER_H

#include "daemon/dispatch/dispatch.h"
#include "daemon/exec/coroutine.h"

/* All zeros is an unused one. It must not move while it has a call. */
struct planner {
    struct plan plan; /* unless `is_dry_run`, its keys and workspace are those of the whole call */

    /* Private */
    const struct operands *operands;
    struct error error;
    struct coroutine coroutine;
    struct params params; /* for a long call, which must not see a reload */
};

/* Begins a call, and ends any earlier one. Borrows the operands and the device. */
blasd_status planner_begin(struct planner *planner, const struct operands *operands,
                           const struct device_info *device, const struct params *params,
                           struct error *err);

/* Whether the call has launches beyond those that are in the plan now. */
static inline bool planner_has_more(const struct planner *planner)
{
    return planner->coroutine.running;
}

/* Goes on with the dry run or, after it, replaces the plan's launches with the next ones. */
blasd_status planner_advance(struct planner *planner, struct error *err);

/* Ends the call, finished or not. */
void planner_end(struct planner *planner);

void planner_release(struct planner *planner);

#endif
