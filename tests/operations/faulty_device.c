/*
 * Preloaded into the daemon, this makes the device misbehave while a file is in the folder $FAULTS:
 *
 *   absent   there is no platform
 *   hung     no wait ends; the file `waiting` then appears
 *   lost     every command and wait fails, for as long as the process lives. The file is removed.
 *   fuse     each launch takes a byte off it, and the one that takes the last kills the process
 *   created  gains a byte for each buffer that is created
 *   picky    a rectangle is refused unless its last run's padding is within the buffer too
 *   flat     every rectangle is refused. With either, the file `refused` then appears.
 */
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum { POLL_MICROSECONDS = 5000 };

static const char *path_of(const char *fault)
{
    static _Thread_local char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", getenv("FAULTS"), fault);
    return path;
}

static bool is(const char *fault)
{
    return access(path_of(fault), F_OK) == 0;
}

static bool is_lost(void)
{
    static _Atomic bool lost;

    if (unlink(path_of("lost")) == 0)
        lost = true;
    return lost;
}

static void hang(void)
{
    for (; is("hung"); usleep(POLL_MICROSECONDS))
        close(creat(path_of("waiting"), 0600));
}

static void burn_fuse(void)
{
    const char *path = path_of("fuse");
    struct stat st;

    if (stat(path, &st) == 0 && st.st_size > 0 && truncate(path, st.st_size - 1) == 0 &&
        st.st_size == 1)
        kill(getpid(), SIGKILL);
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    return is("absent") ? CL_INVALID_VALUE
                        : NEXT(clGetPlatformIDs)(num_entries, platforms, num_platforms);
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    hang();
    return is_lost() ? CL_OUT_OF_RESOURCES : NEXT(clWaitForEvents)(num_events, event_list);
}

cl_int clFinish(cl_command_queue command_queue)
{
    hang();
    return is_lost() ? CL_OUT_OF_RESOURCES : NEXT(clFinish)(command_queue);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    burn_fuse();
    if (is_lost())
        return CL_OUT_OF_RESOURCES;
    return NEXT(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    const char *path = path_of("created");
    struct stat st;

    if (stat(path, &st) == 0 && truncate(path, st.st_size + 1) != 0)
        abort();
    return NEXT(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
}

static bool refuses(cl_mem buffer, const size_t *origin, const size_t *region, size_t pitch)
{
    size_t bytes = 0;

    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    if (!is("flat") && !(is("picky") && (origin[1] + region[1]) * pitch > bytes))
        return false;
    close(creat(path_of("refused"), 0600));
    return true;
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    if (refuses(buffer, buffer_origin, region, buffer_row_pitch))
        return CL_INVALID_VALUE;
    return NEXT(clEnqueueWriteBufferRect)(command_queue, buffer, blocking_write, buffer_origin,
                                          host_origin, region, buffer_row_pitch, buffer_slice_pitch,
                                          host_row_pitch, host_slice_pitch, ptr,
                                          num_events_in_wait_list, event_wait_list, event);
}
