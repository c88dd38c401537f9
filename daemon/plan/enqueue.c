#include "daemon/plan/enqueue.h"

#include "protocol/util/util.h"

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

/* A grid is cut across its longer dimension. */
static int cut_dimension(const struct grid *grid)
{
    return grid->groups[1] > grid->groups[0];
}

int64_t launch_max_parts(const struct launch *launch, int64_t least_groups)
{
    const int cut = cut_dimension(&launch->grid);
    const int64_t *groups = launch->grid.groups;

    return max64(groups[cut] / ceil_div(least_groups, groups[!cut]), 1);
}

blasd_status launch_enqueue(const struct plan *plan, const struct launch *launch,
                            struct launch_part part, struct launch_resources resources,
                            cl_command_queue queue, cl_event *done, struct error *err)
{
    const struct grid *grid = &launch->grid;
    const int cut = cut_dimension(grid);
    const int64_t first = grid->groups[cut] * part.index / part.count;
    const int64_t end = grid->groups[cut] * (part.index + 1) / part.count;
    cl_kernel kernel = program_kernel(resources.programs[launch->key], launch->kernel);
    cl_int rc = set_arguments(plan, launch, kernel, resources.buffers);
    size_t first_group[2], global[2], local[2];

    for (int d = 0; d < 2; d++) {
        first_group[d] = d == cut ? (size_t)first : 0; /* see GROUP_ID in the kernels' prelude */
        local[d] = (size_t)grid->group_size[d];
        global[d] = (size_t)(d == cut ? end - first : grid->groups[d]) * local[d];
    }
    if (rc == CL_SUCCESS)
        rc = clEnqueueNDRangeKernel(queue, kernel, 2, first ? first_group : NULL, global, local, 0,
                                    NULL, done);
    return rc == CL_SUCCESS ? BLASD_OK : error_from_cl(err, rc, launch->kernel);
}

blasd_status plan_enqueue(const struct plan *plan, const struct device *device,
                          const struct program *const programs[],
                          const cl_mem buffers[BUFFER_COUNT], cl_event *done, struct error *err)
{
    for (size_t i = 0; i < plan->launch_count; i++)
        if (launch_enqueue(plan, &plan->launches[i], WHOLE_LAUNCH,
                           (struct launch_resources){ programs, buffers },
                           device->queues[QUEUE_COMPUTE], i + 1 == plan->launch_count ? done : NULL,
                           err))
            return err->status;
    return BLASD_OK;
}
