/*
 * One call on its way through the device. It is planned, its programs are pinned, it takes its
 * workspace, and then its launches are queued one time slice at a time. For the worker thread.
 *
 * A slice is either several whole launches, or one part of a launch that is too long for a slice.
 * Such parts go to two queues by turns, so that the last work-groups of one run beside the first of
 * the next, and no compute unit waits. How a call is cut has no effect on its result.
 *
 * These functions leave a failure in the job's `error`.
 */
#ifndef DAEMON_EXEC_CALL_RUN_H
#define DAEMON_EXEC_CALL_RUN_H

#include "daemon/exec/job.h"
#include "daemon/exec/planner.h"
#include "daemon/exec/program_cache.h"
#include "daemon/plan/enqueue.h"

/* What the calls on one device share. */
struct call_context {
    const struct device *device;
    cl_command_queue second_queue; /* for every other part of a long launch */
    struct pool *pool;
    struct program_cache *programs;
    struct params params;
    int64_t params_version;
    const struct call_run *last; /* that queued a slice */
    struct call_run *spare;      /* kept so that a small call allocates nothing */
};

enum run_state {
    RUN_UNPLANNED,
    RUN_PLANNING,
    RUN_LACKS_PROGRAMS, /* the plan's keys say which it needs; it will be planned again */
    RUN_READY,
    RUN_STARTED, /* it has its workspace, and the device may have changed its outputs */
    RUN_QUEUED,  /* all of it */
};

struct call_run {
    enum run_state state;
    int64_t params_version; /* with which it was planned */
    const struct program *programs[MAX_PLAN_PROGRAMS];
    struct buffer *buffers[BUFFER_COUNT];
    cl_mem mems[BUFFER_COUNT];
    size_t launch;           /* the next one in the plan */
    struct launch_part part; /* the next one of that launch */
    bool uses_second_queue;  /* and the compute queue does not wait for that yet */
    struct planner planner;  /* last, as it is kept from one call to the next */
};

/* Whether it has been planned, and holds its programs. Accepts NULL. */
static inline bool call_run_is_prepared(const struct call_run *run)
{
    return run &&
           (run->state == RUN_READY || run->state == RUN_STARTED || run->state == RUN_QUEUED);
}

/* What call_run_slice has queued. */
struct slice {
    cl_command_queue queue;
    double seconds; /* estimated */
    bool is_first;
};

/* The time that a slice should take on this device. */
double slice_seconds(const struct device_info *device);

/* Makes job->run if there is none, and takes it a step towards RUN_READY, for at most a moment. */
blasd_status call_run_prepare(struct call_context *context, struct job *job);

/*
 * Queues the next slice of a run that is ready or started, and leaves flushing to the caller. With
 * the last slice, sets *done if that is not NULL.
 */
blasd_status call_run_slice(struct call_context *context, struct job *job, cl_event *done,
                            struct slice *out);

/* Gives back all that job->run holds, in any state. Its queued slices still run. */
void call_run_end(struct call_context *context, struct job *job);

/* Frees the spare run. */
void call_context_release(struct call_context *context);

#endif
