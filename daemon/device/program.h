/* One built OpenCL program with its kernels. */
#ifndef DAEMON_DEVICE_PROGRAM_H
#define DAEMON_DEVICE_PROGRAM_H

#include "daemon/device/device.h"
#include "daemon/device/recipe.h"

enum { MAX_KERNELS = 8 };

struct program {
    cl_program handle;
    cl_uint kernel_count;
    cl_kernel kernels[MAX_KERNELS];
    char names[MAX_KERNELS][48];
};

/* A program in the driver's own format. The holder frees `bytes`. */
struct binary {
    unsigned char *bytes;
    size_t size;
};

/*
 * On success the caller releases *out. A failure's text has the start of the build log. BLASD_LIMIT
 * means that the work-group is too large for a kernel.
 */
blasd_status program_compile(const struct device *device, const struct recipe *recipe,
                             struct program *out, struct error *err);

/* Likewise. Drivers trust the binary, and may crash on one that is damaged. */
blasd_status program_load(const struct device *device, const struct recipe *recipe,
                          const struct binary *binary, struct program *out, struct error *err);

/* Compiles it only for the log, which the caller frees whether or not it has *built. */
blasd_status program_build_log(const struct device *device, const struct recipe *recipe, char **log,
                               bool *built, struct error *err);

blasd_status program_export(const struct program *program, struct binary *out, struct error *err);

/* Borrowed; NULL if there is none of that name. */
cl_kernel program_kernel(const struct program *program, const char *name);

void program_release(struct program *program);

#endif
