/* A call that did not jump straight to the host: deciding where it runs, and seeing it through. */
#ifndef CLIENT_DROPIN_ROUTE_H
#define CLIENT_DROPIN_ROUTE_H

#include <fenv.h>

#include "client/dropin/arguments.h"
#include "client/dropin/forecast.h"

struct route {
    struct binding *binding;
    struct frame *frame;
    struct arguments arguments; /* for the host */
    struct call call;           /* valid */
    void *operands[OPERAND_COUNT];
    const char *host_reason; /* if not NULL, why auto mode need not consider the daemon */

    /* The rest begins as zeros. */
    struct forecast forecast;
    fenv_t environment; /* the program's, while we compute in another */
    int traps;
    int64_t finished; /* runs of an in-place result that the daemon completed before it failed */
    char *spare;      /* a mapping of zeros, with room for those and as much again */
    size_t spare_bytes;
};

/* As dispatch. */
void *route_call(struct binding *binding, struct frame *frame);

/* Has the call computed, here or there. */
void route_run(struct route *route);

/* For a valid call: a host_reason, or NULL. */
const char *route_host_reason(const struct call *call);

#endif
