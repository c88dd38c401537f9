/*
 * What the tests of eigenproblems and of the SVD share. No check takes more than n^2 steps. If a
 * whole set of vectors is orthonormal and has a small residual, then the values are right. So a
 * large problem needs no reference.
 */
#ifndef TESTS_LAPACK_VERIFY_SPECTRA_H
#define TESTS_LAPACK_VERIFY_SPECTRA_H

#include "tests/lapack/verify.h"

/* Whether the reference decomposes A in a fraction of a second. */
bool suits_reference(struct matrix a);

/* The error that rounding explains in one of A's values, of which the largest is `size`. */
real value_error(const struct problem *p, struct matrix a, real size);

/* Likewise in the Frobenius norm of a residual. For a square A it is LAPACK's n epsilon size. */
real residual_error(const struct problem *p, struct matrix a, real size);

struct matrix reversed(struct matrix values);
void assert_ascending(struct matrix values);

/* Compares as many values as are expected. */
void assert_values(const char *what, struct matrix found, struct matrix expected, real explained);

/* The columns of Q, which has been computed from A. */
void assert_orthonormal(struct problem *p, const char *what, struct matrix q, struct matrix a);

/* Each column of X must obey the sign rule. */
void assert_signs(const struct problem *p, const char *what, struct matrix x);

/* For a call whose A has an Inf or a NaN. */
void assert_reported_as_not_finite(const struct call *done);

#endif
