/* A call that did not jump straight to the host: deciding where it runs, and seeing it through. */
#ifndef CLIENT_DROPIN_VISIT_H
#define CLIENT_DROPIN_VISIT_H

#include "client/dropin/forecast.h"

struct visit {
    /* From the entry point */
    struct entry *entry;
    const void *caller;
    uint64_t size; /* as for entry_passes */
    struct call call;
    void *operands[OPERAND_COUNT];

    struct forecast forecast;
    bool outermost;   /* the host is at work for this visit */
    double started;   /* when it began */
    int64_t finished; /* runs of the output that a failing daemon completed */
    char *kept;       /* a copy of those */
};

/* True if the caller must now call the entry's host function, and then visit_end. */
bool visit_begin(struct visit *visit);
void visit_end(struct visit *visit);

#endif
