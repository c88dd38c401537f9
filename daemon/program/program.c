#include "daemon/program/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For the caller to free; NULL if out of memory. */
static char *read_log(const struct device *device, cl_program handle)
{
    size_t size = 0;
    char *log;

    clGetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

static blasd_status error_from_build_log(const struct device *device, cl_program handle, cl_int rc,
                                         struct error *err)
{
    char *log = read_log(device, handle);

    if (log && *log)
        error_set(err, BLASD_DEVICE_ERROR, "%s", log);
    else
        error_set_cl(err, rc, "building");
    free(log);
    return BLASD_DEVICE_ERROR;
}

/*
 * A kernel that needs many registers may allow fewer items than its device does. NVIDIA's compiler
 * fits the registers to the required group, and its driver then reports 256 all the same.
 */
static blasd_status check_group(const struct device *device, cl_kernel kernel, const char *name,
                                struct error *err)
{
    size_t allowed = 0, required[3] = { 0 };

    clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof allowed,
                             &allowed, NULL);
    clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required,
                             required, NULL);
    if (device->info.nvidia_sm || allowed == 0 || required[0] * required[1] <= allowed)
        return BLASD_OK;
    return FAIL(err, BLASD_LIMIT,
                "the kernel %s needs work-groups of %zu items, and %s allows it %zu", name,
                required[0] * required[1], device->info.name, allowed);
}

/* Takes over `handle`. */
static blasd_status build(const struct device *device, const struct program_key *key,
                          cl_program handle, struct program *out, struct error *err)
{
    struct program program = { .handle = handle };
    blasd_status status = BLASD_OK;
    char options[PROGRAM_TEXT_SIZE];
    cl_uint count = 0;
    cl_int rc;

    program_key_options(key, &device->info, options);
    rc = clBuildProgram(handle, 1, &device->id, options, NULL, NULL);
    if (rc != CL_SUCCESS) {
        status = error_from_build_log(device, handle, rc, err);
        goto done;
    }
    rc = clCreateKernelsInProgram(handle, MAX_KERNELS, program.kernels, &count);
    if (rc == CL_SUCCESS)
        program.kernel_count = count;
    for (cl_uint i = 0; i < program.kernel_count && rc == CL_SUCCESS; i++)
        rc = clGetKernelInfo(program.kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof program.names[i],
                             program.names[i], NULL);
    if (rc != CL_SUCCESS)
        status = error_from_cl(err, rc, "creating kernels");
    for (cl_uint i = 0; i < program.kernel_count && !status; i++)
        status = check_group(device, program.kernels[i], program.names[i], err);
done:
    if (status)
        program_release(&program);
    else
        *out = program;
    return status;
}

static blasd_status create(const struct device *device, const struct program_key *key,
                           cl_program *out, struct error *err)
{
    char *text;
    cl_int rc;

    if (program_key_source(key, &device->info, &text, err))
        return err->status;
    *out = clCreateProgramWithSource(device->context, 1, (const char *[]){ text }, NULL, &rc);
    free(text);
    return *out ? BLASD_OK : error_from_cl(err, rc, "creating a program");
}

blasd_status program_compile(const struct device *device, const struct program_key *key,
                             struct program *out, struct error *err)
{
    cl_program handle = NULL;

    return create(device, key, &handle, err) ? err->status : build(device, key, handle, out, err);
}

blasd_status program_build_log(const struct device *device, const struct program_key *key,
                               char **log, bool *built, struct error *err)
{
    char options[PROGRAM_TEXT_SIZE];
    cl_program handle = NULL;

    if (create(device, key, &handle, err))
        return err->status;
    program_key_options(key, &device->info, options);
    *built = clBuildProgram(handle, 1, &device->id, options, NULL, NULL) == CL_SUCCESS;
    *log = read_log(device, handle);
    clReleaseProgram(handle);
    return *log ? BLASD_OK : FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for the build log");
}

/*
 * NVIDIA's binary is assembly text for sm_90, but wgmma needs sm_90a. So the kernel emits those
 * instructions as marked comments. Returns the text with the marks removed, or NULL.
 */
static char *retarget_for_wgmma(const struct binary *binary)
{
    static const char target[] = ".target sm_90", mark[] = "//90a";
    const char *text = (const char *)binary->bytes;
    const char *found = memmem(text, binary->size, target, strlen(target));
    const int head = found ? (int)(found - text + (ptrdiff_t)strlen(target)) : 0;
    char *changed;

    if (!found ||
        asprintf(&changed, "%.*sa%.*s", head, text, (int)binary->size - head, text + head) < 0)
        return NULL;
    for (char *at = changed; (at = strstr(at, mark));)
        memset(at, ' ', strlen(mark));
    return changed;
}

blasd_status program_load(const struct device *device, const struct program_key *key,
                          const struct binary *binary, struct program *out, struct error *err)
{
    const bool retargets = key->family == FAMILY_GEMM_WGMMA;
    char *text = retargets ? retarget_for_wgmma(binary) : NULL;
    const unsigned char *bytes = text ? (const unsigned char *)text : binary->bytes;
    const size_t size = text ? strlen(text) + 1 : binary->size;
    cl_program handle;
    cl_int rc;

    if (retargets && !text)
        return FAIL(err, BLASD_DEVICE_ERROR, "the driver's binary is not assembly for sm_90");
    handle = clCreateProgramWithBinary(device->context, 1, &device->id, &size, &bytes, NULL, &rc);
    free(text);
    if (!handle)
        return error_from_cl(err, rc, "loading a binary");
    return build(device, key, handle, out, err);
}

blasd_status program_export(const struct program *program, struct binary *out, struct error *err)
{
    struct binary binary = { 0 };
    cl_int rc = clGetProgramInfo(program->handle, CL_PROGRAM_BINARY_SIZES, sizeof binary.size,
                                 &binary.size, NULL);

    if (rc == CL_SUCCESS) {
        binary.bytes = calloc(binary.size + 1, 1);
        rc = binary.bytes ? clGetProgramInfo(program->handle, CL_PROGRAM_BINARIES,
                                             sizeof binary.bytes, &binary.bytes, NULL)
                          : CL_OUT_OF_HOST_MEMORY;
    }
    if (rc != CL_SUCCESS) {
        free(binary.bytes);
        return error_from_cl(err, rc, "exporting a binary");
    }
    *out = binary;
    return BLASD_OK;
}

cl_kernel program_kernel(const struct program *program, const char *name)
{
    for (cl_uint i = 0; i < program->kernel_count; i++)
        if (strcmp(program->names[i], name) == 0)
            return program->kernels[i];
    return NULL;
}

void program_release(struct program *program)
{
    for (cl_uint i = 0; i < program->kernel_count; i++)
        clReleaseKernel(program->kernels[i]);
    if (program->handle)
        clReleaseProgram(program->handle);
    *program = (struct program){ 0 };
}
