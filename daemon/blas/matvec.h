/* The one matrix-vector product on which level 2 rests. */
#ifndef DAEMON_BLAS_MATVEC_H
#define DAEMON_BLAS_MATVEC_H

#include "daemon/blas/plan.h"

/*
 * y = alpha A x + beta y over A's stored diagonals, in any storage; nothing is mirrored. y is not
 * read if beta is 0. x and y share no element.
 */
void matvec(struct plan *plan, struct scalar alpha, struct view a, struct view x,
            struct scalar beta, struct view y);

#endif
