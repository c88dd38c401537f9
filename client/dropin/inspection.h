/*
 * In auto mode the daemon's result is used only if the host's would be the same, to rounding. An
 * inspection looks for signs that it might not: an Inf or a NaN, a factorisation that failed or
 * nearly did, and a count that rounding could change.
 */
#ifndef CLIENT_DROPIN_INSPECTION_H
#define CLIENT_DROPIN_INSPECTION_H

#include "client/staging/inspector.h"

struct inspection {
    struct inspector inspector;
    const struct call *call;
    double *diagonal;              /* of a matrix, before its Cholesky factorisation */
    const char *_Atomic objection; /* why it rejected the call */
};

/*
 * Borrows `call`, which is the caller's: by value, the daemon is to find all eigenvalues. Returns
 * false if there is no memory; otherwise inspection_end must follow.
 */
bool inspection_begin(struct inspection *inspection, const struct call *call,
                      void *const operands[MAX_OPERANDS]);
void inspection_end(struct inspection *inspection);

/* For a call that the host has done. It allocates nothing. */
bool host_result_is_usual(const struct call *call, void *const operands[MAX_OPERANDS]);

#endif
