/* The one matrix product on which all of level 3 rests. */
#ifndef DAEMON_BLAS_GEMM_H
#define DAEMON_BLAS_GEMM_H

#include "daemon/plan/plan.h"

/*
 * C = alpha A B + beta C, for views of full storage in any orientation.
 *
 * A and B may be conjugated, symmetric or Hermitian; neither is read if alpha or their shared
 * size is 0. C is not read if beta is 0. Only C's stored diagonals are touched, and if C is
 * Hermitian its diagonal counts as real, and is left so. C may share a buffer with A or B, but no
 * element. The sums are formed in an order that depends only on the sizes and the parameters.
 *
 * A batch takes as many launches as one product. If C's items are listed, so are alpha and beta.
 */
void gemm(struct plan *plan, struct scalar alpha, struct view a, struct view b, struct scalar beta,
          struct view c);

/* Likewise for a C of precision `output`: the plan's, or single if that is half. */
void gemm_into(struct plan *plan, enum precision output, struct scalar alpha, struct view a,
               struct view b, struct scalar beta, struct view c);

#endif
