/* The one matrix-vector product on which level 2 rests. */
#ifndef DAEMON_BLAS_MATVEC_H
#define DAEMON_BLAS_MATVEC_H

#include "daemon/blas/plan.h"

/*
 * y = alpha A x + beta y over A's stored diagonals, in any storage; nothing is mirrored. y is not
 * read if beta is 0. With `skip_zeros`, which needs contiguous columns, a zero in x hides its
 * column of A. x and y share no element.
 */
void matvec(struct plan *plan, struct scalar alpha, struct view a, struct view x,
            struct scalar beta, struct view y, bool skip_zeros);

/*
 * Whether the reference passes over the zeros of x or B in this triangular call, which decides how
 * far an Inf or a NaN spreads. It does when it takes A column by column, as A lies in memory.
 */
bool reference_skips_zeros(const struct call *call);

#endif
