/* Solving with a triangular matrix, and inverting one. Nothing here tests for a singular one. */
#ifndef DAEMON_LAPACK_TRIANGULAR_H
#define DAEMON_LAPACK_TRIANGULAR_H

#include "daemon/plan/plan.h"

/* B = inverse(A) B, for any number of columns. */
void solve_triangular(struct plan *plan, struct view a, struct view b);

/* B = alpha B inverse(A) */
void solve_from_right(struct plan *plan, struct scalar alpha, struct view a, struct view b);

/* A = inverse(A), such that the result times A is close to the identity. */
void trtri(struct plan *plan, struct view a);

/* The lower triangle of L' L replaces the lower triangular L. */
void lauum(struct plan *plan, struct view l);

#endif
