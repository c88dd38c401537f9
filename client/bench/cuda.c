#include "client/bench/cuda.h"

#include <stdio.h>
#include <string.h>

#include "client/bench/foreign.h"

enum { COPY_TO_DEVICE = 1, COPY_TO_HOST = 2 };

/* cudaDeviceProp grows with each release, but always begins with the name. */
struct properties {
    char name[256];
    uint64_t rest[1024];
};

static struct {
    int (*count_devices)(int *count);
    int (*describe_device)(struct properties *properties, int device);
    int (*set_device)(int device);
    int (*allocate)(void **pointer, size_t bytes);
    int (*allocate_pinned)(void **pointer, size_t bytes);
    int (*release)(void *pointer);
    int (*release_pinned)(void *pointer);
    int (*copy)(void *to, const void *from, size_t bytes, int direction);
    int (*synchronize)(void);
    const char *(*explain)(int code);
} cuda;

static const struct symbol symbols[] = {
    { "cudaGetDeviceCount", &cuda.count_devices },
    { "cudaGetDeviceProperties", &cuda.describe_device },
    { "cudaSetDevice", &cuda.set_device },
    { "cudaMalloc", &cuda.allocate },
    { "cudaMallocHost", &cuda.allocate_pinned },
    { "cudaFree", &cuda.release },
    { "cudaFreeHost", &cuda.release_pinned },
    { "cudaMemcpy", &cuda.copy },
    { "cudaDeviceSynchronize", &cuda.synchronize },
    { "cudaGetErrorString", &cuda.explain },
    { 0 },
};

static blasd_status explained(int code, struct error *err)
{
    return code ? FAIL(err, BLASD_DEVICE_ERROR, "CUDA: %s", cuda.explain(code)) : BLASD_OK;
}

blasd_status cuda_load(const char *library, void **handle, struct error *err)
{
    const int newest = strcmp(library, "cusolver") == 0 ? 12 : 13; /* those of CUDA 13 */
    char files[3][64];

    snprintf(files[0], sizeof files[0], "lib%s.so.%d", library, newest);
    snprintf(files[1], sizeof files[1], "lib%s.so.%d", library, newest - 1);
    snprintf(files[2], sizeof files[2], "/usr/local/cuda/lib64/lib%s.so", library);
    return foreign_load((const char *[]){ files[0], files[1], files[2], NULL }, handle, err);
}

blasd_status cuda_open(const char *name, int *device, struct error *err)
{
    struct properties properties;
    void *handle;
    int count;

    if (cuda_load("cudart", &handle, err) || foreign_find(handle, symbols, err) ||
        explained(cuda.count_devices(&count), err))
        return err->status;
    for (*device = 0; *device < count; ++*device) {
        if (explained(cuda.describe_device(&properties, *device), err))
            return err->status;
        if (strcmp(properties.name, name) == 0)
            return explained(cuda.set_device(*device), err);
    }
    return FAIL(err, BLASD_UNSUPPORTED, "CUDA has no device \"%s\"", name);
}

int cuda_choice(int64_t value)
{
    switch (value) {
    case BLASD_CONJ_TRANS:
        return 2;
    case BLASD_TRANS:
    case BLASD_UPPER:
    case BLASD_UNIT:
    case BLASD_RIGHT:
    case BLASD_VECTORS:
    case BLASD_THIN_VECTORS:
        return 1;
    default:
        return 0;
    }
}

blasd_status cuda_allocate(enum memory memory, int64_t bytes, void **pointer, struct error *err)
{
    return explained(
        (memory == MEMORY_DEVICE ? cuda.allocate : cuda.allocate_pinned)(pointer, (size_t)bytes),
        err);
}

void cuda_release(enum memory memory, void *pointer)
{
    (memory == MEMORY_DEVICE ? cuda.release : cuda.release_pinned)(pointer);
}

blasd_status cuda_upload(void *device, const void *host, int64_t bytes, struct error *err)
{
    return explained(cuda.copy(device, host, (size_t)bytes, COPY_TO_DEVICE), err);
}

blasd_status cuda_download(void *host, void *device, int64_t bytes, struct error *err)
{
    return explained(cuda.copy(host, device, (size_t)bytes, COPY_TO_HOST), err);
}

blasd_status cuda_wait(struct error *err)
{
    return explained(cuda.synchronize(), err);
}
