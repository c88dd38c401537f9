/*
 * Whether a factorisation only just succeeded: a pivot is so small, against the terms that
 * cancelled to give it, that the host's rounding might have made it zero or negative. Scaling a
 * matrix's rows and columns does not change these ratios. The factors are finite and column-major.
 */
#ifndef CLIENT_DROPIN_SINGULARITY_H
#define CLIENT_DROPIN_SINGULARITY_H

#include "client/staging/array.h"

bool lu_is_nearly_singular(const struct array *factors);

/* For gels: QR factors, or LQ factors if the matrix is wide. */
bool qr_is_nearly_singular(const struct array *factors);

/* `diagonal` is that of the matrix that was factored. Also true if there is no memory to tell. */
bool cholesky_is_nearly_singular(const struct array *factor, bool lower, const double *diagonal);

#endif
