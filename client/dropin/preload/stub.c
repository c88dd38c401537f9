#include "client/dropin/preload/stub.h"

#include <string.h>

#include "client/dropin/host.h"
#include "client/dropin/stubs.h"

extern char stub_pool[] __attribute__((visibility("hidden")));

static struct stub stubs[MAX_STUBS];
static atomic_uint used;

/*
 * This takes no lock and allocates nothing, as it runs inside the loader, before any constructor.
 */
struct stub *stub_for(enum stub_kind kind, const char *name, void *function, void **slot)
{
    unsigned count = used;

    for (struct stub *s = stubs; s < stubs + count; s++)
        if (s->kind == kind && s->function == function && s->slot == slot && !s->stale &&
            strcmp(s->name, name) == 0)
            return s;
    do {
        if (count == MAX_STUBS)
            return NULL;
    } while (!atomic_compare_exchange_weak(&used, &count, count + 1));
    memcpy(stubs[count].name, name, strnlen(name, SYMBOL_SIZE - 1));
    stubs[count].function = function;
    stubs[count].slot = slot;
    stubs[count].kind = kind;
    return &stubs[count];
}

void stubs_forget(const struct object *object)
{
    for (struct stub *s = stubs; s < stubs + used; s++)
        if (s->kind == STUB_BLAS && object_contains(object, s->function, 0))
            s->stale = true;
    for (struct host *host = host_list(); host; host = host->next)
        if (object_contains(object, host->start, 0) || object_contains(object, host->end - 1, 0))
            host->stale = true;
}

struct stub *stub_numbered(unsigned number)
{
    return &stubs[number];
}

void *stub_code(const struct stub *stub)
{
    return stub ? stub_pool + STUB_BYTES * (stub - stubs) : NULL;
}

struct stub *stub_at(const void *code)
{
    const uintptr_t offset = (uintptr_t)code - (uintptr_t)stub_pool;

    return offset % STUB_BYTES == 0 && offset / STUB_BYTES < used ? &stubs[offset / STUB_BYTES]
                                                                  : NULL;
}
