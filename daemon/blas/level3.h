/* The rank-k updates. symm is a case of gemm (gemm.h), and trsm and trmm are in triangular.h. */
#ifndef DAEMON_BLAS_LEVEL3_H
#define DAEMON_BLAS_LEVEL3_H

#include "daemon/plan/plan.h"

/*
 * C = alpha A A' + beta C, in C's stored triangle. Here and below, ' is the transpose, and
 * conjugates too if C is Hermitian.
 */
void syrk(struct plan *plan, struct scalar alpha, struct view a, struct scalar beta, struct view c);

/* C = P + P' + beta C, where P = alpha A B'. */
void syr2k(struct plan *plan, struct scalar alpha, struct view a, struct view b, struct scalar beta,
           struct view c);

#endif
