/* libblas.so.3: it finds the BLAS that would have been loaded in its place. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "client/dropin/emulate.h"
#include "client/dropin/log.h"
#include "client/dropin/settings.h"
#include "client/dropin/variant.h"
#include "protocol/util.h"

const bool blasd_is_preloaded = false;

/* The loader gives us the preload library's definition, if there is one. */
bool variant_only_forwards(void)
{
    const bool *volatile in_use = &blasd_is_preloaded;

    return *in_use;
}

static struct naming naming_of(const struct symbol *symbol)
{
    return (struct naming){ "", symbol->cblas ? "" : "_" };
}

/* The host and its function for the stem, if that file has one that does not lead back to us. */
static struct host *find_in(const char *path, const struct symbol *symbol, void **function)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    struct host *host = NULL;
    char name[SYMBOL_SIZE];

    symbol_spell(naming_of(symbol), symbol->stem, name);
    *function = library ? dlsym(library, name) : NULL;
    if (*function && !is_in_blasd(*function))
        host = host_of(*function, symbol, naming_of(symbol));
    if (library && !host)
        dlclose(library);
    return host && host->state != HOST_WRONG_DDOT ? host : NULL;
}

static bool is_this_library(const char *path)
{
    struct stat theirs, ours;
    Dl_info info;

    return dladdr(is_this_library, &info) && stat(info.dli_fname, &ours) == 0 &&
           stat(path, &theirs) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* Steps through a search path, giving libblas.so.3 in each of its folders. */
static bool next_in_path(const char **rest, char path[PATH_MAX])
{
    int length;

    if (*rest)
        *rest += strspn(*rest, ":");
    if (!*rest || !**rest)
        return false;
    length = (int)strcspn(*rest, ":");
    snprintf(path, PATH_MAX, "%.*s/libblas.so.3", length, *rest);
    *rest += length;
    return true;
}

static struct host *find_host(const struct symbol *symbol, void **function)
{
    static const char *const paths[] = {
        SYSTEM_LIBDIR "/libblas.so.3",
        "libopenblas.so.0",
        "libblis.so.4",
        SYSTEM_LIBDIR "/blas/libblas.so.3",
    };
    const char *search = secure_getenv("LD_LIBRARY_PATH");
    struct host *host = NULL;
    char path[PATH_MAX];

    /* A library that comes before this one there can only have passed the call on to us. */
    for (const char *rest = search; next_in_path(&rest, path);)
        search = is_this_library(path) ? rest : search;
    while (!host && next_in_path(&search, path))
        host = find_in(path, symbol, function);
    for (size_t i = 0; !host && i < COUNT(paths); i++)
        host = find_in(paths[i], symbol, function);
    return host;
}

/* Where the host is yet to be found, callers are taken to follow the reference BLAS. */
static struct binding without_host(const struct symbol *symbol)
{
    static struct host standard[] = { { .naming = { "", "_" } },
                                      { .naming = { "", "" }, .cblas = true } };

    return binding_to(&standard[symbol->cblas], symbol, symbol->stem, NULL);
}

static struct binding bind_symbol(const struct symbol *symbol, struct host **host)
{
    struct binding binding = without_host(symbol);
    void *function;

    if (binding_prefer_chosen(&binding)) {
        *host = binding.host;
        return binding;
    }
    *host = find_host(symbol, &function);
    return *host ? binding_to(*host, symbol, symbol->stem, function) : binding;
}

/* Many a BLAS lacks these routines, which is no reason to load a second one. */
static struct binding bind_beside_gemm(const struct symbol *symbol, struct host **host)
{
    const char *const prefix = symbol->cblas ? "cblas_" : "";
    struct naming unused;
    char gemm[SYMBOL_SIZE];

    snprintf(gemm, sizeof gemm, "%s%sgemm", prefix, precision_name(symbol->precision));
    bind_symbol(symbol_parse(gemm, &unused), host);
    if (!*host || (*host)->state != HOST_KNOWN)
        return without_host(symbol);
    return binding_to(*host, symbol, symbol->stem,
                      host_function(*host, symbol->stem + strlen(prefix)));
}

/* A stub's number is its symbol's. */
static struct binding bind_stub(unsigned stub)
{
    const struct symbol *symbol = &symbols[stub];
    struct host *host;
    const struct binding binding =
        (is_often_lacking(symbol->op) ? bind_beside_gemm : bind_symbol)(symbol, &host);

    if (host)
        log_host(host);
    return binding;
}

void *variant_first_call(struct frame *frame, unsigned stub)
{
    /* A library that forwards to us is being probed. This answer makes it fail. */
    if (binding_is_settling(stub)) {
        frame->reals[0].wide = 0;
        return NULL;
    }
    binding_settle(stub, bind_stub);
    return dispatch_again(frame, stub);
}
