/* Where libblas.so.3 and the preload library differ. Each defines these for itself. */
#ifndef CLIENT_DROPIN_FLAVOUR_H
#define CLIENT_DROPIN_FLAVOUR_H

#include "client/dropin/entry.h"
#include "protocol/call.h"

/* Exported, so that each library knows the other, and any copy of itself, from a host BLAS. */
extern const bool blasd_is_preloaded;

/*
 * Calls the program's error handler, which may never return. If it returns false instead, that is
 * left to the host BLAS.
 */
bool report_argument(const struct entry *entry, const struct call *call, enum param param);

#endif
