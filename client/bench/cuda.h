/* The CUDA runtime, as far as cuBLAS, cuSOLVER and NVBLAS need it. */
#ifndef CLIENT_BENCH_CUDA_H
#define CLIENT_BENCH_CUDA_H

#include "client/bench/library.h"

/* Loads the runtime, selects the first GPU of that name, and gives its number. */
blasd_status cuda_open(const char *name, int *device, struct error *err);

/* Loads a library of the toolkit, such as "cublas". */
blasd_status cuda_load(const char *library, void **handle, struct error *err);

/* The toolkit's constant for one of ours, such as BLASD_UPPER. */
int cuda_choice(int64_t value);

/* As in struct library. Pinned memory stands for shared memory. */
blasd_status cuda_allocate(enum memory memory, int64_t bytes, void **pointer, struct error *err);
void cuda_release(enum memory memory, void *pointer);
blasd_status cuda_upload(void *device, const void *host, int64_t bytes, struct error *err);
blasd_status cuda_download(void *host, void *device, int64_t bytes, struct error *err);
blasd_status cuda_wait(struct error *err);

#endif
