#include "daemon/tune/rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/blas/run.h"
#include "daemon/params/cell.h"
#include "daemon/tune/reference.h"
#include "protocol/util.h"

static const double TIMING_SECONDS = 0.02, SLOW_SECONDS = 0.25;
enum { MIN_TIMED_RUNS = 3 };

/* Every byte of a timed operand: a small number in each precision, since kernels skip zeros. */
enum { FILLING = 0x30 };

/* A probe with all that it needs to run. */
struct run {
    char name[PROBE_TEXT_SIZE];
    struct plan plan;
    const struct program *programs[MAX_PLAN_RECIPES];
    cl_mem buffers[BUFFER_COUNT];
};

static blasd_status compile(const struct device *device, const struct recipe *recipe,
                            struct binary *out, struct error *err)
{
    struct program program = { 0 };
    blasd_status status = program_compile(device, recipe, &program, err);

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
static blasd_status add_program(struct rig *rig, const struct recipe *recipe, struct binary *binary,
                                struct error *err)
{
    const struct device_info *info = &rig->device->info;
    char name[RECIPE_TEXT_SIZE];
    struct error ignored;
    bool cached;

    recipe_describe(recipe, name);
    rig->announce(BUILDING, name);
    cached = (rig->cache && cache_load(rig->cache, info, recipe, binary)) ||
             (rig->scratch && cache_load(rig->scratch, info, recipe, binary));
    if ((!cached && compile(rig->device, recipe, binary, err)) ||
        program_load(rig->device, recipe, binary, &rig->programs[rig->program_count], err))
        return err->status;
    if (rig->scratch && !cached)
        cache_store(rig->scratch, info, recipe, binary, &ignored);
    rig->recipes[rig->program_count++] = *recipe;
    return BLASD_OK;
}

/* program_count if the rig does not hold it. */
static int place_of(const struct rig *rig, const struct recipe *recipe)
{
    int i = 0;

    while (i < rig->program_count && memcmp(&rig->recipes[i], recipe, sizeof *recipe) != 0)
        i++;
    return i;
}

static blasd_status find_program(struct rig *rig, const struct recipe *recipe,
                                 const struct program **out, struct error *err)
{
    struct binary binary = { 0 };
    blasd_status status = BLASD_OK;
    const int i = place_of(rig, recipe);

    if (i == rig->program_count)
        status = add_program(rig, recipe, &binary, err);
    free(binary.bytes);
    *out = &rig->programs[i];
    return status;
}

/* Without an image, the buffer holds the filling. */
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
static blasd_status run_plan(struct run *run, struct rig *rig, const struct probe *probe,
                             const struct params *params, struct error *err)
{
    int missing = 0;

    probe_describe(probe, run->name);
    if (probe_plan(probe, &rig->device->info, params, &run->plan, err))
        return err->status;
    for (int i = 0; i < run->plan.recipe_count; i++)
        missing += place_of(rig, &run->plan.recipes[i]) == rig->program_count;
    if (rig->program_count + missing > MAX_RIG_PROGRAMS)
        rig_release(rig);
    for (int i = 0; i < run->plan.recipe_count; i++) {
        if (find_program(rig, &run->plan.recipes[i], &run->programs[i], err))
            return err->status;
    }
    return BLASD_OK;
}

/* Likewise, and makes its operands. */
static blasd_status run_prepare(struct run *run, struct rig *rig, const struct probe *probe,
                                const struct params *params, void *const images[OPERAND_COUNT],
                                struct error *err)
{
    if (run_plan(run, rig, probe, params, err))
        return err->status;
    rig->announce(RUNNING, run->name);
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        if (make_buffer(rig->device, probe_bytes(probe, i), images[i], &run->buffers[i], err))
            return err->status;
    }
    return make_buffer(rig->device, run->plan.scratch_bytes, NULL, &run->buffers[BUFFER_SCRATCH],
                       err);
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

    /* A kernel that relies on what scratch space holds must not pass by luck. */
    if (run->buffers[BUFFER_SCRATCH])
        rc = clEnqueueFillBuffer(queue, run->buffers[BUFFER_SCRATCH], &(cl_uchar){ CANARY }, 1, 0,
                                 (size_t)run->plan.scratch_bytes, 0, NULL, NULL);
    if (run_once(run, device, err))
        return err->status;
    for (enum operand i = 0; i < OPERAND_COUNT && rc == CL_SUCCESS; i++) {
        if (run->buffers[i])
            rc = clEnqueueReadBuffer(queue, run->buffers[i], CL_TRUE, 0,
                                     (size_t)probe_bytes(probe, i), reference->images[i], 0, NULL,
                                     NULL);
    }
    if (rc != CL_SUCCESS)
        return error_from_cl(err, rc, run->name);
    return reference_compare(probe, reference, err) ? error_prefix(err, "%s", run->name) : BLASD_OK;
}

static blasd_status check_probe(struct rig *rig, const struct probe *probe,
                                const struct params *params, struct error *err)
{
    struct reference reference;
    struct run run = { 0 };
    blasd_status status = reference_prepare(probe, &reference, err);

    reference.max_l2_norm = rig->inspection.max_l2_norm;
    if (!status)
        status = run_prepare(&run, rig, probe, params, reference.images, err);
    if (!status)
        status = check_run(&run, rig->device, probe, &reference, err);
    if (!status)
        rig->l2_norm = fmax(rig->l2_norm, reference_l2_norm(probe, &reference));
    run_release(&run);
    reference_release(&reference);
    return status;
}

blasd_status rig_check(struct rig *rig, enum family_id family, enum precision precision,
                       const struct params *params, struct error *err)
{
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(family, precision, probes);

    for (int i = 0; i < count; i++) {
        if (!(rig->inspection.skipped >> i & 1) && check_probe(rig, &probes[i], params, err))
            return err->status;
    }
    return BLASD_OK;
}

blasd_status rig_prepare(struct rig *rig, const struct probe *probe, const struct params *params,
                         struct error *err)
{
    struct run run = { 0 };
    const blasd_status status = run_plan(&run, rig, probe, params, err);

    run_release(&run);
    return status;
}

blasd_status rig_time(struct rig *rig, const struct probe *probe, const struct params *params,
                      double *seconds, struct error *err)
{
    struct run run = { 0 };
    blasd_status status = run_prepare(&run, rig, probe, params, (void *[OPERAND_COUNT]){ 0 }, err);
    const double end = now() + TIMING_SECONDS;

    *seconds = INFINITY;
    for (int i = 0; !status && (i < MIN_TIMED_RUNS || now() < end); i++) {
        const double start = now();

        status = run_once(&run, rig->device, err);
        *seconds = fmin(*seconds, now() - start);
        if (rig->hurried && *seconds > SLOW_SECONDS)
            break;
    }
    run_release(&run);
    return status;
}

static bool launches_only(const struct probe *probe, const struct device_info *device,
                          const struct params *params, const struct recipe *recipe)
{
    struct error ignored;
    struct plan plan;
    bool only;

    if (probe_plan(probe, device, params, &plan, &ignored))
        return false;
    only = plan.recipe_count == 1 && memcmp(plan.recipes, recipe, sizeof *recipe) == 0;
    plan_release(&plan);
    return only;
}

/* With the probes that need no other program, so that nothing more has to be compiled. */
static blasd_status self_check(struct rig *rig, const struct recipe *recipe, struct error *err)
{
    const struct cell cell = { recipe->family, recipe->precision, SIZE_SMALL };
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(recipe->family, recipe->precision, probes);
    struct params params;

    if (params_built_in(&rig->device->info, &params, err))
        return err->status;
    AT(params.tuning, cell) = recipe->tuning;
    params = params_for_trying(&params, cell);
    for (int i = 0; i < count; i++) {
        if (launches_only(&probes[i], &rig->device->info, &params, recipe) &&
            check_probe(rig, &probes[i], &params, err))
            return error_prefix(err, "self-check");
    }
    return BLASD_OK;
}

blasd_status rig_build(struct rig *rig, const struct recipe *recipe, struct binary *out,
                       struct error *err)
{
    const bool specialised = family_is_specialised(recipe->family);
    struct binary binary = { 0 };

    if (add_program(rig, recipe, &binary, err) || (specialised && self_check(rig, recipe, err))) {
        free(binary.bytes);
        return err->status;
    }
    *out = binary;
    return BLASD_OK;
}

void rig_release(struct rig *rig)
{
    while (rig->program_count)
        program_release(&rig->programs[--rig->program_count]);
}
