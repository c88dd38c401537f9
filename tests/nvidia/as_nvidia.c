/*
 * Preloaded into the daemon, this makes each GPU claim to be an NVIDIA card whose compute
 * capability is $AS_SM, such as 80. A later card then runs what that one would run. If $AS_NAME is
 * set, that is its name. A CPU does so only beside the emulation, which has $HOST_KERNELS.
 */
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    const cl_int rc = real(device, param_name, param_value_size, param_value, param_value_size_ret);
    const char *capability = getenv("AS_SM"), *name = getenv("AS_NAME");
    cl_device_type type = 0;

    real(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (!capability || !param_value || (type & CL_DEVICE_TYPE_CPU && !getenv("HOST_KERNELS")))
        return rc;

    const cl_uint sm = (cl_uint)strtoul(capability, NULL, 10);

    switch (param_name) {
    case CL_DEVICE_NAME:
        if (name)
            snprintf(param_value, param_value_size, "%s", name);
        return rc;
    case CL_DEVICE_TYPE:
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
        return rc;
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
        *(cl_uint *)param_value = sm / 10;
        return CL_SUCCESS;
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        *(cl_uint *)param_value = sm % 10;
        return CL_SUCCESS;
    default:
        return rc;
    }
}
