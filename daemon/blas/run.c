#include "daemon/blas/run.h"

static cl_int set_arguments(const struct plan *plan, const struct launch *launch, cl_kernel kernel,
                            const cl_mem buffers[BUFFER_COUNT])
{
    size_t position = launch->first_argument;
    cl_int rc = CL_SUCCESS;

    for (cl_uint i = 0; position < launch->end_argument && rc == CL_SUCCESS; i++) {
        const struct argument a = plan_argument(plan, &position);

        rc = a.buffer < 0 ? clSetKernelArg(kernel, i, a.size, a.value)
                          : clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[a.buffer]);
    }
    return rc;
}

static void CL_CALLBACK table_sent(cl_event event, cl_int status, void *table)
{
    (void)event, (void)status;
    table_release(table);
}

/* The plan may be gone before the device gets to it. */
static cl_int upload_table(struct table *table, cl_command_queue queue, cl_mem scratch)
{
    cl_event sent;
    cl_int rc = clEnqueueWriteBuffer(queue, scratch, CL_FALSE, 0, (size_t)table->bytes, table->rows,
                                     0, NULL, &sent);

    if (rc != CL_SUCCESS)
        return rc;
    table->holders++;
    if (clSetEventCallback(sent, CL_COMPLETE, table_sent, table) != CL_SUCCESS) {
        rc = clWaitForEvents(1, &sent);
        table_release(table);
    }
    clReleaseEvent(sent);
    return rc;
}

blasd_status plan_enqueue(const struct plan *plan, const struct device *device,
                          const struct program *const programs[],
                          const cl_mem buffers[BUFFER_COUNT], cl_event *done, struct error *err)
{
    const cl_int upload = plan->table ? upload_table(plan->table, device->queues[QUEUE_COMPUTE],
                                                     buffers[BUFFER_SCRATCH])
                                      : CL_SUCCESS;

    if (upload != CL_SUCCESS)
        return error_from_cl(err, upload, "sending a batch's lists");
    for (size_t i = 0; i < plan->launch_count; i++) {
        const struct launch *launch = &plan->launches[i];
        const struct grid *grid = &launch->grid;
        const size_t local[2] = { (size_t)grid->group_size[0], (size_t)grid->group_size[1] };
        const size_t global[2] = { (size_t)grid->groups[0] * local[0],
                                   (size_t)grid->groups[1] * local[1] };
        cl_kernel kernel = program_kernel(programs[launch->recipe], launch->kernel);
        cl_int rc = set_arguments(plan, launch, kernel, buffers);

        if (rc == CL_SUCCESS)
            rc = clEnqueueNDRangeKernel(device->queues[QUEUE_COMPUTE], kernel, 2, NULL, global,
                                        local, 0, NULL, i + 1 == plan->launch_count ? done : NULL);
        if (rc != CL_SUCCESS)
            return error_from_cl(err, rc, launch->kernel);
    }
    return BLASD_OK;
}

blasd_status plan_submit(const struct plan *plan, const struct program *const programs[],
                         struct buffer *const operands[OPERAND_COUNT], struct pool *pool,
                         uint64_t owner, cl_event *done, struct error *err)
{
    const struct device *device = pool->device;
    struct buffer *buffers[BUFFER_COUNT] = { 0 };
    cl_mem mems[BUFFER_COUNT] = { 0 };
    blasd_status status = BLASD_OK;

    if (plan->launch_count == 0)
        return BLASD_OK;
    if (plan->scratch_bytes > 0 &&
        pool_take(pool, plan->scratch_bytes, owner, CONTENTS_ANY, &buffers[BUFFER_SCRATCH], err))
        return error_prefix(err, "scratch space");
    for (int i = 0; i < BUFFER_COUNT && !status; i++) {
        cl_int rc;

        if (i < OPERAND_COUNT)
            buffers[i] = operands[i];
        mems[i] = buffers[i] ? buffers[i]->mem : NULL;
        rc = buffer_acquire(buffers[i], device, QUEUE_COMPUTE, WHOLE_BUFFER);
        if (rc != CL_SUCCESS)
            status = error_from_cl(err, rc, "ordering a call");
    }
    if (!status)
        status = plan_enqueue(plan, device, programs, mems, done, err);
    for (int i = 0; i < BUFFER_COUNT && !status; i++)
        buffer_mark(buffers[i], QUEUE_COMPUTE, done ? *done : NULL);
    /* The client is about to be told of a failure, and some launches may be under way. */
    (status ? clFinish : clFlush)(device->queues[QUEUE_COMPUTE]);
    pool_give(pool, buffers[BUFFER_SCRATCH]);
    return status;
}
