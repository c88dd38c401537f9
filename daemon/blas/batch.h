/* Batches. Their views say where each item lies, so the usual handlers serve them. */
#ifndef DAEMON_BLAS_BATCH_H
#define DAEMON_BLAS_BATCH_H

#include "daemon/blas/plan.h"

/* Extends the view of an operand to all the call's items. */
struct view view_of_batch(struct view first, const struct call *call, enum operand operand);

/* Two arguments, for kernels/batch.cl: the table, and how many groups each item has. */
void pass_batch(struct plan *plan, int64_t groups);

#endif
