/* Finding the BLAS that the program would have used. docs/drop-in.md gives the order. */
#ifndef CLIENT_DROPIN_HOST_H
#define CLIENT_DROPIN_HOST_H

#include "client/dropin/entry.h"
#include "protocol/call.h"

/* Sets the entry's functions. `caller` is an address in the code that made the call. */
void host_resolve(struct entry *entry, const struct call *call, const void *caller);

#endif
