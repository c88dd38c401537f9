/*
 * The preload library defines no BLAS symbol, so the loader binds each caller as it would without
 * us. Once it has, and before the caller's first instruction, we point those slots at our stubs.
 */
#include <errno.h>
#include <string.h>

#include "client/dropin/preload/object.h"
#include "client/dropin/preload/stub.h"
#include "client/dropin/report.h"

__attribute__((visibility("hidden"))) void jump_to_dlsym(void), jump_to_dladdr(void);

static enum stub_kind kind_for(const char *name)
{
    struct naming naming;

    if (symbol_parse(name, &naming))
        return STUB_BLAS;
    if (*name != 'd')
        return STUB_UNUSED;
    return strcmp(name, "dlsym") == 0    ? STUB_DLSYM
           : strcmp(name, "dladdr") == 0 ? STUB_DLADDR
                                         : STUB_UNUSED;
}

static bool is_wanted(const char *name)
{
    return kind_for(name) != STUB_UNUSED;
}

static void *replacement(const struct object *object, const struct import *import)
{
    const enum stub_kind kind = kind_for(import->name);
    void *function = *import->slot;
    struct stub *stub;

    if (stub_at(function))
        return NULL;
    if (kind != STUB_BLAS) {
        if (import->lazy)
            function = kind == STUB_DLSYM ? (void *)jump_to_dlsym : (void *)jump_to_dladdr;
        return stub_code(stub_for(kind, import->name, function, NULL));
    }
    if (import->lazy && import->versioned) {
        report(REPORT_BYPASS, object->info.dlpi_name,
               "it binds versioned symbols lazily; set LD_BIND_NOW=1");
        return NULL;
    }
    stub = import->lazy ? stub_for(STUB_LAZY, import->name, function, import->slot)
                        : stub_for(STUB_BLAS, import->name, function, NULL);
    if (stub)
        report(REPORT_CALLER, object->info.dlpi_name, "");
    else
        report(REPORT_BYPASS, object->info.dlpi_name, "the process has too many BLAS symbols");
    return stub_code(stub);
}

/* A walk over the loader's list of objects, to whose end it adds. */
struct walk {
    const void *starting; /* an address in the object that is being started */
    bool has_unloaded;
    unsigned long long loads; /* how many objects the process has ever loaded */
    long long count, index_of_starting, index;
    long long first_new; /* after a load that failed, this takes in some old ones too */
    void (*visit)(const struct object *object);
};

static _Atomic unsigned long long loads_seen;

static int count_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    const struct object object = object_of(info);
    struct walk *walk = argument;

    (void)size;
    walk->loads = info->dlpi_adds;
    walk->has_unloaded = info->dlpi_subs > 0;
    if (object_contains(&object, walk->starting, 0))
        walk->index_of_starting = walk->count;
    walk->count++;
    return walk->loads == loads_seen;
}

static int visit_if_new(struct dl_phdr_info *info, size_t size, void *argument)
{
    const struct object object = object_of(info);
    struct walk *walk = argument;

    (void)size;
    if (walk->index++ >= walk->first_new && object.dynamic != _DYNAMIC)
        walk->visit(&object);
    return 0;
}

static void visit_new(struct walk walk, void (*visit)(const struct object *object))
{
    walk.visit = visit;
    dl_iterate_phdr(visit_if_new, &walk);
}

static void redirect(const struct object *object)
{
    object_replace_imports(object, is_wanted, replacement);
}

/*
 * If the starting object is itself new, no other thread can be loading one: either this thread
 * holds the loader's lock, or no constructor has run yet. Otherwise we must wait.
 */
static void redirect_new_objects(const void *starting)
{
    struct walk walk = { starting };
    const int saved_errno = errno;

    dl_iterate_phdr(count_object, &walk);
    walk.first_new = walk.count - (long long)(walk.loads - loads_seen);
    if (walk.index_of_starting < walk.first_new)
        return;
    loads_seen = walk.loads;
    if (walk.has_unloaded)
        visit_new(walk, stubs_forget);
    visit_new(walk, redirect);
    errno = saved_errno;
}

/*
 * The start-up code that the C library puts into every object calls this, if anything defines it.
 * By then the loader has relocated all that it is loading, and run none of that object's
 * constructors.
 */
void __gmon_start__(void)
{
    redirect_new_objects(__builtin_return_address(0));
}

/* For a program that is built with -pg, and so has a __gmon_start__ of its own. */
__attribute__((constructor)) static void redirect_at_start(void)
{
    redirect_new_objects(redirect_at_start);
}
