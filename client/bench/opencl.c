#include "client/bench/opencl.h"

#include <stdlib.h>
#include <string.h>

#include "client/bench/foreign.h"

enum { MAX_FOUND = 16 };
enum { DEVICE_NAME = 0x102b, MEM_READ_WRITE = 1, MEM_ALLOC_HOST_PTR = 16, MAP_READ_WRITE = 3 };
#define DEVICE_TYPE_ALL 0xffffffffU

/* The last three parameters of each function that enqueues. */
#define EVENTS uint32_t event_count, const void *events, void *event

static struct {
    int (*list_platforms)(uint32_t room, void **platforms, uint32_t *count);
    int (*list_devices)(void *platform, uint64_t type, uint32_t room, void **devices,
                        uint32_t *count);
    int (*describe_device)(void *device, uint32_t what, size_t room, void *value, size_t *size);
    void *(*create_context)(const void *properties, uint32_t count, void *const *devices,
                            void *notify, void *data, int *code);
    void *(*create_queue)(void *context, void *device, uint64_t properties, int *code);
    void *(*create_buffer)(void *context, uint64_t flags, size_t bytes, void *host, int *code);
    int (*release_context)(void *context);
    int (*release_queue)(void *queue);
    int (*release_buffer)(void *buffer);
    void *(*map)(void *queue, void *buffer, uint32_t blocking, uint64_t flags, size_t offset,
                 size_t bytes, EVENTS, int *code);
    int (*unmap)(void *queue, void *buffer, void *address, EVENTS);
    int (*write)(void *queue, void *buffer, uint32_t blocking, size_t offset, size_t bytes,
                 const void *host, EVENTS);
    int (*read)(void *queue, void *buffer, uint32_t blocking, size_t offset, size_t bytes,
                void *host, EVENTS);
    int (*finish)(void *queue);
} cl;

static const struct symbol symbols[] = {
    { "clGetPlatformIDs", &cl.list_platforms },
    { "clGetDeviceIDs", &cl.list_devices },
    { "clGetDeviceInfo", &cl.describe_device },
    { "clCreateContext", &cl.create_context },
    { "clCreateCommandQueue", &cl.create_queue },
    { "clCreateBuffer", &cl.create_buffer },
    { "clReleaseContext", &cl.release_context },
    { "clReleaseCommandQueue", &cl.release_queue },
    { "clReleaseMemObject", &cl.release_buffer },
    { "clEnqueueMapBuffer", &cl.map },
    { "clEnqueueUnmapMemObject", &cl.unmap },
    { "clEnqueueWriteBuffer", &cl.write },
    { "clEnqueueReadBuffer", &cl.read },
    { "clFinish", &cl.finish },
    { 0 },
};

struct opencl opencl;

blasd_status opencl_explained(int code, struct error *err)
{
    return code ? FAIL(err, BLASD_DEVICE_ERROR, "OpenCL or CLBlast error %d", code) : BLASD_OK;
}

static void *find_device(const char *wanted)
{
    void *platforms[MAX_FOUND];
    uint32_t platform_count = 0;

    cl.list_platforms(MAX_FOUND, platforms, &platform_count);
    for (uint32_t p = 0; p < platform_count && p < MAX_FOUND; p++) {
        void *devices[MAX_FOUND];
        uint32_t count = 0;

        cl.list_devices(platforms[p], DEVICE_TYPE_ALL, MAX_FOUND, devices, &count);
        for (uint32_t d = 0; d < count && d < MAX_FOUND; d++) {
            char name[256] = "";

            cl.describe_device(devices[d], DEVICE_NAME, sizeof name, name, NULL);
            if (strcmp(name, wanted) == 0)
                return devices[d];
        }
    }
    return NULL;
}

blasd_status opencl_open(void *user, const char *name, struct error *err)
{
    int code;

    if (foreign_find(user, symbols, err))
        return err->status;
    setenv("POCL_AFFINITY", "1", 0); /* as the daemon does: PoCL is much slower without */
    opencl.device = find_device(name);
    if (!opencl.device)
        return FAIL(err, BLASD_UNSUPPORTED, "OpenCL has no device \"%s\" here", name);
    opencl.context = cl.create_context(NULL, 1, &opencl.device, NULL, NULL, &code);
    if (opencl_explained(code, err))
        return err->status;
    opencl.queue = cl.create_queue(opencl.context, opencl.device, 0, &code);
    if (code)
        cl.release_context(opencl.context);
    return opencl_explained(code, err);
}

void opencl_close(void)
{
    cl.release_queue(opencl.queue);
    cl.release_context(opencl.context);
}

/* Pinned memory is a buffer that stays mapped. */
static struct pinned {
    void *address, *buffer;
} pinned[MAX_OPERANDS];

static struct pinned *pinned_at(const void *address)
{
    struct pinned *p = pinned;

    while (p->address != address)
        p++;
    return p;
}

blasd_status opencl_allocate(enum memory memory, int64_t bytes, void **pointer, struct error *err)
{
    const uint64_t flags = memory == MEMORY_DEVICE ? MEM_READ_WRITE : MEM_ALLOC_HOST_PTR;
    int code;
    void *buffer = cl.create_buffer(opencl.context, flags, (size_t)bytes, NULL, &code);

    *pointer = buffer;
    if (code || memory == MEMORY_DEVICE)
        return opencl_explained(code, err);
    *pointer =
        cl.map(opencl.queue, buffer, true, MAP_READ_WRITE, 0, (size_t)bytes, 0, NULL, NULL, &code);
    if (code)
        cl.release_buffer(buffer);
    else
        *pinned_at(NULL) = (struct pinned){ *pointer, buffer };
    return opencl_explained(code, err);
}

void opencl_release(enum memory memory, void *pointer)
{
    void *buffer = pointer;

    if (memory != MEMORY_DEVICE) {
        struct pinned *p = pinned_at(pointer);

        buffer = p->buffer;
        p->address = NULL;
        cl.unmap(opencl.queue, buffer, pointer, 0, NULL, NULL);
    }
    cl.finish(opencl.queue);
    cl.release_buffer(buffer);
}

blasd_status opencl_upload(void *device, const void *host, int64_t bytes, struct error *err)
{
    return opencl_explained(
        cl.write(opencl.queue, device, false, 0, (size_t)bytes, host, 0, NULL, NULL), err);
}

blasd_status opencl_download(void *host, void *device, int64_t bytes, struct error *err)
{
    return opencl_explained(
        cl.read(opencl.queue, device, true, 0, (size_t)bytes, host, 0, NULL, NULL), err);
}

blasd_status opencl_wait(struct error *err)
{
    return opencl_explained(cl.finish(opencl.queue), err);
}
