/* Preloaded into the daemon, this makes every device claim to be a GPU. */
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");

    if (param_name != CL_DEVICE_TYPE || !param_value)
        return real(device, param_name, param_value_size, param_value, param_value_size_ret);
    *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    return CL_SUCCESS;
}
