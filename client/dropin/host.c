/*
 * A symbol's name does not say how wide its integers are, or how it returns a value. So we ask,
 * with calls whose arguments are valid in each way that the host might read them.
 */
#include "client/dropin/host.h"

#include <complex.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/dropin/dependencies.h"
#include "client/dropin/frame.h"
#include "client/dropin/lapack.h"
#include "client/dropin/passing.h"

/* Read as 32 bits this is 1, and as 64 it is negative, which makes a vector empty. */
static const int64_t ONE_IF_NARROW = (int64_t)0xffffffff00000001;

/* In either width. */
static const int64_t ONE = 1;

/* A Fortran library may have been built with numbers twice as wide as their names say. */
enum { ROOM = 2 };

static struct host *_Atomic hosts;

#define DOT_PARAMETERS const void *, const void *, const void *, const void *, const void *

/* Returns the register that holds the result. */
static double call_dot(const struct host *host, void *dot, int64_t n, const void *x, const void *y)
{
    if (host->cblas)
        return ((double (*)(int64_t, const void *, int64_t, const void *, int64_t))dot)(n, x, 1, y,
                                                                                        1);
    return ((double (*)(DOT_PARAMETERS))dot)(&n, x, &ONE, y, &ONE);
}

static enum host_state probe_width(struct host *host)
{
    void *const ddot = host_function(host, "ddot");
    const double x[ROOM] = { 2 }, y[ROOM] = { 3 };
    double product;

    if (!ddot)
        return HOST_LACKS_DDOT;
    if (call_dot(host, ddot, 1, x, y) != 6)
        return HOST_WRONG_DDOT;
    product = call_dot(host, ddot, ONE_IF_NARROW, x, y);
    host->wide = product == 0;
    return product == 0 || product == 6 ? HOST_KNOWN : HOST_WRONG_DDOT;
}

/* A LAPACK's numbers are as wide as those of its BLAS, if it names one. */
static enum host_state probe_lapack(struct host *host, const struct symbol *symbol, void *function)
{
    void *const ddot = host_function(host, "ddot");
    const double x[ROOM] = { 2 }, y[ROOM] = { 3 };

    if (ddot && call_dot(host, ddot, 1, x, y) != 6)
        return HOST_WRONG_DDOT;
    return lapack_probe_width(symbol, function, &host->wide) ? HOST_KNOWN : HOST_WRONG_INFO;
}

static enum result_style probe_float_result(const struct host *host)
{
    void *const sdot = host_function(host, "sdot");
    const float x[ROOM] = { 2 }, y[ROOM] = { 3 };
    const union real result = { sdot ? call_dot(host, sdot, 1, x, y) : 0 };

    if (result.narrow[0] == 6 || (!sdot && host->lapack))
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
    const struct operand_spec *result = routine_result(r);
    const enum result_style of_floats =
        precision_is_double(symbol->precision) ? RESULT_AS_IN_C : probe_float_result(host);

    if (of_floats == RESULT_UNKNOWN)
        return RESULT_UNKNOWN;
    if (host->cblas || !result || routine_finds_index(r) || result->element == ELEMENT_DOUBLE)
        return RESULT_AS_IN_C;
    if (has_complex_result(r, symbol->precision))
        return probe_complex_result(function, symbol->precision);
    return of_floats;
}

void *host_function(const struct host *host, const char *stem)
{
    char whole_stem[SYMBOL_SIZE], name[SYMBOL_SIZE];

    snprintf(whole_stem, sizeof whole_stem, "%s%s", host->cblas ? "cblas_" : "", stem);
    symbol_spell(host->naming, whole_stem, name);
    return host->lapack ? dependencies_find(&host->object, name) : object_find(&host->object, name);
}

static struct host *find(const struct host *like)
{
    for (struct host *host = hosts; host; host = host->next)
        if (!host->stale && host->start == like->start && host->cblas == like->cblas &&
            host->lapack == like->lapack && strcmp(host->naming.prefix, like->naming.prefix) == 0 &&
            strcmp(host->naming.suffix, like->naming.suffix) == 0)
            return host;
    return NULL;
}

static struct host *add(const struct host *like, const struct symbol *symbol, void *function)
{
    const char *const path = *like->object.name ? like->object.name : program_invocation_name;
    struct host *host = malloc(sizeof *host + strlen(path) + 1), *known;

    if (!host)
        return NULL;
    *host = *like;
    host->path = memcpy(host + 1, path, strlen(path) + 1);
    host->state = host->lapack ? probe_lapack(host, symbol, function) : probe_width(host);
    /* If the probe called back into us, that inner call has already classified this host. */
    host->next = hosts;
    while (!(known = find(like)))
        if (atomic_compare_exchange_strong(&hosts, &host->next, host))
            return host;
    free(host);
    return known;
}

struct host *host_of(void *function, const struct symbol *symbol, struct naming naming)
{
    struct host like = { .naming = naming,
                         .cblas = symbol->cblas,
                         .lapack = is_lapack(symbol->op) };
    struct host *host;
    char name[SYMBOL_SIZE];

    /* Some C functions are named daxpy or scopy, but take other arguments than the BLAS. */
    symbol_spell(naming, symbol->stem, name);
    if (!object_at(function, PF_X, &like.object) || object_find(&like.object, name) != function)
        return NULL;
    for (int i = 0; i < like.object.header_count; i++) {
        const Elf64_Phdr *h = &like.object.headers[i];

        if (h->p_type != PT_LOAD)
            continue;
        like.start = like.start ? like.start : object_address(&like.object, h->p_vaddr);
        like.end = object_address(&like.object, h->p_vaddr + h->p_memsz);
    }
    host = find(&like);
    return host ? host : add(&like, symbol, function);
}

bool hosts_contain(const void *address)
{
    for (const struct host *host = hosts; host; host = host->next)
        if (!host->stale && (const char *)address >= host->start &&
            (const char *)address < host->end)
            return true;
    return false;
}

struct host *host_list(void)
{
    return hosts;
}

const char *host_unknown_reason(const struct host *host)
{
    static const char *const doubts[] = {
        [HOST_LACKS_DDOT] = "it has no ddot, by which to learn the width of its integers",
        [HOST_WRONG_DDOT] = "its ddot does not answer as a BLAS's does",
        [HOST_WRONG_INFO] = "it does not answer a call on empty matrices as LAPACK does",
    };

    return doubts[host->state];
}
