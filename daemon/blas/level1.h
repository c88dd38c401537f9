/* Level 1, on views of one column. An output may be a batch, and its inputs then may be too. */
#ifndef DAEMON_BLAS_LEVEL1_H
#define DAEMON_BLAS_LEVEL1_H

#include "daemon/plan/plan.h"
#include "kernels/blas/operations.h"

/* x, y = y, x */
void swap(struct plan *plan, struct view x, struct view y);

/* y = x */
void copy(struct plan *plan, struct view x, struct view y);

/* x = alpha x. It reads x even if alpha is 0. */
void scal(struct plan *plan, struct scalar alpha, struct view x);

/* Likewise for a real alpha, so that an Inf in one part of x makes no NaN of the other. */
void rscal(struct plan *plan, double alpha, struct view x);

/* y += alpha x. In a batch with lists, alpha comes from the batch's table. */
void axpy(struct plan *plan, struct scalar alpha, struct view x, struct view y);

/* y = alpha x + beta y. A scalar of 0 leaves its vector unread. */
void axpby(struct plan *plan, struct scalar alpha, struct view x, struct scalar beta,
           struct view y);

/* z[i] = alpha x[i] y[i] + beta z[i], with the same rule for zeros. */
void had(struct plan *plan, struct scalar alpha, struct view x, struct view y, struct scalar beta,
         struct view z);

/* x, y = h11 x + h12 y, h21 x + h22 y. If x and y are the same vector, it gets the second. */
void rotate(struct plan *plan, struct view x, struct view y, double h11, double h12, double h21,
            double h22);

/*
 * Writes one value to `result`, even if x is empty. Only the dot products read y, and only
 * REDUCE_SDSDOT uses the addend.
 */
void reduce(struct plan *plan, enum reduction reduction, struct view x, struct view y,
            double addend, struct view result);

#endif
