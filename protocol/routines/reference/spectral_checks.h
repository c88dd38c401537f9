/* The checks of eigenvalues, singular values and their vectors, for lapack_residual.c. */
#ifndef PROTOCOL_ROUTINES_REFERENCE_SPECTRAL_CHECKS_H
#define PROTOCOL_ROUTINES_REFERENCE_SPECTRAL_CHECKS_H

#include "protocol/routines/reference/equation.h"

/* Each also serves the routines with the same results, such as syevd and heevd. */
void check_syev(struct check *c);
void check_syevr(struct check *c);
void check_syevr_by_mrrr(struct check *c);
void check_sygv(struct check *c);
void check_svd(struct check *c);
void check_gelsd(struct check *c);

void check_signs(struct check *c);

/* Here `before` and `after` are two results of one call. */
void check_same_values(struct check *c);

#endif
