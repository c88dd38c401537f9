/* Where libblas.so.3 and the preload library differ. Each defines these for itself. */
#ifndef CLIENT_DROPIN_VARIANT_H
#define CLIENT_DROPIN_VARIANT_H

#include "client/dropin/binding.h"
#include "protocol/routines/call.h"

/* Exported, so that each library can tell the other, and any copy of itself, from a host BLAS. */
extern const bool blasd_is_preloaded;

/* True for a libblas.so.3 beside the preload library, which then does the routing. */
bool variant_only_forwards(void);

/* Like dispatch, for a stub that has no binding yet. */
void *variant_first_call(struct frame *frame, unsigned stub);

/*
 * Reports an invalid argument to the program's error handler, which may never return. Returns false
 * if the report is left to the host BLAS instead.
 */
bool variant_report_argument(const struct binding *binding, const struct call *call,
                             enum param param);

#endif
