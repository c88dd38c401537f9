#include "client/dropin/host.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/dropin/emulate.h"
#include "client/dropin/flavour.h"
#include "client/dropin/journal.h"
#include "client/dropin/settings.h"
#include "protocol/util.h"

#define WHEEL_PREFIX "scipy_"

/* A function, and the library that defines it, which is held open for good. */
struct find {
    void *function, *library;
    const char *path;
};

static bool defines_marker(void *library, const void *base)
{
    const void *marker = dlsym(library, "blasd_is_preloaded");
    Dl_info info;

    return marker && dladdr(marker, &info) && info.dli_fbase == base;
}

static bool find_through(void *handle, const char *name, struct find *out)
{
    void *function = dlsym(handle, name), *library;
    Dl_info info;

    if (!function || !dladdr(function, &info))
        return false;
    library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    if (defines_marker(library, info.dli_fbase)) {
        dlclose(library);
        return false;
    }
    *out = (struct find){ function, library, info.dli_fname };
    return true;
}

/* Looks in a library and in those that it needs. */
static bool find_in(const char *path, int flags, const char *name, struct find *out)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);

    if (handle && find_through(handle, name, out))
        return true;
    if (handle)
        dlclose(handle);
    return false;
}

static bool find_in_chosen(const char *name, struct find *out)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const char *path = settings()->host_blas;
    const size_t skip = strlen(WHEEL_PREFIX);
    void *handle;

    if (!*path)
        return false;
    handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (handle && find_through(handle, name, out))
        return true;
    if (handle && strncmp(name, WHEEL_PREFIX, skip) == 0 && find_through(handle, name + skip, out))
        return true;
    if (atomic_flag_test_and_set(&warned))
        return false;
    if (handle)
        say("BLASD_HOST_BLAS: %s has no %s of its own; looking elsewhere", path, name);
    else
        say("BLASD_HOST_BLAS: %s; looking elsewhere", dlerror());
    return false;
}

static int write_name(struct dl_phdr_info *object, size_t size, void *stream)
{
    (void)size;
    if (*object->dlpi_name)
        fwrite(object->dlpi_name, 1, strlen(object->dlpi_name) + 1, stream);
    return 0;
}

/* The names are copied first: opening a library during the loader's own walk can deadlock. */
static bool find_in_loaded(const char *name, struct find *out)
{
    char *paths = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&paths, &size);
    bool found = false;

    if (!stream)
        return false;
    dl_iterate_phdr(write_name, stream);
    fclose(stream);
    for (size_t at = 0; at < size && !found; at += strlen(paths + at) + 1)
        found = find_in(paths + at, RTLD_NOLOAD, name, out);
    free(paths);
    return found;
}

static bool find_in_program(const char *name, const void *caller, struct find *out)
{
    Dl_info info;

    return find_through(RTLD_NEXT, name, out) ||
           (dladdr(caller, &info) && find_in(info.dli_fname, RTLD_NOLOAD, name, out)) ||
           find_in_loaded(name, out);
}

/* By its bare name, libblas.so.3 may be this very library. */
static bool find_in_system(const char *name, struct find *out)
{
    static const char *const paths[] = {
        SYSTEM_LIBDIR "/libblas.so.3",
        "libopenblas.so.0",
        "libblis.so.4",
        SYSTEM_LIBDIR "/blas/libblas.so.3",
    };

    for (const char *rest = secure_getenv("LD_LIBRARY_PATH"); rest && *rest;) {
        const int length = (int)strcspn(rest, ":");
        char path[PATH_MAX];

        snprintf(path, sizeof path, "%.*s/libblas.so.3", length, rest);
        if (length > 0 && find_in(path, 0, name, out))
            return true;
        rest += length + (rest[length] == ':');
    }
    for (size_t i = 0; i < COUNT(paths); i++)
        if (find_in(paths[i], 0, name, out))
            return true;
    return false;
}

static bool find_anywhere(const char *name, const void *caller, struct find *out)
{
    return find_in_chosen(name, out) ||
           (blasd_is_preloaded && find_in_program(name, caller, out)) || find_in_system(name, out);
}

void host_resolve(struct entry *entry, const struct call *call, const void *caller)
{
    struct find own = { 0 }, gemm = { 0 };
    char gemm_name[64];

    snprintf(gemm_name, sizeof gemm_name, "%s%sgemm%s", entry->family->prefix,
             precision_name(call->precision), entry->family->suffix);
    if (can_emulate(call->op)) {
        /* Many a BLAS lacks these, which is no reason to load a second one. */
        if (find_anywhere(gemm_name, caller, &gemm))
            find_through(gemm.library, entry->name, &own);
    } else if (find_anywhere(entry->name, caller, &own)) {
        find_through(own.library, gemm_name, &gemm);
    }
    dlerror(); /* the program is not to see our misses */
    if (own.path || gemm.path)
        journal_host(own.path ? own.path : gemm.path);
    entry->host = (host_function *)own.function;
    entry->gemm = (host_function *)gemm.function;
    entry->resolved = true;
}
