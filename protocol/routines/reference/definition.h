/*
 * What each routine computes, one element at a time, in double precision on the host. The daemon
 * checks kernels against this, and the benchmark checks libraries.
 */
#ifndef PROTOCOL_ROUTINES_REFERENCE_DEFINITION_H
#define PROTOCOL_ROUTINES_REFERENCE_DEFINITION_H

#include "protocol/routines/reference/matrix.h"

/* The largest error that passes, in epsilons of the scale of a result, as in netlib's tests. */
#define ERROR_LIMIT 16.0

/* A call, or one item of a batch with its own scalars in alpha and beta, and its operands. */
struct host_call {
    const struct call *call;
    struct matrix operands[MAX_OPERANDS];
};

/* Each operand starts `offsets` bytes into its array. An array may be NULL if it is not used. */
struct host_call host_call_of(const struct call *call, void *const arrays[MAX_OPERANDS],
                              const int64_t offsets[MAX_OPERANDS]);

/* NULL if the routine has no such operand. */
const struct matrix *host_operand(const struct host_call *h, enum param param);

/* Whether definition_element knows the routine. It knows neither solves nor searches. */
bool definition_exists(enum op op);

/* The new value of an output's element, from the operands before the call. For nrm2, its square. */
struct sum definition_element(const struct host_call *before, int output, int64_t i, int64_t j);

/* Element (i, j) of A X, or of X A on the right. For a solve, that is alpha times its input. */
struct sum definition_times_a(const struct host_call *h, const struct matrix *x, int64_t i,
                              int64_t j);

/* The routine's alpha, or 1 if it takes none. */
double complex definition_alpha(const struct call *call);

/* For iamax and the other searches: the key of x[i], and the first i that has the largest key. */
double definition_search_key(const struct host_call *h, int64_t i);
int64_t definition_search(const struct host_call *h);

#endif
