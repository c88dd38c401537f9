/*
 * Preloaded into the daemon, this makes builds take almost no time. Every program but those of the
 * family `map` becomes one binary, whose kernels have no arguments and are never launched.
 * The first process to need that binary leaves it in the file $EMPTY_BINARY.
 */
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static unsigned char binary[1 << 20];
static size_t binary_size;

static void build_binary(cl_context context, cl_device_id device)
{
    const char *source = "kernel void gemm() {} kernel void add_slices() {}";
    cl_program program = NEXT(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);

    NEXT(clBuildProgram)(program, 1, &device, "", NULL, NULL);
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary_size, &binary_size, NULL);
    if (binary_size > sizeof binary)
        abort();
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), &(void *){ binary }, NULL);
    clReleaseProgram(program);
}

static void find_binary(cl_context context, cl_device_id device)
{
    const char *path = getenv("EMPTY_BINARY");
    FILE *file = path ? fopen(path, "a+e") : NULL;

    if (!file)
        abort();
    flock(fileno(file), LOCK_EX);
    binary_size = fread(binary, 1, sizeof binary, file);
    if (binary_size == 0) {
        build_binary(context, device);
        fseek(file, 0, SEEK_END);
        fwrite(binary, 1, binary_size, file);
    }
    fclose(file);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    cl_device_id device = NULL;

    if (strstr(strings[0], " map("))
        return NEXT(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL);
    if (binary_size == 0)
        find_binary(context, device);
    return clCreateProgramWithBinary(context, 1, &device, &binary_size,
                                     &(const unsigned char *){ binary }, NULL, errcode_ret);
}

/* PoCL unpacks all copies of a binary into one folder, which each removes when it is released. */
static pthread_mutex_t folder_lock = PTHREAD_MUTEX_INITIALIZER;

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data)
{
    cl_int rc;

    pthread_mutex_lock(&folder_lock);
    rc = NEXT(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
    pthread_mutex_unlock(&folder_lock);
    return rc;
}

cl_int clReleaseProgram(cl_program program)
{
    cl_int rc;

    pthread_mutex_lock(&folder_lock);
    rc = NEXT(clReleaseProgram)(program);
    pthread_mutex_unlock(&folder_lock);
    return rc;
}

static bool is_empty(cl_kernel kernel)
{
    cl_uint arguments = 0;

    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL);
    return arguments == 0;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    return is_empty(kernel) ? CL_SUCCESS
                            : NEXT(clSetKernelArg)(kernel, arg_index, arg_size, arg_value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    if (is_empty(kernel))
        return clEnqueueMarkerWithWaitList(command_queue, num_events_in_wait_list, event_wait_list,
                                           event);
    return NEXT(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}
