/* blasd, through its C API. */
#include <stdio.h>

#include "client/api/api.h"
#include "client/bench/library.h"

static blasd *connection;
static const struct call *bound;
static void *operands[MAX_OPERANDS];

static blasd_status explained(blasd_status status, struct error *err)
{
    return status ? FAIL(err, status, "%s", blasd_last_error(connection)) : BLASD_OK;
}

static blasd_status ours_open(struct setting *setting, char about[ABOUT_SIZE], struct error *err)
{
    if (explained(blasd_connect(NULL, &connection), err))
        return err->status;
    setting->device = blasd_device_name(connection);
    snprintf(about, ABOUT_SIZE, "%s", PACKAGE_STRING);
    return BLASD_OK;
}

static void ours_close(void)
{
    blasd_disconnect(connection);
}

static blasd_status ours_allocate(enum memory memory, int64_t bytes, void **pointer,
                                  struct error *err)
{
    return explained(blasd_alloc(connection, memory == MEMORY_DEVICE ? BLASD_DEVICE : BLASD_SHARED,
                                 bytes, pointer),
                     err);
}

static void ours_release(enum memory memory, void *pointer)
{
    (void)memory;
    blasd_free(connection, pointer);
}

static blasd_status ours_upload(void *device, const void *host, int64_t bytes, struct error *err)
{
    return explained(blasd_copy(connection, device, host, bytes), err);
}

static blasd_status ours_download(void *host, void *device, int64_t bytes, struct error *err)
{
    return explained(blasd_copy(connection, host, device, bytes), err);
}

static blasd_status ours_bind(const struct problem *problem, void *arrays[MAX_OPERANDS],
                              struct error *err)
{
    (void)err;
    bound = &problem->call;
    for (int i = 0; i < MAX_OPERANDS; i++)
        operands[i] = arrays[i] ? (char *)arrays[i] + problem->arrays[i].offset : NULL;
    return BLASD_OK;
}

static blasd_status ours_call(struct error *err)
{
    return explained(api_call(connection, bound, operands), err);
}

static blasd_status ours_wait(struct error *err)
{
    return explained(blasd_sync(connection), err);
}

const struct library blasd_library = {
    .name = "blasd",
    .offers = OFFERS_BLAS | OFFERS_LAPACK,
    .open = ours_open,
    .close = ours_close,
    .allocate = ours_allocate,
    .release = ours_release,
    .upload = ours_upload,
    .download = ours_download,
    .bind = ours_bind,
    .call = ours_call,
    .wait = ours_wait,
};
