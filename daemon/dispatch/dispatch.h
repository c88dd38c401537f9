/* From a checked call to its launches. */
#ifndef DAEMON_DISPATCH_DISPATCH_H
#define DAEMON_DISPATCH_DISPATCH_H

#include "daemon/dispatch/operands.h"
#include "daemon/plan/plan.h"

/*
 * Adds the call's launches to a plan whose device and parameters are set. A batch with lists finds
 * its table at the start of the workspace. Every failure but PLAN_STOPPED sets *err.
 */
blasd_status dispatch_call(struct plan *plan, const struct operands *operands, struct error *err);

/*
 * Makes a new plan that holds all of a call, which therefore should not be a long one. The operands
 * start `offsets` bytes into their buffers. On success the caller releases *plan.
 */
blasd_status plan_call(struct plan *plan, const struct call *call,
                       const int64_t offsets[MAX_OPERANDS], const struct device_info *device,
                       const struct params *params, struct error *err);

#endif
