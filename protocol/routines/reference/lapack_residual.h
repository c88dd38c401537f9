/*
 * Judges a LAPACK routine's results by the equations that they must satisfy, such as A = P L U.
 * Both sides are applied to a random vector, so a check costs a few passes over the operands.
 */
#ifndef PROTOCOL_ROUTINES_REFERENCE_LAPACK_RESIDUAL_H
#define PROTOCOL_ROUTINES_REFERENCE_LAPACK_RESIDUAL_H

#include "protocol/routines/reference/definition.h"

/* The worst of a call's equations. */
struct residual {
    double relative;   /* the largest difference between the sides, over their scale */
    double error;      /* that, in units of epsilon times the square root of the largest size */
    const char *fault; /* what is wrong if the error is too large, such as "A is not P L U" */
};

/*
 * For the inputs of lapack_fill_inputs, and a call with no size of 0. `info` must have the given
 * value; if that is positive, only getrf has results to check. A fault that has no size, such as a
 * pivot out of range, gives an infinite error.
 */
struct residual lapack_residual(const struct host_call *before, const struct host_call *after,
                                int info);

/* For syevr by LAPACK's own algorithm, MRRR, whose vectors are less orthogonal than ours must be.
 */
struct residual lapack_residual_of_mrrr(const struct host_call *before,
                                        const struct host_call *after);

/* How far the eigenvectors or singular vectors, if there are any, are from our sign rule. */
struct residual lapack_sign_residual(const struct host_call *after);

/*
 * How far two results' eigenvalues or singular values are apart. Without their vectors, no cheap
 * equation tests each value. Both results must have passed lapack_residual.
 */
struct residual lapack_disagreement(const struct host_call *one, const struct host_call *other);

#endif
