/* An OpenCL driver that fails, when the loader asks for its platforms, as $BREAKAGE says. */
#include <CL/cl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_pocl(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "libpocl") != NULL;
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    const char *breakage = getenv("BREAKAGE");

    (void)capacity, (void)platforms, (void)count;
    if (!breakage || strcmp(breakage, "crash") == 0)
        abort();
    if (strcmp(breakage, "exit") == 0)
        _exit(EXIT_SUCCESS);
    if (strcmp(breakage, "conflict") == 0 && dl_iterate_phdr(is_pocl, NULL))
        abort();
    while (strcmp(breakage, "hang") == 0)
        pause();
    return CL_INVALID_VALUE;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    (void)func_name;
    return (void *)list_platforms;
}
