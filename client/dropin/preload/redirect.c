/*
 * Redirects each new object's BLAS imports to us. The preload library defines no BLAS symbol, so
 * the loader binds each caller as it would without us. After that, and before any of the caller's
 * code runs, we point its import slots at our stubs.
 */
#include <errno.h>
#include <string.h>

#include "client/dropin/jumps.h"
#include "client/dropin/preload/lookup.h"
#include "client/dropin/preload/stub.h"
#include "client/dropin/report.h"

__attribute__((visibility("hidden"))) void jump_to_dlsym(void), jump_to_dladdr(void);

static enum stub_kind kind_for(const char *name)
{
    struct naming naming;

    if (symbol_parse(name, &naming))
        return STUB_BLAS;
    if (*name == 'd' && strcmp(name, "dlsym") == 0)
        return STUB_DLSYM;
    return *name == 'd' && strcmp(name, "dladdr") == 0 ? STUB_DLADDR : STUB_UNUSED;
}

static bool is_wanted(const char *name)
{
    return kind_for(name) != STUB_UNUSED || is_jump(name);
}

static struct stub *stub_for_bound(const struct object *object, const struct import *import)
{
    struct stub *stub = stub_for(STUB_BLAS, import->name, *import->slot, NULL);

    if (stub && !import->only_called && object_contains(object, *import->slot, 0))
        stub->own_slot = true;
    return stub;
}

static struct stub *stub_for_lazy(const struct object *object, const struct import *import)
{
    bool permanent = false;
    void *const function = import->versioned ? NULL : lookup_for(object, import->name, &permanent);
    struct stub *const expected =
        function ? stub_for(STUB_BLAS, import->name, function, NULL) : NULL;
    struct stub *lazy;

    if (!expected || permanent)
        return expected;
    lazy = stub_for(STUB_LAZY, import->name, *import->slot, import->slot);
    if (lazy) {
        lazy->expected = expected;
        lazy->fingerprint = lookup_fingerprint(import->name);
    }
    return lazy;
}

static void *replacement(const struct object *object, const struct import *import)
{
    const enum stub_kind kind = kind_for(import->name);
    void *const original = kind == STUB_DLSYM ? (void *)jump_to_dlsym : (void *)jump_to_dladdr;
    const struct stub *stub;

    if (kind == STUB_UNUSED)
        return jump_replacement(object, import);
    if (stub_at(*import->slot))
        return NULL;
    if (kind != STUB_BLAS)
        return stub_code(
            stub_for(kind, import->name, import->lazy ? original : *import->slot, NULL));
    stub = (import->lazy ? stub_for_lazy : stub_for_bound)(object, import);
    if (stub)
        report(REPORT_CALLER, object->name, "");
    else
        report(REPORT_BYPASS, object->name, import->lazy ? LAZY_BYPASS : "blasd has no stub left");
    return stub_code(stub);
}

static void redirect(const struct object *object)
{
    if (!object_is_blasd(object))
        imports_replace(object, is_wanted, replacement);
}

/* A walk over the loader's list of objects, in which new objects come last. */
struct walk {
    const void *starting; /* an address in the object that is being started */
    long long count, index_of_starting;
    long long first_new; /* after a failed dlopen, some objects from here on are not new */
    void (*action)(const struct object *object);
};

static bool count_object(const struct object *object, void *argument)
{
    struct walk *walk = argument;

    if (object_contains(object, walk->starting, 0))
        walk->index_of_starting = walk->count;
    walk->count++;
    return false;
}

static bool act_if_new(const struct object *object, void *argument)
{
    struct walk *walk = argument;

    if (walk->count++ >= walk->first_new)
        walk->action(object);
    return false;
}

static void for_each_new(long long first_new, void (*action)(const struct object *object))
{
    objects_visit(act_if_new, &(struct walk){ .first_new = first_new, .action = action });
}

/* Every dl_phdr_info has the process's counts of loads and unloads, so the first will do. */
static int copy_first(struct dl_phdr_info *info, size_t size, void *out)
{
    (void)size;
    *(struct dl_phdr_info *)out = *info;
    return 1;
}

/*
 * Redirects the objects that were loaded since the last time. That is safe only if the starting
 * object is itself new, because then no other thread can be loading one: either this thread holds
 * the loader's lock, or no constructor has run yet. Otherwise the work is left to a later call.
 */
static void redirect_new_objects(const void *starting)
{
    static _Atomic unsigned long long loads_seen;
    struct walk walk = { starting };
    const int saved_errno = errno;
    struct dl_phdr_info counts;

    dl_iterate_phdr(copy_first, &counts);
    if (counts.dlpi_adds == loads_seen)
        return;
    objects_visit(count_object, &walk);
    walk.first_new = walk.count - (long long)(counts.dlpi_adds - loads_seen);
    if (walk.index_of_starting < walk.first_new)
        return;
    if (counts.dlpi_subs > 0)
        for_each_new(walk.first_new, stubs_forget);
    for_each_new(walk.first_new, redirect);
    if (atomic_exchange(&loads_seen, counts.dlpi_adds) == 0)
        lookup_note_start(walk.count);
    errno = saved_errno;
}

/*
 * The start-up code that the C library puts into every object calls this, if anything defines it.
 * By then the loader has relocated all that it is loading, and run none of that object's
 * constructors.
 */
__attribute__((no_sanitize("address"))) void __gmon_start__(void)
{
#ifdef __SANITIZE_ADDRESS__ /* in a program built without it, nothing has started it yet */
    extern void __asan_init(void);

    __asan_init();
#endif
    redirect_new_objects(__builtin_return_address(0));
}

/* For a program that is built with -pg, and so has a __gmon_start__ of its own. */
__attribute__((constructor)) static void redirect_at_start(void)
{
    redirect_new_objects(redirect_at_start);
}
