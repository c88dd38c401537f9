/*
 * The singular value decomposition, and least squares by it. Both work on a copy of A. The singular
 * values s descend. `info` becomes 1 if A is not finite, and else 0.
 */
#ifndef DAEMON_LAPACK_SVD_H
#define DAEMON_LAPACK_SVD_H

#include "daemon/plan/plan.h"

/* A = U diag(s) VT. U and VT have min(m, n) vectors, all of them, or none. Either may overlap A. */
void gesdd(struct plan *plan, struct view a, struct view s, struct view u, struct view vt,
           struct view info);

/*
 * B, which has max(m, n) rows, becomes the least-squares solution of least norm, above the
 * residuals. Singular values up to rcond times the largest count as 0.
 */
void gelsd(struct plan *plan, struct view a, struct view b, struct view s, double rcond,
           struct view rank, struct view info);

#endif
