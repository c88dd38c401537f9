/*
 * Serialises the loading of programs. It is preloaded before Oclgrind, which crashes when two
 * threads load programs at once.
 */
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#define CALL_UNDER_LOCK(function, ...)                                                             \
    do {                                                                                           \
        __typeof__(function) *next = dlsym(RTLD_NEXT, #function);                                  \
        __typeof__(next(__VA_ARGS__)) result;                                                      \
                                                                                                   \
        pthread_mutex_lock(&lock);                                                                 \
        result = next(__VA_ARGS__);                                                                \
        pthread_mutex_unlock(&lock);                                                               \
        return result;                                                                             \
    } while (0)

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    CALL_UNDER_LOCK(clCreateProgramWithBinary, context, num_devices, device_list, lengths, binaries,
                    binary_status, errcode_ret);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data)
{
    CALL_UNDER_LOCK(clBuildProgram, program, num_devices, device_list, options, pfn_notify,
                    user_data);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    CALL_UNDER_LOCK(clCreateKernelsInProgram, program, num_kernels, kernels, num_kernels_ret);
}
