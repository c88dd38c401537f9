/* Hands a plan's launches to the device. */
#ifndef DAEMON_PLAN_ENQUEUE_H
#define DAEMON_PLAN_ENQUEUE_H

#include "daemon/plan/plan.h"
#include "daemon/program/program.h"

/* What a plan's numbers for programs and buffers stand for. One thread at a time may use them. */
struct launch_resources {
    const struct program *const *programs; /* parallel to the plan's keys */
    const cl_mem *buffers;                 /* BUFFER_COUNT of them */
};

/* Number `index` of `count` nearly equal parts of a launch's grid. */
struct launch_part {
    int64_t index, count;
};

#define WHOLE_LAUNCH ((struct launch_part){ 0, 1 })

/* The most parts that a launch can have, if each is to keep `least_groups` work-groups. */
int64_t launch_max_parts(const struct launch *launch, int64_t least_groups);

/* Queues one part, and does not wait. If `done` is not NULL, the caller owns the event. */
blasd_status launch_enqueue(const struct plan *plan, const struct launch *launch,
                            struct launch_part part, struct launch_resources resources,
                            cl_command_queue queue, cl_event *done, struct error *err);

/* Queues every launch whole on the compute queue, whatever its stop flag. `done` is for the last.
 */
blasd_status plan_enqueue(const struct plan *plan, const struct device *device,
                          const struct program *const programs[],
                          const cl_mem buffers[BUFFER_COUNT], cl_event *done, struct error *err);

#endif
