/* Preloaded into the daemon, this hides the devices' double precision. */
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    __typeof__(clGetDeviceInfo) *next = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    const cl_int code =
        next(device, param_name, param_value_size, param_value, param_value_size_ret);

    if (param_name == CL_DEVICE_DOUBLE_FP_CONFIG && param_value)
        *(cl_device_fp_config *)param_value = 0;
    return code;
}
