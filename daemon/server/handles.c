#include "daemon/server/handles.h"

#include "daemon/server/overhead.h"

struct memory *connection_memory(const struct connection *c, int64_t handle)
{
    return handle > 0 && handle < c->memory_capacity ? c->memory[handle] : NULL;
}

/* The daemon's own memory for the table. Even a handle whose allocation failed takes some. */
static int64_t handle_bytes(int64_t capacity, int64_t handles)
{
    return capacity * (int64_t)sizeof(struct memory *) + handles * (int64_t)sizeof(struct memory);
}

blasd_status connection_new_handle(struct connection *c, const msgpack_object *request,
                                   int64_t *handle, struct error *err)
{
    int64_t capacity = c->memory_capacity;

    if (get_int(request, "memory", 1, MAX_HANDLE, handle, err))
        return err->status;
    if (connection_memory(c, *handle))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "memory %lld is in use", (long long)*handle);
    if (*handle >= c->memory_capacity)
        capacity = min64(2 * *handle, MAX_HANDLE + 1);
    if (overhead_charge(c, OVERHEAD_HANDLES, handle_bytes(capacity, c->handles + 1), err))
        return err->status;
    if (capacity > c->memory_capacity) {
        struct memory **table = reallocarray(c->memory, (size_t)capacity, sizeof(struct memory *));

        if (!table)
            return error_from_errno(err, "adding a handle");
        while (c->memory_capacity < capacity)
            table[c->memory_capacity++] = NULL;
        c->memory = table;
    }
    return BLASD_OK;
}

void connection_bind(struct connection *c, int64_t handle, struct memory *memory)
{
    const struct memory *changed = memory ? memory : c->memory[handle];

    *(changed->shared ? &c->shared_bytes : &c->device_bytes) +=
        memory ? changed->bytes : -changed->bytes;
    c->memory[handle] = memory;
    c->handles += memory ? 1 : -1;
    overhead_set(c, OVERHEAD_HANDLES, handle_bytes(c->memory_capacity, c->handles));
}
