/*
 * A handler takes a call's arguments to the functions in blas/. It holds whatever is peculiar to
 * the routine's standard interface, such as the reference BLAS's treatment of Inf and NaN.
 */
#ifndef DAEMON_DISPATCH_HANDLERS_H
#define DAEMON_DISPATCH_HANDLERS_H

#include "daemon/dispatch/operands.h"
#include "daemon/plan/plan.h"

/* The call has been checked, and is not a no-op. */
typedef void handler(struct plan *plan, const struct operands *p);

extern handler *const blas_handlers[OP_COUNT], *const lapack_handlers[OP_COUNT];

#endif
