/* The public functions for named matrices. */
#include "client/api/api.h"
#include "client/transport/connection.h"
#include "client/transport/ranges.h"

static blasd_status begin_request(blasd *b, const char *op, const char *name, struct error *err)
{
    if (!name || !*name || strnlen(name, MAX_NAME_BYTES + 1) > MAX_NAME_BYTES)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s: name must have 1 to %d bytes", op,
                    MAX_NAME_BYTES);
    request_begin(&b->link.out, op, REPLY_WANTED);
    put_text(&b->link.out, "name", name);
    return BLASD_OK;
}

static blasd_status publish(blasd *b, const char *name, const void *memory, struct error *err)
{
    struct location at;

    if (range_locate(b, memory, 1, &at, err))
        return error_prefix(err, "publish: memory");
    if (at.residence != IN_DEVICE || at.place.offset != 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "publish: memory must be the start of an allocation of device memory");
    /* What a queued call failed to compute must not be published. */
    if (connection_sync(b, err) || begin_request(b, "publish", name, err))
        return err->status;
    put_int(&b->link.out, "memory", at.place.memory);
    if (link_ask(&b->link, NULL, err))
        return err->status;
    range_freeze(memory);
    return BLASD_OK;
}

blasd_status blasd_publish(blasd *b, const char *name, const void *memory)
{
    struct error *err = api_error();

    return connection_enter(b, err) ? err->status
                                    : connection_leave(b, publish(b, name, memory, err), err);
}

static blasd_status open_named(blasd *b, const char *name, void **memory, int64_t *bytes,
                               struct error *err)
{
    const msgpack_object *reply;
    int64_t handle, size;
    struct error ignored;

    if (!memory)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "open: the place for the address is NULL");
    if (connection_find_handle(b, &handle, err) || begin_request(b, "open", name, err))
        return err->status;
    put_int(&b->link.out, "memory", handle);
    if (link_ask(&b->link, &reply, err))
        return err->status;
    if (get_int(reply, "bytes", 1, MAX_EXTENT, &size, err) ||
        range_create(b, IN_DEVICE, handle, size, memory, err)) {
        connection_put_free(b, handle);
        link_send(&b->link, -1, &ignored);
        return err->status;
    }
    range_freeze(*memory);
    connection_mark_handle(b, handle, true);
    if (bytes)
        *bytes = size;
    return BLASD_OK;
}

blasd_status blasd_open(blasd *b, const char *name, void **memory, int64_t *bytes)
{
    struct error *err = api_error();

    return connection_enter(b, err)
               ? err->status
               : connection_leave(b, open_named(b, name, memory, bytes, err), err);
}

blasd_status blasd_unpublish(blasd *b, const char *name)
{
    struct error *err = api_error();
    blasd_status status;

    if (connection_enter(b, err))
        return err->status;
    status = begin_request(b, "unpublish", name, err);
    return connection_leave(b, status ? status : link_ask(&b->link, NULL, err), err);
}
