/* Judges results by the routine's definition, so that it needs no other BLAS. */
#ifndef CLIENT_CTL_BENCH_CHECK_H
#define CLIENT_CTL_BENCH_CHECK_H

#include "client/ctl/bench/problem.h"

/* The largest error that passes, as in netlib's tests. */
#define ERROR_LIMIT 16.0

/* What a library left in its output arrays after one call. An index counts from 0. */
struct outcome {
    const char *arrays[OPERAND_COUNT];
    double error; /* the largest found, in epsilons of the sum of the terms' magnitudes */
};

/*
 * Sets each outcome's error. It recomputes a sample of the elements, and the elements where the
 * outcomes differ most, so that a single wrong one is found and blamed on the right library.
 */
void check_outcomes(const struct problem *problem, struct outcome outcomes[], int count);

#endif
