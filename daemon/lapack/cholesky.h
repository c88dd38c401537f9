/*
 * The Cholesky factorisation, and what follows from it. Each function takes a view of either
 * triangle: L with A = L L', or U with A = U' U.
 */
#ifndef DAEMON_LAPACK_CHOLESKY_H
#define DAEMON_LAPACK_CHOLESKY_H

#include "daemon/plan/plan.h"

/*
 * Replaces A with its factor. `info` becomes the order of the first leading minor that is not
 * positive definite, or else 0. The factor is then complete only in the minors before that one.
 */
void potrf(struct plan *plan, struct view a, struct view info);

/* L, whichever triangle holds the factor. */
struct view lower_factor(struct view factor);

/* B = inverse(A) B, from A's factor. */
void potrs(struct plan *plan, struct view factor, struct view b);

/* Replaces the factor, which must not be singular, with that triangle of A's inverse. */
void potri(struct plan *plan, struct view factor);

#endif
