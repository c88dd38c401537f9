/*
 * The checks, shapes and costs of LAPACK's spectral routines: the Hermitian eigenproblems, the
 * singular value decomposition, and least squares by that.
 */
#ifndef PROTOCOL_ROUTINES_SPECTRAL_H
#define PROTOCOL_ROUTINES_SPECTRAL_H

#include "protocol/routines/call.h"

/* What gesdd's or gesvd's flags ask of the left and of the right vectors, in gesvd's terms. */
blasd_job svd_left_job(const struct call *call);
blasd_job svd_right_job(const struct call *call);

/* How many singular vectors of this length, m or n, such a job computes. */
int64_t svd_vector_count(const struct call *call, blasd_job job, int64_t length);

/* For a call of any routine: whether it returns eigenvectors or singular vectors. */
bool spectral_has_vectors(const struct call *call);

/* How many eigenvalues the caller has room for: all n, unless they are chosen by index. */
int64_t eigenvalue_room(const struct call *call);

/* gelsd's rcond, or LAPACK's epsilon in place of one outside (0, 1). */
double effective_rcond(const struct call *call);

/* The rest are for the routine table. */

blasd_status spectral_check_syevr(const struct call *call, struct error *err);
blasd_status spectral_check_gesvd(const struct call *call, struct error *err);

void spectral_adjust_eigen_a(const struct call *call, struct operand_shape *a);
void spectral_adjust_w(const struct call *call, struct operand_shape *w);
void spectral_adjust_z(const struct call *call, struct operand_shape *z);
void spectral_adjust_isuppz(const struct call *call, struct operand_shape *isuppz);
void spectral_adjust_svd_a(const struct call *call, struct operand_shape *a);
void spectral_adjust_u(const struct call *call, struct operand_shape *u);
void spectral_adjust_vt(const struct call *call, struct operand_shape *vt);

/* Multiply-adds, without the terms of lower order, and if divide and conquer deflates nothing. */
double terms_of_syev(const struct call *call);
double terms_of_sygv(const struct call *call);
double terms_of_gesvd(const struct call *call);
double terms_of_gelsd(const struct call *call);

/* The elements that the reduction to tridiagonal, or to bidiagonal, form reads from memory. */
double reads_of_sytrd(const struct call *call);
double reads_of_gebrd(const struct call *call);

#endif
