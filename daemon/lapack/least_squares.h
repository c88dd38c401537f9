/* Linear systems with more equations than unknowns, or fewer. */
#ifndef DAEMON_LAPACK_LEAST_SQUARES_H
#define DAEMON_LAPACK_LEAST_SQUARES_H

#include "daemon/plan/plan.h"

/*
 * Solves A X = B, or A' X = B if `adjoint` is set: by least squares, or for the X of least norm. B
 * has as many rows as A's longer side, and X replaces the first of them. A is left with its QR
 * factors or, if it is wide, its LQ factors. If the triangular one is singular, `info` says where,
 * and the call ends with B untouched.
 */
void gels(struct plan *plan, struct view a, bool adjoint, struct view b, struct view info);

#endif
