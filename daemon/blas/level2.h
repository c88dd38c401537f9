/* Level 2, on matrices in any storage. Vectors have one column. trsv is in triangular.h. */
#ifndef DAEMON_BLAS_LEVEL2_H
#define DAEMON_BLAS_LEVEL2_H

#include "daemon/plan/plan.h"

/*
 * y = alpha A x + beta y over A's stored diagonals; nothing is mirrored. y is not read if beta is
 * 0. x and y share no element.
 */
void gemv(struct plan *plan, struct scalar alpha, struct view a, struct view x, struct scalar beta,
          struct view y);

/* Likewise for a symmetric or Hermitian A. */
void symv(struct plan *plan, struct scalar alpha, struct view a, struct view x, struct scalar beta,
          struct view y);

/* y = beta y, as those two would leave it with no A at all. */
void scale_result(struct plan *plan, struct scalar beta, struct view y);

/*
 * x = A x for a triangular A. With `skip_zeros`, which needs contiguous columns, a zero in x hides
 * its column of A, even an Inf or a NaN there.
 */
void trmv(struct plan *plan, struct view a, struct view x, bool skip_zeros);

/* A += alpha x transpose(y), in A's stored diagonals. A's columns are contiguous. */
void ger(struct plan *plan, struct scalar alpha, struct view x, struct view y, struct view a);

/* Likewise A += P + P' with P = alpha x transpose(y), where ' conjugates if A is Hermitian. */
void syr2(struct plan *plan, struct scalar alpha, struct view x, struct view y, struct view a);

#endif
