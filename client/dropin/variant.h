/* Where libblas.so.3 and the preload library differ. Each defines these for itself. */
#ifndef CLIENT_DROPIN_VARIANT_H
#define CLIENT_DROPIN_VARIANT_H

#include "client/dropin/binding.h"
#include "protocol/call.h"

/* Exported, so that each library knows the other, and any copy of itself, from a host BLAS. */
extern const bool blasd_is_preloaded;

/* True for a libblas.so.3 beside the preload library, which then does the routing. */
bool variant_only_forwards(void);

/* As dispatch, for a stub that has no binding. */
void *variant_first_call(struct frame *frame, unsigned stub);

/*
 * Calls the program's error handler, which may never return. If it returns false instead, that is
 * left to the host BLAS.
 */
bool variant_report_argument(const struct binding *binding, const struct call *call,
                             enum param param);

#endif
