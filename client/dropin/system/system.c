/* libblas.so.3: it finds the BLAS that would have been loaded in its place. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "client/dropin/dependencies.h"
#include "client/dropin/emulate.h"
#include "client/dropin/jumps.h"
#include "client/dropin/log.h"
#include "client/dropin/settings.h"
#include "client/dropin/system/xerbla.h"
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

static bool is_this_library(const char *path)
{
    struct stat theirs, ours;
    Dl_info info;

    return dladdr(is_this_library, &info) && stat(info.dli_fname, &ours) == 0 &&
           stat(path, &theirs) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* Where the loader would look on behalf of whatever needs us, or NULL. The caller frees it. */
static Dl_serinfo *search_path(void)
{
    struct object user;
    Dl_serinfo size, *folders;
    Dl_info info;
    void *handle;

    if (!object_at(search_path, 0, &user))
        return NULL;
    dependencies_user(&user, &user);
    if (!dladdr1(user.dynamic, &info, &handle, RTLD_DL_LINKMAP) ||
        dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) != 0 || !(folders = malloc(size.dls_size)))
        return NULL;
    *folders = size;
    dlinfo(handle, RTLD_DI_SERINFO, folders);
    return folders;
}

static const char *library_in(const Dl_serinfo *folders, unsigned index, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/libblas.so.3", (folders->dls_serpath + index)->dls_name);
    return path;
}

/* Opens each library that may be the host, until `accept` returns true. */
static void try_candidates(bool (*accept)(const struct object *library, void *argument),
                           void *argument)
{
    static const char *const others[] = {
        "libopenblas.so.0",
        "libblis.so.4",
        SYSTEM_LIBDIR "/blas/libblas.so.3",
    };
    Dl_serinfo *const folders = search_path();
    const unsigned count = folders ? folders->dls_cnt : 0;
    struct object library;
    char path[PATH_MAX];
    unsigned ours = 0;
    bool done = false;

    /* A library that comes before this one there can only have passed the call on to us. */
    while (ours < count && !is_this_library(library_in(folders, ours, path)))
        ours++;
    for (unsigned i = ours < count ? ours + 1 : 0; !done && i < count; i++)
        done = binding_open(library_in(folders, i, path), &library) && accept(&library, argument);
    for (size_t i = 0; !done && i < COUNT(others); i++)
        done = binding_open(others[i], &library) && accept(&library, argument);
    free(folders);
    dlerror(); /* the program is not to see our misses */
}

static struct object first_candidate;

static bool accept_as_first(const struct object *library, void *unused)
{
    (void)unused;
    if (!object_is_blasd(library))
        first_candidate = *library;
    return first_candidate.dynamic;
}

/* When it would have been loaded without us. A first call then has no need of the loader's lock. */
__attribute__((constructor)) static void load_first_candidate(void)
{
    const char *chosen = secure_getenv("BLASD_HOST_BLAS");

    if (!chosen || !*chosen)
        try_candidates(accept_as_first, NULL);
}

static bool watch_jumps_in(const struct object *object, void *unused)
{
    (void)unused;
    if (!object_is_blasd(object))
        imports_replace(object, is_jump, jump_replacement);
    return false;
}

/* An interpreter, whose signal handlers are what jumps, is loaded no later than its BLAS. */
__attribute__((constructor)) static void watch_jumps(void)
{
    if (!variant_only_forwards())
        objects_visit(watch_jumps_in, NULL);
}

struct search {
    const struct symbol *symbol;
    struct host *host;
    void *function;
};

/* A library whose ddot leads back to us fails its probe. */
static bool accept_for_symbol(const struct object *library, void *argument)
{
    struct search *s = argument;

    s->host = binding_search(library, s->symbol, naming_of(s->symbol), &s->function);
    if (s->host && s->host->state == HOST_WRONG_DDOT)
        s->host = NULL;
    return s->host;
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
    struct search search = { symbol };

    if (binding_prefer_chosen(&binding)) {
        *host = binding.host;
        return binding;
    }
    if (!first_candidate.dynamic || !accept_for_symbol(&first_candidate, &search))
        try_candidates(accept_for_symbol, &search);
    *host = search.host;
    return *host ? binding_to(*host, symbol, symbol->stem, search.function) : binding;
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

    if (host) {
        lend_error_handlers(&host->object);
        log_host(host);
    }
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
