/* Hands a plan's launches to the device. */
#ifndef DAEMON_BLAS_RUN_H
#define DAEMON_BLAS_RUN_H

#include "daemon/blas/plan.h"
#include "daemon/device/buffer.h"
#include "daemon/device/program.h"

/*
 * Queues every launch on the device's compute queue, and does not wait. `programs` parallels the
 * plan's recipes; the scratch buffer holds plan->scratch_bytes. If `done` is not NULL and the plan
 * has a launch, the caller owns the last one's event. One thread at a time may use a program.
 */
blasd_status plan_enqueue(const struct plan *plan, const struct device *device,
                          const struct program *const programs[],
                          const cl_mem buffers[BUFFER_COUNT], cl_event *done, struct error *err);

/*
 * Likewise on operands that other queues also use (NULL for one that is not accessed), with
 * scratch space from the pool. `done` is as above.
 */
blasd_status plan_submit(const struct plan *plan, const struct program *const programs[],
                         struct buffer *const operands[OPERAND_COUNT], struct pool *pool,
                         uint64_t owner, cl_event *done, struct error *err);

#endif
