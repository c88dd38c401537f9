#include "daemon/exec/call_run.h"

#include <math.h>
#include <stdlib.h>

/* A CPU device's threads take far longer to start and to finish a launch than a GPU does. */
static const double GPU_SLICE_SECONDS = 1.25e-3, CPU_SLICE_SECONDS = 20e-3;

/* A launch is left whole if it is no longer than this many slices. */
static const double LONGEST_WHOLE_LAUNCH = 1.5;

/* A part keeps this many work-groups for each compute unit, so that two parts fill the device. */
enum { LEAST_GROUPS_PER_UNIT = 2 };

/* A dry run keeps the worker from other clients for about this long at a time. */
static const double DRY_RUN_SECONDS = 200e-6;

double slice_seconds(const struct device_info *device)
{
    return device->is_cpu ? CPU_SLICE_SECONDS : GPU_SLICE_SECONDS;
}

static blasd_status take_run(struct call_context *context, struct job *job)
{
    job->run = context->spare ? context->spare : calloc(1, sizeof *job->run);
    context->spare = NULL;
    return job->run ? BLASD_OK : error_from_errno(&job->error, "starting a call");
}

blasd_status call_run_prepare(struct call_context *context, struct job *job)
{
    if (!job->run && take_run(context, job))
        return job->error.status;

    struct call_run *run = job->run;
    struct planner *planner = &run->planner;

    if (run->state != RUN_PLANNING) {
        run->state = RUN_PLANNING;
        run->params_version = context->params_version;
        if (planner_begin(planner, &job->operands, &context->device->info, &context->params,
                          &job->error))
            return job->error.status;
    }
    if (planner->plan.is_dry_run) {
        const double deadline = now() + DRY_RUN_SECONDS;

        while (planner->plan.is_dry_run)
            if (now() > deadline || planner_advance(planner, &job->error))
                return job->error.status;
    }
    run->state = program_cache_pin(context->programs, planner->plan.keys, planner->plan.key_count,
                                   run->programs)
                     ? RUN_READY
                     : RUN_LACKS_PROGRAMS;
    return BLASD_OK;
}

static blasd_status take_workspace(struct call_context *context, struct job *job)
{
    const int64_t bytes = job->run->planner.plan.workspace_bytes;
    struct buffer **workspace = &job->run->buffers[BUFFER_WORKSPACE];

    if (bytes == 0 || quota_charge_workspace(job->quota, bytes, &job->error))
        return job->error.status;
    if (pool_take(context->pool, bytes, job->session->id, CONTENTS_ANY, workspace, &job->error)) {
        quota_refund_workspace(job->quota, bytes);
        return error_prefix(&job->error, "the call's workspace");
    }
    return BLASD_OK;
}

/* Orders the compute queue after the transfers that use the call's buffers, and the reverse. */
static cl_int acquire_buffers(const struct call_context *context, const struct call_run *run)
{
    cl_int rc = CL_SUCCESS;

    for (int i = 0; i < BUFFER_COUNT && rc == CL_SUCCESS; i++)
        rc = buffer_acquire(run->buffers[i], context->device, QUEUE_COMPUTE, WHOLE_BUFFER);
    return rc;
}

static void CL_CALLBACK table_sent(cl_event event, cl_int status, void *table)
{
    (void)event, (void)status;
    batch_table_release(table);
}

/* It holds the table until then, as the job may be gone before the device gets to it. */
static cl_int upload_table(struct batch_table *table, cl_command_queue queue, cl_mem workspace)
{
    cl_event sent;
    cl_int rc = clEnqueueWriteBuffer(queue, workspace, CL_FALSE, 0, (size_t)table->bytes,
                                     table->rows, 0, NULL, &sent);

    if (rc != CL_SUCCESS)
        return rc;
    table->holders++;
    if (clSetEventCallback(sent, CL_COMPLETE, table_sent, table) != CL_SUCCESS) {
        rc = clWaitForEvents(1, &sent);
        batch_table_release(table);
    }
    clReleaseEvent(sent);
    return rc;
}

static blasd_status start(struct call_context *context, struct job *job)
{
    struct call_run *run = job->run;
    cl_int rc;

    if (job_find_buffers(job, run->buffers) || take_workspace(context, job))
        return job->error.status;
    run->state = RUN_STARTED;
    for (int i = 0; i < BUFFER_COUNT; i++)
        run->mems[i] = run->buffers[i] ? run->buffers[i]->mem : NULL;
    rc = acquire_buffers(context, run);
    if (rc == CL_SUCCESS && job->table && run->buffers[BUFFER_WORKSPACE])
        rc = upload_table(job->table, context->device->queues[QUEUE_COMPUTE],
                          run->mems[BUFFER_WORKSPACE]);
    return rc == CL_SUCCESS ? BLASD_OK : error_from_cl(&job->error, rc, "starting a call");
}

/* Makes what `queue` is given from now on wait for all that `other` has been given so far. */
static cl_int order_after(cl_command_queue queue, cl_command_queue other)
{
    cl_event marker;
    cl_int rc = clEnqueueMarkerWithWaitList(other, 0, NULL, &marker);

    if (rc != CL_SUCCESS)
        return rc;
    clFlush(other);
    rc = clEnqueueBarrierWithWaitList(queue, 1, &marker, NULL);
    clReleaseEvent(marker);
    return rc;
}

static cl_int join_queues(const struct call_context *context, struct call_run *run)
{
    if (!run->uses_second_queue)
        return CL_SUCCESS;
    run->uses_second_queue = false;
    return order_after(context->device->queues[QUEUE_COMPUTE], context->second_queue);
}

/* Queues the next part of a launch that has several. The last one goes to the compute queue. */
static blasd_status enqueue_part(struct call_context *context, struct job *job, struct slice *slice)
{
    struct call_run *run = job->run;
    const struct plan *plan = &run->planner.plan;
    const int64_t later_parts = run->part.count - 1 - run->part.index;
    cl_int rc = CL_SUCCESS;

    /* The second queue follows the earlier launches, and must not delay another client's call. */
    if (run->part.index == 0 || context->last != run)
        rc = order_after(context->second_queue, slice->queue);
    run->uses_second_queue = true;
    if (later_parts % 2 == 1)
        slice->queue = context->second_queue;
    if (rc == CL_SUCCESS && launch_enqueue(plan, &plan->launches[run->launch], run->part,
                                           (struct launch_resources){ run->programs, run->mems },
                                           slice->queue, NULL, &job->error))
        return job->error.status;
    if (rc == CL_SUCCESS && later_parts == 0)
        rc = join_queues(context, run);
    run->launch += later_parts == 0;
    run->part.index = later_parts == 0 ? 0 : run->part.index + 1;
    return rc == CL_SUCCESS ? BLASD_OK : error_from_cl(&job->error, rc, "ordering a call");
}

/* Once the plan's launches are used up, gets the next ones. Returns whether there is one. */
static bool find_launch(struct job *job)
{
    struct call_run *run = job->run;

    if (run->launch == run->planner.plan.launch_count && planner_has_more(&run->planner)) {
        run->launch = 0;
        planner_advance(&run->planner, &job->error);
    }
    return !job->error.status && run->launch < run->planner.plan.launch_count;
}

static int64_t count_parts(const struct device_info *device, const struct launch *launch,
                           double seconds)
{
    const double slices = seconds / slice_seconds(device);

    if (slices <= LONGEST_WHOLE_LAUNCH)
        return 1;
    return (int64_t)fmin(ceil(slices), (double)launch_max_parts(launch, LEAST_GROUPS_PER_UNIT *
                                                                            device->compute_units));
}

/*
 * Reads the flag, and ends the plan if it is set. The wait is for no more than the throttle lets
 * through, which other clients' launches would have had to wait for too.
 */
static bool stops(struct job *job, struct stop_flag flag, cl_command_queue queue)
{
    struct call_run *run = job->run;
    int32_t value = 0;
    const cl_int rc = clEnqueueReadBuffer(queue, run->mems[flag.buffer], CL_TRUE,
                                          (size_t)flag.offset, sizeof value, &value, 0, NULL, NULL);

    if (rc != CL_SUCCESS)
        error_set_cl(&job->error, rc, "reading a call's outcome");
    else if (value == 0)
        return false;
    planner_end(&run->planner);
    run->launch = run->planner.plan.launch_count;
    return true;
}

/* Queues launches until the slice is full. `done` is for the call's last launch, if that is whole.
 */
static void fill_slice(struct call_context *context, struct job *job, cl_event *done,
                       struct slice *slice)
{
    const struct device_info *device = &context->device->info;
    struct call_run *run = job->run;
    const struct plan *plan = &run->planner.plan;

    while (find_launch(job)) {
        const struct launch *launch = &plan->launches[run->launch];
        const double seconds = estimate_seconds(&job->rates, launch->cost);
        const bool is_last =
            run->launch + 1 == plan->launch_count && !planner_has_more(&run->planner);

        if (slice->seconds > 0 && slice->seconds + seconds > slice_seconds(device))
            return;
        if (launch->stop.exists && run->part.index == 0 &&
            (slice->seconds > 0 || stops(job, launch->stop, slice->queue)))
            return;
        run->part.count = count_parts(device, launch, seconds);
        slice->seconds += seconds / (double)run->part.count;
        if (run->part.count > 1) {
            enqueue_part(context, job, slice);
            return;
        }
        launch_enqueue(plan, launch, WHOLE_LAUNCH,
                       (struct launch_resources){ run->programs, run->mems }, slice->queue,
                       is_last ? done : NULL, &job->error);
        run->launch++;
    }
}

/* After the last slice, leaves the event that later transfers of the buffers must wait for. */
static void mark_end(struct call_context *context, struct job *job, cl_event *done,
                     const struct slice *slice)
{
    struct call_run *run = job->run;
    cl_int rc = CL_SUCCESS;

    /* Others may have used a named matrix between two slices, and the event must cover that. */
    if (!slice->is_first)
        rc = acquire_buffers(context, run);
    if (rc == CL_SUCCESS && done && !*done && slice->seconds > 0)
        rc = clEnqueueMarkerWithWaitList(slice->queue, 0, NULL, done);
    if (rc != CL_SUCCESS) {
        error_set_cl(&job->error, rc, "ending a call");
        return;
    }
    for (int i = 0; i < BUFFER_COUNT; i++)
        buffer_mark(run->buffers[i], QUEUE_COMPUTE, done ? *done : NULL);
    run->state = RUN_QUEUED;
}

blasd_status call_run_slice(struct call_context *context, struct job *job, cl_event *done,
                            struct slice *out)
{
    struct call_run *run = job->run;

    *out = (struct slice){ context->device->queues[QUEUE_COMPUTE],
                           .is_first = run->state == RUN_READY };
    if (out->is_first && start(context, job))
        return job->error.status;
    fill_slice(context, job, out->is_first ? done : NULL, out);
    if (!find_launch(job) && !job->error.status)
        mark_end(context, job, done, out);
    context->last = run;
    return job->error.status;
}

void call_run_end(struct call_context *context, struct job *job)
{
    struct call_run *run = job->run;

    if (!run)
        return;

    /* It was cut short. Whatever uses its buffers next must wait for the slices that are queued. */
    if (run->state == RUN_STARTED &&
        (join_queues(context, run) != CL_SUCCESS || acquire_buffers(context, run) != CL_SUCCESS ||
         job->error.status)) {
        clFinish(context->second_queue);
        clFinish(context->device->queues[QUEUE_COMPUTE]);
    }
    if (run->buffers[BUFFER_WORKSPACE])
        quota_refund_workspace(job->quota, run->planner.plan.workspace_bytes);
    pool_give(context->pool, run->buffers[BUFFER_WORKSPACE]);
    if (call_run_is_prepared(run))
        program_cache_unpin(run->programs, run->planner.plan.key_count);
    planner_end(&run->planner);
    memset(run, 0, offsetof(struct call_run, planner));

    call_context_release(context);
    context->spare = run;
    job->run = NULL;
}

void call_context_release(struct call_context *context)
{
    if (context->spare)
        planner_release(&context->spare->planner);
    free(context->spare);
    context->spare = NULL;
}
