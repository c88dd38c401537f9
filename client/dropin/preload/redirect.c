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

struct walk {
    unsigned long long loads; /* how many objects the process has ever loaded */
    long long left;           /* objects until the end of the list */
    unsigned long long fresh; /* how many at its end may be new */
};

/* Under the loader's lock, like all in this file. */
static unsigned long long loads_seen;

static int count_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct walk *walk = argument;

    (void)size;
    walk->fresh = info->dlpi_adds - loads_seen;
    walk->loads = info->dlpi_adds;
    walk->left++;
    return walk->fresh == 0;
}

static int redirect_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct walk *walk = argument;
    const struct object object = object_of(info);

    (void)size;
    if ((unsigned long long)walk->left-- <= walk->fresh && object.dynamic != _DYNAMIC)
        object_replace_imports(&object, is_wanted, replacement);
    return 0;
}

/* It is a constructor too, for a program that is built with -pg and so has its own __gmon_start__.
 */
__attribute__((constructor)) static void redirect_new_objects(void)
{
    const int saved_errno = errno;
    struct walk walk = { 0 };

    dl_iterate_phdr(count_object, &walk);
    loads_seen = walk.loads;
    if (walk.fresh > 0)
        dl_iterate_phdr(redirect_object, &walk);
    errno = saved_errno;
}

/*
 * The start-up code that the C library puts into every object calls this, if anything defines it.
 * By then the loader has relocated all that it is loading, and run none of that object's
 * constructors.
 */
void __gmon_start__(void)
{
    redirect_new_objects();
}
