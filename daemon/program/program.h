/* One built OpenCL program with its kernels. */
#ifndef DAEMON_PROGRAM_PROGRAM_H
#define DAEMON_PROGRAM_PROGRAM_H

#include "daemon/device/device.h"
#include "daemon/program/program_key.h"

enum { MAX_KERNELS = 20 };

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
blasd_status program_compile(const struct device *device, const struct program_key *key,
                             struct program *out, struct error *err);

/* Likewise. Drivers trust the binary, and may crash on one that is damaged. */
blasd_status program_load(const struct device *device, const struct program_key *key,
                          const struct binary *binary, struct program *out, struct error *err);

/* Compiles it only to get the build log. The caller frees *log, even if *built is false. */
blasd_status program_build_log(const struct device *device, const struct program_key *key,
                               char **log, bool *built, struct error *err);

blasd_status program_export(const struct program *program, struct binary *out, struct error *err);

/* Borrowed; NULL if there is none of that name. */
cl_kernel program_kernel(const struct program *program, const char *name);

void program_release(struct program *program);

#endif
