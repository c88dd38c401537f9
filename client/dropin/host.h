/* A host BLAS: a library that computes the calls that we do not, and how it is called. */
#ifndef CLIENT_DROPIN_HOST_H
#define CLIENT_DROPIN_HOST_H

#include <stdatomic.h>

#include "client/dropin/object.h"
#include "client/dropin/symbol.h"

/* What the host has shown of its speed in one precision. */
struct pace {
    double rate;     /* the most work a second that it may be capable of; 0 if unknown */
    int64_t sampled; /* the order of the largest product by which it was sampled */
};

enum host_state { HOST_KNOWN, HOST_LACKS_DDOT, HOST_WRONG_DDOT };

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
    bool cblas;
    enum host_state state;
    bool wide;         /* its integers have 64 bits */
    atomic_bool used;  /* a call has been bound to it */
    atomic_bool stale; /* another library has been loaded in its place */
    struct pace pace[PREC_COUNT];
};

/*
 * The host that defines `function` as that symbol, or NULL if it is no BLAS routine after all. The
 * first time, this calls the host, to learn how to.
 */
struct host *host_of(void *function, const struct symbol *symbol, struct naming naming);

/* For a known host. It calls `function` or one like it, if the symbol leaves any doubt. */
enum result_style host_result_style(const struct host *host, const struct symbol *symbol,
                                    void *function);

/* The host's own function, or NULL. The stem has no "cblas_". */
void *host_function(const struct host *host, const char *stem);

/* Whether any host that has been seen holds the address. */
bool hosts_contain(const void *address);

/* The first of all that have been seen. */
struct host *host_list(void);

/* Says why its calls are passed on untouched, or is NULL for a known host. */
const char *host_doubt(const struct host *host);

#endif
