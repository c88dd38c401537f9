/*
 * A caller's call as the daemon takes it. The daemon's integers have 32 bits, and its syevr by
 * value fills n columns where the caller may have room for only those that are found. Such operands
 * get copies. These functions allocate or free, and so are for our own threads.
 */
#ifndef CLIENT_DROPIN_TRANSLATION_H
#define CLIENT_DROPIN_TRANSLATION_H

#include "client/dropin/route.h"

struct translation {
    struct call call;
    void *operands[MAX_OPERANDS];
    size_t copied_bytes[MAX_OPERANDS]; /* 0 for an operand that is not a copy */
};

/* On success, translation_end must follow. */
blasd_status translation_begin(struct translation *t, struct route *r, struct error *err);

/* Asks a syevr by value for all eigenvalues, so that those beside its interval can be inspected. */
void translation_widen_interval(struct translation *t);

/* If the call is `done`, gives the caller the results that are in copies. */
void translation_end(struct translation *t, const struct route *r, bool done);

#endif
