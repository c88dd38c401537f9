/* The LU factorisation with partial pivoting, and what follows from it. */
#ifndef DAEMON_LAPACK_LU_H
#define DAEMON_LAPACK_LU_H

#include "daemon/plan/plan.h"

/* A = P L U. `info` becomes the first column, from 1, whose pivot is 0; or else 0. */
void getrf(struct plan *plan, struct view a, struct view pivots, struct view info);

/* B = inverse(A) B, from getrf's factors. */
void getrs(struct plan *plan, struct view factors, struct view pivots, struct view b);

/* Likewise with the transpose of A. The factors may be a conjugated view. */
void getrs_transposed(struct plan *plan, struct view factors, struct view pivots, struct view b);

/* Replaces getrf's factors with the inverse of A. U must not be singular. */
void getri(struct plan *plan, struct view factors, struct view pivots);

#endif
