#include "daemon/trial/runner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/params/cell.h"
#include "daemon/plan/enqueue.h"
#include "daemon/trial/reference.h"
#include "protocol/util/util.h"

static const double TIMING_SECONDS = 0.02, SLOW_SECONDS = 0.25;
enum { MIN_TIMED_RUNS = 3 };

/* Every byte of a timed operand: a small number in each precision, since kernels skip zeros. */
enum { FILLING = 0x30 };

/* One run of a probe: its plan, programs and buffers. */
struct run {
    char name[PROBE_TEXT_SIZE];
    struct plan plan;
    const struct program *programs[MAX_PLAN_PROGRAMS];
    cl_mem buffers[BUFFER_COUNT];
};

static blasd_status compile(const struct device *device, const struct program_key *key,
                            struct binary *out, struct error *err)
{
    struct program program = { 0 };
    blasd_status status = program_compile(device, key, &program, err);

    if (!status)
        status = program_export(&program, out, err);
    program_release(&program);
    return status;
}

/*
 * Even a new program is run from its binary, as the serving process will run it. NVIDIA's binary is
 * assembly text, and loading it once leaves machine code in the driver's own cache. The caller
 * frees binary->bytes, even after a failure.
 */
static blasd_status add_program(struct runner *runner, const struct program_key *key,
                                struct binary *binary, struct error *err)
{
    const struct device_info *info = &runner->device->info;
    char name[PROGRAM_TEXT_SIZE];
    struct error ignored;
    bool cached;

    program_key_describe(key, name);
    runner->announce(BUILDING, name);
    cached = (runner->cache && disk_cache_load(runner->cache, info, key, binary)) ||
             (runner->scratch && disk_cache_load(runner->scratch, info, key, binary));
    if ((!cached && compile(runner->device, key, binary, err)) ||
        program_load(runner->device, key, binary, &runner->programs[runner->program_count], err))
        return err->status;
    if (runner->scratch && !cached)
        disk_cache_store(runner->scratch, info, key, binary, &ignored);
    runner->keys[runner->program_count++] = *key;
    return BLASD_OK;
}

/* program_count if the runner does not hold it. */
static int place_of(const struct runner *runner, const struct program_key *key)
{
    int i = 0;

    while (i < runner->program_count && memcmp(&runner->keys[i], key, sizeof *key) != 0)
        i++;
    return i;
}

static blasd_status find_program(struct runner *runner, const struct program_key *key,
                                 const struct program **out, struct error *err)
{
    struct binary binary = { 0 };
    blasd_status status = BLASD_OK;
    const int i = place_of(runner, key);

    if (i == runner->program_count)
        status = add_program(runner, key, &binary, err);
    free(binary.bytes);
    *out = &runner->programs[i];
    return status;
}

/* Without a host copy to start from, every byte of the buffer is FILLING. */
static blasd_status make_buffer(const struct device *device, int64_t bytes, void *image,
                                cl_mem *out, struct error *err)
{
    cl_int rc = CL_SUCCESS;

    if (bytes)
        *out = clCreateBuffer(device->context, image ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE,
                              (size_t)bytes, image, &rc);
    if (*out && !image)
        rc = clEnqueueFillBuffer(device->queues[QUEUE_COMPUTE], *out, &(cl_uchar){ FILLING }, 1, 0,
                                 (size_t)bytes, 0, NULL, NULL);
    return rc == CL_SUCCESS ? BLASD_OK : error_from_cl(err, rc, "making an operand");
}

/* `run` starts as zeros. The caller releases it, even after a failure. */
static blasd_status run_plan(struct run *run, struct runner *runner, const struct probe *probe,
                             const struct params *params, struct error *err)
{
    int missing = 0;

    probe_describe(probe, run->name);
    if (probe_plan(probe, &runner->device->info, params, &run->plan, err))
        return err->status;
    for (int i = 0; i < run->plan.key_count; i++)
        missing += place_of(runner, &run->plan.keys[i]) == runner->program_count;
    if (runner->program_count + missing > MAX_RUNNER_PROGRAMS)
        runner_release(runner);
    for (int i = 0; i < run->plan.key_count; i++) {
        if (find_program(runner, &run->plan.keys[i], &run->programs[i], err))
            return err->status;
    }
    return BLASD_OK;
}

/* Likewise, and makes its operands. */
static blasd_status run_prepare(struct run *run, struct runner *runner, const struct probe *probe,
                                const struct params *params, void *const images[MAX_OPERANDS],
                                struct error *err)
{
    if (run_plan(run, runner, probe, params, err))
        return err->status;
    runner->announce(RUNNING, run->name);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        if (make_buffer(runner->device, probe_bytes(probe, i), images[i], &run->buffers[i], err))
            return err->status;
    }
    return make_buffer(runner->device, run->plan.workspace_bytes, NULL,
                       &run->buffers[BUFFER_WORKSPACE], err);
}

static blasd_status run_once(const struct run *run, const struct device *device, struct error *err)
{
    cl_int rc;

    if (plan_enqueue(&run->plan, device, run->programs, run->buffers, NULL, err))
        return error_prefix(err, "%s", run->name);
    rc = clFinish(device->queues[QUEUE_COMPUTE]);
    return rc == CL_SUCCESS ? BLASD_OK : error_from_cl(err, rc, run->name);
}

static void run_release(struct run *run)
{
    for (int i = 0; i < BUFFER_COUNT; i++) {
        if (run->buffers[i])
            clReleaseMemObject(run->buffers[i]);
    }
    plan_release(&run->plan);
}

static blasd_status check_run(const struct run *run, const struct device *device,
                              const struct probe *probe, struct reference *reference,
                              struct error *err)
{
    cl_command_queue queue = device->queues[QUEUE_COMPUTE];
    cl_int rc = CL_SUCCESS;

    /* A kernel that relies on what the workspace holds must not pass by luck. */
    if (run->buffers[BUFFER_WORKSPACE])
        rc = clEnqueueFillBuffer(queue, run->buffers[BUFFER_WORKSPACE], &(cl_uchar){ CANARY }, 1, 0,
                                 (size_t)run->plan.workspace_bytes, 0, NULL, NULL);
    if (run_once(run, device, err))
        return err->status;
    for (int i = 0; i < MAX_OPERANDS && rc == CL_SUCCESS; i++) {
        if (run->buffers[i])
            rc = clEnqueueReadBuffer(queue, run->buffers[i], CL_TRUE, 0,
                                     (size_t)probe_bytes(probe, i), reference->images[i], 0, NULL,
                                     NULL);
    }
    if (rc != CL_SUCCESS)
        return error_from_cl(err, rc, run->name);
    return reference_compare(probe, reference, err) ? error_prefix(err, "%s", run->name) : BLASD_OK;
}

static blasd_status check_probe(struct runner *runner, const struct probe *probe,
                                const struct params *params, struct error *err)
{
    struct reference reference;
    struct run run = { 0 };
    blasd_status status = reference_prepare(probe, &reference, err);

    reference.max_l2_norm = runner->check_options.max_l2_norm;
    if (!status)
        status = run_prepare(&run, runner, probe, params, reference.images, err);
    if (!status)
        status = check_run(&run, runner->device, probe, &reference, err);
    if (!status)
        runner->l2_norm = fmax(runner->l2_norm, reference_l2_norm(probe, &reference));
    run_release(&run);
    reference_release(&reference);
    return status;
}

blasd_status runner_check(struct runner *runner, enum family_id family, enum precision precision,
                          const struct params *params, struct error *err)
{
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(family, precision, probes);

    for (int i = 0; i < count; i++) {
        if (!(runner->check_options.skipped >> i & 1) &&
            check_probe(runner, &probes[i], params, err))
            return err->status;
    }
    return BLASD_OK;
}

blasd_status runner_prepare(struct runner *runner, const struct probe *probe,
                            const struct params *params, struct error *err)
{
    struct run run = { 0 };
    const blasd_status status = run_plan(&run, runner, probe, params, err);

    run_release(&run);
    return status;
}

/* Gives back their first values to the inputs that a run has overwritten. */
static blasd_status restore_inputs(const struct run *run, const struct device *device,
                                   const struct probe *probe, void *const images[MAX_OPERANDS],
                                   struct error *err)
{
    cl_command_queue queue = device->queues[QUEUE_COMPUTE];
    cl_int rc = CL_SUCCESS;

    for (int i = 0; i < MAX_OPERANDS && rc == CL_SUCCESS; i++) {
        if (!images[i] || call_footprint(&probe->call, i).access != ACCESS_UPDATE)
            continue;
        rc = clEnqueueWriteBuffer(queue, run->buffers[i], CL_TRUE, 0, (size_t)probe_bytes(probe, i),
                                  images[i], 0, NULL, NULL);
        if (rc == CL_SUCCESS)
            rc = clFinish(queue);
    }
    return rc == CL_SUCCESS ? BLASD_OK : error_from_cl(err, rc, run->name);
}

blasd_status runner_time(struct runner *runner, const struct probe *probe,
                         const struct params *params, double *seconds, struct error *err)
{
    struct run run = { 0 };
    struct reference inputs;
    blasd_status status = reference_prepare_timing(probe, &inputs, err);
    double end;

    if (!status)
        status = run_prepare(&run, runner, probe, params, inputs.images, err);
    end = now() + TIMING_SECONDS;
    *seconds = INFINITY;
    for (int i = 0; !status && (i < MIN_TIMED_RUNS || now() < end); i++) {
        const double start = now();

        status = run_once(&run, runner->device, err);
        *seconds = fmin(*seconds, now() - start);
        if (runner->time_once && *seconds > SLOW_SECONDS)
            break;
        if (!status)
            status = restore_inputs(&run, runner->device, probe, inputs.images, err);
    }
    run_release(&run);
    reference_release(&inputs);
    return status;
}

static bool launches_only(const struct probe *probe, const struct device_info *device,
                          const struct params *params, const struct program_key *key)
{
    struct error ignored;
    struct plan plan;
    bool only;

    if (probe_plan(probe, device, params, &plan, &ignored))
        return false;
    only = plan.key_count == 1 && memcmp(plan.keys, key, sizeof *key) == 0;
    plan_release(&plan);
    return only;
}

/* With the probes that need no other program, so that nothing more has to be compiled. */
static blasd_status self_check(struct runner *runner, const struct program_key *key,
                               struct error *err)
{
    const struct cell cell = { key->family, key->precision, SIZE_SMALL };
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(key->family, key->precision, probes);
    struct params params;

    if (params_built_in(&runner->device->info, &params, err))
        return err->status;
    AT(params.tuning, cell) = key->tuning;
    params = params_for_trying(&params, cell);
    for (int i = 0; i < count; i++) {
        if (launches_only(&probes[i], &runner->device->info, &params, key) &&
            check_probe(runner, &probes[i], &params, err))
            return error_prefix(err, "self-check");
    }
    return BLASD_OK;
}

blasd_status runner_build(struct runner *runner, const struct program_key *key, struct binary *out,
                          struct error *err)
{
    const bool specialised = family_is_specialised(key->family);
    struct binary binary = { 0 };

    if (add_program(runner, key, &binary, err) || (specialised && self_check(runner, key, err))) {
        free(binary.bytes);
        return err->status;
    }
    *out = binary;
    return BLASD_OK;
}

void runner_release(struct runner *runner)
{
    while (runner->program_count)
        program_release(&runner->programs[--runner->program_count]);
}
