/* A host BLAS or LAPACK: a library that computes the calls that we do not, and how it is called. */
#ifndef CLIENT_DROPIN_HOST_H
#define CLIENT_DROPIN_HOST_H

#include <stdatomic.h>

#include "client/dropin/object.h"
#include "client/dropin/symbol.h"

enum host_state { HOST_KNOWN, HOST_LACKS_DDOT, HOST_WRONG_DDOT, HOST_WRONG_INFO };

/* How a Fortran function gives its value. */
enum result_style {
    RESULT_UNKNOWN,
    RESULT_AS_IN_C,
    RESULT_AS_DOUBLE,      /* a float, from f2c and g77 */
    RESULT_THROUGH_POINTER /* a complex number, from those and Intel's: an extra first argument */
};

/* The symbols of one library that share a naming and a convention. Never freed. */
struct host {
    struct host *next;
    struct object object;    /* not held open, as the program may want it unloaded */
    const char *start, *end; /* of its segments */
    char *path;
    struct naming naming;
    bool cblas, lapack;
    enum host_state state;
    bool wide;         /* its integers have 64 bits */
    atomic_bool used;  /* a call has been bound to it */
    atomic_bool stale; /* another library has been loaded in its place */

    /* For host_speed.c, which sets them when they are first needed. */
    atomic_bool has_searched; /* for the next two, which may be NULL */
    int (*count_threads)(void);
    int (*set_own_threads)(int count); /* MKL's, for one thread's calls; returns the old count */
    _Atomic double thread_rate[PREC_COUNT];
};

/*
 * The host that defines `function` as that symbol, or NULL if it is no BLAS routine after all. The
 * first time, this calls the host, to learn how to.
 */
struct host *host_of(void *function, const struct symbol *symbol, struct naming naming);

/* For a known host. It calls `function` or one like it, if the symbol leaves any doubt. */
enum result_style host_result_style(const struct host *host, const struct symbol *symbol,
                                    void *function);

/*
 * The host's own function, or NULL. The stem has no "cblas_". For a LAPACK, it may be in a library
 * on which that depends.
 */
void *host_function(const struct host *host, const char *stem);

/* Whether any host that has been seen holds the address. */
bool hosts_contain(const void *address);

/* The first of all that have been seen. */
struct host *host_list(void);

/* Says why its calls are passed on untouched, or is NULL for a known host. */
const char *host_unknown_reason(const struct host *host);

#endif
