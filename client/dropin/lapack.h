/*
 * What a Fortran caller of LAPACK has, and the daemon's routines do not: a workspace, an `info` in
 * every routine, and pivots as wide as its other integers.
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

/*
 * Where the caller's pivots have 64 bits, the first puts a 32-bit copy among the operands. The
 * second frees it, and if the call is `done` gives the caller any new pivots. Both allocate or
 * free, and so are for our own threads.
 */
blasd_status lapack_narrow_pivots(const struct route *r, void *operands[MAX_OPERANDS],
                                  struct error *err);
void lapack_widen_pivots(const struct route *r, void *const operands[MAX_OPERANDS], bool done);

/* After the daemon has done the call: sets `info` and the first element of `work`. */
void lapack_give_result(const struct route *r);

/* After the host has done it. */
int64_t lapack_info(const struct route *r);

#endif
