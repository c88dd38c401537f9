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

blasd_status plan_enqueue(const struct plan *plan, const struct device *device,
                          const struct program *const programs[],
                          const cl_mem buffers[BUFFER_COUNT], cl_event *done, struct error *err)
{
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
