/* A call with its operands as matrices, and the two places where it can run. */
#ifndef TESTS_LAPACK_CALL_H
#define TESTS_LAPACK_CALL_H

#include "tests/lapack/catalog.h"
#include "tests/lapack/matrix.h"

struct call {
    enum routine routine;
    const struct precision *precision;
    int64_t integer[ARGUMENT_COUNT]; /* the flags and sizes */
    double scalar[ARGUMENT_COUNT];

    /*
     * Pivots and `info` are columns of whole numbers. If the routine takes `uplo`, only that
     * triangle of A is passed, and A comes back as a triangular matrix or as eigenvectors. The
     * same goes for the B of a generalised eigenproblem. What the job does not use is empty.
     */
    struct matrix operand[OPERAND_END];

    uint64_t seed; /* for where and how the operands are stored */
};

/*
 * Returns the call with its outputs. Each operand is put in some kind of memory, among guard
 * values. The test fails if the call does, or if it changes anything but its outputs.
 */
struct call on_daemon(struct call call);

struct call on_reference(struct call call);

/* The job for one side, U or VT, of gesdd or gesvd, in gesvd's terms. */
int64_t job_for(const struct call *call, enum argument side);

static inline int64_t integer_result(const struct call *call, enum argument operand)
{
    return (int64_t)creall(AT(call->operand[operand], 0, 0));
}

static inline int64_t info_of(const struct call *call)
{
    return integer_result(call, INFO);
}

/* The row, from 0, with which row i was interchanged. */
static inline int64_t pivot_of(const struct call *call, int64_t i)
{
    return (int64_t)creall(AT(call->operand[IPIV], i, 0)) - 1;
}

#endif
