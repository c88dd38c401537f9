/*
 * The part of our libblas.so.3 that finds its host: the BLAS that would have been loaded in its
 * place.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/dropin/emulate.h"
#include "client/dropin/jumps.h"
#include "client/dropin/log.h"
#include "client/dropin/settings.h"
#include "client/dropin/system/lapack_stubs.h"
#include "client/dropin/system/search.h"
#include "client/dropin/system/xerbla.h"
#include "client/dropin/variant.h"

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

static void try_candidates(bool (*accept)(const struct object *library, void *argument),
                           void *argument)
{
    static const char reference[] = SYSTEM_LIBDIR "/blas/libblas.so.3";
    static const char *const others[] = { "libopenblas.so.0", "libblis.so.4", reference, NULL };

    search_for_host("libblas.so.3", others, accept, argument);
}

static struct object first_candidate;

static bool accept_as_first(const struct object *library, void *unused)
{
    (void)unused;
    if (!object_is_blasd(library))
        first_candidate = *library;
    return first_candidate.dynamic;
}

/*
 * Loads the likely host at the time when it would have been loaded without us. The first BLAS call
 * then does not need the loader's lock.
 */
__attribute__((constructor)) static void load_first_candidate(void)
{
    const char *chosen = secure_getenv("BLASD_HOST_BLAS");

    if (!chosen || !*chosen)
        try_candidates(accept_as_first, NULL);
}

static bool wrap_jumps_in(const struct object *object, void *unused)
{
    (void)unused;
    if (!object_is_blasd(object))
        imports_replace(object, is_jump, jump_replacement);
    return false;
}

/*
 * Wraps longjmp in the objects that are loaded so far. That is enough, because the handlers that
 * jump belong to interpreters, and an interpreter is loaded no later than its BLAS.
 */
__attribute__((constructor)) static void wrap_jumps(void)
{
    if (!variant_only_forwards())
        objects_visit(wrap_jumps_in, NULL);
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

/*
 * A binding with no host function. Its callers are assumed to follow the reference BLAS's
 * conventions.
 */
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

/*
 * Looks for the symbol only in the host that provides gemm. Many a BLAS lacks these routines, and
 * that is no reason to load a second one.
 */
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

/* In this library, a stub's number is its index in `symbols`. */
extern char stub_pool[] __attribute__((visibility("hidden")));

static void *_Atomic lapack_functions[OP_COUNT][PREC_COUNT];

void *blasd_lapack_stub(const char *name, void *function)
{
    struct naming naming;
    const struct symbol *const symbol = symbol_parse(name, &naming);

    if (!symbol || !is_lapack(symbol->op) || variant_only_forwards() ||
        !atomic_compare_exchange_strong(&lapack_functions[symbol->op][symbol->precision],
                                        &(void *){ NULL }, function))
        return NULL;
    return stub_pool + STUB_BYTES * (symbol - symbols);
}

static struct binding bind_lapack_stub(unsigned stub)
{
    const struct symbol *symbol = &symbols[stub];
    void *const function = lapack_functions[symbol->op][symbol->precision];
    struct host *host = host_of(function, symbol, naming_of(symbol));

    if (host)
        log_host(host);
    return binding_to(host, symbol, symbol->stem, function);
}

static struct binding bind_stub(unsigned stub)
{
    const struct symbol *symbol = &symbols[stub];
    struct host *host;
    const struct binding binding =
        (is_often_lacking(symbol->op) ? bind_beside_gemm : bind_symbol)(symbol, &host);

    if (host) {
        redirect_error_handlers(&host->object);
        log_host(host);
    }
    return binding;
}

void *variant_first_call(struct frame *frame, unsigned stub)
{
    const struct symbol *symbol = &symbols[stub];

    if (binding_is_resolving(stub) && is_lapack(symbol->op))
        return lapack_functions[symbol->op][symbol->precision];
    /*
     * We are probing a library, and it has forwarded the call back to us. Returning 0 fails the
     * probe.
     */
    if (binding_is_resolving(stub)) {
        frame->reals[0].wide = 0;
        return NULL;
    }
    binding_resolve(stub, is_lapack(symbol->op) ? bind_lapack_stub : bind_stub);
    return dispatch_again(frame, stub);
}
