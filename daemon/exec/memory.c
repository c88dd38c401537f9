#include "daemon/exec/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

blasd_status memory_allocate(struct memory *memory, struct pool *pool, uint64_t owner,
                             struct error *err)
{
    blasd_status status;

    /* Charged by the worker, so that the frees queued before it count. */
    if (quota_charge(memory->quota, memory->bytes, err))
        return err->status;
    status = memory->shared
                 ? buffer_wrap(pool->device, memory->shared, memory->bytes, &memory->buffer, err)
                 : pool_take(pool, memory->bytes, owner, CONTENTS_PRIVATE, &memory->buffer, err);
    if (status)
        quota_refund(memory->quota, memory->bytes);
    return status;
}

void memory_release(struct memory *memory, struct pool *pool)
{
    if (--memory->holders > 0)
        return;
    if (memory->buffer)
        quota_refund(memory->quota, memory->bytes);
    if (!memory->shared)
        pool_give(pool, memory->buffer);
    else if (memory->buffer)
        buffer_destroy(memory->buffer);
    else
        munmap(memory->shared, (size_t)memory->bytes);
    free(memory);
}
