/* OpenCL, as far as CLBlast needs it. It comes with CLBlast, so blasctl itself links no driver. */
#ifndef CLIENT_BENCH_OPENCL_H
#define CLIENT_BENCH_OPENCL_H

#include "client/bench/library.h"

struct opencl {
    void *device, *context, *queue;
};

extern struct opencl opencl;

/* Opens the first device of that name, with the OpenCL that the loaded library `user` links. */
blasd_status opencl_open(void *user, const char *name, struct error *err);
void opencl_close(void);

/* Turns a code of OpenCL's or CLBlast's into a status. */
blasd_status opencl_explained(int code, struct error *err);

/* As in struct library. Device memory is a cl_mem; pinned memory stands for shared memory. */
blasd_status opencl_allocate(enum memory memory, int64_t bytes, void **pointer, struct error *err);
void opencl_release(enum memory memory, void *pointer);
blasd_status opencl_upload(void *device, const void *host, int64_t bytes, struct error *err);
blasd_status opencl_download(void *host, void *device, int64_t bytes, struct error *err);
blasd_status opencl_wait(struct error *err);

#endif
