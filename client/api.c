/* The public functions for connections and calls. */
#include "client/api.h"

#include "client/perform.h"

/* A daemon that is starting has its socket before it has its devices. */
static const double HELLO_SECONDS = 30;

struct error *api_error(void)
{
    static _Thread_local struct error last;

    return &last;
}

const char *blasd_strerror(blasd_status status)
{
    return status_text(status);
}

const char *blasd_last_error(const blasd *b)
{
    (void)b;
    return api_error()->text;
}

static blasd_status connect_to(const char *path, int device, blasd **out)
{
    if (!out)
        return FAIL(api_error(), BLASD_INVALID_ARGUMENT, "the place for the connection is NULL");
    return connection_open(path, device, HELLO_SECONDS, out, api_error());
}

blasd_status blasd_connect(const char *path, blasd **out)
{
    return connect_to(path, DEVICE_ANY, out);
}

blasd_status blasd_connect_device(const char *path, int index, blasd **out)
{
    if (index < 0)
        return FAIL(api_error(), BLASD_INVALID_ARGUMENT,
                    "the device's index is %d; it must be at least 0", index);
    return connect_to(path, index, out);
}

void blasd_disconnect(blasd *b)
{
    connection_close(b);
}

int blasd_device_index(const blasd *b)
{
    return b ? b->index : -1;
}

const char *blasd_device_name(const blasd *b)
{
    return b ? b->name : "";
}

blasd_status blasd_sync(blasd *b)
{
    struct error *err = api_error();

    return connection_enter(b, err) ? err->status
                                    : connection_leave(b, connection_sync(b, err), err);
}

blasd_status api_require_host(const void *address)
{
    struct location at;

    range_locate(NULL, address, 0, &at, api_error());
    if (address && at.residence != IN_DEVICE)
        return BLASD_OK;
    return FAIL(api_error(), BLASD_INVALID_ARGUMENT, "must point to ordinary or shared memory");
}

blasd_status api_load(struct call *call, enum param param, const void *address)
{
    if (param_is_list(param) && call->batch_count <= 0)
        return BLASD_OK;
    if (api_require_host(address))
        return call_blame(call, param, api_error());
    call_load(call, param, address);
    return BLASD_OK;
}

/* For a batch, already checked as a whole, whose lists do not fit in one request. */
static blasd_status perform_in_parts(blasd *b, const struct call *call,
                                     void *const operands[OPERAND_COUNT], struct error *err)
{
    for (int64_t done = 0; done < call->batch_count; done += MAX_LISTED_ITEMS) {
        const struct call part =
            call_some_items(call, done, min64(call->batch_count - done, MAX_LISTED_ITEMS));
        struct task task;

        if (task_prepare(&task, b, &part, operands, err) || task_perform(&task, b, NULL, err))
            return err->status;
    }
    return BLASD_OK;
}

blasd_status api_call(blasd *b, const struct call *call, void *const operands[OPERAND_COUNT])
{
    struct error *err = api_error();
    blasd_status status;
    struct task task;

    if (connection_enter(b, err))
        return err->status;
    status = task_prepare(&task, b, call, operands, err);
    if (!status && routines[call->op].flags & LISTED && call->batch_count > MAX_LISTED_ITEMS)
        status = perform_in_parts(b, call, operands, err);
    else if (!status)
        status = task_perform(&task, b, NULL, err);
    return connection_leave(b, status, err);
}
