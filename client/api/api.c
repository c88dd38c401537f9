/* The public functions for connections and calls. */
#include "client/api/api.h"

#include <sys/mman.h>

#include "client/staging/copy_threads.h"
#include "client/staging/execute.h"

/* A daemon that is starting has its socket before it has its devices. */
static const double HELLO_SECONDS = 30;

/* A bound on the size of a call's frame, apart from its lists. */
enum { OTHER_FIELD_BYTES = 768 };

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
    copy_threads_end_idle();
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

blasd_status api_load(const blasd *b, struct call *call, enum param param, const void *address)
{
    struct location at;

    if (param_is(param, KINDS_LIST) && call->batch_count <= 0)
        return BLASD_OK;
    if (api_require_host(address) ||
        (param_is(param, KINDS_LIST) && call->batch_count <= MAX_BATCH &&
         range_locate(b, address, call->batch_count * call_list_element(call, param), &at,
                      api_error())))
        return call_blame(call, param, api_error());
    call_load(call, param, address);
    return BLASD_OK;
}

static bool has_list(const struct call *call, enum param p)
{
    return param_is(p, KINDS_LIST) && call_list(call, p)->values;
}

static bool lists_fit_in_frame(const blasd *b, const struct call *call)
{
    int64_t bytes = 0;

    for (const enum param *p = routines[call->op].params; *p; p++)
        if (has_list(call, *p))
            bytes += call->batch_count * call_list_element(call, *p);
    return bytes == 0 || bytes + OTHER_FIELD_BYTES <= b->max_frame;
}

/* Puts the lists that the daemon will need in shared memory, and gives the call their places. */
static blasd_status share_lists(blasd *b, const struct task *task, struct call *call,
                                struct error *err)
{
    struct panel panel;
    int64_t bytes = 0;
    char *shared;

    task_panel(task, 0, &panel);
    for (const enum param *p = routines[call->op].params; *p; p++)
        if (has_list(&panel.call, *p)) {
            call_edit_list(call, *p)->place = (struct place){ HANDLE_LISTS, bytes };
            bytes += call->batch_count * call_list_element(call, *p);
        }
    if (connection_share_own(b, HANDLE_LISTS, bytes, &shared, err))
        return err->status;
    for (const enum param *p = routines[call->op].params; *p; p++)
        if (has_list(&panel.call, *p))
            memcpy(shared + call_list(call, *p)->place.offset, call_list(call, *p)->values,
                   (size_t)(call->batch_count * call_list_element(call, *p)));
    munmap(shared, (size_t)bytes);
    return BLASD_OK;
}

static blasd_status execute_long_batch(blasd *b, const struct task *task, struct error *err)
{
    struct call call = *task->call;
    struct task placed = *task;
    struct error later;
    blasd_status status;

    placed.call = &call;
    if (share_lists(b, task, &call, err))
        return err->status;
    status = task_execute(&placed, b, NULL, err);
    if (status != BLASD_LOST) {
        connection_put_free(b, HANDLE_LISTS);
        link_send(&b->link, -1, &later);
    }
    return status;
}

blasd_status api_call(blasd *b, const struct call *call, void *const operands[MAX_OPERANDS])
{
    struct error *err = api_error();
    blasd_status status;
    struct task task;

    if (connection_enter(b, err))
        return err->status;
    status = task_prepare(&task, b, call, operands, err);
    if (!status && routines[call->op].flags & LISTED && !lists_fit_in_frame(b, call))
        status = execute_long_batch(b, &task, err);
    else if (!status)
        status = task_execute(&task, b, NULL, err);
    return connection_leave(b, status, err);
}
