/*
 * Our liblapack.so.3 has the names of the system's. Each only jumps: to the same function in the
 * LAPACK that would have been loaded in our place or, for a routine that the daemon has, to a stub
 * in our libblas.so.3.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/dropin/dependencies.h"
#include "client/dropin/imports.h"
#include "client/dropin/system/lapack_stubs.h"
#include "client/dropin/system/search.h"
#include "client/dropin/system/xerbla.h"

/* The libblas.so.3 in use may not be ours. */
#pragma weak blasd_lapack_stub

struct forward {
    void *function;
    const char *name;
};

extern struct forward forwards[] __attribute__((visibility("hidden")));
extern struct forward forwards_end[] __attribute__((visibility("hidden")));

/* Exported, so that this library can tell any copy of itself from a host. */
extern const bool blasd_forwards_lapack;
const bool blasd_forwards_lapack = true;

static struct object host;

__attribute__((visibility("hidden"))) _Noreturn void die_for_missing(const struct forward *forward);

void die_for_missing(const struct forward *forward)
{
    if (host.dynamic)
        fprintf(stderr, "blasd: the host LAPACK, %s, has no %s\n", host.name, forward->name);
    else
        fprintf(stderr,
                "blasd: %s needs a LAPACK besides blasd's; install the package liblapack3\n",
                forward->name);
    exit(EXIT_FAILURE);
}

static bool is_forwarder(const struct object *library)
{
    return object_defines(library, "blasd_forwards_lapack");
}

/* Not one of ours, to which a dependency on liblapack.so.3 leads. */
static void *find_in(const struct object *library, const char *name)
{
    struct object definer;
    void *const own = object_find(library, name);

    if (own || !dependencies_search(library, name, &definer) || is_forwarder(&definer))
        return own;
    return object_find(&definer, name);
}

static bool accept_as_host(const struct object *library, void *unused)
{
    (void)unused;
    if (!is_forwarder(library) && find_in(library, "dgetrf_"))
        host = *library;
    return host.dynamic;
}

static int compare_name(const void *name, const void *forward)
{
    return strcmp(name, ((const struct forward *)forward)->name);
}

/* Where our function of that name leads, if that is a stub. */
static void *stub_named(const char *name)
{
    const struct forward *forward =
        bsearch(name, forwards, (size_t)(forwards_end - forwards), sizeof *forwards, compare_name);
    void *const function = forward ? find_in(&host, name) : NULL;

    return function && function != forward->function ? forward->function : NULL;
}

static bool is_redirected(const char *name)
{
    return strcmp(name, "xerbla_") == 0 || stub_named(name);
}

/*
 * If a module that dlopen loaded needs us, then neither we nor that module are in the host's scope.
 * The host is still to call the module's error handler, and our routines in place of its own.
 */
static void *replacement(const struct object *object, const struct import *import)
{
    if (strcmp(import->name, "xerbla_") == 0)
        return (void *)xerbla_;
    return import->lazy || object_contains(object, *import->slot, 0) ? stub_named(import->name)
                                                                     : NULL;
}

__attribute__((constructor)) static void load_host(void)
{
    static const char *const others[] = { "libopenblas.so.0",
                                          REFERENCE_LAPACK_DIR "/liblapack.so.3", NULL };

    search_for_host("liblapack.so.3", others, accept_as_host, NULL);
    if (!host.dynamic)
        return;
    for (struct forward *f = forwards; f < forwards_end; f++) {
        void *const function = find_in(&host, f->name);
        void *const stub =
            function && blasd_lapack_stub ? blasd_lapack_stub(f->name, function) : NULL;

        if (function)
            f->function = stub ? stub : function;
    }
    imports_replace(&host, is_redirected, replacement);
}
