/* Judges results by the routine's definition, so that it needs no other BLAS. */
#ifndef CLIENT_BENCH_CHECK_H
#define CLIENT_BENCH_CHECK_H

#include "client/bench/library.h"
#include "protocol/routines/reference/definition.h"

/* What a library left in its output arrays after one call. An index counts from 0. */
struct outcome {
    const struct library *library;
    void *arrays[MAX_OPERANDS];
    double error;      /* the largest found, in epsilons of the sum of the terms' magnitudes */
    const char *fault; /* for LAPACK, what is wrong if the error is too large */
};

/*
 * Sets each outcome's error. It recomputes a sample of the elements, and the elements where the
 * outcomes differ most, so that a single wrong one is found and blamed on the right library.
 * LAPACK's results are judged by their residuals, and their eigenvalues or singular values
 * must agree.
 */
void check_outcomes(const struct problem *problem, struct outcome outcomes[], int count);

#endif
