/*
 * Linked between a test's daemon and the driver. It works through files in the folder $SPY:
 *
 *   launches   if it exists, the serving process adds a line for each kernel that it launches
 *   hanging    if it exists, a launch that begins to hang adds a line
 *   slow-save  while it exists, a draft of accepted.json is not renamed
 *   FAULT      holds a part of the build options of the programs that are to suffer that fault
 */
#include <CL/cl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

__typeof__(clBuildProgram) __real_clBuildProgram, __wrap_clBuildProgram;
__typeof__(clEnqueueNDRangeKernel) __real_clEnqueueNDRangeKernel, __wrap_clEnqueueNDRangeKernel;
__typeof__(rename) __real_rename, __wrap_rename;

static FILE *open_spy_file(const char *name, const char *mode)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", getenv("SPY"), name);
    return access(path, F_OK) == 0 ? fopen(path, mode) : NULL;
}

static bool suffers(const char *fault, const char *options)
{
    FILE *file = open_spy_file(fault, "re");
    char part[128];
    const bool named = file && fscanf(file, "%127s", part) == 1 && strstr(options, part);

    if (file)
        fclose(file);
    return named;
}

int __wrap_rename(const char *from, const char *to)
{
    for (FILE *file; strstr(to, "accepted") && (file = open_spy_file("slow-save", "re"));
         fclose(file))
        usleep(10000);
    return __real_rename(from, to);
}

cl_int __wrap_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                             const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                             void *data)
{
    char broken[1024];

    if (suffers("slow-build", options))
        fputs("spy: holding up a build\n", stderr);
    while (suffers("slow-build", options))
        usleep(10000);
    snprintf(broken, sizeof broken, "%s -Dget_group_id=not_a_function", options);
    if (suffers("bad-build", options))
        options = broken;
    return __real_clBuildProgram(program, count, devices, options, notify, data);
}

/* The compiled group size comes from the binary itself, whatever the daemon believes. */
static void record(cl_kernel kernel, cl_device_id device, size_t groups, const char *options)
{
    char process[16] = "", name[64] = "";
    size_t compiled[3] = { 0 };
    FILE *file;

    prctl(PR_GET_NAME, process);
    if (strcmp(process, "blasd-trial") == 0 || !(file = open_spy_file("launches", "ae")))
        return;
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof compiled,
                             compiled, NULL);
    fprintf(file, "%s: %zu groups of %zu: %s\n", name, groups, compiled[0] * compiled[1], options);
    fclose(file);
}

cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                     const size_t *offset, const size_t *global,
                                     const size_t *local, cl_uint waits, const cl_event *wait_list,
                                     cl_event *event)
{
    char options[1024] = "";
    cl_device_id device = NULL;
    cl_program program = NULL;
    FILE *file;

    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options, NULL);
    record(kernel, device, global[0] / local[0], options);

    if (suffers("crash", options))
        raise(SIGKILL);
    if (suffers("hang", options) && (file = open_spy_file("hanging", "ae"))) {
        fprintf(file, "%s\n", options);
        fclose(file);
    }
    while (suffers("hang", options))
        usleep(10000);
    if (suffers("slow", options))
        usleep(100000);
    if (suffers("miscompute", options)) /* by doing nothing */
        return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
    return __real_clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                         wait_list, event);
}
