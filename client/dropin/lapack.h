/*
 * What a Fortran caller of LAPACK has, and the daemon's routines do not: workspaces, and an `info`
 * in every routine.
 */
#ifndef CLIENT_DROPIN_LAPACK_H
#define CLIENT_DROPIN_LAPACK_H

#include "client/dropin/route.h"

/*
 * Calls the symbol's function with empty matrices, and sees how many bytes of `info` it clears.
 * Returns false if it does not answer as LAPACK does.
 */
bool lapack_probe_width(const struct symbol *symbol, void *function, bool *wide);

/*
 * Whether the call asks for a computation, unlike a workspace query or a call that LAPACK refuses.
 * Its arguments have been read.
 */
bool lapack_is_computation(const struct route *r);

/* After the daemon has done the call: sets `info`, and each workspace as a query would. */
void lapack_give_result(const struct route *r);

/* After the host has done it. */
int64_t lapack_info(const struct route *r);

#endif
