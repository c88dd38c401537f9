/*
 * A symbol's name does not say how wide its integers are, or how it returns a value. So we ask,
 * with calls whose arguments are valid in each way that the host might read them.
 */
#include "client/dropin/host.h"

#include <complex.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/dropin/frame.h"
#include "client/dropin/passing.h"

/* Read as 32 bits this is 1, and as 64 it is negative, which makes a vector empty. */
static const int64_t ONE_IF_NARROW = (int64_t)0xffffffff00000001;

/* In either width. */
static const int64_t ONE = 1;

static struct host *_Atomic hosts;

#define DOT_PARAMETERS const void *, const void *, const void *, const void *, const void *

static double call_ddot(const struct host *host, void *ddot, int64_t n)
{
    const double x = 2, y = 3;

    if (host->cblas)
        return ((double (*)(int64_t, const double *, int64_t, const double *, int64_t))ddot)(
            n, &x, 1, &y, 1);
    return ((double (*)(DOT_PARAMETERS))ddot)(&n, &x, &ONE, &y, &ONE);
}

static enum host_state probe_width(struct host *host)
{
    void *const ddot = host_function(host, "ddot");
    double product;

    if (!ddot)
        return HOST_LACKS_DDOT;
    if (call_ddot(host, ddot, 1) != 6)
        return HOST_WRONG_DDOT;
    product = call_ddot(host, ddot, ONE_IF_NARROW);
    host->wide = product == 0;
    return product == 0 || product == 6 ? HOST_KNOWN : HOST_WRONG_DDOT;
}

static enum result_style probe_float_result(void *sdot)
{
    const float x = 2, y = 3;
    const union real result = { ((double (*)(DOT_PARAMETERS))sdot)(&ONE, &x, &ONE, &y, &ONE) };

    if (result.narrow[0] == 6)
        return RESULT_AS_IN_C;
    return result.wide == 6 ? RESULT_AS_DOUBLE : RESULT_UNKNOWN;
}

static enum result_style probe_complex_result(void *dot, enum precision precision)
{
    double x[2] = { 0 }, y[2] = { 0 }, first[2];
    struct scalar stored;
    double complex returned;

    scalar_store(precision, x, 0, (struct scalar){ 2, 0 });
    scalar_store(precision, y, 0, (struct scalar){ 3, 4 });
    memset(first, 0xff, sizeof first); /* a host that takes this for n finds -1 */
    ((void (*)(void *, DOT_PARAMETERS))dot)(first, &ONE, x, &ONE, y, &ONE);
    stored = scalar_load(precision, first, 0);
    if (stored.re == stored.re) /* no longer a NaN */
        return stored.re == 6 && stored.im == 8 ? RESULT_THROUGH_POINTER : RESULT_UNKNOWN;
    if (precision == PREC_Z)
        returned = ((double complex (*)(DOT_PARAMETERS))dot)(&ONE, x, &ONE, y, &ONE);
    else
        returned = ((float complex (*)(DOT_PARAMETERS))dot)(&ONE, x, &ONE, y, &ONE);
    return returned == 6 + 8 * I ? RESULT_AS_IN_C : RESULT_UNKNOWN;
}

enum result_style host_result_style(const struct host *host, const struct symbol *symbol,
                                    void *function)
{
    const struct routine *r = &routines[symbol->op];
    const struct operand_spec *result = &r->operands[OPERAND_RESULT];
    void *sdot;

    if (host->cblas || !result->access || routine_finds_index(r))
        return RESULT_AS_IN_C;
    if (has_complex_result(r, symbol->precision))
        return probe_complex_result(function, symbol->precision);
    if (result->element == ELEMENT_DOUBLE || precision_is_double(symbol->precision))
        return RESULT_AS_IN_C;
    sdot = host_function(host, "sdot");
    return sdot ? probe_float_result(sdot) : RESULT_UNKNOWN;
}

/* dlsym also searches the libraries that this one needs, which may be built otherwise. */
void *host_function(const struct host *host, const char *stem)
{
    char whole_stem[SYMBOL_SIZE], name[SYMBOL_SIZE];
    void *function;
    Dl_info info;

    snprintf(whole_stem, sizeof whole_stem, "%s%s", host->cblas ? "cblas_" : "", stem);
    symbol_spell(host->naming, whole_stem, name);
    function = dlsym(host->library, name);
    return function && dladdr(function, &info) && info.dli_fbase == host->base ? function : NULL;
}

static struct host *find(const struct host *like)
{
    for (struct host *host = hosts; host; host = host->next)
        if (!host->stale && host->base == like->base && host->cblas == like->cblas &&
            strcmp(host->naming.prefix, like->naming.prefix) == 0 &&
            strcmp(host->naming.suffix, like->naming.suffix) == 0)
            return host;
    return NULL;
}

static struct host *add(const struct host *like, const char *path)
{
    struct host *host = malloc(sizeof *host + strlen(path) + 1), *known;

    if (!host)
        return NULL;
    *host = *like;
    host->path = memcpy(host + 1, path, strlen(path) + 1);
    host->state = probe_width(host);
    /* If the probe came back to us, this host has been judged on the way, and rightly. */
    host->next = hosts;
    while (!(known = find(like)))
        if (atomic_compare_exchange_strong(&hosts, &host->next, host))
            return host;
    free(host);
    return known;
}

struct host *host_of(void *function, const struct symbol *symbol, struct naming naming)
{
    struct host like = { .function = function, .naming = naming, .cblas = symbol->cblas };
    struct host *host = NULL;
    char name[SYMBOL_SIZE];
    Dl_info info;

    if (!dladdr(function, &info))
        return NULL;
    like.base = info.dli_fbase;
    like.library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!like.library) /* the program itself */
        like.library = dlopen(NULL, RTLD_LAZY);
    /* Many a C function is called daxpy or scopy, and takes whatever its author liked. */
    symbol_spell(naming, symbol->stem, name);
    if (dlsym(like.library, name) == function && !(host = find(&like)))
        host = add(&like, info.dli_fname);
    dlclose(like.library);
    return host;
}

struct host *host_list(void)
{
    return hosts;
}

const char *host_doubt(const struct host *host)
{
    static const char *const doubts[] = {
        [HOST_LACKS_DDOT] = "it has no ddot, by which to learn the width of its integers",
        [HOST_WRONG_DDOT] = "its ddot does not answer as a BLAS's does",
    };

    return doubts[host->state];
}
