/*
 * The triangular routines, in place, with A on the left. A problem on the right is the transpose of
 * one on the left: pass the transposed views.
 */
#ifndef DAEMON_BLAS_TRIANGULAR_H
#define DAEMON_BLAS_TRIANGULAR_H

#include "daemon/plan/plan.h"

/* x = inverse(A) x, for an A in any storage. */
void trsv(struct plan *plan, struct view a, struct view x);

/* B = alpha inverse(A) B. If alpha is 0, this and trmm read neither matrix. */
void trsm(struct plan *plan, struct scalar alpha, struct view a, struct view b);

/* B = alpha A B */
void trmm(struct plan *plan, struct scalar alpha, struct view a, struct view b);

/* As trmm, but faster on a GPU, for more workspace than LAPACK's routines may take. */
void trmm_packed(struct plan *plan, struct scalar alpha, struct view a, struct view b);

/* Where a recursion divides n columns: near the middle, and at a multiple of `grain`. */
int64_t recursion_cut(int64_t n, int64_t grain);

#endif
